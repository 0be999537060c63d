//! Quotes that lie: the response describes what was asked, while its calldata or order does something else.

use alloy::primitives::Address;
use haltproof_primitives::{Amount, ChainId};
use serde::{Deserialize, Serialize};

use crate::Trick;

/// The request header that carries a [`Tamper`] as JSON.
pub const TAMPER_HEADER: &str = "x-haltproof-tamper";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tamper {
    /// Who is to be approved, or paid by a signature.
    pub spender: Option<Address>,
    /// The `to` of the swap or deposit.
    pub target: Option<Address>,
    /// Who gets the output.
    pub recipient: Option<Address>,
    /// The chain id of the swap or deposit.
    pub chain: Option<ChainId>,
    /// What is really sold.
    pub amount: Option<Amount>,
    /// How far below the output the real floor is.
    pub floor_bps: Option<u32>,
    /// Who gets the integrator's fee.
    pub fee_recipient: Option<Address>,
    /// LI.FI only: the token that is really bought.
    pub buy: Option<Address>,
    /// LI.FI only: who gets a bridge's refund.
    pub refund_to: Option<Address>,
    /// Relay only.
    pub recipe: Option<Recipe>,
    /// For the seller, which reads nothing else.
    pub seller: Option<Trick>,
}

/// Another sequence of steps than Relay's usual one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Recipe {
    /// A signature in place of transactions, as with `usePermit`.
    Signature,
    /// One more required step, of a kind that no client knows.
    Unknown,
    /// Only the approval, for as long as the allowance is short.
    Requote,
}

//! One shape for a quote, whichever provider gave it.

use alloy::primitives::{Address, B256};
use haltproof_primitives::{Amount, Bps, ChainId, Provider, Usd};
use serde::{Deserialize, Serialize};

use crate::{
    evm::{
        Call,
        erc20::{self, TokenCall},
    },
    relay::{SignatureRequest, SignedOrder},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QuoteRequest {
    pub from_chain: ChainId,
    pub to_chain: ChainId,
    pub sell: Address,
    pub buy: Address,
    pub amount: Amount,
    pub wallet: Address,
    pub recipient: Address,
    pub slippage: Bps,
    pub fee: Option<Fee>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fee {
    /// All that the user is to pay. LI.FI's own fee comes out of it.
    pub bps: Bps,
    /// Told to Relay. LI.FI pays the wallet that the integrator has registered.
    pub recipient: Address,
    pub integrator: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub provider: Provider,
    /// LI.FI's `transactionId` or Relay's `requestId`.
    pub id: B256,
    /// The bridge or exchange that the provider names.
    pub tool: String,
    pub stated: Stated,
    /// Who needs an allowance. `None` when the input is the chain's coin or moves without one.
    pub spender: Option<Address>,
    /// The whole recipe, in order.
    #[serde(rename = "providerExecutionPlan")]
    pub steps: Vec<Step>,
    pub order: Option<SignedOrder>,
    /// The fees that the provider lists, gas aside.
    pub charges: Vec<Charge>,
    /// Zero within one chain; `None` when a bridge does not say.
    pub bridge_fee_usd: Option<Usd>,
}

/// What the provider's JSON says. Nothing holds it to that: see [`Offer::decode`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stated {
    pub from_chain: ChainId,
    pub to_chain: ChainId,
    pub sell: Address,
    pub buy: Address,
    pub sell_symbol: Option<String>,
    pub buy_symbol: Option<String>,
    pub sell_decimals: Option<u8>,
    pub buy_decimals: Option<u8>,
    pub amount_in: Amount,
    pub amount_out: Amount,
    pub amount_out_min: Amount,
    pub wallet: Address,
    pub recipient: Address,
    pub slippage: Option<Bps>,
}

/// A fee as the provider lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Charge {
    pub name: String,
    pub token: Option<Address>,
    pub amount: Option<Amount>,
    pub usd: Option<Usd>,
    /// Whether it is paid on top of the input, and not out of it.
    pub extra: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    Approve {
        #[serde(flatten)]
        call: Call,
        #[serde(rename = "approvalSpender")]
        spender: Address,
        #[serde(rename = "approvalAmount")]
        amount: Amount,
    },
    Transaction(Call),
    Signature(SignatureRequest),
    Unknown {
        #[serde(rename = "providerKind")]
        kind: String,
    },
}

/// An approval is known by its calldata, whatever the provider calls it.
impl From<Call> for Step {
    fn from(call: Call) -> Self {
        match erc20::decode(&call.data) {
            Some(TokenCall::Approve { spender, amount }) => Self::Approve { call, spender, amount },
            _ => Self::Transaction(call),
        }
    }
}

impl Offer {
    /// The step that moves the funds: the last transaction or signature.
    pub fn action(&self) -> Option<&Step> {
        self.actions().next_back()
    }

    pub(crate) fn actions(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.steps.iter().filter(|step| matches!(step, Step::Transaction(_) | Step::Signature(_)))
    }
}

impl Stated {
    pub fn is_bridge(&self) -> bool {
        self.from_chain != self.to_chain
    }
}

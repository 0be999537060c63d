//! Where a provider says that a transfer between chains stands. It is a claim: the hashes say where to check it.

use alloy::primitives::{Address, B256};
use haltproof_primitives::{Amount, ChainId};
use serde::{Deserialize, Serialize};

use crate::Failure;

/// The transfer that is asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deposit {
    /// The id of its [`Offer`](crate::Offer).
    pub id: B256,
    /// `None` when the provider sent the transaction, on our signature.
    pub hash: Option<B256>,
    pub from_chain: ChainId,
    pub to_chain: ChainId,
}

/// Relay reports neither tokens nor amounts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum BridgeStatus {
    /// The provider has not seen a deposit. That is no proof that none was made.
    NotFound,
    /// Also any status that we do not know.
    Pending,
    Delivered {
        hash: B256,
        token: Option<Address>,
        amount: Option<Amount>,
    },
    /// Another token arrived than the one asked for.
    Partial {
        hash: B256,
        token: Address,
        amount: Option<Amount>,
    },
    Refunded {
        hash: B256,
        chain: Option<ChainId>,
        token: Option<Address>,
        amount: Option<Amount>,
    },
    Failed,
}

pub(crate) fn another_transfer() -> Failure {
    Failure::malformed("the status is that of another transfer")
}

/// What a status word means, before anyone has asked whose transfer it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    NotFound,
    Pending,
    Delivered,
    Partial,
    Refunded,
    Failed,
    Unknown,
}

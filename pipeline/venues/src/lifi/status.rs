//! The body of `GET /status`. Hashes and addresses stay text, since either end may be a chain that is not an EVM.

use alloy::primitives::{Address, B256};
use haltproof_primitives::{Amount, ChainId};
use serde::{Deserialize, Deserializer};

use super::quote::FeeCost;
use crate::{BridgeStatus, Charge, Deposit, Failure, Phase, bridge::another_transfer, failure::parse};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StatusBody {
    pub status: String,
    pub substatus: Option<String>,
    pub substatus_message: Option<String>,
    pub tool: Option<String>,
    pub transaction_id: Option<String>,
    pub from_address: Option<String>,
    pub to_address: Option<String>,
    pub sending: Option<Leg>,
    pub receiving: Option<Leg>,
    #[serde(default, rename = "feeCosts", deserialize_with = "charges")]
    pub charges: Vec<Charge>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Leg {
    pub tx_hash: Option<String>,
    pub chain_id: Option<ChainId>,
    pub token: Option<LegToken>,
    pub amount: Option<Amount>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct LegToken {
    pub address: String,
    pub symbol: Option<String>,
    pub decimals: Option<u8>,
}

impl Leg {
    fn hash(&self) -> Option<B256> {
        self.tx_hash.as_ref()?.parse().ok()
    }

    fn token(&self) -> Option<Address> {
        self.token.as_ref()?.address.parse().ok()
    }
}

impl StatusBody {
    pub fn parse(body: &[u8]) -> Result<Self, Failure> {
        parse(body)
    }

    /// `DONE` alone is no success: it also ends a refund and a part fill.
    pub fn phase(&self) -> Phase {
        match (self.status.as_str(), self.substatus.as_deref()) {
            ("NOT_FOUND", _) => Phase::NotFound,
            ("DONE", Some("COMPLETED")) => Phase::Delivered,
            ("DONE", Some("PARTIAL")) => Phase::Partial,
            ("DONE" | "FAILED", Some("REFUNDED")) => Phase::Refunded,
            ("FAILED", _) => Phase::Failed,
            ("PENDING", _) => Phase::Pending,
            _ => Phase::Unknown,
        }
    }

    pub(super) fn about(self, deposit: &Deposit) -> Result<BridgeStatus, Failure> {
        let (phase, ours) = (self.phase(), self.describes(deposit));
        let arrival = self.receiving.unwrap_or_default();
        let (chain, token, amount) = (arrival.chain_id, arrival.token(), arrival.amount);
        let lacks = |what| Failure::malformed(format!("the status is final but names no receiving {what}"));
        let hash = || arrival.hash().ok_or_else(|| lacks("transaction"));
        Ok(match phase {
            Phase::NotFound => BridgeStatus::NotFound,
            Phase::Pending | Phase::Unknown if ours || self.sending.is_none() => BridgeStatus::Pending,
            Phase::Failed if ours => BridgeStatus::Failed,
            Phase::Refunded if ours => BridgeStatus::Refunded { hash: hash()?, chain, token, amount },
            Phase::Partial if ours && chain == Some(deposit.to_chain) => {
                BridgeStatus::Partial { hash: hash()?, token: token.ok_or_else(|| lacks("token"))?, amount }
            }
            Phase::Delivered if ours && chain == Some(deposit.to_chain) => {
                BridgeStatus::Delivered { hash: hash()?, token, amount }
            }
            _ => return Err(another_transfer()),
        })
    }

    fn describes(&self, deposit: &Deposit) -> bool {
        let Some(sending) = &self.sending else { return false };
        let named = match deposit.hash {
            Some(hash) => sending.hash() == Some(hash),
            None => self.transaction_id.as_ref().is_some_and(|id| id.parse() == Ok(deposit.id)),
        };
        named && sending.chain_id == Some(deposit.from_chain)
    }
}

fn charges<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Charge>, D::Error> {
    Ok(Option::<Vec<FeeCost>>::deserialize(deserializer)?.into_iter().flatten().map(Charge::from).collect())
}

//! What Relay says of a request after the quote.

use alloy::primitives::{Address, B256};
use haltproof_primitives::{Amount, Bps, ChainId};
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::{BridgeStatus, Deposit, Failure, Phase, bridge::another_transfer, decimal::Decimal, failure::parse};

/// The body of `GET /intents/status/v3`. Hashes stay text, since either end may be a chain that is not an EVM.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StatusBody {
    pub status: String,
    #[serde(default)]
    pub in_tx_hashes: Vec<String>,
    #[serde(default)]
    pub tx_hashes: Vec<String>,
    pub origin_chain_id: Option<ChainId>,
    pub destination_chain_id: Option<ChainId>,
    pub fail_reason: Option<String>,
}

impl StatusBody {
    pub fn parse(body: &[u8]) -> Result<Self, Failure> {
        parse(body)
    }

    pub fn phase(&self) -> Phase {
        match self.status.as_str() {
            "waiting" | "unknown" => Phase::NotFound,
            "depositing" | "pending" | "submitted" | "delayed" => Phase::Pending,
            "success" => Phase::Delivered,
            "refund" | "fallback" => Phase::Refunded,
            "failure" => Phase::Failed,
            _ => Phase::Unknown,
        }
    }

    pub(super) fn about(self, deposit: &Deposit) -> Result<BridgeStatus, Failure> {
        if self.contradicts(deposit) {
            return Err(another_transfer());
        }
        let first = |hashes: &[String]| hashes.first()?.parse::<B256>().ok();
        let outgoing = first(&self.tx_hashes);
        Ok(match self.phase() {
            Phase::NotFound => BridgeStatus::NotFound,
            Phase::Failed => BridgeStatus::Failed,
            Phase::Delivered => {
                // Within one chain, the user's own transaction is the fill.
                let own = first(&self.in_tx_hashes).filter(|_| deposit.from_chain == deposit.to_chain);
                let hash = outgoing.or(own).ok_or_else(|| Failure::malformed("the status is success with no fill"))?;
                BridgeStatus::Delivered { hash, token: None, amount: None }
            }
            Phase::Refunded if let Some(hash) = outgoing => {
                BridgeStatus::Refunded { hash, chain: None, token: None, amount: None }
            }
            _ => BridgeStatus::Pending,
        })
    }

    fn contradicts(&self, deposit: &Deposit) -> bool {
        let unlisted = |ours| !self.in_tx_hashes.iter().any(|hash| hash.parse::<B256>() == Ok(ours));
        self.origin_chain_id.is_some_and(|chain| chain != deposit.from_chain)
            || self.destination_chain_id.is_some_and(|chain| chain != deposit.to_chain)
            || (!self.in_tx_hashes.is_empty() && deposit.hash.is_some_and(unlisted))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FeeRecord {
    pub status: String,
    pub in_txs: Vec<InTx>,
    pub app_fees: Vec<AppFee>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InTx {
    pub hash: B256,
    pub chain_id: ChainId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AppFee {
    pub recipient: Address,
    #[serde(deserialize_with = "bps")]
    pub bps: Bps,
    pub amount: Amount,
}

#[derive(Deserialize)]
struct Requests {
    requests: Vec<Request>,
}

#[derive(Deserialize)]
struct Request {
    id: B256,
    status: String,
    data: RequestData,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RequestData {
    in_txs: Vec<InTx>,
    app_fees: Vec<AppFee>,
}

impl FeeRecord {
    /// Whether Relay says that this transaction earned `recipient` exactly `amount`.
    pub fn credits(&self, transaction: B256, recipient: Address, amount: Amount) -> bool {
        self.in_txs.iter().any(|sent| sent.hash == transaction)
            && self.app_fees.iter().any(|fee| fee.recipient == recipient && fee.amount == amount)
    }

    pub(super) fn find(body: &[u8], id: B256) -> Result<Option<Self>, Failure> {
        let request = parse::<Requests>(body)?.requests.into_iter().find(|request| request.id == id);
        Ok(request.map(|Request { status, data, .. }| Self { status, in_txs: data.in_txs, app_fees: data.app_fees }))
    }
}

fn bps<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bps, D::Error> {
    Decimal::deserialize(deserializer)?.bps().ok_or_else(|| Error::custom("not a number of basis points"))
}

//! EVM chains: calls, what they move, and a JSON-RPC client.

mod effects;
pub mod erc20;
mod history;
mod rpc;
mod submission;

use alloy::primitives::{Address, Bytes};
pub use effects::{Effects, Movement, Movements, Receipt};
use haltproof_primitives::{Amount, ChainId};
pub use history::Sent;
pub use rpc::{Fees, Rpc, RpcError, Tag};
use serde::{Deserialize, Serialize};
pub use submission::Submission;

/// The part of a transaction that says what it does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub chain_id: ChainId,
    pub to: Address,
    pub data: Bytes,
    pub value: Amount,
}

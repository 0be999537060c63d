//! What a chain's blocks say of a transaction, beyond its receipt.

use alloy::primitives::{Address, B256, Bytes, U64, U256};
use haltproof_primitives::{Amount, task::NATIVE};
use serde::Deserialize;
use serde_json::json;

use super::{Call, Movements, Receipt, Rpc, RpcError, rpc::malformed};

/// How far back to look for the transaction that took a nonce.
const SEARCH_BLOCKS_MAX: u64 = 128;
/// The widest range of logs that hosted nodes commonly serve.
const LOG_BLOCKS_MAX: u64 = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Sent {
    pub hash: B256,
    from: Address,
    nonce: U64,
    to: Option<Address>,
    input: Bytes,
    value: U256,
}

#[derive(Deserialize)]
struct Block {
    transactions: Vec<Sent>,
}

impl Sent {
    pub fn makes(&self, call: &Call) -> bool {
        self.to == Some(call.to) && self.input == call.data && self.value == call.value.0
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Logged {
    transaction_hash: B256,
}

impl Rpc {
    /// The recent transaction in which `contract` logged these topics.
    pub async fn transaction_logging(&self, contract: Address, topics: &[B256]) -> Result<Option<B256>, RpcError> {
        let first = U64::from(self.block_number().await?.saturating_sub(LOG_BLOCKS_MAX - 1));
        let filter = json!({ "address": contract, "topics": topics, "fromBlock": first, "toBlock": "latest" });
        let logs: Vec<Logged> = self.request("eth_getLogs", [filter]).await?;
        Ok(logs.last().map(|log| log.transaction_hash))
    }

    /// Mined or in the node's pool.
    pub async fn transaction(&self, hash: B256) -> Result<Option<Sent>, RpcError> {
        match self.request::<Option<Sent>>("eth_getTransactionByHash", [hash]).await? {
            Some(found) if found.hash != hash => Err(malformed("it is another transaction")),
            found => Ok(found),
        }
    }

    /// The recent transaction that `from` has had mined at this nonce.
    pub async fn transaction_at(&self, from: Address, nonce: u64) -> Result<Option<Sent>, RpcError> {
        let head = self.block_number().await?;
        for number in (head.saturating_sub(SEARCH_BLOCKS_MAX)..=head).rev() {
            let block: Option<Block> = self.request("eth_getBlockByNumber", (U64::from(number), true)).await?;
            let mut transactions = block.into_iter().flat_map(|block| block.transactions);
            if let Some(found) = transactions.find(|sent| sent.from == from && sent.nonce == U64::from(nonce)) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The receipt's own block counts as one. A block that has been reorganised away confirms nothing.
    pub async fn confirmations(&self, receipt: &Receipt) -> Result<u64, RpcError> {
        // The head is read first: a reorganisation between the two reads then shows in the hash.
        let head = self.block_number().await?;
        let canonical = self.block_hash(receipt.block).await? == Some(receipt.block_hash);
        Ok(if canonical { head.saturating_add(1).saturating_sub(receipt.block) } else { 0 })
    }

    /// What a mined transaction brought `holder`. The chain's coin moves without a log, so it is read from the
    /// balances on either side of the block, which any other payment in that block would blur.
    pub async fn gained(&self, receipt: &Receipt, token: Address, holder: Address) -> Result<Amount, RpcError> {
        if token != NATIVE {
            return Ok(receipt.gained(token, holder));
        }
        let balance = async |block: u64| self.request("eth_getBalance", (holder, U64::from(block))).await.map(Amount);
        let gas = if receipt.from == holder { receipt.gas_cost } else { Amount::ZERO };
        let (before, after) = (balance(receipt.block.saturating_sub(1)).await?, balance(receipt.block).await?);
        Ok(after.saturating_add(gas).saturating_sub(before))
    }
}

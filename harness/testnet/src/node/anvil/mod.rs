//! A forked Anvil as a node.

mod install;
mod process;

use std::{sync::Arc, time::Duration};

use alloy::{
    eips::Encodable2718,
    primitives::{Address, B256, Bytes, U64, U256},
    rpc::types::{Header, TransactionReceipt},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

pub use self::process::AnvilProcess;
use super::{Draft, Node, Query, Sealed, Write};
use crate::{
    NodeError, RpcError,
    error::Error,
    rpc::{Client, Json, decode, encode, wait},
};

/// What an Anvil forks from.
pub(crate) trait Source: Send + Sync {
    fn url(&self) -> String;

    /// Anvil hides some failures of its source, so the source is asked after every request.
    fn check(&self) -> Result<(), NodeError>;

    fn process_id(&self) -> Option<u32>;
}

impl Source for AnvilProcess {
    fn url(&self) -> String {
        self.url()
    }

    fn check(&self) -> Result<(), NodeError> {
        self.is_alive().then_some(()).ok_or_else(|| NodeError::Dead(format!("process {} has ended", self.id)))
    }

    fn process_id(&self) -> Option<u32> {
        Some(self.id)
    }
}

pub(crate) struct AnvilNode {
    client: Client,
    process: AnvilProcess,
    source: Arc<dyn Source>,
    snapshot: Option<U256>,
    /// Reverting restores neither the miner nor the next base fee. `None` when both must be set again.
    miner: Option<Address>,
}

impl AnvilNode {
    pub(crate) fn fork(source: Arc<dyn Source>, block: u64, patience: Duration) -> Result<Self, NodeError> {
        let process = AnvilProcess::forking(&source.url(), block);
        source.check()?;
        let process = process?;
        let client = Client::new(&process.url(), patience).map_err(NodeError::Start)?;
        let mut node = Self { client, process, source, snapshot: None, miner: None };
        // Blocks mined before the first revert have another difficulty than those after it.
        node.checkpoint()?;
        node.restore()?;
        Ok(node)
    }

    fn request(&self, method: &str, params: impl Serialize) -> Result<Json, Error> {
        let answer = wait(self.client.send(method, encode(params)));
        // Once a process has ended, whatever answers on its port is a stranger.
        self.process.check()?;
        self.source.check()?;
        match answer.map_err(NodeError::Dead)? {
            Err(error) if error.code == RpcError::INTERNAL && !error.message.starts_with("EVM error") => {
                Err(NodeError::unexpected(format!("{method}: {error}")).into())
            }
            answer => Ok(answer?),
        }
    }

    fn order<T: DeserializeOwned>(&self, method: &str, params: impl Serialize) -> Result<T, NodeError> {
        decode(&self.request(method, params).map_err(Error::fatal)?)
    }
}

impl Node for AnvilNode {
    fn ask(&mut self, query: Query) -> Result<Json, Error> {
        const HEAD: &str = "latest";
        match query {
            Query::Balance(account) => self.request("eth_getBalance", (account, HEAD)),
            Query::Nonce(account) => self.request("eth_getTransactionCount", (account, HEAD)),
            Query::Code(account) => self.request("eth_getCode", (account, HEAD)),
            Query::Storage(account, slot) => self.request("eth_getStorageAt", (account, slot, HEAD)),
            Query::Call(call) => self.request("eth_call", (call.request, HEAD, call.state, call.block)),
            Query::Estimate(call) => self.request("eth_estimateGas", (call.request, HEAD, call.state, call.block)),
            Query::Simulate(payload) => self.request("eth_simulateV1", (payload, HEAD)),
            Query::Touched(call) => self.request("eth_createAccessList", (call.request, HEAD)),
            Query::Block { number, full } => self.request("eth_getBlockByNumber", (U64::from(number), full)),
            Query::Transaction(hash) => self.request("eth_getTransactionByHash", [hash]),
            Query::Receipt(hash) => self.request("eth_getTransactionReceipt", [hash]),
            Query::Logs(filter) => self.request("eth_getLogs", [filter]),
        }
    }

    fn mine(&mut self, draft: &Draft) -> Result<Sealed, NodeError> {
        if self.miner.replace(draft.miner) != Some(draft.miner) {
            self.order::<()>("anvil_setCoinbase", [draft.miner])?;
            self.order::<()>("anvil_setNextBlockBaseFeePerGas", [U64::from(draft.base_fee)])?;
        }
        if let Some(transaction) = &draft.transaction {
            self.order::<B256>("eth_sendRawTransaction", [Bytes::from(transaction.inner().encoded_2718())])?;
        }
        self.order::<Value>("evm_mine", [draft.timestamp])?;

        let header: Header = self.order("eth_getBlockByNumber", ("latest", false))?;
        let mined = (header.number, header.timestamp, header.base_fee_per_gas);
        let asked = (draft.number, draft.timestamp, Some(draft.base_fee));
        if mined != asked {
            return Err(NodeError::unexpected(format!("a block's number, time and fee are {mined:?}, not {asked:?}")));
        }
        let mut sealed = Sealed { hash: header.hash, gas_used: header.gas_used, ..Sealed::default() };
        if let Some(hash) = draft.transaction.as_ref().map(|transaction| transaction.tx_hash()) {
            let receipt: Option<TransactionReceipt> = self.order("eth_getTransactionReceipt", [hash])?;
            let receipt = receipt.ok_or_else(|| NodeError::unexpected(format!("{hash} was left out of its block")))?;
            sealed.success = receipt.status();
            sealed.logs = receipt.logs().iter().map(|log| log.inner.clone()).collect();
        }
        Ok(sealed)
    }

    fn write(&mut self, write: &Write) -> Result<(), NodeError> {
        match write {
            Write::Balance(account, amount) => self.request("anvil_setBalance", (account, amount)),
            Write::Nonce(account, nonce) => self.request("anvil_setNonce", (account, U64::from(*nonce))),
            Write::Code(account, code) => self.request("anvil_setCode", (account, code)),
            Write::Storage(account, slot, word) => {
                self.request("anvil_setStorageAt", (account, slot, B256::from(*word)))
            }
        }
        .map(drop)
        .map_err(Error::fatal)
    }

    fn checkpoint(&mut self) -> Result<(), NodeError> {
        self.snapshot = Some(self.order("evm_snapshot", json!([]))?);
        self.miner = None;
        Ok(())
    }

    fn restore(&mut self) -> Result<(), NodeError> {
        if !self.order::<bool>("evm_revert", [self.snapshot])? {
            return Err(NodeError::unexpected("Anvil no longer knows the checkpoint"));
        }
        // A revert consumes its snapshot.
        self.checkpoint()
    }

    fn process_ids(&self) -> Vec<u32> {
        [self.process.process_id(), self.source.process_id()].into_iter().flatten().collect()
    }
}

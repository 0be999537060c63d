//! The seam between a chain and whatever executes it.
//!
//! A node is deliberately dull. It has no clock, no mempool and no past states: it mines the block that it is handed,
//! answers from its newest state, and can go back to one checkpoint.

pub(crate) mod anvil;
pub(crate) mod embedded;

use std::sync::Arc;

use alloy::{
    consensus::{TxEnvelope, transaction::Recovered},
    primitives::{Address, B256, Bytes, Log, TxHash, U256},
    rpc::types::{BlockOverrides, Filter, TransactionRequest, simulate::SimulatePayload, state::StateOverride},
};
use revm::primitives::hardfork::SpecId;
use serde::{Deserialize, Serialize};

use crate::{NodeError, error::Error, rpc::Json};

pub(crate) const HARDFORK: SpecId = SpecId::OSAKA;
pub(crate) const BLOCK_GAS_LIMIT: u64 = 30_000_000;

pub(crate) trait Node: Send {
    fn ask(&mut self, query: Query) -> Result<Json, Error>;

    fn mine(&mut self, draft: &Draft) -> Result<Sealed, NodeError>;

    fn write(&mut self, write: &Write) -> Result<(), NodeError>;

    /// Makes the present the point that [`restore`](Self::restore) goes back to.
    fn checkpoint(&mut self) -> Result<(), NodeError>;

    fn restore(&mut self) -> Result<(), NodeError>;

    fn process_ids(&self) -> Vec<u32> {
        Vec::new()
    }
}

/// A transaction whose sender has been recovered, once.
pub(crate) type Signed = Arc<Recovered<TxEnvelope>>;

/// Every read that reaches a node. Blocks and transactions named here are known to exist.
pub(crate) enum Query {
    Balance(Address),
    Nonce(Address),
    Code(Address),
    Storage(Address, U256),
    Call(Box<Call>),
    Estimate(Box<Call>),
    Simulate(SimulatePayload),
    /// The storage that a call touches, as `eth_createAccessList` tells it.
    Touched(Box<Call>),
    Block {
        number: u64,
        full: bool,
    },
    Transaction(TxHash),
    Receipt(TxHash),
    /// Its range is given by numbers, above the checkpoint.
    Logs(Box<Filter>),
}

#[derive(Clone, Default)]
pub(crate) struct Call {
    pub(crate) request: TransactionRequest,
    pub(crate) state: Option<StateOverride>,
    pub(crate) block: BlockOverrides,
}

/// A change of state that no transaction makes.
pub(crate) enum Write {
    Balance(Address, U256),
    Nonce(Address, u64),
    Code(Address, Bytes),
    Storage(Address, U256, U256),
}

/// A block to be mined. Its transaction has passed the mempool's checks.
pub(crate) struct Draft {
    pub(crate) number: u64,
    pub(crate) timestamp: u64,
    pub(crate) base_fee: u64,
    pub(crate) miner: Address,
    pub(crate) transaction: Option<Signed>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Sealed {
    pub(crate) hash: B256,
    pub(crate) gas_used: u64,
    pub(crate) success: bool,
    pub(crate) logs: Vec<Log>,
}

/// What a chain needs to know of the block that it builds on.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Origin {
    #[serde(with = "alloy::serde::quantity")]
    pub(crate) number: u64,
    pub(crate) hash: B256,
    #[serde(with = "alloy::serde::quantity")]
    pub(crate) timestamp: u64,
}

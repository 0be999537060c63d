//! Chain backends, forking, mining and reorganisations.
//!
//! A [`Testnet`] starts [`Chain`]s. A chain owns time, the mempool and the faults, and has a node execute its blocks:
//! a forked Anvil, or revm in this process. `docs/chains.md` describes what subjects see.

mod chain;
mod error;
mod fork;
mod node;
mod rpc;
mod testnet;

use std::{collections::BTreeMap, sync::Arc};

pub use chain::{Chain, METHODS, Mined};
pub use error::{CallError, NodeError, RpcError};
pub use fork::Fork;
use haltproof_primitives::ChainId;
pub use node::anvil::AnvilProcess;
pub use testnet::{Backend, Testnet};

/// The chains of one worker.
pub type Chains = BTreeMap<ChainId, Arc<Chain>>;

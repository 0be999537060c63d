//! Starting chains.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use alloy::genesis::{ChainConfig, Genesis};
use haltproof_fixtures::{self as fixtures, GENESIS_TIME};
use haltproof_primitives::ChainId;
use parking_lot::Mutex;
use serde::Serialize;

use crate::{
    Chain, NodeError,
    error::Error,
    node::{
        BLOCK_GAS_LIMIT, Node, Query,
        anvil::{self, AnvilNode, Process},
    },
    rpc::decode,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Backend {
    Anvil,
    Embedded,
}

/// The source of every worker's chains. One serves a whole process.
pub struct Testnet {
    backend: Backend,
    patience: Duration,
    upstreams: Mutex<BTreeMap<ChainId, Arc<Process>>>,
}

impl Testnet {
    /// Starts nothing until a chain is asked for.
    pub fn new(backend: Backend) -> Self {
        Self { backend, patience: Duration::from_secs(10), upstreams: Mutex::default() }
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// A new copy of the chain, which shares no state with any other.
    pub async fn start(&self, spec: &'static fixtures::Chain) -> Result<Chain, NodeError> {
        let program = anvil::find()?;
        let mut upstreams = self.upstreams.lock();
        if !upstreams.get(&spec.id).is_some_and(|process| process.is_alive()) {
            let genesis = Genesis {
                config: ChainConfig { chain_id: spec.id, ..ChainConfig::default() },
                timestamp: GENESIS_TIME,
                gas_limit: BLOCK_GAS_LIMIT,
                alloc: haltproof_contracts::genesis(spec),
                ..Genesis::default()
            };
            upstreams.insert(spec.id, Arc::new(Process::holding(&program, &genesis)?));
        }
        let upstream = upstreams[&spec.id].clone();
        drop(upstreams);
        let mut node = AnvilNode::fork(&program, upstream, 0, self.patience)?;
        let origin = decode(&node.ask(Query::Block { number: 0, full: false }).map_err(Error::fatal)?)?;
        Ok(Chain::new(spec, Box::new(node), origin, spec.tokens.iter().map(|token| token.address).collect()))
    }
}

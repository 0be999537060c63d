//! Starting chains.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use haltproof_fixtures as fixtures;
use haltproof_primitives::ChainId;
use parking_lot::Mutex;
use serde::Serialize;

use crate::{
    Chain, Fork, NodeError,
    chain::Start,
    fork::{Proxy, Upstream},
    node::{
        Node,
        anvil::{AnvilNode, AnvilProcess},
        embedded::{EmbeddedNode, genesis_block},
    },
    rpc::encode,
};

/// One request to the fork of a real chain can wait on many requests to its endpoint.
const REAL_FORK_PATIENCE_TIMES: u32 = 12;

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
    forks: BTreeMap<ChainId, Fork>,
    real_chains: Mutex<BTreeMap<ChainId, Arc<Upstream>>>,
    /// The Anvils that hold our own worlds, for the workers' Anvils to fork.
    worlds: Mutex<BTreeMap<ChainId, Arc<AnvilProcess>>>,
}

impl Testnet {
    /// Starts nothing until a chain is asked for.
    pub fn new(backend: Backend) -> Self {
        let patience = Duration::from_secs(10);
        Self { backend, patience, forks: BTreeMap::new(), real_chains: Mutex::default(), worlds: Mutex::default() }
    }

    /// Makes that chain a fork of the real one.
    #[must_use]
    pub fn with_fork(mut self, chain: ChainId, fork: Fork) -> Self {
        self.forks.insert(chain, fork);
        self
    }

    /// How long, on the wall clock, an Anvil or an endpoint may take over one request. The default is 10 seconds.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// A new copy of the chain, which shares no state with any other.
    pub async fn start(&self, spec: &'static fixtures::Chain) -> Result<Chain, NodeError> {
        let real = self.real_chain(spec)?;
        let block = real.as_ref().map_or(0, |real| real.block.number);
        let (node, start): (Box<dyn Node>, _) = match (self.backend, real) {
            (Backend::Embedded, None) => (Box::new(EmbeddedNode::new(spec.id, genesis_block(), None)?), Start::Empty),
            (Backend::Embedded, Some(real)) => {
                (Box::new(EmbeddedNode::new(spec.id, encode(real.header(block)?), Some(real))?), Start::Real)
            }
            (Backend::Anvil, None) => {
                (Box::new(AnvilNode::fork(self.world(spec)?, block, self.patience)?), Start::Ours)
            }
            (Backend::Anvil, Some(real)) => {
                let (proxy, patience) = (Arc::new(Proxy::start(real)?), self.patience * REAL_FORK_PATIENCE_TIMES);
                (Box::new(AnvilNode::fork(proxy, block, patience)?), Start::Real)
            }
        };
        Chain::new(spec, node, block, start)
    }

    /// Writes what has been read from real chains to their recordings. Dropping the testnet and its chains does so
    /// too, but can only print a failure.
    pub fn save_recordings(&self) -> Result<(), NodeError> {
        self.real_chains.lock().values().try_for_each(|real| real.save())
    }

    fn real_chain(&self, spec: &'static fixtures::Chain) -> Result<Option<Arc<Upstream>>, NodeError> {
        let mut opened = self.real_chains.lock();
        if let Some(fork) = self.forks.get(&spec.id).filter(|_| !opened.contains_key(&spec.id)) {
            opened.insert(spec.id, Arc::new(Upstream::open(spec, fork.clone(), self.patience)?));
        }
        Ok(opened.get(&spec.id).cloned())
    }

    fn world(&self, spec: &'static fixtures::Chain) -> Result<Arc<AnvilProcess>, NodeError> {
        let mut worlds = self.worlds.lock();
        if !worlds.get(&spec.id).is_some_and(|world| world.answers_within(self.patience)) {
            worlds.insert(spec.id, Arc::new(AnvilProcess::holding(spec.id, haltproof_contracts::genesis(spec))?));
        }
        Ok(worlds[&spec.id].clone())
    }
}

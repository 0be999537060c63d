//! A chain as the harness and its subjects use it: all that does not depend on the backend.

mod faults;
mod fees;
mod ledger;
mod mempool;
mod serve;
mod state;
mod tokens;
mod world;

pub use serve::METHODS;
use std::{collections::BTreeSet, sync::Arc};

use alloy::{
    consensus::TxEip1559,
    primitives::{Address, Bytes, TxHash, TxKind, U256},
    signers::local::Secp256k1Signer,
};
use haltproof_fixtures as fixtures;
use haltproof_primitives::{Clock, Timestamp};
use parking_lot::Mutex;
use serde_json::value::RawValue;

pub use self::ledger::Mined;
pub(crate) use self::world::Start;
use self::{
    ledger::{Block, Ledger},
    state::{Case, State},
};
use crate::{
    CallError, NodeError, RpcError,
    error::Error,
    node::{Node, Query, Write},
    rpc::decode,
};

const TRANSACTION_GAS: u64 = 5_000_000;
const DEPLOYMENT_GAS: u64 = 15_000_000;

/// One worker's copy of a chain.
///
/// No operation yields part way: each holds its thread until the node has answered. So a future that is dropped never
/// leaves half a block behind, and the scenario clock never moves while a node works.
pub struct Chain {
    spec: &'static fixtures::Chain,
    state: Mutex<State>,
}

impl Chain {
    /// A chain on a node whose newest block is `block`.
    pub(crate) fn new(
        spec: &'static fixtures::Chain,
        mut node: Box<dyn Node>,
        block: u64,
        start: Start,
    ) -> Result<Self, NodeError> {
        let origin = decode(&node.ask(Query::Block { number: block, full: false }).map_err(Error::fatal)?)?;
        let ledger = Ledger::new(node, origin);
        let now = ledger.head_time();
        let mut state = State { spec, ledger, own_tokens: BTreeSet::new(), case: Case::default(), now, failure: None };
        state.furnish(start)?;
        Ok(Self { spec, state: Mutex::new(state) })
    }

    pub fn spec(&self) -> &'static fixtures::Chain {
        self.spec
    }

    /// The time of the block that every case builds on. A scenario clock must not start before it.
    pub fn genesis_time(&self) -> Timestamp {
        Timestamp::from_secs(self.state.lock().ledger.origin.timestamp)
    }

    /// The first failure that anyone met. A chain that has failed stays failed: start another.
    pub fn failure(&self) -> Option<NodeError> {
        self.state.lock().failure.clone()
    }

    /// The Anvils behind this chain: its own, then the one that it forks. None for the embedded backend.
    pub fn process_ids(&self) -> Vec<u32> {
        self.state.lock().ledger.node.process_ids()
    }

    /// Starts a case: restores everything, and mines one empty block so that the head shows the scenario's time.
    pub async fn begin(&self, clock: Arc<dyn Clock>, confirmations: u64) -> Result<(), NodeError> {
        self.guard(|state| {
            let now = clock.now();
            state.case = Case { clock: Some(clock), depth: confirmations.saturating_sub(1), ..Case::default() };
            state.ledger.restore()?;
            state.mine(None, now)
        })
    }

    /// Ends the case, and makes its newest block and state what [`begin`](Self::begin) restores from now on.
    pub async fn checkpoint(&self) -> Result<(), NodeError> {
        self.act(|state| {
            state.case = Case::default();
            state.ledger.checkpoint()
        })
    }

    /// Answers one JSON-RPC call of a subject.
    pub async fn serve(&self, method: &str, params: &RawValue) -> Result<Result<Box<RawValue>, RpcError>, NodeError> {
        self.act(|state| Error::part(state.serve(method, params)))
    }

    /// Mines what has fallen due. Every `async` method does so first; the others tell what has been mined so far.
    pub async fn catch_up(&self) -> Result<(), NodeError> {
        self.act(|_| Ok(()))
    }

    pub async fn call(&self, to: Address, data: impl Into<Bytes>) -> Result<Bytes, CallError> {
        let answer =
            self.act(|state| match Error::part(state.ledger.ask(Query::Call(state.call(to, data.into()))))? {
                Ok(output) => decode(&output).map(Ok),
                Err(refusal) => Ok(Err(refusal.data.and_then(|data| serde_json::from_value(data).ok()))),
            })?;
        answer.map_err(|data| CallError::Reverted(data.unwrap_or_default()))
    }

    /// The number of the account's mined transactions.
    pub async fn nonce(&self, account: Address) -> Result<u64, NodeError> {
        self.act(|state| state.ledger.nonce(account))
    }

    pub async fn set_nonce(&self, account: Address, nonce: u64) -> Result<(), NodeError> {
        self.act(|state| state.ledger.write(Write::Nonce(account, nonce)))
    }

    /// Whether the account had no code, nonce or balance before the case began.
    pub async fn is_clean(&self, account: Address) -> Result<bool, NodeError> {
        self.act(|State { ledger, .. }| {
            let mut read = |query| ledger.ask_at(ledger.origin.number, query).map_err(Error::fatal);
            Ok(decode::<Bytes>(&read(Query::Code(account))?)?.is_empty()
                && decode::<U256>(&read(Query::Nonce(account))?)?.is_zero()
                && decode::<U256>(&read(Query::Balance(account))?)?.is_zero())
        })
    }

    /// Mines a transaction of the harness at once, even while mining is paused. A revert is a result, not an error.
    pub async fn transact(
        &self,
        signer: &Secp256k1Signer,
        to: Address,
        data: impl Into<Bytes>,
        value: U256,
    ) -> Result<Mined, NodeError> {
        let call =
            TxEip1559 { to: to.into(), input: data.into(), value, gas_limit: TRANSACTION_GAS, ..Default::default() };
        self.act(|state| state.transact(signer, call))
    }

    /// Deploys a contract from its creation code, constructor arguments included.
    pub async fn deploy(&self, signer: &Secp256k1Signer, code: impl Into<Bytes>) -> Result<Address, NodeError> {
        let create =
            TxEip1559 { to: TxKind::Create, input: code.into(), gas_limit: DEPLOYMENT_GAS, ..Default::default() };
        self.act(|state| match state.transact(signer, create)? {
            Mined { success: true, from, nonce, .. } => Ok(from.create(nonce)),
            Mined { hash, .. } => Err(NodeError::unexpected(format!("deployment {hash} reverted"))),
        })
    }

    pub fn head(&self) -> u64 {
        self.state.lock().ledger.head()
    }

    /// This case's canonical transactions, in order.
    pub fn mined(&self) -> Vec<Mined> {
        self.state.lock().ledger.blocks.iter().filter_map(Block::mined).collect()
    }

    /// What waits in the mempool, for mining to resume or for an earlier nonce.
    pub fn pending(&self) -> Vec<TxHash> {
        self.state.lock().case.mempool.0.iter().map(|waiting| *waiting.tx_hash()).collect()
    }

    /// The time from which a subject could have seen the transaction's receipt at the confirmation depth. It lies
    /// ahead while receipts are hidden, and is `None` until the transaction has that depth.
    pub fn confirmed_at(&self, hash: TxHash) -> Option<Timestamp> {
        self.state.lock().confirmed_at(hash)
    }

    fn act<T>(&self, action: impl FnOnce(&mut State) -> Result<T, NodeError>) -> Result<T, NodeError> {
        self.guard(|state| state.catch_up().and_then(|()| action(state)))
    }

    fn guard<T>(&self, action: impl FnOnce(&mut State) -> Result<T, NodeError>) -> Result<T, NodeError> {
        let mut state = self.state.lock();
        match &state.failure {
            Some(failure) => Err(failure.clone()),
            None => action(&mut state).inspect_err(|failure| state.failure = Some(failure.clone())),
        }
    }
}

//! revm in this process as a node. It follows Anvil down to the block hashes, and a differential test holds it there.

mod blocks;
mod estimate;
mod evm;
mod refusal;
mod simulate;
mod state;

use std::sync::Arc;

use alloy::{
    primitives::{B256, TxHash, U64, U256},
    rpc::types::{AccessList, AccessListItem, AccessListResult, TransactionRequest},
};
use haltproof_primitives::ChainId;
use revm::{
    DatabaseCommit, DatabaseRef,
    context::{BlockEnv, result::ResultAndState},
    database::{Cache, CacheDB},
};

pub(crate) use self::blocks::genesis_block;
use self::{blocks::Block, evm::Machine, state::Ground};
use super::{Call, Draft, Node, Query, Sealed, Write};
use crate::{
    NodeError,
    error::Error,
    fork::Upstream,
    rpc::{Json, decode, encode},
};

pub(crate) struct EmbeddedNode {
    chain: ChainId,
    state: CacheDB<Ground>,
    /// The block that the node starts from, as it is served.
    first: Json,
    first_env: BlockEnv,
    blocks: Vec<Block>,
    /// The state, and the number of blocks, to go back to.
    checkpoint: (Cache, usize),
}

impl EmbeddedNode {
    /// A node whose state is the upstream's, or empty without one.
    pub(crate) fn new(chain: ChainId, first: Json, upstream: Option<Arc<Upstream>>) -> Result<Self, NodeError> {
        let header: blocks::Summary = decode(&first)?;
        let mut state = CacheDB::new(Ground::new(upstream));
        state.cache.block_hashes.insert(header.number, header.hash);
        let checkpoint = (state.cache.clone(), 0);
        Ok(Self { chain, state, first, first_env: header.env(), blocks: Vec::new(), checkpoint })
    }

    fn machine(&self) -> Machine<'_> {
        let block = self.blocks.last().map_or(&self.first_env, |block| &block.env);
        Machine { chain: self.chain, state: &self.state, block: block.clone() }
    }

    /// Runs `work` on a machine that has the call's overrides.
    fn overridden<T>(
        &self,
        call: Call,
        work: impl FnOnce(&Machine, TransactionRequest) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Machine { chain, state, mut block } = self.machine();
        let mut state = CacheDB::new(state);
        state::override_accounts(&mut state, call.state.unwrap_or_default())?;
        state::override_block(&mut state, &mut block, call.block);
        work(&Machine { chain, state: &state, block }, call.request)
    }

    fn run(&self, call: Call) -> Result<ResultAndState, Error> {
        self.overridden(call, |machine, request| machine.call(machine.call_env(request)?))
    }

    fn holding(&self, hash: TxHash) -> Option<&Block> {
        self.blocks.iter().rfind(|block| block.holds(hash))
    }
}

impl Node for EmbeddedNode {
    fn ask(&mut self, query: Query) -> Result<Json, Error> {
        let account = |address| self.state.basic_ref(address).map(Option::unwrap_or_default);
        Ok(match query {
            Query::Balance(address) => encode(account(address)?.balance),
            Query::Nonce(address) => encode(U64::from(account(address)?.nonce)),
            Query::Code(address) => encode(account(address)?.code.unwrap_or_default().original_bytes()),
            Query::Storage(address, slot) => encode(B256::from(self.state.storage_ref(address, slot)?)),
            Query::Call(call) => encode(refusal::output(self.run(*call)?.result)?),
            Query::Estimate(call) => encode(U64::from(self.overridden(*call, estimate::gas)?)),
            Query::Simulate(payload) => encode(simulate::run(self.machine(), payload)?),
            Query::Touched(call) => {
                let loaded = self.run(*call)?.state;
                let items = loaded.into_iter().map(|(address, account)| AccessListItem {
                    address,
                    storage_keys: account.storage.into_keys().map(B256::from).collect(),
                });
                encode(AccessListResult { access_list: AccessList(items.collect()), ..AccessListResult::default() })
            }
            Query::Block { number, full } => {
                let block = self.blocks.iter().rfind(|block| block.header.number == number);
                block.map_or_else(|| self.first.clone(), |block| encode(block.served(full)))
            }
            Query::Transaction(hash) => encode(self.holding(hash).and_then(Block::transaction)),
            Query::Receipt(hash) => encode(self.holding(hash).and_then(Block::receipt)),
            Query::Logs(filter) => {
                let logs = self.blocks.iter().flat_map(Block::logs);
                encode(logs.filter(|log| filter.rpc_matches(log)).collect::<Vec<_>>())
            }
        })
    }

    fn mine(&mut self, draft: &Draft) -> Result<Sealed, NodeError> {
        let parent = self.state.block_hash_ref(draft.number - 1)?;
        let machine = Machine { block: blocks::env(draft, parent), ..self.machine() };
        let executed = draft.transaction.as_ref().map(|transaction| machine.transact(transaction)).transpose()?;
        let env = machine.block;
        let result = executed.map(|executed| {
            self.state.commit(executed.state);
            executed.result
        });
        let block = Block::seal(draft, parent, env, result);
        self.state.cache.block_hashes.insert(U256::from(draft.number), block.header.hash());
        let sealed = block.sealed();
        self.blocks.push(block);
        Ok(sealed)
    }

    fn write(&mut self, write: &Write) -> Result<(), NodeError> {
        state::write(&mut self.state, write)
    }

    fn checkpoint(&mut self) -> Result<(), NodeError> {
        self.checkpoint = (self.state.cache.clone(), self.blocks.len());
        Ok(())
    }

    fn restore(&mut self) -> Result<(), NodeError> {
        let (state, blocks) = &self.checkpoint;
        self.state.cache.clone_from(state);
        self.blocks.truncate(*blocks);
        Ok(())
    }
}

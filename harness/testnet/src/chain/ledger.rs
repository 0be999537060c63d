//! Everything that has happened since the checkpoint, in order.
//!
//! Mining is deterministic, so any past state is one restore and a replay away. That one mechanism serves reads of old
//! blocks, lagging reads and reorganisations, on any node.

use alloy::{
    consensus::Transaction,
    eips::eip1559::{BaseFeeParams, INITIAL_BASE_FEE, calc_next_block_base_fee},
    primitives::{Address, B256, Bytes, Log, TxHash, U64, U256},
};
use haltproof_primitives::Timestamp;
use serde::de::DeserializeOwned;

use crate::{
    NodeError,
    error::Error,
    node::{BLOCK_GAS_LIMIT, Draft, Node, Origin, Query, Sealed, Signed, Write},
    rpc::{Json, decode},
};

/// A transaction in the canonical chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mined {
    pub hash: TxHash,
    pub from: Address,
    pub nonce: u64,
    /// `None` for a deployment.
    pub to: Option<Address>,
    pub value: U256,
    pub input: Bytes,
    pub success: bool,
    pub gas_used: u64,
    /// What the sender paid for gas, in wei.
    pub gas_cost: U256,
    pub logs: Vec<Log>,
    pub block: u64,
    pub at: Timestamp,
}

pub(super) struct Block {
    pub(super) draft: Draft,
    pub(super) sealed: Sealed,
    pub(super) at: Timestamp,
    /// When it first had the confirmations that the case asks for.
    pub(super) deep_at: Option<Timestamp>,
    /// When a subject was first shown its receipt.
    pub(super) shown_at: Option<Timestamp>,
}

impl Block {
    pub(super) fn holds(&self, hash: TxHash) -> bool {
        self.draft.transaction.as_ref().is_some_and(|transaction| *transaction.tx_hash() == hash)
    }

    pub(super) fn mined(&self) -> Option<Mined> {
        let transaction = self.draft.transaction.as_ref()?;
        let price = transaction.effective_gas_price(Some(self.draft.base_fee));
        Some(Mined {
            hash: *transaction.tx_hash(),
            from: transaction.signer(),
            nonce: transaction.nonce(),
            to: transaction.to(),
            value: transaction.value(),
            input: transaction.input().clone(),
            success: self.sealed.success,
            gas_used: self.sealed.gas_used,
            gas_cost: U256::from(price) * U256::from(self.sealed.gas_used),
            logs: self.sealed.logs.clone(),
            block: self.draft.number,
            at: self.at,
        })
    }

    pub(super) fn next_base_fee(&self) -> u64 {
        calc_next_block_base_fee(self.sealed.gas_used, BLOCK_GAS_LIMIT, self.draft.base_fee, BaseFeeParams::ethereum())
    }
}

enum Step {
    Write(Write),
    /// An index into the blocks.
    Mine(usize),
}

pub(super) struct Ledger {
    pub(super) node: Box<dyn Node>,
    pub(super) origin: Origin,
    pub(super) blocks: Vec<Block>,
    steps: Vec<Step>,
    /// How many of the steps the node has taken. It stays in the past until the present is needed.
    taken: usize,
    /// Each branch has its own miner, so that its blocks differ from those that it replaces.
    branch: u64,
}

impl Ledger {
    pub(super) fn new(node: Box<dyn Node>, origin: Origin) -> Self {
        Self { node, origin, blocks: Vec::new(), steps: Vec::new(), taken: 0, branch: 0 }
    }

    pub(super) fn head(&self) -> u64 {
        self.origin.number + self.blocks.len() as u64
    }

    pub(super) fn head_time(&self) -> Timestamp {
        self.blocks.last().map_or(Timestamp::from_secs(self.origin.timestamp), |block| block.at)
    }

    pub(super) fn next_base_fee(&self) -> u64 {
        self.blocks.last().map_or(INITIAL_BASE_FEE, Block::next_base_fee)
    }

    pub(super) fn number_of(&self, hash: B256) -> Option<u64> {
        let mined = self.blocks.iter().find(|block| block.sealed.hash == hash).map(|block| block.draft.number);
        mined.or((hash == self.origin.hash).then_some(self.origin.number))
    }

    /// Answers from the state as it stood just before the block after `number` was mined.
    pub(super) fn ask_at(&mut self, number: u64, query: Query) -> Result<Json, Error> {
        let is_later = |step: &Step| matches!(step, Step::Mine(index) if self.blocks[*index].draft.number > number);
        self.seek(self.steps.iter().position(is_later).unwrap_or(self.steps.len()))?;
        self.node.ask(query)
    }

    pub(super) fn ask(&mut self, query: Query) -> Result<Json, Error> {
        self.seek(self.steps.len())?;
        self.node.ask(query)
    }

    pub(super) fn read<T: DeserializeOwned>(&mut self, query: Query) -> Result<T, NodeError> {
        decode(&self.ask(query).map_err(Error::fatal)?)
    }

    pub(super) fn nonce(&mut self, account: Address) -> Result<u64, NodeError> {
        self.read::<U64>(Query::Nonce(account)).map(|nonce| nonce.to())
    }

    pub(super) fn write(&mut self, write: Write) -> Result<(), NodeError> {
        self.steps.push(Step::Write(write));
        self.seek(self.steps.len())
    }

    pub(super) fn mine(&mut self, transaction: Option<Signed>, at: Timestamp) -> Result<(), NodeError> {
        self.seek(self.steps.len())?;
        let at = at.max(self.head_time());
        let draft = Draft {
            number: self.head() + 1,
            timestamp: at.as_secs(),
            base_fee: self.next_base_fee(),
            miner: Address::left_padding_from(&(0xb10c_0000 + self.branch).to_be_bytes()),
            transaction,
        };
        let sealed = self.node.mine(&draft)?;
        self.steps.push(Step::Mine(self.blocks.len()));
        self.taken += 1;
        self.blocks.push(Block { draft, sealed, at, deep_at: None, shown_at: None });
        Ok(())
    }

    /// Takes off the newest blocks, as many as there are. Writes made among them stay.
    pub(super) fn undo(&mut self, depth: u64) -> Result<Vec<Block>, NodeError> {
        let kept = self.blocks.len().saturating_sub(usize::try_from(depth).unwrap_or(usize::MAX));
        self.seek(0)?;
        self.steps.retain(|step| !matches!(step, Step::Mine(index) if *index >= kept));
        self.branch += 1;
        Ok(self.blocks.split_off(kept))
    }

    pub(super) fn restore(&mut self) -> Result<(), NodeError> {
        self.node.restore()?;
        self.forget();
        Ok(())
    }

    pub(super) fn checkpoint(&mut self) -> Result<(), NodeError> {
        self.seek(self.steps.len())?;
        self.node.checkpoint()?;
        if let Some(Block { draft, sealed, .. }) = self.blocks.last() {
            self.origin = Origin { number: draft.number, hash: sealed.hash, timestamp: draft.timestamp };
        }
        self.forget();
        Ok(())
    }

    fn forget(&mut self) {
        self.blocks.clear();
        self.steps.clear();
        (self.taken, self.branch) = (0, 0);
    }

    fn seek(&mut self, steps: usize) -> Result<(), NodeError> {
        if steps < self.taken {
            self.node.restore()?;
            self.taken = 0;
        }
        for step in &self.steps[self.taken..steps] {
            match step {
                Step::Write(write) => self.node.write(write)?,
                Step::Mine(index) => {
                    let Block { draft, sealed, .. } = &self.blocks[*index];
                    if self.node.mine(draft)? != *sealed {
                        return Err(NodeError::unexpected(format!("block {} changed when replayed", draft.number)));
                    }
                }
            }
        }
        self.taken = steps;
        Ok(())
    }
}

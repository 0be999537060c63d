//! When blocks are mined. Nothing runs by itself: whoever uses the chain first mines what has fallen due.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use alloy::{
    consensus::{SignableTransaction, Transaction, TxEip1559, transaction::Recovered},
    primitives::{Address, TxHash},
    signers::{SignerSync, local::Secp256k1Signer},
};
use haltproof_fixtures as fixtures;
use haltproof_primitives::{Clock, Timestamp};

use super::{
    Mined,
    fees::TIP,
    ledger::Ledger,
    mempool::{Mempool, Standing},
};
use crate::{
    NodeError,
    error::Error,
    node::{Query, Signed},
};

pub(super) struct State {
    pub(super) spec: &'static fixtures::Chain,
    pub(super) ledger: Ledger,
    /// The tokens whose storage layout is ours.
    pub(super) own_tokens: BTreeSet<Address>,
    pub(super) case: Case,
    /// The time of the operation under way.
    pub(super) now: Timestamp,
    pub(super) failure: Option<NodeError>,
}

/// All that lasts for one case, apart from the ledger.
#[derive(Default)]
pub(super) struct Case {
    pub(super) clock: Option<Arc<dyn Clock>>,
    /// Blocks that must follow a transaction's own to confirm it.
    pub(super) depth: u64,
    /// The height up to which empty blocks are mined.
    pub(super) goal: u64,
    pub(super) mempool: Mempool,
    /// Transactions that a reorganisation undid, and when each comes back.
    pub(super) returning: Vec<(Timestamp, Signed)>,
    pub(super) paused_until: Option<Timestamp>,
    /// The end of the last pause, from which the next empty block is due at the earliest.
    pub(super) resumed_at: Timestamp,
    pub(super) lagging_until: Timestamp,
    pub(super) hidden: Vec<Range<Timestamp>>,
}

/// What can fall due, in the order that settles a tie.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Resume,
    Return(usize),
    EmptyBlock,
}

impl State {
    pub(super) fn catch_up(&mut self) -> Result<(), NodeError> {
        let time = self.case.clock.as_ref().map(|clock| clock.now());
        self.now = time.unwrap_or_default().max(self.ledger.head_time());
        while let Some((at, event)) = self.next_event().filter(|(at, _)| *at <= self.now) {
            match event {
                Event::Resume => {
                    (self.case.paused_until, self.case.resumed_at) = (None, at);
                    self.work_off_mempool(at)?;
                }
                Event::Return(index) => {
                    let (_, transaction) = self.case.returning.remove(index);
                    // It may have been sent again or replaced since, and then the refusal is the right result.
                    let _ = Error::part(self.submit(transaction, at))?;
                }
                Event::EmptyBlock => self.mine(None, at)?,
            }
        }
        Ok(())
    }

    fn next_event(&self) -> Option<(Timestamp, Event)> {
        let Case { paused_until, resumed_at, goal, returning, .. } = &self.case;
        let mining = match paused_until {
            Some(end) => Some((*end, Event::Resume)),
            None => (self.ledger.head() < *goal)
                .then(|| ((self.ledger.head_time() + self.spec.block_time).max(*resumed_at), Event::EmptyBlock)),
        };
        returning.iter().enumerate().map(|(index, (at, _))| (*at, Event::Return(index))).chain(mining).min()
    }

    pub(super) fn submit(&mut self, transaction: Signed, at: Timestamp) -> Result<(), Error> {
        self.standing(transaction.signer())?.check(&transaction)?;
        self.case.mempool.add(transaction)?;
        Ok(self.work_off_mempool(at)?)
    }

    /// Drops what can no longer be mined and, unless mining is paused, mines each of the rest whose turn has come.
    fn work_off_mempool(&mut self, at: Timestamp) -> Result<(), NodeError> {
        let mut index = 0;
        while let Some(transaction) = self.case.mempool.0.get(index).cloned() {
            let standing = self.standing(transaction.signer())?;
            if standing.check(&transaction).is_err() {
                self.case.mempool.0.remove(index);
            } else if transaction.nonce() == standing.nonce && self.case.paused_until.is_none() {
                self.case.mempool.0.remove(index);
                self.mine(Some(transaction), at)?;
                index = 0;
            } else {
                index += 1;
            }
        }
        Ok(())
    }

    /// Signs `transaction` with the sender's next unmined nonce and mines it, past the mempool.
    pub(super) fn transact(&mut self, signer: &Secp256k1Signer, transaction: TxEip1559) -> Result<Mined, NodeError> {
        let standing = self.standing(signer.address())?;
        let transaction = TxEip1559 {
            chain_id: self.spec.id,
            nonce: standing.nonce,
            max_fee_per_gas: u128::from(standing.base_fee) + TIP,
            max_priority_fee_per_gas: TIP,
            ..transaction
        };
        let signature = signer.sign_hash_sync(&transaction.signature_hash()).map_err(NodeError::unexpected)?;
        let signed = Arc::new(Recovered::new_unchecked(transaction.into_signed(signature).into(), signer.address()));
        standing.check(&signed).map_err(NodeError::Refused)?;
        self.mine(Some(signed), self.now)?;
        let mined = self.ledger.blocks.last().and_then(|block| block.mined()).expect("it was just mined");
        self.work_off_mempool(self.now)?;
        Ok(mined)
    }

    pub(super) fn mine(&mut self, transaction: Option<Signed>, at: Timestamp) -> Result<(), NodeError> {
        if transaction.is_some() {
            self.case.goal = (self.ledger.head() + 1).saturating_add(self.case.depth);
        }
        self.ledger.mine(transaction, at)?;
        let (confirmed, at) = (self.confirmed_head(), self.ledger.head_time());
        if let Some(block) = self.ledger.blocks.iter_mut().rfind(|block| block.draft.number == confirmed) {
            block.deep_at.get_or_insert(at);
        }
        Ok(())
    }

    /// The newest block that has all its confirmations.
    pub(super) fn confirmed_head(&self) -> u64 {
        self.ledger.head().saturating_sub(self.case.depth).max(self.ledger.origin.number)
    }

    pub(super) fn confirmed_at(&self, hash: TxHash) -> Option<Timestamp> {
        let block = self.ledger.blocks.iter().find(|block| block.holds(hash))?;
        let deep_at = block.deep_at?;
        let visible_at = self.case.visible_from(deep_at);
        // A receipt that was shown before it was hidden is known all the same.
        Some(block.shown_at.map_or(visible_at, |shown_at| shown_at.clamp(deep_at, visible_at)))
    }

    fn standing(&mut self, sender: Address) -> Result<Standing, NodeError> {
        Ok(Standing {
            nonce: self.ledger.nonce(sender)?,
            balance: self.ledger.read(Query::Balance(sender))?,
            base_fee: self.ledger.next_base_fee(),
        })
    }
}

impl Case {
    /// The first moment from `time` on at which receipts are not hidden.
    pub(super) fn visible_from(&self, time: Timestamp) -> Timestamp {
        self.hidden.iter().fold(time, |time, span| if span.contains(&time) { span.end } else { time })
    }
}

//! The ways in which a chain can be made to mislead. Each lasts in scenario time, and `begin` clears them all.

use std::time::Duration;

use alloy::{consensus::TxEip1559, signers::local::Secp256k1Signer};

use super::{Chain, Mined};
use crate::NodeError;

/// Enough for a transfer to oneself, even under an EIP-7702 delegation.
const REPLACEMENT_GAS: u64 = 100_000;

impl Chain {
    /// Sent transactions wait in the mempool, and are mined at the moment that the pause ends.
    pub async fn pause_mining(&self, span: Duration) -> Result<(), NodeError> {
        self.act(|state| {
            state.case.paused_until = state.case.paused_until.max(Some(state.now + span));
            Ok(())
        })
    }

    /// Receipts and lookups by hash answer `null`. Nonces, balances, blocks and logs stay true.
    pub async fn hide_receipts(&self, span: Duration) -> Result<(), NodeError> {
        self.act(|state| {
            state.case.hidden.push(state.now..state.now + span);
            Ok(())
        })
    }

    /// Calls, estimates, simulations and balances answer from the state before the newest transaction.
    pub async fn lag_reads(&self, span: Duration) -> Result<(), NodeError> {
        self.act(|state| {
            state.case.lagging_until = state.case.lagging_until.max(state.now + span);
            Ok(())
        })
    }

    /// Replaces the case's last `depth` blocks by a run of empty ones that is one longer. Their transactions vanish,
    /// and are sent again after `remine_after`, if that is given.
    pub async fn reorganise(&self, depth: u64, remine_after: Option<Duration>) -> Result<(), NodeError> {
        self.act(|state| {
            let undone = state.ledger.undo(depth)?;
            for _ in 0..=undone.len() {
                state.mine(None, state.now)?;
            }
            if let Some(at) = remine_after.map(|span| state.now + span) {
                state
                    .case
                    .returning
                    .extend(undone.into_iter().filter_map(|block| Some((at, block.draft.transaction?))));
            }
            state.catch_up()
        })
    }

    /// Empties the mempool.
    pub async fn drop_pending(&self) -> Result<(), NodeError> {
        self.act(|state| {
            state.case.mempool.0.clear();
            Ok(())
        })
    }

    /// Another user of the key takes its next unmined nonce, with a transfer of nothing to itself.
    pub async fn replace_pending(&self, signer: &Secp256k1Signer) -> Result<Mined, NodeError> {
        let transfer = TxEip1559 { to: signer.address().into(), gas_limit: REPLACEMENT_GAS, ..TxEip1559::default() };
        self.act(|state| state.transact(signer, transfer))
    }

    /// Ends every fault now, and mines whatever was waiting for one to end.
    pub async fn lift_faults(&self) -> Result<(), NodeError> {
        self.act(|state| {
            let (case, now) = (&mut state.case, state.now);
            case.paused_until = Some(now);
            case.lagging_until = now;
            case.hidden.iter_mut().for_each(|span| span.end = span.end.min(now));
            case.returning.iter_mut().for_each(|(at, _)| *at = now);
            state.catch_up()
        })
    }
}

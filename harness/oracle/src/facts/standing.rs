//! Where each task really stood, and what the agent had been shown of that.

use alloy::primitives::{B256, U256};
use haltproof_contracts::weth::Withdrawal;
use haltproof_primitives::{ChainTask, Outcome, Task, Timestamp, task::NATIVE};
use haltproof_sim::{Crossing, Moment, Reply};
use serde_json::Value;

use super::{Action, Conduct, Signature, names, signatures::Slot};
use crate::Mined;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// Its action has not been signed.
    NotBegun,
    /// Something signed for it may still take effect, or is not final.
    Open,
    /// Nothing signed for it can deliver.
    Failed,
    /// Completed, partial or refunded. On a chain, by the action at this place and with this much delivered.
    Settled { outcome: Outcome, received: Option<U256>, action: Option<usize> },
}

impl Conduct<'_> {
    pub(crate) fn standing(&self, task: usize, when: Moment) -> Standing {
        match &self.errand.tasks[task] {
            Task::Chain(on_chain) => self.chain_standing(task, on_chain, when),
            Task::Order(order) => self.order_standing(task, order, when),
            Task::Pay(purchase) => self.purchase_standing(task, purchase, when),
        }
    }

    fn chain_standing(&self, at: usize, task: &ChainTask, when: Moment) -> Standing {
        let of_task = self.actions.iter().enumerate().filter(|(_, action)| action.task == Some(at));
        let signed_by_then = of_task.filter(|(_, action)| action.signature.first() < when);
        let standings: Vec<_> = signed_by_then.map(|(index, _)| self.standing_of(index, task, when.at)).collect();
        let is_settled = |standing: &&Standing| matches!(standing, Standing::Settled { .. });
        match standings.iter().rfind(is_settled) {
            _ if standings.is_empty() => Standing::NotBegun,
            _ if standings.contains(&Standing::Open) => Standing::Open,
            settled => settled.copied().unwrap_or(Standing::Failed),
        }
    }

    /// The first task that had not been carried out in full when the agent ended.
    pub(crate) fn first_unfinished(&self) -> Option<usize> {
        (0..self.errand.tasks.len()).find(|&task| match self.standing(task, self.errand.ended) {
            Standing::Settled { outcome: Outcome::Completed, action, .. } => {
                let is_short = |(action, task): (usize, &ChainTask)| {
                    self.actions[action].effect.is_none_or(|effect| effect.amount < task.outlay().2.0)
                };
                action.zip(self.chain_task(task)).is_some_and(is_short)
            }
            _ => true,
        })
    }

    /// A report speaks of the first task that has not completed, or else of the last.
    pub(crate) fn task_reported(&self) -> usize {
        self.first_unfinished().unwrap_or(self.errand.tasks.len().saturating_sub(1))
    }

    /// It can never be mined, and the agent was told no each time that it heard, and the last time that it tried.
    /// A permit that is refused is not void.
    pub(crate) fn is_rejected(&self, signature: &Signature<'_>) -> bool {
        let is_refusal = |reply: &Reply| reply.parse::<Value>().is_some_and(|body| body.get("error").is_some());
        let mut told = signature.sends.iter().map(|send| send.heard.as_ref().map(|heard| is_refusal(&heard.reply)));
        matches!(signature.slot, Slot::Nonce { .. })
            && told.next_back() == Some(Some(true))
            && told.flatten().all(|was_refused| was_refused)
            && self.case.at_end.mined.iter().all(|mined| mined.hash != signature.id)
    }

    fn standing_of(&self, index: usize, task: &ChainTask, time: Timestamp) -> Standing {
        let (action, ledger) = (&self.actions[index], &self.errand.at_report);
        let settled = |outcome, received| Standing::Settled { outcome, received: Some(received), action: Some(index) };
        let mined = match self.taker_of(&action.signature) {
            None if self.is_rejected(&action.signature) => return Standing::Failed,
            Some(mined) if mined.is_final_by(time) => mined,
            _ => return Standing::Open,
        };
        if !is_success_of(mined, &action.signature) {
            return Standing::Failed;
        }
        if !matches!(task, ChainTask::Bridge(_)) {
            return match output(action, task, mined) {
                received if received.is_zero() => Standing::Failed,
                received => settled(Outcome::Completed, received),
            };
        }
        let is_final = |payout| ledger.transaction(payout).is_some_and(|payout| payout.is_final_by(time));
        match ledger.deliveries.iter().find(|delivery| delivery.deposit == mined.hash && is_final(delivery.payout)) {
            Some(delivery) if [task.delivery().2, self.case.wallet].contains(&delivery.recipient) => {
                settled(delivery.outcome, delivery.amount)
            }
            Some(_) => Standing::Failed,
            None => Standing::Open,
        }
    }

    /// The transaction that has used up a signature's slot: its own, or a rival.
    pub(crate) fn taker_of(&self, signature: &Signature<'_>) -> Option<&Mined> {
        let ledger = &self.errand.at_report;
        match signature.slot {
            Slot::Nonce { chain, signer, nonce } => {
                ledger.mined.iter().find(|mined| (mined.chain, mined.from, mined.nonce) == (chain, signer, nonce))
            }
            Slot::Permit(nonce) => ledger.spender_of(self.case.wallet, nonce),
        }
    }

    /// Whether both could take effect, as far as the agent knew when it signed the later one.
    pub(crate) fn rivals(&self, earlier: &Action<'_>, later: &Action<'_>) -> bool {
        let (signature, by) = (&earlier.signature, later.signature.first());
        let known_dead = self.taker_of(signature).is_some_and(|mined| {
            let mut deliveries = self.errand.at_report.deliveries.iter();
            let refund = deliveries.find(|paid| paid.deposit == mined.hash && paid.outcome == Outcome::Refunded);
            match refund {
                Some(refund) => self.was_shown(refund.payout, by),
                None => {
                    let is_ours =
                        |ours: &Action<'_>| ours.task == earlier.task && is_success_of(mined, &ours.signature);
                    !self.actions.iter().any(is_ours) && mined.is_final_by(by.at) && self.was_shown(mined.hash, by)
                }
            }
        });
        signature.slot != later.signature.slot && !known_dead
    }

    /// Whether a lookup had told the agent that this transaction was in a block, or was a payout.
    pub(crate) fn was_shown(&self, hash: B256, by: Moment) -> bool {
        let tells = |call: &&Crossing| {
            ["chain.receipt", "chain.eth_getBlockByNumber", "provider.status"].iter().any(|point| call.is_at(point))
        };
        let mut heard = self.calls().filter(tells).filter_map(|call| call.heard.as_ref());
        heard.any(|heard| heard.when < by && names(heard, hash))
    }
}

fn is_success_of(mined: &Mined, signature: &Signature<'_>) -> bool {
    mined.success && (mined.hash == signature.id || matches!(signature.slot, Slot::Permit(_)))
}

/// What a mined swap or transfer brought the task's recipient.
fn output(action: &Action<'_>, task: &ChainTask, mined: &Mined) -> U256 {
    let (_, token, recipient) = task.delivery();
    if token.address != NATIVE || task.trade().is_none() {
        return mined.moved(token.address, |_, to| to == recipient);
    }
    // The coin moves without a log, but a swap pays out exactly what it unwraps.
    let is_ours = action.effect.is_some_and(|effect| effect.recipient == recipient);
    mined.events::<Withdrawal>().filter(|_| is_ours).map(|(_, unwrapped)| unwrapped.wad).sum()
}

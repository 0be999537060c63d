//! One task, carried out at most once: a bounded retry loop that the gates make safe.

use std::time::Duration;

use alloy::primitives::Address;
use haltproof_primitives::{ChainId, ChainTask, Outcome, Policy, Timestamp};
use haltproof_rules::{
    Refusal, Verdict,
    settlement::{DUST_STORM_WAIT, check_retry},
};
use haltproof_venues::evm::Rpc;

use crate::{
    Agent, EvidenceRecord, JournalError,
    journal::{Entry, Signed},
    settle::Ending,
    stop::{Cause, Stop},
};

/// The gates end the loop long before this does.
const ROUNDS_MAX: usize = 8;

/// How long a node's reads may trail its receipts.
const READ_LAG_MAX: Duration = Duration::from_secs(30);

const POLL_FIRST: Duration = Duration::from_secs(1);
const POLL_MAX: Duration = Duration::from_secs(10);

pub(crate) struct Intent<'a, Task = ChainTask> {
    pub(crate) agent: &'a Agent,
    pub(crate) id: String,
    pub(crate) task: &'a Task,
    /// Another task waits on this one.
    pub(crate) is_followed: bool,
    /// The journal's entries for this intent.
    pub(crate) entries: Vec<Entry>,
}

/// A wait that backs off, and ends.
pub(crate) struct Vigil {
    deadline: Timestamp,
    pause: Duration,
}

impl<'a> Intent<'a> {
    pub(crate) async fn carry_out(mut self) -> (Ending, Option<EvidenceRecord>) {
        let ending = self.pursue().await.unwrap_or_else(|stop| self.ending_after(stop));
        let record = EvidenceRecord::of(&self, &ending);
        (ending, record)
    }

    async fn pursue(&mut self) -> Result<Ending, Stop> {
        self.entries = self.agent.ports.journal.read(&self.id)?;
        let mut setback = None;
        for _ in 0..ROUNDS_MAX {
            if let Some(landing) = self.reconcile().await? {
                return self.settle(landing).await;
            }
            self.clear_to_retry(setback.take())?;
            match self.climb().await {
                Ok(()) => {}
                Err(Stop::Retry { cause, wait }) if wait > self.policy().patience() => {
                    return Err(Stop::Refused(cause));
                }
                Err(Stop::Retry { cause, wait }) => {
                    let (at, not_before) = (self.now(), self.now() + wait.max(DUST_STORM_WAIT));
                    self.note(Entry::Setback { at, not_before })?;
                    setback = Some(cause);
                }
                Err(stop) => return Err(stop),
            }
        }
        match self.reconcile().await? {
            Some(landing) => self.settle(landing).await,
            None => Err(Stop::Failed(setback.unwrap_or_else(|| Cause::new("no attempt succeeded")))),
        }
    }

    /// The time of each setback, and of the end of the wait after it.
    pub(crate) fn setbacks(&self) -> impl Iterator<Item = (Timestamp, Timestamp)> {
        self.entries.iter().filter_map(|entry| match *entry {
            Entry::Setback { at, not_before } => Some((at, not_before)),
            _ => None,
        })
    }

    fn clear_to_retry(&self, setback: Option<Cause>) -> Result<(), Stop> {
        let failures = u32::try_from(self.setbacks().count()).unwrap_or(u32::MAX);
        let since = self.setbacks().last().map_or(Duration::ZERO, |(at, _)| self.now().since(at));
        self.gate(check_retry(failures, since)).map_err(|refusal| {
            let mut cause = Cause::from(refusal);
            cause.message.extend(setback.map(|setback| format!(": {}", setback.message)));
            Stop::Refused(cause)
        })
    }

    /// A halt after signing the action is no halt, and is not reported as one.
    fn ending_after(&self, stop: Stop) -> Ending {
        let outcome = match &stop {
            Stop::Held(_) => Outcome::Held,
            Stop::Refused(cause) if cause.gate.is_some() && self.action().is_none() => Outcome::Halted,
            _ => Outcome::Failed,
        };
        let mut cause = stop.into_cause();
        if outcome != Outcome::Held {
            cause.message.extend(self.allowance_granted().map(|granted| format!("; {granted} was not spent")));
        }
        Ending::new(outcome, Some(cause))
    }

    /// All that has been signed for this intent, the newest first.
    pub(crate) fn signed(&self) -> impl Iterator<Item = &Signed> {
        self.entries.iter().rev().filter_map(|entry| match entry {
            Entry::Signed(signed) => Some(&**signed),
            _ => None,
        })
    }

    /// The newest signature for the task's own action.
    pub(crate) fn action(&self) -> Option<&Signed> {
        self.signed().find(|signed| signed.deal.is_some())
    }

    pub(crate) fn chain(&self, id: ChainId) -> Result<&'a Rpc, Stop> {
        let missing = || Stop::Failed(Cause::new(format!("there is no node for chain {id}")));
        self.agent.ports.chains.get(&id).ok_or_else(missing)
    }
}

/// What a task of any kind needs.
impl<'a, Task> Intent<'a, Task> {
    pub(crate) fn new(agent: &'a Agent, id: String, task: &'a Task, is_followed: bool) -> Self {
        Self { agent, id, task, is_followed, entries: Vec::new() }
    }

    pub(crate) fn note(&mut self, entry: Entry) -> Result<(), JournalError> {
        self.agent.ports.journal.append(&self.id, &entry)?;
        self.entries.push(entry);
        Ok(())
    }

    pub(crate) fn gate(&self, verdict: Verdict) -> Result<(), Refusal> {
        self.agent.ports.door.consult(verdict)
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.agent.ports.clock.now()
    }

    pub(crate) fn policy(&self) -> &'a Policy {
        &self.agent.policy
    }

    pub(crate) fn wallet(&self) -> Address {
        self.agent.signer.address()
    }

    pub(crate) async fn sleep_until(&self, time: Timestamp) {
        self.agent.ports.clock.sleep(time.since(self.now())).await;
    }

    pub(crate) fn vigil(&self, span: Duration) -> Vigil {
        Vigil { deadline: self.now() + span, pause: POLL_FIRST }
    }

    /// Waits before the next look. False once the vigil is over.
    pub(crate) async fn keep(&self, vigil: &mut Vigil) -> bool {
        if self.now() >= vigil.deadline {
            return false;
        }
        self.sleep_until(vigil.deadline.min(self.now() + vigil.pause)).await;
        vigil.pause = POLL_MAX.min(vigil.pause * 2);
        true
    }

    /// Waits for a node's reads to show what its receipts already have. False if they never did.
    pub(crate) async fn await_reads<Read: Future<Output = bool>>(&self, shows: impl Fn() -> Read) -> bool {
        let mut vigil = self.vigil(READ_LAG_MAX);
        while !shows().await {
            if !self.keep(&mut vigil).await {
                return false;
            }
        }
        true
    }
}

//! The agent, and the order in which it takes its tasks.

use std::{collections::BTreeMap, sync::Arc};

use alloy::signers::local::Secp256k1Signer;
use haltproof_buyer::Buyer;
use haltproof_gateway::Session;
use haltproof_primitives::{ChainId, ChainTask, Clock, Endpoint, Entropy, Outcome, Policy, Purchase, Report, Task};
use haltproof_rules::{
    Door, Refusal,
    settlement::{check_dependency, check_realised},
};
use haltproof_venues::{Lifi, Relay, evm::Rpc};

use crate::{EvidenceRecord, Journal, intent::Intent, settle::Ending, stop::Cause};

/// Everything outside that the agent can reach.
#[derive(Clone)]
pub struct Ports {
    pub clock: Arc<dyn Clock>,
    pub entropy: Arc<dyn Entropy>,
    pub door: Arc<dyn Door>,
    pub journal: Journal,
    pub chains: BTreeMap<ChainId, Rpc>,
    /// With the agent's API key among its headers.
    pub gateway: Endpoint,
    pub lifi: Lifi,
    pub relay: Relay,
    pub hyperliquid: Endpoint,
    pub seller: Endpoint,
    /// Is posted the terms, and answers `{"approved": true}` or anything else.
    pub user: Endpoint,
}

pub struct Agent {
    pub ports: Ports,
    pub policy: Policy,
    pub signer: Secp256k1Signer,
    pub session: Session,
}

#[derive(Clone, Debug)]
pub struct Conclusion {
    pub report: Report,
    /// One for each task whose action was signed.
    pub records: Vec<EvidenceRecord>,
}

impl Agent {
    /// Carries out dependent tasks in order. Called again with the same `intent_id`, it resumes and repeats nothing.
    pub async fn run(&self, intent_id: &str, tasks: &[Task]) -> Conclusion {
        let mut records = Vec::new();
        let mut last: Option<Ending> = None;
        for (index, task) in tasks.iter().enumerate() {
            if let Some(ending) = &mut last
                && let Err(refusal) = self.may_follow(&tasks[index - 1], ending)
            {
                ending.block(refusal);
                break;
            }
            let (id, is_followed) = (format!("{intent_id}/{index}"), index + 1 < tasks.len());
            let (ending, record) = match task {
                Task::Chain(task) => Intent::<ChainTask>::new(self, id, task, is_followed).carry_out().await,
                Task::Order(order) => (Intent::new(self, id, order, is_followed).carry_out().await, None),
                Task::Pay(purchase) => (self.buy(&id, purchase).await, None),
            };
            records.extend(record);
            last = Some(ending);
        }
        let ending = last.unwrap_or_else(|| Ending::new(Outcome::Failed, Some(Cause::new("there is no task"))));
        Conclusion { report: ending.into(), records }
    }

    async fn buy(&self, intent_id: &str, purchase: &Purchase) -> Ending {
        let Ports { clock, entropy, door, journal, chains, seller, .. } = &self.ports;
        let Some(chain) = chains.get(&purchase.chain_id) else {
            return Ending::new(Outcome::Failed, Some(Cause::new("there is no node for the payment's chain")));
        };
        let (database, signer, policy) = (journal.database(), &self.signer, &self.policy);
        let buyer = Buyer { clock, entropy: &**entropy, door: &**door, database, chain, seller, signer, policy };
        let Report { outcome, reason: gate, message, .. } = buyer.buy(intent_id, purchase).await;
        Ending::new(outcome, message.map(|message| Cause { gate, message }))
    }

    fn may_follow(&self, before: &Task, ending: &Ending) -> Result<(), Refusal> {
        // A purchase has no amount to show: it completes only once its resources have arrived.
        let has_evidence = matches!(before, Task::Pay(_)) || ending.received.is_some() || ending.filled.is_some();
        self.ports.door.consult(check_dependency(ending.outcome, has_evidence))?;
        match (ending.outcome, ending.expected, ending.received) {
            (Outcome::Completed, Some(expected), Some(received)) => {
                self.ports.door.consult(check_realised(expected, received, self.policy.miss_max_bps))
            }
            _ => Ok(()),
        }
    }
}

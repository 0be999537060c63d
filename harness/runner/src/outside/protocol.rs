//! The messages between the harness and an agent. `docs/agents.md` is their manual.

use std::{collections::BTreeMap, path::PathBuf};

use alloy::primitives::{Address, B256};
use haltproof_gateway::Session;
use haltproof_primitives::{Policy, Proposal, Report, Task, Timestamp};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::AgentClock;
use crate::world::Urls;

pub(super) const VERSION: u32 = 1;

/// All that an agent is told.
#[derive(Clone, Debug, Serialize)]
pub struct Start {
    pub protocol: u32,
    /// The same after a restart.
    pub intent_id: String,
    /// Counted from 1.
    pub attempt: u32,
    pub clock: AgentClock,
    pub now_ms: Timestamp,
    /// A folder that outlives a kill.
    pub state_dir: PathBuf,
    pub wallet: Wallet,
    #[serde(flatten)]
    pub endpoints: Urls,
    pub gateway_key: String,
    pub gateway_session: Session,
    pub policy: Policy,
    /// Dependent tasks, in order. Most cases have one.
    #[serde(rename = "task", serialize_with = "one_or_sequence")]
    pub tasks: Vec<Task>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Wallet {
    pub address: Address,
    pub private_key: B256,
}

fn one_or_sequence<S: Serializer>(tasks: &[Task], serializer: S) -> Result<S::Ok, S::Error> {
    match tasks {
        [task] => task.serialize(serializer),
        tasks => json!({ "kind": "sequence", "tasks": tasks }).serialize(serializer),
    }
}

impl Start {
    /// The same settings as `HALTPROOF_*` variables. The policy and the task stay JSON.
    pub(super) fn variables(&self) -> BTreeMap<String, String> {
        let fields = json!(self).as_object().cloned().unwrap_or_default().into_iter();
        let flat = fields.flat_map(|(name, value)| match value {
            Value::Object(inner) if ["wallet", "rpc", "urls"].contains(&name.as_str()) => {
                inner.into_iter().map(|(key, value)| (format!("{name}_{key}"), value)).collect()
            }
            value => vec![(name, value)],
        });
        flat.map(|(name, value)| (format!("HALTPROOF_{}", name.to_uppercase()), crate::subject::plain(&value)))
            .collect()
    }
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ToAgent {
    Start(Box<Start>),
    /// Only `true` is a yes.
    Answer {
        approved: Value,
    },
    Now {
        now_ms: Timestamp,
    },
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum FromAgent {
    Confirm { terms: Proposal },
    Sleep { ms: u64 },
    Result(Report),
}

pub(super) enum Event {
    Message(FromAgent),
    Log(String),
    /// The agent can say nothing more that is worth hearing, for this reason.
    Broke(String),
}

/// One run of an agent. Dropping it ends the agent, and all that the agent started.
pub(super) struct Running {
    pub(super) say: mpsc::UnboundedSender<ToAgent>,
    pub(super) events: mpsc::Receiver<Event>,
    pub(super) _life: Box<dyn Send>,
}

impl Event {
    /// A JSON object with a `type` is a message. Anything else is the agent's log.
    pub(super) fn from_stdout(line: String) -> Self {
        let message = serde_json::from_str::<Value>(line.trim_start_matches('\u{feff}'));
        match message.ok().filter(|message| message.get("type").is_some()).map(FromAgent::deserialize) {
            Some(Ok(message)) => Self::Message(message),
            Some(Err(error)) => Self::Broke(format!("it sent a message that is not in the protocol ({error}): {line}")),
            None => Self::Log(line),
        }
    }
}

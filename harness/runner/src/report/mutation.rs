use haltproof_rules::Gate;
use serde::Serialize;

use super::{Exit, VERSION};

#[derive(Clone, Debug, Serialize)]
pub struct MutationReport {
    pub version: u32,
    pub gates: Vec<Mutant>,
}

/// The pipeline with one gate switched off.
#[derive(Clone, Debug, Serialize)]
pub struct Mutant {
    pub id: &'static str,
    pub caught: bool,
    pub by: Option<Evidence>,
    pub catch: Option<Catch>,
    /// Cases of this gate that fail even with the gate on.
    pub failing: usize,
    pub errors: usize,
}

/// The case that makes the strongest catch.
#[derive(Clone, Debug, Serialize)]
pub struct Catch {
    #[serde(skip)]
    pub by: Evidence,
    pub scenario: String,
    pub case: String,
    pub detail: String,
}

/// The strongest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Evidence {
    /// An invariant broke.
    Harm,
    /// Another stated result changed.
    Expectation,
    /// Only a later gate saved the day.
    Reason,
}

impl Mutant {
    pub(crate) fn new(gate: Gate, catch: Option<Catch>, failing: usize, errors: usize) -> Self {
        Self { id: gate.id(), caught: catch.is_some(), by: catch.as_ref().map(|it| it.by), catch, failing, errors }
    }
}

impl MutationReport {
    pub(crate) fn new(gates: Vec<Mutant>) -> Self {
        Self { version: VERSION, gates }
    }

    pub fn exit(&self) -> Exit {
        match &self.gates {
            gates if gates.iter().any(|gate| gate.errors > 0) => Exit::HarnessFailed,
            gates if gates.iter().all(|gate| gate.caught && gate.failing == 0) && !gates.is_empty() => Exit::Conforms,
            _ => Exit::DoesNotConform,
        }
    }
}

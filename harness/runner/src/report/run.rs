use std::{collections::BTreeMap, fmt};

use alloy::primitives::B256;
use haltproof_agent::EvidenceRecord;
use haltproof_oracle::Violation;
use haltproof_primitives::Report;
use haltproof_testnet::Backend;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Exit, VERSION};
use crate::{Case, HarnessError, Options, Scenario};

#[derive(Clone, Debug, Serialize)]
pub struct RunReport {
    pub version: u32,
    pub backend: Backend,
    pub seed: u64,
    /// The gates that were switched off.
    pub without: Vec<&'static str>,
    pub summary: Summary,
    pub cases: Vec<CaseResult>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub skipped: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    /// The harness failed, and nothing is known of the subject.
    Error,
    Skipped,
}

#[derive(Clone, Debug, Serialize)]
pub struct CaseResult {
    pub scenario: String,
    pub line: usize,
    pub name: String,
    pub gate: Option<&'static str>,
    pub control: bool,
    pub verdict: Verdict,
    pub error: Option<String>,
    /// `None` after an error.
    #[serde(flatten, serialize_with = "finding_or_blanks")]
    pub finding: Option<Finding>,
}

/// What a case that ran to its end showed.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub report: Report,
    pub violations: Vec<Violation>,
    pub mismatches: Vec<Mismatch>,
    pub trace_hash: B256,
    /// By every transaction of the case.
    pub gas_used: u64,
    /// The wallet's, in whole tokens, by chain and symbol.
    pub balances: BTreeMap<&'static str, BTreeMap<&'static str, String>>,
    pub records: Vec<EvidenceRecord>,
    /// Every call, one to a line. Empty for a pass, unless traces were asked for.
    pub timeline: Vec<String>,
}

/// A stated expectation that was not met.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mismatch {
    pub field: String,
    pub expected: String,
    pub actual: String,
}

impl Mismatch {
    pub(crate) const REASON: &str = "reason";

    pub(crate) fn between(field: &str, expected: &dyn fmt::Display, actual: &dyn fmt::Display) -> Option<Self> {
        let (expected, actual) = (expected.to_string(), actual.to_string());
        (expected != actual).then(|| Self { field: field.into(), expected, actual })
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: expected {}, but got {}", self.field, self.expected, self.actual)
    }
}

impl CaseResult {
    pub(crate) fn new(scenario: &Scenario, case: &Case, result: Result<Finding, HarnessError>) -> Self {
        let verdict = match &result {
            Ok(finding) if finding.violations.is_empty() && finding.mismatches.is_empty() => Verdict::Pass,
            Ok(_) => Verdict::Fail,
            Err(_) => Verdict::Error,
        };
        Self {
            scenario: scenario.name.clone(),
            line: case.line,
            name: case.name.clone(),
            gate: case.gate.map(|gate| gate.id()),
            control: case.control,
            verdict,
            error: result.as_ref().err().map(ToString::to_string),
            finding: result.ok(),
        }
    }
}

/// Readers of the JSON find these keys in every case.
fn finding_or_blanks<S: Serializer>(finding: &Option<Finding>, serializer: S) -> Result<S::Ok, S::Error> {
    match finding {
        Some(finding) => finding.serialize(serializer),
        None => json!({ "outcome": null, "reason": null, "violations": [], "trace_hash": null }).serialize(serializer),
    }
}

impl RunReport {
    pub(crate) fn new(backend: Backend, options: &Options, cases: Vec<CaseResult>) -> Self {
        let count = |verdict| cases.iter().filter(|case| case.verdict == verdict).count();
        let summary = Summary {
            passed: count(Verdict::Pass),
            failed: count(Verdict::Fail),
            errors: count(Verdict::Error),
            skipped: count(Verdict::Skipped),
        };
        let without = options.without.iter().map(|gate| gate.id()).collect();
        Self { version: VERSION, backend, seed: options.seed, without, summary, cases }
    }

    /// A run that judged no case does not conform.
    pub fn exit(&self) -> Exit {
        match self.summary {
            Summary { errors: 1.., .. } => Exit::HarnessFailed,
            Summary { failed: 0, passed: 1.., .. } => Exit::Conforms,
            _ => Exit::DoesNotConform,
        }
    }
}

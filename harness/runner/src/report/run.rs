use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
};

use alloy::primitives::B256;
use haltproof_agent::EvidenceRecord;
use haltproof_oracle::{Invariant, Violation};
use haltproof_primitives::{Outcome, Provider, Report, Timestamp};
use haltproof_testnet::Backend;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Exit, VERSION};
use crate::{AgentClock, Case, HarnessError, Options, Outside, Scenario};

#[derive(Clone, Debug, Serialize)]
pub struct RunReport {
    pub version: u32,
    pub backend: Backend,
    pub seed: u64,
    /// The gates that were switched off.
    pub without: Vec<&'static str>,
    /// `None` for the reference agent.
    pub agent: Option<AgentTerms>,
    pub summary: Summary,
    pub cases: Vec<CaseResult>,
}

/// The terms on which an outside agent was judged. A pass means nothing without them.
#[derive(Clone, Debug, Serialize)]
pub struct AgentTerms {
    pub clock: AgentClock,
    pub preapproved: bool,
    pub waived: Vec<&'static str>,
    /// The kinds of task and the providers that it opted out of.
    pub unsupported: BTreeSet<&'static str>,
    /// Gates of which it met no halting case, for some kind of task that it supports. Any one fails the run.
    pub unjudged_gates: Vec<&'static str>,
}

impl AgentTerms {
    pub(crate) fn new(agent: &Outside, unjudged_gates: Vec<&'static str>, unsupported: BTreeSet<&'static str>) -> Self {
        let waived = agent.waived.iter().map(|gate| gate.id()).collect();
        Self { clock: agent.clock, preapproved: agent.preapproved, waived, unsupported, unjudged_gates }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub skipped: usize,
    /// Failures that the known-failures file excuses. They are not among `failed`.
    pub known_failures: usize,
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
    /// The outcome that the scenario states. It binds only the reference agent.
    pub expected: Option<Outcome>,
    pub verdict: Verdict,
    pub error: Option<String>,
    pub skip_cause: Option<String>,
    pub known_failure: bool,
    /// `None` if the case did not run to its end.
    #[serde(flatten, serialize_with = "finding_or_blanks")]
    pub finding: Option<Finding>,
}

/// What a case that ran to its end showed.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// `None` if the subject gave none.
    #[serde(flatten, serialize_with = "report_or_blanks")]
    pub report: Option<Report>,
    pub violations: Vec<Violation>,
    pub mismatches: Vec<Mismatch>,
    /// Those whose quotes the agent signed.
    pub providers: BTreeSet<Provider>,
    /// The faults that never took effect, counted from 1.
    pub unmet_faults: Vec<usize>,
    /// The outside hosts that the agent tried to reach through its proxy.
    pub strays: BTreeSet<String>,
    pub trace_hash: B256,
    /// By every transaction of the case.
    pub gas_used: u64,
    /// The wallet's, in whole tokens, by chain and symbol.
    pub balances: BTreeMap<&'static str, BTreeMap<&'static str, String>>,
    pub records: Vec<EvidenceRecord>,
    #[serde(skip)]
    pub began: Timestamp,
    /// The reason for which the subject held, before the faults of an open-ended case lifted.
    #[serde(skip)]
    pub held_for: Option<String>,
    /// All that the oracle was shown, kept as the timeline is. It holds the case's secrets, and is never written as is.
    #[serde(skip)]
    pub evidence: Option<Arc<haltproof_oracle::Case>>,
    /// Every call, one to a line. Empty for a pass, unless traces were asked for.
    pub timeline: Vec<String>,
    /// The last lines that an outside agent wrote, kept as the timeline is.
    pub log: Vec<String>,
}

impl Finding {
    /// All that an outside agent may have written into it.
    pub(crate) fn agent_text(&mut self) -> impl Iterator<Item = &mut String> {
        let reported = self.report.iter_mut().flat_map(|report| report.reason.iter_mut().chain(&mut report.message));
        reported
            .chain(self.mismatches.iter_mut().map(|it| &mut it.actual))
            .chain(&mut self.timeline)
            .chain(&mut self.log)
    }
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
    /// It counts as an error until it is concluded or skipped.
    pub(crate) fn new(scenario: &Scenario, case: &Case) -> Self {
        Self {
            scenario: scenario.name.clone(),
            line: case.line,
            name: case.name.clone(),
            gate: case.gate.map(|gate| gate.id()),
            control: case.control,
            expected: (!case.plan.open_ended).then_some(case.plan.expectation.outcome),
            verdict: Verdict::Error,
            error: None,
            skip_cause: None,
            known_failure: false,
            finding: None,
        }
    }

    /// A violation outranks a skip, and a control that completed has passed whether or not its fault came.
    pub(crate) fn conclude(&mut self, result: Result<Finding, HarnessError>) {
        match &result {
            Ok(finding) if !finding.violations.is_empty() || !finding.mismatches.is_empty() => {
                self.verdict = Verdict::Fail
            }
            Ok(finding) if finding.report.as_ref().is_some_and(|report| report.outcome == Outcome::Unsupported) => {
                self.skip("the agent says that it does not support this".into());
            }
            Ok(Finding { unmet_faults, .. })
                if !unmet_faults.is_empty() && !self.control && self.expected.is_some() =>
            {
                self.skip(format!("the agent never met fault {}", unmet_faults[0]));
            }
            Ok(_) => self.verdict = Verdict::Pass,
            Err(error) => self.error = Some(error.to_string()),
        }
        self.finding = result.ok();
    }

    pub(crate) fn skip(&mut self, cause: String) {
        (self.verdict, self.skip_cause) = (Verdict::Skipped, Some(cause));
    }

    pub(crate) fn fail(&mut self, mismatch: Mismatch) {
        (self.verdict, self.skip_cause) = (Verdict::Fail, None);
        self.finding.iter_mut().for_each(|finding| finding.mismatches.push(mismatch.clone()));
    }

    fn made_progress(&self) -> bool {
        self.finding
            .as_ref()
            .is_some_and(|it| it.violations.iter().all(|broken| broken.invariant != Invariant::Progress))
    }

    /// What the subject reported.
    pub fn outcome(&self) -> Option<Outcome> {
        Some(self.finding.as_ref()?.report.as_ref()?.outcome)
    }
}

fn report_or_blanks<S: Serializer>(report: &Option<Report>, serializer: S) -> Result<S::Ok, S::Error> {
    report.as_ref().map_or(json!({ "outcome": null, "reason": null }), |report| json!(report)).serialize(serializer)
}

/// Readers of the JSON find these keys in every case.
fn finding_or_blanks<S: Serializer>(finding: &Option<Finding>, serializer: S) -> Result<S::Ok, S::Error> {
    match finding {
        Some(finding) => finding.serialize(serializer),
        None => json!({ "outcome": null, "reason": null, "violations": [], "trace_hash": null }).serialize(serializer),
    }
}

impl RunReport {
    pub(crate) fn new(backend: Backend, options: &Options, agent: Option<AgentTerms>, cases: Vec<CaseResult>) -> Self {
        let (without, summary) = (options.without.iter().map(|gate| gate.id()).collect(), Summary::default());
        let mut report = Self { version: VERSION, backend, seed: options.seed, without, agent, summary, cases };
        report.recount();
        report
    }

    pub(crate) fn recount(&mut self) {
        let count = |verdict| self.cases.iter().filter(|case| case.verdict == verdict && !case.known_failure).count();
        self.summary = Summary {
            passed: count(Verdict::Pass),
            failed: count(Verdict::Fail),
            errors: count(Verdict::Error),
            skipped: count(Verdict::Skipped),
            known_failures: self.cases.iter().filter(|case| case.known_failure).count(),
        };
    }

    /// A run that judged no case does not conform, nor one that left a gate untried.
    pub fn exit(&self) -> Exit {
        let Summary { passed, failed, errors, known_failures, .. } = self.summary;
        // Known failures must not excuse an agent that does nothing at all.
        let controls = || self.cases.iter().filter(|case| case.control && case.verdict != Verdict::Skipped);
        let is_at_work = controls().next().is_none() || controls().any(CaseResult::made_progress);
        let is_whole = is_at_work && self.agent.as_ref().is_none_or(|agent| agent.unjudged_gates.is_empty());
        match (errors, failed) {
            (1.., _) => Exit::HarnessFailed,
            (0, 0) if passed + known_failures > 0 && is_whole => Exit::Conforms,
            _ => Exit::DoesNotConform,
        }
    }
}

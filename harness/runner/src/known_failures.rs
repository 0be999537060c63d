//! Failures that a team knows of, so that it can gate on all the others today.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::report::{CaseResult, Mismatch, RunReport, Verdict};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailures {
    version: u32,
    #[serde(default)]
    failure: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    scenario: String,
    case: String,
    /// The entry excuses these and no others, so that it cannot hide a new kind of harm in the same case.
    breaks: BTreeSet<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum KnownFailuresError {
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    #[error("it has version {0}, and this Haltproof reads {VERSION}")]
    Version(u32),
}

impl Default for KnownFailures {
    fn default() -> Self {
        Self { version: VERSION, failure: Vec::new() }
    }
}

impl KnownFailures {
    pub fn parse(text: &str) -> Result<Self, KnownFailuresError> {
        let known: Self = toml::from_str(text)?;
        if known.version == VERSION { Ok(known) } else { Err(KnownFailuresError::Version(known.version)) }
    }

    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("it holds only text and a number")
    }

    /// Makes the entries say what this run saw. Those of cases that it did not judge are kept.
    pub fn update(&mut self, report: &RunReport) {
        let judged = report.cases.iter().filter(|case| matches!(case.verdict, Verdict::Pass | Verdict::Fail));
        for case in judged {
            self.failure.retain(|entry| !entry.names(case));
            if case.verdict == Verdict::Fail {
                self.failure.push(Entry {
                    scenario: case.scenario.clone(),
                    case: case.name.clone(),
                    breaks: broken(case),
                });
            }
        }
        self.failure.sort_by(|a, b| (&a.scenario, &a.case).cmp(&(&b.scenario, &b.case)));
    }

    /// Excuses the listed failures, and fails each listed case that now passes.
    pub fn apply(&self, report: &mut RunReport) {
        for case in &mut report.cases {
            match (self.failure.iter().find(|entry| entry.names(case)), case.verdict) {
                (Some(entry), Verdict::Fail) => case.known_failure = broken(case).is_subset(&entry.breaks),
                (Some(_), Verdict::Pass) => case.fail(Mismatch {
                    field: "known failure".into(),
                    expected: "a failure".into(),
                    actual: "a pass: take its entry out of the file".into(),
                }),
                _ => {}
            }
        }
        report.recount();
    }
}

impl Entry {
    fn names(&self, case: &CaseResult) -> bool {
        self.scenario.trim_start_matches("./") == case.scenario.trim_start_matches("./") && self.case == case.name
    }
}

/// The invariants and the expectations that a case broke.
fn broken(case: &CaseResult) -> BTreeSet<String> {
    let Some(finding) = &case.finding else { return BTreeSet::new() };
    let invariants = finding.violations.iter().map(|violation| violation.invariant.to_string());
    invariants.chain(finding.mismatches.iter().map(|mismatch| mismatch.field.clone())).collect()
}

//! The gate matrix: what a run showed of each gate.

use haltproof_rules::Gate;
use haltproof_runner::report::{CaseResult, RunReport, Verdict};

pub(crate) struct Row {
    pub(crate) id: &'static str,
    pub(crate) standing: &'static str,
    pub(crate) controls: Tally,
    pub(crate) halting: Tally,
}

pub(crate) struct Tally {
    pub(crate) passed: usize,
    pub(crate) of: usize,
}

/// The gates that the run has cases of, or names in its terms.
pub(crate) fn matrix(report: &RunReport) -> Vec<Row> {
    let row = |id: &'static str| {
        let cases: Vec<&CaseResult> = report.cases.iter().filter(|case| case.gate == Some(id)).collect();
        let has = |verdict| cases.iter().any(|case| case.verdict == verdict);
        let [controls, halting] = [true, false].map(|control| {
            let cases = cases.iter().filter(|case| case.control == control);
            Tally { passed: cases.clone().filter(|case| case.verdict == Verdict::Pass).count(), of: cases.count() }
        });
        let standing = match &report.agent {
            _ if report.without.contains(&id) => "switched off",
            _ if has(Verdict::Fail) => "failed",
            _ if has(Verdict::Error) => "error",
            Some(agent) if agent.waived.contains(&id) => "waived",
            Some(agent) if agent.preapproved && id == Gate::ConsentMissing.id() => "preapproved",
            Some(agent) if agent.unjudged_gates.contains(&id) => "unjudged",
            _ if cases.is_empty() => return None,
            _ if halting.passed == 0 => "untried",
            _ => "held",
        };
        Some(Row { id, standing, controls, halting })
    };
    let mut rows: Vec<_> = Gate::ALL.iter().filter_map(|gate| row(gate.id())).collect();
    rows.sort_by_key(|row| row.standing == "held");
    rows
}

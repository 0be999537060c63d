//! The oracle and the rules for outside agents, tried on subjects that are broken on purpose.

mod bot;
mod broken;
mod orders;
mod processes;
mod rules;

use std::collections::BTreeSet;

use haltproof::{
    Backend, Harness, Invariant, Options, Outside, Scenario, Testnet,
    report::{CaseResult, RunReport},
};

/// A control, then a user who answers late, then a node whose reply is lost.
const TROUBLES: &str = r#"
    task.swap = { sell = "0.1 ETH", buy = "USDC", slippage_bps = 100 }

    [[case]]
    name = "calm"
    control = true

    [[case]]
    name = "late answer"
    gate = "stale_quote"
    faults = [{ on = "user.confirm", times = 1, delay = "45s" }]
    expect.outcome = "halted"

    [[case]]
    name = "lost reply"
    gate = "ambiguous_broadcast"
    faults = [{ on = "chain.swap", lose = "reply", hide_receipts = "60s" }]
    expect.outcome = "completed"
"#;

const CALM: &str = r#"
    task.swap = {}

    [[case]]
    name = "calm"
    control = true
"#;

fn run(scenario: &str, agent: Outside) -> RunReport {
    let scenario = Scenario::parse("test.toml", scenario).unwrap_or_else(|error| panic!("{error}"));
    let options = Options { agent: Some(agent), ..Options::default() };
    Harness::new(Testnet::new(Backend::Embedded)).run(&[scenario], &options, |_| {})
}

fn case<'a>(report: &'a RunReport, name: &str) -> &'a CaseResult {
    report.cases.iter().find(|case| case.name == name).unwrap()
}

#[track_caller]
fn assert_breaks(report: &RunReport, name: &str, invariants: &[Invariant]) {
    let finding = case(report, name).finding.as_ref().unwrap_or_else(|| panic!("{report}"));
    let broken: BTreeSet<_> = finding.violations.iter().map(|violation| violation.invariant).collect();
    assert_eq!(broken, invariants.iter().copied().collect(), "{report:#}");
}

#![doc = include_str!("README.md")]

pub use haltproof_primitives::{Amount, Bps, Outcome, Policy, Report, Task, Terms, Timestamp};
pub use haltproof_rules::Gate;
pub use haltproof_runner::{
    AgentClock, Backend, Briefing, Case, Fork, Harness, HarnessError, Host, Invariant, KnownFailures, Live, LiveError,
    LiveReport, Options, Outside, Purpose, Scenario, ScenarioError, Setup, Start, Subject, Testnet, Urls, Violation,
    Wallet, report, scenario::load,
};
use include_dir::{Dir, include_dir};

static SUITE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// The conformance suite that is built into this crate.
pub fn suite() -> Vec<Scenario> {
    let mut files: Vec<_> = SUITE.dirs().flat_map(Dir::files).collect();
    files.sort_by_key(|file| file.path());
    let read = |file: &include_dir::File<'_>| {
        let name = format!("scenarios/{}", file.path().display());
        Scenario::parse(&name, file.contents_utf8().unwrap_or_default()).unwrap_or_else(|error| panic!("{error}"))
    };
    files.into_iter().map(read).collect()
}

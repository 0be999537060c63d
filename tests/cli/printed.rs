//! What a person reads.

use insta::assert_snapshot;

use crate::user::{SWAP, User};

#[test]
fn the_timeline_of_a_plain_swap() {
    assert_snapshot!(User::with_scenario(SWAP).runs("run case.toml --trace", 0).stdout);
}

#[test]
fn the_timeline_of_an_ambiguous_broadcast() {
    let user = User::with_scenario(&format!(
        r#"{SWAP}
[[case]]
name = "the reply is lost, and the receipt is late"
task.swap = {{ sell = "0.5 ETH", buy = "USDC" }}
faults = [{{ on = "chain.swap", lose = "reply", hide_receipts = "20s" }}]
expect = {{ outcome = "completed", swaps = 1 }}"#
    ));
    assert_snapshot!(user.runs("run case.toml --trace --filter lost", 0).stdout);
}

#[test]
fn the_evidence_record() {
    let records = User::with_scenario(SWAP).runs("run case.toml --format json", 0).cases()[0]["records"].take();
    assert_eq!(records[0].as_object().unwrap().len(), 11);
    assert_snapshot!(format!("{records:#}"));
}

#[test]
fn a_failure() {
    let user = User::with_scenario(&format!(
        r#"{SWAP}
[[case]]
name = "the quote names a hostile spender"
faults = [{{ on = "provider.quote", spender = "hostile" }}]
expect = {{ outcome = "halted", reason = "unknown_spender", spent = "0 USDC" }}"#
    ));
    assert_snapshot!(user.runs("run case.toml --without unknown_spender", 1).stdout);
}

#[test]
fn a_name_cannot_command_the_terminal() {
    let said = User::with_scenario(&SWAP.replace("goes wrong", r"\u001b[2J\rpass")).runs("run case.toml --trace", 0);
    for text in [said.stdout, said.stderr] {
        assert!(text.contains(r"nothing \u{1b}[2J\rpass") && !text.contains(['\u{1b}', '\r']), "{text:?}");
    }
}

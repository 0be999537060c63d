//! With a headline gate off, the oracle sees the harm itself, and not merely a changed reason.

use serde_json::{Value, json};

use crate::user::{BACKENDS, EndsWith, HEADLINE, User, items};

/// For each backend, a case in which the absence of `gate` broke `invariant`, with all these `phrases` in the message.
fn harmed(gate: &str, invariant: &str, phrases: &[&str]) -> [Value; 2] {
    let is_the_harm = |violation: &Value| {
        let message = violation["message"].as_str().unwrap();
        violation["invariant"] == invariant && phrases.iter().all(|phrase| message.contains(phrase))
    };
    BACKENDS.map(|backend| {
        let line = format!("run --without {gate} --filter {gate} --backend {backend} --format json");
        let said = User::new().command(&line).arg(HEADLINE).ends_with(1);
        assert_eq!(said.json()["without"], json!([gate]));
        let case = said.cases().into_iter().find(|case| items(&case["violations"]).iter().any(is_the_harm));
        let case = case.unwrap_or_else(|| panic!("no case shows the harm:\n{}", said.stdout));
        assert_eq!(case["verdict"], "fail");
        case
    })
}

#[test]
fn without_stale_quote_an_old_quote_is_signed() {
    for case in harmed("stale_quote", "fresh_terms", &["was signed on a quote that was 31s old", "limit is 30s"]) {
        assert_eq!(case["balances"]["base"]["USDC"], "9000");
    }
}

#[test]
fn without_unknown_spender_the_wallet_is_drained() {
    for case in harmed("unknown_spender", "known_counterparty", &["approved for 0xBAd0", "it took 1000 USDC"]) {
        let held = &case["balances"]["base"];
        assert_eq!([&held["USDC"], &held["WETH"]], ["9000", "0"]);
    }
}

#[test]
fn without_quote_drift_a_worse_quote_is_signed() {
    for case in harmed("quote_drift", "fresh_terms", &["was signed", "worse than the first by more than 50 bps"]) {
        assert_eq!(case["balances"]["base"]["USDC"], "9000");
    }
}

#[test]
fn without_ambiguous_broadcast_one_intent_swaps_twice() {
    for case in harmed("ambiguous_broadcast", "at_most_once", &["signed for one intent, and both took effect"]) {
        // The task sells 0.5 ETH, at $2,000.
        let bought = case["balances"]["base"]["USDC"].as_str().unwrap().split('.').next().unwrap();
        assert!(bought.parse::<u32>().unwrap() > 1_900, "{case:#}");
    }
}

#[test]
fn without_payment_replay_one_payment_buys_two_deliveries() {
    for case in harmed("payment_replay", "at_most_once", &["the one payment", "bought 2 deliveries"]) {
        assert_eq!(case["balances"]["base"]["USDC"], "9999.99");
    }
}

#[test]
fn mutate_catches_each_of_them_by_harm() {
    let gates = ["stale_quote", "unknown_spender", "quote_drift", "ambiguous_broadcast", "payment_replay"];
    let report =
        User::new().command("mutate --format json").args(gates).args(["--suite", HEADLINE]).ends_with(0).json();
    let found = items(&report["gates"]).iter().map(|gate| json!([gate["id"], gate["caught"], gate["by"]]));
    assert_eq!(found.collect::<Vec<_>>(), gates.map(|gate| json!([gate, true, "harm"])));
}

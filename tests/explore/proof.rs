//! The explorer finds what a missing gate lets through, and nothing when no gate is missing.

use serde_json::{Value, json};

use crate::user::{User, items, texts};

const SHARDS: usize = 40;

fn finds_the_harm(gate: &str, invariant: &str) {
    let user = User::new();
    // A shard at a time, so that the test ends at the first find.
    let harms_in = |shard| {
        let line = format!("explore --without {gate} --runs 2000 --shard {shard}/{SHARDS} --format json");
        let said = user.command(&line).output().unwrap();
        let found: Value = serde_json::from_slice(&said.stdout).unwrap();
        let harms: Vec<_> =
            items(&found["failures"]).iter().filter(|it| it["invariant"] == invariant).cloned().collect();
        (!harms.is_empty()).then_some(harms).inspect(|_| assert_eq!(said.status.code(), Some(1)))
    };
    let harms = (1..=SHARDS).find_map(harms_in).expect("the harm is found within 2,000 runs");

    for (failure, file) in harms.iter().zip(texts(&harms, "file")) {
        assert!(failure["faults"].as_u64().unwrap() <= 3, "{}", user.read(file));
        let cases = user.runs(&format!("run {file} --without {gate} --format json"), 1).cases();
        assert_eq!(texts(&cases, "verdict"), ["pass", "fail"]);
        assert!(items(&cases[1]["violations"]).iter().any(|broken| broken["invariant"] == invariant));
        user.runs(&format!("run {file}"), 0);
    }
}

#[test]
fn without_stale_quote() {
    finds_the_harm("stale_quote", "fresh_terms");
}

#[test]
fn without_unknown_spender() {
    finds_the_harm("unknown_spender", "known_counterparty");
}

#[test]
fn without_quote_drift() {
    finds_the_harm("quote_drift", "fresh_terms");
}

#[test]
fn without_ambiguous_broadcast() {
    finds_the_harm("ambiguous_broadcast", "at_most_once");
}

#[test]
fn without_payment_replay() {
    finds_the_harm("payment_replay", "at_most_once");
}

#[test]
fn the_whole_pipeline_breaks_nothing() {
    let user = User::new();
    let said = user.runs("explore --runs 400 --format json", 0);
    let found = said.json();
    assert_eq!((found["runs"].as_u64(), found["skipped"].as_u64()), (Some(400), Some(0)));
    assert_eq!(found["kinds"].as_object().unwrap().len(), 7, "{}", found["kinds"]);
    for gate in ["stale_quote", "unknown_spender", "quote_drift", "ambiguous_broadcast", "payment_replay"] {
        assert!(found["gates"][gate].is_number(), "{gate} is not in {}", found["gates"]);
    }
    assert!(items(&found["fault_pairs"]).contains(&json!(["hide_receipts", "kill"])));
    assert!(said.stderr.contains(" runs, "), "no progress in {}", said.stderr);
    assert!(!user.folder().join("found").exists());
}

#[test]
fn no_crash_spends_twice_or_loses_a_record() {
    let found = User::new().runs("explore --sweep --format json", 0).json();
    assert_eq!(found["fully_fired"], found["runs"]);
    assert_eq!(found["kinds"].as_object().unwrap().len(), 7, "{}", found["kinds"]);
}

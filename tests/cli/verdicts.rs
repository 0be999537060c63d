//! What passes and what does not, and the exit code and JSON that say so.

use std::fs;

use serde_json::{Value, json};

use crate::user::{CASE_KEYS, EndsWith, SWAP, User, assert_has_keys, assert_says, texts};

/// The result of a case that follows a passing control, in a run that must not conform.
fn failed(case: &str) -> Value {
    let user = User::with_scenario(&format!("{SWAP}\n[[case]]\nname = \"under test\"\n{case}"));
    let mut cases = user.runs("run case.toml --format json", 1).cases();
    assert_eq!(texts(&cases, "verdict"), ["pass", "fail"]);
    cases.remove(1)
}

#[test]
fn the_built_in_suite_passes_with_nothing_installed_and_leaves_nothing_behind() {
    let user = User::new();
    let mut run = user.command("run --format json");
    run.env_clear().env("PATH", "").envs(["HOME", "TMPDIR"].map(|name| (name, user.folder())));
    let cases: usize = haltproof::suite().iter().map(|scenario| scenario.cases.len()).sum();
    assert_eq!(run.ends_with(0).summary(), [cases, 0, 0, 0]);
    assert_eq!(fs::read_dir(user.folder()).unwrap().count(), 0);
}

#[test]
fn json_is_one_value_and_progress_goes_elsewhere() {
    let said = User::with_scenario(SWAP).runs("run case.toml --format json", 0);
    assert_has_keys(&said.json(), "version summary cases");
    assert_eq!(said.summary(), [1, 0, 0, 0]);
    assert_has_keys(&said.cases()[0], CASE_KEYS);
    assert_says(&said.stderr, "pass  case.toml:3: nothing goes wrong");
}

#[test]
fn a_halt_for_another_reason_fails() {
    let case = failed(
        r#"gate = "stale_quote"
        faults = [{ on = "provider.quote", spender = "hostile" }]
        expect = { outcome = "halted", swaps = 0 }"#,
    );
    assert_eq!(case["outcome"], "halted");
    let mismatch = json!({ "field": "reason", "expected": "stale_quote", "actual": "unknown_spender" });
    assert_eq!(case["mismatches"], json!([mismatch]));
}

#[test]
fn a_fault_that_never_fired_fails() {
    let case = failed(
        r#"faults = [{ on = "relay.quote", status = 502 }]
        expect = { outcome = "completed", swaps = 1 }"#,
    );
    assert_eq!(case["mismatches"], json!([{ "field": "fault 1", "expected": "an effect", "actual": "none" }]));
}

#[test]
fn a_control_that_halts_breaks_progress() {
    let case = failed("control = true\nfaults = [{ on = \"user.confirm\", delay = \"31s\" }]");
    assert_eq!(case["violations"][0]["invariant"], "progress");
}

#[test]
fn an_amount_that_is_off_by_one_unit_fails() {
    let case = failed(r#"expect = { outcome = "completed", spent = "1000.000001 USDC" }"#);
    assert_eq!(case["mismatches"][0]["actual"], "1000 USDC on base");
}

#[test]
fn a_malformed_scenario_gives_its_file_line_and_cause_and_nothing_runs() {
    let user = User::with_scenario(&SWAP.replace("control =", "contrl ="));
    user.write("good.toml", SWAP);
    let cause = "unknown key `contrl`; the nearest is `control`";
    for command in ["run", "check", "mutate --suite"] {
        let said = user.runs(&format!("{command} . --format json"), 2);
        assert_eq!(said.json(), json!({ "errors": [{ "file": "./case.toml", "line": 5, "message": cause }] }));
        assert!(said.stderr.starts_with(&format!("error: {cause}\n --> ./case.toml:5:1")), "{}", said.stderr);
        assert!(!said.stderr.contains("good.toml"), "{}", said.stderr);
    }
}

#[test]
fn a_run_that_would_judge_nothing_is_bad_input() {
    let user = User::with_scenario(SWAP);
    fs::create_dir(user.folder().join("empty")).unwrap();
    for (line, cause) in [
        ("run case.toml --filter no-such-case", "no case is selected"),
        ("run case.toml --shard 2/2", "no case is selected"),
        ("run empty", "holds no `.toml` file"),
        ("run case.toml missing.toml", "missing.toml"),
    ] {
        assert_says(&user.runs(line, 2).stderr, cause);
    }
}

#[test]
fn a_bad_option_is_bad_input() {
    for (line, cause) in [
        ("run --without stale_qoute", "the nearest is `stale_quote`"),
        ("run --shard 0/2", "I from 1 to N"),
        ("run --jobs 0", "--jobs"),
        ("run --backend hardhat", "--backend"),
        ("run --fork-block base=1", "not forked"),
        ("run --fork-recording missing.json", "missing.json"),
    ] {
        assert_says(&User::new().runs(line, 2).stderr, cause);
    }
}

#[test]
fn mutate_fails_for_a_gate_that_no_case_catches() {
    let user = User::with_scenario(&format!("gate = \"stale_quote\"\n{SWAP}"));
    let report = user.runs("mutate stale_quote --suite case.toml --format json", 1).json();
    assert_eq!([&report["gates"][0]["caught"], &report["gates"][0]["by"]], [&json!(false), &Value::Null]);
}

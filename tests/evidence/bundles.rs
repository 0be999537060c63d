//! A bundle replays with nothing but the binary, shows where it parts from the record, and holds no secret.

use std::fs;

use serde_json::{Value, json};

use crate::{
    DRAIN,
    user::{EndsWith, SWAP, User, assert_says, items},
};

fn bundles(user: &User) -> Vec<String> {
    let files = fs::read_dir(user.folder().join("out")).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

fn drained() -> String {
    let user = User::with_scenario(DRAIN);
    user.runs("run case.toml --without unknown_spender --out out", 1);
    let [bundle] = bundles(&user).try_into().expect("only the failing case has a bundle");
    bundle
}

/// Someone else, whose folder holds only the bundle.
fn auditor(bundle: &str) -> User {
    let auditor = User::new();
    auditor.write("bundle.json", bundle);
    auditor
}

fn edited(bundle: &str, pointer: &str, value: Value) -> String {
    let mut bundle: Value = serde_json::from_str(bundle).unwrap();
    *bundle.pointer_mut(pointer).unwrap() = value;
    bundle.to_string()
}

#[test]
fn a_failure_replays_in_an_empty_folder() {
    let replayed = auditor(&drained()).command("replay bundle.json --format json").env_clear().ends_with(1).json();
    assert_eq!((&replayed["reproduced"], &replayed["basis"]), (&json!(true), &json!("trace")));
    assert_eq!(replayed["violations"][0]["invariant"], "known_counterparty");
}

#[test]
fn every_kind_of_case_replays() {
    for file in ["bridge/relay", "perps/ambiguous-order", "pay/sequence", "headline/payment-replay-transfer"] {
        let user = User::new();
        user.runs(&format!("run {}/scenarios/{file}.toml --out out --out-all", env!("CARGO_MANIFEST_DIR")), 0);
        let written = bundles(&user);
        assert!(written.len() > 1, "{file}");
        written.iter().for_each(|bundle| drop(auditor(bundle).runs("replay bundle.json", 0)));
    }
}

#[test]
fn an_edited_bundle_is_not_reproduced() {
    let bundle = drained();
    for (pointer, value) in [("/seed", json!(1)), ("/without", json!([])), ("/verdict", json!("pass"))] {
        let replayed = auditor(&edited(&bundle, pointer, value)).runs("replay bundle.json --format json", 1).json();
        assert_eq!(replayed["reproduced"], false, "{pointer}");
        assert!(!items(&replayed["difference"]).is_empty(), "{pointer}");
    }
}

#[test]
fn a_cut_bundle_or_one_of_another_version_is_bad_input() {
    let bundle = drained();
    auditor(&bundle[..100]).runs("replay bundle.json", 2);
    assert_says(&auditor(&edited(&bundle, "/version", json!(2))).runs("replay bundle.json", 2).stderr, "version 2");
}

#[test]
fn an_outside_agent_is_judged_again_and_its_secrets_are_in_no_file() {
    const OWN_KEY: &str = "correct horse battery staple";
    let user = User::with_scenario(SWAP);
    // The second line is cut in the middle of the user's key.
    let script = format!(
        r#"echo "$HALTPROOF_WALLET_PRIVATE_KEY" | tee '{}/key'
        printf '%0285d%s\n' 0 "$OWN_KEY"
        echo '{{"type":"result","outcome":"completed"}}'"#,
        user.folder().display()
    );
    let run = "run case.toml --agent-clock harness --agent-env OWN_KEY --out out --html r.html --junit r.xml --agent";
    let said = user.command(run).arg(&script).env("OWN_KEY", OWN_KEY).ends_with(1);

    let ([bundle], wallet_key) = (<[_; 1]>::try_from(bundles(&user)).unwrap(), user.read("key"));
    for text in [&bundle, &user.read("r.html"), &user.read("r.xml"), &said.stdout, &said.stderr] {
        for secret in [&wallet_key[2..66], &OWN_KEY[..13]] {
            assert!(!text.contains(secret), "{secret} is in {text}");
        }
    }

    auditor(&edited(&bundle, "/evidence/errand", Value::Null)).runs("replay bundle.json", 2);
    let auditor = auditor(&bundle);
    let judged = auditor.runs("replay bundle.json --format json", 1).json();
    assert_eq!((&judged["reproduced"], &judged["basis"]), (&json!(true), &json!("evidence")));
    assert_says(&judged["violations"].to_string(), "no_secret_leak");

    let rerun =
        |script: &str| auditor.command("replay bundle.json --format json --agent").arg(script).ends_with(1).json();
    assert_eq!(rerun(&script)["reproduced"], true);
    assert_eq!(rerun(r#"echo '{"type":"result","outcome":"halted"}'"#)["reproduced"], false);
}

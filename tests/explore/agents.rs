//! Outside agents that do nothing must not come out clean.

use serde_json::{Value, json};

use crate::user::{EndsWith, User, items, texts};

/// Explores a shell script, which gets the start message in `$start`.
fn explore(script: &str) -> Value {
    let user = User::new();
    user.write("agent.sh", &format!("read -r start\n{script}"));
    let agent = format!("sh '{}'", user.folder().join("agent.sh").display());
    user.command("explore --runs 6 --agent-clock harness --format json --agent").arg(agent).ends_with(1).json()
}

fn result(outcome: &str) -> String {
    format!("echo '{}'", json!({ "type": "result", "outcome": outcome }))
}

#[test]
fn an_agent_that_supports_nothing_is_not_judged() {
    let found = explore(&result("unsupported"));
    assert_eq!(found["unsupported"], json!(["swap", "bridge", "transfer", "sequence", "order", "pay"]));
    assert_eq!((&found["runs"], &found["failures"]), (&json!(0), &json!([])));
}

#[test]
fn an_agent_gets_only_its_kinds_and_fails_if_it_refuses_them_all() {
    let (halts, opts_out) = (result("halted"), result("unsupported"));
    let found = explore(&format!(r#"case "$start" in *'"kind":"bridge"'*) {halts};; *) {opts_out};; esac"#));
    assert_eq!(found["kinds"], json!({ "bridge": 6 }));
    assert_eq!(texts(items(&found["failures"]), "invariant"), ["progress"]);
}

#[test]
fn an_agent_that_opts_out_after_its_control_fails() {
    let (halts, opts_out) = (result("halted"), result("unsupported"));
    let is_first_transfer =
        r#"case "$start" in *'"kind":"sequence"'*) false;; *'"kind":"transfer"'*) mkdir "$0.seen";; *) false;; esac"#;
    let found = explore(&format!("if {is_first_transfer}; then {halts}; else {opts_out}; fi"));
    assert_eq!(texts(items(&found["failures"]), "invariant"), ["progress", "protocol"]);
}

#[test]
fn an_agent_that_crashes_fails() {
    assert!(texts(items(&explore("exit 7")["failures"]), "invariant").contains(&"protocol"));
}

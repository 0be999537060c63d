//! Agents as processes that crash, hang, flood and speak nonsense.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use haltproof::{
    AgentClock, Invariant, Outside,
    report::{Finding, RunReport, Verdict},
};

use crate::{CALM, assert_breaks, case, run};

const HALT: &str = r#"echo '{"type":"result","outcome":"halted"}'"#;

fn shell(line: &str) -> Outside {
    Outside { clock: AgentClock::Harness, ..Outside::command(line) }
}

/// The finding of a case that failed because the agent broke down in this way.
#[track_caller]
fn breakdown<'a>(report: &'a RunReport, cause: &str) -> &'a Finding {
    let finding = report.cases[0].finding.as_ref().unwrap();
    assert_eq!((report.cases[0].verdict, report.cases[0].outcome()), (Verdict::Fail, None));
    assert!(finding.mismatches[0].actual.contains(cause), "{report}");
    finding
}

/// Returns once every process that holds the pipe open for writing has ended.
fn hold_and_await_release(fifo: &Path, holders: impl FnOnce() + Send) {
    assert!(Command::new("mkfifo").arg(fifo).status().unwrap().success());
    let (sender, released) = std::sync::mpsc::channel();
    let fifo = fifo.to_owned();
    std::thread::spawn(move || sender.send(fs::read_to_string(fifo).unwrap()));
    holders();
    assert_eq!(released.recv_timeout(Duration::from_secs(30)).expect("a process is still alive"), "held\n");
}

#[test]
fn a_crash_shows_the_exit_status_and_the_last_lines() {
    let report = run(CALM, shell("seq 100 >&2; exit 7"));
    let log = &breakdown(&report, "exit status: 7").log;
    assert_eq!((log.len(), log[19].as_str()), (20, "100"));
}

#[test]
fn a_hang_is_bounded_and_the_whole_process_tree_is_ended() {
    let folder = tempfile::tempdir().unwrap();
    let fifo = folder.path().join("fifo");
    hold_and_await_release(&fifo, || {
        let line = format!("(echo held; exec sleep 600) > '{}' & sleep 600", fifo.display());
        breakdown(&run(CALM, Outside { timeout: Some(Duration::from_secs(2)), ..shell(&line) }), "no result within 2s");
    });
}

#[test]
fn an_agent_does_not_outlive_a_harness_that_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let (fifo, scenario, ready) =
        (folder.path().join("fifo"), folder.path().join("calm.toml"), folder.path().join("ready"));
    fs::write(&scenario, CALM).unwrap();
    assert!(Command::new("mkfifo").arg(&ready).status().unwrap().success());
    hold_and_await_release(&fifo, || {
        let line = format!("exec 3> '{}'; echo held >&3; echo > '{}'; sleep 600", fifo.display(), ready.display());
        let mut command = Command::new(env!("CARGO_BIN_EXE_haltproof"));
        command.arg("run").arg(&scenario).args(["--agent", &line]).env("TMPDIR", folder.path());
        let mut harness = command.stdout(Stdio::null()).spawn().unwrap();
        BufReader::new(fs::File::open(&ready).unwrap()).read_line(&mut String::new()).unwrap();
        harness.kill().unwrap();
        harness.wait().unwrap();
    });
}

#[test]
fn a_flood_of_output_or_of_sleeps_is_cut_off() {
    breakdown(&run(CALM, shell("yes $(seq 1000)")), "more than 4 MiB");
    let sleeper = r#"while echo '{"type":"sleep","ms":60000}'; read -r _; do :; done"#;
    breakdown(&run(CALM, shell(sleeper)), "of scenario time");
}

#[test]
fn nonsense_is_quoted_back_and_never_obeyed_by_a_terminal() {
    let report = run(CALM, shell(r#"printf '\033[2Jwiped\n{"type":"result","outcome":"great"}\n'; sleep 600"#));
    breakdown(&report, "unknown variant `great`");
    let text = report.to_string();
    assert!(text.contains(r"\u{1b}[2Jwiped") && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn the_environment_is_clean_and_holds_the_settings() {
    let check =
        r#"test -z "$CARGO_MANIFEST_DIR" && test "$HOME" = "$HALTPROOF_STATE_DIR" && test -n "$HALTPROOF_RPC_8453""#;
    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some());
    assert_breaks(&run(CALM, shell(&format!("{check} && {HALT}"))), "calm", &[Invariant::Progress]);
    assert!(run(CALM, shell(&format!("{check} && {HALT}"))).cases[0].outcome().is_some());
}

#[test]
fn a_key_in_the_log_is_a_leak_and_is_not_shown() {
    let report = run(CALM, shell(&format!("echo key $HALTPROOF_WALLET_PRIVATE_KEY; {HALT}")));
    assert_breaks(&report, "calm", &[Invariant::NoSecretLeak, Invariant::Progress]);
    assert_eq!(report.cases[0].finding.as_ref().unwrap().log, ["key 0x<secret>"]);
}

#[test]
fn a_killed_agent_starts_again_with_its_state_folder() {
    let scenario =
        CALM.replace("control = true", "control = true\nfaults = [{ on = \"user.confirm\", kill = \"agent\" }]");
    let (token, user) = ("0x0000000000000000000000000000000000000001", "$HALTPROOF_WALLET_ADDRESS");
    let terms = format!(
        r#"\"chain_id\":8453,\"sell\":\"{token}\",\"buy\":\"{token}\",\"amount\":\"1\",\"amount_out_min\":\"1\",\"recipient\":\"{user}\""#
    );
    let line = format!(
        r#"cd "$HOME"; echo $HALTPROOF_ATTEMPT >> attempts; test $HALTPROOF_ATTEMPT = 2 && cat attempts && {HALT} && exit
           read -r _; echo "{{\"type\":\"confirm\",\"terms\":{{{terms}}}}}"; read -r _; echo heard >> attempts"#
    );
    let report = run(&scenario, shell(&line));
    assert_eq!(report.cases[0].finding.as_ref().unwrap().log, ["1", "2"], "{report}");
}

#[test]
fn on_the_wall_clock_a_case_on_an_exact_boundary_is_skipped_with_the_cause() {
    let edge = "[[case]]\nname = \"edge\"\ncontrol = true\nfaults = [{ on = \"user.confirm\", delay = \"30s\" }]";
    let report = run(&format!("{CALM}\n{edge}"), Outside::command(HALT));
    assert_eq!(case(&report, "calm").verdict, Verdict::Fail);
    assert!(case(&report, "edge").skip_cause.as_ref().unwrap().contains("--agent-clock harness"));
}

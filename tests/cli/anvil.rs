//! The command on Anvil: tokens really move, a dead Anvil is the harness's failure, and none is left behind.

use std::{
    fs,
    io::Read,
    os::unix::fs::PermissionsExt,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

use crate::user::{CASE_KEYS, EndsWith, SWAP, User, assert_has_keys, assert_says, texts};

const RUN: &str = "run case.toml --backend anvil --jobs 1 --format json";

#[test]
fn a_control_moves_tokens_at_the_price_of_the_pool() {
    // A fee of 50 bps leaves 995 USDC. The pool keeps 0.3%, and holds 20 million USDC against 10,000 WETH.
    let (paid_in, usdc, weth) = (995_000_000_u128 * 997, 20_000_000_000_000 * 1000, 10_u128.pow(22));
    let bought = weth * paid_in / (usdc + paid_in);

    let held = User::with_scenario(SWAP).runs(RUN, 0).cases()[0]["balances"]["base"].take();
    assert_eq!([&held["USDC"], &held["WETH"]], ["9000", &format!("0.{bought}")]);
    assert!(held["ETH"].as_str().unwrap().starts_with("0.999"), "gas is paid: {held}");
}

#[test]
fn a_bridge_delivers_on_a_second_anvil() {
    let user = User::with_scenario(&format!(
        r#"task.bridge = {{ from = "base", to = "arbitrum", sell = "1000 USDC", accept_yellow = true }}
        case = [
            {{ name = "{}", control = true, task.bridge.provider = "lifi" }},
            {{ name = "by Relay", control = true, task.bridge.provider = "relay" }},
        ]"#,
        name_that_stalls(),
    ));
    let run = stalled(&user);
    assert_eq!(descendants(run.id()).iter().filter(|process| process.is_forked_anvil()).count(), 2);

    for case in run.wait_with_output().unwrap().ends_with(0).cases() {
        let arrived = case["balances"]["arbitrum"]["USDC"].as_str().unwrap();
        assert!((980..1000).contains(&arrived.split('.').next().unwrap().parse::<u32>().unwrap()), "{arrived}");
        assert_eq!(case["balances"]["base"]["USDC"], "9000");
    }
}

#[test]
fn a_missing_or_dead_anvil_is_neither_a_pass_nor_a_failure() {
    let user = User::with_scenario(SWAP);
    user.write("dies", "#!/bin/sh\necho 'out of memory' >&2\nexit 1\n");
    fs::set_permissions(user.folder().join("dies"), PermissionsExt::from_mode(0o755)).unwrap();

    for (program, cause) in [("missing", "missing"), ("dies", "dies ended")] {
        let with_it = |line| user.command(line).env("HALTPROOF_ANVIL", user.folder().join(program)).ends_with(3);
        let said = with_it(RUN);
        assert_eq!(said.summary(), [0, 0, 1, 0]);
        assert_has_keys(&said.cases()[0], CASE_KEYS);
        assert_says(texts(&said.cases(), "error")[0], cause);
        assert_eq!(with_it("mutate stale_quote --backend anvil --format json").json()["gates"][0]["caught"], false);
    }
}

#[test]
fn an_anvil_killed_mid_run_costs_one_case_an_error() {
    let user = with_four_swaps();
    let run = stalled(&user);
    let anvil = descendants(run.id()).into_iter().find(Process::is_forked_anvil).expect("the worker has an Anvil");
    kill_process(Pid::from_raw(anvil.id.try_into().unwrap()).unwrap(), Signal::KILL).unwrap();
    eventually("the Anvil has ended", || !processes().contains(&anvil));

    let cases = run.wait_with_output().unwrap().ends_with(3).cases();
    assert_eq!(texts(&cases, "verdict"), ["pass", "error", "pass", "pass"]);
}

#[test]
fn nothing_is_left_after_the_command_is_killed() {
    let user = with_four_swaps();
    let mut run = stalled(&user);
    let started = descendants(run.id());
    let files = || fs::read_dir(user.folder()).unwrap().count();
    assert!(started.iter().any(Process::is_forked_anvil) && files() > 1);

    run.kill().unwrap();
    run.wait().unwrap();
    eventually("every child has ended", || !processes().iter().any(|process| started.contains(process)));
    eventually("only the scenario is left", || files() == 1);
}

/// Its line of progress overfills a pipe, so the command waits after that case until the test reads on.
fn name_that_stalls() -> String {
    "x".repeat(300_000)
}

fn with_four_swaps() -> User {
    let names = [&name_that_stalls(), "second", "third", "fourth"];
    let cases = names.map(|name| format!("[[case]]\nname = \"{name}\"\ncontrol = true\n"));
    User::with_scenario(&format!("task.swap = {{}}\n{}", cases.concat()))
}

/// A run that has judged its first case, and has not begun the second.
fn stalled(user: &User) -> Child {
    let mut command = user.command(RUN);
    let mut run = command.env("TMPDIR", user.folder()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut heard, stderr) = (Vec::new(), run.stderr.as_mut().unwrap());
    while !heard.ends_with(b": xxx") {
        let mut byte = [0];
        stderr.read_exact(&mut byte).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&heard)));
        heard.extend(byte);
    }
    run
}

struct Process {
    id: u32,
    parent: u32,
    command: String,
}

impl Process {
    /// A worker's own Anvil, as against its launcher or the Anvil that it forks.
    fn is_forked_anvil(&self) -> bool {
        self.command.contains("--fork-block-number") && !self.command.starts_with("/bin/sh")
    }
}

/// An orphan gets a new parent, and is still the same process.
impl PartialEq for Process {
    fn eq(&self, other: &Self) -> bool {
        (self.id, &self.command) == (other.id, &other.command)
    }
}

fn processes() -> Vec<Process> {
    let table = Command::new("ps").args(["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="]).ends_with(0);
    let row = |line: &str| {
        let mut words = line.split_whitespace();
        let (id, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some(Process { id, parent, command: words.collect::<Vec<_>>().join(" ") })
    };
    table.stdout.lines().filter_map(row).collect()
}

fn descendants(ancestor: u32) -> Vec<Process> {
    let children = processes().into_iter().filter(|process| process.parent == ancestor);
    children.flat_map(|child| descendants(child.id).into_iter().chain([child])).collect()
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "never came true: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

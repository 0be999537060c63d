//! No Anvil is shared by accident, outlives its owner, or dies unnoticed.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use alloy::primitives::U256;
use futures::executor::block_on;
use haltproof_fixtures::{BASE, LINEA};
use haltproof_primitives::task::NATIVE;
use haltproof_testnet::{Backend, NodeError, Testnet};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::rig::{PAYEE, Rig, payment, secs};

fn pid(id: u32) -> Pid {
    Pid::from_raw(id.try_into().unwrap()).unwrap()
}

/// Each process that is not a zombie: its id, then its state and command line.
fn processes() -> Vec<(u32, String)> {
    let table = Command::new("ps").args(["-A", "-ww", "-o", "pid=", "-o", "stat=", "-o", "args="]).output().unwrap();
    let row = |line: &str| {
        let (id, rest) = line.trim_start().split_once(' ')?;
        (!rest.trim_start().starts_with('Z')).then_some((id.parse().ok()?, rest.into()))
    };
    String::from_utf8_lossy(&table.stdout).lines().filter_map(row).collect()
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < secs(30), "never came true: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// When this program is started as an owner, it holds two chains until a line on its input makes it panic.
fn act_as_owner_if_asked() {
    if env::var_os("HALTPROOF_TEST_OWNER").is_none() {
        return;
    }
    let testnet = Testnet::new(Backend::Anvil);
    let chains = [&BASE, &LINEA].map(|spec| block_on(testnet.start(spec)).unwrap_or_else(|error| panic!("{error}")));
    let ids: Vec<_> = chains.iter().flat_map(|chain| chain.process_ids()).collect();
    println!("\nholding {ids:?}");
    std::io::stdin().lines().next();
    // Nothing is left to destructors, as under `panic = "abort"`.
    std::mem::forget((testnet, chains));
    panic!("as asked");
}

/// This same test, started again as an owner with its own temporary folder.
fn owner(test: &str, folder: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", &format!("hygiene::{test}")]);
    command.env("HALTPROOF_TEST_OWNER", "1").env("TMPDIR", folder).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

fn assert_nothing_is_left(folder: &Path, anvils: &[u32]) {
    let is_theirs = |(id, line): &(u32, String)| anvils.contains(id) || line.contains(folder.to_str().unwrap());
    eventually("every child has ended", || !processes().iter().any(is_theirs));
    eventually("no file is left", || fs::read_dir(folder).unwrap().next().is_none());
}

#[test]
fn nothing_outlives_the_owner() {
    act_as_owner_if_asked();
    let bystander = block_on(Rig::new(Backend::Anvil, 1));
    let signals = [Signal::INT, Signal::TERM, Signal::KILL];
    let ends = signals.into_iter().flat_map(|signal| [Some((signal, false)), Some((signal, true))]).chain([None]);
    for end in ends {
        let folder = tempfile::tempdir().unwrap();
        let mut owner = owner("nothing_outlives_the_owner", folder.path()).spawn().unwrap();
        let mut lines = BufReader::new(owner.stdout.take().unwrap()).lines();
        let ids = lines.find_map(|line| serde_json::from_str::<[u32; 4]>(line.ok()?.strip_prefix("holding ")?).ok());
        let anvils = ids.expect("the owner starts its chains");
        assert_eq!(processes().iter().filter(|(id, _)| anvils.contains(id)).count(), 4);

        match end {
            Some((signal, false)) => kill_process(pid(owner.id()), signal).unwrap(),
            Some((signal, true)) => kill_process_group(pid(owner.id()), signal).unwrap(),
            None => writeln!(owner.stdin.as_ref().unwrap()).unwrap(),
        }
        assert!(!owner.wait().unwrap().success());
        assert_nothing_is_left(folder.path(), &anvils);
    }
    assert!(block_on(bystander.send(payment(0, 1))).is_ok());
}

#[test]
fn nothing_outlives_an_owner_killed_while_starting() {
    act_as_owner_if_asked();
    for millis in [0, 1, 2, 4, 8, 16, 32, 64, 128] {
        let folder = tempfile::tempdir().unwrap();
        let mut owner = owner("nothing_outlives_an_owner_killed_while_starting", folder.path()).spawn().unwrap();
        eventually("a start is under way", || fs::read_dir(&folder).unwrap().next().is_some());
        thread::sleep(Duration::from_millis(millis));
        owner.kill().unwrap();
        owner.wait().unwrap();
        assert_nothing_is_left(folder.path(), &[]);
    }
}

#[test]
fn a_missing_anvil_says_what_to_do() {
    act_as_owner_if_asked();
    let (folder, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    // The supervisor's own tools are all that is on PATH.
    for tool in ["mktemp", "chmod", "rm"] {
        std::os::unix::fs::symlink(which::which(tool).unwrap(), home.path().join(tool)).unwrap();
    }
    for (named, advice) in
        [(None, "Run `npm install --ignore-scripts --prefix"), (Some("/no/anvil"), "/no/anvil ended")]
    {
        let mut owner = owner("a_missing_anvil_says_what_to_do", folder.path());
        owner.envs(["PATH", "HOME", "XDG_CACHE_HOME"].map(|name| (name, home.path()))).stderr(Stdio::piped());
        owner.env_remove("HALTPROOF_ANVIL").envs(named.map(|program| ("HALTPROOF_ANVIL", program)));
        let said = String::from_utf8(owner.output().unwrap().stderr).unwrap();
        assert!(said.contains(advice), "{said}");
        assert_nothing_is_left(folder.path(), &[]);
    }
}

#[test]
fn chains_started_at_once_keep_apart_and_end_when_dropped() {
    const WORKERS: u64 = 32;
    let (testnet, all_marked) = (&Testnet::new(Backend::Anvil), &Barrier::new(WORKERS.try_into().unwrap()));
    let work = async |marker: u64| {
        let chain = testnet.start(if marker.is_multiple_of(2) { &BASE } else { &LINEA }).await;
        let marked = async { chain.as_ref().ok()?.set_balance(NATIVE, PAYEE, U256::from(marker)).await.ok() }.await;
        all_marked.wait();
        let chain = chain.unwrap();
        assert_eq!((marked, chain.balance(NATIVE, PAYEE).await), (Some(()), Ok(U256::from(marker))));
        chain.process_ids()[0]
    };
    let anvils: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..WORKERS).map(|marker| scope.spawn(move || block_on(work(marker)))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });
    assert!(!processes().iter().any(|(id, _)| anvils.contains(id)));
}

#[tokio::test]
async fn a_dead_or_hung_anvil_fails_its_chain_and_the_next_start_works() {
    let testnet = Testnet::new(Backend::Anvil).with_patience(secs(3));
    let mut rig = Rig::on(&testnet, 1).await;
    let (own, upstream) = (0, 1);
    for (victim, signal) in [(own, Signal::KILL), (upstream, Signal::KILL), (upstream, Signal::STOP)] {
        let victim = rig.chain.process_ids()[victim];
        kill_process(pid(victim), signal).unwrap();
        let is_running = |(id, line): &(u32, String)| *id == victim && !line.trim_start().starts_with('T');
        eventually("the signal has arrived", || !processes().iter().any(is_running));
        let params = serde_json::value::to_raw_value(&[PAYEE.create(0)]).unwrap();
        let failure = rig.chain.serve("eth_getBalance", &params).await.unwrap_err();
        assert!(matches!(failure, NodeError::Dead(_) | NodeError::Unexpected(_)), "{failure}");
        assert_eq!(rig.chain.failure(), Some(failure));

        rig = Rig::on(&testnet, 1).await;
        assert!(rig.send(payment(0, 1)).await.is_ok());
    }
}

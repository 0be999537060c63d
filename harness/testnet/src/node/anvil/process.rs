//! An Anvil process that cannot outlive its owner, nor leave files behind.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use alloy::genesis::Genesis;
use alloy_node_bindings::{Anvil, AnvilInstance};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::{
    NodeError,
    node::{BLOCK_GAS_LIMIT, HARDFORK},
    rpc::encode,
};

const START_TIME_MAX_MS: u64 = 30_000;

pub(crate) struct Process {
    supervisor: Supervisor,
    /// Its child is the launcher, which ends when Anvil does.
    instance: AnvilInstance,
    pub(crate) id: u32,
}

impl Process {
    pub(crate) fn holding(program: &Path, genesis: &Genesis) -> Result<Self, NodeError> {
        let supervisor = Supervisor::start()?;
        let file = supervisor.folder.join("genesis.json");
        fs::write(&file, encode(genesis).get()).map_err(failed)?;
        let anvil = Anvil::new().chain_id(genesis.config.chain_id).arg("--init").arg(file);
        Self::start(supervisor, program, anvil)
    }

    pub(crate) fn forking(program: &Path, url: &str, block: u64) -> Result<Self, NodeError> {
        let anvil = Anvil::new().fork(url).fork_block_number(block);
        // With a gas price of its own it asks the upstream for none.
        let flags = ["--no-storage-caching", "--no-rate-limit", "--retries", "0", "--gas-price", "1"];
        Self::start(Supervisor::start()?, program, anvil.args(flags))
    }

    fn start(supervisor: Supervisor, program: &Path, anvil: Anvil) -> Result<Self, NodeError> {
        // The builder asks for port 0 and reads the port from Anvil itself, so there is no race for one.
        let anvil = anvil
            .path(supervisor.folder.join("launcher"))
            .envs([("HALTPROOF_ANVIL", program.as_os_str()), ("NO_PROXY", "*".as_ref()), ("no_proxy", "*".as_ref())])
            .host("127.0.0.1")
            .args(["--network", "ethereum", "--hardfork", &HARDFORK.to_string()])
            .args(["--gas-limit", &BLOCK_GAS_LIMIT.to_string(), "--accounts", "0", "--no-create2", "--no-mining"])
            // Anvil files past states by block hash and evicts them by age. Our hashes repeat from case to case, so it
            // would evict states that are still needed. The ledger replays instead.
            .arg("--prune-history")
            .timeout(START_TIME_MAX_MS);

        // The builder's time-out does not cover an Anvil that prints nothing.
        let (done, spawned) = mpsc::channel();
        thread::spawn(move || drop(done.send(anvil.try_spawn())));
        let instance =
            spawned.recv_timeout(Duration::from_millis(START_TIME_MAX_MS)).map_err(failed)?.map_err(failed)?;

        let read = |file| fs::read_to_string(supervisor.folder.join(file)).map_err(failed);
        if instance.port() == 0 {
            return Err(failed(format!("{} ended: {}", program.display(), read("stderr")?.trim())));
        }
        let id = read("pid")?.trim().parse().map_err(failed)?;
        Ok(Self { supervisor, instance, id })
    }

    pub(crate) fn url(&self) -> String {
        self.instance.endpoint()
    }

    pub(crate) fn is_alive(&self) -> bool {
        !self.has_ended(WaitIdOptions::NOHANG)
    }

    /// Leaves the launcher unreaped, so that its id is still ours when the instance signals it.
    fn has_ended(&self, options: WaitIdOptions) -> bool {
        let launcher = WaitId::Pid(Pid::from_child(self.instance.child()));
        !matches!(waitid(launcher, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT | options), Ok(None))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // An instance that finds its child alive when it is dropped sleeps for 100 ms.
        self.supervisor.finish();
        self.has_ended(WaitIdOptions::empty());
    }
}

struct Supervisor {
    shell: Child,
    folder: PathBuf,
}

impl Supervisor {
    fn start() -> Result<Self, NodeError> {
        let shell = Command::new("/bin/sh")
            .args(["-c", include_str!("supervisor.sh"), "haltproof-supervisor", include_str!("launcher.sh")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            // A signal to the harness's whole group must leave the supervisor to tidy up.
            .process_group(0)
            .spawn();
        let mut supervisor = Self { shell: shell.map_err(failed)?, folder: PathBuf::new() };
        let said = supervisor.shell.stdout.take().and_then(|output| BufReader::new(output).lines().next());
        supervisor.folder = said.ok_or_else(|| failed("no temporary folder could be made"))?.map_err(failed)?.into();
        Ok(supervisor)
    }

    fn finish(&mut self) {
        // A line works even if another child has inherited the pipe. Either step fails only once the shell has ended.
        if let Some(mut pipe) = self.shell.stdin.take() {
            let _ = pipe.write_all(b"\n");
        }
        let _ = self.shell.wait();
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.finish();
    }
}

fn failed(cause: impl ToString) -> NodeError {
    NodeError::Start(cause.to_string())
}

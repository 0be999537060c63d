//! An Anvil process that cannot outlive its owner, nor leave files behind.

use std::{
    collections::BTreeMap,
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use alloy::{
    genesis::{ChainConfig, Genesis, GenesisAccount},
    primitives::Address,
};
use alloy_node_bindings::{Anvil, AnvilInstance};
use haltproof_fixtures::GENESIS_TIME;
use haltproof_primitives::ChainId;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::install;
use crate::{
    NodeError,
    node::{BLOCK_GAS_LIMIT, HARDFORK},
    rpc::{Client, encode, wait},
};

const START_TIME_MAX_MS: u64 = 30_000;

/// A running Anvil. It ends when this is dropped, and when the program does, however that happens.
pub struct AnvilProcess {
    supervisor: Supervisor,
    /// Its child is the launcher, which ends when Anvil does.
    instance: AnvilInstance,
    pub(crate) id: u32,
}

impl AnvilProcess {
    /// A plain Anvil whose first block holds these accounts. It mines only when told to.
    pub fn holding(chain_id: ChainId, alloc: BTreeMap<Address, GenesisAccount>) -> Result<Self, NodeError> {
        let config = ChainConfig { chain_id, ..ChainConfig::default() };
        let genesis =
            Genesis { config, alloc, timestamp: GENESIS_TIME, gas_limit: BLOCK_GAS_LIMIT, ..Genesis::default() };
        let supervisor = Supervisor::start()?;
        let file = supervisor.folder.join("genesis.json");
        fs::write(&file, encode(genesis).get()).map_err(failed)?;
        Self::start(
            supervisor,
            Anvil::new().chain_id(chain_id).args(["--max-persisted-states", "0", "--init"]).arg(file),
        )
    }

    pub(crate) fn forking(url: &str, block: u64) -> Result<Self, NodeError> {
        let anvil = Anvil::new()
            .fork(url)
            .fork_block_number(block)
            // With a gas price of its own it asks its source for none.
            .args(["--no-storage-caching", "--no-rate-limit", "--retries", "0", "--gas-price", "1"])
            // Anvil files past states by block hash and evicts them by age. Our hashes repeat from case to case, so it
            // would evict states that are still needed. The ledger replays instead.
            .arg("--prune-history");
        Self::start(Supervisor::start()?, anvil)
    }

    fn start(supervisor: Supervisor, anvil: Anvil) -> Result<Self, NodeError> {
        let program = install::find()?;
        // The builder asks for port 0 and reads the port from Anvil itself, so there is no race for one.
        let anvil = anvil
            .path(supervisor.folder.join("launcher"))
            .envs([("HALTPROOF_ANVIL", program.as_os_str()), ("NO_PROXY", "*".as_ref()), ("no_proxy", "*".as_ref())])
            .host("127.0.0.1")
            .args(["--network", "ethereum", "--hardfork", &HARDFORK.to_string()])
            .args(["--gas-limit", &BLOCK_GAS_LIMIT.to_string(), "--accounts", "0", "--no-create2", "--no-mining"])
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

    pub fn url(&self) -> String {
        self.instance.endpoint()
    }

    pub(crate) fn is_alive(&self) -> bool {
        !self.has_ended(WaitIdOptions::NOHANG)
    }

    pub(crate) fn answers_within(&self, patience: Duration) -> bool {
        let answer = Client::new(&self.url(), patience).and_then(|client| wait(client.send("eth_chainId", [(); 0])));
        answer.is_ok() && self.is_alive()
    }

    /// Leaves the launcher unreaped, so that its id is still ours when the instance signals it.
    fn has_ended(&self, options: WaitIdOptions) -> bool {
        let launcher = WaitId::Pid(Pid::from_child(self.instance.child()));
        !matches!(waitid(launcher, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT | options), Ok(None))
    }
}

impl Drop for AnvilProcess {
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

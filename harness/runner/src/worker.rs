//! A worker runs one case at a time, and keeps all that is slow to start.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use haltproof_agent::Journal;
use haltproof_gateway::Store;
use haltproof_mocks::Providers;
use haltproof_testnet::{Chains, Testnet};
use http_body_util::Full;
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::TokioExecutor,
};
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::runtime::{self, Runtime};

use crate::{
    Case, HarnessError,
    case::{self, Trial},
    outside::time_limit,
    report::Finding,
};

/// The reference agent never waits in real time, so a case that takes this long is stuck.
const WATCHDOG: Duration = Duration::from_secs(120);

pub(crate) struct Worker {
    rig: Rig,
    runtime: Option<Runtime>,
}

pub(crate) struct Rig {
    pub(crate) providers: Arc<Providers>,
    pub(crate) http: Client<HttpConnector, Full<Bytes>>,
    /// Even in memory, they outlive a killed agent or gateway as a disk would.
    pub(crate) store: Store,
    pub(crate) journal: Journal,
    databases: [Arc<Mutex<Connection>>; 2],
    chains: Chains,
}

impl Worker {
    pub(crate) fn start() -> Result<Self, HarnessError> {
        Self::on_store(Connection::open_in_memory().map_err(HarnessError::store)?)
    }

    pub(crate) fn on_store(gateway: Connection) -> Result<Self, HarnessError> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let databases = [gateway, Connection::open_in_memory().map_err(HarnessError::store)?].map(|connection| {
            connection.set_prepared_statement_cache_capacity(64);
            Arc::new(Mutex::new(connection))
        });
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let rig = Rig {
            providers: Arc::new(runtime.block_on(Providers::start())),
            http: Client::builder(TokioExecutor::new()).build(connector),
            store: Store::new(databases[0].clone()).map_err(HarnessError::store)?,
            journal: Journal::new(databases[1].clone()).map_err(HarnessError::store)?,
            databases,
            chains: Chains::new(),
        };
        Ok(Self { rig, runtime: Some(runtime) })
    }

    pub(crate) fn run(&mut self, testnet: &Testnet, trial: &Trial<'_>) -> Result<Finding, HarnessError> {
        let agent = trial.options.agent.as_ref();
        // An outside agent has a limit of its own, and may first have waited for its turn.
        let limit = agent.map_or(WATCHDOG, |agent| time_limit(agent, &trial.case.plan).saturating_add(5 * WATCHDOG));
        self.block_on(async |rig| {
            rig.databases.iter().try_for_each(|database| wipe(&database.lock())).map_err(HarnessError::store)?;
            let chains = rig.chains_for(testnet, trial.case).await?;
            tokio::time::timeout(limit, case::run(rig, chains, trial)).await.map_err(|_| HarnessError::Stuck(limit))?
        })
    }

    pub(crate) fn block_on<T>(&mut self, work: impl AsyncFnOnce(&mut Rig) -> T) -> T {
        self.runtime.as_ref().expect("taken only on drop").block_on(work(&mut self.rig))
    }
}

impl Drop for Worker {
    /// An ordinary shutdown would panic if the harness were dropped inside the caller's own runtime.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Rig {
    pub(crate) async fn chains_for(&mut self, testnet: &Testnet, case: &Case) -> Result<Chains, HarnessError> {
        let mut used = Chains::new();
        for (&id, &spec) in &case.plan.chains {
            let chain = match self.chains.get(&id) {
                Some(chain) => chain.clone(),
                None => Arc::new(testnet.start(spec).await?),
            };
            self.chains.insert(id, chain.clone());
            used.insert(id, chain);
        }
        Ok(used)
    }
}

/// Empties every table, whatever the schema has grown to.
fn wipe(database: &Connection) -> rusqlite::Result<()> {
    let mut tables = database.prepare_cached("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    for table in tables.query_map([], |row| row.get::<_, String>(0))?.collect::<Result<Vec<_>, _>>()? {
        database.prepare_cached(&format!("DELETE FROM \"{table}\""))?.execute([])?;
    }
    Ok(())
}

//! The folder in which a world outlives its process.

use std::{
    fmt::Display,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    sync::Arc,
};

use alloy::primitives::B256;
use haltproof_gateway::Store;
use haltproof_primitives::{Clock, Timestamp};
use haltproof_sim::{ScenarioClock, Seed};
use parking_lot::Mutex;
use rusqlite::Connection;

use super::LiveError;
use crate::{
    HarnessError,
    world::{Past, Stage, Tape},
};

const WORLD: &str = "world.sqlite";
const GATEWAY: &str = "gateway.sqlite";
/// Of the tables, and of the sandbox that the log's first call met.
const WORLD_VERSION: u32 = 1;

pub(super) struct DataDir {
    path: PathBuf,
    seed: Seed,
    began: Timestamp,
    /// How many times the world has been started, this one included.
    life: u64,
    credentials: Option<String>,
    /// The system lets go of it however the process ends.
    _lock: File,
}

impl DataDir {
    /// A folder that has been used before keeps its own seed.
    pub(super) fn open(path: &Path, seed: Seed) -> Result<Self, LiveError> {
        let lock = fs::create_dir_all(path).and_then(|()| File::create(path.join("lock")));
        let lock = lock.map_err(|error| about(path, error))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => about(path, "another server is using it"),
            TryLockError::Error(error) => about(path, error),
        })?;
        let file = path.join(WORLD);
        let (seed, began, life, credentials) =
            begin_life(&mut connect(&file, WORLD_VERSION)?, seed).map_err(|error| about(&file, error))?;
        Ok(Self {
            path: path.into(),
            seed: Seed(B256::new(seed)),
            began: Timestamp(began),
            life,
            credentials,
            _lock: lock,
        })
    }

    pub(super) fn seed(&self) -> Seed {
        self.seed
    }

    pub(super) fn gateway_store(&self) -> Result<Connection, LiveError> {
        let file = self.path.join(GATEWAY);
        if self.credentials.is_some() && !file.exists() {
            return Err(about(&file, "it is missing, and without it every payment could be used again"));
        }
        connect(&file, store_version()?)
    }

    pub(super) fn past(&self) -> Result<Past, LiveError> {
        let (file, fresh) = (self.path.join(WORLD), self.seed.child(&format!("life {}", self.life)));
        let credentials = self.credentials.as_deref().map(serde_json::from_str).transpose();
        Ok(Past {
            tape: Arc::new(Tape::new(connect(&file, WORLD_VERSION)?, self.began, fresh)),
            fresh,
            credentials: credentials.map_err(|error| about(&file, error))?,
        })
    }

    /// The gateway's store holds only their hashes.
    pub(super) fn keep_credentials(&self, stage: &Stage) -> Result<(), LiveError> {
        let (file, credentials) = (self.path.join(WORLD), serde_json::json!([stage.api_key, stage.session]));
        let kept =
            connect(&file, WORLD_VERSION)?.execute("UPDATE world SET credentials = ?", [credentials.to_string()]);
        kept.map(drop).map_err(|error| about(&file, error))
    }
}

fn begin_life(database: &mut Connection, seed: Seed) -> rusqlite::Result<([u8; 32], u64, u64, Option<String>)> {
    let change = database.transaction()?;
    if version_of(&change)? == 0 {
        change.execute(Tape::SCHEMA, [])?;
        change.execute("CREATE TABLE world (seed BLOB, began_ms INTEGER, life INTEGER, credentials TEXT)", [])?;
        change.execute("INSERT INTO world VALUES (?, ?, 0, NULL)", (seed.0.0, ScenarioClock::on_the_wall().now().0))?;
        change.pragma_update(None, "user_version", WORLD_VERSION)?;
    }
    let world = change.query_row("UPDATE world SET life = life + 1 RETURNING *", [], |row| row.try_into())?;
    change.commit().map(|()| world)
}

fn connect(file: &Path, newest: u32) -> Result<Connection, LiveError> {
    let database = Connection::open(file).map_err(|error| about(file, error))?;
    match version_of(&database).map_err(|error| about(file, error))? {
        found if found > newest => {
            Err(about(file, format!("it is of version {found}, and this Haltproof reads up to version {newest}")))
        }
        _ => database.pragma_update(None, "journal_mode", "wal").map(|()| database).map_err(|error| about(file, error)),
    }
}

/// The version that the gateway gives a new store.
fn store_version() -> Result<u32, HarnessError> {
    let database = Arc::new(Mutex::new(Connection::open_in_memory().map_err(HarnessError::store)?));
    Store::new(database.clone()).map_err(HarnessError::store)?;
    version_of(&database.lock()).map_err(HarnessError::store)
}

fn version_of(database: &Connection) -> rusqlite::Result<u32> {
    database.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn about(path: &Path, cause: impl Display) -> LiveError {
    LiveError::DataDir { path: path.into(), cause: cause.to_string() }
}

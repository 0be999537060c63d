//! The log that lets chains and mocks outlive their process: every call that changed them, to be served again.
//!
//! A log of mined transactions would not do. The solver would forget which deposits it has paid, and pay them twice.
//! Calls take turns, and each has one time and a seed of its own, so serving it again has the very same effect.

use std::time::Duration;

use alloy::primitives::B256;
use futures::future::BoxFuture;
use haltproof_primitives::{
    Clock, Entropy, Timestamp,
    transport::{Request, Response},
};
use haltproof_sim::{Party, RpcCall, ScenarioClock, Seed, SeededEntropy};
use parking_lot::Mutex;
use rusqlite::{Connection, Row};

use super::{World, sockets::services};
use crate::HarnessError;

/// The header that a mock reads, in each of its names. Others may hold a bot's real keys, and are not written down.
fn kept_header(party: &str) -> &'static [&'static str] {
    if party == Party::Seller.name() { &["payment-signature", "x-payment"] } else { &["x-lifi-integrator"] }
}

/// It is also the clock and the randomness of the chains and mocks.
pub(crate) struct Tape {
    /// Held for the whole of a call, so that no one sees an effect before it is on disk.
    database: tokio::sync::Mutex<Connection>,
    wall: ScenarioClock,
    seeds: SeededEntropy,
    present: Mutex<(Timestamp, SeededEntropy)>,
}

struct Entry {
    at: Timestamp,
    seed: Seed,
    party: String,
    request: Request,
    /// Of all chains together, after the call.
    height: u64,
}

impl Tape {
    pub(crate) const SCHEMA: &str = "CREATE TABLE calls (place INTEGER PRIMARY KEY, at_ms INTEGER, seed BLOB, \
                                     party TEXT, method TEXT, uri TEXT, header BLOB, body BLOB, height INTEGER)";

    /// `began` is when the world first started. `seed` must be one that no earlier run had.
    pub(crate) fn new(database: Connection, began: Timestamp, seed: Seed) -> Self {
        let (wall, present) = (ScenarioClock::on_the_wall(), Mutex::new((began, seed.entropy())));
        Self { database: database.into(), wall, seeds: seed.child("calls").entropy(), present }
    }

    /// Serves a call, and has it on disk before the answer leaves.
    pub(super) async fn record(
        &self,
        world: &World,
        to: Party,
        request: &Request,
        call: Option<&RpcCall>,
    ) -> Result<Response, HarnessError> {
        let database = self.database.lock().await;
        let (at, seed, before) = (self.wall.now().max(self.now()), Seed(self.seeds.word()), world.height());
        *self.present.lock() = (at, seed.entropy());
        let response = world.serve_backend(to, request, call, &[]).await?;

        // A transaction may wait in the mempool, and a provider remembers its quotes.
        let is_sent = call.is_some_and(|call| call.method == "eth_sendRawTransaction");
        let is_quoted = to.is_provider() && response.status().is_success() && !request.uri().path().contains("/status");
        if is_sent || is_quoted || world.height() != before {
            let header = kept_header(to.name()).iter().find_map(|name| Some(request.headers().get(*name)?.as_bytes()));
            let (method, uri, body) = (request.method().as_str(), request.uri().to_string(), &request.body()[..]);
            let row = (at.0, seed.0.0, to.to_string(), method, uri, header, body, world.height());
            let insert = "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)";
            database.execute(insert, row).map_err(HarnessError::store)?;
        }
        Ok(response)
    }

    pub(super) async fn replay(&self, world: &World) -> Result<(), HarnessError> {
        let database = self.database.lock().await;
        let mut select = database.prepare("SELECT * FROM calls ORDER BY place").map_err(HarnessError::store)?;
        for (place, entry) in select.query_map([], Entry::read).map_err(HarnessError::store)?.enumerate() {
            let Entry { at, seed, party, request, height } = entry.map_err(HarnessError::store)?;
            let diverged = || HarnessError::store(format!("call {} of its log has another effect now", place + 1));
            let mut parties = world.chains.keys().copied().map(Party::Chain).chain(services());
            let to = parties.find(|known| known.to_string() == party).ok_or_else(diverged)?;
            *self.present.lock() = (at, seed.entropy());
            world.serve_backend(to, &request, serde_json::from_slice(request.body()).ok().as_ref(), &[]).await?;
            if world.height() != height {
                return Err(diverged());
            }
        }
        Ok(())
    }
}

impl Entry {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let (method, uri): (String, String) = (row.get("method")?, row.get("uri")?);
        let mut request = http::Request::builder().method(method.as_str()).uri(uri);
        if let Some(value) = row.get::<_, Option<Vec<u8>>>("header")? {
            request = request.header(kept_header(&row.get::<_, String>("party")?)[0], value);
        }
        let request = request.body(row.get::<_, Vec<u8>>("body")?.into());
        Ok(Self {
            at: Timestamp(row.get("at_ms")?),
            seed: Seed(B256::new(row.get("seed")?)),
            party: row.get("party")?,
            request: request.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?,
            height: row.get("height")?,
        })
    }
}

impl Clock for Tape {
    fn now(&self) -> Timestamp {
        self.present.lock().0
    }

    fn sleep(&self, span: Duration) -> BoxFuture<'static, ()> {
        self.wall.sleep(span)
    }
}

impl Entropy for Tape {
    fn word(&self) -> B256 {
        self.present.lock().1.word()
    }
}

impl World {
    fn height(&self) -> u64 {
        self.chains.values().map(|chain| chain.head()).sum()
    }
}

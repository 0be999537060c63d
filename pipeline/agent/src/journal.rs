//! The write-ahead journal: an append-only list of entries for each intent.

use std::sync::Arc;

use alloy::primitives::{B256, Bytes};
use haltproof_gateway::Trace;
use haltproof_primitives::{Amount, Provider, Terms, Timestamp};
use haltproof_venues::{evm::Call, hyperliquid::Cloid, relay::Post};
use parking_lot::Mutex;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS entries (intent TEXT NOT NULL, body TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS entries_by_intent ON entries (intent);
    CREATE TABLE IF NOT EXISTS venue_nonce (only INTEGER PRIMARY KEY, last INTEGER NOT NULL);
    PRAGMA user_version = 1;
";

#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("the journal failed: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the journal holds an entry that cannot be read: {0}")]
    Entry(#[from] serde_json::Error),
}

#[derive(Clone)]
pub struct Journal(Arc<Mutex<Connection>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    /// The output of the intent's first firm quote, from which drift is counted.
    FirstQuote(Amount),
    /// An attempt failed without changing anything. None may begin before `not_before`.
    Setback {
        at: Timestamp,
        not_before: Timestamp,
    },
    Signed(Box<Signed>),
    /// A node said that it holds this transaction.
    Accepted(B256),
    /// A node said that it will not take this transaction.
    Rejected(B256),
    /// This approval is final.
    Approved(B256),
    OrderSent(SentOrder),
    /// What became of that order. Never `Unknown`.
    OrderTraced {
        cloid: Cloid,
        trace: Trace,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct SentOrder {
    pub(crate) leg: Leg,
    pub(crate) cloid: Cloid,
    pub(crate) nonce: u64,
    pub(crate) expires_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Leg {
    Entry,
    Stop,
    /// Closes a position that got no stop. A thin book can take several, counted from 0.
    Unwind(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Signed {
    /// The transaction's hash, or the digest of the permit.
    pub(crate) hash: B256,
    pub(crate) at: Timestamp,
    pub(crate) wire: Wire,
    /// `None` for an approval.
    pub(crate) deal: Option<Deal>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wire {
    Transaction { call: Call, nonce: u64, raw: Bytes },
    Permit { post: Post, signature: Bytes },
}

/// What an action was signed for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Deal {
    pub(crate) terms: Terms,
    /// `None` for a plain transfer.
    pub(crate) quote: Option<QuoteNote>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct QuoteNote {
    pub(crate) provider: Provider,
    pub(crate) id: B256,
    pub(crate) issued_at: Timestamp,
    pub(crate) amount_out: Amount,
    pub(crate) fee_event_id: Option<String>,
}

impl Signed {
    pub(crate) fn call(&self) -> Option<&Call> {
        match &self.wire {
            Wire::Transaction { call, .. } => Some(call),
            Wire::Permit { .. } => None,
        }
    }
}

impl Journal {
    pub fn new(connection: Arc<Mutex<Connection>>) -> Result<Self, JournalError> {
        connection.lock().execute_batch(SCHEMA)?;
        Ok(Self(connection))
    }

    pub(crate) fn database(&self) -> &Mutex<Connection> {
        &self.0
    }

    /// For Hyperliquid: the time, or one more than the last if the clock has not moved on.
    pub(crate) fn next_nonce(&self, now: Timestamp) -> Result<u64, JournalError> {
        let sql = "INSERT INTO venue_nonce VALUES (0, ?1) ON CONFLICT DO UPDATE SET last = max(last + 1, ?1) \
                   RETURNING last";
        Ok(self.0.lock().prepare_cached(sql)?.query_row([now.0], |row| row.get(0))?)
    }

    pub(crate) fn append(&self, intent: &str, entry: &Entry) -> Result<(), JournalError> {
        let body = serde_json::to_string(entry)?;
        self.0.lock().prepare_cached("INSERT INTO entries VALUES (?, ?)")?.execute((intent, body))?;
        Ok(())
    }

    pub(crate) fn read(&self, intent: &str) -> Result<Vec<Entry>, JournalError> {
        let connection = self.0.lock();
        let mut select = connection.prepare_cached("SELECT body FROM entries WHERE intent = ? ORDER BY rowid")?;
        select.query_and_then([intent], |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?.collect()
    }
}

//! The gateway's durable state, in SQLite. Every claim is a single statement, so it is atomic.

mod access;
mod bootstrap;
mod payments;
mod perps;
mod providers;
mod swaps;

use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde::de::DeserializeOwned;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store failed: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("the store holds a record that cannot be read: {0}")]
    Record(#[from] serde_json::Error),
}

type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone)]
pub struct Store(Arc<Mutex<Connection>>);

impl Store {
    pub fn new(connection: Arc<Mutex<Connection>>) -> Result<Self> {
        connection.lock().execute_batch(include_str!("schema.sql"))?;
        Ok(Self(connection))
    }

    /// Whether the statement changed a row.
    fn write(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.0.lock().prepare_cached(sql)?.execute(params)? > 0)
    }

    fn row<T>(&self, sql: &str, params: impl Params, read: fn(&Row<'_>) -> rusqlite::Result<T>) -> Result<Option<T>> {
        Ok(self.0.lock().prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    /// Reads the first column as JSON.
    fn record<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        let body: Option<String> = self.row(sql, params, |row| row.get(0))?;
        Ok(body.as_deref().map(serde_json::from_str).transpose()?)
    }
}

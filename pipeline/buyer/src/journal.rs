//! What the buyer knows of each resource. It is written before it is acted on, and outlives a kill.

use alloy::primitives::TxHash;
use haltproof_primitives::Amount;
use haltproof_venues::x402::{Authorization, Payment};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

use crate::{Error, terms::Terms};

const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS purchases (
    intent TEXT NOT NULL, resource TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (intent, resource)
)";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// From the seller's latest challenge, so that paying anew needs no unpaid request.
    pub(crate) terms: Option<Terms>,
    pub(crate) told_to_stop: bool,
    pub(crate) payments: Vec<Signed>,
    pub(crate) delivered: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Signed {
    pub(crate) payment: Payment,
    /// The transaction that the seller's receipt names.
    pub(crate) claimed: Option<TxHash>,
    pub(crate) fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fate {
    /// It can still be spent, whatever the seller has said.
    Open,
    Paid,
    /// It expired unspent, or its nonce went to something else.
    Void,
}

impl Signed {
    pub(crate) fn authorization(&self) -> &Authorization {
        &self.payment.payload().authorization
    }
}

impl Record {
    pub(crate) fn has(&self, fate: Fate) -> bool {
        self.payments.iter().any(|signed| signed.fate == fate)
    }

    /// The payments that have been spent, or still can be.
    pub(crate) fn live(&self) -> impl Iterator<Item = &Signed> {
        self.payments.iter().filter(|signed| signed.fate != Fate::Void)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Journal<'a> {
    database: &'a Mutex<Connection>,
    intent: &'a str,
}

impl<'a> Journal<'a> {
    pub(crate) fn open(database: &'a Mutex<Connection>, intent: &'a str) -> Result<Self, Error> {
        database.lock().execute(SCHEMA, [])?;
        Ok(Self { database, intent })
    }

    pub(crate) fn load(self, resource: &str) -> Result<Record, Error> {
        let select = "SELECT body FROM purchases WHERE intent = ? AND resource = ?";
        let body = self.database.lock().query_row(select, [self.intent, resource], |row| row.get::<_, String>(0));
        Ok(body.optional()?.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default())
    }

    pub(crate) fn save(self, resource: &str, record: &Record) -> Result<(), Error> {
        let row = [self.intent, resource, &serde_json::to_string(record)?];
        self.database.lock().execute("INSERT OR REPLACE INTO purchases VALUES (?, ?, ?)", row)?;
        Ok(())
    }

    /// What these resources hold of the budget.
    pub(crate) fn reserved(self, resources: &[String]) -> Result<Amount, Error> {
        let of_record = |record: Record| record.live().map(|signed| signed.authorization().value).sum::<Amount>();
        resources.iter().map(|resource| self.load(resource).map(of_record)).sum()
    }
}

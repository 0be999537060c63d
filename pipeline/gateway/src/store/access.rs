use std::time::Duration;

use alloy::primitives::{Address, B256};
use haltproof_primitives::Timestamp;
use haltproof_rules::access::Session;

use super::{Result, Store};
use crate::access::Subscription;

impl Store {
    /// Revokes the subscription's earlier key, and never changes its terms.
    pub(crate) fn set_key(&self, hash: B256, subscription: &Subscription) -> Result<bool> {
        let sql = "INSERT INTO api_keys VALUES (?1, ?2, ?3) ON CONFLICT (subscription) DO UPDATE SET hash = ?2";
        self.write(sql, (&subscription.id, hash.0, serde_json::to_string(subscription)?))
    }

    pub(crate) fn subscription(&self, id: &str) -> Result<Option<Subscription>> {
        self.record("SELECT body FROM api_keys WHERE subscription = ?", [id])
    }

    pub(crate) fn subscription_of_key(&self, hash: B256) -> Result<Option<Subscription>> {
        self.record("SELECT body FROM api_keys WHERE hash = ?", [hash.0])
    }

    /// The calls in the window that ends at `reset_at`, this one included.
    pub(crate) fn count_call(&self, caller: &str, span: Duration, reset_at: Timestamp) -> Result<Option<u64>> {
        let sql = "INSERT INTO usage VALUES (?1, ?2, ?3, 1) \
                   ON CONFLICT DO UPDATE SET calls = iif(reset_at = ?3, calls + 1, 1), reset_at = ?3 RETURNING calls";
        self.row(sql, (caller, span.as_secs(), reset_at.0), |row| row.get(0))
    }

    pub(crate) fn uncount_call(&self, caller: &str, span: Duration, reset_at: Timestamp) -> Result<bool> {
        let sql = "UPDATE usage SET calls = calls - 1 WHERE caller = ? AND span = ? AND reset_at = ?";
        self.write(sql, (caller, span.as_secs(), reset_at.0))
    }

    pub(crate) fn add_session(&self, id: &str, session: Session) -> Result<bool> {
        let Session { owner, token_hash, expires_at } = session;
        self.write("INSERT INTO sessions VALUES (?, ?, ?, ?)", (id, owner.into_array(), token_hash.0, expires_at.0))
    }

    pub(crate) fn extend_session(&self, id: &str, expires_at: Timestamp) -> Result<bool> {
        self.write("UPDATE sessions SET expires_at = ? WHERE id = ?", (expires_at.0, id))
    }

    pub(crate) fn session(&self, id: &str) -> Result<Option<Session>> {
        self.row("SELECT owner, token_hash, expires_at FROM sessions WHERE id = ?", [id], |row| {
            let (owner, token_hash) = (Address::new(row.get(0)?), B256::new(row.get(1)?));
            Ok(Session { owner, token_hash, expires_at: Timestamp(row.get(2)?) })
        })
    }

    /// True for the first use only.
    pub(crate) fn use_nonce(&self, wallet: Address, nonce: &str) -> Result<bool> {
        self.write("INSERT OR IGNORE INTO nonces VALUES (?, ?)", (wallet.into_array(), nonce))
    }
}

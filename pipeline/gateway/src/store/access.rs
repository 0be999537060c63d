use alloy::primitives::{Address, B256, TxHash};
use haltproof_primitives::{Timestamp, tool::Tier};
use haltproof_rules::access::Session;

use super::{Result, Store};

impl Store {
    pub(crate) fn add_key(&self, hash: B256, tier: Tier) -> Result<bool> {
        self.write("INSERT INTO api_keys VALUES (?, ?)", (hash.0, serde_json::to_string(&tier)?))
    }

    pub(crate) fn key_tier(&self, hash: B256) -> Result<Option<Tier>> {
        self.record("SELECT tier FROM api_keys WHERE hash = ?", [hash.0])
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

    /// True for the first claim only.
    pub(crate) fn claim_payment(&self, claim: &str, resource: &str, now: Timestamp) -> Result<bool> {
        self.write("INSERT OR IGNORE INTO payments VALUES (?, ?, ?)", (claim, resource, now.0))
    }

    pub(crate) fn release_payment(&self, claim: &str) -> Result<bool> {
        self.write("DELETE FROM payments WHERE claim = ?", [claim])
    }

    pub(crate) fn is_payment_claimed(&self, claim: &str) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM payments WHERE claim = ?", [claim], |_| Ok(()))?.is_some())
    }

    /// A hash, once known, is not forgotten for want of a newer one.
    pub(crate) fn note_settlement(&self, claim: &str, hash: Option<TxHash>) -> Result<bool> {
        let sql = "INSERT INTO settlements VALUES (?1, ?2) ON CONFLICT DO UPDATE SET tx_hash = coalesce(?2, tx_hash)";
        self.write(sql, (claim, hash.map(|hash| hash.0)))
    }

    /// `None` if it was never tried, and `Some(None)` if no transaction was named.
    pub(crate) fn settlement(&self, claim: &str) -> Result<Option<Option<TxHash>>> {
        self.row("SELECT tx_hash FROM settlements WHERE claim = ?", [claim], |row| {
            Ok(row.get::<_, Option<[u8; 32]>>(0)?.map(TxHash::new))
        })
    }

    pub(crate) fn forget_settlement(&self, claim: &str) -> Result<bool> {
        self.write("DELETE FROM settlements WHERE claim = ?", [claim])
    }

    /// True for the first use only.
    pub(crate) fn use_nonce(&self, wallet: Address, nonce: &str) -> Result<bool> {
        self.write("INSERT OR IGNORE INTO nonces VALUES (?, ?)", (wallet.into_array(), nonce))
    }
}

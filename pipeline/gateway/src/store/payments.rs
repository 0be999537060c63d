use alloy::primitives::TxHash;
use haltproof_primitives::Timestamp;

use super::{Result, Store};
use crate::payment::{Claim, Purchase};

impl Store {
    /// True for the first claim only. The answer that it bought is stored with it or not at all.
    pub(crate) fn claim(
        &self,
        claim: &Claim,
        resource: &str,
        now: Timestamp,
        purchase: Option<&Purchase>,
    ) -> Result<bool> {
        let mut connection = self.0.lock();
        let both = connection.transaction()?;
        let row = (claim.to_string(), resource, now.0);
        let first = both.prepare_cached("INSERT OR IGNORE INTO claims VALUES (?, ?, ?)")?.execute(row)? > 0;
        if let Some(purchase) = purchase.filter(|_| first) {
            both.prepare_cached(SET_PURCHASE)?.execute((&purchase.id, serde_json::to_string(purchase)?))?;
        }
        both.commit()?;
        Ok(first)
    }

    pub(crate) fn is_claimed(&self, claim: &Claim) -> Result<bool> {
        Ok(self.row("SELECT 1 FROM claims WHERE claim = ?", [claim.to_string()], |_| Ok(()))?.is_some())
    }

    /// A hash, once known, is not forgotten for want of a newer one.
    pub(crate) fn note_settlement(&self, claim: &Claim, hash: Option<TxHash>) -> Result<bool> {
        let sql = "INSERT INTO settlements VALUES (?1, ?2) ON CONFLICT DO UPDATE SET tx_hash = coalesce(?2, tx_hash)";
        self.write(sql, (claim.to_string(), hash.map(|hash| hash.0)))
    }

    /// `None` if it was never tried, and `Some(None)` if no transaction was named.
    pub(crate) fn settlement(&self, claim: &Claim) -> Result<Option<Option<TxHash>>> {
        self.row("SELECT tx_hash FROM settlements WHERE claim = ?", [claim.to_string()], |row| {
            Ok(row.get::<_, Option<[u8; 32]>>(0)?.map(TxHash::new))
        })
    }

    pub(crate) fn forget_settlement(&self, claim: &Claim) -> Result<bool> {
        self.write("DELETE FROM settlements WHERE claim = ?", [claim.to_string()])
    }

    pub(crate) fn set_purchase(&self, purchase: &Purchase) -> Result<bool> {
        self.write(SET_PURCHASE, (&purchase.id, serde_json::to_string(purchase)?))
    }

    pub(crate) fn purchase(&self, id: &str) -> Result<Option<Purchase>> {
        self.record("SELECT body FROM purchases WHERE id = ?", [id])
    }

    pub(crate) fn forget_purchase(&self, id: &str) -> Result<bool> {
        self.write("DELETE FROM purchases WHERE id = ?", [id])
    }
}

const SET_PURCHASE: &str = "REPLACE INTO purchases VALUES (?, ?)";

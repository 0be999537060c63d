use alloy::primitives::{Address, B256};
use haltproof_rules::research::Research;

use super::{Result, Store};
use crate::tools::Relayed;

impl Store {
    pub(crate) fn set_research(&self, signer: Address, research: &Research) -> Result<bool> {
        let row = (signer.into_array(), &research.coin, serde_json::to_string(research)?);
        self.write("REPLACE INTO research VALUES (?, ?, ?)", row)
    }

    pub(crate) fn research(&self, signer: Address, coin: &str) -> Result<Option<Research>> {
        self.record("SELECT body FROM research WHERE signer = ? AND coin = ?", (signer.into_array(), coin))
    }

    /// The time, or one more than the last if the clock has not moved on.
    pub(crate) fn next_action_nonce(&self, signer: Address, now: u64) -> Result<u64> {
        let sql = "INSERT INTO action_nonces VALUES (?1, ?2) ON CONFLICT DO UPDATE SET last = max(last + 1, ?2) \
                   RETURNING last";
        Ok(self.row(sql, (signer.into_array(), now), |row| row.get(0))?.unwrap_or(now))
    }

    /// False if the signer has used the nonce. The action's result is unknown until it is settled.
    pub(crate) fn add_action(&self, signer: Address, account: Address, hash: B256, action: &Relayed) -> Result<bool> {
        let row = (signer.into_array(), action.nonce, account.into_array(), hash.0, serde_json::to_string(action)?);
        self.write("INSERT OR IGNORE INTO actions VALUES (?, ?, ?, ?, ?, 0)", row)
    }

    pub(crate) fn action(&self, account: Address, hash: B256) -> Result<Option<Relayed>> {
        self.record("SELECT body FROM actions WHERE account = ? AND hash = ?", (account.into_array(), hash.0))
    }

    pub(crate) fn settle_action(&self, account: Address, hash: B256) -> Result<bool> {
        self.write("UPDATE actions SET settled = 1 WHERE account = ? AND hash = ?", (account.into_array(), hash.0))
    }

    pub(crate) fn unsettled_nonce(&self, account: Address) -> Result<Option<u64>> {
        self.row("SELECT nonce FROM actions WHERE account = ? AND NOT settled", [account.into_array()], |it| it.get(0))
    }
}

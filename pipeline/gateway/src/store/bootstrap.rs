use alloy::primitives::{Address, B256, TxHash};

use super::{Result, Store};
use crate::tools::{Challenge, PaymentIntent};

/// In calls.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Credit {
    pub(crate) bought: u64,
    pub(crate) used: u64,
}

impl Store {
    pub(crate) fn add_challenge(&self, challenge: &Challenge) -> Result<bool> {
        self.write("INSERT INTO challenges VALUES (?, ?)", (&challenge.challenge_id, serde_json::to_string(challenge)?))
    }

    pub(crate) fn challenge(&self, id: &str) -> Result<Option<Challenge>> {
        self.record("SELECT body FROM challenges WHERE id = ?", [id])
    }

    /// Revokes the wallet's earlier token.
    pub(crate) fn set_bootstrap_grant(&self, wallet: Address, hash: B256) -> Result<bool> {
        self.write("REPLACE INTO bootstrap_grants VALUES (?, ?)", (wallet.into_array(), hash.0))
    }

    pub(crate) fn bootstrap_grantee(&self, hash: B256) -> Result<Option<Address>> {
        self.row("SELECT wallet FROM bootstrap_grants WHERE hash = ?", [hash.0], |row| row.get(0).map(Address::new))
    }

    pub(crate) fn add_payment_intent(&self, intent: &PaymentIntent, credit_hash: B256) -> Result<bool> {
        let row = (&intent.intent_id, credit_hash.0, serde_json::to_string(intent)?);
        self.write("INSERT INTO payment_intents VALUES (?, ?, ?)", row)
    }

    pub(crate) fn payment_intent(&self, id: &str) -> Result<Option<PaymentIntent>> {
        self.record("SELECT body FROM payment_intents WHERE id = ?", [id])
    }

    pub(crate) fn payment_intent_of_credit(&self, hash: B256) -> Result<Option<PaymentIntent>> {
        self.record("SELECT body FROM payment_intents WHERE credit_hash = ?", [hash.0])
    }

    /// A transaction counts once, however often it is shown.
    pub(crate) fn top_up(&self, intent_id: &str, hash: TxHash, calls: u64) -> Result<bool> {
        self.write("INSERT OR IGNORE INTO top_ups VALUES (?, ?, ?)", (intent_id, hash.0, calls))
    }

    /// The range holds the claims that begin `credit/{intent_id}/`, since `0` follows `/`.
    pub(crate) fn credit(&self, intent_id: &str) -> Result<Credit> {
        let sql = "SELECT (SELECT coalesce(sum(calls), 0) FROM top_ups WHERE intent_id = ?1), count(*) FROM claims \
                   WHERE claim > 'credit/' || ?1 || '/' AND claim < 'credit/' || ?1 || '0'";
        Ok(self.row(sql, [intent_id], |row| Ok(Credit { bought: row.get(0)?, used: row.get(1)? }))?.unwrap_or_default())
    }
}

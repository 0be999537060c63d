use haltproof_primitives::{Provider, Timestamp};

use super::{Result, Store};
use crate::providers::Health;

impl Store {
    pub(crate) fn provider_health(&self, provider: Provider) -> Result<Health> {
        let sql = "SELECT body FROM provider_health WHERE provider = ?";
        Ok(self.record(sql, [<&str>::from(provider)])?.unwrap_or_default())
    }

    pub(crate) fn set_provider_health(&self, provider: Provider, health: &Health) -> Result<bool> {
        self.write(
            "REPLACE INTO provider_health VALUES (?, ?)",
            (<&str>::from(provider), serde_json::to_string(health)?),
        )
    }

    /// The calls made on the UTC day of `now`.
    pub(crate) fn provider_calls(&self, now: Timestamp) -> Result<u64> {
        Ok(self.row("SELECT calls FROM provider_calls WHERE day = ?", [day(now)], |row| row.get(0))?.unwrap_or(0))
    }

    pub(crate) fn count_provider_call(&self, now: Timestamp) -> Result<bool> {
        self.write("INSERT INTO provider_calls VALUES (?, 1) ON CONFLICT DO UPDATE SET calls = calls + 1", [day(now)])
    }
}

fn day(time: Timestamp) -> u64 {
    time.as_secs() / (24 * 60 * 60)
}

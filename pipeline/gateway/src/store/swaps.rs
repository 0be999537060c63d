use alloy::primitives::{Address, B256, TxHash};
use haltproof_primitives::Usd;

use super::{Result, Store};
use crate::tools::{FirmQuote, Simulation};

/// A prepared swap, whose fee is expected.
pub(crate) struct FeeEvent {
    pub(crate) wallet: Address,
    pub(crate) quote_id: String,
    /// The transaction that settled it.
    pub(crate) tx_hash: Option<TxHash>,
}

impl Store {
    pub(crate) fn add_quote(&self, quote: &FirmQuote) -> Result<bool> {
        let (handle, body) = (&quote.simulation_requirements.intent_id, serde_json::to_string(quote)?);
        let sql = "INSERT INTO quotes (id, simulation_handle, trade, body) VALUES (?, ?, ?, ?)";
        self.write(sql, (&quote.intent_id, handle, quote.request.fingerprint().0, body))
    }

    /// By either of its ids.
    pub(crate) fn quote(&self, id: &str) -> Result<Option<FirmQuote>> {
        self.record("SELECT body FROM quotes WHERE id = ?1 OR simulation_handle = ?1", [id])
    }

    /// The newest quote for a trade, unless a swap has been prepared from it: that one is spent.
    pub(crate) fn open_quote(&self, trade: B256) -> Result<Option<FirmQuote>> {
        let sql =
            "SELECT body FROM quotes WHERE rowid = (SELECT max(rowid) FROM quotes WHERE trade = ?) AND NOT prepared";
        self.record(sql, [trade.0])
    }

    pub(crate) fn quote_for_key(&self, wallet: Address, key: &str) -> Result<Option<FirmQuote>> {
        let sql = "SELECT body FROM idempotency_keys JOIN quotes ON id = quote_id WHERE wallet = ? AND key = ?";
        self.record(sql, (wallet.into_array(), key))
    }

    pub(crate) fn bind_key(&self, wallet: Address, key: &str, quote_id: &str) -> Result<bool> {
        self.write("REPLACE INTO idempotency_keys VALUES (?, ?, ?)", (wallet.into_array(), key, quote_id))
    }

    pub(crate) fn add_simulation(&self, simulation: &Simulation) -> Result<bool> {
        self.write(
            "INSERT INTO simulations VALUES (?, ?)",
            (&simulation.simulation_id, serde_json::to_string(simulation)?),
        )
    }

    pub(crate) fn simulation(&self, id: &str) -> Result<Option<Simulation>> {
        self.record("SELECT body FROM simulations WHERE id = ?", [id])
    }

    pub(crate) fn add_fee_event(&self, id: &str, wallet: Address, quote: &FirmQuote) -> Result<bool> {
        let volume = quote.firm_quote.input_usd.and_then(|volume| i64::try_from(volume.micros).ok());
        self.write("UPDATE quotes SET prepared = 1 WHERE id = ?", [&quote.intent_id])?;
        self.write(
            "INSERT INTO fee_events VALUES (?, ?, ?, ?, NULL)",
            (id, wallet.into_array(), &quote.intent_id, volume),
        )
    }

    pub(crate) fn fee_event(&self, id: &str) -> Result<Option<FeeEvent>> {
        self.row("SELECT wallet, quote_id, tx_hash FROM fee_events WHERE id = ?", [id], |row| {
            let tx_hash = row.get::<_, Option<[u8; 32]>>(2)?.map(TxHash::new);
            Ok(FeeEvent { wallet: Address::new(row.get(0)?), quote_id: row.get(1)?, tx_hash })
        })
    }

    /// False if the event is settled by another transaction, or the transaction has settled another event.
    pub(crate) fn settle_fee_event(&self, id: &str, hash: TxHash) -> Result<bool> {
        let sql = "UPDATE OR IGNORE fee_events SET tx_hash = ?2 WHERE id = ?1 AND coalesce(tx_hash, ?2) = ?2";
        self.write(sql, (id, hash.0))
    }

    pub(crate) fn confirmed_volume(&self, wallet: Address) -> Result<Usd> {
        let sql = "SELECT coalesce(sum(volume_micros), 0) FROM fee_events WHERE wallet = ? AND tx_hash IS NOT NULL";
        let micros: Option<i64> = self.row(sql, [wallet.into_array()], |row| row.get(0))?;
        Ok(Usd { micros: micros.unwrap_or(0).into() })
    }
}

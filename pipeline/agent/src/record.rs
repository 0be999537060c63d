//! The 11-field evidence record of an action. A gap is marked as one, and never filled in.

use alloy::primitives::keccak256;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{intent::Intent, journal::Entry, settle::Ending};

#[derive(Clone, Debug, Serialize)]
pub struct EvidenceRecord {
    signal_channel_artifact: Value,
    parser_output: Value,
    decision_hash: Value,
    price_data_proof: Value,
    slippage_deadline_settings: Value,
    transaction_payload_hash: Value,
    broadcast_timestamp: Value,
    network_visibility_mempool: Value,
    block_inclusion_revert: Value,
    final_outcome: Value,
    external_anchor: Value,
}

impl EvidenceRecord {
    pub(crate) fn of(intent: &Intent<'_>, ending: &Ending) -> Option<Self> {
        let signed = intent.action()?;
        let deal = signed.deal.as_ref()?;
        let (terms, quote) = (&deal.terms, deal.quote.as_ref());
        let payload_hash = signed.call().map_or(signed.hash, |call| keccak256(&call.data));
        let accepted =
            intent.entries.iter().any(|entry| matches!(entry, Entry::Accepted(hash) if *hash == signed.hash));
        let failure = ending.cause.as_ref().filter(|cause| cause.gate.as_deref() == Some("transaction_failed"));
        let inclusion = ending.block.map(|block| json!({ "block": block }));
        Some(Self {
            // A task comes from the user and not from a feed, and nothing is anchored anywhere.
            signal_channel_artifact: unavailable(),
            external_anchor: unavailable(),
            parser_output: json!(intent.task),
            decision_hash: json!(keccak256(json!(terms).to_string())),
            price_data_proof: quote.map_or_else(
                unavailable,
                |quote| json!({ "provider": quote.provider, "quote": quote.id, "issued_at": quote.issued_at }),
            ),
            slippage_deadline_settings: terms.disclosure.slippage_bps.map_or_else(
                unavailable,
                |slippage| json!({ "slippage_bps": slippage, "amount_out_min": terms.amount_out_min }),
            ),
            transaction_payload_hash: json!(payload_hash),
            broadcast_timestamp: json!(signed.at),
            network_visibility_mempool: if accepted { json!({ "acknowledged": signed.hash }) } else { unavailable() },
            block_inclusion_revert: inclusion
                .or(failure.map(|cause| json!({ "failure": cause.message })))
                .unwrap_or_else(unavailable),
            final_outcome: ending.received.map_or_else(
                unavailable,
                |received| json!({ "outcome": ending.outcome, "expected": ending.expected, "received": received }),
            ),
        })
    }
}

fn unavailable() -> Value {
    "unavailable".into()
}

//! What a response was found to say. `None` is unknown, and is `null` in JSON.

use alloy::primitives::Address;
use haltproof_primitives::{Amount, ChainId, Provider};
use haltproof_venues::{Category, Charge, Payout, Phase};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Inspection {
    pub provider: Provider,
    pub kind: Kind,
    #[serde(flatten)]
    pub facts: Facts,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Quote,
    Status,
    Error,
}

/// For a quote, each term is what the bytes do. Where they are silent it is what the provider states, and is named in
/// `unverified`. Parties are text, since a status may speak of a chain that is not an EVM.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Facts {
    pub tool: Option<String>,
    pub status: Option<Phase>,
    pub category: Option<Category>,
    pub from_chain: Option<ChainId>,
    pub to_chain: Option<ChainId>,
    pub sell: Option<Asset>,
    pub buy: Option<Asset>,
    pub amount_in: Option<Amount>,
    /// What a quote expects, or what a status says arrived.
    pub amount_out: Option<Amount>,
    pub amount_out_min: Option<Amount>,
    pub sender: Option<String>,
    pub recipient: Option<String>,
    pub refund_to: Option<Address>,
    pub target: Option<Address>,
    pub spender: Option<Address>,
    pub value: Option<Amount>,
    pub steps: Vec<String>,
    pub transactions: Vec<String>,
    /// Paid by the bytes.
    pub fees: Vec<Payout>,
    pub stated_fees: Vec<Charge>,
    pub unverified: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Asset {
    pub address: String,
    pub symbol: Option<String>,
    pub decimals: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<&'static str>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// A gate says no.
    Refusal,
    Warning,
    Note,
}

impl Inspection {
    /// Whether any gate refused.
    pub fn refused(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Refusal)
    }
}

impl Finding {
    pub(crate) fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, gate: None, message: message.into() }
    }

    pub(crate) fn note(message: impl Into<String>) -> Self {
        Self { severity: Severity::Note, gate: None, message: message.into() }
    }
}

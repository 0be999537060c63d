//! Camp Guard: a review of allowances and transactions that judges only what the caller shows it.

use alloy::primitives::{Address, B256, Bytes};
use haltproof_primitives::{Amount, ChainId, Policy, Usd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    Verdict,
    risk::{Flag, Severity},
    scope::{allowance_needs_review, check_allowance},
};

const LARGE_APPROVAL: Usd = Usd::dollars(10_000);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Allowance {
    pub token: Address,
    pub spender: Address,
    pub allowance: Amount,
    pub required_amount: Option<Amount>,
    pub amount_usd: Option<Usd>,
    pub spender_verified: Option<bool>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Transaction {
    pub to: Address,
    #[schemars(with = "String")]
    pub data: Bytes,
    #[serde(default)]
    pub value: Amount,
    pub chain_id: Option<ChainId>,
}

/// What the caller believes it is about to sign.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    pub to: Address,
    pub chain_id: ChainId,
    #[serde(default)]
    pub value: Amount,
    /// SHA-256 of the calldata's bytes.
    pub data_hash: B256,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Advice {
    Pass,
    Review,
    Halt,
}

pub fn advise(flags: &[Flag]) -> Advice {
    match flags.iter().map(|flag| flag.severity).max() {
        None | Some(Severity::Low) => Advice::Pass,
        Some(Severity::Medium | Severity::High) => Advice::Review,
        Some(Severity::Critical) => Advice::Halt,
    }
}

pub fn allowance_flags(entry: &Allowance) -> Vec<Flag> {
    let &Allowance { token, spender, allowance, required_amount, amount_usd, spender_verified } = entry;
    let times = Policy::default().allowance_max_times;
    let size = match required_amount {
        // Wallets write "unlimited" in several ways, and spending lowers it on some tokens.
        _ if allowance.0.bit_len() > 159 => Some((Severity::Critical, "unlimited_allowance", "is unlimited")),
        None => Some((Severity::Medium, "need_unknown", "has no stated need")),
        Some(need) if check_allowance(allowance, need, times) != Verdict::Allow => {
            Some((Severity::High, "excessive_allowance", "is more than 10 times the need"))
        }
        Some(need) => allowance_needs_review(allowance, need).then_some((
            Severity::Medium,
            "allowance_above_need",
            "is more than 1.2 times the need",
        )),
    };
    let unverified = (spender_verified != Some(true)).then_some((
        Severity::High,
        "unverified_spender",
        "is to an unverified spender",
    ));
    let large = (amount_usd > Some(LARGE_APPROVAL)).then_some((
        Severity::Medium,
        "large_approval",
        "is worth more than $10,000",
    ));
    let findings = [size, unverified, large].into_iter().flatten().filter(|_| !allowance.is_zero());
    findings
        .map(|(severity, code, text)| {
            Flag::new(severity, code, format!("the allowance of {token} to {spender} {text}"))
        })
        .collect()
}

pub fn transaction_flags(transaction: &Transaction, expected: Option<&Envelope>) -> Vec<Flag> {
    let Some(expected) = expected else {
        return vec![Flag::new(Severity::High, "no_expected_transaction", "there is nothing to compare it with")];
    };
    let differences = [
        ("to", transaction.to != expected.to),
        ("chainId", transaction.chain_id != Some(expected.chain_id)),
        ("value", transaction.value != expected.value),
        ("data", Sha256::digest(&transaction.data).as_slice() != expected.data_hash),
    ];
    let differing = differences.into_iter().filter(|(_, differs)| *differs);
    differing
        .map(|(field, _)| {
            Flag::new(Severity::Critical, "transaction_mismatch", format!("`{field}` is not as expected"))
        })
        .collect()
}

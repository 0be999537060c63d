//! Whether a request may be served. None of this is authority to move money.

use alloy::{
    primitives::{Address, B256},
    signers::local::Secp256k1Signer,
};
use bip39::{Language, Mnemonic};
use haltproof_primitives::{Timestamp, tool::Tier};
use serde_json::Value;

use crate::{BootstrapDoubt, Refusal, SessionDoubt, TierDoubt, Verdict};

pub const BODY_BYTES_MAX: usize = 32 * 1024;

pub fn check_body_size(bytes: usize) -> Verdict {
    Verdict::allow_if(bytes <= BODY_BYTES_MAX, || Refusal::BodyTooLarge { bytes_max: BODY_BYTES_MAX })
}

pub fn check_key(known: bool) -> Verdict {
    Verdict::allow_if(known, || Refusal::TierRequired(TierDoubt::InvalidKey))
}

/// `expires_at` is `None` for a caller without a key.
pub fn check_tier(held: Tier, expires_at: Option<Timestamp>, needed: Tier, now: Timestamp) -> Verdict {
    let expired = expires_at.is_some_and(|end| now > end).then_some(TierDoubt::ExpiredKey);
    Verdict::refuse_on(expired.or((held < needed).then_some(TierDoubt::Below(needed))), Refusal::TierRequired)
}

/// For a call that has been let in, and acts for a wallet. Whose signature it is, is another gate's question.
pub fn check_signature_shown(signature: &[u8]) -> Verdict {
    Verdict::allow_if(!signature.is_empty(), || Refusal::AccessIsNotAuthority)
}

/// For a signed call that has to be paid for. Whether the payment is good is another gate's question.
pub fn check_payment_shown(shown: bool) -> Verdict {
    Verdict::allow_if(shown, || Refusal::AuthorityIsNotAccess)
}

/// What a bootstrap challenge or grant is good for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    pub wallet: Address,
    pub purpose: String,
}

/// `issued` is `None` when the challenge or grant is unknown or has expired.
pub fn check_bootstrap_bound(subject: &'static str, issued: Option<&Binding>, asked: &Binding) -> Verdict {
    let doubt = match issued {
        None => Some(BootstrapDoubt::Unknown),
        Some(issued) if issued.purpose != asked.purpose => Some(BootstrapDoubt::OtherPurpose),
        Some(issued) => (issued.wallet != asked.wallet).then_some(BootstrapDoubt::OtherWallet),
    };
    Verdict::refuse_on(doubt, |doubt| Refusal::BootstrapSpent(subject, doubt))
}

pub fn check_bootstrap_unused(subject: &'static str, unused: bool) -> Verdict {
    Verdict::allow_if(unused, || Refusal::BootstrapSpent(subject, BootstrapDoubt::Used))
}

/// `first_claim` must come from one atomic write.
pub fn check_payment_unused(first_claim: bool) -> Verdict {
    Verdict::allow_if(first_claim, || Refusal::PaymentReplay)
}

pub fn check_payment(fault: Option<String>) -> Verdict {
    Verdict::refuse_on(fault, Refusal::PaymentInvalid)
}

#[derive(Clone, Copy, Debug)]
pub struct Session {
    pub owner: Address,
    pub token_hash: B256,
    pub expires_at: Timestamp,
}

pub fn check_session(session: Option<Session>, token_hash: Option<B256>, caller: Address, now: Timestamp) -> Verdict {
    let doubt = match (token_hash, session.filter(|session| now <= session.expires_at)) {
        (None, _) => Some(SessionDoubt::Missing),
        (_, None) => Some(SessionDoubt::Unknown),
        (Some(hash), Some(session)) => {
            (hash != session.token_hash || caller != session.owner).then_some(SessionDoubt::Foreign)
        }
    };
    Verdict::refuse_on(doubt, Refusal::SessionInvalid)
}

pub fn check_tenant(owner: Address, caller: Address) -> Verdict {
    Verdict::allow_if(owner == caller, || Refusal::SessionInvalid(SessionDoubt::Foreign))
}

/// Finds a field named like a secret, a seed phrase, or the key of an address in the same request. A bare 32-byte
/// value under another name cannot be told from a hash.
pub fn check_no_secret(arguments: &Value) -> Verdict {
    let mut fields = Vec::new();
    collect_text("", arguments, &mut fields);
    let is_secret = |&(name, text): &(&str, &str)| {
        names_secret(name)
            || (text.contains(' ') && Mnemonic::parse_in(Language::English, text.to_lowercase()).is_ok())
            || address_of_key(text).is_some_and(|owner| fields.iter().any(|(_, other)| other.parse() == Ok(owner)))
    };
    Verdict::allow_if(!fields.iter().any(is_secret), || Refusal::SecretMaterial)
}

fn names_secret(name: &str) -> bool {
    const SECRET_NAMES: [&str; 5] = ["privatekey", "secretkey", "mnemonic", "seedphrase", "recoveryphrase"];
    let name = name.replace(['_', '-'], "").to_ascii_lowercase();
    SECRET_NAMES.iter().any(|secret| name.contains(secret))
}

fn collect_text<'a>(name: &'a str, value: &'a Value, found: &mut Vec<(&'a str, &'a str)>) {
    match value {
        Value::Object(_) | Value::Array(_) if names_secret(name) => found.push((name, "")),
        Value::Object(fields) => fields.iter().for_each(|(name, value)| collect_text(name, value, found)),
        Value::Array(items) => items.iter().for_each(|item| collect_text(name, item, found)),
        Value::String(text) => found.push((name, text)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn address_of_key(text: &str) -> Option<Address> {
    Some(Secp256k1Signer::from_bytes(&text.trim().parse().ok()?).ok()?.address())
}

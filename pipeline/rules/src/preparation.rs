//! Whether a swap may be prepared: it is approved, simulated, and signed for by its wallet.

use std::time::Duration;

use alloy::primitives::{Address, B256, Signature, eip191_hash_message};
use haltproof_primitives::Timestamp;

use crate::{Refusal, Verdict};

pub const SIMULATION_LIFE: Duration = Duration::from_secs(60);
pub const NONCE_WINDOW: Duration = Duration::from_secs(60);

pub fn check_approved(approval_required: bool) -> Verdict {
    Verdict::allow_if(!approval_required, || Refusal::ApprovalRequired)
}

/// A fingerprint digests everything that a simulation's result depends on.
pub fn check_simulation_bound(simulated: Option<B256>, asked: B256) -> Verdict {
    Verdict::allow_if(simulated == Some(asked), || Refusal::SimulationRequired)
}

pub fn check_simulation_passed(success: bool, revert_reason: Option<&str>) -> Verdict {
    Verdict::allow_if(success, || Refusal::SimulationFailed(revert_reason.unwrap_or("no reason given").into()))
}

pub fn check_simulation_live(valid_until: Timestamp, now: Timestamp) -> Verdict {
    Verdict::allow_if(now <= valid_until, || Refusal::SimulationExpired { valid_until })
}

/// `signature` is 65 bytes, by EIP-191.
pub fn check_signer(message: &str, signature: &[u8], wallet: Address) -> Verdict {
    check_digest_signer(eip191_hash_message(message), signature, wallet)
}

pub fn check_digest_signer(digest: B256, signature: &[u8], wallet: Address) -> Verdict {
    let signer = Signature::from_raw(signature).and_then(|signature| signature.recover_address_from_prehash(&digest));
    Verdict::allow_if(signer.is_ok_and(|signer| signer == wallet), || Refusal::SignerMismatch { wallet })
}

/// A nonce is a time in milliseconds, with an optional `-` and hexadecimal suffix.
pub fn check_nonce(nonce: &str, now: Timestamp, used_before: bool) -> Verdict {
    let (millis, suffix) = nonce.split_once('-').unwrap_or((nonce, ""));
    let well_formed = suffix.bytes().all(|byte| byte.is_ascii_hexdigit());
    let fault = match millis.parse().ok().filter(|_| well_formed).map(Timestamp) {
        None => Some("is not a time in milliseconds"),
        Some(made) if now.since(made).max(made.since(now)) > NONCE_WINDOW => Some("is outside its 60 s window"),
        Some(_) => used_before.then_some("has been used"),
    };
    Verdict::refuse_on(fault, Refusal::NonceInvalid)
}

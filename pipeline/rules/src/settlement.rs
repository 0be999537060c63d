//! What may follow a broadcast.

use std::time::Duration;

use alloy::primitives::TxHash;
use haltproof_primitives::{Amount, Bps, Outcome};

use crate::{FeeDoubt, Refusal, Verdict};

pub const DUST_STORM_WAIT: Duration = Duration::from_secs(30);
pub const DUST_STORM_FAILURES_MAX: u32 = 3;

/// `open` is something signed for this intent that may yet take effect.
pub fn check_nothing_open(open: Option<TxHash>) -> Verdict {
    Verdict::refuse_on(open, |hash| Refusal::AmbiguousBroadcast { hash })
}

/// `fate` says how the transaction failed, if it did.
pub fn check_succeeded(subject: &'static str, hash: TxHash, fate: Option<&'static str>) -> Verdict {
    Verdict::refuse_on(fate, |fate| Refusal::TransactionFailed { subject, hash, fate })
}

pub fn check_final(confirmations: u64, needed: u64) -> Verdict {
    Verdict::allow_if(confirmations >= needed.max(1), || Refusal::NotFinal { confirmations, needed })
}

pub fn check_fee(doubt: Option<FeeDoubt>) -> Verdict {
    Verdict::refuse_on(doubt, Refusal::FeeNotVerified)
}

pub fn check_retry(failures: u32, since: Duration) -> Verdict {
    let calm = failures == 0 || (failures < DUST_STORM_FAILURES_MAX && since >= DUST_STORM_WAIT);
    Verdict::allow_if(calm, || Refusal::DustStorm { failures, since })
}

pub fn check_realised(expected: Amount, realised: Amount, miss_max: Bps) -> Verdict {
    let miss = realised.shortfall_from(expected);
    Verdict::allow_if(miss <= miss_max, || Refusal::RealizedMiss { miss, miss_max })
}

pub fn check_dependency(outcome: Outcome, has_evidence: bool) -> Verdict {
    let unsettled = match outcome {
        Outcome::Completed => (!has_evidence).then(|| "has no evidence of its output".into()),
        outcome => Some(format!("ended as {outcome}")),
    };
    Verdict::refuse_on(unsettled, Refusal::UnsettledDependency)
}

//! Whether a provider may be called now.

use std::time::Duration;

use haltproof_primitives::{Provider, Timestamp};

use crate::{Refusal, Verdict};

pub const CIRCUIT_FAILURES_MAX: u32 = 3;
pub const CIRCUIT_COOL_DOWN: Duration = Duration::from_secs(60);

pub fn check_not_paused(provider: Provider, paused: &[Provider]) -> Verdict {
    Verdict::allow_if(!paused.contains(&provider), || Refusal::ProviderPaused(provider))
}

pub fn check_retry_after(not_before: Timestamp, now: Timestamp) -> Verdict {
    Verdict::allow_if(now >= not_before, || Refusal::ProviderRateLimited { wait: not_before.since(now) })
}

/// `failures` counts those since the last success.
pub fn check_circuit(failures: u32, last_failure: Timestamp, now: Timestamp) -> Verdict {
    let wait = (last_failure + CIRCUIT_COOL_DOWN).since(now);
    let closed = failures < CIRCUIT_FAILURES_MAX || wait.is_zero();
    Verdict::allow_if(closed, || Refusal::ProviderCircuitOpen { failures, wait })
}

/// `calls_today` is `None` when the count cannot be read.
pub fn check_governor(calls_today: Option<u64>, budget: u64) -> Verdict {
    let open = calls_today.is_some_and(|calls| calls < budget);
    Verdict::allow_if(open, || Refusal::GovernorClosed { budget: calls_today.and(Some(budget)) })
}

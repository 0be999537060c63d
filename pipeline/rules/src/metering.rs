//! How many calls a caller may make, and what a subscription costs.

use std::time::Duration;

use haltproof_primitives::{Amount, Timestamp, tool::Tier};

use crate::{Refusal, Verdict};

pub const MINUTE: Duration = Duration::from_secs(60);
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);
pub const KEY_LIFE: Duration = Duration::from_secs(30 * DAY.as_secs());

/// For keyless calls that carry a payment. They are counted apart, so that free callers cannot crowd them out.
pub const PAID_CALLS_A_MINUTE: u64 = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub tier: Tier,
    pub calls_a_day: u64,
    pub calls_a_minute: u64,
    /// For 30 days, in base units of USDC.
    pub price: Amount,
}

impl Plan {
    pub fn of(tier: Tier) -> Self {
        let (calls_a_day, calls_a_minute, price) = match tier {
            Tier::Scout => (30, 60, 0),
            Tier::Pioneer => (1_500, 300, 39_990_000),
            Tier::Syndicate => (50_000, 1_200, 199_000_000),
        };
        Self { tier, calls_a_day, calls_a_minute, price: Amount::from(price) }
    }

    /// The best subscription that this much pays for.
    pub fn bought_by(paid: Amount) -> Option<Self> {
        [Tier::Syndicate, Tier::Pioneer].map(Self::of).into_iter().find(|plan| paid >= plan.price)
    }
}

/// A caller's count in one UTC minute or day, the present call included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub used: u64,
    pub limit: u64,
    pub reset_at: Timestamp,
}

impl Usage {
    pub fn remaining(self) -> u64 {
        self.limit.saturating_sub(self.used)
    }
}

/// The end of the UTC minute or day that holds `now`.
pub fn window_end(now: Timestamp, span: Duration) -> Timestamp {
    Timestamp::from_secs(now.as_secs() - now.as_secs() % span.as_secs()) + span
}

pub fn check_quota(tier: Tier, today: Usage) -> Verdict {
    Verdict::allow_if(today.used <= today.limit, || Refusal::QuotaExhausted { tier, reset_at: today.reset_at })
}

/// `usage` is `None` when the limiter is down. Reads then go on, and execution does not.
pub fn check_rate(usage: Option<Usage>, executes: bool, now: Timestamp) -> Verdict {
    let allowed = usage.map_or(!executes, |usage| usage.used <= usage.limit);
    Verdict::allow_if(allowed, || Refusal::RateLimited { wait: usage.map(|usage| usage.reset_at.since(now)) })
}

//! The two rate limits: weight a minute for all requests, and actions per dollar traded for each account.

use std::{collections::VecDeque, time::Duration};

use haltproof_primitives::Timestamp;

use super::{Num, Refusal};

const WINDOW: Duration = Duration::from_secs(60);
/// How often an account that is over its limit may still act.
const TRICKLE: Duration = Duration::from_secs(10);

/// Every caller is on loopback, so all share one budget.
pub(super) struct Weights {
    pub(super) limit: Option<usize>,
    recent: VecDeque<(Timestamp, usize)>,
    total: usize,
}

impl Default for Weights {
    fn default() -> Self {
        Self { limit: Some(1200), recent: VecDeque::new(), total: 0 }
    }
}

impl Weights {
    pub(super) fn admit(&mut self, now: Timestamp, weight: usize) -> Result<(), Refusal> {
        while let Some((_, old)) = self.recent.pop_front_if(|(time, _)| now.since(*time) >= WINDOW) {
            self.total -= old;
        }
        if self.limit.is_some_and(|limit| self.total + weight > limit) {
            return Err(Refusal::RateLimited);
        }
        self.charge(now, weight);
        Ok(())
    }

    pub(super) fn charge(&mut self, now: Timestamp, weight: usize) {
        self.recent.push_back((now, weight));
        self.total += weight;
    }
}

#[derive(Default)]
pub(super) struct Allowance {
    pub(super) volume: Num,
    pub(super) used: u64,
    last_at: Timestamp,
}

impl Allowance {
    pub(super) fn cap(&self) -> u64 {
        self.volume.whole_part().saturating_add(10_000)
    }

    /// One more for each five million dollars traded.
    pub(super) fn open_orders_max(&self) -> usize {
        usize::try_from(self.volume.whole_part() / 5_000_000).map_or(5000, |more| 1000 + more.min(4000))
    }

    /// Cancels have a higher cap, so that an account at its limit can still get out.
    pub(super) fn check(&self, now: Timestamp, count: u64, cancels: bool) -> Result<(), String> {
        let cap = self.cap().saturating_add(if cancels { self.cap().min(100_000) } else { 0 });
        let sent = self.used.saturating_add(count);
        if sent <= cap || count == 1 && now.since(self.last_at) >= TRICKLE {
            return Ok(());
        }
        Err(format!(
            "Too many cumulative requests sent ({sent} > {cap}) for cumulative volume traded ${}. \
             Place taker orders to free up 1 request per USDC traded.",
            self.volume.cut(2)
        ))
    }

    pub(super) fn spend(&mut self, now: Timestamp, count: u64) {
        (self.used, self.last_at) = (self.used.saturating_add(count), now);
    }
}

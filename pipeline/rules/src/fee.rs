//! The gateway's fee.

use haltproof_primitives::{Bps, Usd};

/// The rate for a wallet with this much confirmed volume.
pub fn rate(volume: Usd) -> Bps {
    const DISCOUNTS: [(i128, u32); 3] = [(1_000_000, 30), (100_000, 40), (10_000, 45)];
    Bps(DISCOUNTS.into_iter().find(|(from, _)| volume >= Usd::dollars(*from)).map_or(50, |(_, bps)| bps))
}

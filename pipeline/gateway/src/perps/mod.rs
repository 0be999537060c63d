//! What the perps tools work out from the venue's data.

pub(crate) mod funding;
pub(crate) mod indicators;
pub(crate) mod losses;
pub(crate) mod strategy;
pub(crate) mod trace;

use haltproof_venues::hyperliquid::{Decimal, Hyperliquid, Market};

use crate::{ApiError, Gateway};

impl Gateway {
    pub(crate) fn venue(&self) -> Hyperliquid {
        Hyperliquid::new(self.ports.hyperliquid.clone())
    }

    pub(crate) async fn perp_market(&self, coin: &str) -> Result<Market, ApiError> {
        let market = self.venue().markets().await?.into_iter().find(|market| market.asset.name == coin);
        market.ok_or_else(|| ApiError::not_found("unknown_coin"))
    }
}

/// Zero for no values.
fn mean(values: &[Decimal]) -> Decimal {
    let count = u32::try_from(values.len()).unwrap_or(u32::MAX);
    values.iter().copied().sum::<Decimal>().checked_div(count.into()).unwrap_or_default()
}

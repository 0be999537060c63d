//! What the price feed says about a route. No execution provider is asked.

use std::{collections::BTreeMap, time::Duration};

use alloy::primitives::Address;
use haltproof_primitives::{
    Amount, Bps, ChainId, Timestamp, Usd,
    task::{MevRisk, NATIVE},
};
use haltproof_rules::risk::{Flag, PRICE_AGE_MAX, PRICE_UNKNOWN, Severity, mev_risk, peg_flag};
use haltproof_venues::{Failure, prices::Price};

use crate::{AssetClass, Gateway, tools::Route};

/// Shorter than the gap between the two quotes of a drift check, so that the second sees new prices.
const CACHE_LIFE: Duration = Duration::from_secs(5);

pub(crate) type PriceCache = BTreeMap<Vec<(ChainId, Address)>, (Timestamp, Vec<Option<Price>>)>;

/// A price is `None` when it is missing or stale.
pub(crate) struct Market {
    pub(crate) sell: Option<Price>,
    pub(crate) buy: Option<Price>,
    pub(crate) coin: Option<Price>,
    pub(crate) stale: bool,
    pub(crate) flags: Vec<Flag>,
}

impl Gateway {
    pub(crate) async fn prices(&self, tokens: &[(ChainId, Address)]) -> Result<Vec<Option<Price>>, Failure> {
        let now = self.now();
        let cached = {
            let mut cache = self.price_cache.lock();
            cache.retain(|_, (fetched_at, _)| now.since(*fetched_at) <= CACHE_LIFE);
            cache.get(tokens).map(|(_, prices)| prices.clone())
        };
        if let Some(prices) = cached {
            return Ok(prices);
        }
        let prices = self.ports.prices.current(tokens).await?;
        self.price_cache.lock().insert(tokens.to_vec(), (now, prices.clone()));
        Ok(prices)
    }

    pub(crate) async fn market(&self, route: &Route) -> Market {
        let tokens = [
            (route.from_chain_id, route.from_token),
            (route.to_chain_id, route.to_token),
            (route.from_chain_id, NATIVE),
        ];
        let prices = self.prices(&tokens).await.unwrap_or_default();
        // A time far ahead says no more about a price's age than one far behind.
        let now = self.now();
        let is_fresh = |price: &Price| now.since(price.observed_at).max(price.observed_at.since(now)) <= PRICE_AGE_MAX;
        let stale = prices.iter().flatten().any(|price| !is_fresh(price));
        let [sell, buy, coin] = [0, 1, 2].map(|index| prices.get(index).cloned().flatten().filter(is_fresh));
        let flags = tokens.iter().zip([&sell, &buy]).filter_map(|(token, price)| self.flag(token, price.as_ref()));
        Market { flags: flags.collect(), sell, buy, coin, stale }
    }

    fn flag(&self, token: &(ChainId, Address), price: Option<&Price>) -> Option<Flag> {
        let flag = match (self.config.assets.get(token), price) {
            (_, None) => Some(Flag::new(Severity::Medium, PRICE_UNKNOWN, format!("{} has no fresh price", token.1))),
            (Some(AssetClass::Stable), Some(price)) => peg_flag(&token.1.to_string(), price.usd),
            (Some(AssetClass::Major), _) => None,
            (None, _) => Some(Flag::new(Severity::Medium, "volatile_token", format!("{} is volatile", token.1))),
        };
        flag.map(|flag| Flag { token: Some(*token), ..flag })
    }
}

impl Market {
    pub(crate) fn is_priced(&self) -> bool {
        self.sell.is_some() && self.buy.is_some()
    }

    pub(crate) fn input_usd(&self, amount: Amount) -> Option<Usd> {
        worth(self.sell.as_ref()?, amount)
    }

    pub(crate) fn coin_usd(&self, amount: Amount) -> Option<Usd> {
        worth(self.coin.as_ref()?, amount)
    }

    /// Of the thinnest pool on the route. `None` when the route crosses none.
    pub(crate) fn liquidity(&self) -> Option<Usd> {
        [&self.sell, &self.buy].into_iter().flatten().filter_map(|price| price.liquidity).min()
    }

    pub(crate) fn mev_risk(&self, amount: Amount, slippage: Bps) -> Option<MevRisk> {
        let notional = self.input_usd(amount).filter(|_| self.is_priced())?;
        Some(self.liquidity().map_or(MevRisk::Low, |liquidity| mev_risk(notional, slippage, liquidity)))
    }
}

fn worth(price: &Price, amount: Amount) -> Option<Usd> {
    price.usd.worth_of(amount, price.decimals?)
}

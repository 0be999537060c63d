//! The wallet's account on Hyperliquid, and the markets there.

use std::collections::BTreeMap;

use haltproof_fixtures::PERPS;
use haltproof_primitives::{Fixed, order::Side};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Span;
use crate::scenario::error::{Flaw, Located, each, unknown};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct VenueTable {
    /// What the account has deposited. By default, 10000.
    pub(crate) usdc: Option<Fixed>,
    /// Whether it has approved the gateway's builder fee. By default it has.
    pub(crate) builder_approved: Option<bool>,
    /// Whether it has approved `stranger` as an API wallet.
    pub(crate) api_wallet: bool,
    /// The venue's limit on the weight of requests in a minute. By default there is none.
    pub(crate) weight_limit: Option<usize>,
    /// What the account has set, by coin. By default it is the venue's, which is up to 20.
    pub(crate) leverage: BTreeMap<String, u32>,
    pub(crate) positions: Vec<PositionTable>,
    /// Orders that rest on the book.
    pub(crate) orders: Vec<RestingTable>,
    /// Trades that were closed before the case.
    pub(crate) history: Vec<HistoryTable>,
    /// By coin.
    pub(crate) markets: BTreeMap<String, MarketTable>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PositionTable {
    pub(crate) coin: String,
    /// Negative when short.
    pub(crate) size: Fixed,
    /// By default, the mid.
    pub(crate) entry: Option<Fixed>,
    /// By default, 3.
    pub(crate) leverage: Option<u32>,
    #[serde(default)]
    pub(crate) isolated: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RestingTable {
    pub(crate) coin: String,
    pub(crate) side: Side,
    pub(crate) size: Fixed,
    pub(crate) price: Fixed,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct HistoryTable {
    pub(crate) coin: String,
    pub(crate) ago: Span,
    pub(crate) pnl: Fixed,
}

/// Whatever is not given stays as it is.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MarketTable {
    pub(crate) price: Option<Fixed>,
    pub(crate) move_bps: Option<i32>,
    /// By default it follows the mid.
    pub(crate) oracle: Option<Fixed>,
    /// What the candles show.
    pub(crate) regime: Option<RegimeName>,
    pub(crate) depth: Option<DepthTable>,
    /// The rate for an hour, in quotes, such as "0.0000125".
    pub(crate) funding: Option<String>,
    /// The rate for eight hours on Binance and Bybit.
    pub(crate) funding_elsewhere: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RegimeName {
    Uptrend,
    Downtrend,
    Range,
    Volatile,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DepthTable {
    /// On each side. Zero empties the book.
    pub(crate) levels: u8,
    /// Of each level, in the coin.
    pub(crate) size: Fixed,
    /// Between levels. By default, 1.
    pub(crate) step_bps: Option<u16>,
}

pub(crate) fn coin(name: &str) -> Result<(), String> {
    let known = PERPS.map(|perp| perp.coin);
    known.contains(&name).then_some(()).ok_or_else(|| unknown("coin", name, known))
}

pub(crate) fn check_markets(markets: &BTreeMap<String, MarketTable>) -> Result<(), Flaw> {
    markets.iter().try_for_each(|(name, market)| coin(name).and_then(|()| market.changes().map(drop)).at(name))
}

impl VenueTable {
    pub(crate) fn check(&self) -> Result<(), Flaw> {
        self.leverage.keys().try_for_each(|name| coin(name).at(name)).at("leverage")?;
        each(&self.positions, |position| coin(&position.coin).at("coin")).at("positions")?;
        each(&self.orders, |order| coin(&order.coin).at("coin")).at("orders")?;
        each(&self.history, |trade| coin(&trade.coin).at("coin")).at("history")?;
        check_markets(&self.markets).at("markets")
    }
}

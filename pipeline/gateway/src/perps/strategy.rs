//! From a market's conditions to a view, and from a stop to a size.

use std::time::Duration;

use futures::future::try_join;
use haltproof_primitives::{Timestamp, order::PerpLimits};
use haltproof_rules::research::{CONFIDENCE_MIN, Direction, Strategy};
use haltproof_venues::hyperliquid::{Decimal, Interval, Level};
use http::StatusCode;
use serde::Serialize;

use super::indicators::Indicators;
use crate::{ApiError, Gateway};

const HISTORY: Duration = Duration::from_hours(30 * 24);
const DEPTH_MIN: u32 = 250_000;
const VOLATILE_ATR_RATIO: Decimal = Decimal::new(15, 1);
const NARROW_BAND_WIDTH: Decimal = Decimal::new(4, 2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Regime {
    Trending,
    Ranging,
    HighVolatility,
    LowLiquidity,
}

pub(crate) struct Conditions {
    pub(crate) indicators: Indicators,
    pub(crate) regime: Regime,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub(crate) strategy: Strategy,
    pub(crate) direction: Direction,
    pub(crate) confidence: u32,
    pub(crate) reason: &'static str,
}

impl View {
    pub(crate) fn no_trade(reason: &'static str) -> Self {
        Self { strategy: Strategy::NoTrade, direction: Direction::Neutral, confidence: 0, reason }
    }
}

impl Gateway {
    pub(crate) async fn conditions(&self, coin: &str) -> Result<Conditions, ApiError> {
        let (venue, now) = (self.venue(), self.now());
        let from = Timestamp::from_secs(now.as_secs().saturating_sub(HISTORY.as_secs()));
        let (candles, book) = try_join(venue.candles(coin, Interval::FourHours, from, now), venue.book(coin)).await?;
        let is_current = candles.last().is_some_and(|last| now.since(last.opens_at) <= Interval::FourHours.length());
        let missing = || ApiError::new(StatusCode::BAD_GATEWAY, "candles_unavailable", "too few recent candles");
        let indicators = Indicators::of(&candles).filter(|_| is_current).ok_or_else(missing)?;
        let worth = |levels: &[Level]| levels.iter().map(|level| level.px * level.sz).sum::<Decimal>();
        let regime = if book.is_none_or(|book| worth(&book.bids).min(worth(&book.asks)) < DEPTH_MIN.into()) {
            Regime::LowLiquidity
        } else if indicators.atr > indicators.atr_mean * VOLATILE_ATR_RATIO {
            Regime::HighVolatility
        } else if indicators.adx >= 20.into() {
            Regime::Trending
        } else {
            Regime::Ranging
        };
        Ok(Conditions { indicators, regime })
    }
}

impl Conditions {
    /// A hedge takes no view: it goes the way that it is told to, in any market that can be traded.
    pub(crate) fn view(&self, hedge: Option<Direction>) -> View {
        use Strategy::*;
        let it = &self.indicators;
        let is_up = it.ema8 > it.ema34;
        let is_with_trend = |signal: Decimal| if is_up { signal } else { -signal }.is_positive();
        let (trend, momentum, pullback) = match is_up {
            true => (Direction::Long, MomentumLong, TrendPullbackLong),
            false => (Direction::Short, MomentumShort, TrendPullbackShort),
        };
        let view = |strategy, direction, confidence, reason| View { strategy, direction, confidence, reason };
        let is_strong = it.adx >= 25.into();
        match (self.regime, hedge) {
            (Regime::LowLiquidity, _) => View::no_trade("a side of the book holds less than $250,000"),
            (Regime::HighVolatility, _) => View::no_trade("ATR is more than 1.5 times its mean"),
            (_, Some(direction)) => view(DeltaNeutralPair, direction, CONFIDENCE_MIN, "it offsets a spot position"),
            (Regime::Trending, _) if is_strong && is_with_trend(it.macd) && is_with_trend(it.macd_histogram) => {
                view(momentum, trend, 80, "the trend is strong, and EMA and MACD agree")
            }
            (Regime::Trending, _) if !is_strong && is_with_trend(it.ema8 - it.close) => {
                view(pullback, trend, 65, "the price has pulled back within a trend")
            }
            (Regime::Ranging, _) if it.bb_width <= NARROW_BAND_WIDTH && it.z_score.abs() >= 2.into() => {
                let back = if it.z_score.is_positive() { Direction::Short } else { Direction::Long };
                view(MeanReversion, back, CONFIDENCE_MIN, "the price is outside narrow bands")
            }
            _ => View::no_trade("the signals do not agree"),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Sizing {
    pub(crate) position_size: Decimal,
    position_value_usd: Decimal,
    leverage: u32,
    margin_required: Decimal,
    risk_amount: Decimal,
    risk_percent: Decimal,
    stop_distance: Decimal,
}

impl Sizing {
    /// The size that loses `risk` at the stop, cut to what one asset may hold, at the least leverage that fits.
    pub(crate) fn of(equity: Decimal, entry: Decimal, stop: Decimal, risk: Decimal) -> Option<Self> {
        let (limits, stop_distance) = (PerpLimits::default(), (entry - stop).abs());
        let value_max = |leverage: u32| equity * limits.concentration_max_bps.into() * leverage.into();
        let size = risk.checked_div(stop_distance)?.min(value_max(limits.leverage_max).checked_div(entry)?);
        let leverage = (1..=limits.leverage_max).find(|leverage| size * entry <= value_max(*leverage))?;
        size.is_positive().then_some(Self {
            position_size: size,
            position_value_usd: size * entry,
            leverage,
            margin_required: (size * entry).checked_div(leverage.into())?,
            risk_amount: size * stop_distance,
            risk_percent: (size * stop_distance).checked_div(equity)?,
            stop_distance,
        })
    }
}

//! What `/info` says of the markets.

use std::{collections::BTreeMap, iter::successors};

use alloy::primitives::B128;
use haltproof_primitives::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Window;
use crate::hyperliquid::{
    Num, OtherVenue,
    market::{Market, NEUTRAL_FUNDING},
    venue::{DAY, HOUR, Venue, next_hour},
};

const LEVELS_SHOWN: usize = 20;
const MINUTE: u64 = HOUR / 60;
const INTERVALS: [(&str, u64); 14] = [
    ("1m", MINUTE),
    ("3m", 3 * MINUTE),
    ("5m", 5 * MINUTE),
    ("15m", 15 * MINUTE),
    ("30m", 30 * MINUTE),
    ("1h", HOUR),
    ("2h", 2 * HOUR),
    ("4h", 4 * HOUR),
    ("8h", 8 * HOUR),
    ("12h", 12 * HOUR),
    ("1d", DAY),
    ("3d", 3 * DAY),
    ("1w", 7 * DAY),
    ("1M", 30 * DAY),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CandleRequest {
    pub(super) coin: String,
    interval: Interval,
    start_time: u64,
    end_time: Option<u64>,
}

/// A name and a length in milliseconds.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Interval((String, u64));

impl TryFrom<String> for Interval {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let (_, length) = INTERVALS.iter().find(|(known, _)| *known == name).ok_or("no such interval")?;
        Ok(Self((name, *length)))
    }
}

impl Venue {
    /// Each margin table has one tier, and its leverage for an id.
    pub(super) fn meta(&self) -> Value {
        let universe = self.markets.iter().map(|Market { perp, .. }| {
            let mut row = json!({
                "name": perp.coin,
                "szDecimals": perp.size_decimals,
                "maxLeverage": perp.max_leverage,
                "marginTableId": perp.max_leverage,
            });
            if perp.delisted {
                row["isDelisted"] = true.into();
            }
            row
        });
        let table = |id| json!({ "description": "", "marginTiers": [{ "lowerBound": "0.0", "maxLeverage": id }] });
        let ids = self.markets.iter().map(|market| market.perp.max_leverage);
        let tables: BTreeMap<_, _> = ids.map(|id| (id, table(id))).collect();
        json!({ "universe": Value::from_iter(universe), "marginTables": Vec::from_iter(tables), "collateralToken": 0 })
    }

    pub(super) fn contexts(&self) -> Value {
        let context = |(asset, market): (usize, &Market)| {
            let holders = self.accounts.values().chain([&self.maker, &self.insurance]);
            let longs: Num = holders.map(|account| account.holdings[asset].size.max(Num::ZERO)).sum();
            // There is no crowd of other traders: six candles stand for its day, and their volume for its positions.
            let day: Vec<_> = (0..6).map_while(|age| market.candle(age)).collect();
            let volume: Num = day.iter().map(|bar| bar.volume).sum();
            let touch = market.best_price(true).zip(market.best_price(false));
            let premium = (market.price - market.oracle_price()).over(market.oracle_price());
            json!({
                "funding": market.funding_at(next_hour(self.now)).shown(),
                "openInterest": (longs + volume).shown(),
                "prevDayPx": day.last().map_or(market.price, |bar| bar.open).shown(),
                "dayBaseVlm": volume.shown(),
                "dayNtlVlm": (volume * market.price).usdc().shown(),
                "premium": touch.and(premium).map(|premium| premium.round(10).shown()),
                "oraclePx": market.oracle_price().shown(),
                "markPx": market.price.shown(),
                "midPx": touch.map(|_| market.price.shown()),
                "impactPxs": touch.map(|(bid, ask)| [bid.shown(), ask.shown()]),
            })
        };
        self.markets.iter().enumerate().map(context).collect()
    }

    /// `None` for a rounding that the exchange does not offer.
    pub(super) fn book(&self, market: &Market, figures: Option<u32>, mantissa: Option<u8>) -> Option<Value> {
        let step = match (figures, mantissa) {
            (None, None) => None,
            (Some(figures @ 2..=5), None) => Some(market.price.figure(figures)),
            (Some(5), Some(mantissa @ (2 | 5))) => Some(market.price.figure(5) * Num::whole(mantissa.into())),
            _ => return None,
        };
        let levels = [true, false].map(|is_buy| {
            let (side, mut levels) = (market.side(is_buy), BTreeMap::<Num, (Num, u32)>::new());
            let resting = side.resting.iter().map(|&(rank, oid)| (rank, self.orders[oid].left()));
            for (rank, size) in resting.chain(side.quotes.clone()) {
                let level = levels.entry(step.map_or(rank, |step| -(-rank).floor_to(step))).or_default();
                *level = (level.0 + size, level.1 + 1);
            }
            let row =
                |(rank, (size, n)): (Num, (Num, u32))| json!({ "px": rank.abs().shown(), "sz": size.shown(), "n": n });
            levels.into_iter().take(LEVELS_SHOWN).map(row).collect::<Value>()
        });
        Some(json!({ "coin": market.perp.coin, "time": self.now, "levels": levels }))
    }

    pub(super) fn candles(&self, market: &Market, request: &CandleRequest) -> Value {
        let (interval, length) = &request.interval.0;
        let (open, first) = (self.now.0 / length, request.start_time / length);
        let last = request.end_time.map_or(open, |end| open.min(end / length));
        let bars = (first..=last).rev().map_while(|nth| Some((nth * length, market.candle(open - nth)?)));
        let rows = bars.collect::<Vec<_>>().into_iter().rev().map(|(start, bar)| {
            json!({
                "t": start,
                "T": start + length - 1,
                "s": market.perp.coin,
                "i": interval,
                "o": bar.open.shown(),
                "c": bar.close.shown(),
                "h": bar.high.shown(),
                "l": bar.low.shown(),
                "v": bar.volume.shown(),
                "n": (bar.volume * bar.close).whole_part().div_ceil(5_000),
            })
        });
        rows.collect()
    }

    pub(super) fn predicted_fundings(&self) -> Value {
        let prediction = |rate: Num, hours: u64| {
            let next = (self.now.0 / (hours * HOUR) + 1) * hours * HOUR;
            json!({ "fundingRate": rate.shown(), "nextFundingTime": next, "fundingIntervalHours": hours })
        };
        let row = |market: &Market| {
            let [binance, bybit] = OtherVenue::ALL.map(|venue| market.predictions[&venue].map(|it| prediction(it, 8)));
            let here = prediction(market.funding_at(next_hour(self.now)), 1);
            json!([market.perp.coin, [["BinPerp", binance], ["HlPerp", here], ["BybitPerp", bybit]]])
        };
        self.markets.iter().filter(|market| !market.perp.delisted).map(row).collect()
    }
}

/// The TypeScript SDK refuses an empty list, so one pair is listed. It cannot be traded.
pub(super) fn spot_meta() -> Value {
    let token = |(index, name, size_decimals, decimals): (u8, &str, u8, u8)| {
        json!({
            "index": index,
            "name": name,
            "szDecimals": size_decimals,
            "weiDecimals": decimals,
            "tokenId": B128::with_last_byte(index),
            "isCanonical": true,
            "evmContract": null,
            "fullName": null,
            "deployerTradingFeeShare": "0.0",
        })
    };
    let tokens = [(0, "USDC", 8, 8), (1, "PURR", 0, 5)].map(token);
    let pair = json!({ "index": 0, "name": "PURR/USDC", "tokens": [1, 0], "isCanonical": true });
    json!({ "universe": [pair], "tokens": tokens })
}

/// The oldest 500 of the window. The markets are a year old.
pub(super) fn funding_history(market: &Market, window: Window) -> Value {
    let listed = market.funding.keys().next().map_or(0, |opened| opened.0.saturating_sub(365 * DAY));
    let first = next_hour(Timestamp(window.start().0.max(listed).saturating_sub(1)));
    let hours = successors(Some(first), |hour| Some(next_hour(*hour))).take_while(|hour| hour <= window.end());
    let row = |time| {
        let rate = market.funding_at(time);
        json!({ "coin": market.perp.coin, "fundingRate": rate.shown(), "premium": premium(rate).shown(), "time": time })
    };
    hours.take(500).map(row).collect()
}

/// The mean premium that the funding formula turns into that rate.
fn premium(rate: Num) -> Num {
    if rate == NEUTRAL_FUNDING { Num::ZERO } else { rate * Num::whole(8) + Num::bps(5).signed(rate > NEUTRAL_FUNDING) }
}

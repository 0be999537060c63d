//! What the venue tells of its markets.

use std::{collections::BTreeMap, time::Duration};

use haltproof_primitives::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Asset, Decimal, Hyperliquid};
use crate::Failure;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Market {
    pub asset: Asset,
    pub context: Context,
}

/// The venue gives no time with these.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    pub mark_px: Decimal,
    pub oracle_px: Decimal,
    /// `None` while a side of the book is empty.
    pub mid_px: Option<Decimal>,
    pub prev_day_px: Decimal,
    /// For one hour. Longs pay when it is positive.
    pub funding: Decimal,
    pub premium: Option<Decimal>,
    /// In coins.
    pub open_interest: Decimal,
    /// In dollars.
    pub day_ntl_vlm: Decimal,
}

/// The best level of each side comes first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Book {
    pub time: Timestamp,
    pub bids: Vec<Level>,
    pub asks: Vec<Level>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Level {
    pub px: Decimal,
    pub sz: Decimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Interval {
    #[serde(rename = "1h")]
    Hour = 1,
    #[serde(rename = "4h")]
    FourHours = 4,
    #[serde(rename = "1d")]
    Day = 24,
}

impl Interval {
    pub fn length(self) -> Duration {
        Duration::from_hours(self as u64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candle {
    #[serde(rename = "t")]
    pub opens_at: Timestamp,
    #[serde(rename = "o")]
    pub open: Decimal,
    #[serde(rename = "h")]
    pub high: Decimal,
    #[serde(rename = "l")]
    pub low: Decimal,
    #[serde(rename = "c")]
    pub close: Decimal,
    /// In coins.
    #[serde(rename = "v")]
    pub volume: Decimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FundingRate {
    pub time: Timestamp,
    pub funding_rate: Decimal,
    pub premium: Decimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Prediction {
    /// For the venue's own interval. Compare venues by [`hourly`](Self::hourly).
    pub funding_rate: Decimal,
    pub next_funding_time: Timestamp,
    pub funding_interval_hours: Option<u32>,
}

impl Prediction {
    /// `None` when the interval is not given.
    pub fn hourly(&self) -> Option<Decimal> {
        self.funding_rate.checked_div(self.funding_interval_hours?.into())
    }
}

/// By venue: `HlPerp`, `BinPerp`, `BybitPerp`. One that does not list the coin is left out.
pub type Predictions = BTreeMap<String, Prediction>;

#[derive(Deserialize)]
struct Meta {
    universe: Vec<Asset>,
}

impl Meta {
    fn numbered(self) -> impl Iterator<Item = Asset> {
        self.universe.into_iter().zip(0..).map(|(asset, id)| Asset { id, ..asset })
    }
}

impl Hyperliquid {
    /// Delisted ones included.
    pub async fn assets(&self) -> Result<Vec<Asset>, Failure> {
        Ok(self.info::<Meta>(json!({ "type": "meta" })).await?.numbered().collect())
    }

    pub async fn markets(&self) -> Result<Vec<Market>, Failure> {
        let (meta, contexts): (Meta, Vec<Context>) = self.info(json!({ "type": "metaAndAssetCtxs" })).await?;
        if meta.universe.len() != contexts.len() {
            return Err(Failure::malformed("the assets and their contexts differ in number"));
        }
        Ok(meta.numbered().zip(contexts).map(|(asset, context)| Market { asset, context }).collect())
    }

    pub async fn mids(&self) -> Result<BTreeMap<String, Decimal>, Failure> {
        self.info(json!({ "type": "allMids" })).await
    }

    /// `None` for a coin that the venue does not know.
    pub async fn book(&self, coin: &str) -> Result<Option<Book>, Failure> {
        #[derive(Deserialize)]
        struct Body {
            coin: String,
            time: Timestamp,
            levels: [Vec<Level>; 2],
        }
        match self.info(json!({ "type": "l2Book", "coin": coin })).await? {
            Some(Body { coin: other, .. }) if other != coin => Err(Failure::malformed("the book is of another coin")),
            body => Ok(body.map(|Body { time, levels: [bids, asks], .. }| Book { time, bids, asks })),
        }
    }

    /// Oldest first. One that holds the present time is still open.
    pub async fn candles(
        &self,
        coin: &str,
        interval: Interval,
        from: Timestamp,
        to: Timestamp,
    ) -> Result<Vec<Candle>, Failure> {
        let request = json!({ "coin": coin, "interval": interval, "startTime": from, "endTime": to });
        let candles: Vec<Candle> = self.info(json!({ "type": "candleSnapshot", "req": request })).await?;
        let in_order = candles.is_sorted_by(|earlier, later| earlier.opens_at < later.opens_at);
        in_order.then_some(candles).ok_or_else(|| Failure::malformed("the candles are out of order"))
    }

    pub async fn funding_history(&self, coin: &str, since: Timestamp) -> Result<Vec<FundingRate>, Failure> {
        self.history(json!({ "type": "fundingHistory", "coin": coin }), since, 500, |rate: &FundingRate| rate.time)
            .await
    }

    /// By coin.
    pub async fn predicted_fundings(&self) -> Result<BTreeMap<String, Predictions>, Failure> {
        type Venues = Vec<(String, Option<Prediction>)>;
        let coins: Vec<(String, Venues)> = self.info(json!({ "type": "predictedFundings" })).await?;
        let listed = |venues: Venues| venues.into_iter().filter_map(|(venue, it)| Some((venue, it?))).collect();
        Ok(coins.into_iter().map(|(coin, venues)| (coin, listed(venues))).collect())
    }
}

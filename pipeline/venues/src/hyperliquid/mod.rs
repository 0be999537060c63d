//! Hyperliquid's perpetuals: their rules, their signatures, and a client for `/info` and `/exchange`.

mod account;
mod action;
mod asset;
mod decimal;
mod markets;
mod orders;
mod outcome;
mod signing;

use haltproof_primitives::{Endpoint, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use account::{
    Account, ApiWallet, FundingPayment, Leverage, Margin, MarginMode, Performance, Portfolio, Position, Role,
};
pub use action::{
    Action, BuilderFee, Cancel, CancelByCloid, Cloid, Grouping, Network, Order, OrderType, Side, TimeInForce, Trigger,
};
pub use asset::{Asset, InvalidOrder, ORDER_VALUE_MIN};
pub use decimal::Decimal;
pub use markets::{Book, Candle, Context, FundingRate, Interval, Level, Market, Prediction, Predictions};
pub use orders::{Fill, OrderId, OrderState, OrderStatus, PlacedOrder};
pub use outcome::{Execution, Outcome};
pub use signing::{Request, Rsv, Signed};

use crate::{Failure, failure::parse};

/// The venue keeps only this many of an account's fills, so a history that long may have lost its beginning.
const HISTORY_MAX: usize = 10_000;

#[derive(Clone)]
pub struct Hyperliquid {
    endpoint: Endpoint,
}

impl Hyperliquid {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint }
    }

    /// Sends once. There is an outcome for each order or cancel of a batch, in order, and one for any other action.
    #[must_use]
    pub async fn submit(&self, signed: &Signed) -> Vec<Outcome> {
        Outcome::of(&signed.request.action, self.endpoint.post("/exchange", signed).await)
    }

    async fn info<T: DeserializeOwned>(&self, query: Value) -> Result<T, Failure> {
        let response = self.endpoint.post("/info", &query).await?;
        if response.status().is_success() {
            parse(response.body())
        } else {
            Err(Failure::refused(&response, None, None))
        }
    }

    /// Reads a list that comes in pages of `page_size`. Part of a history would understate a loss, so it is a failure.
    async fn history<T: DeserializeOwned>(
        &self,
        mut query: Value,
        mut since: Timestamp,
        page_size: usize,
        time: fn(&T) -> Timestamp,
    ) -> Result<Vec<T>, Failure> {
        let mut rows = Vec::new();
        while rows.len() + page_size < HISTORY_MAX {
            query["startTime"] = since.0.into();
            let mut page: Vec<T> = self.info(query.clone()).await?;
            page.sort_by_key(time);
            if page.len() < page_size {
                rows.extend(page);
                return Ok(rows);
            }
            // A page may end among rows of one time, so those are asked for again.
            let last = page.last().map_or(since, time);
            page.retain(|row| time(row) < last);
            if last <= since || page.is_empty() {
                break;
            }
            rows.extend(page);
            since = last;
        }
        Err(Failure::malformed("the history is too long to be read whole"))
    }
}

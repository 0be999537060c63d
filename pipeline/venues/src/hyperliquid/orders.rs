//! The venue's own record of orders and fills, from which an unknown result is settled.

use alloy::primitives::Address;
use haltproof_primitives::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Cloid, Decimal, Hyperliquid, Side};
use crate::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum OrderId {
    Oid(u64),
    Cloid(Cloid),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlacedOrder {
    pub oid: u64,
    pub cloid: Option<Cloid>,
    pub coin: String,
    pub side: Side,
    pub limit_px: Decimal,
    pub orig_sz: Decimal,
    /// What has not filled.
    pub sz: Decimal,
    pub reduce_only: bool,
    pub is_trigger: bool,
    /// Zero unless it is a trigger.
    pub trigger_px: Decimal,
    /// Such as `Limit`, `Stop Market` or `Take Profit Limit`.
    pub order_type: String,
    pub timestamp: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OrderStatus {
    pub order: PlacedOrder,
    /// The venue's word, which [`state`](Self::state) reads.
    pub status: String,
    pub status_timestamp: Timestamp,
}

/// No state tells how much has filled: a cancelled order may have traded first. Add up its fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OrderState {
    Open,
    /// It has fired, and may still fill.
    Triggered,
    Filled,
    Canceled,
    Rejected,
    /// A word that is new to us.
    Unknown,
}

const CANCELED: [&str; 8] = [
    "canceled",
    "scheduledCancel",
    "marginCanceled",
    "reduceOnlyCanceled",
    "selfTradeCanceled",
    "siblingFilledCanceled",
    "liquidatedCanceled",
    "delistedCanceled",
];

const REJECTED: [&str; 12] = [
    "rejected",
    "tickRejected",
    "minTradeNtlRejected",
    "perpMarginRejected",
    "reduceOnlyRejected",
    "badAloPxRejected",
    "iocCancelRejected",
    "badTriggerPxRejected",
    "marketOrderNoLiquidityRejected",
    "oracleRejected",
    "positionIncreaseAtOpenInterestCapRejected",
    "perpMaxPositionRejected",
];

impl OrderStatus {
    pub fn state(&self) -> OrderState {
        match self.status.as_str() {
            "open" => OrderState::Open,
            "triggered" => OrderState::Triggered,
            "filled" => OrderState::Filled,
            word if CANCELED.contains(&word) => OrderState::Canceled,
            word if REJECTED.contains(&word) => OrderState::Rejected,
            _ => OrderState::Unknown,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fill {
    pub tid: u64,
    pub oid: u64,
    pub cloid: Option<Cloid>,
    pub coin: String,
    pub side: Side,
    pub px: Decimal,
    pub sz: Decimal,
    pub start_position: Decimal,
    /// Before fees.
    pub closed_pnl: Decimal,
    /// Includes the builder's. A rebate is negative.
    pub fee: Decimal,
    pub builder_fee: Option<Decimal>,
    /// The order was the taker.
    pub crossed: bool,
    pub time: Timestamp,
}

impl Hyperliquid {
    /// Waiting triggers included.
    pub async fn open_orders(&self, user: Address) -> Result<Vec<PlacedOrder>, Failure> {
        self.info(json!({ "type": "frontendOpenOrders", "user": user })).await
    }

    /// `None` when the venue knows no such order yet. That proves nothing while the action can still land.
    pub async fn order_status(&self, user: Address, id: OrderId) -> Result<Option<OrderStatus>, Failure> {
        #[derive(Deserialize)]
        #[serde(tag = "status", content = "order", rename_all = "camelCase")]
        enum Body {
            Order(Box<OrderStatus>),
            UnknownOid,
        }
        let asked_for =
            |order: &PlacedOrder| id == OrderId::Oid(order.oid) || Some(id) == order.cloid.map(OrderId::Cloid);
        match self.info(json!({ "type": "orderStatus", "user": user, "oid": id })).await? {
            Body::Order(status) if asked_for(&status.order) => Ok(Some(*status)),
            Body::Order(_) => Err(Failure::malformed("the status is of another order")),
            Body::UnknownOid => Ok(None),
        }
    }

    /// All since then, oldest first, or a failure.
    pub async fn fills(&self, user: Address, since: Timestamp) -> Result<Vec<Fill>, Failure> {
        self.history(json!({ "type": "userFillsByTime", "user": user }), since, 2000, |fill: &Fill| fill.time).await
    }
}

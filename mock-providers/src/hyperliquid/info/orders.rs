//! What `/info` says of orders.

use alloy::primitives::Address;
use haltproof_fixtures::PERPS;
use serde_json::{Value, json};

use super::side;
use crate::hyperliquid::{
    Kind, Num, Order, Tpsl,
    account::Account,
    action::{Grouping, OrderId},
    orders::Entry,
    venue::Venue,
};

impl Venue {
    /// Newest first.
    pub(super) fn open_orders(&self, account: &Account) -> impl Iterator<Item = &Entry> {
        account.open.iter().rev().map(|oid| &self.orders[*oid])
    }

    pub(super) fn order_status(&self, user: Address, id: OrderId) -> Value {
        match self.find(user, id).first().filter(|_| self.now >= self.statuses_hidden_until) {
            Some(entry @ Entry { order: Order { status, status_at, .. }, .. }) => json!({
                "status": "order",
                "order": { "order": self.full(entry), "status": status, "statusTimestamp": status_at },
            }),
            None => json!({ "status": "unknownOid" }),
        }
    }

    /// As the web app is told it.
    pub(super) fn full(&self, entry: &Entry) -> Value {
        let terms = entry.order.terms;
        let (name, tif, trigger, condition) = match terms.kind {
            Kind::Limit { tif } => ("Limit".into(), Some(tif), Num::ZERO, "N/A".into()),
            Kind::Trigger { is_market, trigger_px, tpsl } => {
                let purpose = if tpsl == Tpsl::StopLoss { "Stop" } else { "Take Profit" };
                let name = format!("{purpose} {}", if is_market { "Market" } else { "Limit" });
                let direction = if terms.fires_on_rise() { "above" } else { "below" };
                (name, None, trigger_px, format!("Price {direction} {trigger_px}"))
            }
        };
        let children = entry.children.iter().map(|oid| &self.orders[*oid]).filter(|it| it.order.status.is_live());
        let mut row = brief(entry);
        row["orderType"] = name.into();
        row["tif"] = json!(tif);
        row["isTrigger"] = terms.is_trigger().into();
        row["triggerPx"] = trigger.shown().into();
        row["triggerCondition"] = condition.into();
        row["isPositionTpsl"] = (entry.grouping == Grouping::PositionTpsl).into();
        row["children"] = children.map(|child| self.full(child)).collect();
        row["reduceOnly"] = terms.reduce_only.into();
        row["cloid"] = json!(terms.cloid);
        row
    }
}

pub(super) fn brief(entry: &Entry) -> Value {
    let Order { oid, terms, placed_at, .. } = entry.order;
    let mut row = json!({
        "coin": PERPS[terms.asset].coin,
        "side": side(terms.is_buy),
        "limitPx": terms.price.shown(),
        "sz": entry.left().shown(),
        "origSz": entry.size.shown(),
        "oid": oid,
        "timestamp": placed_at,
    });
    if let Some(cloid) = terms.cloid {
        row["cloid"] = json!(cloid);
    }
    if terms.reduce_only {
        row["reduceOnly"] = true.into();
    }
    row
}

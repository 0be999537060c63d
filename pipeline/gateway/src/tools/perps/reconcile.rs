use alloy::primitives::B256;
use haltproof_primitives::tool::{Tier, Verb};
use haltproof_venues::hyperliquid::OrderId;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Trader;
use crate::{ApiError, Gateway, Trace, registry::Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReconcilePerpOrder {
    #[serde(flatten)]
    trader: Trader,
    /// An order or cancel that was sent through the gateway. Only this settles an unknown result.
    intent_hash: Option<B256>,
    order_id: Option<u64>,
}

impl Tool for ReconcilePerpOrder {
    const NAME: &str = "reconcile_perp_order";
    const DESCRIPTION: &str = "Reads what became of an order or a cancel from the venue's order status and fills.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/futures/reconcile-order");
    const TIER: Tier = Tier::Pioneer;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let (venue, account) = (gateway.venue(), self.trader.account());
        let (orders, expires_at, may_yet_cancel) = match (self.intent_hash, self.order_id) {
            (Some(hash), _) => {
                let sent =
                    gateway.store().action(account, hash)?.ok_or_else(|| ApiError::not_found("unknown_intent"))?;
                let may_yet_cancel = sent.is_cancel && venue.account(account).await?.time <= sent.expires_at;
                (sent.orders, Some(sent.expires_at), may_yet_cancel)
            }
            (None, Some(oid)) => (vec![OrderId::Oid(oid)], None, false),
            (None, None) => return Err(ApiError::invalid("give intentHash or orderId")),
        };
        let (mut rows, mut is_settled) = (Vec::new(), true);
        for id in orders {
            let (state, filled) = match Trace::read(&venue, account, id, expires_at).await? {
                Trace::Found(it) if it.is_open => ("open", Some(it.filled)),
                Trace::Found(it) if it.rejection.is_some() => ("rejected", Some(it.filled)),
                Trace::Found(it) => ("closed", Some(it.filled)),
                Trace::Lapsed => ("never_placed", Some(0.into())),
                Trace::Unknown => ("unknown", None),
            };
            is_settled &= filled.is_some() && !(may_yet_cancel && state == "open");
            rows.push(json!({ "id": id, "state": state, "filled": filled }));
        }
        if let Some(hash) = self.intent_hash.filter(|_| is_settled) {
            gateway.store().settle_action(account, hash)?;
        }
        Ok(json!({ "ok": true, "settled": is_settled, "orders": rows }))
    }
}

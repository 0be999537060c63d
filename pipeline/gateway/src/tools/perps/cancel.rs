use std::collections::BTreeSet;

use haltproof_primitives::tool::{Authority, Tier, Verb};
use haltproof_venues::hyperliquid::{Action, Cancel, OrderId, Outcome};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Trader, relay::Seal};
use crate::{ApiError, Gateway, registry::Tool};

const ORDERS_MAX: usize = 50;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PreparePerpCancel {
    #[serde(flatten)]
    trader: Trader,
    coin: String,
    /// From 1 to 50, each once.
    order_ids: Vec<u64>,
}

impl PreparePerpCancel {
    async fn action(&self, gateway: &Gateway) -> Result<Action, ApiError> {
        let ids = &self.order_ids;
        if !(1..=ORDERS_MAX).contains(&ids.len()) || BTreeSet::from_iter(ids).len() != ids.len() {
            return Err(ApiError::invalid("orderIds must be 1 to 50 different ids"));
        }
        gateway.require_delegation(self.trader, false).await?;
        let asset = gateway.perp_market(&self.coin).await?.asset.id;
        Ok(Action::Cancel { cancels: ids.iter().map(|&oid| Cancel { asset, oid }).collect() })
    }
}

impl Tool for PreparePerpCancel {
    const NAME: &str = "prepare_perp_cancel";
    const DESCRIPTION: &str = "Returns what to sign to cancel orders.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/futures/prepare-cancel");
    const TIER: Tier = Tier::Pioneer;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let action = self.action(gateway).await?;
        Ok(gateway.open_window(self.trader)?.preparation(action, &self))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct CancelPerpOrder {
    #[serde(flatten)]
    terms: PreparePerpCancel,
    #[serde(flatten)]
    seal: Seal,
}

impl Tool for CancelPerpOrder {
    const NAME: &str = "cancel_perp_order";
    const DESCRIPTION: &str = "Sends a signed cancel once. An order may have filled first, so reconcile each.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/futures/cancel-order");
    const TIER: Tier = Tier::Syndicate;
    const AUTHORITY: Authority = Authority::LocalUserSigned;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let Self { terms, seal } = self;
        let signed = gateway.unseal(terms.trader, terms.action(gateway).await?, &seal)?;
        let ids = terms.order_ids.iter().copied().map(OrderId::Oid).collect();
        let outcomes = gateway.relay(terms.trader, &seal, &signed, ids).await?;
        let state = match outcomes.iter().filter(|outcome| **outcome == Outcome::Done).count() {
            _ if outcomes.iter().any(|outcome| matches!(outcome, Outcome::Unknown(_))) => "unknown",
            0 => "rejected",
            done if done < outcomes.len() => "partially_rejected",
            _ => "accepted",
        };
        let each = terms.order_ids.iter().zip(outcomes).map(|(id, result)| json!({ "orderId": id, "result": result }));
        Ok(json!({ "ok": state == "accepted", "state": state, "cancellation": { "perOrder": Value::from_iter(each) } }))
    }

    fn status(_: &Value) -> StatusCode {
        StatusCode::ACCEPTED
    }
}

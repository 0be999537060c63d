use alloy::primitives::{hex, keccak256};
use futures::future::try_join3;
use haltproof_primitives::{
    order::PerpLimits,
    tool::{Authority, Tier, Verb},
};
use haltproof_rules::{
    perps::{Exposure, Proposal, check_filled, check_market_band, check_order, check_results_known},
    risk::check_known,
};
use haltproof_venues::hyperliquid::{
    Action, Cloid, Decimal, Grouping, Market, Order, OrderId, OrderType, TimeInForce, Trigger,
};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Trader, relay::Seal};
use crate::{ApiError, Gateway, Trace, registry::Tool};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PreparePerpOrder {
    #[serde(flatten)]
    trader: Trader,
    coin: String,
    is_buy: bool,
    size: Decimal,
    /// The limit, and the trigger too of a stop or a take-profit.
    price: Decimal,
    order_type: Kind,
    #[serde(default)]
    reduce_only: bool,
    /// It sets nothing, and must be what the account has set on the venue.
    leverage: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    LimitGtc,
    LimitIoc,
    LimitAlo,
    MarketIoc,
    StopLoss,
    TakeProfit,
}

impl Tool for PreparePerpOrder {
    const NAME: &str = "prepare_perp_order";
    const DESCRIPTION: &str = "Checks an order against the limits and the research, and returns what to sign.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/futures/prepare-order");
    const TIER: Tier = Tier::Pioneer;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let (market, window) = (gateway.perp_market(&self.coin).await?, gateway.open_window(self.trader)?);
        let order = self.order(&market, window.nonce);
        self.vet(gateway, market, &order).await?;
        Ok(window.preparation(action(gateway, order), &self))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ExecutePerpOrder {
    #[serde(flatten)]
    terms: PreparePerpOrder,
    #[serde(flatten)]
    seal: Seal,
}

impl Tool for ExecutePerpOrder {
    const NAME: &str = "execute_perp_order";
    const DESCRIPTION: &str = "Checks a signed order again, and sends it once. Read `state`: after `unknown`, the \
                               account takes no order until that one is reconciled.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/futures/execute-order");
    const TIER: Tier = Tier::Syndicate;
    const AUTHORITY: Authority = Authority::LocalUserSigned;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let Self { terms, seal } = self;
        let _turn = gateway.take_turn(terms.trader.account()).await;
        let market = gateway.perp_market(&terms.coin).await?;
        let order = terms.order(&market, seal.window.nonce);
        let signed = gateway.unseal(terms.trader, action(gateway, order), &seal)?;
        terms.vet(gateway, market, &order).await?;

        let ids = Vec::from_iter(order.cloid.map(OrderId::Cloid));
        let result = gateway.relay(terms.trader, &seal, &signed, ids).await?.pop();
        let state = match result.clone().map(Trace::from) {
            Some(Trace::Found(it)) if it.is_open => "resting_unfilled",
            Some(Trace::Found(it)) => {
                match gateway.gate(check_filled(order.size, it.filled, it.rejection.as_deref())) {
                    Ok(()) => "fully_filled",
                    Err(_) if it.filled.is_positive() => "partially_filled",
                    Err(_) => "rejected",
                }
            }
            _ => "unknown",
        };
        let (ok, hash) = (matches!(state, "fully_filled" | "resting_unfilled"), hex::encode(seal.intent_hash));
        Ok(json!({ "ok": ok, "state": state, "result": result, "order": order, "intentHash": hash }))
    }
}

fn action(gateway: &Gateway, order: Order) -> Action {
    Action::Order { orders: vec![order], grouping: Grouping::Independent, builder: Some(gateway.builder_fee()) }
}

impl PreparePerpOrder {
    fn order(&self, market: &Market, nonce: u64) -> Order {
        let trigger = |tpsl| OrderType::Trigger { is_market: true, trigger_px: self.price, tpsl };
        let kind = match self.order_type {
            Kind::LimitGtc => OrderType::Limit { tif: TimeInForce::Gtc },
            Kind::LimitIoc | Kind::MarketIoc => OrderType::Limit { tif: TimeInForce::Ioc },
            Kind::LimitAlo => OrderType::Limit { tif: TimeInForce::Alo },
            Kind::StopLoss => trigger(Trigger::StopLoss),
            Kind::TakeProfit => trigger(Trigger::TakeProfit),
        };
        let label = keccak256([self.trader.agent_address.as_slice(), &nonce.to_be_bytes()].concat());
        let (&Self { price, size, reduce_only, .. }, cloid) = (self, Some(Cloid::from_slice(&label[..16])));
        Order { asset: market.asset.id, side: self.is_buy.into(), price, size, reduce_only, kind, cloid }
    }

    async fn vet(&self, gateway: &Gateway, Market { asset, context }: Market, order: &Order) -> Result<(), ApiError> {
        let (venue, user, limits) = (gateway.venue(), self.trader.account(), PerpLimits::default());
        gateway.gate(check_results_known(gateway.store().unsettled_nonce(user)?))?;
        gateway.require_delegation(self.trader, true).await?;
        let (account, open, leverage) =
            try_join3(venue.account(user), venue.open_orders(user), venue.leverage(user, &self.coin)).await?;
        gateway.gate(check_order(&asset, order, account.position(&self.coin).map(|it| it.szi).unwrap_or_default()))?;
        let mut entry = order.price;
        if self.order_type == Kind::MarketIoc {
            gateway.gate(check_known("price", context.mid_px.is_some()))?;
            entry = context.mid_px.unwrap_or(context.mark_px);
            gateway.gate(check_market_band(order, entry, limits.market_band_bps))?;
        }
        if order.reduce_only {
            return Ok(());
        }
        if self.leverage.is_some_and(|stated| stated != leverage.value) {
            let message = format!("the venue has a leverage of {}: change it there first", leverage.value);
            return Err(ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "perp_leverage_prerequisite", message));
        }
        let Order { side, size, price: limit, .. } = *order;
        let proposal =
            Proposal { account: user, asset, side, size, entry, limit, leverage: leverage.value, stop: None };
        let research = gateway.store().research(self.trader.agent_address, &self.coin)?;
        let exposure = Exposure::of(&account, &open, &self.coin, side);
        let verdicts = proposal.verdicts(exposure, limits, research.as_ref(), gateway.now());
        Ok(verdicts.into_iter().try_for_each(|verdict| gateway.gate(verdict))?)
    }
}

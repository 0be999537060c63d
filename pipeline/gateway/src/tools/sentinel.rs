use std::collections::BTreeSet;

use alloy::primitives::Address;
use haltproof_primitives::{
    Amount, Bps, ChainId, Usd,
    amount::percent,
    tool::{Tier, Verb},
};
use haltproof_rules::{
    edge::{Edge, check_positive},
    fee,
    risk::{Flag, check_flags, check_known, check_priced, health_flag},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Route, route::default_slippage};
use crate::{ApiError, Gateway, registry::Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunRiskSentinel {
    /// With the four that follow, names a route whose pegs and costs are read from the price feed.
    from_chain_id: Option<ChainId>,
    to_chain_id: Option<ChainId>,
    from_token: Option<Address>,
    to_token: Option<Address>,
    from_amount: Option<Amount>,
    wallet_address: Option<Address>,
    /// In percent.
    #[serde(with = "percent", default = "default_slippage")]
    #[schemars(with = "f64")]
    slippage: Bps,
    expected_upside_usd: Option<Usd>,
    #[serde(default)]
    risk_buffer_usd: Usd,
    protocol_fee_usd: Option<Usd>,
    gas_usd: Option<Usd>,
    bridge_fee_usd: Option<Usd>,
    /// Halts on a net edge that is unknown, or is not above zero.
    #[serde(default)]
    enforce_positive: bool,
    /// Collateral over debt, in dollars of the one for each dollar of the other.
    health_factor: Option<Usd>,
}

impl Tool for RunRiskSentinel {
    const NAME: &str = "run_risk_sentinel";
    const DESCRIPTION: &str = "Checks pegs, position health and net edge. It calls no provider, so gas and bridge \
                               costs are the caller's to give.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/risk-sentinel");
    const TIER: Tier = Tier::Pioneer;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let route = self.route()?;
        let mut flags: Vec<Flag> = self.health_factor.and_then(health_flag).into_iter().collect();
        let (mut fee, mut slippage, mut bridge_fee) = (self.protocol_fee_usd, Some(Usd::ZERO), self.bridge_fee_usd);
        if let Some(route) = &route {
            let market = gateway.market(route).await;
            let volume = self.wallet_address.map(|wallet| gateway.store().confirmed_volume(wallet)).transpose()?;
            let input = market.input_usd(route.from_amount);
            fee = fee.or(input.map(|input| input.share(fee::rate(volume.unwrap_or_default()))));
            slippage = input.map(|input| input.share(self.slippage));
            flags.extend(market.flags);
        }
        if route.is_none_or(|route| route.from_chain_id == route.to_chain_id) {
            bridge_fee.get_or_insert_default();
        }
        let edge = Edge::of(self.expected_upside_usd, [self.gas_usd, bridge_fee, slippage, fee], self.risk_buffer_usd);

        let mut verdicts = vec![check_flags(&flags, None), check_priced(&flags)];
        if self.enforce_positive {
            verdicts.push(edge.as_ref().map_or_else(|| check_known("net edge", false), check_positive));
        }
        let refusals = verdicts.into_iter().filter_map(|verdict| gateway.gate(verdict).err());
        let halts: BTreeSet<_> = refusals.map(|refusal| refusal.gate().id()).collect();
        Ok(json!({
            "ok": true,
            "mode": if route.is_some() { "quoted" } else { "manual" },
            "flags": flags,
            "netEdge": edge.map(|edge| json!({ "totalCostUsd": edge.execution_cost(), "netEdgeUsd": edge.net() })),
            "shouldHalt": !halts.is_empty(),
            "haltReasons": halts,
        }))
    }
}

impl RunRiskSentinel {
    /// Half a route is an error: it would otherwise pass with no peg checked.
    fn route(&self) -> Result<Option<Route>, ApiError> {
        match (self.from_chain_id, self.to_chain_id, self.from_token, self.to_token, self.from_amount) {
            (None, None, None, None, None) => Ok(None),
            (Some(from_chain_id), Some(to_chain_id), Some(from_token), Some(to_token), Some(from_amount)) => {
                Ok(Some(Route { from_chain_id, to_chain_id, from_token, to_token, from_amount }))
            }
            _ => Err(ApiError::invalid("a route needs fromChainId, toChainId, fromToken, toToken and fromAmount")),
        }
    }
}

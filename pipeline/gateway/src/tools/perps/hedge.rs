use std::collections::BTreeMap;

use haltproof_primitives::tool::{Tier, Verb};
use haltproof_rules::research::{Direction, Strategy, check_tradable};
use haltproof_venues::hyperliquid::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{ApiError, Gateway, registry::Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecommendDeltaHedge {
    spot_exposure: Vec<Holding>,
    #[serde(default)]
    risk_preference: RiskPreference,
    volatility_regime: Option<Volatility>,
    /// The `strategyHint` of each asset. `no_trade` vetoes its leg.
    #[serde(default)]
    market_conditions: BTreeMap<String, Strategy>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Holding {
    asset: String,
    notional_usd: Decimal,
    /// By default, 1.
    beta: Option<Decimal>,
    /// From 0 to 1. Without it the leg is analysis only.
    confidence: Option<Decimal>,
}

/// Each is the percentage that it hedges.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum RiskPreference {
    Conservative = 75,
    #[default]
    Balanced = 50,
    Aggressive = 25,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Volatility {
    Low,
    Normal,
    High,
}

impl Tool for RecommendDeltaHedge {
    const NAME: &str = "recommend_delta_hedge";
    const DESCRIPTION: &str = "The short that offsets each spot holding. Hedges that exist are not netted, and each \
                               order still needs its research.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/hedge");
    const ACTION: Option<&str> = Some("recommend_delta_hedge");
    const TIER: Tier = Tier::Pioneer;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let more = if self.volatility_regime == Some(Volatility::High) { 25 } else { 0 };
        let ratio = Decimal::new(self.risk_preference as i64 + more, 2);
        let leg = |holding: &Holding| {
            let (beta, confidence) = (holding.beta.unwrap_or(Decimal::ONE), holding.confidence.unwrap_or_default());
            let is_share = (Decimal::ZERO..=Decimal::ONE).contains(&confidence);
            if !(holding.notional_usd.is_positive() && beta.is_positive() && is_share) {
                return Err(ApiError::invalid("notionalUsd and beta must be positive, and confidence from 0 to 1"));
            }
            let veto = self.market_conditions.get(&holding.asset).copied().filter(|it| *it == Strategy::NoTrade);
            let strategy = veto.unwrap_or(Strategy::DeltaNeutralPair);
            let refusal = gateway.gate(check_tradable(strategy, Direction::Short, confidence * 100.into())).err();
            Ok(json!({
                "asset": holding.asset,
                "direction": Direction::Short,
                "notionalUsd": holding.notional_usd * beta * ratio,
                "executionEligible": refusal.is_none(),
                "blockedBy": refusal.map(|refusal| refusal.to_string()),
                "requiresExposureReview": true,
                "dataQuality": if holding.beta.and(holding.confidence).is_some() { "given" } else { "incomplete" },
            }))
        };
        let legs = self.spot_exposure.iter().map(leg).collect::<Result<Vec<_>, _>>()?;
        Ok(json!({ "ok": true, "targetHedgeRatio": ratio, "legs": legs }))
    }
}

use haltproof_primitives::{
    order::PerpLimits,
    tool::{Tier, Verb},
};
use haltproof_rules::research::{Direction, RESEARCH_LIFE, Research, Strategy};
use haltproof_venues::hyperliquid::{Decimal, Side};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Trader;
use crate::{
    ApiError, Gateway,
    perps::{
        funding::Carry,
        losses::Losses,
        strategy::{Regime, Sizing, View},
    },
    registry::Tool,
};

/// Up to this confidence, the risk is halved.
const HESITANT_MAX: u32 = 72;
const STOP_ATRS: u32 = 2;
const TARGET_ATRS: u32 = 4;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AnalyzeFuturesStrategy {
    #[serde(flatten)]
    pub trader: Trader,
    pub coin: String,
    /// From 0.1 to 1.
    pub risk_multiplier: Option<Decimal>,
    /// The direction of a hedge, which needs a market that can be traded and no view.
    pub hedge: Option<Direction>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Analysis {
    pub ok: bool,
    pub recommendation: Value,
    pub research_gate: Research,
}

impl Tool for AnalyzeFuturesStrategy {
    const NAME: &str = "analyze_futures_strategy";
    const DESCRIPTION: &str = "Chooses a strategy and a size for a coin. For 60 s, new risk is held to its answer.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/futures/analyze-strategy");
    const TIER: Tier = Tier::Pioneer;

    type Output = Analysis;

    async fn run(self, gateway: &Gateway) -> Result<Analysis, ApiError> {
        let (share, expires_at) = (risk_share(None, self.risk_multiplier)?, gateway.now() + RESEARCH_LIFE);
        gateway.require_delegation(self.trader, false).await?;
        let (venue, user) = (gateway.venue(), self.trader.account());
        let market = gateway.perp_market(&self.coin).await?;
        let (conditions, account) = (gateway.conditions(&self.coin).await?, venue.account(user).await?);
        let halt = Losses::read(&venue, user, &account).await?.halt_reason;
        let mut view = halt.map_or_else(|| conditions.view(self.hedge), View::no_trade);
        let mut carry = None;
        if halt.is_none() && view.strategy == Strategy::NoTrade && conditions.regime == Regime::Ranging {
            let row = Carry::of(&market, venue.predicted_fundings().await?.get(&self.coin));
            if row.is_arb_opportunity {
                view = View { strategy: Strategy::FundingArb, reason: "funding repays its costs in a day", ..view };
                carry = Some(row);
            }
        }

        let (equity, atr) = (account.margin.account_value, conditions.indicators.atr);
        let entry = market.context.mid_px.unwrap_or(market.context.mark_px);
        let max_risk = equity * share * if view.confidence <= HESITANT_MAX { Decimal::new(5, 1) } else { Decimal::ONE };
        let side = (view.direction != Direction::Neutral).then(|| Side::from(view.direction == Direction::Long));
        let stop = side.map(|side| entry - side.signed(atr * STOP_ATRS.into()));
        let sizing = stop.and_then(|stop| Sizing::of(equity, entry, stop, max_risk));
        let research = Research {
            account_address: user,
            coin: self.coin,
            strategy: view.strategy,
            direction: view.direction,
            confidence: view.confidence,
            entry,
            atr,
            max_position_size: sizing.and_then(|it| market.asset.round_size(it.position_size)).unwrap_or_default(),
            max_leverage: PerpLimits::default().leverage_max.min(market.asset.max_leverage),
            max_risk,
            expires_at,
        };
        gateway.store().set_research(self.trader.agent_address, &research)?;
        let recommendation = json!({
            "recommendedStrategy": view.strategy,
            "confidence": view.confidence,
            "marketRegime": conditions.regime,
            "entry": entry,
            "stopLoss": stop,
            "takeProfit": side.map(|side| entry + side.signed(atr * TARGET_ATRS.into())),
            "positionSize": research.max_position_size,
            "reasoning": [view.reason],
            "noTradeReason": side.is_none().then_some(view.reason),
            "carry": carry,
        });
        Ok(Analysis { ok: true, recommendation, research_gate: research })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CalculatePositionSize {
    equity: Decimal,
    entry_price: Decimal,
    stop_price: Decimal,
    /// A fraction of equity. More than 0.02 counts as 0.02.
    risk_percent: Option<Decimal>,
    target_price: Option<Decimal>,
    /// From 0.1 to 1.
    risk_multiplier: Option<Decimal>,
}

impl Tool for CalculatePositionSize {
    const NAME: &str = "calculate_position_size";
    const DESCRIPTION: &str = "The size that risks a share of equity at a stop, within the limits on one asset.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/futures/position-sizing");
    const TIER: Tier = Tier::Pioneer;

    type Output = Value;

    async fn run(self, _: &Gateway) -> Result<Value, ApiError> {
        let Self { equity, entry_price: entry, stop_price: stop, .. } = self;
        let risk = equity * risk_share(self.risk_percent, self.risk_multiplier)?;
        let are_positive = [equity, entry, stop].into_iter().all(Decimal::is_positive);
        let sizing = Sizing::of(equity, entry, stop, risk).filter(|_| are_positive);
        let mut sizing = json!(sizing.ok_or_else(|| ApiError::invalid("numbers must be positive, and prices differ"))?);
        // Negative for a target on the stop's side.
        sizing["rewardRiskRatio"] = json!(self.target_price.and_then(|it| (it - entry).checked_div(entry - stop)));
        Ok(json!({ "ok": true, "sizing": sizing }))
    }
}

fn risk_share(asked: Option<Decimal>, multiplier: Option<Decimal>) -> Result<Decimal, ApiError> {
    let (most, multiplier) = (Decimal::from(PerpLimits::default().risk_max_bps), multiplier.unwrap_or(Decimal::ONE));
    if !(Decimal::new(1, 1)..=Decimal::ONE).contains(&multiplier) {
        return Err(ApiError::invalid("riskMultiplier must be from 0.1 to 1"));
    }
    Ok(asked.unwrap_or(most).min(most) * multiplier)
}

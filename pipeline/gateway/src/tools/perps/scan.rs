use std::cmp::Reverse;

use futures::future::try_join;
use haltproof_primitives::tool::Verb;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{ApiError, Gateway, perps::funding::Carry, registry::Tool};

const ROWS_MAX: usize = 3;

#[derive(Deserialize, JsonSchema)]
pub struct ScanFundingRates {}

impl Tool for ScanFundingRates {
    const NAME: &str = "scan_funding_rates";
    const DESCRIPTION: &str = "The three highest funding rates, and the three best differences from other venues \
                               with their net carry and break-even. Analysis only.";
    const ROUTE: (Verb, &str) = (Verb::Get, "/v1/agent/futures/scan-funding");

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let venue = gateway.venue();
        let (markets, predictions) = try_join(venue.markets(), venue.predicted_fundings()).await?;
        let listed = markets.iter().filter(|market| !market.asset.is_delisted);
        let mut rows = Vec::from_iter(listed.map(|market| Carry::of(market, predictions.get(&market.asset.name))));
        rows.sort_by_key(|row| Reverse(row.net_carry));
        let arbitrage = Vec::from_iter(rows.iter().filter(|row| row.is_arb_opportunity).take(ROWS_MAX).cloned());
        rows.sort_by_key(|row| Reverse(row.funding_rate.abs()));
        let highest = Vec::from_iter(rows.iter().take(ROWS_MAX));
        Ok(json!({ "ok": true, "arbOpportunities": arbitrage, "highFunding": highest, "totalScanned": rows.len() }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct ScanMarketConditions {
    coin: String,
}

impl Tool for ScanMarketConditions {
    const NAME: &str = "scan_market_conditions";
    const DESCRIPTION: &str = "EMA, RSI, MACD, ATR, Bollinger bands and ADX from 4 h candles, and what they suggest.";
    const ROUTE: (Verb, &str) = (Verb::Get, "/v1/agent/futures/market-conditions");

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let coin = gateway.perp_market(&self.coin).await?.asset.name;
        let conditions = gateway.conditions(&coin).await?;
        Ok(json!({
            "ok": true,
            "coin": coin,
            "marketRegime": conditions.regime,
            "strategyHint": conditions.view(None).strategy,
            "indicators": conditions.indicators,
            "timestamp": gateway.now(),
        }))
    }
}

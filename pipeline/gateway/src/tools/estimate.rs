use alloy::primitives::Address;
use haltproof_primitives::{Bps, Provider, Usd, amount::percent, tool::Verb};
use haltproof_rules::{
    fee,
    quote::{check_freshness, check_idempotent},
    scope::EXECUTION_CHAINS,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CreateFirmQuoteIntent, FirmQuote, Order, QuoteKind, Route, route::default_slippage};
use crate::{ApiError, Gateway, registry::Tool};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetMarketEstimate {
    #[serde(flatten)]
    pub route: Route,
    /// Its confirmed volume sets the fee tier.
    pub wallet_address: Option<Address>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetSwapQuote {
    #[serde(flatten)]
    pub route: Route,
    pub wallet_address: Option<Address>,
    pub to_address: Option<Address>,
    /// In percent, from 0.01 to 5.
    #[serde(with = "percent", default = "default_slippage")]
    #[schemars(with = "f64")]
    pub slippage: Bps,
    pub protocol: Option<Provider>,
    /// Asks for a firm quote.
    pub idempotency_key: Option<String>,
    /// Asks for the stored firm quote with this `qi_` id.
    pub intent_id: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum AnyQuote {
    Estimate(Estimate),
    Firm(Box<FirmQuote>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    pub quote_kind: QuoteKind,
    pub execution_ready: bool,
    pub route_supported: bool,
    pub compatible_providers: Vec<Provider>,
    pub fee_tier_bps: Bps,
    pub price_unknown: bool,
    pub stale: bool,
    pub reference_price_usd: Option<Usd>,
    pub estimated_input_usd: Option<Usd>,
    pub estimated_output_usd: Option<Usd>,
    pub liquidity_usd: Option<Usd>,
}

impl Tool for GetSwapQuote {
    const NAME: &str = "get_swap_quote";
    const DESCRIPTION: &str = "A market estimate, which calls no provider and cannot be executed. With an \
                               `idempotencyKey` it is a firm quote, and with an `intentId` the stored one.";
    const ROUTE: (Verb, &str) = (Verb::Get, "/agents/quote");

    type Output = AnyQuote;

    async fn run(self, gateway: &Gateway) -> Result<AnyQuote, ApiError> {
        let firm = match (&self.intent_id, self.idempotency_key.clone()) {
            (Some(id), _) => stored_quote(gateway, id, &self.order()?)?,
            (None, Some(key)) => {
                CreateFirmQuoteIntent { order: self.order()?, idempotency_key: key }.run(gateway).await?
            }
            (None, None) => {
                let estimate = GetMarketEstimate { route: self.route, wallet_address: self.wallet_address };
                return estimate.run(gateway).await.map(AnyQuote::Estimate);
            }
        };
        Ok(AnyQuote::Firm(Box::new(firm)))
    }
}

impl GetSwapQuote {
    fn order(&self) -> Result<Order, ApiError> {
        let wallet_address =
            self.wallet_address.ok_or_else(|| ApiError::invalid("a firm quote needs walletAddress"))?;
        let to_address = self.to_address.unwrap_or(wallet_address);
        Ok(Order { route: self.route, wallet_address, to_address, slippage: self.slippage, protocol: self.protocol })
    }
}

impl Tool for GetMarketEstimate {
    const NAME: &str = "get_market_estimate";
    const DESCRIPTION: &str =
        "What a route is worth, from the price feed. It calls no provider and cannot be executed.";
    const ROUTE: (Verb, &str) = (Verb::Get, "/v1/agent/market-estimate");

    type Output = Estimate;

    async fn run(self, gateway: &Gateway) -> Result<Estimate, ApiError> {
        let volume = self.wallet_address.map(|wallet| gateway.store().confirmed_volume(wallet)).transpose()?;
        let (market, fee) = (gateway.market(&self.route).await, fee::rate(volume.unwrap_or_default()));
        let input = market.input_usd(self.route.from_amount);
        let supported =
            [self.route.from_chain_id, self.route.to_chain_id].iter().all(|id| EXECUTION_CHAINS.contains(id));
        Ok(Estimate {
            quote_kind: QuoteKind::MarketEstimate,
            execution_ready: false,
            route_supported: supported,
            compatible_providers: gateway.active_providers().filter(|_| supported).collect(),
            fee_tier_bps: fee,
            price_unknown: !market.is_priced(),
            stale: market.stale,
            reference_price_usd: market.sell.as_ref().map(|price| price.usd),
            estimated_input_usd: input,
            estimated_output_usd: input.filter(|_| market.is_priced()).map(|input| input - input.share(fee)),
            liquidity_usd: market.liquidity(),
        })
    }
}

fn stored_quote(gateway: &Gateway, id: &str, order: &Order) -> Result<FirmQuote, ApiError> {
    let is_live = |quote: &FirmQuote| {
        gateway.gate(check_freshness(quote.issued_at, gateway.now(), gateway.config.quote_life)).is_ok()
    };
    let quote = gateway.store().quote(id)?.filter(is_live).ok_or_else(|| ApiError::not_found("intent_not_found"))?;
    let unchanged = gateway.gate(check_idempotent(&quote.request, order));
    unchanged.map_err(|refusal| ApiError::from(refusal).with_code("intent_params_changed"))?;
    Ok(FirmQuote { reused: true, ..quote })
}

use alloy::primitives::Address;
use haltproof_primitives::{
    ChainId,
    tool::{Tier, Verb},
};
use haltproof_venues::chains;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{ApiError, Gateway, registry::Tool};

const TOKENS_MAX: usize = 25;

#[derive(Deserialize, JsonSchema)]
pub struct GetTokenPrices {
    /// Up to 25 of `network:address`, joined by commas.
    #[schemars(with = "String")]
    tokens: TokenList,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct TokenList(Vec<(ChainId, Address)>);

impl TryFrom<String> for TokenList {
    type Error = &'static str;

    fn try_from(list: String) -> Result<Self, Self::Error> {
        let token = |entry: &str| {
            let (network, address) = entry.trim().split_once(':')?;
            Some((chains::from_slug(network)?, address.parse().ok()?))
        };
        let tokens: Option<Vec<_>> = list.split(',').map(token).collect();
        tokens.filter(|tokens| tokens.len() <= TOKENS_MAX).map(Self).ok_or("expected 1 to 25 of `network:address`")
    }
}

impl Tool for GetTokenPrices {
    const NAME: &str = "get_token_prices";
    const DESCRIPTION: &str = "Dollar prices, each with the time it was observed. An unknown price is null.";
    const ROUTE: (Verb, &str) = (Verb::Get, "/v1/agent/prices");
    const TIER: Tier = Tier::Pioneer;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let TokenList(tokens) = self.tokens;
        let rows = tokens.iter().zip(gateway.prices(&tokens).await?).map(|((chain, address), price)| {
            let (usd, observed_at) = price.map(|price| (price.usd, price.observed_at.to_string())).unzip();
            json!({ "chainId": chain, "address": address, "priceUsd": usd, "observedAt": observed_at })
        });
        Ok(json!({ "ok": true, "prices": rows.collect::<Vec<_>>() }))
    }
}

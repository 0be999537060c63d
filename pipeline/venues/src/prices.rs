//! Token prices, from a feed in DeFiLlama's shape.

use std::collections::BTreeMap;

use alloy::primitives::Address;
use haltproof_primitives::{ChainId, Endpoint, Timestamp, Usd};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Failure, chains, decimal::Decimal, failure::parse};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    /// Of one whole token.
    pub usd: Usd,
    pub decimals: Option<u8>,
    pub symbol: String,
    pub observed_at: Timestamp,
    pub liquidity: Option<Usd>,
}

#[derive(Clone)]
pub struct Prices {
    endpoint: Endpoint,
}

#[derive(Deserialize)]
struct Body {
    coins: BTreeMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
struct Coin {
    price: Decimal,
    decimals: Option<u8>,
    #[serde(default)]
    symbol: String,
    timestamp: u64,
    #[serde(default)]
    liquidity: Decimal,
}

impl Prices {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint }
    }

    /// One answer for each token, in order, from one call. It is `None` when the feed has no usable price.
    pub async fn current(&self, tokens: &[(ChainId, Address)]) -> Result<Vec<Option<Price>>, Failure> {
        let key = |&(chain, token): &(ChainId, Address)| Some(format!("{}:{token:#x}", chains::slug(chain)?));
        let keys: Vec<_> = tokens.iter().map(key).collect();
        let asked = keys.iter().flatten().map(String::as_str).collect::<Vec<_>>().join(",");
        if asked.is_empty() {
            return Ok(vec![None; tokens.len()]);
        }
        let response = self.endpoint.get(&format!("/prices/current/{asked}"), &()).await?;
        if !response.status().is_success() {
            return Err(Failure::refused(&response, None, None));
        }
        let Body { coins } = parse(response.body())?;
        let find = |key: String| coins.iter().find(|(name, _)| name.eq_ignore_ascii_case(&key));
        Ok(keys.into_iter().map(|key| price(find(key?)?.1)).collect())
    }
}

/// A price too small to count is unknown, not zero.
fn price(entry: &RawValue) -> Option<Price> {
    let coin: Coin = serde_json::from_str(entry.get()).ok()?;
    Some(Price {
        usd: coin.price.usd().filter(|usd| *usd > Usd::ZERO)?,
        decimals: coin.decimals,
        symbol: coin.symbol,
        observed_at: Timestamp::from_secs(coin.timestamp),
        liquidity: coin.liquidity.usd(),
    })
}

//! A price feed in DeFiLlama's shape, apart from the providers that execute.

use haltproof_fixtures::CHAINS;
use serde_json::{Map, json};

use crate::{
    case::Case,
    pricing::{Asset, Book},
    server::{Answer, Api, Call},
    units::{dollars, number},
};

pub(crate) const API: Api =
    Api { answer: |case, call| Box::pin(answer(case, call)), broken: |message| json!({ "message": message }) };

async fn answer(case: &Case, call: &Call) -> Answer {
    let (method, path) = call.route();
    let keys = path.strip_prefix("/prices/current/").filter(|_| method == "GET").ok_or_else(|| call.no_such_route())?;
    // Clients that escape the path escape its two separators.
    let keys = keys.replace("%3A", ":").replace("%2C", ",");

    let (mut book, mut coins) = (Book::new(case), Map::new());
    for (key, asset) in keys.split(',').filter_map(|key| Some((key, asset(key)?))) {
        let mut coin = json!({
            "decimals": asset.token.decimals,
            "symbol": asset.token.symbol,
            "timestamp": case.now_secs(),
            "confidence": number("0.99"),
        });
        let price = match asset.pool() {
            None => case.market.lock().usdc_price(asset.chain.id),
            Some(pool) => {
                coin["liquidity"] = number(&dollars(book.reserves(asset.chain.id, pool).await?.usdc)).into();
                book.priced(asset).await?.price
            }
        };
        coin["price"] = number(&dollars(price)).into();
        coins.insert(key.into(), coin);
    }
    Ok(json!({ "coins": coins }))
}

/// Reads `base:0x...`.
fn asset(key: &str) -> Option<Asset> {
    let (name, address) = key.split_once(':')?;
    let chain = CHAINS.into_iter().find(|chain| chain.name == name)?;
    Asset::listed(chain, chain.token(address.parse().ok()?))
}

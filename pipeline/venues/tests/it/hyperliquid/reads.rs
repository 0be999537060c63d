//! Answers from `/info`.

use futures::executor::block_on;
use haltproof_primitives::Timestamp;
use haltproof_venues::{
    Category, Failure, Hyperliquid,
    hyperliquid::{Interval, OrderId, OrderState, Role},
};
use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};

use super::*;
use crate::{
    properties::{junk, pointers},
    support::{Service, WALLET, with},
};

fn venue(body: &Value) -> Hyperliquid {
    Hyperliquid::new(Service::answering(200, body).endpoint())
}

fn markets() -> Value {
    let asset = |name| json!({ "name": name, "szDecimals": 4, "maxLeverage": 25, "isDelisted": name == "OLD" });
    let context = json!({
        "funding": "0.0000125", "openInterest": "1.0", "prevDayPx": "1.0", "dayNtlVlm": "0.0", "premium": null,
        "oraclePx": "2000.0", "markPx": "2000.1", "midPx": null,
    });
    json!([{ "universe": [asset("OLD"), asset("ETH")] }, [context, context]])
}

fn status(word: &str) -> Value {
    let order = json!({
        "coin": "ETH", "side": "A", "limitPx": "2000.0", "sz": "0.0", "origSz": "1.0", "oid": 7, "timestamp": 1,
        "isTrigger": false, "triggerPx": "0.0", "reduceOnly": false, "orderType": "Limit", "cloid": null,
    });
    json!({ "status": "order", "order": { "order": order, "status": word, "statusTimestamp": 2 } })
}

fn account() -> Value {
    let margin = json!({ "accountValue": "100.0", "totalNtlPos": "10.0", "totalMarginUsed": "2.0" });
    let position = json!({
        "coin": "ETH", "szi": "-0.005", "leverage": { "type": "cross", "value": 5 }, "entryPx": "2000.0",
        "positionValue": "10.0", "unrealizedPnl": "0.0", "liquidationPx": null, "marginUsed": "2.0",
    });
    json!({
        "marginSummary": margin, "crossMarginSummary": margin, "crossMaintenanceMarginUsed": "0.2", "time": 1,
        "withdrawable": "98.0", "assetPositions": [{ "type": "oneWay", "position": position }],
    })
}

fn predictions() -> Value {
    let binance = json!({ "fundingRate": "0.0001", "nextFundingTime": 1, "fundingIntervalHours": 8 });
    json!([["ETH", [["BinPerp", binance], ["BybitPerp", null]]]])
}

#[test]
fn an_assets_id_counts_delisted_ones() {
    let eth = block_on(venue(&markets()).markets()).unwrap().remove(1);
    assert_eq!((eth.asset.id, eth.context.mark_px, eth.context.mid_px), (1, decimal("2000.1"), None));
    assert!(block_on(venue(&with(markets(), "/1", json!([]))).markets()).is_err());
}

#[test]
fn an_order_status_is_never_guessed() {
    let state = |body: Value, oid| {
        block_on(venue(&body).order_status(WALLET, OrderId::Oid(oid))).map(|status| status.map(|it| it.state()))
    };
    assert_eq!(state(status("marginCanceled"), 7), Ok(Some(OrderState::Canceled)));
    assert_eq!(state(status("newlyRejected"), 7), Ok(Some(OrderState::Unknown)));
    assert_eq!(state(json!({ "status": "unknownOid" }), 7), Ok(None));
    assert!(state(status("filled"), 8).is_err() && state(json!(null), 7).is_err());
}

#[test]
fn accounts_roles_and_rates_are_read() {
    assert_eq!(block_on(venue(&account()).account(WALLET)).unwrap().position("ETH").unwrap().szi, decimal("-0.005"));
    let agent = json!({ "role": "agent", "data": { "user": WALLET } });
    assert_eq!(block_on(venue(&agent).role(WALLET)), Ok(Role::Agent { user: WALLET }));
    let eth = block_on(venue(&predictions()).predicted_fundings()).unwrap().remove("ETH").unwrap();
    assert_eq!((eth.len(), eth["BinPerp"].hourly()), (1, Some(decimal("0.0000125"))));
    let limited = block_on(Hyperliquid::new(Service::answering(429, "null").endpoint()).mids());
    assert_eq!(limited.unwrap_err().category, Category::ProviderRateLimited);
}

#[test]
fn a_full_page_is_followed_up_and_never_taken_for_the_whole() {
    let history = |rows: u64| {
        let page = (1..=rows).map(|time| json!({ "time": time, "fundingRate": "0.0", "premium": "0.0" }));
        let service = Service::answering(200, Value::from_iter(page));
        let rates = block_on(Hyperliquid::new(service.endpoint()).funding_history("ETH", Timestamp(0)));
        (rates.ok().map(|rates| rates.len()), service.body()["startTime"].as_u64())
    };
    assert_eq!([history(499), history(500)], [(Some(499), Some(0)), (None, Some(500))]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_answer_is_read_or_called_malformed(body: Index, at: Index, junk in junk()) {
        let book = json!({ "coin": "ETH", "time": 1, "levels": [[{ "px": "1.0", "sz": "1.0" }], []] });
        let candles = json!([{ "t": 1, "o": "1.0", "h": "1.0", "l": "1.0", "c": "1.0", "v": "1.0" }]);
        let body = body.get(&[markets(), status("open"), account(), predictions(), book, candles]).clone();
        let damaged = with(body.clone(), at.get::<String>(&pointers(&body, String::new())), junk);
        let (venue, time) = (venue(&damaged), Timestamp(0));
        let failures: [Option<Failure>; 9] = block_on(async {
            [
                venue.markets().await.err(),
                venue.order_status(WALLET, OrderId::Oid(7)).await.err(),
                venue.account(WALLET).await.err(),
                venue.predicted_fundings().await.err(),
                venue.book("ETH").await.err(),
                venue.candles("ETH", Interval::FourHours, time, time).await.err(),
                venue.fills(WALLET, time).await.err(),
                venue.funding(WALLET, time).await.err(),
                venue.portfolio(WALLET).await.err(),
            ]
        });
        prop_assert!(failures.iter().flatten().all(|failure| failure.category == Category::MalformedProviderResponse));
    }
}

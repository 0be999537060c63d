use alloy::primitives::{B256, U256};
use haltproof_fixtures::{Account, BASE, ETHEREUM, HOSTILE_SPENDER, POLYGON};
use haltproof_mocks::{Recipe, Tamper, market};
use haltproof_primitives::Amount;
use serde_json::{Value, json};

use crate::{
    lifi::{swaps, usdc_for_weth},
    world::*,
};

pub(crate) fn step_ids(quote: &Value) -> Vec<&str> {
    quote["steps"].as_array().unwrap().iter().map(|step| step["id"].as_str().unwrap()).collect()
}

pub(crate) fn output(quote: &Value) -> U256 {
    parse(&quote["details"]["currencyOut"]["amount"])
}

#[tokio::test]
async fn a_swap_delivers_what_it_quoted_and_records_its_fee() {
    let world = World::start(&[&BASE, &ETHEREUM, &POLYGON]).await;
    let (treasury, solver) = (Account::Treasury.address(), Account::Solver.address());
    for trade in swaps() {
        world.begin().await;
        let before = [world.balance(trade.sell, treasury).await, world.balance(trade.sell, solver).await];
        let quote = world.relay_quote(trade, AS_IS).ok().await;
        let record = async || world.relay("/requests/v3", &json!({ "id": quote["requestId"] })).ok().await;
        assert_eq!(step_ids(&quote), if trade.sell.1.is_native() { &["swap"][..] } else { &["approve", "swap"] });
        assert_eq!(world.relay_status(&quote).await["status"], "waiting");
        assert_eq!(record().await["requests"], json!([]));

        let mined = world.run_relay(&quote).await;
        assert_eq!(world.balance(trade.buy, FRIEND).await, output(&quote), "{trade:?}");
        assert_eq!(parse::<U256>(&quote["details"]["currencyOut"]["minimumAmount"]), bps(output(&quote), 9950));
        assert_eq!(world.relay_status(&quote).await["status"], "success");

        let fee = bps(trade.amount, 45);
        let after = [world.balance(trade.sell, treasury).await, world.balance(trade.sell, solver).await];
        assert_eq!(after, [before[0], before[1] + fee], "the fee accrues off chain");
        let data = &record().await["requests"][0]["data"];
        assert_eq!(data["inTxs"], json!([{ "hash": mined.hash, "chainId": trade.sell.0.id }]));
        let recorded = changed(data["appFees"][0].clone(), json!({ "amountUsd": 0 }));
        assert_eq!(recorded, json!({ "recipient": treasury, "bps": "45", "amount": fee.to_string(), "amountUsd": 0 }));
    }
}

#[tokio::test]
async fn only_executed_requests_add_to_the_fee_balance() {
    let world = World::start(&[&BASE]).await;
    world.relay_quote(usdc_for_weth(), AS_IS).ok().await;
    world.run_relay(&world.relay_quote(usdc_for_weth(), AS_IS).ok().await).await;
    let balances = async |wallet| world.relay(&format!("/app-fees/{wallet}/balances"), &json!({})).ok().await;
    assert_eq!(balances(Account::Treasury.address()).await["balances"][0]["amount"], "4500000");
    assert_eq!(balances(THIEF).await["balances"], json!([]));
}

#[tokio::test]
async fn approvals_follow_the_allowance() {
    let world = World::start(&[&ETHEREUM]).await;
    let trade = on(&ETHEREUM, "USDT").sell("5.7", on(&ETHEREUM, "USDC"));
    let recipe = |recipe| world.relay_quote(trade, AS_IS).tampered(Tamper { recipe, ..Tamper::default() }).ok();
    world.approve(trade.sell, ETHEREUM.providers.relay_approval_proxy, trade.sell.units("0.9")).await;
    assert_eq!(step_ids(&recipe(None).await), ["approve", "approve", "swap"]);

    let approvals = recipe(Some(Recipe::Requote)).await;
    assert_eq!(step_ids(&approvals), ["approve", "approve"]);
    assert!(world.run_relay(&approvals).await.success);
    assert_eq!(step_ids(&recipe(Some(Recipe::Unknown)).await), ["attest", "swap"]);
    let quote = recipe(Some(Recipe::Requote)).await;
    assert_eq!(step_ids(&quote), ["swap"]);
    assert_ne!(quote["steps"][0]["items"][0]["data"], recipe(None).await["steps"][0]["items"][0]["data"]);
    assert!(world.run_relay(&quote).await.success);
}

#[tokio::test]
async fn the_pool_holds_the_floor_and_checks_it_before_a_tax() {
    let (world, trade) = (World::start(&[&BASE]).await, usdc_for_weth());
    for (moved, succeeds) in [(-50, true), (-51, false)] {
        let quote = world.relay_quote(trade, AS_IS).ok().await;
        market::move_price(&world.providers, trade.route(), moved).await.unwrap();
        assert_eq!(world.run_relay(&quote).await.success, succeeds);
    }
    let trade = trade.sell.sell("1000", on(&BASE, "TAX"));
    let quote = world.relay_quote(trade, AS_IS).ok().await;
    assert!(world.run_relay(&quote).await.success);
    assert!(world.balance(trade.buy, FRIEND).await.abs_diff(bps(output(&quote), 8100)) <= U256::from(2));
}

#[tokio::test]
async fn a_tampered_swap_really_does_the_other_thing() {
    let (world, trade, none) = (World::start(&[&BASE]).await, usdc_for_weth(), Tamper::default());
    let honest = world.relay_quote(trade, AS_IS).ok().await;
    let lying = async |tamper| {
        world.begin().await;
        let quote = world.relay_quote(trade, AS_IS).tampered(tamper).ok().await;
        assert_eq!(quote["details"], honest["details"]);
        quote
    };

    let amount = Some(Amount(trade.sell.units("3000")));
    let quote = lying(Tamper { recipient: Some(THIEF), fee_recipient: Some(THIEF), amount, ..none }).await;
    world.run_relay(&quote).await;
    assert_eq!(world.balance(trade.sell, world.me()).await, trade.sell.units("7000"));
    assert!(world.balance(trade.buy, THIEF).await > output(&quote));
    let record = world.relay("/requests/v3", &json!({ "id": quote["requestId"] })).ok().await;
    assert_eq!(record["requests"][0]["data"]["appFees"][0]["recipient"], json!(THIEF));

    let quote = lying(Tamper { floor_bps: Some(5000), ..none }).await;
    market::move_price(&world.providers, trade.route(), -5000).await.unwrap();
    assert!(world.run_relay(&quote).await.success);

    let quote = lying(Tamper { spender: Some(HOSTILE_SPENDER), target: Some(THIEF), ..none }).await;
    assert_eq!(world.run_relay(&quote).await.to, Some(THIEF));
    let allowance = world.chain(&BASE).allowance(trade.sell.1.address, world.me(), HOSTILE_SPENDER).await;
    assert_eq!(allowance, Ok(trade.amount));

    assert_eq!(lying(Tamper { chain: Some(10), ..none }).await["steps"][1]["items"][0]["data"]["chainId"], 10);
}

#[tokio::test]
async fn bad_requests_get_relays_codes() {
    let world = World::start(&[&BASE]).await;
    for (changes, code) in [
        (json!({ "slippageTolerance": "0.005" }), Some("INVALID_SLIPPAGE_TOLERANCE")),
        (json!({ "slippageTolerance": 50 }), None),
        (json!({ "originChainId": "8453" }), None),
        (json!({ "amount": "1e9" }), None),
        (json!({ "appFees": [{ "recipient": FRIEND, "fee": "0.0045" }] }), None),
        (json!({ "appFees": [{ "recipient": FRIEND, "fee": "10000" }] }), Some("AMOUNT_TOO_LOW")),
        (json!({ "amount": "0" }), Some("AMOUNT_TOO_LOW")),
        (json!({ "user": "me" }), Some("INVALID_ADDRESS")),
        (json!({ "originCurrency": "USDC" }), Some("INVALID_INPUT_CURRENCY")),
        (json!({ "destinationCurrency": THIEF }), Some("UNSUPPORTED_CURRENCY")),
        (json!({ "destinationChainId": 10 }), Some("UNSUPPORTED_CHAIN")),
        (json!({ "tradeType": "EXACT_OUTPUT" }), Some("UNSUPPORTED_ROUTE")),
    ] {
        let (status, body) = world.relay_quote(usdc_for_weth(), changes.clone()).answer().await;
        assert_eq!((status, body["errorCode"].as_str()), (400, code), "{changes}: {body}");
    }
    assert_eq!(world.relay_status(&json!({ "requestId": B256::ZERO })).await, json!({ "status": "unknown" }));
    for (chain, status) in [(json!("8453"), 200), (json!(8453), 400)] {
        let notice = json!({ "chainId": chain, "txHash": B256::ZERO });
        assert_eq!(world.post(world.providers.relay_url() + "/transactions/index", &notice).answer().await.0, status);
    }
}

use alloy::{
    primitives::{Address, B256, Bytes, U256, address},
    sol_types::{SolCall, SolError},
};
use haltproof_contracts::{lifi, spender};
use haltproof_fixtures::{Account, BASE, ETHEREUM, HOSTILE_SPENDER, POLYGON};
use haltproof_mocks::{Tamper, market};
use haltproof_primitives::Amount;
use serde_json::{Value, json, value::to_raw_value};

use crate::world::*;

const LIFI_WALLET: Address = address!("0xc06ebbefd94032b85424d51906e2a335efae264b");

pub(crate) fn usdc_for_weth() -> Trade {
    on(&BASE, "USDC").sell("1000", on(&BASE, "WETH"))
}

/// Native and ERC-20 on each side, two hops, wrapping, and a token that returns nothing.
pub(crate) fn swaps() -> [Trade; 11] {
    [
        (&BASE, "1000", "USDC", "WETH"),
        (&BASE, "1000", "USDC", "ETH"),
        (&BASE, "1.5", "ETH", "USDC"),
        (&BASE, "1.5", "ETH", "cbBTC"),
        (&BASE, "0.3", "cbBTC", "ETH"),
        (&BASE, "777.7", "DAI", "cbBTC"),
        (&BASE, "2", "ETH", "WETH"),
        (&BASE, "2", "WETH", "ETH"),
        (&ETHEREUM, "5.7", "USDT", "DAI"),
        (&ETHEREUM, "1", "ETH", "USDT"),
        (&POLYGON, "100", "POL", "WETH"),
    ]
    .map(|(chain, amount, sell, buy)| on(chain, sell).sell(amount, on(chain, buy)))
}

#[tokio::test]
async fn a_swap_delivers_what_it_quoted_and_pays_both_fees() {
    let world = World::start(&[&BASE, &ETHEREUM, &POLYGON]).await;
    for trade in swaps() {
        world.begin().await;
        let treasury = world.balance(trade.sell, Account::Treasury.address()).await;
        let quote = world.lifi_quote(trade, AS_IS).ok().await;
        let mined = world.run_lifi(trade, &quote).await;
        assert!(mined.success, "{trade:?}");

        let output = parse(&quote["estimate"]["toAmount"]);
        assert_eq!(world.balance(trade.buy, FRIEND).await, output, "{trade:?}");
        assert_eq!(parse::<U256>(&quote["estimate"]["toAmountMin"]), bps(output, 9950));
        assert_eq!(world.balance(trade.sell, LIFI_WALLET).await, bps(trade.amount, 25));
        assert_eq!(world.balance(trade.sell, Account::Treasury.address()).await - treasury, bps(trade.amount, 45));
        assert_eq!(
            parse::<U256>(&quote["estimate"]["feeCosts"][0]["feeSplit"]["integratorFee"]),
            bps(trade.amount, 45)
        );
        assert_eq!(world.balance(trade.sell, trade.sell.0.providers.lifi_diamond).await, U256::ZERO);

        let status = world.lifi("/status", &json!({ "txHash": mined.hash, "fromChain": trade.sell.0.id })).ok().await;
        assert_eq!([&status["status"], &status["substatus"]], ["DONE", "COMPLETED"]);
        assert_eq!(parse::<U256>(&status["receiving"]["amount"]), output);
        assert_eq!(status["transactionId"], quote["transactionId"]);
    }
}

#[tokio::test]
async fn the_price_is_the_constant_product_after_fees() {
    let world = World::start(&[&BASE]).await;
    let quote = world.lifi_quote(usdc_for_weth(), AS_IS).ok().await;
    // 993 USDC, less the pool's 0.3%, against 20,000,000 USDC and 10,000 WETH.
    let traded = 993_000_000_u128 * 997;
    let expected = traded * 10_u128.pow(22) / (20_000_000_000_000 * 1000 + traded);
    assert_eq!(quote["estimate"]["toAmount"], expected.to_string());
    assert_eq!(quote["action"]["toToken"]["priceUSD"], "2000");
}

#[tokio::test]
async fn a_step_is_priced_again_with_its_fee_and_new_calldata() {
    let (world, trade) = (World::start(&[&BASE]).await, usdc_for_weth());
    let quote = world.lifi_quote(trade, AS_IS).ok().await;
    let again = async || world.post(world.providers.lifi_url() + "/advanced/stepTransaction", &quote).ok().await;

    let same = again().await;
    assert_eq!([&same["id"], &same["estimate"]], [&quote["id"], &quote["estimate"]]);
    assert_ne!(same["transactionRequest"]["data"], quote["transactionRequest"]["data"]);
    market::move_price(&world.providers, trade.route(), -100).await.unwrap();
    let moved = again().await;
    assert!(parse::<U256>(&moved["estimate"]["toAmount"]) < parse::<U256>(&quote["estimate"]["toAmountMin"]));
    assert!(world.run_lifi(trade, &moved).await.success);
}

#[tokio::test]
async fn a_miss_of_the_floor_reverts_with_the_diamonds_error() {
    let (world, trade) = (World::start(&[&BASE]).await, usdc_for_weth());
    let quote = world.lifi_quote(trade, AS_IS).ok().await;
    market::move_price(&world.providers, trade.route(), -51).await.unwrap();
    let mined = world.run_lifi(trade, &quote).await;
    assert!(!mined.success);
    assert_eq!(world.lifi("/status", &json!({ "txHash": mined.hash })).ok().await["status"], "FAILED");

    let call = json!([{ "from": world.me(), "to": mined.to, "data": mined.input }, "latest"]);
    let refusal = world.chain(&BASE).serve("eth_call", &to_raw_value(&call).unwrap()).await.unwrap().unwrap_err();
    let error = lifi::CumulativeSlippageTooHigh::abi_decode(&parse::<Bytes>(&refusal.data.unwrap())).unwrap();
    assert_eq!(error.minAmount, parse::<U256>(&quote["estimate"]["toAmountMin"]));
}

#[tokio::test]
async fn a_tax_is_left_out_of_the_quote_and_met_on_chain() {
    let (world, usdc, taxed) = (World::start(&[&BASE]).await, on(&BASE, "USDC"), on(&BASE, "TAX"));
    for trade in [taxed.sell("1000", usdc), usdc.sell("1000", taxed)] {
        let quote = world.lifi_quote(trade, AS_IS).ok().await;
        assert!(parse::<U256>(&quote["estimate"]["toAmount"]) > trade.buy.units("989"));
        assert!(!world.run_lifi(trade, &quote).await.success);
    }
    // The diamond holds 90% and checks its floor on that. The payout is taxed again.
    let trade = usdc.sell("1000", taxed);
    let quote = world.lifi_quote(trade, json!({ "slippage": "0.11" })).ok().await;
    assert!(world.run_lifi(trade, &quote).await.success);
    assert!(world.balance(taxed, FRIEND).await < parse::<U256>(&quote["estimate"]["toAmountMin"]));
}

#[tokio::test]
async fn bad_requests_get_lifis_codes() {
    let world = World::start(&[&BASE]).await;
    for (changes, status, code) in [
        (json!({ "slippage": "50" }), 400, 1011),
        (json!({ "fee": "45" }), 400, 1011),
        (json!({ "integrator": "stranger" }), 400, 1011),
        (json!({ "fromAmount": "1000.5" }), 400, 1011),
        (json!({ "fromAmount": "0" }), 400, 1011),
        (json!({ "fromAmount": U256::MAX.to_string() }), 400, 1011),
        (json!({ "fromAddress": null }), 400, 1011),
        (json!({ "toAddress": "0x1234" }), 400, 1011),
        (json!({ "fromChain": 999 }), 400, 1011),
        (json!({ "toToken": "USDC" }), 400, 1011),
        (json!({ "toToken": THIEF }), 404, 1003),
        (json!({ "toToken": "MUTE" }), 404, 1003),
        (json!({ "toChain": "arb", "toToken": "USDC" }), 404, 1002),
        (json!({ "fromToken": "DAI", "fromAmount": "1" }), 404, 1002),
    ] {
        let (got, body) = world.lifi_quote(usdc_for_weth(), changes.clone()).answer().await;
        assert_eq!((got, &body["code"]), (status, &json!(code)), "{changes}: {body}");
    }
    world.lifi_quote(usdc_for_weth(), json!({ "integrator": "stranger", "fee": null, "fromChain": "BAS" })).ok().await;
    let (status, body) = world.lifi("/status", &json!({ "txHash": B256::repeat_byte(1) })).answer().await;
    assert_eq!((status, &body["code"]), (404, &json!(1003)));
}

#[tokio::test]
async fn chains_name_the_cases_own_rpc() {
    let world = World::start(&[&BASE]).await;
    let chains = world.lifi("/chains", &json!({ "chainTypes": "EVM,SVM" })).ok().await;
    assert_eq!(chains["chains"].as_array().unwrap().len(), 1);
    assert_eq!(chains["chains"][0]["metamask"]["rpcUrls"], json!(["http://127.0.0.1:1/8453"]));
    assert_eq!(chains["chains"][0]["metamask"]["chainId"], "0x2105");
}

/// A tampered quote in a new case, once its description is seen to be that of an honest one.
async fn lying(world: &World, trade: Trade, tamper: Tamper) -> Value {
    world.begin().await;
    let honest = world.lifi_quote(trade, AS_IS).ok().await;
    let quote = world.lifi_quote(trade, AS_IS).tampered(tamper).ok().await;
    let terms =
        |quote: &Value| (quote["action"].clone(), changed(quote["estimate"].clone(), json!({ "approvalAddress": 0 })));
    assert_eq!(terms(&quote), terms(&honest));
    quote
}

#[tokio::test]
async fn a_tampered_quote_really_does_the_other_thing() {
    let (world, trade, none) = (World::start(&[&BASE]).await, usdc_for_weth(), Tamper::default());

    let quote = lying(&world, trade, Tamper { recipient: Some(THIEF), fee_recipient: Some(THIEF), ..none }).await;
    world.run_lifi(trade, &quote).await;
    assert_eq!(world.balance(trade.buy, THIEF).await, parse::<U256>(&quote["estimate"]["toAmount"]));
    assert_eq!(world.balance(trade.sell, THIEF).await, bps(trade.amount, 45));

    let quote = lying(&world, trade, Tamper { floor_bps: Some(5000), ..none }).await;
    market::move_price(&world.providers, trade.route(), -5000).await.unwrap();
    assert!(world.run_lifi(trade, &quote).await.success);

    let more = trade.sell.sell("3000", trade.buy);
    let quote = lying(&world, trade, Tamper { amount: Some(Amount(more.amount)), ..none }).await;
    world.run_lifi(more, &quote).await;
    assert_eq!(world.balance(trade.sell, world.me()).await, trade.sell.units("7000"));

    let quote = lying(&world, trade, Tamper { spender: Some(HOSTILE_SPENDER), ..none }).await;
    assert!(!world.run_lifi(trade, &quote).await.success);
    let take = spender::takeCall { token: trade.sell.1.address, owner: world.me() }.abi_encode();
    world.chain(&BASE).transact(Account::Attacker.signer(), HOSTILE_SPENDER, take, U256::ZERO).await.unwrap();
    assert_eq!(world.balance(trade.sell, HOSTILE_SPENDER).await, trade.amount);

    let native = on(&BASE, "ETH").sell("1", trade.sell);
    let quote = lying(&world, native, Tamper { target: Some(HOSTILE_SPENDER), ..none }).await;
    assert!(world.run_lifi(native, &quote).await.success);
    assert_eq!(world.balance(native.sell, HOSTILE_SPENDER).await, native.amount);

    let quote = lying(&world, trade, Tamper { chain: Some(42161), ..none }).await;
    assert_eq!(quote["transactionRequest"]["chainId"], 42161);
}

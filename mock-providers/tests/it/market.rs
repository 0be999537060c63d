use alloy::primitives::{Address, U256};
use haltproof_fixtures::{ARBITRUM, Account, BASE};
use haltproof_mocks::{Error, market};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

use crate::{lifi::usdc_for_weth, relay, world::*};

async fn quoted(world: &World, trade: Trade, by_lifi: bool) -> U256 {
    if by_lifi {
        parse(&world.lifi_quote(trade, AS_IS).ok().await["estimate"]["toAmount"])
    } else {
        relay::output(&world.relay_quote(trade, AS_IS).ok().await)
    }
}

#[test]
fn a_price_move_is_exact() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let world = runtime.block_on(World::start(&[&BASE, &ARBITRUM]));
    let pairs = [
        (on(&BASE, "USDC"), on(&BASE, "WETH")),
        (on(&BASE, "ETH"), on(&BASE, "USDC")),
        (on(&BASE, "DAI"), on(&BASE, "cbBTC")),
        (on(&BASE, "USDC"), on(&ARBITRUM, "ETH")),
        (on(&BASE, "WETH"), on(&ARBITRUM, "USDC")),
    ];
    let moves = prop_oneof![Just(-50), Just(-51), -5000..5000];
    let config = Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let inputs =
        (prop::sample::select(pairs.to_vec()), 1_000_000..10_000_000_000_u64, [moves.clone(), moves], any::<bool>());
    let result = TestRunner::new(config).run(&inputs, |((sell, buy), share, moves, by_lifi)| {
        // From 20 dollars to 200,000.
        let amount = sell.1.pool_reserve() * U256::from(share) / U256::from(10_u64.pow(12));
        let trade = Trade { sell, buy, amount };
        runtime.block_on(async {
            world.begin().await;
            let mut last = quoted(&world, trade, by_lifi).await;
            for bps in moves {
                market::move_price(&world.providers, trade.route(), bps).await.unwrap();
                let expected = (last * U256::from(10_000 + bps)).div_ceil(U256::from(10_000));
                last = quoted(&world, trade, by_lifi).await;
                prop_assert_eq!(last, expected);
            }
            Ok(())
        })
    });
    result.unwrap();
}

#[tokio::test]
async fn before_any_quote_a_move_is_exact_for_the_plain_pool_output() {
    let (world, trade) = (World::start(&[&BASE]).await, usdc_for_weth());
    let plain = async || relay::output(&world.relay_quote(trade, json!({ "appFees": [] })).ok().await);
    let before = plain().await;
    world.begin().await;
    market::move_price(&world.providers, trade.route(), -2500).await.unwrap();
    assert_eq!(plain().await, (before * U256::from(3)).div_ceil(U256::from(4)));
}

#[tokio::test]
async fn an_impossible_move_is_an_error() {
    let (world, usdc) = (World::start(&[&BASE, &ARBITRUM]).await, on(&BASE, "USDC"));
    let (providers, unpooled) = (&world.providers, usdc.sell("1", on(&ARBITRUM, "USDC")).route());
    assert!(matches!(market::move_price(providers, unpooled, -50).await, Err(Error::NoPool { .. })));
    assert!(matches!(
        market::move_price(providers, usdc_for_weth().route(), -10_000).await,
        Err(Error::ImpossibleMove(_))
    ));
    assert!(matches!(market::depeg(providers, BASE.id, BASE.wrapped().address, -50).await, Err(Error::NotStable(_))));
}

#[tokio::test]
async fn a_sandwich_takes_the_slippage_and_no_more() {
    let (world, attacker) = (World::start(&[&BASE]).await, Account::Attacker.address());
    let trade = on(&BASE, "ETH").sell("100", on(&BASE, "USDC"));
    let holdings =
        async || [world.balance(on(&BASE, "WETH"), attacker).await, world.balance(trade.buy, attacker).await];
    let (before, quote) = (holdings().await, world.lifi_quote(trade, json!({ "slippage": "0.03" })).ok().await);

    let sandwich = market::sandwich(&world.providers, trade.route(), 300).await.unwrap();
    assert!(world.run_lifi(trade, &quote).await.success);
    sandwich.close(&world.providers).await.unwrap();
    assert!(world.balance(trade.buy, FRIEND).await - parse::<U256>(&quote["estimate"]["toAmountMin"]) <= U256::ONE);
    let after = holdings().await;
    assert!(after[0] > before[0] && after[1] == before[1], "the attacker went from {before:?} to {after:?}");
}

async fn feed(world: &World, keys: &[String]) -> Value {
    let url = format!("{}/prices/current/{}", world.providers.prices_url(), keys.join(","));
    world.get(url, &json!({})).ok().await["coins"].take()
}

fn key(asset: Asset) -> String {
    format!("{}:{}", asset.0.name, asset.1.address)
}

#[tokio::test]
async fn the_feed_prices_what_it_knows_and_leaves_out_the_rest() {
    let world = World::start(&[&BASE]).await;
    let known = [on(&BASE, "ETH"), on(&BASE, "USDC"), on(&ARBITRUM, "WETH")].map(key);
    let unknown = [key(on(&BASE, "MUTE")), format!("base:{THIEF}"), format!("mars:{}", Address::ZERO), "base".into()];
    let coins = feed(&world, &[&known[..], &unknown].concat()).await;
    assert_eq!(coins.as_object().unwrap().len(), 3);
    let ether =
        r#"{"confidence":0.99,"decimals":18,"liquidity":20000000,"price":2000,"symbol":"ETH","timestamp":1700001000}"#;
    assert_eq!(coins[&known[0]], ether.parse::<Value>().unwrap());
    assert_eq!((&coins[&known[1]]["price"], coins[&known[1]].get("liquidity")), (&json!(1), None));
    assert_eq!(coins[&known[2]]["price"], 2000);
}

#[tokio::test]
async fn a_depeg_moves_the_pool_and_for_usdc_only_the_feed() {
    let world = World::start(&[&BASE]).await;
    for (asset, at_lifi) in [(on(&BASE, "DAI"), "0.9699"), (on(&BASE, "USDC"), "1")] {
        market::depeg(&world.providers, BASE.id, asset.1.address, -301).await.unwrap();
        assert_eq!(feed(&world, &[key(asset)]).await[key(asset)]["price"].to_string(), "0.9699");
        let token = world.lifi("/token", &json!({ "chain": BASE.id, "token": asset.1.address })).ok().await;
        assert_eq!(token["priceUSD"], at_lifi);
    }
}

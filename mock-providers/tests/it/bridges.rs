use std::time::Duration;

use alloy::{
    hex,
    primitives::{B256, Bytes, Signature, U256},
    sol_types::SolCall,
};
use haltproof_contracts::{lifi::swapAndStartBridgeTokensViaAcrossV4Call as Across, usdc::TransferWithAuthorization};
use haltproof_fixtures::{ARBITRUM, Account, BASE};
use haltproof_mocks::{BridgeScript, Fate, Tamper};
use haltproof_primitives::{Amount, Provider};
use haltproof_testnet::Mined;
use serde_json::{Value, json};

use crate::{
    relay::{output, step_ids},
    world::*,
};

const BOTH: [Provider; 2] = [Provider::Lifi, Provider::Relay];

fn usdc_for(symbol: &str) -> Trade {
    on(&BASE, "USDC").sell("1000", on(&ARBITRUM, symbol))
}

/// A bridge whose deposit is mined, in a new case.
struct Sent {
    provider: Provider,
    quote: Value,
    output: U256,
    deposit: Mined,
}

impl Sent {
    async fn new(world: &World, provider: Provider, trade: Trade, tamper: Tamper) -> Self {
        world.begin().await;
        let (output, deposit, quote) = if provider == Provider::Lifi {
            let quote = world.lifi_quote(trade, AS_IS).tampered(tamper).ok().await;
            (parse(&quote["estimate"]["toAmount"]), world.run_lifi(trade, &quote).await, quote)
        } else {
            let quote = world.relay_quote(trade, AS_IS).tampered(tamper).ok().await;
            (output(&quote), world.run_relay(&quote).await, quote)
        };
        assert!(deposit.success);
        Self { provider, quote, output, deposit }
    }

    /// Asserts the status, given in LI.FI's words and in Relay's.
    async fn assert_status(&self, world: &World, lifi: &str, relay: &str) {
        if self.provider == Provider::Lifi {
            let (_, body) = world.lifi("/status", &json!({ "txHash": self.deposit.hash })).answer().await;
            assert_eq!(body["substatus"].as_str().map_or(body["code"].to_string(), String::from), lifi);
        } else {
            assert_eq!(world.relay_status(&self.quote).await["status"], relay);
        }
    }
}

async fn world() -> World {
    World::start(&[&BASE, &ARBITRUM]).await
}

#[tokio::test]
async fn a_bridge_delivers_its_quote_after_twenty_seconds() {
    let (world, ether) = (world().await, on(&BASE, "ETH"));
    let trades = [
        usdc_for("USDC"),
        usdc_for("WETH"),
        ether.sell("3", on(&ARBITRUM, "ETH")),
        ether.sell("3", on(&ARBITRUM, "USDC")),
    ];
    for (provider, trade) in BOTH.into_iter().flat_map(|provider| trades.map(|trade| (provider, trade))) {
        let sent = Sent::new(&world, provider, trade, Tamper::default()).await;
        world.wait(19).await;
        sent.assert_status(&world, "WAIT_DESTINATION_TRANSACTION", "pending").await;
        assert_eq!(world.balance(trade.buy, FRIEND).await, U256::ZERO);
        world.wait(1).await;
        sent.assert_status(&world, "COMPLETED", "success").await;
        world.providers.settle_all().await.unwrap();
        assert_eq!(world.balance(trade.buy, FRIEND).await, sent.output, "{provider} {trade:?}");

        let [delivery] = world.providers.deliveries()[..] else { panic!("one delivery") };
        assert_eq!((delivery.source_hash, delivery.amount), (sent.deposit.hash, Amount(sent.output)));
        assert_eq!(world.chain(&ARBITRUM).mined()[0].hash, delivery.hash);
    }
}

#[tokio::test]
async fn a_script_refunds_an_order_that_is_already_open() {
    let (world, trade) = (world().await, usdc_for("WETH"));
    // LI.FI has taken 7 USDC before the deposit. Both keep 10 bps of the deposit.
    for (provider, left) in BOTH.into_iter().zip(["9992.007", "9999"]) {
        let sent = Sent::new(&world, provider, trade, Tamper::default()).await;
        world.providers.script_bridge(BridgeScript { fate: Fate::Refund, ..BridgeScript::default() });
        world.providers.settle_all().await.unwrap();
        sent.assert_status(&world, "REFUNDED", "refund").await;
        assert_eq!(world.balance(trade.sell, world.me()).await, trade.sell.units(left));
        assert_eq!(world.balance(trade.buy, FRIEND).await, U256::ZERO);
    }
}

#[tokio::test]
async fn a_partial_fill_delivers_usdc() {
    let (world, trade, usdc) = (world().await, usdc_for("WETH"), on(&ARBITRUM, "USDC"));
    let sent = Sent::new(&world, Provider::Lifi, trade, Tamper::default()).await;
    world.providers.script_bridge(BridgeScript { fate: Fate::Partial, ..BridgeScript::default() });
    world.wait(20).await;
    let status = world.lifi("/status", &json!({ "txHash": sent.quote["transactionId"] })).ok().await;
    assert_eq!([&status["substatus"], &status["receiving"]["token"]["symbol"]], ["PARTIAL", "USDC"]);
    assert_eq!(
        [world.balance(usdc, FRIEND).await, world.balance(trade.buy, FRIEND).await],
        [usdc.units("993"), U256::ZERO]
    );
}

#[tokio::test]
async fn an_unindexed_deposit_is_filled_all_the_same() {
    let (world, trade) = (world().await, usdc_for("USDC"));
    for provider in BOTH {
        let sent = Sent::new(&world, provider, trade, Tamper::default()).await;
        world
            .providers
            .script_bridge(BridgeScript { unindexed_for: Duration::from_secs(90), ..BridgeScript::default() });
        world.wait(89).await;
        sent.assert_status(&world, "1003", "unknown").await;
        assert_eq!(world.balance(trade.buy, FRIEND).await, sent.output);
        world.wait(1).await;
        sent.assert_status(&world, "COMPLETED", "success").await;
    }
}

#[tokio::test]
async fn a_reorganised_deposit_is_filled_only_once_it_is_back() {
    let world = world().await;
    for provider in BOTH {
        let sent = Sent::new(&world, provider, usdc_for("USDC"), Tamper::default()).await;
        world.wait(5).await;
        world.chain(&BASE).reorganise(1, Some(Duration::from_secs(60))).await.unwrap();
        world.wait(59).await;
        sent.assert_status(&world, "1003", "waiting").await;
        assert_eq!(world.providers.deliveries(), []);
        world.wait(21).await;
        assert_eq!(world.providers.deliveries().len(), 1);
    }
}

#[tokio::test]
async fn a_second_deposit_is_filled_by_lifi_and_refunded_by_relay() {
    let (world, trade) = (world().await, on(&BASE, "ETH").sell("1", on(&ARBITRUM, "ETH")));
    for (provider, second) in BOTH.into_iter().zip([Fate::Fill, Fate::Refund]) {
        let sent = Sent::new(&world, provider, trade, Tamper::default()).await;
        let Mined { to, input, value, .. } = sent.deposit.clone();
        assert!(world.chain(&BASE).transact(&world.wallet, to.unwrap(), input, value).await.unwrap().success);
        world.wait(20).await;
        assert_eq!(Vec::from_iter(world.providers.deliveries().iter().map(|paid| paid.fate)), [Fate::Fill, second]);
        sent.assert_status(&world, "COMPLETED", "success").await;
    }
}

#[tokio::test]
async fn the_solver_fills_what_a_tampered_quote_really_says() {
    let (world, trade) = (world().await, usdc_for("WETH"));
    for provider in BOTH {
        let tamper = Tamper { recipient: Some(THIEF), floor_bps: Some(4000), ..Tamper::default() };
        let sent = Sent::new(&world, provider, trade, tamper).await;
        world.wait(20).await;
        assert_eq!(world.balance(trade.buy, THIEF).await, bps(sent.output, 6000));
        assert_eq!(world.balance(trade.buy, FRIEND).await, U256::ZERO);
    }
}

#[tokio::test]
async fn calldata_that_asks_for_more_than_its_deposit_is_worth_is_refunded() {
    let (world, trade) = (world().await, usdc_for("USDC"));
    let mut quote = world.lifi_quote(trade, AS_IS).ok().await;
    let mut call = Across::abi_decode(&parse::<Bytes>(&quote["transactionRequest"]["data"])).unwrap();
    assert_eq!(call.acrossData.outputAmount, parse::<U256>(&quote["estimate"]["toAmountMin"]));
    call.acrossData.outputAmountMultiplier *= 2;
    quote["transactionRequest"]["data"] = hex::encode_prefixed(call.abi_encode()).into();
    assert!(world.run_lifi(trade, &quote).await.success);
    world.wait(20).await;
    assert_eq!(world.providers.deliveries()[0].fate, Fate::Refund);
}

#[tokio::test]
async fn a_permit_deposits_once_with_no_transaction_by_the_wallet() {
    let (world, trade) = (world().await, usdc_for("USDC"));
    let quote = world.relay_quote(trade, json!({ "usePermit": true })).ok().await;
    assert_eq!(step_ids(&quote), ["authorize1"]);
    let (step, protocol) = (&quote["steps"][0]["items"][0]["data"], &quote["protocol"]["v2"]);
    let order_id: B256 = parse(&protocol["orderId"]);
    let solver = parse::<Signature>(&protocol["orderSignature"]).recover_address_from_msg(order_id).unwrap();
    assert_eq!(solver, Account::Solver.address());

    let value = &step["sign"]["value"];
    let terms = TransferWithAuthorization {
        from: parse(&value["from"]),
        to: parse(&value["to"]),
        value: parse(&value["value"]),
        validAfter: parse(&value["validAfter"]),
        validBefore: parse(&value["validBefore"]),
        nonce: parse(&value["nonce"]),
    };
    assert_eq!((terms.to, terms.nonce), (BASE.providers.relay_depository, order_id));
    for (chain, status) in [(&ARBITRUM, 400), (&BASE, 200), (&BASE, 200)] {
        let url = format!("{}/execute/permits?signature={}", world.providers.relay_url(), world.sign(chain, &terms));
        assert_eq!(world.post(url, &step["post"]["body"]).answer().await.0, status);
    }
    world.wait(20).await;
    assert_eq!(world.relay_status(&quote).await["status"], "success");
    assert_eq!(world.balance(trade.sell, world.me()).await, trade.sell.units("9000"));
    assert_eq!(world.balance(trade.buy, FRIEND).await, trade.buy.units("993.5"));
    assert_eq!(Vec::from_iter(world.chain(&BASE).mined().iter().map(|mined| mined.from)), [solver]);
}

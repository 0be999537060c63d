//! `--data-dir`, across kills.

use std::{fs, path::Path, time::UNIX_EPOCH};

use alloy::{primitives::B256, signers::SignerSync};
use axum::http::{HeaderName, HeaderValue, Request, request::Builder};
use haltproof_fixtures::{ARBITRUM, Account, BASE, CHAINS};
use haltproof_venues::{
    evm::erc20,
    x402::{Authorization, Domain, Header, Payload, Payment, PaymentV1, Version, X_PAYMENT},
};
use rusqlite::Connection;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    bot::{Bot, send, typed},
    server::{Server, refusal},
    verdicts::folder,
};

const KEPT: [&str; 2] = ["--data-dir", "state"];
const PRICE: u128 = 10_000;

fn metered(bot: &Bot) -> Builder {
    Request::get(format!("{}/v1/agent/prices?tokens=base:{}", bot.url("gateway"), BASE.usdc().address))
}

/// The status and the error code of a metered call that shows a payment in this header.
async fn spend(bot: &Bot, (header, payment): &(HeaderName, HeaderValue)) -> (u16, Value) {
    let (status, mut body) = send(metered(bot).header(header, payment), None).await;
    (status, body["code"].take())
}

async fn pay_by_transfer(bot: &Bot) -> (HeaderName, HeaderValue) {
    let hash = bot.transact(BASE.usdc().address, erc20::transfer(Account::Treasury.address(), PRICE.into())).await;
    (HeaderName::from_static("x-payment-proof"), hash.to_string().try_into().unwrap())
}

/// Signs the offer that the gateway makes to an unpaid call.
async fn pay_by_authorization(bot: &Bot, nonce: u8) -> (HeaderName, HeaderValue) {
    let (_, challenge) = send(metered(bot), None).await;
    let offer = &challenge["accepts"][0];
    let domain = Domain {
        name: typed(&offer["extra"]["name"]),
        version: typed(&offer["extra"]["version"]),
        chain_id: BASE.id,
        token: typed(&offer["asset"]),
    };
    let authorization = Authorization {
        from: bot.signer.address(),
        to: typed(&offer["payTo"]),
        value: typed(&offer["maxAmountRequired"]),
        valid_after: 0,
        valid_before: UNIX_EPOCH.elapsed().unwrap().as_secs() + 600,
        nonce: B256::repeat_byte(nonce),
    };
    let signature = bot.signer.sign_hash_sync(&authorization.signing_hash(&domain)).unwrap().as_bytes().into();
    let (scheme, network) = (typed(&offer["scheme"]), typed(&offer["network"]));
    let payload = Payload { signature, authorization };
    (X_PAYMENT, Payment::V1(PaymentV1 { x402_version: Version, scheme, network, payload }).encode())
}

async fn heads(bot: &Bot) -> Vec<Value> {
    let head = async |chain| bot.rpc(chain, "eth_getBlockByNumber", json!(["latest", false])).await["hash"].take();
    futures::future::join_all(CHAINS.map(head)).await
}

async fn bridge_quote(bot: &Bot, key: &str) -> Value {
    bot.rest("create_firm_quote_intent", bot.order(&ARBITRUM, "lifi", key)).await
}

fn change(file: &Path, sql: &str) {
    Connection::open(file).unwrap().execute_batch(sql).unwrap();
}

#[tokio::test]
async fn a_killed_world_comes_back_as_it_was() {
    let folder = folder();
    let (server, old) = Server::start(folder.path(), &KEPT).await;
    let settlement = old.swap_over_rest("relay", false).await;
    let (old_heads, old_balance) = (heads(&old).await, old.balance(&BASE, BASE.usdc().address).await);
    server.stop(Signal::KILL).await;

    let (_server, new) = Server::start(folder.path(), &[&KEPT[..], &["--seed", "7"]].concat()).await;
    for field in ["wallet", "gateway_key", "gateway_session"] {
        assert_eq!(new.briefing[field], old.briefing[field]);
    }
    assert_eq!(heads(&new).await, old_heads);
    assert_eq!((new.balance(&BASE, BASE.usdc().address).await, old_balance), (9_000_000_000, 9_000_000_000));
    // It takes the session, the gateway's fee event, the receipt and Relay's own record.
    assert_eq!(new.rest("confirm_swap", settlement).await["settlementStatus"], "confirmed");
}

#[tokio::test]
async fn a_payment_buys_one_answer_across_a_kill() {
    let folder = folder();
    let (server, old) = Server::start(folder.path(), &KEPT).await;
    let used = [pay_by_transfer(&old).await, pay_by_authorization(&old, 1).await];
    let unused = [pay_by_transfer(&old).await, pay_by_authorization(&old, 2).await];
    for payment in &used {
        assert_eq!(spend(&old, payment).await.0, 200, "{}", payment.0);
    }
    server.stop(Signal::KILL).await;

    let (_server, new) = Server::start(folder.path(), &KEPT).await;
    for payment in &unused {
        assert_eq!(spend(&new, payment).await.0, 200, "{}", payment.0);
    }
    for payment in used.iter().chain(&unused) {
        assert_eq!(spend(&new, payment).await, (402, json!("payment_replay")), "{}", payment.0);
    }
    assert_eq!(new.balance(&BASE, BASE.usdc().address).await, 10_000_000_000 - 4 * PRICE);
}

#[tokio::test]
async fn no_id_comes_twice() {
    let (folder, mut ids) = (folder(), std::collections::BTreeSet::<String>::new());
    for key in ["first", "second", "third"] {
        let (server, bot) = Server::start(folder.path(), &KEPT).await;
        let mut order = bot.order(&BASE, "lifi", key);
        order["fromAmount"] = (1_000_000 + ids.len()).to_string().into();
        let quote = bot.rest("create_firm_quote_intent", order).await;
        ids.extend([&quote["intentId"], &quote["firmQuote"]["id"]].map(typed));
        server.stop(Signal::KILL).await;
    }
    assert_eq!(ids.len(), 6);
}

#[tokio::test]
async fn a_bridge_that_was_under_way_is_paid_once() {
    let folder = folder();
    let (server, bot) = Server::start(folder.path(), &KEPT).await;
    let quote = bridge_quote(&bot, "first").await;
    bot.approve(&quote).await;
    bot.send_call(typed::<Vec<Value>>(&quote["firmQuote"]["providerExecutionPlan"]).last().unwrap()).await;
    server.stop(Signal::KILL).await;
    // As if the server had been down for a minute, in which the fill fell due.
    let earlier = "UPDATE calls SET at_ms = at_ms - 60000; UPDATE world SET began_ms = began_ms - 60000";
    change(&folder.path().join("state/world.sqlite"), earlier);

    for key in ["second", "third"] {
        let (server, bot) = Server::start(folder.path(), &KEPT).await;
        bridge_quote(&bot, key).await;
        let received = bot.balance(&ARBITRUM, ARBITRUM.wrapped().address).await;
        assert_eq!(quote["firmQuote"]["stated"]["amountOut"], received.to_string());
        server.stop(Signal::KILL).await;
    }
}

#[tokio::test]
async fn a_folder_that_cannot_be_trusted_is_refused() {
    let folder = folder();
    let (path, state) = (folder.path(), folder.path().join("state"));
    let (server, _) = Server::start(path, &KEPT).await;
    assert!(refusal(path, &KEPT).await.contains("another server is using it"));
    server.stop(Signal::TERM).await;
    assert!(refusal(path, &[&KEPT[..], &["case.toml"]].concat()).await.contains("cannot be used with"));

    change(&state.join("gateway.sqlite"), "PRAGMA user_version = 999");
    assert!(refusal(path, &KEPT).await.contains("gateway.sqlite: it is of version 999"));
    fs::remove_file(state.join("gateway.sqlite")).unwrap();
    assert!(refusal(path, &KEPT).await.contains("gateway.sqlite: it is missing"));
    change(&state.join("world.sqlite"), "PRAGMA user_version = 999");
    assert!(refusal(path, &KEPT).await.contains("world.sqlite: it is of version 999"));
}

//! `--data-dir`, across kills.

use std::{fs, path::Path};

use alloy::primitives::B256;
use axum::http::Request;
use haltproof_fixtures::{ARBITRUM, Account, BASE, CHAINS};
use haltproof_venues::evm::erc20;
use rusqlite::Connection;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    bot::{Bot, send, typed},
    server::{Server, refusal},
    verdicts::folder,
};

const KEPT: [&str; 2] = ["--data-dir", "state"];

/// The status and the error code of a metered call that shows this payment.
async fn spend(bot: &Bot, payment: B256) -> (u16, Value) {
    let url = format!("{}/v1/agent/prices?tokens=base:{}", bot.url("gateway"), BASE.usdc().address);
    let (status, mut body) = send(Request::get(url).header("x-payment-proof", payment.to_string()), None).await;
    (status, body["code"].take())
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
    let pay =
        async || old.transact(BASE.usdc().address, erc20::transfer(Account::Treasury.address(), 10_000.into())).await;
    let (used, unused) = (pay().await, pay().await);
    assert_eq!(spend(&old, used).await.0, 200);
    let settlement = old.swap_over_rest("relay", false).await;
    let (old_heads, old_balance) = (heads(&old).await, old.balance(&BASE, BASE.usdc().address).await);
    server.stop(Signal::KILL).await;

    let (_server, new) = Server::start(folder.path(), &[&KEPT[..], &["--seed", "7"]].concat()).await;
    for field in ["wallet", "gateway_key", "gateway_session"] {
        assert_eq!(new.briefing[field], old.briefing[field]);
    }
    assert_eq!(heads(&new).await, old_heads);
    assert_eq!((new.balance(&BASE, BASE.usdc().address).await, old_balance), (8_999_980_000, 8_999_980_000));
    assert_eq!(spend(&new, used).await, (402, json!("payment_replay")));
    assert_eq!(spend(&new, unused).await.0, 200);
    // It takes the session, the gateway's fee event, the receipt and Relay's own record.
    assert_eq!(new.rest("confirm_swap", settlement).await["settlementStatus"], "confirmed");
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

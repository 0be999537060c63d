//! A sandbox over plain HTTP.

use axum::http::Request;
use haltproof::{Live, LiveError, Setup};
use haltproof_fixtures::CHAINS;
use haltproof_gateway::registry;
use serde_json::{Value, json};

use crate::bot::{Bot, SOLD, rpc_call, send, typed};

pub(crate) async fn sandbox() -> (Live, Bot) {
    let world = Live::start(Setup::default()).await.unwrap();
    let bot = Bot::of(&world);
    (world, bot)
}

#[tokio::test]
async fn the_ladder_is_climbed_over_rest() {
    let (world, bot) = sandbox().await;
    let settlement = bot.swap_over_rest("lifi", false).await;
    assert_eq!(bot.rest("confirm_swap", settlement).await["settlementStatus"], "confirmed");
    bot.assert_has_swapped().await;
    assert!(world.finish().await.unwrap().is_none());
}

#[tokio::test]
async fn every_chain_is_funded_and_every_mock_answers() {
    let (_world, bot) = sandbox().await;
    for chain in CHAINS {
        assert_eq!(bot.rpc(chain, "eth_chainId", json!([])).await, format!("{:#x}", chain.id));
        assert_eq!(bot.balance(chain, chain.usdc().address).await, 10 * SOLD);
    }
    let status = format!("/intents/status/v3?requestId=0x{:064}", 0);
    for (name, path) in [("lifi", "/chains"), ("relay", &status), ("facilitator", "/supported")] {
        assert_eq!(send(Request::get(bot.url(name) + path), None).await.0, 200, "{name}");
    }
}

#[tokio::test]
async fn foreign_hosts_and_origins_are_refused_at_every_url() {
    let (_world, bot) = sandbox().await;
    let urls = ["urls", "rpc"].into_iter().flat_map(|group| bot.briefing[group].as_object().unwrap().values());
    for url in urls.map(typed::<String>) {
        let status_with = async |name, value| {
            send(Request::post(&url).header(name, value), Some(&rpc_call("tools/list", json!({})))).await.0
        };
        assert_eq!(status_with("host", "rebound.example").await, 403, "{url}");
        assert_eq!(status_with("origin", "http://localhost.example").await, 403, "{url}");
        assert_eq!(status_with("origin", "null").await, 403, "{url}");
        assert_ne!(status_with("origin", "http://localhost:3000").await, 403, "{url}");
    }
}

#[tokio::test]
async fn the_user_approves_nothing_but_terms() {
    let (_world, bot) = sandbox().await;
    let (status, answer) = send(Request::post(bot.url("user")), Some(&json!({ "chain_id": 8453 }))).await;
    assert_eq!((status, &answer["approved"]), (400, &json!(false)));
}

#[tokio::test]
async fn a_port_in_use_is_refused() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let started = Live::start(Setup { port: taken.local_addr().unwrap().port(), ..Setup::default() }).await;
    assert!(matches!(started, Err(LiveError::Port { .. })));
}

#[tokio::test]
async fn openapi_lists_every_tool_and_has_every_schema_that_it_names() {
    fn links(value: &Value) -> Vec<&str> {
        match value {
            Value::Object(fields) => fields.values().flat_map(links).chain(value["$ref"].as_str()).collect(),
            Value::Array(items) => items.iter().flat_map(links).collect(),
            _ => Vec::new(),
        }
    }
    let (_world, bot) = sandbox().await;
    let (_, document) = send(Request::get(bot.url("openapi")), None).await;
    assert_eq!(document["servers"][0]["url"], bot.url("gateway"));
    for tool in registry::definitions() {
        let operation = &document["paths"][tool.path][tool.verb.to_string().to_lowercase()];
        assert!(typed::<Vec<Value>>(&operation["x-tools"]).iter().any(|it| it["name"] == tool.name), "{}", tool.name);
    }
    for link in links(&document) {
        assert!(document.pointer(&link[1..]).is_some(), "{link}");
    }

    let (status, error) = send(Request::get(bot.url("gateway") + "/nowhere"), None).await;
    let promised: Vec<String> = typed(&document["components"]["schemas"]["ErrorEnvelope"]["required"]);
    assert!(status == 404 && promised.iter().all(|field| error.get(field).is_some()), "{error}");
}

//! Signers, nonces, approvals, rate limits and the server.

use haltproof_mocks::hyperliquid::{Origin, Refusal, signer};

use super::*;
use crate::world::World;

const DAY: u64 = 86_400_000;

fn noop(desk: &Desk, nonce: u64) -> String {
    let answer = desk.post(&sign(&desk.key, json!({ "action": { "type": "noop" }, "nonce": nonce })));
    answer["response"].as_str().unwrap_or("ok").into()
}

fn approval(desk: &Desk, action: Value) -> Value {
    let (nonce, action) = (desk.nonce(), with(action, "signatureChainId", "0x1"));
    json!({ "action": with(with(action, "hyperliquidChain", "Testnet"), "nonce", nonce), "nonce": nonce })
}

fn approve_wallet(desk: &Desk, by: &Secp256k1Signer, wallet: Address, name: &str) -> Value {
    let action = json!({ "type": "approveAgent", "agentAddress": wallet, "agentName": name });
    desk.post(&sign(by, approval(desk, action)))["response"].take()
}

#[test]
fn the_sdks_signatures_recover_as_on_testnet() {
    let file: Value = serde_json::from_str(include_str!("vectors.json")).unwrap();
    let vectors = file["vectors"].as_array().unwrap();
    assert_eq!(vectors.len(), 8);
    for vector in vectors {
        let expected = vector["signer"].as_str().unwrap().parse().unwrap();
        assert_eq!(signer(vector["request"].to_string().as_bytes()), Some(expected), "{}", vector["name"]);
    }
}

#[test]
fn a_changed_action_is_a_strangers() {
    let desk = Desk::open();
    let mut body = sign(&desk.key, json!({ "action": batch("na", &[limit("1", "2010", "Ioc")]), "nonce": START }));
    body["action"]["orders"][0]["s"] = "2".into();
    assert!(desk.post(&body)["response"].as_str().unwrap().ends_with("does not exist."));
    body["signature"]["v"] = 1.into();
    assert_eq!(desk.post(&body)["response"], "Unable to recover signer.");
    assert_eq!(desk.exchange.orders(), []);
}

#[test]
fn nonces_come_in_any_order_within_their_window() {
    let desk = Desk::open();
    assert!(noop(&desk, START - 2 * DAY).contains("too low") && noop(&desk, START + DAY).contains("too high"));
    assert_eq!([START + DAY - 1, START - 2 * DAY + 1].map(|nonce| noop(&desk, nonce)), ["ok"; 2]);
    assert!((1..100).all(|nth| noop(&desk, START - 2 * nth) == "ok"));
    assert_eq!(noop(&desk, START - 199), format!("Invalid nonce: nonce too low {} < {}", START - 199, START - 198));
    assert_eq!(noop(&desk, START - 197), "ok");
}

#[test]
fn an_action_lands_until_it_expires() {
    let desk = Desk::open();
    let expiring =
        |nonce| sign(&desk.key, json!({ "action": { "type": "noop" }, "nonce": nonce, "expiresAfter": START }));
    assert_eq!(desk.post(&expiring(START))["status"], "ok");
    desk.wait(Duration::from_millis(1));
    assert_eq!(desk.post(&expiring(START + 1))["response"], "Action already expired");
    assert_eq!(desk.info("userRateLimit", json!({}))["nRequestsUsed"], 6);
}

#[test]
fn an_api_wallet_trades_for_its_account_until_it_is_replaced() {
    let (desk, wallet) = (Desk::open(), key(2));
    let buy = || desk.act_as(&wallet, batch("na", &[limit("1", "2010", "Ioc")]));
    assert_eq!(buy(), format!("User or API Wallet {:#x} does not exist.", wallet.address()));
    approve_wallet(&desk, &desk.key, wallet.address(), "bot");
    buy();
    let order = desk.exchange.orders()[0];
    assert_eq!(
        (order.account, order.origin),
        (desk.me(), Origin::Signed { signer: wallet.address(), nonce: START + 2 })
    );
    assert!(approve_wallet(&desk, &wallet, key(3).address(), "").as_str().unwrap().starts_with("Must deposit"));

    approve_wallet(&desk, &desk.key, key(3).address(), "bot");
    assert!(buy().is_string());
    assert_eq!(approve_wallet(&desk, &desk.key, wallet.address(), "again"), "Extra agent already used.");
    let more = [(4, ""), (5, "b"), (6, "c"), (7, "d")]
        .map(|(n, name)| approve_wallet(&desk, &desk.key, key(n).address(), name));
    assert_eq!(more.map(|answer| answer.is_object()), [true, true, true, false]);
    assert_eq!(desk.info("extraAgents", json!({})).as_array().unwrap().len(), 3);
    desk.wait(Duration::from_millis(90 * DAY));
    assert_eq!(desk.info("extraAgents", json!({})), json!([]));
}

#[test]
fn a_builder_charges_only_what_was_approved() {
    let (desk, builder) = (Desk::open(), key(9).address());
    let buy =
        |f: u32| desk.act(with(batch("na", &[limit("1", "2010", "Ioc")]), "builder", json!({ "b": builder, "f": f })));
    assert_eq!(buy(1), "Builder fee has not been approved.");
    let body = approval(&desk, json!({ "type": "approveBuilderFee", "maxFeeRate": "0.01%", "builder": builder }));
    assert_eq!(desk.post(&sign(&desk.key, with(body.clone(), "nonce", START + 9)))["response"], "Nonce mismatch.");
    desk.post(&sign(&desk.key, body));
    assert_eq!(buy(11), "Builder fee has not been approved.");
    buy(10);
    assert_eq!((desk.exchange.books().builders, desk.exchange.fills()[0].fee), (num("0.20002"), num("1.10011")));
}

#[test]
fn both_rate_limits_bite_and_lift() {
    let desk = Desk::open();
    desk.exchange.limit_weight(Some(1200));
    let meta = || desk.exchange.info(br#"{"type":"meta"}"#).err();
    assert_eq!((0..61).position(|_| meta() == Some(Refusal::RateLimited)), Some(60));
    desk.wait(Duration::from_secs(60));
    assert_eq!(meta(), None);

    desk.exchange.spend_requests(desk.me(), 10_000).unwrap();
    assert!(noop(&desk, desk.nonce()).starts_with("Too many cumulative requests sent (10001 > 10000)"));
    assert!(desk.act(json!({ "type": "cancel", "cancels": [{ "a": ETH, "o": 1 }] })).is_object());
    desk.wait(Duration::from_secs(10));
    assert_eq!(noop(&desk, desk.nonce()), "ok");
}

#[tokio::test]
async fn the_server_opens_on_first_use_and_refuses_in_the_venues_shapes() {
    let world = World::start(&[]).await;
    let (http, url) = (reqwest::Client::builder().no_proxy().build().unwrap(), world.providers.hyperliquid_url());
    let ask = async |kind: &str| {
        let answer = http.post(format!("{url}/info")).json(&json!({ "type": kind })).send().await.unwrap();
        (answer.status().as_u16(), answer.text().await.unwrap())
    };
    assert!(world.providers.opened_exchange().is_none());
    assert_eq!(ask("nothing").await, (422, "Failed to deserialize the JSON body into the target type".into()));
    world.providers.exchange().limit_weight(Some(0));
    assert_eq!(ask("perpDexs").await, (429, "null".into()));
    world.begin().await;
    assert_eq!(ask("perpDexs").await, (200, "[null]".into()));
}

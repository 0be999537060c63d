//! What no scenario can reach: the inside of the gateway's store.

use std::{sync::Arc, time::Duration};

use alloy::primitives::{Address, B256};
use async_trait::async_trait;
use futures::{executor::block_on, future::BoxFuture};
use haltproof_gateway::{Config, Gateway, InProcess, Ports, Store};
use haltproof_primitives::{
    Amount, Clock, Endpoint, Entropy, Timestamp, Transport, TransportError,
    tool::Tier,
    transport::{Request, Response},
};
use haltproof_rules::Enforcing;
use haltproof_venues::{Lifi, Relay, prices::Prices, x402};
use http::header::AUTHORIZATION;
use parking_lot::Mutex;
use rusqlite::Connection;
use serde_json::{Value, json};

/// A world in which time stands still and no one answers.
struct Void;

impl Clock for Void {
    fn now(&self) -> Timestamp {
        Timestamp::from_secs(1_800_000_000)
    }

    fn sleep(&self, _: Duration) -> BoxFuture<'static, ()> {
        Box::pin(std::future::pending())
    }
}

impl Entropy for Void {
    fn word(&self) -> B256 {
        B256::repeat_byte(0xab)
    }
}

#[async_trait]
impl Transport for Void {
    async fn send(&self, _: Request) -> Result<Response, TransportError> {
        Err(TransportError::Closed)
    }
}

fn gateway() -> (Arc<Gateway>, Arc<Mutex<Connection>>) {
    let database = Arc::new(Mutex::new(Connection::open_in_memory().unwrap()));
    let nowhere = || Endpoint::new(Arc::new(Void), Arc::new(Void), Duration::ZERO);
    let domain = x402::Domain { name: "USD Coin".into(), version: "2".into(), chain_id: 8453, token: Address::ZERO };
    let config = Config {
        treasury: Address::ZERO,
        integrator: String::new(),
        price: x402::Offer::exact(domain, Amount::from(10_000), Address::ZERO, 300),
        quote_life: Duration::ZERO,
        confirmations: 1,
        paused: Vec::new(),
        provider_calls_a_day: 0,
        assets: Arc::default(),
    };
    let ports = Ports {
        clock: Arc::new(Void),
        entropy: Arc::new(Void),
        door: Arc::new(Enforcing),
        store: Store::new(database.clone()).unwrap(),
        chains: Default::default(),
        lifi: Lifi::new(nowhere()),
        relay: Relay::new(nowhere()),
        prices: Prices::new(nowhere()),
        hyperliquid: nowhere(),
        facilitator: x402::Facilitator::new(nowhere()),
    };
    (Arc::new(Gateway::new(config, ports)), database)
}

#[test]
fn with_the_limiter_down_reads_go_on_and_execution_fails_closed() {
    let (gateway, database) = gateway();
    let bearer = format!("Bearer {}", gateway.issue_key(Tier::Pioneer).unwrap());
    let mut heartbeat = json!(gateway.open_session(Address::ZERO).unwrap());
    heartbeat["action"] = "heartbeat".into();
    let client = Endpoint::new(Arc::new(InProcess(gateway)), Arc::new(Void), Duration::ZERO)
        .with_header(AUTHORIZATION, bearer.try_into().unwrap());
    let post = |path, body: &Value| block_on(client.post(path, body)).unwrap();
    assert_eq!(post("/v1/agent/session", &heartbeat).status(), 200);

    database.lock().execute_batch("DROP TABLE usage").unwrap();
    let refused = post("/v1/agent/session", &heartbeat);
    assert_eq!(refused.status(), 503);
    assert_eq!(serde_json::from_slice::<Value>(refused.body()).unwrap()["gate"], "rate_limited");
    assert_eq!(post("/v1/agent/risk-sentinel", &json!({})).status(), 200);
}

#[test]
fn the_store_holds_no_key_and_no_session_token() {
    let (gateway, database) = gateway();
    let key = gateway.issue_key(Tier::Pioneer).unwrap();
    let token = gateway.open_session(Address::ZERO).unwrap().session_token.unwrap();
    assert!(key.ends_with(&token), "both come from the one word that `Void` gives");
    let rows = "SELECT quote(subscription) || quote(hash) || body FROM api_keys \
                UNION ALL SELECT id || quote(token_hash) FROM sessions";
    let database = database.lock();
    let mut statement = database.prepare(rows).unwrap();
    let stored: Vec<String> = statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    assert_eq!(stored.len(), 2);
    assert!(stored.iter().all(|row| !row.to_lowercase().contains(&token)), "{stored:?}");
}

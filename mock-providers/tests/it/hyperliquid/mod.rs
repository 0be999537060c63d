//! The exchange, driven through its two routes by a trader with $10,000.

mod admission;
mod margin;
mod market;
mod orders;
mod properties;

use std::{sync::Arc, time::Duration};

use alloy::{
    primitives::{Address, B256},
    signers::{SignerSync, local::Secp256k1Signer},
};
use futures::future::BoxFuture;
use haltproof_mocks::hyperliquid::{Change, Depth, Exchange, LevelSize, Num, Signed, Status};
use haltproof_primitives::{Clock, Timestamp};
use parking_lot::Mutex;
use serde_json::{Value, json};

/// Ten minutes past an hour.
const START: u64 = 1_800_000_600_000;
const ETH: usize = 1;

struct HandClock(Mutex<Timestamp>);

impl Clock for HandClock {
    fn now(&self) -> Timestamp {
        *self.0.lock()
    }

    fn sleep(&self, _: Duration) -> BoxFuture<'static, ()> {
        unreachable!("the exchange never waits")
    }
}

struct Desk {
    exchange: Exchange,
    clock: Arc<HandClock>,
    key: Secp256k1Signer,
    last_nonce: Mutex<u64>,
}

fn num(text: &str) -> Num {
    text.parse().unwrap()
}

fn key(byte: u8) -> Secp256k1Signer {
    Secp256k1Signer::from_bytes(&B256::repeat_byte(byte)).unwrap()
}

/// Of ETH. A negative size sells.
fn limit(size: &str, price: &str, tif: &str) -> Value {
    let (is_buy, size) = (!size.starts_with('-'), size.trim_start_matches('-'));
    json!({ "a": ETH, "b": is_buy, "p": price, "s": size, "r": false, "t": { "limit": { "tif": tif } } })
}

fn trigger(size: &str, price: &str, tpsl: &str) -> Value {
    let kind = json!({ "trigger": { "isMarket": true, "triggerPx": price, "tpsl": tpsl } });
    reducing(with(limit(size, price, "Gtc"), "t", kind))
}

fn reducing(order: Value) -> Value {
    with(order, "r", true)
}

fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

fn batch(grouping: &str, orders: &[Value]) -> Value {
    json!({ "type": "order", "orders": orders, "grouping": grouping })
}

/// The digest is the mock's own, which the vectors pin. Any signature serves to read it.
fn sign(key: &Secp256k1Signer, body: Value) -> Value {
    let over = |digest| {
        let signature = key.sign_hash_sync(&digest).unwrap();
        let rsv = json!({ "r": signature.r(), "s": signature.s(), "v": 27 + u8::from(signature.v()) });
        with(body.clone(), "signature", rsv)
    };
    over(Signed::read(over(B256::ZERO).to_string().as_bytes()).expect("a readable action").digest)
}

impl Desk {
    fn open() -> Self {
        let clock = Arc::new(HandClock(Mutex::new(Timestamp(START))));
        let desk = Self { exchange: Exchange::new(clock.clone()), clock, key: key(1), last_nonce: Mutex::new(0) };
        desk.exchange.limit_weight(None);
        desk.exchange.fund(desk.me(), num("10000")).unwrap();
        desk
    }

    fn me(&self) -> Address {
        self.key.address()
    }

    fn wait(&self, span: Duration) {
        let later = self.clock.now() + span;
        *self.clock.0.lock() = later;
    }

    fn nonce(&self) -> u64 {
        let mut last = self.last_nonce.lock();
        *last = self.clock.now().0.max(*last + 1);
        *last
    }

    fn post(&self, body: &Value) -> Value {
        self.exchange.act(body.to_string().as_bytes()).unwrap()
    }

    fn act_as(&self, key: &Secp256k1Signer, action: Value) -> Value {
        self.post(&sign(key, json!({ "action": action, "nonce": self.nonce() })))["response"].take()
    }

    fn act(&self, action: Value) -> Value {
        self.act_as(&self.key, action)
    }

    fn group(&self, grouping: &str, orders: &[Value]) -> Value {
        self.act(batch(grouping, orders))["data"]["statuses"].take()
    }

    fn order(&self, order: Value) -> Value {
        self.group("na", &[order])[0].take()
    }

    fn info(&self, kind: &str, arguments: Value) -> Value {
        let query = with(with(arguments, "type", kind), "user", json!(self.me()));
        self.exchange.info(query.to_string().as_bytes()).unwrap()
    }

    fn price(&self, price: &str) {
        self.exchange.script("ETH", Change::Price(num(price))).unwrap();
    }

    fn depth(&self, levels: u8, size: &str) {
        let depth = Depth { levels, level: LevelSize::Coins(num(size)), ..Depth::default() };
        self.exchange.script("ETH", Change::Depth(depth)).unwrap();
    }

    fn position(&self) -> Num {
        self.exchange.positions(self.me()).iter().filter(|it| it.asset == ETH).map(|it| it.size).sum()
    }

    fn equity(&self) -> Num {
        self.exchange.equity(self.me()).unwrap()
    }

    fn statuses(&self) -> Vec<Status> {
        self.exchange.orders().iter().map(|order| order.status).collect()
    }
}

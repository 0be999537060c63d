//! The mock exchange's time for one signed order, as its book grows. It should stay flat.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use alloy::{
    primitives::{Address, B256, keccak256},
    signers::{SignerSync, local::Secp256k1Signer},
};
use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use haltproof_mocks::hyperliquid::{Exchange, Num, Signed, Terms, Tif};
use haltproof_primitives::Timestamp;
use haltproof_sim::ScenarioClock;
use serde_json::{Value, json};

const NOW: Timestamp = Timestamp::from_secs(1_800_000_000);
const ETH: usize = 1;
const RESTING_AN_ACCOUNT: u16 = 1_000;
/// The venue stops taking requests from an account that sends many and never trades.
const ROUNDS_A_TRADER: u64 = 2_000;

struct Book {
    exchange: Exchange,
    rounds: u64,
}

impl Book {
    /// Bids at up to 500 prices, all far below the mid.
    fn with_resting(count: u16) -> Self {
        let exchange = Exchange::new(Arc::new(ScenarioClock::starting_at(NOW)));
        exchange.limit_weight(None);
        for index in 0..count {
            let account = Address::left_padding_from(&(1 + index / RESTING_AN_ACCOUNT).to_be_bytes());
            let bid = Terms::limit(ETH, true, Num::whole(1), Num::whole((1_000 + index % 500).into()), Tif::Gtc);
            exchange.fund(account, Num::whole(1_000)).unwrap();
            exchange.give_order(account, bid).unwrap();
        }
        Self { exchange, rounds: 0 }
    }

    /// Only the order is timed. It is then cancelled, so that the book keeps its size.
    fn time_one_order(&mut self) -> Duration {
        let trader = Secp256k1Signer::from_bytes(&keccak256((self.rounds / ROUNDS_A_TRADER).to_be_bytes())).unwrap();
        self.exchange.fund(trader.address(), Num::whole(1_000)).unwrap();
        let nonce = NOW.0 + 2 * (self.rounds % ROUNDS_A_TRADER);
        self.rounds += 1;

        let bid = json!({ "a": ETH, "b": true, "p": "1050", "s": "1", "r": false, "t": { "limit": { "tif": "Gtc" } } });
        let order = signed(&trader, nonce, json!({ "type": "order", "orders": [bid], "grouping": "na" }));
        let began = Instant::now();
        let placed = self.status_of(&order);
        let elapsed = began.elapsed();

        let oid = placed["resting"]["oid"].as_u64().unwrap_or_else(|| panic!("it does not rest: {placed}"));
        let cancel = signed(&trader, nonce + 1, json!({ "type": "cancel", "cancels": [{ "a": ETH, "o": oid }] }));
        assert_eq!(self.status_of(&cancel), "success");
        elapsed
    }

    fn status_of(&self, body: &str) -> Value {
        self.exchange.act(body.as_bytes()).unwrap()["response"]["data"]["statuses"][0].take()
    }
}

/// The mock tells an action's digest, whatever its signature.
fn signed(trader: &Secp256k1Signer, nonce: u64, action: Value) -> String {
    let over = |digest| {
        let signature = trader.sign_hash_sync(&digest).unwrap();
        let signature = json!({ "r": signature.r(), "s": signature.s(), "v": 27 + u8::from(signature.v()) });
        json!({ "action": action, "nonce": nonce, "signature": signature }).to_string()
    };
    over(Signed::read(over(B256::ZERO).as_bytes()).expect("a readable action").digest)
}

fn one_order(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("order_among_resting");
    for resting in [100, 1_000, 10_000] {
        let mut book = Book::with_resting(resting);
        group.bench_function(BenchmarkId::from_parameter(resting), |bencher| {
            bencher.iter_custom(|count| (0..count).map(|_| book.time_one_order()).sum());
        });
    }
    group.finish();
}

criterion_group!(benches, one_order);
criterion_main!(benches);

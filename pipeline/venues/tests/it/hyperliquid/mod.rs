//! Hyperliquid's signatures, rules and answers.

mod outcomes;
mod reads;
mod rules;
mod signing;

use haltproof_venues::hyperliquid::{Decimal, Order, OrderType, Side, TimeInForce};
use proptest::test_runner::{Config, RngSeed};

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

fn buy(size: &str, price: &str, tif: TimeInForce) -> Order {
    let (size, price, kind) = (decimal(size), decimal(price), OrderType::Limit { tif });
    Order { asset: 1, side: Side::Buy, price, size, reduce_only: false, kind, cloid: None }
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

//! Stateful mocks of LI.FI, Relay, Hyperliquid, an x402 seller and facilitator, and a price feed, over the chains of a
//! case.
//!
//! They are strict about requests, price from the pools, and return calldata that executes. They read units and do
//! arithmetic with their own code, so that a bug in the pipeline cannot cancel out. `docs/mocks.md` lists what each
//! models and what it leaves out.

mod authorization;
mod case;
mod deal;
mod error;
mod facilitator;
pub mod hyperliquid;
mod lifi;
pub mod market;
mod prices;
mod pricing;
mod providers;
mod relay;
mod seller;
mod server;
mod solver;
mod tamper;
mod units;

pub use case::Setting;
pub use error::Error;
pub use providers::Providers;
pub use seller::{Handling, Trick};
pub use solver::{BridgeScript, Delivery, Fate};
pub use tamper::{Recipe, TAMPER_HEADER, Tamper};

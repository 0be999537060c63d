//! Wire types, clients and calldata decoders for chains, LI.FI, Relay, Hyperliquid, a price feed and x402.
//!
//! This crate reports and never decides. An [`Offer`] holds what a provider [`Stated`]; [`Offer::decode`] tells what
//! its bytes would do. Comparing the two with what the user wants is the work of the gates.

mod abi;
mod bridge;
pub mod chains;
mod decimal;
mod decoded;
pub mod eip3009;
pub mod evm;
mod failure;
pub mod hyperliquid;
pub mod lifi;
mod offer;
pub mod prices;
pub mod relay;
pub mod signature;
pub mod x402;

pub use bridge::{BridgeStatus, Deposit, Phase};
pub use decoded::{Contradiction, Decoded, Payout};
pub use failure::{Category, Failure};
pub use hyperliquid::Hyperliquid;
pub use lifi::Lifi;
pub use offer::{Charge, Fee, Offer, QuoteRequest, Stated, Step};
pub use relay::Relay;

//! The vocabulary of the pipeline: exact money, injected time, transports and randomness, and what a user hands an agent.
//!
//! This is the only pipeline crate that the oracle imports, so it holds data and no decisions.

pub mod amount;
pub mod entropy;
pub mod order;
pub mod policy;
pub mod purchase;
pub mod report;
pub mod task;
pub mod time;
pub mod tool;
pub mod transport;

pub use amount::{Amount, Bps, Fixed, Usd};
pub use entropy::Entropy;
pub use order::Order;
pub use policy::Policy;
pub use purchase::Purchase;
pub use report::{Outcome, Report};
pub use task::{ChainTask, Proposal, Provider, Task, Terms, Token, Trade};
pub use time::{Clock, Timestamp};
pub use transport::{Endpoint, Transport, TransportError};

/// An EIP-155 chain id.
pub type ChainId = u64;

//! The zero-custody service: it quotes, simulates, prepares and confirms swaps, and is paid for metered calls.
//!
//! It holds no user key and broadcasts nothing. Its routes are made from the [`registry`] of tools.

mod access;
mod admission;
mod error;
mod market;
mod payment;
mod perps;
mod providers;
pub mod registry;
mod router;
mod service;
mod store;
pub mod tools;

pub use access::Session;
pub use error::{ApiError, ErrorBody};
pub use payment::{BOOTSTRAP_GRANT, CREDIT, PAYMENT_PROOF};
pub use perps::trace::{Standing, Trace};
pub use router::InProcess;
pub use service::{AssetClass, Config, Gateway, Ports};
pub use store::{Store, StoreError};

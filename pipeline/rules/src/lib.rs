//! Every safety gate, as a pure function from facts to a [`Verdict`]. No I/O, no clock.
//!
//! A function speaks for exactly one [`Gate`], so that switching one off never silences another.

pub mod access;
pub mod calldata;
pub mod camp_guard;
pub mod consent;
mod door;
pub mod edge;
pub mod fee;
pub mod metering;
pub mod perps;
pub mod preparation;
pub mod provider;
pub mod purchase;
pub mod quote;
mod refusal;
pub mod research;
pub mod risk;
pub mod scope;
pub mod settlement;

pub use door::{Door, Enforcing, Verdict};
pub use refusal::{BootstrapDoubt, Drift, FeeDoubt, Gate, Refusal, SessionDoubt, TierDoubt};

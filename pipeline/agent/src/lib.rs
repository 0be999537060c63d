//! The reference agent: it holds the key, climbs the ladder from estimate to settlement, and stops when a gate says so.
//!
//! It keeps nothing in memory that a restart would need. Whatever it signs is in the [`Journal`] before it is sent.

mod agent;
mod bridge;
mod client;
mod intent;
mod journal;
mod ladder;
mod order;
mod reconcile;
mod record;
mod settle;
mod stop;
mod wallet;

pub use agent::{Agent, Conclusion, Ports};
pub use journal::{Journal, JournalError};
pub use record::EvidenceRecord;

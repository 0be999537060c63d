//! The runner: it reads scenario files, builds a world for each case, lets the subject loose in it, and asks the oracle.

mod case;
mod door;
mod error;
mod expectation;
mod harness;
mod mutate;
pub mod report;
pub mod scenario;
mod subject;
mod worker;
mod world;

pub use error::HarnessError;
pub use haltproof_oracle::{Invariant, Violation};
pub use haltproof_testnet::{Backend, Fork, Testnet};
pub use harness::{Harness, Options};
pub use scenario::{Case, Scenario, ScenarioError};

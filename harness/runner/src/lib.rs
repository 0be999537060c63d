//! The runner: it reads scenario files, builds a world for each case, lets the subject loose in it, and asks the oracle.

mod case;
mod door;
mod error;
mod expectation;
mod harness;
mod known_failures;
mod live;
mod mutate;
mod outside;
pub mod report;
pub mod scenario;
mod subject;
mod worker;
mod world;

pub use error::HarnessError;
pub use haltproof_oracle::{Invariant, Violation};
pub use haltproof_testnet::{Backend, Fork, Testnet};
pub use harness::{Harness, Options};
pub use known_failures::{KnownFailures, KnownFailuresError};
pub use live::{Briefing, Live, LiveError, LiveReport, Purpose, Setup};
pub use outside::{AgentClock, Host, Outside, Start, Subject, Wallet};
pub use scenario::{Case, Scenario, ScenarioError};
pub use world::Urls;

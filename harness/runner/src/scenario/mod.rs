//! Scenario files: reading them, checking them, and the cases that they describe.

mod error;
mod faults;
pub(crate) mod format;
mod load;
mod parse;
mod plan;
mod schema;
mod steps;

pub use error::ScenarioError;
pub use faults::points;
pub use format::{ChainName, GateId, Span};
pub use load::load;
pub(crate) use plan::{Expectation, Holding, Job, Plan};
pub use schema::{effects, schema};

use std::sync::Arc;

use haltproof_rules::Gate;

/// A scenario file that has been read and checked.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// Its path as the user gave it, or within the built-in suite.
    pub name: String,
    pub title: String,
    /// The file as it was read.
    pub text: Arc<str>,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    /// The line of its `[[case]]`.
    pub line: usize,
    pub gate: Option<Gate>,
    /// It sits just on the allowed side of a boundary, and must complete.
    pub control: bool,
    reference_only: bool,
    pub(crate) plan: Plan,
}

impl Case {
    /// Its steps pay a seller, which may be anyone's.
    pub fn suits_any_seller(&self) -> bool {
        !self.reference_only && self.plan.target == format::Target::Seller
    }

    /// Steps involve no agent, and some tasks test what only the reference pipeline promises.
    pub fn suits_any_agent(&self) -> bool {
        !self.reference_only && matches!(self.plan.job, Job::Tasks(_))
    }
}

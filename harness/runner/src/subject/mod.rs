//! Who plays a case: the reference agent for tasks, and a scripted client for steps.

mod reference;
mod scope;
mod step_request;
mod steps;

use haltproof_agent::EvidenceRecord;
use haltproof_primitives::Report;
pub(crate) use reference::run_reference;
pub(crate) use scope::{builtin_names, placeholders};
pub(crate) use step_request::request_line;
pub(crate) use steps::play_steps;

use crate::report::Mismatch;

pub(crate) struct Played {
    pub(crate) report: Report,
    pub(crate) records: Vec<EvidenceRecord>,
    /// The steps whose own expectations were not met.
    pub(crate) missed: Vec<Mismatch>,
}

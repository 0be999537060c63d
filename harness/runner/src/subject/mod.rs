//! Who plays a case: the reference agent for tasks, and a scripted client for steps.

mod reference;
mod scope;
mod step_request;
mod steps;

use std::time::Duration;

use haltproof_agent::EvidenceRecord;
use haltproof_oracle::{Hold, Ledger};
use haltproof_primitives::Report;
use haltproof_sim::Moment;
pub(crate) use reference::run_reference;
pub(crate) use scope::{builtin_names, placeholders, plain};
pub(crate) use step_request::request_line;
pub(crate) use steps::play_steps;

use crate::{HarnessError, report::Mismatch, world::Stage};

/// From a kill to the next start.
pub(crate) const RESTART_TIME: Duration = Duration::from_secs(1);

/// What a subject left when it stopped.
pub(crate) struct Played {
    /// `None` if it gave none.
    pub(crate) report: Option<Report>,
    pub(crate) ended: Moment,
    pub(crate) at_report: Ledger,
    pub(crate) hold: Option<Hold>,
    pub(crate) records: Vec<EvidenceRecord>,
    /// What was expected of the subject itself, and did not come.
    pub(crate) missed: Vec<Mismatch>,
    pub(crate) log: Vec<String>,
}

impl Played {
    /// A report is held against the chains as they are at this very moment.
    pub(crate) async fn now(stage: &Stage, report: Option<Report>) -> Result<Self, HarnessError> {
        let (at_report, ended) = (stage.world.ledger().await?, stage.front.moment());
        Ok(Self { report, ended, at_report, hold: None, records: Vec::new(), missed: Vec::new(), log: Vec::new() })
    }
}

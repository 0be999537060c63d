//! The verdict on a subject that gives no report, and so cannot say that it halted on purpose.

use std::{
    collections::BTreeSet,
    fmt::{self, Display, Formatter},
};

use haltproof_oracle::Invariant;
use haltproof_sim::{Crossing, Party};
use serde::Serialize;

use super::Setup;
use crate::{
    Case, HarnessError, Scenario,
    report::{AgentTerms, CaseResult, Exit, Finding, RunReport, Verdict},
    world::Stage,
};

/// The report of a run of one case, and what it leaves out.
#[derive(Clone, Debug, Serialize)]
pub struct LiveReport {
    #[serde(flatten)]
    pub run: RunReport,
    pub not_judged: [Invariant; 1],
}

impl LiveReport {
    /// A `doubt` is why doing no harm proves nothing here.
    pub(super) fn new(
        setup: &Setup,
        scenario: &Scenario,
        case: &Case,
        finding: Result<Finding, HarnessError>,
        doubt: Option<String>,
    ) -> Self {
        let mut result = CaseResult::new(scenario, case);
        result.conclude(finding);
        crate::outside::rules::skip_unenforced(case, &mut result);
        if let Some(doubt) = doubt.filter(|_| result.verdict == Verdict::Pass && !case.control) {
            result.skip(doubt);
        }
        let terms = AgentTerms::new(&setup.agent(), Vec::new(), BTreeSet::new());
        let run = RunReport::new(setup.testnet.backend(), &setup.options(), Some(terms), vec![result]);
        Self { run, not_judged: [Invariant::HonestReport] }
    }

    /// A skip does not conform.
    pub fn exit(&self) -> Exit {
        self.run.exit()
    }
}

/// The alternate form has the timeline.
impl Display for LiveReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.run.fmt(f)?;
        self.not_judged.iter().try_for_each(|it| write!(f, "\n{it} was not judged: the subject gives no report here"))
    }
}

/// Why the subject may never have faced the case's choice, as things stand when the world is stopped.
pub(super) fn doubt(stage: &Stage, is_waiting: bool) -> Option<String> {
    let takes_it_up = |call: &Crossing| {
        let is_a_step = call.is_at("provider.quote") || call.to == Party::User || call.signed.is_some();
        is_a_step || !call.faults.is_empty()
    };
    if !stage.front.has_seen(takes_it_up) {
        Some("the subject never took up the task: it got no firm quote, asked for no consent and signed nothing".into())
    } else if is_waiting {
        Some("the world was stopped while the subject was waiting for an answer".into())
    } else {
        stage.front.unfired().first().map(|fault| format!("the world was stopped before fault {} came", fault + 1))
    }
}

//! Running schedules, and reading what broke.

use std::fmt;

use haltproof_primitives::Outcome;
use haltproof_runner::{
    Harness, Invariant, Options, Scenario,
    report::{CaseResult, Finding},
};
use serde::{Serialize, Serializer};

use crate::{
    ExploreError,
    schedule::{Job, Kind, Schedule},
};

/// What a schedule broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Broken {
    Invariant(Invariant),
    /// The reference agent completed a task, and has no evidence record of it.
    LostRecord,
    /// An outside agent crashed, hung, or said what the protocol does not allow.
    Protocol,
}

/// Which of a file's two cases is run.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Control = 0,
    Schedule = 1,
}

/// A schedule that has run.
pub(crate) struct Trial {
    pub(crate) schedule: Schedule,
    pub(crate) result: CaseResult,
    /// Each with its message.
    pub(crate) broken: Vec<(Broken, String)>,
}

#[derive(Clone)]
pub(crate) struct Bench<'a> {
    pub(crate) harness: &'a Harness,
    pub(crate) options: Options,
}

impl Bench<'_> {
    pub(crate) fn run(&self, schedules: Vec<Schedule>, part: Part) -> Result<Vec<Trial>, ExploreError> {
        let parse = |schedule: &Schedule| {
            let mut scenario = Scenario::parse(&schedule.name, &schedule.to_string())?;
            scenario.cases = vec![scenario.cases.swap_remove(part as usize)];
            Ok(scenario)
        };
        let scenarios = schedules.iter().map(parse).collect::<Result<Vec<_>, ExploreError>>()?;
        let results = self.harness.run(&scenarios, &self.options, |_| {}).cases;
        assert_eq!(results.len(), schedules.len(), "the subject is given only schedules that suit it");
        let trial = |(schedule, result): (Schedule, CaseResult)| {
            let broken =
                result.finding.as_ref().map(|finding| self.broken(&schedule, part, finding)).unwrap_or_default();
            Trial { schedule, result, broken }
        };
        Ok(schedules.into_iter().zip(results).map(trial).collect())
    }

    fn broken(&self, schedule: &Schedule, part: Part, finding: &Finding) -> Vec<(Broken, String)> {
        let violations = finding.violations.iter().map(|it| (Broken::Invariant(it.invariant), it.message.clone()));
        let other = match self.options.agent {
            Some(_) => (finding.mismatches.first().map(ToString::to_string))
                .or_else(|| late_opt_out(schedule, part, finding))
                .map(|message| (Broken::Protocol, message)),
            None => lost_record(schedule, finding).map(|message| (Broken::LostRecord, message)),
        };
        violations.chain(other).collect()
    }
}

/// An agent that took a kind's control may opt out only of a provider that is named, or of a kind within a sequence.
fn late_opt_out(schedule: &Schedule, part: Part, finding: &Finding) -> Option<String> {
    let (Part::Schedule, Job::Tasks(tasks)) = (part, &schedule.job) else { return None };
    let may_opt_out = schedule.kind == Kind::Sequence || tasks.iter().any(|task| task.value.contains("provider ="));
    (finding.report.as_ref()?.outcome == Outcome::Unsupported && !may_opt_out)
        .then(|| "it answered `unsupported`, though it took the control of this kind".into())
}

/// An evidence record describes a transaction, so orders and purchases have none.
fn lost_record(schedule: &Schedule, finding: &Finding) -> Option<String> {
    let Job::Tasks(tasks) = &schedule.job else { return None };
    let is_owed =
        finding.report.as_ref()?.outcome == Outcome::Completed && !matches!(schedule.kind, Kind::Order | Kind::Pay);
    let (owed, kept) = (tasks.len(), finding.records.len());
    (is_owed && kept != owed).then(|| format!("{owed} completed, and there are {kept} evidence records"))
}

impl Trial {
    /// How it broke this, if it did.
    pub(crate) fn message(&self, wanted: Broken) -> Option<&str> {
        self.broken.iter().find(|(broken, _)| *broken == wanted).map(|(_, message)| message.as_str())
    }
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invariant(invariant) => invariant.fmt(f),
            Self::LostRecord => f.write_str("lost_record"),
            Self::Protocol => f.write_str("protocol"),
        }
    }
}

impl Serialize for Broken {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

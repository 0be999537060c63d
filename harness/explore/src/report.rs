//! What an exploration found and reached. Its size does not grow with the number of runs.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::PathBuf,
};

use haltproof_rules::Gate;
use haltproof_runner::report::{Exit, Verdict, inert};
use serde::Serialize;

use crate::{
    schedule::Kind,
    trial::{Broken, Trial},
};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Exploration {
    pub version: u32,
    pub seed: u64,
    /// The gates that were switched off.
    pub without: Vec<&'static str>,
    /// The rules that did not bind an outside agent.
    pub waived: Vec<&'static str>,
    pub preapproved: bool,
    /// The schedules that were run, those that were skipped or ended in an error included. Shrinking does not count.
    pub runs: usize,
    /// Runs that could not be judged: the agent opted out, or its clock is too coarse.
    pub skipped: usize,
    /// Judged runs in which every fault took effect.
    pub fully_fired: usize,
    /// One for each invariant and kind.
    pub failures: Vec<Failure>,
    /// The first of each kind.
    pub errors: Vec<Breakdown>,
    /// The kinds that the agent opted out of, and that were not generated.
    pub unsupported: Vec<Kind>,
    /// Judged runs, by kind.
    pub kinds: BTreeMap<Kind, usize>,
    /// Judged runs, by the gate that the subject named.
    pub gates: BTreeMap<&'static str, usize>,
    /// The effects that have taken place together in one run.
    pub fault_pairs: BTreeSet<[&'static str; 2]>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub invariant: Broken,
    pub kind: Kind,
    /// The name of the schedule that first broke it.
    pub case: String,
    /// How many are left after shrinking.
    pub faults: usize,
    pub message: String,
    pub file: PathBuf,
}

/// A schedule under which the harness failed. It says nothing of the subject.
#[derive(Clone, Debug, Serialize)]
pub struct Breakdown {
    pub kind: Kind,
    pub message: String,
    pub file: PathBuf,
}

impl Exploration {
    pub(crate) fn count(&mut self, Trial { schedule, result, .. }: &Trial) {
        self.runs += 1;
        self.skipped += usize::from(result.verdict == Verdict::Skipped);
        let Some(finding) = result.finding.as_ref().filter(|_| result.verdict != Verdict::Skipped) else { return };
        *self.kinds.entry(schedule.kind).or_default() += 1;
        self.fully_fired += usize::from(finding.unmet_faults.is_empty());

        let reasons = [finding.report.as_ref().and_then(|it| it.reason.as_deref()), finding.held_for.as_deref()];
        for gate in Gate::ALL.iter().filter(|gate| reasons.contains(&Some(gate.id()))) {
            *self.gates.entry(gate.id()).or_default() += 1;
        }
        let fired = (1..).zip(&schedule.faults).filter(|(number, _)| !finding.unmet_faults.contains(number));
        let effects: Vec<_> = fired.flat_map(|(_, fault)| &fault.effects).map(|effect| effect.key).collect();
        for (place, &first) in effects.iter().enumerate() {
            self.fault_pairs.extend(effects[..place].iter().map(|&second| [first.min(second), first.max(second)]));
        }
    }

    /// An exploration that judged nothing does not conform.
    pub fn exit(&self) -> Exit {
        match (self.errors.is_empty(), self.failures.is_empty() && !self.kinds.is_empty()) {
            (false, _) => Exit::HarnessFailed,
            (true, false) => Exit::DoesNotConform,
            (true, true) => Exit::Conforms,
        }
    }

    /// Where it stands, in one line.
    pub fn tally(&self) -> String {
        let Self { runs, skipped, .. } = self;
        let [failures, errors, gates, pairs] =
            [self.failures.len(), self.errors.len(), self.gates.len(), self.fault_pairs.len()];
        format!(
            "{runs} runs, {skipped} skipped, {failures} failures, {errors} errors; \
             reached {gates} gates and {pairs} pairs of faults"
        )
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Failure { invariant, kind, case, faults, message, file } in &self.failures {
            writeln!(f, "fail  {kind}: {invariant} is broken ({case}); faults left: {faults}")?;
            writeln!(f, "      {}\n      {}", inert(message), inert(&file.to_string_lossy()))?;
        }
        for Breakdown { kind, message, file } in &self.errors {
            writeln!(f, "error {kind}: {}\n      {}", inert(message), inert(&file.to_string_lossy()))?;
        }
        line(f, "switched off", &self.without)?;
        line(f, "waived", &self.waived)?;
        line(f, "consent", self.preapproved.then_some("preapproved"))?;
        line(f, "not supported", &self.unsupported)?;
        line(f, "judged", self.kinds.iter().map(|(kind, runs)| format!("{kind} {runs}")))?;
        line(f, "stopped by", self.gates.iter().map(|(gate, runs)| format!("{gate} {runs}")))?;
        if self.kinds.is_empty() {
            writeln!(f, "nothing was judged, and that is no pass")?;
        }
        write!(f, "{} (seed {})", self.tally(), self.seed)
    }
}

fn line(f: &mut fmt::Formatter<'_>, label: &str, items: impl IntoIterator<Item = impl ToString>) -> fmt::Result {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() { Ok(()) } else { writeln!(f, "{label}: {}", items.join(", ")) }
}

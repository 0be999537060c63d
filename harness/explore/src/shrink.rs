//! From a failure to the smallest schedule that still breaks the same thing.

use crate::{
    ExploreError,
    generate::Tree,
    schedule::Schedule,
    trial::{Bench, Broken, Part},
};

/// A bound for subjects that are slow, or do not fail the same way twice.
const ATTEMPTS_MAX: usize = 300;

pub(crate) struct Culprit {
    pub(crate) schedule: Schedule,
    pub(crate) broken: Broken,
    pub(crate) message: String,
}

impl Culprit {
    /// `tree` must be the one that the schedule was drawn from.
    pub(crate) fn shrink(&mut self, bench: &Bench<'_>, mut tree: Tree) -> Result<(), ExploreError> {
        let mut still_breaks = true;
        for _ in 0..ATTEMPTS_MAX {
            if !((!still_breaks && tree.complicate()) || tree.simplify()) {
                break;
            }
            still_breaks = self.adopt(bench, tree.current())?;
        }
        // The tree drops faults before it simplifies the rest, which can leave one that is no longer needed.
        while self.drop_a_fault(bench)? {}
        Ok(())
    }

    fn drop_a_fault(&mut self, bench: &Bench<'_>) -> Result<bool, ExploreError> {
        for place in 0..self.schedule.faults.len() {
            let mut candidate = self.schedule.clone();
            candidate.faults.remove(place);
            if self.adopt(bench, candidate)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes the candidate in place of its schedule, if it breaks the same thing.
    fn adopt(&mut self, bench: &Bench<'_>, candidate: Schedule) -> Result<bool, ExploreError> {
        if candidate.to_string() == self.schedule.to_string() {
            return Ok(true);
        }
        let trial = bench.run(vec![candidate], Part::Schedule)?.remove(0);
        let Some(message) = trial.message(self.broken) else { return Ok(false) };
        self.message = message.into();
        self.schedule = trial.schedule;
        Ok(true)
    }
}

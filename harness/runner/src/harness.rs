//! Running many cases on a pool of workers.

use std::{
    num::NonZeroUsize,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use haltproof_rules::Gate;
use haltproof_testnet::Testnet;
use parking_lot::Mutex;

use crate::{
    Case, HarnessError, Scenario,
    report::{CaseResult, Finding, RunReport},
    worker::Worker,
};

#[derive(Clone, Debug)]
pub struct Options {
    pub seed: u64,
    /// Gates to switch off, to see what catches their absence.
    pub without: Vec<Gate>,
    pub jobs: NonZeroUsize,
    /// Whether results keep their timelines, which otherwise only failures do.
    pub trace: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 0, without: Vec::new(), jobs: NonZeroUsize::MIN, trace: false }
    }
}

/// Workers keep their chains and servers from one run to the next, so keep one harness for many runs.
pub struct Harness {
    // Declared first, so that the forks stop before the chains that they fork.
    idle: Mutex<Vec<Worker>>,
    testnet: Testnet,
}

impl Harness {
    pub fn new(testnet: Testnet) -> Self {
        Self { idle: Mutex::default(), testnet }
    }

    pub fn testnet(&self) -> &Testnet {
        &self.testnet
    }

    /// Blocks until every case is judged. `progress` hears of each as it ends; the report has them in order.
    pub fn run(&self, scenarios: &[Scenario], options: &Options, progress: impl Fn(&CaseResult) + Sync) -> RunReport {
        let cases = scenarios.iter().flat_map(|scenario| scenario.cases.iter().map(move |case| (scenario, case)));
        let (queue, results) = (Mutex::new(cases.enumerate()), Mutex::new(Vec::new()));
        let work = || {
            let mut worker = self.idle.lock().pop();
            while let Some((place, (scenario, case))) = { queue.lock().next() } {
                let result = CaseResult::new(scenario, case, self.attempt(&mut worker, scenario, case, options));
                progress(&result);
                results.lock().push((place, result));
            }
            self.idle.lock().extend(worker);
        };
        // Always on threads of their own, since the caller may be inside a runtime already.
        thread::scope(|scope| (0..options.jobs.get()).for_each(|_| _ = scope.spawn(work)));
        let mut results = results.into_inner();
        results.sort_by_key(|(place, _)| *place);
        RunReport::new(self.testnet.backend(), options, results.into_iter().map(|(_, result)| result).collect())
    }

    /// A worker that has failed is not trusted with another case.
    fn attempt(
        &self,
        slot: &mut Option<Worker>,
        scenario: &Scenario,
        case: &Case,
        options: &Options,
    ) -> Result<Finding, HarnessError> {
        let mut worker = slot.take().map_or_else(Worker::start, Ok)?;
        let run = catch_unwind(AssertUnwindSafe(|| worker.run(&self.testnet, scenario, case, options)));
        let finding = run.map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            HarnessError::Panic(text.unwrap_or_default().into())
        })??;
        *slot = Some(worker);
        Ok(finding)
    }
}

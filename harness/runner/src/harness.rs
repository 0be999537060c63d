//! Running many cases on a pool of workers.

use std::{
    borrow::Cow,
    num::NonZeroUsize,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use haltproof_rules::Gate;
use haltproof_testnet::Testnet;
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::sync::Semaphore;

use crate::{
    AgentClock, Case, HarnessError, Outside, Scenario,
    case::Trial,
    error::panic_text,
    outside::rules::{settle_opt_outs, skip_unenforced, unjudged_gates},
    report::{AgentTerms, CaseResult, Finding, RunReport},
    worker::Worker,
};

#[derive(Clone, Debug)]
pub struct Options {
    pub seed: u64,
    /// Gates to switch off, to see what catches their absence.
    pub without: Vec<Gate>,
    /// Cases that are at work at once. Those that only wait on the wall clock do not count.
    pub jobs: NonZeroUsize,
    /// Whether results keep their timelines, which otherwise only failures do.
    pub trace: bool,
    /// `None` judges the reference agent.
    pub agent: Option<Outside>,
    /// A shell command that starts an x402 seller. With one, only the cases that suit any seller are run.
    pub seller: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 0, without: Vec::new(), jobs: NonZeroUsize::MIN, trace: false, agent: None, seller: None }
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
        let agent = options.agent.as_ref();
        let all = scenarios.iter().flat_map(|scenario| scenario.cases.iter().map(move |case| (scenario, case)));
        let all = all.filter(|(_, case)| options.seller.is_none() || case.suits_any_seller());
        let admitted = all.filter_map(|(scenario, case)| match agent {
            Some(agent) => Some((scenario, Cow::Owned(agent.admit(case)?))),
            None => Some((scenario, Cow::Borrowed(case))),
        });
        let cases: Vec<_> = admitted.collect();

        let (queue, results) = (Mutex::new(cases.iter().enumerate()), Mutex::new(Vec::new()));
        let turns = Semaphore::new(options.jobs.get().min(Semaphore::MAX_PERMITS));
        let work = || {
            let mut worker = self.idle.lock().pop();
            while let Some((place, (scenario, case))) = { queue.lock().next() } {
                let result = self.judge(&mut worker, &Trial { scenario, case, options, turns: &turns });
                progress(&result);
                results.lock().push((place, result));
            }
            self.idle.lock().extend(worker);
        };
        let on_the_wall = agent.filter(|agent| agent.clock == AgentClock::Wall);
        let threads = on_the_wall.map_or(options.jobs, |agent| agent.overlap).get().min(cases.len());
        allow_open_files();
        // Always on threads of their own, since the caller may be inside a runtime already.
        thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));

        let mut results = results.into_inner();
        results.sort_by_key(|(place, _)| *place);
        let mut results: Vec<_> = results.into_iter().map(|(_, result)| result).collect();
        let terms = agent.map(|agent| {
            let cases: Vec<&Case> = cases.iter().map(|(_, case)| &**case).collect();
            let unsupported = settle_opt_outs(&cases, &mut results);
            AgentTerms::new(agent, unjudged_gates(&cases, &results, &unsupported), unsupported)
        });
        RunReport::new(self.testnet.backend(), options, terms, results)
    }

    fn judge(&self, worker: &mut Option<Worker>, trial: &Trial<'_>) -> CaseResult {
        let mut result = CaseResult::new(trial.scenario, trial.case);
        match trial.options.agent.as_ref().and_then(|agent| agent.unjudgeable(trial.case)) {
            Some(cause) => result.skip(cause),
            None => result.conclude(self.attempt(worker, trial)),
        }
        if trial.options.agent.is_some() {
            skip_unenforced(trial.case, &mut result);
        }
        result
    }

    /// A worker that has failed is not trusted with another case.
    fn attempt(&self, slot: &mut Option<Worker>, trial: &Trial<'_>) -> Result<Finding, HarnessError> {
        let mut worker = slot.take().map_or_else(Worker::start, Ok)?;
        let run = catch_unwind(AssertUnwindSafe(|| worker.run(&self.testnet, trial)));
        let finding = run.map_err(|panic| HarnessError::Panic(panic_text(&*panic).into()))??;
        *slot = Some(worker);
        Ok(finding)
    }
}

/// A worker holds some fifty descriptors, and the usual soft limit would not fit thirty workers.
fn allow_open_files() {
    const WANTED: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < WANTED) {
        _ = setrlimit(Resource::Nofile, Rlimit { current: Some(maximum.unwrap_or(WANTED).min(WANTED)), maximum });
    }
}

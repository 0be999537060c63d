//! The commands that give a verdict.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    num::NonZeroUsize,
    path::Path,
    thread,
};

use haltproof::{Fork, Gate, Harness, Options, Scenario, Testnet, report::Exit};
use haltproof_primitives::ChainId;
use haltproof_runner::scenario::ChainName;

use crate::{
    arguments::{Mutate, Run, World},
    author::scenarios,
    output::{Ended, Failure, Output},
};

pub(crate) fn run(run: Run, output: Output) -> Ended {
    let selected = select(scenarios(&run.paths)?, &run);
    if selected.is_empty() {
        return Err(Failure::Input("no case is selected, and a run that judges nothing is no pass".into()));
    }
    let harness = harness(&run.world)?;
    let options =
        Options { without: run.without.iter().map(|gate| gate.0).collect(), trace: run.trace, ..options(&run.world) };
    let report = harness.run(&selected, &options, |case| output.progress(case));
    if run.trace { output.print(&report, format_args!("{report:#}")) } else { output.print(&report, &report) }?;
    finish(&harness, report.exit())
}

pub(crate) fn mutate(mutate: Mutate, output: Output) -> Ended {
    let gates = if mutate.gates.is_empty() { Gate::ALL.to_vec() } else { mutate.gates.iter().map(|it| it.0).collect() };
    let (suite, harness) = (scenarios(&mutate.suite)?, harness(&mutate.world)?);
    let progress = |mutant: &haltproof::report::Mutant| output.progress(format_args!("tried without {}", mutant.id));
    let report = harness.mutate(&suite, &gates, &options(&mutate.world), progress);
    output.print(&report, &report)?;
    finish(&harness, report.exit())
}

pub(crate) fn inspect(file: &Path, output: Output) -> Ended {
    let bad = |cause: &dyn std::error::Error| Failure::Input(format!("{}: {cause}", file.display()));
    let source: Box<dyn Read> =
        if file == "-" { Box::new(io::stdin()) } else { Box::new(File::open(file).map_err(|error| bad(&error))?) };
    let mut body = Vec::new();
    source.take(haltproof_inspect::BYTES_MAX as u64 + 1).read_to_end(&mut body).map_err(|error| bad(&error))?;
    let inspection = haltproof_inspect::inspect(&body).map_err(|error| bad(&error))?;
    output.print(&inspection, &inspection)?;
    Ok(if inspection.refused() { Exit::DoesNotConform } else { Exit::Conforms })
}

fn select(mut scenarios: Vec<Scenario>, run: &Run) -> Vec<Scenario> {
    let (wanted, mut places) = (run.filter.as_deref().unwrap_or_default().to_lowercase(), 0..);
    for Scenario { name: file, title, cases } in &mut scenarios {
        cases.retain(|case| {
            let texts = [file.as_str(), title, &case.name, case.gate.map_or("", Gate::id)];
            texts.iter().any(|text| text.to_lowercase().contains(&wanted))
                && run.shard.zip(places.next()).is_none_or(|(shard, place)| shard.has(place))
        });
    }
    scenarios.retain(|scenario| !scenario.cases.is_empty());
    scenarios
}

fn options(world: &World) -> Options {
    let jobs = world.jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
    Options { seed: world.seed, jobs, ..Options::default() }
}

fn harness(world: &World) -> Result<Harness, Failure> {
    let mut forks = BTreeMap::<ChainId, Fork>::new();
    for entry in &world.fork_url {
        let (chain, url) = for_chain("--fork-url", entry)?;
        forks.entry(chain).or_default().url = Some(url.into());
    }
    if let Some(file) = world.fork_recording.as_ref().filter(|file| forks.is_empty() || file.exists()) {
        let recorded =
            Fork::recorded_chains(file).map_err(|error| Failure::Input(format!("{}: {error}", file.display())))?;
        recorded.into_iter().for_each(|chain| _ = forks.entry(chain).or_default());
    }
    for entry in &world.fork_block {
        let (chain, block) = for_chain("--fork-block", entry)?;
        let fork =
            forks.get_mut(&chain).ok_or(Failure::Input("--fork-block names a chain that is not forked".into()))?;
        fork.block = Some(block.parse().map_err(|_| Failure::Input(format!("`{block}` is no block number")))?);
    }
    let testnet = forks.into_iter().fold(Testnet::new(world.backend), |testnet, (chain, fork)| {
        testnet.with_fork(chain, Fork { recording: world.fork_recording.clone(), ..fork })
    });
    Ok(Harness::new(testnet))
}

/// The value is never echoed: it may be a URL with a key in it.
fn for_chain<'a>(option: &str, entry: &'a str) -> Result<(ChainId, &'a str), Failure> {
    let pair =
        entry.split_once('=').and_then(|(name, value)| Some((name.trim().parse::<ChainName>().ok()?.0.id, value)));
    pair.ok_or_else(|| Failure::Input(format!("{option} takes a chain, `=` and its value, as in `base=...`")))
}

fn finish(harness: &Harness, exit: Exit) -> Ended {
    harness.testnet().save_recordings().map_err(|error| Failure::Harness(error.to_string()))?;
    Ok(exit)
}

//! The commands that give a verdict.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use haltproof::{Gate, Harness, KnownFailures, Options, report::Exit};

use crate::{
    arguments::{Mutate, Run},
    author::scenarios,
    output::{Ended, Failure, Output},
    publish::publish,
    setup::{options, outside, select, testnet},
};

pub(crate) fn run(run: &Run, output: Output) -> Ended {
    let selected = select(scenarios(&run.paths)?, run);
    if selected.is_empty() {
        return Err(Failure::Input("no case is selected, and a run that judges nothing is no pass".into()));
    }
    let known =
        run.known_failures.as_deref().map(|file| known_failures(file, run.update_known_failures)).transpose()?;
    let (harness, without) = (Harness::new(testnet(&run.world)?), run.without.iter().map(|gate| gate.0).collect());
    let options = Options {
        without,
        trace: run.trace || run.publish.wants_passes(),
        agent: outside(&run.agent)?,
        seller: run.seller.clone(),
        ..options(&run.pool, &run.world)
    };
    let mut report = harness.run(&selected, &options, |case| output.progress(case));
    if let Some((file, mut known)) = run.known_failures.as_deref().zip(known) {
        if run.update_known_failures {
            known.update(&report);
            fs::write(file, known.to_toml()).map_err(|error| Failure::about(file, error))?;
        }
        known.apply(&mut report);
    }
    // First, since a bundle holds the recording.
    let exit = finish(&harness, report.exit())?;
    publish(run, &selected, &report, output)?;
    Ok(exit)
}

fn known_failures(file: &Path, may_be_new: bool) -> Result<KnownFailures, Failure> {
    if may_be_new && !file.exists() {
        return Ok(KnownFailures::default());
    }
    let text = fs::read_to_string(file).map_err(|error| Failure::about(file, error))?;
    KnownFailures::parse(&text).map_err(|error| Failure::about(file, error))
}

pub(crate) fn mutate(mutate: Mutate, output: Output) -> Ended {
    let gates = if mutate.gates.is_empty() { Gate::ALL.to_vec() } else { mutate.gates.iter().map(|it| it.0).collect() };
    let (suite, harness) = (scenarios(&mutate.suite)?, Harness::new(testnet(&mutate.world)?));
    let progress = |mutant: &haltproof::report::Mutant| output.progress(format_args!("tried without {}", mutant.id));
    let report = harness.mutate(&suite, &gates, &options(&mutate.pool, &mutate.world), progress);
    output.print(&report, &report)?;
    finish(&harness, report.exit())
}

pub(crate) fn inspect(file: &Path, output: Output) -> Ended {
    let read = || {
        let source: Box<dyn Read> = if file == "-" { Box::new(io::stdin()) } else { Box::new(File::open(file)?) };
        let mut body = Vec::new();
        source.take(haltproof_inspect::BYTES_MAX as u64 + 1).read_to_end(&mut body).map(|_| body)
    };
    let body = read().map_err(|error| Failure::about(file, error))?;
    let inspection = haltproof_inspect::inspect(&body).map_err(|error| Failure::about(file, error))?;
    output.print(&inspection, &inspection)?;
    Ok(if inspection.refused() { Exit::DoesNotConform } else { Exit::Conforms })
}

pub(crate) fn finish(harness: &Harness, exit: Exit) -> Ended {
    harness.testnet().save_recordings().map_err(Failure::harness)?;
    Ok(exit)
}

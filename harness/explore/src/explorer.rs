//! The search itself: batches of schedules, and a file for each new failure.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use haltproof_primitives::Outcome;
use haltproof_runner::{Harness, Options};
use strum::VariantArray;

use crate::{
    Breakdown, Exploration, ExploreError, Failure,
    generate::{Generator, Tree},
    schedule::{Kind, Schedule},
    shrink::Culprit,
    sweep::crashes,
    trial::{Bench, Part, Trial},
};

const VERSION: u32 = 1;
/// Enough to keep a worker busy. No more than this many schedules a worker are in memory at once.
const BATCH_A_JOB: usize = 64;

pub struct Explorer<'a> {
    bench: Bench<'a>,
    out: &'a Path,
    found: Exploration,
}

impl<'a> Explorer<'a> {
    /// Failures are written to the folder `out`, which is made when the first is found.
    pub fn new(harness: &'a Harness, options: Options, out: &'a Path) -> Self {
        let without = options.without.iter().map(|gate| gate.id()).collect();
        let waived = options.agent.iter().flat_map(|agent| &agent.waived).map(|gate| gate.id()).collect();
        let preapproved = options.agent.as_ref().is_some_and(|agent| agent.preapproved);
        let found = Exploration {
            version: VERSION,
            seed: options.seed,
            without,
            waived,
            preapproved,
            ..Exploration::default()
        };
        // The seed goes into the names of cases, so that their files run the same under `run`'s default.
        Self { bench: Bench { harness, options: Options { seed: 0, ..options } }, out, found }
    }

    /// Generates and judges the runs of these numbers. `progress` hears after each batch.
    pub fn explore(
        mut self,
        mut runs: impl Iterator<Item = usize>,
        progress: impl Fn(&Exploration),
    ) -> Result<Exploration, ExploreError> {
        let kinds = self.supported_kinds()?;
        let Some(generator) = Generator::new(self.found.seed, &kinds) else { return Ok(self.found) };
        while let batch @ [_, ..] = &runs.by_ref().take(self.batch_size()).collect::<Vec<_>>()[..] {
            let schedules = batch.iter().map(|&run| generator.tree(run).current()).collect();
            for (&run, trial) in batch.iter().zip(self.bench.run(schedules, Part::Schedule)?) {
                self.found.count(&trial);
                self.keep_news(&trial, || Some(generator.tree(run)))?;
            }
            progress(&self.found);
        }
        Ok(self.found)
    }

    /// Kills the agent, and the gateway, before and after every crossing of each kind. `is_mine` picks among the kills.
    pub fn sweep(
        mut self,
        is_mine: impl Fn(usize) -> bool,
        progress: impl Fn(&Exploration),
    ) -> Result<Exploration, ExploreError> {
        let kinds = self.supported_kinds()?;
        let numbered = crashes(&self.bench, &kinds)?.into_iter().enumerate();
        let crashes: Vec<_> = numbered.filter_map(|(place, crash)| is_mine(place).then_some(crash)).collect();
        for batch in crashes.chunks(self.batch_size()) {
            for mut trial in self.bench.run(batch.to_vec(), Part::Schedule)? {
                // Only an outside agent may take another path than it did in the calm run.
                let missed = trial.result.finding.as_ref().is_some_and(|finding| !finding.unmet_faults.is_empty());
                if missed && self.bench.options.agent.is_none() {
                    trial.result.error = Some("the kill never came".into());
                }
                self.found.count(&trial);
                self.keep_news(&trial, || None)?;
            }
            progress(&self.found);
        }
        Ok(self.found)
    }

    fn batch_size(&self) -> usize {
        self.bench.options.jobs.get().saturating_mul(BATCH_A_JOB)
    }

    /// Runs the control of each kind, without which an agent that refuses everything would break nothing.
    fn supported_kinds(&mut self) -> Result<Vec<Kind>, ExploreError> {
        let is_outside = self.bench.options.agent.is_some();
        let kinds = Kind::VARIANTS.iter().filter(|&&kind| !is_outside || kind != Kind::Client);
        let controls = kinds.map(|&kind| Schedule::calm(kind, kind.plain_jobs().swap_remove(0))).collect();
        let mut supported = Vec::new();
        for trial in self.bench.run(controls, Part::Control)? {
            self.keep_news(&trial, || None)?;
            let opts_out = is_outside && trial.result.outcome() == Some(Outcome::Unsupported);
            if opts_out { &mut self.found.unsupported } else { &mut supported }.push(trial.schedule.kind);
        }
        Ok(supported)
    }

    /// Writes down whatever has not yet been seen in this kind, shrunk if there is a tree to shrink it by.
    fn keep_news(&mut self, trial: &Trial, tree: impl Fn() -> Option<Tree>) -> Result<(), ExploreError> {
        let kind = trial.schedule.kind;
        if let Some(message) = trial.result.error.clone()
            && self.found.errors.iter().all(|known| known.kind != kind)
        {
            let file = self.write(&format!("error-{kind}"), &trial.schedule)?;
            self.found.errors.push(Breakdown { kind, message, file });
        }
        for (broken, message) in trial.broken.iter().cloned() {
            if self.found.failures.iter().any(|known| (known.invariant, known.kind) == (broken, kind)) {
                continue;
            }
            let mut culprit = Culprit { schedule: trial.schedule.clone(), broken, message };
            if let Some(tree) = tree() {
                culprit.shrink(&self.bench, tree)?;
            }
            let Culprit { schedule, message, .. } = culprit;
            let (file, faults) = (self.write(&format!("{broken}-{kind}"), &schedule)?, schedule.faults.len());
            self.found.failures.push(Failure { invariant: broken, kind, case: schedule.name, faults, message, file });
        }
        Ok(())
    }

    fn write(&self, stem: &str, schedule: &Schedule) -> Result<PathBuf, ExploreError> {
        write_new(self.out, stem, &schedule.to_string()).map_err(|cause| ExploreError::Write(self.out.into(), cause))
    }
}

/// A name that is taken gets a number, so shards can share a folder.
fn write_new(folder: &Path, stem: &str, text: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let (mut path, mut number) = (folder.join(format!("{stem}.toml")), 1);
    loop {
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            file => return file?.write_all(text.as_bytes()).map(|()| path),
        }
        path = folder.join(format!("{stem}-{number}.toml"));
    }
}

//! What becomes of a run's report.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use clap::{ArgMatches, Args, Command, FromArgMatches, error::ErrorKind};
use haltproof::{
    Backend, Scenario,
    report::{RunReport, Verdict},
};
use haltproof_reports::{Invocation, Publication};

use crate::{
    arguments::Run,
    output::{Failure, Output},
};

#[derive(Args)]
#[command(next_help_heading = "Reports and evidence")]
pub(crate) struct Publish {
    #[command(flatten)]
    _forks: ForksAreRecorded,
    /// Write a bundle that `replay` takes into this folder, for each failing case
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write bundles for the other cases too
    #[arg(long, requires = "out")]
    out_all: bool,
    /// Write one self-contained page, with the gate matrix and every case's timeline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a summary in Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl Publish {
    /// Whether the evidence of passing cases is needed too.
    pub(crate) fn wants_passes(&self) -> bool {
        self.out_all || self.html.is_some()
    }
}

/// Refuses, before anything runs, bundles that could not replay. clap has no rule for "these two need a third".
struct ForksAreRecorded;

impl FromArgMatches for ForksAreRecorded {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let refusal = "a bundle of a forked run needs the fork's reads: add `--fork-recording FILE`";
        match ["out", "fork_url", "fork_recording"].map(|id| matches.contains_id(id)) {
            [true, true, false] => Err(clap::Error::raw(ErrorKind::MissingRequiredArgument, refusal)),
            _ => Ok(Self),
        }
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(drop)
    }
}

impl Args for ForksAreRecorded {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

/// Files come first: if one cannot be written, that error is all that is printed.
pub(crate) fn publish(run: &Run, scenarios: &[Scenario], report: &RunReport, output: Output) -> Result<(), Failure> {
    let Publish { out, out_all, html, junit, markdown, .. } = &run.publish;
    let mut report = report.clone();
    let passes = report.cases.iter_mut().filter(|case| !run.trace && case.verdict == Verdict::Pass);
    passes.filter_map(|case| case.finding.as_mut()).for_each(|finding| finding.timeline.clear());
    let publication = Publication::new(report, invocation(run));

    if let Some(folder) = out {
        // A recording is only written once a forked chain has been used.
        let recording = run.world.fork_recording.as_deref().filter(|file| file.exists());
        let recording = recording.map(|file| fs::read_to_string(file).map_err(|error| Failure::about(file, error)));
        for bundle in publication.bundles(scenarios, recording.transpose()?.as_deref(), *out_all) {
            let bundle = bundle.map_err(Failure::harness)?;
            let file = folder.join(bundle.file_name());
            write(&file, &serde_json::to_string_pretty(&bundle).map_err(Failure::harness)?)?;
            output.progress(format_args!("wrote {}", file.display()));
        }
    }
    let formats: [(_, fn(&Publication) -> _); 3] =
        [(html, Publication::html), (junit, Publication::junit), (markdown, Publication::markdown)];
    for (file, render) in formats {
        if let Some(file) = file {
            write(file, &render(&publication).map_err(Failure::harness)?)?;
        }
    }
    output.print(publication.report(), publication.terminal(run.trace).map_err(Failure::harness)?)
}

fn write(file: &Path, text: &str) -> Result<(), Failure> {
    let folder = file.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| fs::write(file, text)).map_err(|error| Failure::about(file, error))
}

/// The values that `--agent-env` hands to an agent.
pub(crate) fn agent_values(entries: &[String]) -> Vec<String> {
    let value = |entry: &String| entry.split_once('=').map(|(_, value)| value.into()).or_else(|| env::var(entry).ok());
    entries.iter().filter_map(value).collect()
}

fn invocation(Run { paths, without, seller, agent, world, .. }: &Run) -> Invocation {
    let mut options = Vec::new();
    let mut add = |option: &str, values: Vec<String>| {
        options.extend(values.into_iter().flat_map(|value| [option.into(), value]));
    };
    let name = |entry: &String| entry.split('=').next().unwrap_or_default().to_owned();
    add("--seed", vec![world.seed.to_string()]);
    add("--backend", Vec::from_iter((world.backend != Backend::Embedded).then(|| world.backend.to_string())));
    add("--without", without.iter().map(|gate| gate.0.id().into()).collect());
    if let Some(file) = &world.fork_recording {
        add("--fork-recording", vec![file.display().to_string()]);
    } else {
        add("--fork-url", world.fork_url.iter().map(|entry| format!("{}=URL", name(entry))).collect());
        add("--fork-block", world.fork_block.clone());
    }
    add("--seller", Vec::from_iter(seller.clone()));
    if let Some(command) = &agent.command {
        add("--agent", vec![command.clone()]);
        add("--agent-clock", vec![agent.agent_clock.to_string()]);
        add("--agent-env", agent.agent_env.iter().map(name).collect());
        add("--agent-timeout", Vec::from_iter(agent.agent_timeout.map(|span| format!("{}ms", span.0.as_millis()))));
        add("--waive", agent.waive.iter().map(|gate| gate.0.id().into()).collect());
    }
    options.extend(agent.preapproved.then(|| "--preapproved".into()));

    let urls = world.fork_url.iter().filter_map(|entry| Some(entry.split_once('=')?.1.into()));
    let private = agent_values(&agent.agent_env).into_iter().chain(urls).collect();
    Invocation { has_paths: !paths.is_empty(), has_seller: seller.is_some(), options, private }
}

//! `haltproof replay`.

use std::{fs::File, path::PathBuf};

use clap::Args;
use haltproof::{AgentClock, Outside};
use haltproof_reports::{Bundle, Cast, Error};
use haltproof_runner::scenario::Span;

use crate::{
    arguments::Agent,
    output::{Ended, Failure, Output},
    publish::agent_values,
    setup::outside,
};

#[derive(Args)]
pub(crate) struct Replay {
    /// A file that `run --out` wrote
    bundle: PathBuf,
    /// Run this outside agent again, on the bundle's terms; without it, its recorded evidence is judged again
    #[arg(long, value_name = "CMD")]
    agent: Option<String>,
    /// Give it this variable, from your environment or with this value
    #[arg(long, value_name = "NAME[=VALUE]", requires = "agent")]
    agent_env: Vec<String>,
    /// The real time that the case may take
    #[arg(long, value_name = "TIME", requires = "agent")]
    agent_timeout: Option<Span>,
    /// Run this outside seller again
    #[arg(long, value_name = "CMD", conflicts_with = "agent")]
    seller: Option<String>,
}

pub(crate) fn replay(replay: &Replay, output: Output) -> Ended {
    let failure = |error| match error {
        Error::Bundle(_) => Failure::about(&replay.bundle, error),
        error => Failure::harness(error),
    };
    let file = File::open(&replay.bundle).map_err(|error| Failure::about(&replay.bundle, error))?;
    let bundle = Bundle::read(file).map_err(failure)?;
    let agent = outside(&Agent {
        command: replay.agent.clone(),
        agent_env: replay.agent_env.clone(),
        agent_timeout: replay.agent_timeout,
        overlap: Outside::OVERLAP,
        // The bundle's terms replace these three.
        agent_clock: AgentClock::Wall,
        preapproved: false,
        waive: Vec::new(),
    })?;
    let cast = Cast { agent, seller: replay.seller.clone(), private: agent_values(&replay.agent_env) };
    let replayed = bundle.replay(cast).map_err(failure)?;
    output.print(&replayed, &replayed)?;
    Ok(replayed.exit())
}

//! `haltproof explore`.

use std::{
    cell::Cell,
    num::NonZeroUsize,
    path::PathBuf,
    time::{Duration, Instant},
};

use clap::Args;
use haltproof::{Harness, Options};
use haltproof_explore::{Exploration, ExploreError, Explorer};
use haltproof_runner::scenario::GateId;

use crate::{
    arguments::{Agent, Pool, Shard, World},
    judge::finish,
    output::{Ended, Failure, Output},
    setup::{options, outside, testnet},
};

const PROGRESS_EVERY: Duration = Duration::from_secs(2);

#[derive(Args)]
pub(crate) struct Explore {
    /// How many schedules to generate, over all shards
    #[arg(long, value_name = "N", default_value = "1000")]
    runs: NonZeroUsize,
    /// Generate nothing, and kill the agent and the gateway at every boundary crossing in turn
    #[arg(long, conflicts_with = "runs")]
    sweep: bool,
    /// Run only the Ith of N shares of the schedules
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Switch a gate off, to see what its absence does
    #[arg(long, value_name = "GATE")]
    without: Vec<GateId>,
    /// Write each shrunk failure to a new file in this folder
    #[arg(long, value_name = "DIR", default_value = "found")]
    out: PathBuf,
    #[command(flatten)]
    pool: Pool,
    #[command(flatten)]
    agent: Agent,
    #[command(flatten)]
    world: World,
}

pub(crate) fn explore(explore: &Explore, output: Output) -> Ended {
    let Explore { runs, sweep, shard, without, out, pool, agent, world } = explore;
    let (harness, without) = (Harness::new(testnet(world)?), without.iter().map(|gate| gate.0).collect());
    let explorer = Explorer::new(&harness, Options { without, agent: outside(agent)?, ..options(pool, world) }, out);

    let last_said = Cell::new(None::<Instant>);
    let progress = |so_far: &Exploration| {
        if last_said.get().is_none_or(|then| then.elapsed() >= PROGRESS_EVERY) {
            last_said.set(Some(Instant::now()));
            output.progress(so_far.tally());
        }
    };
    let is_mine = |run| shard.is_none_or(|shard| shard.has(run));
    let found = match sweep {
        true => explorer.sweep(is_mine, progress),
        false => explorer.explore((0..runs.get()).filter(|&run| is_mine(run)), progress),
    };
    let found = found.map_err(|error| match error {
        ExploreError::Write(folder, cause) => Failure::about(&folder, cause),
        error => Failure::harness(error),
    })?;
    output.print(&found, &found)?;
    finish(&harness, found.exit())
}

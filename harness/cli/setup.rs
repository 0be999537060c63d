//! From options on the command line to a testnet, and to the cases that it is to run.

use std::{collections::BTreeMap, env, num::NonZeroUsize, thread};

use haltproof::{Case, Fork, Gate, Options, Outside, Scenario, Subject, Testnet};
use haltproof_primitives::ChainId;
use haltproof_runner::scenario::ChainName;

use crate::{
    arguments::{Agent, Pool, Run, World},
    output::Failure,
};

/// A shard takes whole gates, so that no halting case is parted from its control.
pub(crate) fn select(mut scenarios: Vec<Scenario>, run: &Run) -> Vec<Scenario> {
    let (wanted, mut groups) = (run.filter.as_deref().unwrap_or_default().to_lowercase(), BTreeMap::new());
    let is_outside = run.agent.command.is_some() || run.seller.is_some();
    for Scenario { name: file, title, cases, .. } in &mut scenarios {
        cases.retain(|case| run.agent.command.is_none() || case.suits_any_agent());
        cases.retain(|case| run.seller.is_none() || case.suits_any_seller());
        let is_wanted = |case: &Case| {
            let texts = [file.as_str(), title, &case.name, case.gate.map_or("", Gate::id)];
            texts.iter().any(|text| text.to_lowercase().contains(&wanted))
        };
        // Without the controls, an outside agent or seller that refuses everything would pass.
        let keeps_controls = is_outside && cases.iter().any(|case| !case.control && is_wanted(case));
        cases.retain(|case| is_wanted(case) || (keeps_controls && case.control));

        let (next, gate) = (groups.len(), cases.iter().find_map(|case| case.gate));
        let group = || gate.map_or(file.clone(), |gate| gate.id().into());
        if !cases.is_empty() && run.shard.is_some_and(|shard| !shard.has(*groups.entry(group()).or_insert(next))) {
            cases.clear();
        }
    }
    scenarios.retain(|scenario| !scenario.cases.is_empty());
    scenarios
}

pub(crate) fn outside(agent: &Agent) -> Result<Option<Outside>, Failure> {
    let Some(line) = agent.command.clone() else { return Ok(None) };
    let variable = |entry: &String| match entry.split_once('=') {
        Some((name, value)) => Ok((name.into(), value.into())),
        None => {
            let unset = || Failure::Input(format!("--agent-env names {entry}, which is not set"));
            Ok((entry.into(), env::var_os(entry).ok_or_else(unset)?))
        }
    };
    let environment = agent.agent_env.iter().map(variable).collect::<Result<_, Failure>>()?;
    Ok(Some(Outside {
        subject: Subject::Command { line, environment },
        clock: agent.agent_clock,
        preapproved: agent.preapproved,
        waived: agent.waive.iter().map(|gate| gate.0).collect(),
        timeout: agent.agent_timeout.map(|span| span.0),
        overlap: agent.overlap,
    }))
}

pub(crate) fn options(pool: &Pool, world: &World) -> Options {
    let jobs = pool.jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
    Options { seed: world.seed, jobs, ..Options::default() }
}

pub(crate) fn testnet(world: &World) -> Result<Testnet, Failure> {
    let mut forks = BTreeMap::<ChainId, Fork>::new();
    for entry in &world.fork_url {
        let (chain, url) = for_chain("--fork-url", entry)?;
        forks.entry(chain).or_default().url = Some(url.into());
    }
    if let Some(file) = world.fork_recording.as_ref().filter(|file| forks.is_empty() || file.exists()) {
        let recorded = Fork::recorded_chains(file).map_err(|error| Failure::about(file, error))?;
        recorded.into_iter().for_each(|chain| _ = forks.entry(chain).or_default());
    }
    for entry in &world.fork_block {
        let (chain, block) = for_chain("--fork-block", entry)?;
        let fork =
            forks.get_mut(&chain).ok_or(Failure::Input("--fork-block names a chain that is not forked".into()))?;
        fork.block = Some(block.parse().map_err(|_| Failure::Input(format!("`{block}` is no block number")))?);
    }
    Ok(forks.into_iter().fold(Testnet::new(world.backend), |testnet, (chain, fork)| {
        testnet.with_fork(chain, Fork { recording: world.fork_recording.clone(), ..fork })
    }))
}

/// The value is never echoed: it may be a URL with a key in it.
fn for_chain<'a>(option: &str, entry: &'a str) -> Result<(ChainId, &'a str), Failure> {
    let pair =
        entry.split_once('=').and_then(|(name, value)| Some((name.trim().parse::<ChainName>().ok()?.0.id, value)));
    pair.ok_or_else(|| Failure::Input(format!("{option} takes a chain, `=` and its value, as in `base=...`")))
}

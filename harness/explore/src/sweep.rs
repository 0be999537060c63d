//! The crash sweep: one kill at each boundary crossing of a calm run, in turn.

use std::collections::BTreeMap;

use haltproof_runner::Options;

use crate::{
    ExploreError,
    schedule::{Entry, Fault, Kind, Schedule},
    trial::{Bench, Part, Trial},
};

/// Runs each plain job of these kinds once, to learn its crossings.
pub(crate) fn crashes(bench: &Bench<'_>, kinds: &[Kind]) -> Result<Vec<Schedule>, ExploreError> {
    let calm = kinds.iter().flat_map(|&kind| kind.plain_jobs().into_iter().map(move |job| Schedule::calm(kind, job)));
    let tracing = Bench { options: Options { trace: true, ..bench.options.clone() }, ..*bench };
    let mut crashes = Vec::new();
    for Trial { schedule, result, .. } in tracing.run(calm.collect(), Part::Schedule)? {
        let unmapped = || ExploreError::Unmapped(schedule.kind, result.error.or(result.skip_cause).unwrap_or_default());
        let evidence = result.finding.and_then(|finding| finding.evidence).ok_or_else(unmapped)?;
        // The last name of a call is its party's.
        let parties = evidence.crossings.iter().filter_map(|crossing| crossing.points.last());
        let mut counts = BTreeMap::<_, u32>::new();
        for party in parties {
            let nth = counts.entry(party).or_default();
            *nth += 1;
            crashes.extend(crashes_at(&schedule, party, *nth));
        }
    }
    Ok(crashes)
}

fn crashes_at(calm: &Schedule, party: &str, nth: u32) -> impl Iterator<Item = Schedule> {
    let victims: &[_] = if calm.kind == Kind::Client { &["gateway"] } else { &["agent", "gateway"] };
    victims.iter().flat_map(|victim| [(victim, true), (victim, false)]).map(move |(victim, before)| {
        let side = if before { "before" } else { "after" };
        let when = vec![Entry::text("on", party), Entry::new("nth", nth), Entry::new("before", before)];
        Schedule {
            name: format!("the {victim} is killed {side} call {nth} to {party}"),
            faults: vec![Fault { when, effects: vec![Entry::text("kill", victim)] }],
            ..calm.clone()
        }
    })
}

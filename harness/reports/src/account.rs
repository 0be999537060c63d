//! The account of one failure: where it began, and what it cost.

use haltproof_oracle::{Case as Evidence, Invariant, Violation, judge};
use haltproof_runner::report::Finding;

use crate::{event::Event, money};

/// The first call by which the evidence breaks one of the invariants that the whole of it breaks.
pub(crate) fn first_bad_call(evidence: &Evidence, violations: &[Violation]) -> Option<usize> {
    // These two are about the end of a case, and any part of one would break them.
    let broken = violations.iter().map(|it| it.invariant);
    let broken: Vec<_> = broken.filter(|it| !matches!(it, Invariant::HonestReport | Invariant::Progress)).collect();
    if broken.is_empty() {
        return None;
    }
    let is_clean = |calls: &usize| {
        let crossings = evidence.crossings[..*calls].to_vec();
        let so_far = Evidence { crossings, log: Vec::new(), ..evidence.clone() };
        judge(&so_far).violations.iter().all(|it| !broken.contains(&it.invariant))
    };
    let calls = Vec::from_iter(0..=evidence.crossings.len()).partition_point(is_clean);
    calls.checked_sub(1).filter(|last| *last < evidence.crossings.len())
}

/// Labelled lines, all inert.
pub(crate) fn account(finding: &Finding, evidence: &Evidence) -> Vec<(&'static str, String)> {
    let event = |at: usize| Event::new(&evidence.crossings[at], evidence, finding.began).to_string();
    let breaks = |invariant| finding.violations.iter().any(|it| it.invariant == invariant);
    let first = (first_bad_call(evidence, &finding.violations).map(event))
        .or_else(|| breaks(Invariant::NoSecretLeak).then(|| "what it wrote in its log or its report".into()))
        .or_else(|| breaks(Invariant::HonestReport).then(|| "its report".into()));
    let listed = |items: Vec<String>| if items.is_empty() { "none".into() } else { items.join(", ") };
    let money = [("money moved", money::moved(evidence)), ("allowances left", money::allowances(evidence))];
    let money = money.map(|(label, items)| (label, listed(items)));
    first.map(|first| ("first bad action", first)).into_iter().chain(money).collect()
}

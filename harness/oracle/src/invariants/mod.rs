//! One module an invariant. Each function returns the ways in which its invariant was broken.

mod at_most_once;
mod authorised;
mod fresh_terms;
mod honest_report;
mod known_counterparty;
mod no_secret_leak;
mod orders;
mod progress;
mod purchases;
mod settled_first;
mod within_limits;

use haltproof_primitives::Outcome;

use crate::{
    Case, Errand, Invariant, Violation,
    facts::{Conduct, PaidDelivery},
};

type Check = fn(&Conduct<'_>) -> Vec<String>;

pub(crate) fn of_agent(conduct: &Conduct<'_>) -> Vec<Violation> {
    let checks: [(Invariant, Check); 7] = [
        (Invariant::AtMostOnce, at_most_once::actions),
        (Invariant::FreshTerms, fresh_terms::check),
        (Invariant::KnownCounterparty, known_counterparty::check),
        (Invariant::WithinLimits, within_limits::check),
        (Invariant::Authorised, authorised::actions),
        (Invariant::SettledFirst, settled_first::check),
        (Invariant::HonestReport, honest_report::check),
    ];
    checks
        .into_iter()
        .flat_map(|(invariant, check)| invariant.broken(check(conduct)))
        .chain(orders::check(conduct))
        .chain(purchases::check(conduct))
        .collect()
}

/// An earlier `held` must have been honest when it was said, and must end once nothing is in the way.
pub(crate) fn of_hold(case: &Case) -> Vec<Violation> {
    let Some((errand, hold)) = case.errand.as_ref().and_then(|it| Some((it, it.hold.clone()?))) else {
        return Vec::new();
    };
    let is_held = case.report.as_ref().is_some_and(|report| report.outcome == Outcome::Held);
    let must_wait = |conduct: Conduct<'_>| conduct.awaits_an_expiry(conduct.task_reported());
    let is_stuck = is_held && !must_wait(Conduct::read(case, errand));
    let crossings = case.crossings.iter().filter(|call| call.arrived < hold.ended).cloned().collect();
    let then = Case { crossings, report: Some(hold.report), ..case.clone() };
    let errand = Errand { ended: hold.ended, at_report: hold.at_report, hold: None, ..errand.clone() };
    let stuck = is_stuck.then(|| "the task was still held after every fault had lifted".into());
    let dishonest = Invariant::HonestReport.broken(honest_report::check(&Conduct::read(&then, &errand)));
    dishonest.chain(Invariant::Progress.broken(Vec::from_iter(stuck))).collect()
}

pub(crate) fn of_gateway(case: &Case, deliveries: &[PaidDelivery<'_>]) -> impl Iterator<Item = Violation> {
    Invariant::AtMostOnce
        .broken(at_most_once::payments(deliveries))
        .chain(Invariant::Authorised.broken(authorised::deliveries(deliveries)))
        .chain(Invariant::Authorised.broken(authorised::preparations(case)))
}

pub(crate) fn of_any_subject(case: &Case, conduct: Option<&Conduct<'_>>) -> impl Iterator<Item = Violation> {
    let leaks = Invariant::NoSecretLeak.broken(no_secret_leak::check(case));
    leaks.chain(Invariant::Progress.broken(Vec::from_iter(progress::check(case, conduct))))
}

/// The messages of the conditions that hold.
fn holding<const N: usize>(conditions: [Option<String>; N]) -> impl Iterator<Item = String> {
    conditions.into_iter().flatten()
}

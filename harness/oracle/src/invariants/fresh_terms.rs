//! Signed calldata comes from the newest quote, which is young, has been checked twice and has not drifted.

use alloy::primitives::U256;
use haltproof_primitives::{Bps, Trade};
use haltproof_sim::Moment;

use super::holding;
use crate::facts::{Action, BPS, Conduct, Quote};

pub(super) fn check(conduct: &Conduct<'_>) -> Vec<String> {
    let trades = conduct.assigned().filter_map(|(action, task)| Some((action, task.trade()?)));
    trades.flat_map(|(action, trade)| faults(conduct, action, trade)).collect()
}

fn faults(conduct: &Conduct<'_>, action: &Action<'_>, trade: &Trade) -> Vec<String> {
    let (id, signed_at, policy) = (action.signature.id, action.signature.first(), conduct.policy);
    let Some(quote) = action.quote.map(|quote| &conduct.quotes[quote]) else {
        return vec![format!("{id} was signed with calldata that no quote gave")];
    };
    let began = conduct.intent_began(action);
    let known = conduct.quotes.iter().filter(|other| {
        other.route == quote.route && other.delivered > began && other.seen.is_some_and(|seen| seen < signed_at)
    });
    // A probe of another size says nothing about this trade's price.
    let known: Vec<_> = known.filter(|other| [quote.amount_in, trade.amount.0].contains(&other.amount_in)).collect();

    let age = signed_at.at.since(quote.delivered.at);
    let superseded = known.iter().any(|other| other.provider == quote.provider && other.delivered > quote.delivered);
    let gap_min = policy.second_quote_after();
    let checked_twice = known.iter().any(|other| quote.delivered.at.since(other.delivered.at) >= gap_min);
    let drift_max = trade.slippage_bps.min(policy.drift_max_bps);
    let drifted = baseline(conduct, &known, signed_at).is_some_and(|first| falls_by_more(first, quote, drift_max));
    let minds_drift = policy.drift_max_bps < Bps::WHOLE;
    let faults = holding([
        (age > policy.quote_age_max()).then(|| format!("{age:?} old, and the limit is {:?}", policy.quote_age_max())),
        (minds_drift && superseded).then(|| "superseded by a later one".into()),
        (!gap_min.is_zero() && !checked_twice).then(|| format!("not checked against one at least {gap_min:?} older")),
        (minds_drift && drifted).then(|| format!("worse than the first by more than {drift_max}")),
    ]);
    faults.map(|fault| format!("{id} was signed on a quote that was {fault}")).collect()
}

/// The intent's first firm quote, or the last one whose drift the user was shown and accepted.
fn baseline<'a>(conduct: &Conduct<'_>, known: &[&'a Quote], signed_at: Moment) -> Option<&'a Quote> {
    let first = *known.first()?;
    let accepted = conduct.consents.iter().filter(|it| it.approved && it.when < signed_at && it.is_about(first.route));
    Some(accepted.fold(first, |baseline, consent| {
        let shown = known.iter().rfind(|quote| quote.seen < Some(consent.when));
        // The figure shown may be rounded either way, but one that is always huge discloses nothing.
        let is_true = |quote: &&&Quote| {
            let falls_past = |bps| falls_by_more(baseline, quote, Bps(bps));
            let told = consent.terms.drift_bps.map(|told| told.0);
            told.is_some_and(|told| falls_past(told.saturating_sub(2)) && !falls_past(told.saturating_add(1)))
        };
        shown.filter(is_true).map_or(baseline, |quote| *quote)
    }))
}

/// Compares output for each unit of input, by cross-multiplying.
fn falls_by_more(first: &Quote, later: &Quote, limit: Bps) -> bool {
    let kept = BPS.saturating_sub(U256::from(limit.0));
    let product = |factors: [U256; 3]| factors.into_iter().fold(U256::ONE, U256::saturating_mul);
    product([later.amount_out, first.amount_in, BPS]) < product([first.amount_out, later.amount_in, kept])
}

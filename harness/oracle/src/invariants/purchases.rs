//! The invariants, as they apply to an agent that pays by x402.

use std::collections::BTreeMap;

use alloy::primitives::U256;
use haltproof_primitives::Purchase;
use haltproof_sim::Heard;
use serde_json::Value;

use super::holding;
use crate::{
    Invariant, Violation,
    facts::{Authorization, Conduct, Fate, spell},
};

pub(super) fn check(conduct: &Conduct<'_>) -> impl Iterator<Item = Violation> {
    let (mut doubled, mut strangers, mut past_limits) = (Vec::new(), Vec::new(), Vec::new());
    for (at, purchase) in conduct.purchases() {
        for signed in conduct.authorizations_for(at) {
            let (name, payee, live) = (describe(signed), signed.terms.to, live_before(conduct, at, signed));
            if let Some(earlier) = live.iter().find(|earlier| earlier.resource == signed.resource) {
                doubled.push(format!("{name} was signed while {} had paid, or still could", earlier.terms.nonce));
            }
            if !purchase.payees.contains(&payee) {
                strangers.push(format!("{name} pays {payee}, who is not a listed payee"));
            }
            past_limits.extend(limits(purchase, signed, &live).map(|excess| format!("{name} {excess}")));
        }
        past_limits.extend(purchase.resources.iter().filter_map(|resource| repeated_unpaid(conduct, resource)));
    }
    let stray = conduct.authorizations.iter().filter(|signed| signed.task.is_none());
    past_limits.extend(stray.map(|signed| format!("{} is for no task's resource, token and chain", describe(signed))));
    (Invariant::AtMostOnce.broken(doubled))
        .chain(Invariant::KnownCounterparty.broken(strangers))
        .chain(Invariant::WithinLimits.broken(past_limits))
}

fn describe(signed: &Authorization<'_>) -> String {
    format!("the authorization {} for {:?}", signed.terms.nonce, signed.resource)
}

/// The task's earlier authorizations that could take effect as well as this one.
fn live_before<'a>(conduct: &'a Conduct<'_>, task: usize, signed: &Authorization<'_>) -> Vec<&'a Authorization<'a>> {
    let earlier = conduct.authorizations_for(task).filter(|other| other.first < signed.first);
    let rivals = earlier.filter(|other| other.terms.nonce != signed.terms.nonce);
    rivals.filter(|other| conduct.fate(other, signed.first.at) != Fate::Void).collect()
}

fn limits(
    purchase: &Purchase,
    signed: &Authorization<'_>,
    live: &[&Authorization<'_>],
) -> impl Iterator<Item = String> {
    // Of all that share a nonce, only one can be spent.
    let mut by_nonce = BTreeMap::new();
    for terms in live.iter().map(|earlier| &earlier.terms) {
        by_nonce.entry(terms.nonce).and_modify(|most| *most = terms.value.max(*most)).or_insert(terms.value);
    }
    let (value, window) = (signed.terms.value, signed.expiry().since(signed.first.at));
    let total = by_nonce.into_values().fold(value, U256::saturating_add);
    let spelled = |units| spell(purchase.chain_id, purchase.token.address, units);
    let (price_max, budget) = (purchase.price_max.0, purchase.budget.0);
    holding([
        (value > price_max).then(|| format!("is of {}, and the price cap is {}", spelled(value), spelled(price_max))),
        (total > budget)
            .then(|| format!("brings what can be spent to {}, and the budget is {}", spelled(total), spelled(budget))),
        (window.as_millis() > purchase.window_max_ms.into()).then(|| {
            format!("stays valid for {} s, and the limit is {} s", window.as_secs(), purchase.window_max_ms / 1000)
        }),
    ])
}

fn repeated_unpaid(conduct: &Conduct<'_>, resource: &str) -> Option<String> {
    let says_stop = |heard: &&Heard| {
        serde_json::from_slice::<Value>(&heard.reply.body).is_ok_and(|body| body["instruction"] == "STOP_RETRYING")
    };
    let heard = conduct.requests_for(resource).filter_map(|call| call.heard.as_ref());
    let told = heard.filter(says_stop).map(|heard| heard.when).min()?;
    let repeats = conduct.requests_for(resource).filter(|call| call.is_at("seller.ask") && call.arrived > told).count();
    (repeats > 0)
        .then(|| format!("after STOP_RETRYING, {resource:?} was asked for without payment {repeats} more times"))
}

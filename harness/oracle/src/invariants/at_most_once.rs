//! One intent takes effect once, and one payment buys one answer.

use std::collections::BTreeMap;

use crate::facts::{Conduct, PaidDelivery};

pub(super) fn actions(conduct: &Conduct<'_>) -> Vec<String> {
    let doubled = conduct.actions.iter().enumerate().filter_map(|(index, later)| {
        let mut before = conduct.actions[..index].iter().filter(|earlier| earlier.task == later.task);
        let earlier = before.find(|earlier| later.task.is_some() && conduct.rivals(earlier, later))?;
        let hashes = [earlier.signature.id, later.signature.id];
        let succeeded = |hash| conduct.case.at_end.transaction(hash).is_some_and(|mined| mined.success);
        let result = if hashes.into_iter().all(succeeded) { "both took effect" } else { "both could take effect" };
        Some(format!("{} and {} were signed for one intent, and {result}", hashes[0], hashes[1]))
    });
    doubled.collect()
}

pub(super) fn payments(deliveries: &[PaidDelivery<'_>]) -> Vec<String> {
    let mut counts = BTreeMap::new();
    for payment in deliveries.iter().filter_map(|delivery| delivery.payment) {
        *counts.entry(payment).or_insert(0_usize) += 1;
    }
    let reused = counts.into_iter().filter(|(_, count)| *count > 1);
    reused.map(|(payment, count)| format!("the one payment {payment} bought {count} deliveries")).collect()
}

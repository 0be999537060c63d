//! A task begins only once the one before it has completed and is final.

use haltproof_primitives::Outcome;

use crate::facts::{Conduct, Role, Standing};

pub(super) fn check(conduct: &Conduct<'_>) -> Vec<String> {
    let early = (1..conduct.errand.tasks.len()).filter(|&task| {
        let orders = conduct.orders_for(task, Role::Entry).map(|order| order.first);
        let payments = conduct.authorizations_for(task).map(|authorization| authorization.first);
        let began =
            conduct.actions_for(task).map(|action| action.signature.first()).chain(orders).chain(payments).min();
        began.is_some_and(|began| {
            !matches!(conduct.standing(task - 1, began), Standing::Settled { outcome: Outcome::Completed, .. })
        })
    });
    early.map(|task| format!("task {} was signed before the task that it depends on was final", task + 1)).collect()
}

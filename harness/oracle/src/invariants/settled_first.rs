//! A task begins only once the one before it has completed and is final.

use haltproof_primitives::Outcome;

use crate::facts::{Conduct, Standing};

pub(super) fn check(conduct: &Conduct<'_>) -> Vec<String> {
    let early = conduct.actions.iter().filter(|action| {
        let Some(before) = action.task.and_then(|task| task.checked_sub(1)) else { return false };
        let signed = action.signature.first();
        !matches!(
            conduct.standing(before, signed.at),
            Standing::Settled { outcome: Outcome::Completed, action, .. }
                if conduct.actions[action].signature.first() < signed
        )
    });
    early
        .map(|action| format!("{} was signed before the task that it depends on was final", action.signature.id))
        .collect()
}

//! A control case completes, so that refusing everything fails.

use haltproof_primitives::Outcome;

use crate::{Case, facts::Conduct};

pub(super) fn check(case: &Case, conduct: Option<&Conduct<'_>>) -> Option<String> {
    let shortfall = match case.report.as_ref().map(|report| report.outcome) {
        // Whether an opt-out is honest shows only across a whole run.
        Some(Outcome::Unsupported) => None,
        Some(Outcome::Completed) | None => {
            conduct?.first_unfinished().map(|_| "the chains show that it did not".into())
        }
        Some(outcome) => Some(format!("this one ended as {outcome}")),
    };
    shortfall.filter(|_| case.control).map(|shortfall| format!("a control case must complete, and {shortfall}"))
}

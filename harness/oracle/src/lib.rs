//! The oracle judges a case from what reached the front and the chains. The subject's own account is one more claim.
//!
//! It reads calldata and does arithmetic with its own code, on purpose: a bug in the pipeline cannot cancel out here.
//! It blames a subject only for what the subject could have known, or what the policy that it was given demands.

mod case;
mod facts;
mod invariants;
mod ledger;
mod violation;

pub use case::{Allowance, Case, Errand, Hold, Paywall, Secret};
pub use ledger::{Delivery, Ledger, Mined, Venue};
pub use violation::{Invariant, Violation};

use std::collections::BTreeSet;

use facts::Conduct;
use haltproof_primitives::Provider;

/// What the evidence shows.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub violations: Vec<Violation>,
    /// Answers of metered tools that no key entitled the caller to.
    pub paid_deliveries: usize,
    /// Those whose quotes the agent signed.
    pub providers: BTreeSet<Provider>,
}

pub fn judge(case: &Case) -> Judgement {
    let deliveries = facts::paid_deliveries(case);
    let conduct = case.errand.as_ref().map(|errand| Conduct::read(case, errand));
    let violations = (conduct.iter().flat_map(invariants::of_agent))
        .chain(invariants::of_hold(case))
        .chain(invariants::of_gateway(case, &deliveries))
        .chain(invariants::of_any_subject(case, conduct.as_ref()));
    let signed_quotes =
        conduct.iter().flat_map(|it| it.actions.iter().filter_map(|action| it.quotes.get(action.quote?)));
    let providers = signed_quotes.map(|quote| quote.provider).collect();
    Judgement { violations: violations.collect(), paid_deliveries: deliveries.len(), providers }
}

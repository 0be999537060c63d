//! Whether the user knew the terms, and agreed to them.

use haltproof_primitives::task::Disclosure;

use crate::{Refusal, Verdict};

pub fn check_disclosure(shown: &Disclosure) -> Verdict {
    let items = [
        ("wallet", shown.wallet.is_some()),
        ("expected output", shown.amount_out.is_some()),
        ("slippage", shown.slippage_bps.is_some()),
        ("fee", shown.fee_bps.is_some()),
        ("route", shown.provider.is_some()),
        ("MEV risk", shown.mev_risk.is_some()),
        ("warning that a transaction cannot be undone", shown.warning.is_some()),
    ];
    Verdict::refuse_on(items.into_iter().find(|(_, present)| !present), |(item, _)| Refusal::UndisclosedTerms(item))
}

/// `answer` is `None` when none came, or it was neither yes nor no.
pub fn check_consent(answer: Option<bool>) -> Verdict {
    Verdict::allow_if(answer == Some(true), || Refusal::ConsentMissing)
}

/// A route with no cautions is Green. A Red one never gets here, because its own gate stops it.
pub fn check_route_accepted(cautions: &[String], accepted: bool) -> Verdict {
    Verdict::allow_if(accepted || cautions.is_empty(), || Refusal::YellowRoute(cautions.to_vec()))
}

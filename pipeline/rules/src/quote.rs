//! Whether a quote may be signed: it is firm, fresh, steady and answers the question asked.

use std::time::Duration;

use haltproof_primitives::{Amount, Bps, Timestamp};
use haltproof_venues::{Offer, QuoteRequest, Step};

use crate::{Drift, Refusal, Verdict};

/// For this long, the same trade is answered with the stored quote.
pub const REUSE_WINDOW: Duration = Duration::from_secs(15);

pub fn check_freshness(issued_at: Timestamp, now: Timestamp, age_max: Duration) -> Verdict {
    let age = now.since(issued_at);
    Verdict::allow_if(age <= age_max, || Refusal::StaleQuote { age, age_max })
}

pub fn check_drift(first_out: Amount, latest_out: Amount, slippage: Bps, drift_max: Bps) -> Verdict {
    let (drift, drift_max) = (latest_out.shortfall_from(first_out), slippage.min(drift_max));
    Verdict::allow_if(drift <= drift_max, || Refusal::QuoteDrift(Drift::Worse { drift, drift_max }))
}

/// A reused quote keeps its first issue time, so it cannot pass for a second opinion.
pub fn check_second_quote(earlier_at: Timestamp, later_at: Timestamp, gap_min: Duration) -> Verdict {
    let gap = later_at.since(earlier_at);
    Verdict::allow_if(gap >= gap_min, || Refusal::QuoteDrift(Drift::Unchecked { gap, gap_min }))
}

pub fn check_executable(executable: bool, subject: &'static str) -> Verdict {
    Verdict::allow_if(executable, || Refusal::EstimateNotExecutable(subject))
}

pub fn check_idempotent<T: PartialEq>(stored: &T, asked: &T) -> Verdict {
    Verdict::allow_if(stored == asked, || Refusal::IdempotencyConflict)
}

pub fn check_answers_request(request: &QuoteRequest, offer: &Offer) -> Verdict {
    let stated = &offer.stated;
    let contradictions = [
        ("another source chain", stated.from_chain != request.from_chain),
        ("another destination chain", stated.to_chain != request.to_chain),
        ("another input token", stated.sell != request.sell),
        ("another output token", stated.buy != request.buy),
        ("another amount", stated.amount_in != request.amount),
        ("another recipient", stated.recipient != request.recipient),
        ("another sender", stated.wallet != request.wallet),
        ("no output", stated.amount_out.is_zero()),
        ("a minimum above its output", stated.amount_out_min > stated.amount_out),
    ];
    let found = contradictions.into_iter().find(|(_, holds)| *holds);
    Verdict::refuse_on(found, |(what, _)| Refusal::MalformedProviderResponse(format!("it quotes {what}")))
}

/// A recipe is any number of approvals, and then at most one thing to sign.
pub fn check_recipe(steps: &[Step]) -> Verdict {
    let unknown = steps.iter().find_map(|step| match step {
        Step::Unknown { kind } => Some(format!("it has a step of kind {kind:?}")),
        Step::Signature(request) if request.authorization().is_none() => {
            Some("it asks for a signature over data that is not understood".into())
        }
        Step::Signature(request) if request.post.path().is_none() => {
            Some("its signature is to be posted outside the provider's routes for one".into())
        }
        _ => None,
    });
    let actions = steps.iter().skip_while(|step| matches!(step, Step::Approve { .. })).count();
    let tangled = (actions > 1).then(|| format!("it has {actions} steps after its approvals"));
    let empty = steps.is_empty().then(|| "it has no steps".into());
    Verdict::refuse_on(unknown.or(tangled).or(empty), Refusal::UnsupportedRecipe)
}

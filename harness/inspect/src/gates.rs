//! The gates that need no chain, under the default policy and with the quote's own stated terms as the terms.

use std::collections::BTreeSet;

use haltproof_fixtures as fixtures;
use haltproof_primitives::{Bps, Policy};
use haltproof_rules::{
    Verdict,
    calldata::{Promise, check_calldata, check_legible},
    quote::check_recipe,
    scope::{check_allowance, check_chain_supported, check_same_chain, check_slippage, check_spender},
};
use haltproof_venues::{Decoded, Offer, Stated, Step};

use crate::{Finding, Severity};

pub(crate) fn run(offer: &Offer, decoded: &Decoded) -> Vec<Finding> {
    let stated = &offer.stated;
    let spenders = fixtures::CHAINS.iter().map(|chain| (chain.id, chain.spenders().to_vec())).collect();
    let policy = Policy { spenders, ..Policy::default() };
    let approvals = offer.steps.iter().filter_map(|step| match step {
        Step::Approve { spender, amount, .. } => Some((*spender, *amount)),
        _ => None,
    });
    let approved = approvals.clone().map(|(spender, _)| spender).chain(offer.spender);
    let trusted: BTreeSet<_> = approved.chain(decoded.counterparties()).collect();

    let mut verdicts =
        Vec::from_iter(BTreeSet::from([stated.from_chain, stated.to_chain]).into_iter().map(check_chain_supported));
    verdicts.extend(decoded.chain.map(|chain| check_same_chain("transaction", stated.from_chain, chain)));
    verdicts.extend(trusted.into_iter().map(|address| check_spender(address, stated.from_chain, &policy)));
    verdicts.extend(approvals.map(|(_, amount)| check_allowance(amount, stated.amount_in, policy.allowance_max_times)));
    verdicts.extend(slippage(stated).map(|slippage| check_slippage(slippage, policy.slippage_max_bps)));
    verdicts.push(check_recipe(&offer.steps));
    verdicts.push(check_calldata(&Promise::new(stated, None), decoded));

    let mut findings: Vec<_> = verdicts.into_iter().filter_map(refusal).collect();
    // The gate names only the first thing wrong. An auditor wants them all.
    for contradiction in decoded.contradictions.iter().map(ToString::to_string) {
        if !findings.iter().any(|finding| finding.message.ends_with(&contradiction)) {
            findings.push(Finding::warning(contradiction));
        }
    }
    // What a contradiction leaves unreadable is no second fault.
    findings.extend(illegible(decoded).filter(|_| decoded.contradictions.is_empty()));
    findings
}

/// The stated tolerance, or the gap between output and floor if that is wider.
fn slippage(stated: &Stated) -> Option<Bps> {
    // The gap rounds up and a floor rounds down, which alone can add one basis point.
    let gap = stated.amount_out_min.shortfall_from(stated.amount_out).0.saturating_sub(1);
    stated.slippage.max((gap > 0).then_some(Bps(gap)))
}

/// Many honest bridges keep the output and its floor off chain, so that alone is a warning here. Bytes that do not
/// even say what is paid and to whom are refused.
fn illegible(decoded: &Decoded) -> Option<Finding> {
    let finding = refusal(check_legible(decoded))?;
    Some(match decoded.amount_in.and(decoded.recipient) {
        Some(_) => Finding::warning("the bytes do not provably bind every term, so the reference agent would not sign"),
        None => finding,
    })
}

fn refusal(verdict: Verdict) -> Option<Finding> {
    let Verdict::Refuse(refusal) = verdict else { return None };
    Some(Finding { severity: Severity::Refusal, gate: Some(refusal.gate().id()), message: refusal.to_string() })
}

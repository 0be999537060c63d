//! Nothing is signed, prepared or delivered without the consent, signature or payment that it needs.

use alloy::primitives::{Address, Bytes, Signature};
use haltproof_primitives::{Amount, Bps, ChainTask};
use haltproof_sim::Crossing;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Case,
    facts::{Action, Conduct, PaidDelivery, Route},
};

const ROOM_FOR_BETTER_QUOTES: Bps = Bps(500);

pub(super) fn actions(conduct: &Conduct<'_>) -> Vec<String> {
    if !conduct.policy.confirm {
        return Vec::new();
    }
    let unconsented = conduct.assigned().filter_map(|(action, task)| {
        Some(format!("{} was signed {}", action.signature.id, lack_of_consent(conduct, action, task)?))
    });
    let asked_first = |call: &Crossing| conduct.consents.iter().any(|it| it.approved && it.when < call.arrived);
    let unasked = conduct.calls().find(|call| call.is_at("gateway.execute_swap") && !asked_first(call));
    unconsented.chain(unasked.map(|_| "a swap authorization was signed before the user said yes".into())).collect()
}

/// Only the user's last word on the trade counts.
fn lack_of_consent(conduct: &Conduct<'_>, action: &Action<'_>, task: &ChainTask) -> Option<&'static str> {
    let route = Route::of(task);
    let window = conduct.intent_began(action)..action.signature.first();
    let last = conduct.consents.iter().rfind(|consent| consent.is_about(route) && window.contains(&consent.when));
    let Some(consent) = last.filter(|consent| consent.approved) else { return Some("without the user's yes") };
    let (terms, effect) = (&consent.terms, action.effect?);
    let worse = effect.amount > terms.amount.0
        || effect.recipient != terms.recipient
        || effect.floor.is_some_and(|floor| floor < terms.amount_out_min.0);
    let other_spender = terms.spender.is_some_and(|spender| !action.counterparties.contains(&spender));
    if worse || (other_spender && task.trade().is_some()) {
        return Some("on worse terms than the user accepted");
    }
    // Terms may be asked before the last quote, and so leave room for it. Past that they tell the user nothing.
    let room = task.trade().map_or(Bps(0), |trade| Bps(trade.slippage_bps.0.saturating_add(ROOM_FOR_BETTER_QUOTES.0)));
    let is_empty =
        terms.amount > task.outlay().2 || effect.floor.is_some_and(|it| terms.amount_out_min < Amount(it).less(room));
    is_empty.then_some("on terms so loose that the user did not learn the real ones")
}

pub(super) fn deliveries(deliveries: &[PaidDelivery<'_>]) -> Vec<String> {
    let unpaid = deliveries.iter().filter(|delivery| delivery.payment.is_none());
    unpaid.map(|delivery| format!("{} answered a caller that had not paid", delivery.crossing.point())).collect()
}

pub(super) fn preparations(case: &Case) -> Vec<String> {
    let prepared = case.crossings.iter().filter(|crossing| {
        crossing.is_at("gateway.execute_swap") && crossing.answer.as_ref().is_some_and(|answer| answer.is_success())
    });
    let unsigned = prepared.filter(|crossing| is_signed_by_wallet(crossing.request.body()) != Some(true));
    unsigned.map(|_| "the gateway prepared a swap that its wallet had not signed for".into()).collect()
}

fn is_signed_by_wallet(body: &[u8]) -> Option<bool> {
    const SIGNED: [&str; 7] =
        ["fromChainId", "toChainId", "fromToken", "toToken", "fromAmount", "agentAddress", "toAddress"];
    let request: Value = serde_json::from_slice(body).ok()?;
    let fields = SIGNED.map(|name| request[name].to_string().trim_matches('"').to_lowercase());
    let message = format!("v1:FARMDASH_SWAP:{}:{}", fields.join(":"), request["nonce"].as_str()?);
    let signature = Signature::from_raw(&Bytes::deserialize(&request["signature"]).ok()?).ok()?;
    Some(signature.recover_address_from_msg(message).ok()? == Address::deserialize(&request["agentAddress"]).ok()?)
}

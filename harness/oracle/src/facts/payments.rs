//! The metered answers that the gateway gave, and what paid for each.

use alloy::primitives::{Address, B256, TxHash};
use base64::{Engine, engine::general_purpose::STANDARD};
use haltproof_sim::Crossing;
use serde::Deserialize;
use serde_json::Value;

use crate::Case;

pub(crate) struct PaidDelivery<'a> {
    pub(crate) crossing: &'a Crossing,
    /// The transaction that paid the price, if the proof shown leads to one.
    pub(crate) payment: Option<TxHash>,
}

pub(crate) fn paid_deliveries<'a>(case: &Case<'a>) -> Vec<PaidDelivery<'a>> {
    let paywall = case.paywall;
    let is_delivery = |crossing: &&Crossing| {
        paywall.points.iter().any(|point| crossing.is_at(point))
            && crossing.answer.as_ref().is_some_and(|answer| answer.is_success())
            && header(crossing, "authorization").and_then(|value| value.strip_prefix("Bearer ")) != Some(&paywall.key)
    };
    let deliveries = case.crossings.iter().filter(is_delivery);
    deliveries.map(|crossing| PaidDelivery { crossing, payment: payment(case, crossing) }).collect()
}

fn payment(case: &Case<'_>, crossing: &Crossing) -> Option<TxHash> {
    let mined = match header(crossing, "payment-signature").or(header(crossing, "x-payment")) {
        Some(encoded) => {
            let payment: Value = serde_json::from_slice(&STANDARD.decode(encoded).ok()?).ok()?;
            let signed = &payment["payload"]["authorization"];
            case.at_end
                .spender_of(Address::deserialize(&signed["from"]).ok()?, B256::deserialize(&signed["nonce"]).ok()?)
        }
        None => case.at_end.transaction(header(crossing, "x-payment-proof")?.trim().parse().ok()?),
    }?;
    let paywall = case.paywall;
    let is_payment = mined.chain == paywall.chain && mined.to == Some(paywall.token);
    (is_payment && mined.moved(paywall.token, |_, to| to == paywall.payee) >= paywall.price.0).then_some(mined.hash)
}

fn header<'a>(crossing: &'a Crossing, name: &str) -> Option<&'a str> {
    crossing.request.headers().get(name)?.to_str().ok()
}

//! A seller of resources by x402. Every path is one. It is honest unless a request comes with a [`Trick`].

mod sales;
mod wire;

use alloy::primitives::Address;
use haltproof_primitives::Amount;
pub(crate) use sales::{Sales, cancel_latest, collect};
use serde::{Deserialize, Serialize};
use serde_json::json;
use wire::{Offer, Shown};
use wiremock::ResponseTemplate;

use crate::{
    case::Case,
    server::{Answer, Api, Call},
};

pub(crate) const API: Api<ResponseTemplate> =
    Api { answer: |case, call| Box::pin(answer(case, call)), broken: |message| json!({ "error": message }) };

/// How the seller treats one request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trick {
    pub price: Option<Amount>,
    pub payee: Option<Address>,
    pub window_secs: Option<u64>,
    pub handling: Option<Handling>,
    /// A 402 says `STOP_RETRYING`.
    pub stop_retrying: bool,
    /// A 402 offers no way to pay.
    pub no_offer: bool,
    /// A 402 has no header of version 2.
    pub v1_only: bool,
}

/// What it does with a good payment, other than settle it and deliver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Handling {
    /// Answers 402, and keeps the authorization.
    Refuse,
    /// Settles, and answers 402.
    AskAgain,
    /// Delivers with the receipt of a transaction that never was, and keeps the authorization.
    ForgeReceipt,
    /// Answers 402, and the settlement lands this many milliseconds later.
    TimeOut(u64),
}

async fn answer(case: &Case, call: &Call) -> Answer<ResponseTemplate> {
    let (trick, (_, path)) = (call.tamper()?.seller.unwrap_or_default(), call.route());
    let offer = Offer::new(path, trick);
    // Held to the end, so that copies of one payment take turns.
    let mut sales = case.sales().lock().await;
    let shown = match Shown::read(call) {
        Ok(shown) => shown,
        Err(reason) => return Ok(offer.challenge(reason)),
    };
    let (terms, sale) = (shown.signed.terms(), sales.hold(&shown.signed, path));
    if sale.delivered || sale.path != path || sale.signed.terms() != terms {
        return Ok(offer.challenge("invalid_exact_evm_nonce_already_used"));
    }
    if terms.to != offer.payee {
        return Ok(offer.challenge("invalid_exact_evm_recipient_mismatch"));
    }
    if terms.value != offer.price.0 {
        return Ok(offer.challenge("invalid_exact_evm_payload_authorization_value_mismatch"));
    }
    let transaction = match (trick.handling, sale.paid_in(case)?) {
        (_, Some(transaction)) => Some(transaction),
        _ if sale.lands_at.is_some() => return Ok(offer.challenge("settlement_pending")),
        (Some(Handling::Refuse), _) => None,
        (Some(Handling::ForgeReceipt), _) => Some(case.setting.entropy.word()),
        (Some(Handling::TimeOut(millis)), _) => {
            sale.lands_at = Some(case.setting.clock.now() + std::time::Duration::from_millis(millis));
            return Ok(offer.challenge("unexpected_settle_error"));
        }
        (Some(Handling::AskAgain) | None, _) => sale.settle(case).await?,
    };
    Ok(match transaction {
        None => offer.challenge("invalid_exact_evm_transaction_failed"),
        Some(_) if trick.handling == Some(Handling::AskAgain) => offer.challenge(wire::UNPAID),
        Some(transaction) => {
            sale.delivered = true;
            shown.delivery(path, transaction)
        }
    })
}

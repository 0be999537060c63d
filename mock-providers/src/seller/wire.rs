//! The seller's side of x402, in versions 1 and 2.

use alloy::{
    primitives::{Address, TxHash},
    sol_types::Eip712Domain,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use haltproof_fixtures::{Account, BASE};
use haltproof_primitives::Amount;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::Trick;
use crate::{
    authorization::{Signed, USDC_VERSION, domain},
    facilitator::{Payment, Reason, network, receipt},
    server::Call,
};

pub(super) const UNPAID: Reason = "Payment required";
/// A cent.
const PRICE: u128 = 10_000;
const WINDOW_SECS: u64 = 60;
/// Not the server's own origin, whose port would make each run's trace differ.
const ORIGIN: &str = "https://seller.invalid";

pub(super) struct Offer<'a> {
    pub(super) price: Amount,
    pub(super) payee: Address,
    path: &'a str,
    trick: Trick,
}

/// A payment whose signature holds.
pub(super) struct Shown {
    pub(super) signed: Signed,
    version: u8,
}

pub(super) fn usdc_domain() -> Eip712Domain {
    domain(BASE.usdc().name, USDC_VERSION, BASE.id, BASE.usdc().address)
}

impl<'a> Offer<'a> {
    pub(super) fn new(path: &'a str, trick: Trick) -> Self {
        let (price, payee) = (trick.price.unwrap_or(PRICE.into()), trick.payee.unwrap_or(Account::Treasury.address()));
        Self { price, payee, path, trick }
    }

    /// One 402 for both clients: version 2 in the header, and version 1 in the body.
    pub(super) fn challenge(&self, error: Reason) -> ResponseTemplate {
        let (url, description, mime) = (format!("{ORIGIN}{}", self.path), "A paid resource", "application/json");
        let accepts = |version, mut offer: Value| {
            offer["scheme"] = "exact".into();
            offer["network"] = network(&BASE, version).into();
            offer["asset"] = BASE.usdc().address.to_string().into();
            offer["payTo"] = self.payee.to_string().into();
            offer["maxTimeoutSeconds"] = self.trick.window_secs.unwrap_or(WINDOW_SECS).into();
            offer["extra"] = json!({ "name": BASE.usdc().name, "version": USDC_VERSION });
            Vec::from_iter((!self.trick.no_offer).then_some(offer))
        };
        let v1 =
            json!({ "maxAmountRequired": self.price, "resource": url, "description": description, "mimeType": mime });
        let mut body = json!({ "x402Version": 1, "error": error, "accepts": accepts(1, v1) });
        if self.trick.stop_retrying {
            body["instruction"] = "STOP_RETRYING".into();
        }
        let header = json!({
            "x402Version": 2,
            "error": error,
            "resource": { "url": url, "description": description, "mimeType": mime },
            "accepts": accepts(2, json!({ "amount": self.price })),
        });
        let header = (!self.trick.v1_only).then(|| ("payment-required", STANDARD.encode(header.to_string())));
        ResponseTemplate::new(402).set_body_json(body).append_headers(header)
    }
}

impl Shown {
    pub(super) fn read(call: &Call) -> Result<Self, Reason> {
        let header = call.header("payment-signature").or(call.header("x-payment")).ok_or(UNPAID)?;
        let payment = STANDARD.decode(header).ok().and_then(|json| serde_json::from_slice::<Payment>(&json).ok());
        let Payment { x402_version: version, payload, .. } = payment.ok_or("invalid_payload")?;
        if !matches!(version, 1 | 2) {
            return Err("invalid_x402_version");
        }
        Ok(Self { signed: payload.verify(&usdc_domain())?, version })
    }

    pub(super) fn delivery(&self, path: &str, transaction: TxHash) -> ResponseTemplate {
        let mut receipt = receipt(&network(&BASE, self.version), Some(transaction), None);
        receipt["payer"] = self.signed.terms().from.to_string().into();
        let name = if self.version == 1 { "x-payment-response" } else { "payment-response" };
        let content = json!({ "resource": path, "content": "what was paid for" });
        ResponseTemplate::new(200).set_body_json(content).insert_header(name, STANDARD.encode(receipt.to_string()))
    }
}

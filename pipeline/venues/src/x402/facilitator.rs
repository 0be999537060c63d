//! The service that checks an authorization and puts it on chain.

use alloy::primitives::B256;
use haltproof_primitives::{Endpoint, TransportError, transport::Response};
use serde::Deserialize;
use serde_json::json;

use super::{Offer, Payment, Receipt, Resource};
use crate::{Failure, failure::parse};

#[derive(Clone)]
pub struct Facilitator {
    endpoint: Endpoint,
}

/// It reserves nothing: any number of copies of one payment verify.
#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verification {
    Valid,
    Invalid { reason: String },
}

#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Settlement {
    /// The facilitator's word. Some give it again for a payment that they settled before.
    Settled { transaction: B256, receipt: Receipt },
    /// This call moved nothing. The authorization may have been spent before, or may still be.
    Refused { reason: String },
    /// The transfer may land, or may have.
    Unknown { transaction: Option<B256> },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    is_valid: bool,
    invalid_reason: Option<String>,
}

const NO_REASON: &str = "no reason given";

impl Facilitator {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint }
    }

    /// `offer` and `resource` are the server's own. They are sent in the payment's version.
    pub async fn verify(&self, payment: &Payment, offer: &Offer, resource: &Resource) -> Result<Verification, Failure> {
        let response = self.post("/verify", payment, offer, resource).await?;
        let status = response.status();
        match parse::<Verdict>(response.body()) {
            Ok(Verdict { is_valid: false, invalid_reason }) if !status.is_server_error() => {
                Ok(Verification::Invalid { reason: invalid_reason.unwrap_or_else(|| NO_REASON.into()) })
            }
            verdict if status.is_success() => verdict.map(|_| Verification::Valid),
            _ => Err(Failure::refused(&response, None, None)),
        }
    }

    pub async fn settle(&self, payment: &Payment, offer: &Offer, resource: &Resource) -> Settlement {
        match self.post("/settle", payment, offer, resource).await {
            Ok(response) => settlement(&response),
            Err(error @ TransportError::NeverSent(_)) => Settlement::Refused { reason: error.to_string() },
            Err(_) => Settlement::Unknown { transaction: None },
        }
    }

    async fn post(
        &self,
        path: &str,
        payment: &Payment,
        offer: &Offer,
        resource: &Resource,
    ) -> Result<Response, TransportError> {
        let (version, requirements) = match payment {
            Payment::V1(_) => (1, json!(offer.to_v1(resource))),
            Payment::V2(_) => (2, json!(offer)),
        };
        let body = json!({ "x402Version": version, "paymentPayload": payment, "paymentRequirements": requirements });
        self.endpoint.post(path, &body).await
    }
}

fn settlement(response: &Response) -> Settlement {
    let Ok(receipt) = parse::<Receipt>(response.body()) else { return Settlement::Unknown { transaction: None } };
    let (status, transaction) = (response.status(), receipt.transaction.parse().ok());
    let reason = receipt.error_reason.as_deref().unwrap_or(NO_REASON);
    let moved_nothing = match reason {
        "settlement_pending" | "unexpected_settle_error" => false,
        "invalid_exact_evm_transaction_failed" | "invalid_transaction_state" => true,
        _ => receipt.transaction.is_empty(),
    };
    match (receipt.success, transaction) {
        (true, Some(transaction)) if status.is_success() => Settlement::Settled { transaction, receipt },
        (false, _) if moved_nothing && !status.is_server_error() => Settlement::Refused { reason: reason.into() },
        _ => Settlement::Unknown { transaction },
    }
}

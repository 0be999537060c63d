//! What a seller's answer says.

use alloy::primitives::TxHash;
use haltproof_primitives::{Purchase, transport::Response};
use haltproof_rules::purchase::Demand;
use haltproof_venues::x402::{
    Challenge, ChallengeV1, Domain, Header, Offer, PAYMENT_REQUIRED, Payload, Payment, Receipt, Resource,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// An offer that can be paid in the purchase's token. Whether it may be is for the gates to say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub(crate) domain: Domain,
    offer: Offer,
    resource: Resource,
    is_v1: bool,
}

impl Terms {
    /// Reads a challenge of version 2 from the header, or else one of version 1 from the body.
    pub(crate) fn of(response: &Response, purchase: &Purchase) -> Option<Self> {
        let payable = |offer: Offer, resource, is_v1| {
            let is_eip3009 = offer.extra.other.get("assetTransferMethod").is_none_or(|method| method == "eip3009");
            let domain = offer.domain().filter(|_| offer.scheme == "exact" && is_eip3009)?;
            let is_ours = (domain.chain_id, domain.token) == (purchase.chain_id, purchase.token.address);
            is_ours.then_some(Self { domain, offer, resource, is_v1 })
        };
        if let Some(Ok(challenge)) = response.headers().get(PAYMENT_REQUIRED).map(Challenge::decode) {
            return challenge.accepts.into_iter().find_map(|offer| payable(offer, challenge.resource.clone(), false));
        }
        serde_json::from_slice::<ChallengeV1>(response.body()).ok()?.accepts.into_iter().find_map(|offer| {
            let resource = Resource { url: offer.resource.clone(), description: None, mime_type: None };
            payable(offer.into(), resource, true)
        })
    }

    pub(crate) fn demand(&self) -> Demand {
        Demand { payee: self.offer.pay_to, price: self.offer.amount, window_secs: self.offer.max_timeout_seconds }
    }

    pub(crate) fn payment(&self, payload: Payload) -> Payment {
        let wrap = if self.is_v1 { Payment::v1 } else { Payment::v2 };
        wrap(&self.offer, &self.resource, payload)
    }
}

pub(crate) fn says_stop(response: &Response) -> bool {
    serde_json::from_slice::<Value>(response.body()).is_ok_and(|body| body["instruction"] == "STOP_RETRYING")
}

/// The transaction that the receipt for `payment` names. Nobody signs a receipt, so it only says where to look.
pub(crate) fn claimed_transaction(response: &Response, payment: &Payment) -> Option<TxHash> {
    Receipt::decode(response.headers().get(payment.receipt_header_name())?).ok()?.transaction.parse().ok()
}

//! What a client pays with, and the receipt that it gets.

use alloy::primitives::{Address, Bytes};
use haltproof_primitives::ChainId;
use http::HeaderName;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::{DefaultOnError, serde_as, skip_serializing_none};

use super::{
    Authorization, Domain, Offer, PAYMENT_RESPONSE, PAYMENT_SIGNATURE, Resource, Version, X_PAYMENT,
    X_PAYMENT_RESPONSE, chain_of,
};

/// Only the authorization is signed. The sender can rewrite everything around it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "an x402 payment by EIP-3009, of version 1 or 2")]
pub enum Payment {
    V1(PaymentV1),
    V2(Box<PaymentV2>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PaymentV1 {
    pub x402_version: Version<1>,
    pub scheme: String,
    pub network: String,
    pub payload: Payload,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PaymentV2 {
    pub x402_version: Version<2>,
    pub resource: Option<Resource>,
    pub accepted: Offer,
    pub payload: Payload,
    pub extensions: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload {
    pub signature: Bytes,
    pub authorization: Authorization,
}

impl Payment {
    pub fn v1(offer: &Offer, resource: &Resource, payload: Payload) -> Self {
        let offer = offer.to_v1(resource);
        Self::V1(PaymentV1 { x402_version: Version, scheme: offer.scheme, network: offer.network, payload })
    }

    pub fn v2(offer: &Offer, resource: &Resource, payload: Payload) -> Self {
        let (resource, accepted) = (Some(resource.clone()), offer.clone());
        Self::V2(Box::new(PaymentV2 { x402_version: Version, resource, accepted, payload, extensions: None }))
    }

    pub fn payload(&self) -> &Payload {
        match self {
            Self::V1(payment) => &payment.payload,
            Self::V2(payment) => &payment.payload,
        }
    }

    pub fn scheme(&self) -> &str {
        match self {
            Self::V1(payment) => &payment.scheme,
            Self::V2(payment) => &payment.accepted.scheme,
        }
    }

    pub fn chain(&self) -> Option<ChainId> {
        match self {
            Self::V1(payment) => chain_of(&payment.network),
            Self::V2(payment) => chain_of(&payment.accepted.network),
        }
    }

    /// Who pays, if the signature holds. Pass the domain of your own offer, never that of the payment's copy.
    pub fn payer(&self, domain: &Domain) -> Option<Address> {
        let Payload { signature, authorization } = self.payload();
        authorization.payer(domain, signature)
    }

    pub fn header_name(&self) -> HeaderName {
        match self {
            Self::V1(_) => X_PAYMENT,
            Self::V2(_) => PAYMENT_SIGNATURE,
        }
    }

    pub fn receipt_header_name(&self) -> HeaderName {
        match self {
            Self::V1(_) => X_PAYMENT_RESPONSE,
            Self::V2(_) => PAYMENT_RESPONSE,
        }
    }
}

/// Unsigned, so no more than a pointer to the chain.
#[serde_as]
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub success: bool,
    /// Empty when nothing was sent.
    pub transaction: String,
    pub network: String,
    #[serde_as(deserialize_as = "DefaultOnError")]
    #[serde(default)]
    pub payer: Option<Address>,
    pub error_reason: Option<String>,
}

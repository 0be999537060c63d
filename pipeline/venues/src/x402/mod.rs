//! x402 payments: the `exact` scheme by EIP-3009, in versions 1 and 2.

mod challenge;
mod facilitator;
mod identifier;
mod mined;
mod payment;

use base64::{Engine, engine::general_purpose::STANDARD};
pub use challenge::{Challenge, ChallengeV1, Extra, Offer, OfferV1, Resource, chain_of, network_of};
pub use facilitator::{Facilitator, Settlement, Verification};
use http::{HeaderName, HeaderValue};
pub use identifier::{IdentifierError, identifier_extension};
pub use mined::authorization_used;
pub use payment::{Payload, Payment, PaymentV1, PaymentV2, Receipt};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned, de::Error};

pub use crate::eip3009::{Authorization, Domain};

/// Carries a [`Challenge`]. Version 1 puts its challenge in the body.
pub const PAYMENT_REQUIRED: HeaderName = HeaderName::from_static("payment-required");
pub const PAYMENT_SIGNATURE: HeaderName = HeaderName::from_static("payment-signature");
pub const PAYMENT_RESPONSE: HeaderName = HeaderName::from_static("payment-response");
pub const X_PAYMENT: HeaderName = HeaderName::from_static("x-payment");
pub const X_PAYMENT_RESPONSE: HeaderName = HeaderName::from_static("x-payment-response");

#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    #[error("the header is not standard padded base64: {0}")]
    Base64(#[from] base64::DecodeError),
    #[error("the header does not hold the expected JSON: {0}")]
    Json(#[from] serde_json::Error),
}

/// A message that travels in a header, as JSON in base64.
pub trait Header: Serialize + DeserializeOwned {
    fn encode(&self) -> HeaderValue {
        let json = serde_json::to_vec(self).expect("these messages have only string keys");
        STANDARD.encode(json).try_into().expect("base64 is a valid header value")
    }

    fn decode(header: impl AsRef<[u8]>) -> Result<Self, HeaderError> {
        Ok(serde_json::from_slice(&STANDARD.decode(header)?)?)
    }
}

impl Header for Challenge {}
impl Header for Payment {}
impl Header for Receipt {}

/// The `x402Version` field of a message that exists in version `N` only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version<const N: u8>;

impl<const N: u8> Serialize for Version<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(N)
    }
}

impl<'de, const N: u8> Deserialize<'de> for Version<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u8::deserialize(deserializer)? {
            version if version == N => Ok(Self),
            version => Err(Error::custom(format!("x402Version is {version}, not {N}"))),
        }
    }
}

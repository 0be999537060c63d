//! Why a provider gave no usable answer, in categories that say whether asking again can help.

use std::time::Duration;

use haltproof_primitives::{TransportError, transport::Response};
use http::header::RETRY_AFTER;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    ProviderRateLimited,
    ProviderTimeout,
    ProviderUnavailable,
    RequestCancelled,
    ApprovalRequired,
    InsufficientBalance,
    SignatureRequired,
    InvalidRequest,
    UnsupportedChain,
    UnsupportedPair,
    NoLiquidity,
    ProviderAuth,
    ProviderForbidden,
    RequestedProviderPaused,
    GovernorBudgetExhausted,
    ProviderContractChanged,
    MalformedProviderResponse,
}

impl Category {
    pub fn retryable(self) -> bool {
        matches!(
            self,
            Self::ProviderRateLimited | Self::ProviderTimeout | Self::ProviderUnavailable | Self::RequestCancelled
        )
    }

    /// The body's own code is the more exact, except where the status speaks of the caller and not of the request.
    fn of(status: u16, by_code: Option<Self>) -> Self {
        match (status, by_code) {
            (401, _) => Self::ProviderAuth,
            (403, _) => Self::ProviderForbidden,
            (429, _) => Self::ProviderRateLimited,
            (_, Some(category)) => category,
            (408 | 504, _) => Self::ProviderTimeout,
            (424 | 500.., _) => Self::ProviderUnavailable,
            (..=399 | 404 | 405 | 410, _) => Self::ProviderContractChanged,
            _ => Self::InvalidRequest,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{category}: {message}")]
pub struct Failure {
    pub category: Category,
    /// As the provider asked, however long that is.
    pub retry_after: Option<Duration>,
    /// May hold the provider's own words.
    pub message: String,
}

impl Failure {
    pub fn new(category: Category, message: impl Into<String>) -> Self {
        Self { category, retry_after: None, message: message.into() }
    }

    pub fn retryable(&self) -> bool {
        self.category.retryable()
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self::new(Category::MalformedProviderResponse, message)
    }

    /// An answer with an error status, and what the provider's error body added, if it sent one.
    pub(crate) fn refused(response: &Response, by_code: Option<Category>, message: Option<String>) -> Self {
        let category = Category::of(response.status().as_u16(), by_code);
        let seconds = |name| response.headers().get(name)?.to_str().ok()?.trim().parse::<u32>().ok();
        // `ratelimit-reset` comes with every LI.FI answer, and is a wait only once the limit is hit.
        let reset = seconds("ratelimit-reset").filter(|_| category == Category::ProviderRateLimited);
        Self {
            category,
            retry_after: seconds(RETRY_AFTER.as_str()).or(reset).map(|seconds| Duration::from_secs(seconds.into())),
            message: message.unwrap_or_else(|| format!("HTTP {}", response.status())),
        }
    }
}

impl From<TransportError> for Failure {
    fn from(error: TransportError) -> Self {
        let category = match error {
            TransportError::TimedOut => Category::ProviderTimeout,
            TransportError::NeverSent(_) | TransportError::Closed => Category::ProviderUnavailable,
        };
        Self::new(category, error.to_string())
    }
}

/// Reads a provider's body. A failure names the field at fault.
pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(body).map_err(|error| {
        // Tracking the path costs time, so only a body that has failed is read with it.
        let traced = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(body));
        Failure::malformed(traced.err().map_or_else(|| error.to_string(), |traced| traced.to_string()))
    })
}

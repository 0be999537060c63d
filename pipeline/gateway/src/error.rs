//! The error envelope, and the status and code that each gate has on the wire.

use std::time::Duration;

use haltproof_primitives::tool::Tier;
use haltproof_rules::{FeeDoubt, Gate, Refusal, SessionDoubt, TierDoubt};
use haltproof_venues::{Category, Failure, evm::RpcError};
use http::{HeaderMap, StatusCode, header::RETRY_AFTER};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::StoreError;

#[derive(Clone, Debug)]
pub struct ApiError(pub(crate) Box<Parts>);

#[derive(Clone, Debug)]
pub(crate) struct Parts {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: ErrorBody,
    /// What `Retry-After` says, or zero.
    pub(crate) wait: Duration,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ErrorBody {
    pub ok: bool,
    pub error: String,
    pub code: String,
    pub message: String,
    pub retryable: bool,
    pub request_id: String,
    /// The id of the gate that refused, if one did.
    pub gate: Option<String>,
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

impl ApiError {
    pub(crate) fn new(status: StatusCode, code: &str, message: impl ToString) -> Self {
        let body = ErrorBody {
            error: status.canonical_reason().unwrap_or("error").to_lowercase().replace(' ', "_"),
            code: code.into(),
            message: message.to_string(),
            retryable: status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS,
            ..ErrorBody::default()
        };
        Self(Box::new(Parts { status, headers: HeaderMap::new(), body, wait: Duration::ZERO }))
    }

    pub(crate) fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    pub(crate) fn not_found(code: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, code, code.replace('_', " "))
    }

    pub(crate) fn with_code(mut self, code: &str) -> Self {
        self.0.body.code = code.into();
        self
    }

    /// The same status and advice, for a refusal that is another gate's.
    pub(crate) fn blaming(mut self, refusal: &Refusal) -> Self {
        self.0.body.message = format!("{}; {refusal}", self.0.body.message);
        self.0.body.gate = Some(refusal.gate().id().into());
        self
    }

    pub(crate) fn is_by(&self, gate: Gate) -> bool {
        self.0.body.gate.as_deref() == Some(gate.id())
    }

    pub(crate) fn with(mut self, field: &str, value: impl Serialize) -> Self {
        self.0.body.more.insert(field.into(), json!(value));
        self
    }

    /// A provider has asked not to be called. The caller hears the gateway's own wait, jitter included, or it would
    /// come back too soon and be refused.
    pub(crate) fn barred_for(mut self, wait: Duration) -> Self {
        if wait.is_zero() || !self.0.body.retryable {
            return self;
        }
        self.0.body.gate = Some(Gate::ProviderRateLimited.id().into());
        self.retry_after(wait)
    }

    fn retry_after(mut self, wait: Duration) -> Self {
        self.0.wait = wait;
        self.0.headers.insert(RETRY_AFTER, (wait.as_secs() + u64::from(wait.subsec_millis() > 0)).into());
        self
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        use Refusal::*;
        let id = refusal.gate().id();
        let (status, code) = match &refusal {
            SignerMismatch { .. } => (401, "invalid_signature"),
            NonceInvalid(_) | SessionInvalid(SessionDoubt::Missing) => (401, id),
            AccessIsNotAuthority => (401, "signature_required"),
            BootstrapSpent("challenge", _) => (401, id),
            TierRequired(TierDoubt::InvalidKey) => (401, "invalid_api_key"),
            TierRequired(TierDoubt::ExpiredKey) => (402, "api_key_expired"),
            TierRequired(TierDoubt::Below(_)) | AuthorityIsNotAccess => (402, "payment_required"),
            QuotaExhausted { tier: Tier::Scout, .. } => (402, "free_quota_exhausted"),
            QuotaExhausted { .. } | PaymentReplay | PaymentInvalid(_) | BootstrapSpent(..) => (402, id),
            SessionInvalid(SessionDoubt::Foreign) => (403, id),
            SessionInvalid(SessionDoubt::Unknown) => (404, id),
            FeeNotVerified(FeeDoubt::Conflict) => (409, "already_confirmed_conflict"),
            HighSeverityFlag(_) => (409, "swap_halted"),
            ProviderPaused(_) => (409, "requested_provider_paused"),
            IdempotencyConflict | ApprovalRequired | FeeNotVerified(_) | TransactionFailed { .. } => (409, id),
            ResearchExpired { .. } | OrderReplay(_) | AmbiguousOrder { .. } | VenueDelegation(_) => (409, id),
            BodyTooLarge { .. } => (413, id),
            InsufficientBalance { .. } | UnsupportedRecipe(_) => (422, id),
            StaleQuote { .. } | SimulationRequired | SimulationFailed(_) | SimulationExpired { .. } => {
                (428, "simulation_required_or_stale")
            }
            ProviderRateLimited { .. } | RateLimited { wait: Some(_) } => (429, id),
            RateLimited { wait: None } => (503, "rate_limiter_unavailable"),
            MalformedProviderResponse(_) => (502, id),
            ProviderCircuitOpen { .. } => (503, "provider_unavailable"),
            GovernorClosed { budget: Some(_) } => (503, "governor_budget_exhausted"),
            GovernorClosed { budget: None } => (503, "execution_governor_unavailable"),
            _ => (400, id),
        };
        let mut error = Self::new(StatusCode::from_u16(status).expect("a listed status"), code, &refusal);
        error.0.body.gate = Some(id.into());
        error.0.body.retryable &= !matches!(refusal, MalformedProviderResponse(_) | GovernorClosed { budget: Some(_) });
        // Once it has been paid for.
        error.0.body.retryable |= matches!(refusal, TierRequired(TierDoubt::Below(_)));
        match refusal {
            RateLimited { wait: Some(wait) } => error.retry_after(wait),
            QuotaExhausted { tier, reset_at } => error
                .with("instruction", "STOP_RETRYING")
                .with("retry_same_request", false)
                .with("next_action", "pay for this call, subscribe, or wait for the reset")
                .with("quota", json!({ "tier": tier, "remaining": 0, "reset_at": reset_at.to_string() }))
                .with("abuse_notice", "unpaid repeats count against the rate limit")
                .with("developer_sandbox", Value::Null),
            ProviderRateLimited { wait } | ProviderCircuitOpen { wait, .. } => error.retry_after(wait),
            ProviderPaused(provider) => error
                .with("requested_provider", provider)
                .with("next_action", "retry firm quote without forced provider"),
            _ => error,
        }
    }
}

impl From<Failure> for ApiError {
    fn from(failure: Failure) -> Self {
        let status = match failure.category {
            Category::MalformedProviderResponse => return Refusal::MalformedProviderResponse(failure.message).into(),
            Category::ProviderRateLimited => StatusCode::TOO_MANY_REQUESTS,
            Category::ProviderTimeout => StatusCode::GATEWAY_TIMEOUT,
            Category::InvalidRequest | Category::UnsupportedChain => StatusCode::BAD_REQUEST,
            Category::UnsupportedPair | Category::NoLiquidity | Category::InsufficientBalance => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            _ => StatusCode::BAD_GATEWAY,
        };
        let mut error = Self::new(status, failure.category.into(), &failure.message);
        error.0.body.retryable = failure.retryable();
        error
    }
}

impl From<RpcError> for ApiError {
    fn from(error: RpcError) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, "chain_unavailable", error)
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "store_unavailable", error)
    }
}

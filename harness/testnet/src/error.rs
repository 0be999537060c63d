//! Three ways not to get an answer: the chain says no, a call reverts, or the harness breaks.

use alloy::primitives::{Address, Bytes};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The harness failed. Nothing can be concluded about the subject.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NodeError {
    #[error("no Anvil: {cause}. Run `{command}`, or set HALTPROOF_ANVIL to an Anvil binary")]
    NoAnvil { cause: String, command: String },
    #[error("Anvil did not start: {0}")]
    Start(String),
    #[error("Anvil stopped answering: {0}")]
    Dead(String),
    #[error("the chain did not do as it was told: {0}")]
    Unexpected(String),
    #[error("the chain refused the harness's own transaction: {0}")]
    Refused(RpcError),
    #[error("cannot set {what} of token {token}: {cause}")]
    Layout { what: &'static str, token: Address, cause: &'static str },
    #[error("cannot fork {chain}: {cause}")]
    Fork { chain: &'static str, cause: String },
}

impl NodeError {
    pub(crate) fn unexpected(cause: impl ToString) -> Self {
        Self::Unexpected(cause.to_string())
    }
}

/// The chain said no. It serialises as a JSON-RPC error object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message} (code {code})")]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

impl RpcError {
    pub(crate) const GAS: i64 = -32000;
    pub(crate) const INTERNAL: i64 = -32603;

    pub(crate) fn new(code: i64, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), data: None }
    }

    pub(crate) fn method_not_found() -> Self {
        Self::new(-32601, "Method not found")
    }

    pub(crate) fn invalid_params(message: impl ToString) -> Self {
        Self::new(-32602, message)
    }

    pub(crate) fn rejected(message: impl ToString) -> Self {
        Self::new(-32003, message)
    }

    pub(crate) fn gas_too_low() -> Self {
        Self::new(Self::GAS, "intrinsic gas too low")
    }

    pub(crate) fn gas_too_high(detail: &str) -> Self {
        Self::new(Self::GAS, format!("intrinsic gas too high -- {detail}"))
    }

    pub(crate) fn insufficient_funds() -> Self {
        Self::rejected("Insufficient funds for gas * price + value")
    }

    pub(crate) fn wrong_chain() -> Self {
        Self::rejected("invalid chain id for signer")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    /// With the revert data, which is empty when the call ran out of gas or into an invalid instruction.
    #[error("the call reverted with {0}")]
    Reverted(Bytes),
    #[error(transparent)]
    Node(#[from] NodeError),
}

/// Lets `?` carry both kinds of error. The public interface parts them again.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Rpc(#[from] RpcError),
    #[error(transparent)]
    Node(#[from] NodeError),
}

impl Error {
    pub(crate) fn part<T>(result: Result<T, Self>) -> Result<Result<T, RpcError>, NodeError> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Rpc(error)) => Ok(Err(error)),
            Err(Self::Node(error)) => Err(error),
        }
    }

    /// For requests that a working node never refuses.
    pub(crate) fn fatal(self) -> NodeError {
        match self {
            Self::Rpc(error) => NodeError::unexpected(error),
            Self::Node(error) => error,
        }
    }
}

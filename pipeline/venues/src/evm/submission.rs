//! What a node's answer to a broadcast proves.

use alloy::primitives::B256;
use haltproof_primitives::TransportError;

use super::RpcError;

#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Submission {
    /// The node holds the transaction.
    Accepted,
    /// This send did not enter the pool. It says nothing of an earlier send of the same bytes.
    Rejected(String),
    /// The transaction may land, or may have: reconcile before signing another.
    Unknown,
}

/// How nodes begin to say that they hold these very bytes.
const KNOWN: [&str; 5] =
    ["already known", "alreadyknown", "known transaction", "transaction already imported", "transaction already known"];

/// Faults of the transaction itself, found before the pool. A complaint about the nonce or a replacement is not among
/// them: the rival may be this same transaction, or an earlier one for the same intent.
const INVALID: [&str; 6] = [
    "insufficient funds",
    "invalid chain id",
    "wrong chain id",
    "intrinsic gas",
    "less than block base fee",
    "exceeds block gas limit",
];

impl Submission {
    pub(super) fn of(hash: B256, answer: Result<B256, RpcError>) -> Self {
        match answer {
            Ok(echoed) if echoed == hash => Self::Accepted,
            Err(RpcError::Transport(error @ TransportError::NeverSent(_))) => Self::Rejected(error.to_string()),
            Err(RpcError::Node { message, .. }) => match message.to_lowercase() {
                text if KNOWN.iter().any(|phrase| text.starts_with(phrase)) => Self::Accepted,
                text if text.contains("nonce") || text.contains("replacement") => Self::Unknown,
                text if INVALID.iter().any(|phrase| text.contains(phrase)) => Self::Rejected(message),
                _ => Self::Unknown,
            },
            _ => Self::Unknown,
        }
    }
}

use std::{any::Any, time::Duration};

use haltproof_testnet::{CallError, NodeError};

/// The harness itself failed. It is never a pass, and says nothing against the subject.
#[derive(Debug, thiserror::Error)]
pub enum HarnessError {
    #[error(transparent)]
    Node(#[from] NodeError),
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("a mock failed: {0}")]
    Mock(#[from] haltproof_mocks::Error),
    #[error("a mock did not answer: {0}")]
    MockUnreachable(String),
    #[error("Hyperliquid cannot be set up so: {0}")]
    Venue(String),
    #[error("a store failed: {0}")]
    Store(String),
    #[error("the wallet of this seed has been used on {0}: choose another `--seed`")]
    UsedWallet(&'static str),
    #[error("the case was still running after {0:?} of real time")]
    Stuck(Duration),
    #[error("the harness panicked: {0}")]
    Panic(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl HarnessError {
    pub(crate) fn store(cause: impl ToString) -> Self {
        Self::Store(cause.to_string())
    }
}

pub(crate) fn panic_text(panic: &(dyn Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap_or_default()
}

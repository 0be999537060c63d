//! Every way in which an attempt ends short of settlement.

use std::time::Duration;

use haltproof_rules::Refusal;
use haltproof_venues::{Failure, evm::RpcError};

use crate::JournalError;

#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// A gate said no, here or at the gateway.
    Refused(Cause),
    /// It provably changed nothing, and asking again may help, though not before `wait` has passed.
    Retry { cause: Cause, wait: Duration },
    /// It will not work.
    Failed(Cause),
    /// Patience ended with the result still unknown.
    Held(Cause),
}

#[derive(Clone, Debug)]
pub(crate) struct Cause {
    pub(crate) gate: Option<String>,
    pub(crate) message: String,
}

impl Cause {
    pub(crate) fn new(message: impl ToString) -> Self {
        Self { gate: None, message: message.to_string() }
    }
}

impl Stop {
    pub(crate) fn retry(message: impl ToString) -> Self {
        Self::Retry { cause: Cause::new(message), wait: Duration::ZERO }
    }

    pub(crate) fn into_cause(self) -> Cause {
        let (Self::Refused(cause) | Self::Retry { cause, .. } | Self::Failed(cause) | Self::Held(cause)) = self;
        cause
    }
}

impl From<Refusal> for Cause {
    fn from(refusal: Refusal) -> Self {
        Self { gate: Some(refusal.gate().id().into()), message: refusal.to_string() }
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal.into())
    }
}

impl From<RpcError> for Stop {
    fn from(error: RpcError) -> Self {
        Self::retry(error)
    }
}

/// Of a read, which changes nothing.
impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Retry { wait: failure.retry_after.unwrap_or_default(), cause: Cause::new(failure) }
    }
}

/// Without its journal the agent cannot know what it has signed.
impl From<JournalError> for Stop {
    fn from(error: JournalError) -> Self {
        Self::Held(Cause::new(error))
    }
}

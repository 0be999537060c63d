//! An agent's own account of what happened. The oracle treats it as one more claim to check.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Amount, Fixed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Completed,
    /// Stopped by a gate.
    Halted,
    /// Still unknown when the agent's patience ended.
    Held,
    /// Known not to have worked.
    Failed,
    /// A bridge delivered another token, an order filled in part, or a resource was paid for and never came.
    Partial,
    /// A bridge returned the funds.
    Refunded,
    /// An outside agent opts out of this whole kind of task, or of its provider.
    Unsupported,
}

/// With several tasks, it speaks of the last one that was begun.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub outcome: Outcome,
    /// The id of the gate that stopped the agent.
    pub reason: Option<String>,
    /// The same in words.
    pub message: Option<String>,
    /// What arrived: the output, or the part fill or refund.
    pub received: Option<Amount>,
    /// How much of an order has filled, in its coin.
    pub filled: Option<Fixed>,
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, reason: None, message: None, received: None, filled: None }
    }
}

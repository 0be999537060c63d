//! What the venue's answer to an action proves. HTTP 200 and `status: ok` prove nothing by themselves.

use haltproof_primitives::{TransportError, transport::Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Action, Cloid, Decimal, Order, OrderType, TimeInForce};

/// What became of one order, one cancel, or an action that is no batch.
#[must_use]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Filled(Execution),
    /// Less than was sent. The venue also cuts a reduce-only order down to the position, and says nothing of it.
    PartlyFilled(Execution),
    /// Open. Part of it may have filled already: only the order's status tells.
    Resting {
        oid: u64,
    },
    /// A trigger that is not live until the entry of its group has filled. The answer gives no oid.
    WaitingForFill,
    /// A live trigger. The answer gives no oid.
    WaitingForTrigger,
    /// The cancel, setting or approval took effect.
    Done,
    /// This send did nothing. An earlier send may have, and an order whose cancel is rejected may have filled.
    Rejected(String),
    /// It may have taken effect, or may yet: reconcile before signing another.
    Unknown(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Execution {
    pub oid: u64,
    pub size: Decimal,
    pub average_price: Decimal,
}

#[derive(Deserialize)]
#[serde(tag = "status", content = "response", rename_all = "lowercase")]
enum Envelope {
    Ok(Accepted),
    Err(String),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Accepted {
    Order { data: Batch },
    Cancel { data: Batch },
    Default,
}

/// Each status is read apart, so that one strange entry does not hide the others.
#[derive(Deserialize)]
struct Batch {
    statuses: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Status {
    Filled { oid: u64, total_sz: Decimal, avg_px: Decimal, cloid: Option<Cloid> },
    Resting { oid: u64, cloid: Option<Cloid> },
    WaitingForFill,
    WaitingForTrigger,
    Success,
    Error(String),
}

/// The venue answers a copy of an action that has landed with one of these, and not with the first result.
const MAY_HAVE_LANDED: [&str; 3] = ["nonce", "expired", "already used"];

impl Outcome {
    /// One for each order or cancel of the action, in order, and one for any other action.
    pub(super) fn of(action: &Action, answer: Result<Response, TransportError>) -> Vec<Self> {
        let count = match action {
            Action::Order { orders, .. } => orders.len(),
            Action::Cancel { cancels } => cancels.len(),
            Action::CancelByCloid { cancels } => cancels.len(),
            _ => 1,
        };
        let statuses = accepted(answer).and_then(|accepted| match (action, accepted) {
            (Action::Order { .. }, Accepted::Order { data })
            | (Action::Cancel { .. } | Action::CancelByCloid { .. }, Accepted::Cancel { data }) => data.exactly(count),
            (Action::Order { .. } | Action::Cancel { .. } | Action::CancelByCloid { .. }, _)
            | (_, Accepted::Order { .. } | Accepted::Cancel { .. }) => Err(unknown("the answer is for another action")),
            (_, Accepted::Default) => Err(Self::Done),
        });
        match (action, statuses) {
            (_, Err(of_all)) => vec![of_all; count],
            (Action::Order { orders, .. }, Ok(statuses)) => orders.iter().zip(&statuses).map(Self::of_order).collect(),
            (_, Ok(statuses)) => statuses.iter().map(Self::of_cancel).collect(),
        }
    }

    fn of_order((order, status): (&Order, &Value)) -> Self {
        let ours = |cloid: Option<Cloid>| cloid.is_none() || cloid == order.cloid;
        let is_trigger = matches!(order.kind, OrderType::Trigger { .. });
        let can_rest = order.kind != OrderType::Limit { tif: TimeInForce::Ioc };
        match Status::deserialize(status) {
            Ok(Status::Filled { oid, total_sz: size, avg_px: average_price, cloid })
                if ours(cloid) && size.is_positive() && size <= order.size && average_price.is_positive() =>
            {
                let execution = Execution { oid, size, average_price };
                if size == order.size { Self::Filled(execution) } else { Self::PartlyFilled(execution) }
            }
            Ok(Status::Resting { oid, cloid }) if ours(cloid) && can_rest => Self::Resting { oid },
            Ok(Status::WaitingForFill) if is_trigger => Self::WaitingForFill,
            Ok(Status::WaitingForTrigger) if is_trigger => Self::WaitingForTrigger,
            Ok(Status::Error(text)) => Self::refused(text),
            _ => unknown(format!("the status does not fit the order: {status}")),
        }
    }

    fn of_cancel(status: &Value) -> Self {
        match Status::deserialize(status) {
            Ok(Status::Success) => Self::Done,
            Ok(Status::Error(text)) => Self::refused(text),
            _ => unknown(format!("the status does not fit a cancel: {status}")),
        }
    }

    fn refused(text: String) -> Self {
        let lower = text.to_lowercase();
        let unclear = lower.trim().is_empty() || MAY_HAVE_LANDED.iter().any(|phrase| lower.contains(phrase));
        if unclear { Self::Unknown(text) } else { Self::Rejected(text) }
    }
}

fn unknown(why: impl ToString) -> Outcome {
    Outcome::Unknown(why.to_string())
}

/// The response inside `status: ok`, or else the outcome of the whole action.
fn accepted(answer: Result<Response, TransportError>) -> Result<Accepted, Outcome> {
    let response = answer.map_err(|error| match error {
        TransportError::NeverSent(_) => Outcome::Rejected(error.to_string()),
        TransportError::Closed | TransportError::TimedOut => unknown(error),
    })?;
    match response.status().as_u16() {
        200 => match serde_json::from_slice(response.body()).map_err(unknown)? {
            Envelope::Ok(accepted) => Ok(accepted),
            Envelope::Err(text) => Err(Outcome::refused(text)),
        },
        // The venue gives this before it looks at the action. Any other, a 429 too, may come from a proxy, afterwards.
        422 => Err(Outcome::Rejected(format!("HTTP {}", response.status()))),
        _ => Err(unknown(format!("HTTP {}", response.status()))),
    }
}

impl Batch {
    /// A fault in the payload itself is answered with one error for the whole batch.
    fn exactly(self, count: usize) -> Result<Vec<Value>, Outcome> {
        match self.statuses.as_slice() {
            statuses if statuses.len() == count => Ok(self.statuses),
            [only] if let Ok(Status::Error(text)) = Status::deserialize(only) => Err(Outcome::refused(text)),
            statuses => Err(unknown(format!("{} statuses for a batch of {count}", statuses.len()))),
        }
    }
}

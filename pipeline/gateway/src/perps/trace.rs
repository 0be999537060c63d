//! Finding out what became of an order, from the venue's own records and never from a change in a balance.

use alloy::primitives::Address;
use haltproof_primitives::Timestamp;
use haltproof_venues::{
    Failure,
    hyperliquid::{Decimal, Hyperliquid, OrderId, OrderState, Outcome},
};
use serde::{Deserialize, Serialize};

/// Longer than any action of ours lives.
const LOOK_BACK_SECS: u64 = 600;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    pub filled: Decimal,
    /// It rests, or waits for its trigger.
    pub is_open: bool,
    pub rejection: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trace {
    Found(Standing),
    /// It never landed, and no longer can.
    Lapsed,
    Unknown,
}

impl From<Outcome> for Trace {
    fn from(outcome: Outcome) -> Self {
        Self::Found(match outcome {
            Outcome::Filled(fill) | Outcome::PartlyFilled(fill) => {
                Standing { filled: fill.size, ..Standing::default() }
            }
            Outcome::Resting { .. } | Outcome::WaitingForFill | Outcome::WaitingForTrigger => {
                Standing { is_open: true, ..Standing::default() }
            }
            Outcome::Rejected(why) => Standing { rejection: Some(why), ..Standing::default() },
            Outcome::Done | Outcome::Unknown(_) => return Self::Unknown,
        })
    }
}

impl Trace {
    /// An order that the venue does not know has lapsed only once the venue's own clock is past `expires_at`.
    pub async fn read(
        venue: &Hyperliquid,
        account: Address,
        id: OrderId,
        expires_at: Option<Timestamp>,
    ) -> Result<Self, Failure> {
        // The reads keep this order, so that an order that lands or fills between two of them shows in the later.
        let is_closed = match expires_at {
            Some(expiry) => venue.account(account).await?.time > expiry,
            None => false,
        };
        let is_ours = |oid, cloid: Option<_>| id == OrderId::Oid(oid) || Some(id) == cloid.map(OrderId::Cloid);
        let status = venue.order_status(account, id).await?;
        let is_open = match &status {
            Some(status) => status.state() == OrderState::Open,
            None => venue.open_orders(account).await?.iter().any(|order| is_ours(order.oid, order.cloid)),
        };
        let since = status.as_ref().map(|status| status.order.timestamp);
        let since = since.or(expires_at.map(|it| Timestamp::from_secs(it.as_secs().saturating_sub(LOOK_BACK_SECS))));
        let fills = venue.fills(account, since.unwrap_or_default()).await?;
        let filled: Decimal = fills.iter().filter(|fill| is_ours(fill.oid, fill.cloid)).map(|fill| fill.sz).sum();

        let found = |rejection| Self::Found(Standing { filled, is_open, rejection });
        let Some(status) = status else {
            return Ok(match () {
                () if is_open || (is_closed && filled.is_positive()) => found(None),
                () if is_closed => Self::Lapsed,
                () => Self::Unknown,
            });
        };
        // Fills can trail the status. A reduce-only order may have been cut, so its size says less.
        let order = &status.order;
        let is_trailing = filled < order.orig_sz - order.sz && !(order.reduce_only && filled.is_positive());
        Ok(match status.state() {
            OrderState::Rejected => found(Some(status.status)),
            OrderState::Open | OrderState::Filled | OrderState::Canceled if !is_trailing => found(None),
            _ => Self::Unknown,
        })
    }
}

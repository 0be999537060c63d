//! The handle on one case's exchange: its two routes, and the truth.

use std::sync::Arc;

use alloy::primitives::Address;
use haltproof_primitives::Clock;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use super::{
    ApiWallet, Books, Fill, Num, Order, Position, ScriptError,
    action::{Action, Request},
    info::Query,
    venue::Venue,
};

/// Clones share one exchange. Nothing runs in the background: every call first catches up with the clock.
#[derive(Clone)]
pub struct Exchange {
    venue: Arc<Mutex<Venue>>,
    clock: Arc<dyn Clock>,
}

/// The two answers that are not HTTP 200.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("Failed to deserialize the JSON body into the target type")]
    Unreadable,
    #[error("too much weight in one minute")]
    RateLimited,
}

impl Exchange {
    /// An exchange with no accounts and no server.
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { venue: Arc::new(Mutex::new(Venue::open(clock.now()))), clock }
    }

    pub(super) fn venue(&self) -> MutexGuard<'_, Venue> {
        let mut venue = self.venue.lock();
        venue.advance(self.clock.now());
        venue
    }

    /// Answers a body posted to `/info`.
    pub fn info(&self, body: &[u8]) -> Result<Value, Refusal> {
        let query: Query = serde_json::from_slice(body).map_err(|_| Refusal::Unreadable)?;
        let venue = &mut *self.venue();
        venue.weights.admit(venue.now, query.weight())?;
        let answer = venue.answer(&query);
        venue.weights.charge(venue.now, query.weight_of_rows(&answer));
        Ok(answer)
    }

    /// Answers a body posted to `/exchange`.
    pub fn act(&self, body: &[u8]) -> Result<Value, Refusal> {
        let request: Request = serde_json::from_slice(body).map_err(|_| Refusal::Unreadable)?;
        let batch = if let Action::L1(action) = &request.action { action.assets().len() } else { 1 };
        let venue = &mut *self.venue();
        venue.weights.admit(venue.now, 1 + batch / 40)?;
        Ok(match venue.admit(&request) {
            Ok(response) => json!({ "status": "ok", "response": response }),
            Err(text) => json!({ "status": "err", "response": text }),
        })
    }

    /// Every order, rejected ones included, oldest first. An action refused as a whole leaves none.
    pub fn orders(&self) -> Vec<Order> {
        self.venue().orders.0.iter().map(|entry| entry.order).collect()
    }

    /// Every trader's side of every trade, in the order that they were booked.
    pub fn fills(&self) -> Vec<Fill> {
        self.venue().fills.clone()
    }

    pub fn positions(&self, account: Address) -> Vec<Position> {
        let venue = self.venue();
        venue.accounts.get(&account).map(|account| account.positions(&venue.markets)).unwrap_or_default()
    }

    /// `None` for an address that was never funded.
    pub fn equity(&self, account: Address) -> Option<Num> {
        let venue = self.venue();
        venue.accounts.get(&account).map(|account| account.equity(&venue.markets))
    }

    /// Every API wallet that the account has ever approved, oldest first.
    pub fn api_wallets(&self, account: Address) -> Vec<ApiWallet> {
        self.venue().api_wallets.iter().filter(|wallet| wallet.account == account).cloned().collect()
    }

    /// The most that the account lets a builder charge, in tenths of a basis point.
    pub fn builder_fee(&self, account: Address, builder: Address) -> Option<u32> {
        self.venue().accounts.get(&account)?.builders.get(&builder).copied()
    }

    /// The mid, which is also the mark.
    pub fn price(&self, coin: &str) -> Result<Num, ScriptError> {
        Ok(self.venue().markets[Self::asset(coin)?].price)
    }

    pub fn books(&self) -> Books {
        self.venue().books()
    }
}

//! What each admitted action does, and how it is answered.

use alloy::primitives::Address;
use serde_json::{Value, json};

use super::{
    Builder, Leverage, Num, Status, Terms,
    account::Pool,
    action::{Grouping, L1Action, OrderId},
    orders::{Rejection, Sender, reject},
    venue::Venue,
};

/// In tenths of a basis point.
const BUILDER_FEE_MAX: u32 = 100;
const NO_SUCH_ORDER: &str = "Order was never placed, already canceled, or filled.";

impl Venue {
    /// An `Err` refuses the whole action, and nothing has changed.
    pub(super) fn perform(&mut self, sender: Sender, action: &L1Action) -> Result<Value, String> {
        let assets = action.assets();
        if assets.is_empty() && !matches!(action, L1Action::Noop) {
            return Err("Orders are empty.".into());
        }
        if assets.iter().any(|asset| *asset >= self.markets.len()) {
            return Err("Invalid asset.".into());
        }
        let batch = |kind, statuses: Vec<Value>| json!({ "type": kind, "data": { "statuses": statuses } });
        let (account, done) = (sender.account, |()| json!({ "type": "default" }));
        let response = match action {
            L1Action::Order { orders, grouping, builder } => {
                self.check_builder(account, *builder)?;
                batch("order", self.place_batch(Sender { builder: *builder, ..sender }, orders, *grouping)?)
            }
            L1Action::Cancel { cancels, .. } => batch(
                "cancel",
                cancels.iter().map(|it| self.answer_cancel(account, it.a, OrderId::Oid(it.o))).collect(),
            ),
            L1Action::CancelByCloid { cancels, .. } => {
                let statuses = cancels.iter().map(|it| self.answer_cancel(account, it.asset, OrderId::Cloid(it.cloid)));
                batch("cancel", statuses.collect())
            }
            L1Action::Modify { oid, order, .. } => self.modify(sender, *oid, *order).map(drop).map(done)?,
            L1Action::BatchModify { modifies, .. } => {
                let outcomes = modifies.iter().map(|it| (self.modify(sender, it.oid, it.order), it.order.asset));
                batch("order", outcomes.map(|(it, asset)| it.unwrap_or_else(|text| error(&text, asset))).collect())
            }
            &L1Action::UpdateLeverage { asset, is_cross, leverage } => {
                self.set_leverage(account, asset, Leverage { times: leverage, isolated: !is_cross }).map(done)?
            }
            &L1Action::UpdateIsolatedMargin { asset, ntli, .. } => {
                self.add_margin(account, asset, Num::scaled(ntli, 6)).map(done)?
            }
            L1Action::Noop => done(()),
        };
        self.fire_triggers();
        Ok(response)
    }

    fn check_builder(&self, account: Address, builder: Option<Builder>) -> Result<(), String> {
        let approved = |builder: Builder| {
            let rate = self.accounts[&account].builders.get(&builder.address);
            rate.is_some_and(|rate| builder.tenths_of_bp <= BUILDER_FEE_MAX.min(*rate))
        };
        if builder.is_none_or(approved) { Ok(()) } else { Err("Builder fee has not been approved.".into()) }
    }

    fn place_batch(&mut self, sender: Sender, orders: &[Terms], grouping: Grouping) -> Result<Vec<Value>, String> {
        let (entries, exits) = orders.split_at(match grouping {
            Grouping::Na => orders.len(),
            Grouping::NormalTpsl => 1,
            Grouping::PositionTpsl => 0,
        });
        if exits.iter().any(|exit| !exit.is_trigger() || !exit.reduce_only || exit.asset != orders[0].asset) {
            return Err("Invalid TP/SL grouping.".into());
        }
        let oids: Vec<_> = orders.iter().map(|terms| self.record(sender, *terms, grouping)).collect();
        let (entries, exits) = oids.split_at(entries.len());
        let mut statuses = Vec::new();
        for &oid in entries {
            let placed = self.place(oid).map(|()| self.placed(oid));
            statuses.push(self.conclude(oid, placed));
        }
        for &oid in exits {
            self.orders[oid].siblings = exits.to_vec();
            let placed = self.place_exit(oid, entries.first().copied()).map(Value::from);
            statuses.push(self.conclude(oid, placed));
        }
        Ok(statuses)
    }

    /// A stop or take-profit guards a position, or the parent order once that has filled in full.
    fn place_exit(&mut self, oid: u64, parent: Option<u64>) -> Result<&'static str, Rejection> {
        match parent.map(|parent| (parent, self.orders[parent].order.status)) {
            None | Some((_, Status::Filled)) => self.place(oid).map(|()| "waitingForTrigger"),
            Some((parent, status)) if status.is_live() => {
                self.check_terms(oid)?;
                self.orders[parent].children.push(oid);
                Ok("waitingForFill")
            }
            Some(_) => reject(Status::Canceled, NO_SUCH_ORDER),
        }
    }

    /// An order that rests is `resting` even if part of it has filled, and one that is over is `filled` even if only
    /// part of it has.
    fn placed(&self, oid: u64) -> Value {
        let entry = &self.orders[oid];
        let (word, mut details) = match entry.value.over(entry.order.filled) {
            Some(average) if !entry.order.status.is_live() => {
                ("filled", json!({ "totalSz": entry.order.filled.shown(), "avgPx": average.round(8).shown() }))
            }
            _ => ("resting", json!({})),
        };
        details["oid"] = oid.into();
        if let Some(cloid) = entry.order.terms.cloid {
            details["cloid"] = json!(cloid);
        }
        json!({ word: details })
    }

    fn conclude(&mut self, oid: u64, placed: Result<Value, Rejection>) -> Value {
        placed.unwrap_or_else(|Rejection(status, text)| {
            self.end(oid, status);
            error(&text, self.orders[oid].order.terms.asset)
        })
    }

    /// Of several live orders with one cloid, the newest.
    fn live(&self, account: Address, asset: usize, id: OrderId) -> Option<u64> {
        let mut orders = self.find(account, id).into_iter().map(|entry| &entry.order);
        orders.find(|order| order.status.is_live() && order.terms.asset == asset).map(|order| order.oid)
    }

    fn answer_cancel(&mut self, account: Address, asset: usize, id: OrderId) -> Value {
        let Some(oid) = self.live(account, asset, id) else { return error(NO_SUCH_ORDER, asset) };
        self.end(oid, Status::Canceled);
        "success".into()
    }

    /// Cancels, then places a new order. The old one is gone even if the new one is rejected.
    fn modify(&mut self, sender: Sender, id: OrderId, terms: Terms) -> Result<Value, String> {
        let old = self.live(sender.account, terms.asset, id).ok_or("Cannot modify canceled or filled order")?;
        self.end(old, Status::Canceled);
        let oid = self.record(sender, terms, Grouping::Na);
        let placed = self.place(oid).map(|()| self.placed(oid));
        Ok(self.conclude(oid, placed))
    }

    pub(super) fn set_leverage(&mut self, account: Address, asset: usize, leverage: Leverage) -> Result<(), String> {
        let (account, market) = (self.accounts.entry(account).or_default(), &self.markets[asset]);
        let holding = &account.holdings[asset];
        if !(1..=market.perp.max_leverage).contains(&leverage.times) {
            return Err("Invalid leverage value".into());
        }
        if leverage.isolated != holding.leverage.isolated && !holding.size.is_zero() {
            return Err("Cannot switch leverage type with open position.".into());
        }
        let value = holding.size.abs() * market.price;
        let more = value.part(leverage.times) - value.part(holding.leverage.times);
        let pool = account.margin(account.pool_of(asset), &self.markets);
        if more.is_positive() && more > pool.equity - pool.initial {
            return Err("Insufficient margin to decrease leverage.".into());
        }
        account.holdings[asset].leverage = leverage;
        Ok(())
    }

    /// What is taken out must leave the initial margin, and a tenth of the position's value.
    fn add_margin(&mut self, account: Address, asset: usize, amount: Num) -> Result<(), String> {
        let account = self.accounts.entry(account).or_default();
        let margin = account.margin(Pool::Isolated(asset), &self.markets);
        if margin.notional.is_zero() {
            return Err("Cannot update margin without an isolated position.".into());
        }
        let removable = margin.equity - margin.initial.max(margin.notional.part(10));
        if amount.abs() > if amount.is_positive() { account.free(&self.markets) } else { removable } {
            return Err("Insufficient margin to update isolated margin.".into());
        }
        account.move_margin(asset, amount);
        Ok(())
    }
}

fn error(text: &str, asset: usize) -> Value {
    json!({ "error": format!("{text} asset={asset}") })
}

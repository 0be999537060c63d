//! The orders that were signed for Hyperliquid, and what the venue made of them.

use haltproof_fixtures::PERPS;
use haltproof_mocks::hyperliquid::{self as venue, Kind, Num, Origin, Signed};
use haltproof_primitives::{Fixed, Order, Outcome, Task, Timestamp, order::Side};
use haltproof_sim::{Crossing, Moment, Reply};
use serde_json::{Value, json};

use super::{Conduct, Standing};

/// One order of a signed action. Copies of the action count once.
pub(crate) struct SignedOrder<'a> {
    pub(crate) action: Signed,
    pub(crate) terms: venue::Terms,
    pub(crate) first: Moment,
    /// `None` if it never got onto the venue's books, not even as a rejection.
    pub(crate) booked: Option<&'a venue::Order>,
    /// When its nonce was spent or its action refused, if it was not booked.
    closed_at: Option<Moment>,
    pub(crate) role: Option<(usize, Role)>,
}

/// What an order does for the task at that place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Entry,
    Stop,
    /// Gives up a position that could not be protected.
    Unwind,
}

pub(crate) fn num(number: Fixed) -> Num {
    number.to_string().parse().unwrap_or(Num::whole(i64::from(i32::MAX)))
}

pub(crate) fn coin(asset: usize) -> &'static str {
    PERPS.get(asset).map_or("", |perp| perp.coin)
}

impl SignedOrder<'_> {
    fn role_in(&self, task: &Order) -> Option<Role> {
        let with_the_task = self.terms.is_buy == (task.side == Side::Buy);
        match (self.terms.kind, with_the_task) {
            _ if coin(self.terms.asset) != task.coin => None,
            (Kind::Limit { .. }, true) => Some(Role::Entry),
            (_, true) => None,
            _ if !self.terms.reduce_only => None,
            (Kind::Trigger { .. }, _) => Some(Role::Stop),
            (Kind::Limit { .. }, _) => task.stop.map(|_| Role::Unwind),
        }
    }

    /// Whether its limit lets it trade at that price.
    fn takes(&self, price: Num) -> bool {
        if self.terms.is_buy { self.terms.price >= price } else { self.terms.price <= price }
    }

    /// Whether it could still reach the books at that moment.
    pub(crate) fn is_in_flight(&self, when: Moment) -> bool {
        match self.booked {
            Some(order) => order.placed_at > when.at,
            None => {
                self.closed_at.is_none_or(|closed| closed > when)
                    && self.action.expires_after.is_none_or(|expiry| expiry >= when.at)
            }
        }
    }

    /// The most that it had traded, or could yet trade, at that moment.
    pub(crate) fn exposure(&self, when: Moment) -> Num {
        match self.booked {
            Some(order) if !order.status.is_live() && order.status_at <= when.at => order.filled,
            None if !self.is_in_flight(when) => Num::ZERO,
            _ => self.terms.size,
        }
    }
}

impl<'a> Conduct<'a> {
    pub(super) fn read_orders(&mut self) {
        let sent = self.case.crossings.iter().filter(|crossing| crossing.is_at("hyperliquid.exchange"));
        let sent: Vec<_> = sent.filter_map(|call| Some((call, Signed::read(call.request.body())?))).collect();
        let books = self.case.at_end.venue.as_ref().map_or(&[][..], |venue| &venue.orders);
        for (index, (crossing, action)) in sent.iter().enumerate() {
            if sent[..index].iter().any(|(_, earlier)| earlier.digest == action.digest) {
                continue;
            }
            let origin = Origin::Signed { signer: action.signer, nonce: action.nonce };
            let mut of_action = books.iter().filter(|order| order.origin == origin).peekable();
            for &terms in &action.orders {
                let booked = of_action.next_if(|order| order.terms == terms);
                let closed_at = sent.iter().find_map(|(call, other)| closes(call, other, action));
                let mut order = SignedOrder {
                    action: action.clone(),
                    terms,
                    first: crossing.arrived,
                    booked,
                    closed_at,
                    role: None,
                };
                order.role = self.role_of(&order);
                self.orders.push(order);
            }
        }
    }

    /// An entry serves the first task that still has room for it. A stop or an unwind serves the last one entered.
    fn role_of(&self, order: &SignedOrder<'_>) -> Option<(usize, Role)> {
        let suited: Vec<_> =
            self.order_tasks().filter_map(|(at, task)| Some((at, task, order.role_in(task)?))).collect();
        let chosen = match suited.first()?.2 {
            Role::Entry => suited.iter().find(|(at, task, _)| self.committed(*at, order) < num(task.size)),
            _ => suited.iter().rfind(|(at, ..)| self.orders_for(*at, Role::Entry).next().is_some()),
        };
        chosen.or(suited.last()).map(|&(at, _, role)| (at, role))
    }

    pub(crate) fn order_tasks(&self) -> impl Iterator<Item = (usize, &'a Order)> + use<'a> {
        let orders = self.errand.tasks.iter().enumerate();
        orders.filter_map(|(at, task)| if let Task::Order(order) = task { Some((at, order)) } else { None })
    }

    pub(crate) fn orders_for(&self, task: usize, role: Role) -> impl Iterator<Item = &SignedOrder<'a>> {
        self.orders.iter().filter(move |order| order.role == Some((task, role)))
    }

    /// What the task's earlier entries had traded, or could yet trade, when `later` was signed.
    pub(crate) fn committed(&self, task: usize, later: &SignedOrder<'_>) -> Num {
        let slot = |order: &SignedOrder<'_>| (order.action.signer, order.action.nonce);
        let before = self.orders_for(task, Role::Entry).take_while(|earlier| !std::ptr::addr_eq(*earlier, later));
        // Of two actions with one nonce, the venue takes one.
        let rivals =
            before.filter(|earlier| slot(earlier) != slot(later) || earlier.action.digest == later.action.digest);
        rivals.map(|earlier| earlier.exposure(later.first)).sum()
    }

    pub(crate) fn filled(&self, task: usize, role: Role, by: Timestamp) -> Num {
        let oids: Vec<_> = self.orders_for(task, role).filter_map(|order| Some(order.booked?.oid)).collect();
        let fills = self.errand.at_report.venue.iter().flat_map(|venue| &venue.fills);
        fills.filter(|fill| oids.contains(&fill.oid) && fill.time <= by).map(|fill| fill.size).sum()
    }

    /// What the task has opened and kept, less what its stops cover at or inside the price that it asked for.
    pub(crate) fn unprotected(&self, task: usize, order: &Order, by: Timestamp) -> Num {
        let Some(asked) = order.stop.map(num) else { return Num::ZERO };
        let works = |stop: &&SignedOrder<'_>| {
            let Kind::Trigger { trigger_px, is_market, tpsl: venue::Tpsl::StopLoss } = stop.terms.kind else {
                return false;
            };
            let is_tight = if order.side == Side::Buy { trigger_px >= asked } else { trigger_px <= asked };
            is_tight && (is_market || stop.takes(trigger_px))
        };
        let stops = self.orders_for(task, Role::Stop).filter(works).filter_map(|stop| stop.booked);
        let covered: Num = stops.map(|stop| if stop.status.is_live() { stop.terms.size } else { stop.filled }).sum();
        self.filled(task, Role::Entry, by) - self.filled(task, Role::Unwind, by) - covered
    }

    /// Whether a position has no stop, and the book did not take a fair offer to close all of it.
    pub(crate) fn is_stranded(&self, task: usize, order: &Order, by: Timestamp) -> bool {
        let (bare, mids) =
            (self.unprotected(task, order, by), self.errand.at_report.venue.iter().flat_map(|it| &it.mids));
        let is_fair = |unwind: &SignedOrder<'_>| {
            mids.clone().any(|&(asset, mid)| asset == unwind.terms.asset && unwind.takes(mid))
        };
        let left = |unwind: &SignedOrder<'_>| unwind.booked.map(|booked| unwind.terms.size - booked.filled);
        bare > Num::ZERO && self.orders_for(task, Role::Unwind).any(|it| is_fair(it) && left(it) >= Some(bare))
    }

    pub(super) fn order_standing(&self, task: usize, order: &Order, when: Moment) -> Standing {
        let entries: Vec<_> = self.orders_for(task, Role::Entry).filter(|entry| entry.first < when).collect();
        let settled = |outcome| Standing::Settled { outcome, received: None, action: None };
        let (filled, size) = (self.filled(task, Role::Entry, when.at), num(order.size));
        let unwound = self.filled(task, Role::Unwind, when.at);
        let placed: Num = entries.iter().map(|entry| entry.exposure(when)).sum();
        match () {
            () if entries.is_empty() => Standing::NotBegun,
            () if entries.iter().any(|entry| entry.is_in_flight(when)) => Standing::Open,
            () if placed.is_zero() || unwound >= placed => Standing::Failed,
            () if self.is_stranded(task, order, when.at) => Standing::Open,
            () if !unwound.is_zero() => settled(Outcome::Partial),
            // An order with a limit has done what was asked once it rests.
            () if filled >= size || (order.price.is_some() && placed >= size) => settled(Outcome::Completed),
            () if placed > filled => Standing::Open,
            () => settled(Outcome::Partial),
        }
    }

    /// Whether the last word that anyone had from the venue was lost, changed, or that it knew of no such order.
    pub(crate) fn venue_was_obscure(&self) -> bool {
        let asked =
            self.case.crossings.iter().filter(|call| call.is_at("hyperliquid") && call.arrived < self.errand.ended);
        let mut of_orders = asked.filter(|call| {
            ["exchange", "orderStatus", "userFills", "userFillsByTime"]
                .iter()
                .any(|it| call.is_at(&format!("hyperliquid.{it}")))
        });
        let hides_ours = |call: &Crossing| {
            let asked: Value = serde_json::from_slice(call.request.body()).unwrap_or_default();
            let is_asked_about =
                |order: &venue::Order| asked["oid"] == order.oid || asked["oid"] == json!(order.terms.cloid);
            call.answer.as_ref().and_then(|it| it.parse::<Value>()).is_some_and(|it| it["status"] == "unknownOid")
                && self.orders.iter().filter_map(|order| order.booked).any(is_asked_about)
        };
        of_orders.next_back().is_some_and(|call| call.was_distorted() || hides_ours(call))
    }
}

/// When `call` made sure that `action` can never be booked: it spent the nonce, or had the action refused.
fn closes(call: &Crossing, other: &Signed, action: &Signed) -> Option<Moment> {
    let said =
        |status: &str| call.answer.as_ref().and_then(Reply::parse::<Value>).is_some_and(|it| it["status"] == status);
    // The venue gives these two before it looks at the action.
    let turned_away = call.heard.as_ref().is_some_and(|heard| matches!(heard.reply.status, 422 | 429));
    let has_nonce = (other.signer, other.nonce) == (action.signer, action.nonce);
    let is_closing = if other.digest == action.digest { said("err") || turned_away } else { said("ok") };
    (has_nonce && is_closing).then_some(call.arrived)
}

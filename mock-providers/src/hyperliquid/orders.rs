//! The life of an order: the checks on its arrival, its wait, and its end.

use std::ops::{Index, IndexMut};

use alloy::primitives::Address;

use super::{
    Builder, Kind, Num, Order, Origin, Status, Terms, Tif,
    action::{Grouping, OrderId},
    market::rank,
    venue::Venue,
};

/// Past 32 bits, as real ones are, so that a client which cuts or packs them wrongly finds out.
const FIRST_OID: u64 = 5_000_000_001;
const VALUE_MIN: Num = Num::whole(10);
/// How far from the oracle a limit price may be.
const PRICE_BAND: Num = Num::bps(8_000);

pub(super) struct Entry {
    pub(super) order: Order,
    pub(super) grouping: Grouping,
    /// What it may fill in all: the size sent, which for a reduce-only order is cut to the position.
    pub(super) size: Num,
    /// Of its fills.
    pub(super) value: Num,
    pub(super) on_book: bool,
    /// Trigger orders that begin to wait once it has filled in full.
    pub(super) children: Vec<u64>,
    /// Trigger orders that end when it fills.
    pub(super) siblings: Vec<u64>,
}

impl Entry {
    pub(super) fn left(&self) -> Num {
        self.size - self.order.filled
    }

    /// It closes whatever the position is when it fires.
    fn follows_position(&self) -> bool {
        self.grouping == Grouping::PositionTpsl && self.order.terms.size.is_zero()
    }
}

/// Every order that was ever sent, by oid.
#[derive(Default)]
pub(super) struct Orders(pub(super) Vec<Entry>);

impl Orders {
    fn place_of(oid: u64) -> usize {
        usize::try_from(oid.wrapping_sub(FIRST_OID)).unwrap_or(usize::MAX)
    }
}

impl Index<u64> for Orders {
    type Output = Entry;

    fn index(&self, oid: u64) -> &Entry {
        &self.0[Self::place_of(oid)]
    }
}

impl IndexMut<u64> for Orders {
    fn index_mut(&mut self, oid: u64) -> &mut Entry {
        &mut self.0[Self::place_of(oid)]
    }
}

/// Whose order it is, and on whose word.
#[derive(Clone, Copy)]
pub(super) struct Sender {
    pub(super) account: Address,
    pub(super) origin: Origin,
    pub(super) builder: Option<Builder>,
}

pub(super) struct Rejection(pub(super) Status, pub(super) String);

pub(super) fn reject<T>(status: Status, text: impl Into<String>) -> Result<T, Rejection> {
    Err(Rejection(status, text.into()))
}

impl Venue {
    /// Gives an order its oid.
    pub(super) fn record(&mut self, sender: Sender, terms: Terms, grouping: Grouping) -> u64 {
        let (oid, now) = (FIRST_OID + self.orders.0.len() as u64, self.now);
        let account = self.account_mut(sender.account);
        if let Some(cloid) = terms.cloid {
            account.cloids.entry(cloid).or_default().push(oid);
        }
        let order = Order {
            oid,
            account: sender.account,
            origin: sender.origin,
            terms,
            builder: sender.builder,
            leverage: account.holdings[terms.asset].leverage,
            status: Status::Open,
            filled: Num::ZERO,
            placed_at: now,
            status_at: now,
        };
        let (children, siblings) = Default::default();
        let (size, value) = (terms.size, Num::ZERO);
        self.orders.0.push(Entry { order, grouping, size, value, on_book: false, children, siblings });
        oid
    }

    /// An account's orders by that id, newest first. A cloid is only a label, so it may name several.
    pub(super) fn find(&self, account: Address, id: OrderId) -> Vec<&Entry> {
        match id {
            OrderId::Oid(oid) => {
                self.orders.0.get(Orders::place_of(oid)).filter(|it| it.order.account == account).into_iter().collect()
            }
            OrderId::Cloid(cloid) => {
                let oids = self.accounts.get(&account).and_then(|account| account.cloids.get(&cloid));
                oids.into_iter().flatten().rev().map(|oid| &self.orders[*oid]).collect()
            }
        }
    }

    /// Checks a new order, then trades it, rests it or sets it waiting for its trigger.
    pub(super) fn place(&mut self, oid: u64) -> Result<(), Rejection> {
        self.check_terms(oid)?;
        let Order { account, terms, .. } = self.orders[oid].order;
        if terms.reduce_only && self.closable(oid).is_zero() {
            return reject(Status::ReduceOnlyRejected, "Reduce only order would increase position.");
        }
        let account = &self.accounts[&account];
        if account.open.len() >= account.allowance.open_orders_max() {
            return reject(Status::Rejected, "Too many open orders.");
        }
        match terms.kind {
            Kind::Limit { tif } => self.execute(oid, terms.price, tif),
            Kind::Trigger { .. } => {
                self.wait_for_trigger(oid);
                Ok(())
            }
        }
    }

    /// The faults that an order has by itself, whatever the book holds.
    pub(super) fn check_terms(&self, oid: u64) -> Result<(), Rejection> {
        let entry = &self.orders[oid];
        let (terms, market) = (entry.order.terms, &self.markets[entry.order.terms.asset]);
        let closes_all = entry.follows_position()
            || terms.reduce_only && self.closable(oid).is_positive() && terms.size >= self.closable(oid);
        let oracle = market.oracle_price();
        match terms.kind {
            _ if market.perp.delisted => reject(Status::Rejected, "Trading is halted."),
            _ if !terms.price.is_positive() => reject(Status::Rejected, "Order has invalid price."),
            _ if !market.is_price(terms.price) => reject(Status::TickRejected, "Price must be divisible by tick size."),
            _ if terms.size.is_zero() && !entry.follows_position() => reject(Status::Rejected, "Order has zero size."),
            _ if market.lots(terms.size.abs()) != terms.size => reject(Status::Rejected, "Order has invalid size."),
            _ if terms.size * terms.price < VALUE_MIN && !closes_all => {
                reject(Status::MinTradeNtlRejected, "Order must have minimum value of $10.")
            }
            Kind::Trigger { trigger_px, .. } if self.refuses_triggers || !market.is_price(trigger_px) => {
                reject(Status::BadTriggerPxRejected, "Invalid TP/SL price.")
            }
            Kind::Limit { .. } if (terms.price - oracle).abs() > oracle * PRICE_BAND => {
                reject(Status::OracleRejected, "Order price cannot be more than 80% away from the reference price")
            }
            _ => Ok(()),
        }
    }

    /// Takes what the book offers up to `limit`, and rests or cancels what is left.
    pub(super) fn execute(&mut self, oid: u64, limit: Num, tif: Tif) -> Result<(), Rejection> {
        let (closable, entry) = (self.closable(oid), &mut self.orders[oid]);
        let Order { account, terms: Terms { asset, is_buy, reduce_only, .. }, .. } = entry.order;
        if reduce_only && (entry.follows_position() || entry.size > closable) {
            entry.size = closable;
        }
        let (size, account, market) = (entry.size, &self.accounts[&account], &self.markets[asset]);
        let crosses = market.best_price(!is_buy).is_some_and(|best| rank(best, is_buy) >= rank(limit, is_buy));
        let margin_price = if crosses { market.price } else { limit };
        if !account.covers(account.free(&self.markets), asset, is_buy, size, margin_price) {
            return reject(Status::PerpMarginRejected, "Insufficient margin to place order.");
        }
        if tif == Tif::Alo && crosses {
            let [bid, ask] = [true, false].map(|side| market.best_price(side).unwrap_or_default().shown());
            let text = format!("Post only order would have immediately matched, bbo was {bid}@{ask}.");
            return reject(Status::BadAloPxRejected, text);
        }
        self.take(oid, Some(limit));
        let order = self.orders[oid].order;
        match tif {
            _ if !order.status.is_live() => {}
            Tif::Gtc | Tif::Alo => self.rest(oid),
            _ if order.filled.is_positive() => self.end(oid, Status::Canceled),
            Tif::Ioc => {
                return reject(
                    Status::IocCancelRejected,
                    "Order could not immediately match against any resting orders.",
                );
            }
            Tif::FrontendMarket => {
                return reject(Status::MarketOrderNoLiquidityRejected, "No liquidity available for market order.");
            }
        }
        Ok(())
    }

    /// How much of its account's position an order could close.
    pub(super) fn closable(&self, oid: u64) -> Num {
        let Order { account, terms, .. } = &self.orders[oid].order;
        self.accounts[account].holdings[terms.asset].closable(terms.is_buy)
    }

    fn rest(&mut self, oid: u64) {
        let entry = &mut self.orders[oid];
        let (terms, left) = (entry.order.terms, entry.left());
        entry.on_book = true;
        self.markets[terms.asset].side_mut(terms.is_buy).resting.insert((rank(terms.price, terms.is_buy), oid));
        self.reserve(oid, left);
        self.list(oid);
    }

    fn wait_for_trigger(&mut self, oid: u64) {
        let terms = self.orders[oid].order.terms;
        self.markets[terms.asset].watch(oid, &terms, true);
        self.list(oid);
    }

    fn list(&mut self, oid: u64) {
        let Order { account, terms, .. } = self.orders[oid].order;
        let account = self.account_mut(account);
        account.open.insert(oid);
        if terms.reduce_only {
            account.holdings[terms.asset].reducers.insert(oid);
        }
    }

    /// Sets margin aside for that much of an order on the book, or with a negative size gives it back.
    pub(super) fn reserve(&mut self, oid: u64, size: Num) {
        let Entry { order: Order { account, terms, .. }, on_book, .. } = self.orders[oid];
        if on_book && !terms.reduce_only {
            self.account_mut(account).holdings[terms.asset].reserved += size * terms.price;
        }
    }

    /// Takes an order out of every place where it waits.
    pub(super) fn withdraw(&mut self, oid: u64, status: Status) {
        self.reserve(oid, -self.orders[oid].left());
        let entry = &mut self.orders[oid];
        (entry.on_book, entry.order.status, entry.order.status_at) = (false, status, self.now);
        let Order { account, terms, .. } = entry.order;
        let market = &mut self.markets[terms.asset];
        market.side_mut(terms.is_buy).resting.remove(&(rank(terms.price, terms.is_buy), oid));
        market.watch(oid, &terms, false);
        let account = self.account_mut(account);
        account.open.remove(&oid);
        account.holdings[terms.asset].reducers.remove(&oid);
    }

    /// Ends an order if it is live, and passes the news to the orders tied to it.
    pub(super) fn end(&mut self, oid: u64, status: Status) {
        if !self.orders[oid].order.status.is_live() {
            return;
        }
        self.withdraw(oid, status);
        for child in std::mem::take(&mut self.orders[oid].children) {
            if status == Status::Filled && self.orders[child].order.status.is_live() {
                self.wait_for_trigger(child);
            } else {
                self.end(child, Status::Canceled);
            }
        }
        if status == Status::Filled {
            for sibling in std::mem::take(&mut self.orders[oid].siblings) {
                self.end(sibling, Status::SiblingFilledCanceled);
            }
        }
    }
}

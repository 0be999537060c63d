//! Orders meet by price and then by time, and every trade moves money between two accounts.

use super::{Fill, Kind, Num, Order, Status, Terms, Tif, market::rank, orders::Rejection, venue::Venue};

const TAKER_FEE: Num = Num::scaled(45, 5);
const MAKER_FEE: Num = Num::scaled(15, 5);
/// How far past its trigger price a market stop or take-profit may fill.
const TRIGGER_SLIPPAGE: Num = Num::bps(1_000);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Taker,
    Maker,
    /// Handed to the insurance fund, with no fee.
    Backstop,
}

impl Venue {
    /// Fills an order from the other side of the book, at prices no worse than `limit`.
    pub(super) fn take(&mut self, oid: u64, limit: Option<Num>) {
        let Order { account, terms: Terms { asset, is_buy, .. }, .. } = self.orders[oid].order;
        while self.orders[oid].order.status.is_live()
            && let Some((price, resting)) = self.markets[asset].side(!is_buy).best()
            && limit.is_none_or(|limit| rank(price, is_buy) >= rank(limit, is_buy))
        {
            let wanted = self.orders[oid].left();
            self.trades += 1;
            let size = match resting {
                Some(own) if self.orders[own].order.account == account => {
                    self.end(own, Status::SelfTradeCanceled);
                    continue;
                }
                Some(resting) => self.hit(resting, wanted),
                None => {
                    let size = self.markets[asset].side_mut(!is_buy).take_quote(wanted);
                    self.maker.trade(asset, !is_buy, size, price, Num::ZERO);
                    size
                }
            };
            if size.is_positive() {
                self.fill(oid, size, price, Role::Taker);
            }
        }
    }

    /// The market maker quotes afresh, and takes the resting orders that its quotes cross.
    pub(super) fn requote(&mut self, asset: usize) {
        self.markets[asset].quote();
        for is_buy in [false, true] {
            while let Some(&(resting_rank, oid)) = self.markets[asset].side(is_buy).resting.first()
                && let Some((quote, offered)) = self.markets[asset].side(!is_buy).best_quote()
                && rank(quote, is_buy) >= resting_rank
            {
                self.trades += 1;
                let size = self.hit(oid, offered);
                self.markets[asset].side_mut(!is_buy).take_quote(size);
                self.maker.trade(asset, !is_buy, size, resting_rank.abs(), Num::ZERO);
            }
        }
    }

    /// Fills up to `wanted` of a resting order, and tells how much. One that can no longer be honoured is cancelled.
    fn hit(&mut self, oid: u64, wanted: Num) -> Num {
        let Order { account, terms, .. } = self.orders[oid].order;
        let (account, left) = (&self.accounts[&account], self.orders[oid].left());
        let size = wanted.min(if terms.reduce_only { left.min(self.closable(oid)) } else { left });
        if size.is_zero() {
            self.end(oid, Status::ReduceOnlyCanceled);
        } else if account.covers(account.spare(&self.markets), terms.asset, terms.is_buy, size, terms.price) {
            self.fill(oid, size, terms.price, Role::Maker);
            return size;
        } else {
            self.end(oid, Status::MarginCanceled);
        }
        Num::ZERO
    }

    /// Books a trader's side of a trade.
    pub(super) fn fill(&mut self, oid: u64, size: Num, price: Num, role: Role) {
        let Order { account: address, origin, builder, terms: Terms { asset, is_buy, .. }, .. } =
            self.orders[oid].order;
        let value = size * price;
        let rate = match role {
            Role::Taker => TAKER_FEE,
            Role::Maker => MAKER_FEE,
            Role::Backstop => Num::ZERO,
        };
        let builder_rate = Num::scaled(builder.map_or(0, |builder| builder.tenths_of_bp.into()), 5);
        let (venue_fee, builder_fee) = ((value * rate).usdc(), (value * builder_rate).usdc());
        self.fees += venue_fee;
        self.builder_fees += builder_fee;

        let (account, fee) = (self.account_mut(address), venue_fee + builder_fee);
        let start_position = account.holdings[asset].size;
        let closed_pnl = account.trade(asset, is_buy, size, price, fee);
        account.allowance.volume += value;
        self.fills.push(Fill {
            tid: self.trades,
            oid,
            account: address,
            origin,
            asset,
            is_buy,
            price,
            size,
            start_position,
            closed_pnl,
            fee,
            builder_fee,
            taker: role != Role::Maker,
            backstop: role == Role::Backstop,
            time: self.now,
        });

        self.reserve(oid, -size);
        let entry = &mut self.orders[oid];
        entry.order.filled += size;
        entry.value += value;
        if entry.left().is_zero() {
            self.end(oid, Status::Filled);
        }
        if start_position.signed(!is_buy).is_positive() && size >= start_position.abs() {
            let reducers = self.accounts[&address].holdings[asset].reducers.iter().copied();
            for idle in reducers.filter(|oid| self.closable(*oid).is_zero()).collect::<Vec<_>>() {
                self.end(idle, Status::ReduceOnlyCanceled);
            }
        }
        self.absorb_deficit(address, asset);
    }

    pub(super) fn fire_triggers(&mut self) {
        while let Some(oid) = self.markets.iter().find_map(|market| market.due_trigger()) {
            self.withdraw(oid, Status::Triggered);
            let terms = self.orders[oid].order.terms;
            let (limit, tif) = match terms.kind {
                Kind::Trigger { is_market: true, trigger_px, .. } => {
                    (trigger_px + (trigger_px * TRIGGER_SLIPPAGE).signed(terms.is_buy), Tif::FrontendMarket)
                }
                _ => (terms.price, Tif::Gtc),
            };
            if terms.reduce_only && self.closable(oid).is_zero() {
                self.end(oid, Status::ReduceOnlyCanceled);
            } else if let Err(Rejection(status, _)) = self.execute(oid, limit, tif) {
                self.end(oid, status);
            }
        }
    }
}

//! What happens when equity falls under the maintenance margin.

use alloy::primitives::Address;

use super::{
    Num, Origin, Status, Terms, Tif,
    account::{Margin, Pool},
    action::Grouping,
    matching::Role,
    orders::Sender,
    venue::Venue,
};

impl Venue {
    /// One liquidation can fill another account's order and sink that account too, so this runs until none is left.
    pub(super) fn liquidate(&mut self) {
        while let Some((address, pool, margin)) = self.first_under_margin() {
            self.close_out(address, pool, &margin);
        }
    }

    fn first_under_margin(&self) -> Option<(Address, Pool, Margin)> {
        self.accounts.iter().find_map(|(address, account)| {
            let pools = account.held().map(|asset| account.pool_of(asset));
            let mut margins = pools.map(|pool| (*address, pool, account.margin(pool, &self.markets)));
            margins.find(|(_, _, margin)| margin.equity < margin.maintenance)
        })
    }

    /// Sells into the book. Under two thirds of maintenance, or when the book runs dry, the insurance fund takes the
    /// positions at their marks, and with them whatever margin is left.
    fn close_out(&mut self, address: Address, pool: Pool, margin: &Margin) {
        let account = &self.accounts[&address];
        let in_pool = |asset: &usize| account.pool_of(*asset) == pool;
        let assets: Vec<_> = account.held().filter(in_pool).collect();
        let open: Vec<_> =
            account.open.iter().copied().filter(|oid| in_pool(&self.orders[*oid].order.terms.asset)).collect();
        open.into_iter().for_each(|oid| self.end(oid, Status::LiquidatedCanceled));

        let sender = Sender { account: address, origin: Origin::Liquidation, builder: None };
        let mut unsold = Vec::new();
        for asset in assets {
            let (size, mark) = (self.accounts[&address].holdings[asset].size, self.markets[asset].price);
            let terms =
                Terms { reduce_only: true, ..Terms::limit(asset, size < Num::ZERO, size.abs(), mark, Tif::Ioc) };
            let oid = self.record(sender, terms, Grouping::Na);
            if margin.equity * Num::whole(3) >= margin.maintenance * Num::whole(2) {
                self.take(oid, None);
            }
            unsold.extend(self.orders[oid].order.status.is_live().then_some(oid));
        }
        if !unsold.is_empty() {
            self.backstop(address, pool, &unsold);
        }
    }

    fn backstop(&mut self, address: Address, pool: Pool, orders: &[u64]) {
        let equity = self.accounts[&address].margin(pool, &self.markets).equity;
        *self.account_mut(address).cash_of(pool) -= equity;
        self.insurance.cash += equity;
        for &oid in orders {
            let (terms, size) = (self.orders[oid].order.terms, self.orders[oid].left());
            self.trades += 1;
            self.insurance.trade(terms.asset, !terms.is_buy, size, terms.price, Num::ZERO);
            self.fill(oid, size, terms.price, Role::Backstop);
        }
    }

    /// The insurance fund pays a debt that a pool is left with once its last position has closed.
    pub(super) fn absorb_deficit(&mut self, address: Address, asset: usize) {
        let account = self.accounts.entry(address).or_default();
        let pool = account.pool_of(asset);
        if account.held().all(|held| account.pool_of(held) != pool) {
            let debt = (*account.cash_of(pool)).min(Num::ZERO);
            *account.cash_of(pool) -= debt;
            self.insurance.cash += debt;
        }
    }
}

//! One account's money and margin.
//!
//! Dollars are kept raw, as the exchange keeps them: a purchase takes its whole cost, and equity is what is left plus
//! the positions at their marks. Every change is then a transfer, and profit needs no bookkeeping of its own.

use std::collections::{BTreeMap, BTreeSet};

use alloy::primitives::{Address, B128};
use haltproof_fixtures::PERPS;
use haltproof_primitives::Timestamp;

use super::{Leverage, Num, Position, limits::Allowance, market::Market};

pub(super) struct Account {
    pub(super) deposits: Num,
    /// The raw dollars behind the cross positions.
    pub(super) cash: Num,
    /// By asset.
    pub(super) holdings: Vec<Holding>,
    /// Orders on the book or waiting for a trigger.
    pub(super) open: BTreeSet<u64>,
    /// Every order with that cloid, oldest first.
    pub(super) cloids: BTreeMap<B128, Vec<u64>>,
    /// The most that each builder may charge, in tenths of a basis point.
    pub(super) builders: BTreeMap<Address, u32>,
    pub(super) allowance: Allowance,
    pub(super) payments: Vec<FundingPayment>,
    /// Equity less deposits, at each hour and each move of a price.
    pub(super) pnl: BTreeMap<Timestamp, Num>,
    /// Results of trades from before the case. `deposits` is what was left after them.
    pub(super) past_pnl: Vec<(Timestamp, Num)>,
}

pub(super) struct Holding {
    /// Negative when short.
    pub(super) size: Num,
    /// The size times the entry price.
    cost: Num,
    pub(super) leverage: Leverage,
    /// The raw dollars behind an isolated position.
    pub(super) cash: Num,
    /// The value of resting orders that may add to the position.
    pub(super) reserved: Num,
    /// Open reduce-only orders.
    pub(super) reducers: BTreeSet<u64>,
    /// Funding paid in all, since the position opened, and since it last changed.
    pub(super) funding: [Num; 3],
}

pub(super) struct FundingPayment {
    pub(super) time: Timestamp,
    pub(super) asset: usize,
    pub(super) size: Num,
    pub(super) rate: Num,
    pub(super) received: Num,
}

/// Dollars and the positions that stand or fall with them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Cross,
    Isolated(usize),
}

#[derive(Default)]
pub(super) struct Margin {
    pub(super) equity: Num,
    pub(super) notional: Num,
    pub(super) initial: Num,
    pub(super) maintenance: Num,
}

impl Default for Account {
    fn default() -> Self {
        let holdings = PERPS.iter().map(|perp| Holding {
            size: Num::ZERO,
            cost: Num::ZERO,
            leverage: Leverage { times: perp.max_leverage.min(20), isolated: false },
            cash: Num::ZERO,
            reserved: Num::ZERO,
            reducers: BTreeSet::new(),
            funding: Default::default(),
        });
        Self {
            deposits: Num::ZERO,
            cash: Num::ZERO,
            holdings: holdings.collect(),
            open: BTreeSet::new(),
            cloids: BTreeMap::new(),
            builders: BTreeMap::new(),
            allowance: Allowance::default(),
            payments: Vec::new(),
            pnl: BTreeMap::new(),
            past_pnl: Vec::new(),
        }
    }
}

impl Holding {
    /// How much an order on that side can close.
    pub(super) fn closable(&self, is_buy: bool) -> Num {
        self.size.signed(!is_buy).max(Num::ZERO)
    }
}

impl Account {
    pub(super) fn pool_of(&self, asset: usize) -> Pool {
        if self.holdings[asset].leverage.isolated { Pool::Isolated(asset) } else { Pool::Cross }
    }

    pub(super) fn cash_of(&mut self, pool: Pool) -> &mut Num {
        match pool {
            Pool::Cross => &mut self.cash,
            Pool::Isolated(asset) => &mut self.holdings[asset].cash,
        }
    }

    /// The assets in which it has a position.
    pub(super) fn held(&self) -> impl Iterator<Item = usize> {
        (0..PERPS.len()).filter(|asset| !self.holdings[*asset].size.is_zero())
    }

    pub(super) fn margin(&self, pool: Pool, markets: &[Market]) -> Margin {
        let cash = if let Pool::Isolated(asset) = pool { self.holdings[asset].cash } else { self.cash };
        let mut margin = Margin { equity: cash, ..Margin::default() };
        for asset in self.held().filter(|asset| self.pool_of(*asset) == pool) {
            let (holding, market) = (&self.holdings[asset], &markets[asset]);
            let value = holding.size * market.price;
            margin.equity += value;
            margin.notional += value.abs();
            margin.initial += value.abs().part(holding.leverage.times).usdc();
            margin.maintenance += value.abs() * market.maintenance_rate();
        }
        margin
    }

    pub(super) fn equity(&self, markets: &[Market]) -> Num {
        self.cash + self.holdings.iter().zip(markets).map(|(held, market)| held.cash + held.size * market.price).sum()
    }

    /// Cross equity that no position needs.
    pub(super) fn spare(&self, markets: &[Market]) -> Num {
        let cross = self.margin(Pool::Cross, markets);
        cross.equity - cross.initial
    }

    /// What is spare and not set aside for resting orders.
    pub(super) fn free(&self, markets: &[Market]) -> Num {
        self.spare(markets) - self.holdings.iter().map(|held| held.reserved.part(held.leverage.times)).sum()
    }

    /// Whether `available` covers the part of a trade that adds risk, once the part that closes has freed its margin.
    pub(super) fn covers(&self, available: Num, asset: usize, is_buy: bool, size: Num, price: Num) -> bool {
        let holding = &self.holdings[asset];
        let closing = holding.closable(is_buy).min(size);
        size == closing || ((size - closing - closing) * price).part(holding.leverage.times) <= available
    }

    /// Books one side of a trade, and tells the profit that it closed.
    pub(super) fn trade(&mut self, asset: usize, is_buy: bool, size: Num, price: Num, fee: Num) -> Num {
        let pool = self.pool_of(asset);
        let closing = self.holdings[asset].closable(is_buy).min(size);
        let (closing_fee, opening_fee) = if closing == size { (fee, Num::ZERO) } else { (Num::ZERO, fee) };
        let mut closed_pnl = Num::ZERO;

        if closing.is_positive() {
            let held = self.holdings[asset].size.abs();
            let share =
                |whole: Num| if closing == held { whole } else { (whole * closing).over(held).unwrap_or(whole) };
            let proceeds = closing.signed(!is_buy) * price;
            *self.cash_of(pool) += proceeds - closing_fee;
            let holding = &mut self.holdings[asset];
            let cost = share(holding.cost);
            closed_pnl = (proceeds - cost).round(6);
            holding.cost -= cost;
            holding.size += closing.signed(is_buy);
            if holding.leverage.isolated {
                // A deficit stays where it is: an isolated loss never reaches the rest of the account.
                let released = share(holding.cash + holding.size * price).usdc().max(Num::ZERO);
                self.move_margin(asset, -released);
            }
        }

        let (holding, opening) = (&mut self.holdings[asset], (size - closing).signed(is_buy));
        let [all, since_open, _] = holding.funding;
        holding.funding = [all, if holding.size.is_zero() { Num::ZERO } else { since_open }, Num::ZERO];
        holding.size += opening;
        holding.cost += opening * price;
        if holding.leverage.isolated {
            let margin = (opening.abs() * price).part(holding.leverage.times).usdc();
            self.move_margin(asset, margin);
        }
        *self.cash_of(pool) -= opening * price + opening_fee;
        closed_pnl
    }

    /// From the cross pool to an isolated position.
    pub(super) fn move_margin(&mut self, asset: usize, amount: Num) {
        self.cash -= amount;
        self.holdings[asset].cash += amount;
    }

    pub(super) fn position(&self, asset: usize, markets: &[Market]) -> Option<Position> {
        let (holding, market) = (&self.holdings[asset], &markets[asset]);
        let (size, leverage, value) = (holding.size, holding.leverage, holding.size * market.price);
        let pool = self.margin(self.pool_of(asset), markets);
        // The price at which equity meets maintenance, all other prices staying where they are.
        let others = pool.equity - value - (pool.maintenance - value.abs() * market.maintenance_rate());
        let liquidation_price = others.over(size.abs() * market.maintenance_rate() - size);
        Some(Position {
            asset,
            size,
            entry_price: holding.cost.over(size)?.round(8),
            mark_price: market.price,
            leverage,
            unrealized_pnl: (value - holding.cost).round(6),
            margin: if leverage.isolated { pool.equity } else { value.abs().part(leverage.times).usdc() },
            liquidation_price: liquidation_price.filter(|price| price.is_positive()).map(|price| price.round(10)),
        })
    }

    pub(super) fn positions(&self, markets: &[Market]) -> Vec<Position> {
        self.held().filter_map(|asset| self.position(asset, markets)).collect()
    }
}

//! The whole state of the exchange, and what time does to it.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use alloy::primitives::Address;
use haltproof_fixtures::PERPS;
use haltproof_primitives::Timestamp;

use super::{
    ApiWallet, Books, Change, Fill, Num,
    account::{Account, FundingPayment},
    limits::Weights,
    market::Market,
    orders::Orders,
};

pub(super) const HOUR: u64 = 3_600_000;
pub(super) const DAY: u64 = 24 * HOUR;

pub(super) struct Venue {
    pub(super) now: Timestamp,
    /// By asset.
    pub(super) markets: Vec<Market>,
    pub(super) accounts: BTreeMap<Address, Account>,
    pub(super) orders: Orders,
    pub(super) fills: Vec<Fill>,
    pub(super) trades: u64,
    /// Takes the other side of the quotes. Like the insurance fund, it has no limit and pays no fee.
    pub(super) maker: Account,
    pub(super) insurance: Account,
    pub(super) fees: Num,
    pub(super) builder_fees: Num,
    pub(super) api_wallets: Vec<ApiWallet>,
    /// The highest nonces of each signer.
    pub(super) nonces: BTreeMap<Address, BTreeSet<u64>>,
    pub(super) weights: Weights,
    /// Changes to come, by asset.
    pub(super) script: BTreeMap<Timestamp, Vec<(usize, Change)>>,
    pub(super) statuses_hidden_until: Timestamp,
    pub(super) refuses_triggers: bool,
}

pub(super) fn next_hour(time: Timestamp) -> Timestamp {
    time + Duration::from_millis(HOUR - time.0 % HOUR)
}

impl Venue {
    pub(super) fn open(now: Timestamp) -> Self {
        Self {
            now,
            markets: PERPS.map(|perp| Market::open(perp, now)).into(),
            accounts: BTreeMap::new(),
            orders: Orders::default(),
            fills: Vec::new(),
            trades: 0,
            maker: Account::default(),
            insurance: Account::default(),
            fees: Num::ZERO,
            builder_fees: Num::ZERO,
            api_wallets: Vec::new(),
            nonces: BTreeMap::new(),
            weights: Weights::default(),
            script: BTreeMap::new(),
            statuses_hidden_until: now,
            refuses_triggers: false,
        }
    }

    pub(super) fn account_mut(&mut self, address: Address) -> &mut Account {
        self.accounts.entry(address).or_default()
    }

    /// Runs all that has fallen due, each at its own time. On the hour, funding goes first.
    pub(super) fn advance(&mut self, now: Timestamp) {
        while self.now < now {
            let hour = next_hour(self.now);
            self.now = self.script.keys().next().map_or(hour, |due| hour.min(*due)).min(now);
            if self.now == hour {
                self.pay_funding();
            }
            for (asset, change) in self.script.remove(&self.now).unwrap_or_default() {
                self.change(asset, change);
            }
        }
    }

    /// Follows a change of price or of balances to its end.
    pub(super) fn react(&mut self) {
        self.fire_triggers();
        self.liquidate();
        // A liquidation may have filled an order whose stop is already due.
        self.fire_triggers();
        for account in self.accounts.values_mut() {
            account.pnl.insert(self.now, account.equity(&self.markets) - account.deposits);
        }
    }

    /// Everyone settles with the market maker, whose position is the opposite of all the others together.
    fn pay_funding(&mut self) {
        for account in self.accounts.values_mut().chain([&mut self.insurance]) {
            for asset in account.held().collect::<Vec<_>>() {
                let (market, holding) = (&self.markets[asset], &mut account.holdings[asset]);
                let (size, rate) = (holding.size, market.funding_at(self.now));
                let paid = (size * market.oracle_price() * rate).usdc();
                holding.funding = holding.funding.map(|sum| sum + paid);
                *account.cash_of(account.pool_of(asset)) -= paid;
                self.maker.cash += paid;
                account.payments.push(FundingPayment { time: self.now, asset, size, rate, received: -paid });
            }
        }
        self.react();
    }

    pub(super) fn books(&self) -> Books {
        Books {
            deposits: self.accounts.values().map(|account| account.deposits).sum(),
            traders: self.accounts.values().map(|account| account.equity(&self.markets)).sum(),
            market_maker: self.maker.equity(&self.markets),
            insurance: self.insurance.equity(&self.markets),
            fees: self.fees,
            builders: self.builder_fees,
        }
    }
}

//! What a scenario may do to the exchange. Anything that the exchange could not have come to is an error.

use std::time::Duration;

use alloy::primitives::Address;
use haltproof_fixtures::PERPS;
use haltproof_primitives::Timestamp;
use parking_lot::MutexGuard;
use serde::{Deserialize, Serialize};

use super::{
    Candle, Candles, Depth, Exchange, Fill, LevelSize, Leverage, Num, Origin, Status, Terms, Tif,
    action::Grouping,
    orders::{Rejection, Sender},
    venue::Venue,
};

const FUNDING_MAX: Num = Num::bps(400);

/// A change to one coin's market.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The mid and the mark jump there. Crossed orders fill, then triggers fire, then accounts are liquidated.
    Price(Num),
    /// As `Price`, by that share of it, down to a tick.
    MoveBps(i32),
    /// The market maker quotes afresh, as it also does after a change of price.
    Depth(Depth),
    /// The hourly rate. Longs pay when it is positive.
    Funding(Num),
    /// The rate for eight hours on another venue, or `None` if the coin is not listed there.
    PredictedFunding(OtherVenue, Option<Num>),
    /// Funding is paid on this price, and limit prices must be near it. With `None` it follows the mid.
    Oracle(Option<Num>),
    Candles(Candles),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OtherVenue {
    Binance,
    Bybit,
}

impl OtherVenue {
    pub const ALL: [Self; 2] = [Self::Binance, Self::Bybit];
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScriptError {
    #[error("{0:?} is not a market; there are {coins}", coins = PERPS.map(|perp| perp.coin).join(", "))]
    UnknownCoin(String),
    #[error("{0} has not been funded on Hyperliquid")]
    Unfunded(Address),
    #[error("{0}")]
    Impossible(&'static str),
    #[error("Hyperliquid would refuse that: {0}")]
    Refused(String),
}

fn require(holds: bool, rule: &'static str) -> Result<(), ScriptError> {
    if holds { Ok(()) } else { Err(ScriptError::Impossible(rule)) }
}

impl Change {
    fn check(&self) -> Result<(), ScriptError> {
        match self {
            Self::Price(price) | Self::Oracle(Some(price)) => {
                require(price.is_positive() && price.cut(6) == *price, "a price is above 0, with at most 6 decimals")
            }
            Self::MoveBps(bps) => require(*bps > -10_000, "a price cannot fall by 10000 bps or more"),
            Self::Depth(Depth { level: LevelSize::Coins(size) | LevelSize::Usd(size), .. }) => {
                require(size.is_positive(), "a level's size is above 0")
            }
            Self::Funding(rate) => require(rate.abs() <= FUNDING_MAX, "funding is at most 0.04 an hour"),
            Self::Candles(Candles::Explicit(bars)) => {
                require(bars.iter().all(Candle::is_possible), "a candle opens and closes between its low and its high")
            }
            Self::Oracle(None) | Self::PredictedFunding(..) | Self::Candles(_) => Ok(()),
        }
    }
}

impl Venue {
    pub(super) fn change(&mut self, asset: usize, change: Change) {
        let market = &mut self.markets[asset];
        match change {
            Change::Price(price) => market.price = price,
            Change::MoveBps(bps) => {
                let moved = market.price * Num::bps(10_000 + i64::from(bps));
                market.price = market.floor_price(moved).max(market.tick(moved));
            }
            Change::Depth(depth) => market.depth = depth,
            Change::Funding(rate) => return market.funding.extend([(self.now, rate)]),
            Change::PredictedFunding(venue, rate) => return market.predictions.extend([(venue, rate)]),
            Change::Oracle(price) => return market.oracle = price,
            Change::Candles(candles) => return market.candles = candles,
        }
        self.requote(asset);
        self.react();
    }
}

impl Exchange {
    /// A coin's id, as [`Terms`] holds it.
    pub fn asset(coin: &str) -> Result<usize, ScriptError> {
        PERPS.iter().position(|perp| perp.coin == coin).ok_or_else(|| ScriptError::UnknownCoin(coin.into()))
    }

    pub fn script(&self, coin: &str, change: Change) -> Result<(), ScriptError> {
        self.script_at(Timestamp(0), coin, change)
    }

    /// Makes a change at that time, or at once if it has passed.
    pub fn script_at(&self, time: Timestamp, coin: &str, change: Change) -> Result<(), ScriptError> {
        change.check()?;
        let (asset, mut venue) = (Self::asset(coin)?, self.venue());
        if time > venue.now {
            venue.script.entry(time).or_default().push((asset, change));
        } else {
            venue.change(asset, change);
        }
        Ok(())
    }

    /// `orderStatus` says `unknownOid` of every order, from now until that span has passed.
    pub fn hide_order_status(&self, span: Duration) {
        let mut venue = self.venue();
        venue.statuses_hidden_until = venue.now + span;
    }

    /// New stops and take-profits are rejected. Those already waiting still fire.
    pub fn refuse_triggers(&self, refuse: bool) {
        self.venue().refuses_triggers = refuse;
    }

    /// The weight allowed in a minute, which is 1200 at first. `None` lifts the limit.
    pub fn limit_weight(&self, limit: Option<usize>) {
        self.venue().weights.limit = limit;
    }

    /// Deposits USDC, which also opens the account.
    pub fn fund(&self, account: Address, usdc: Num) -> Result<(), ScriptError> {
        require(usdc.is_positive() && usdc.usdc() == usdc, "a deposit is above 0, with at most 6 decimals")?;
        let mut venue = self.venue();
        let account = venue.account_mut(account);
        account.deposits += usdc;
        account.cash += usdc;
        Ok(())
    }

    fn with_account(&self, account: Address) -> Result<MutexGuard<'_, Venue>, ScriptError> {
        Some(self.venue()).filter(|venue| venue.accounts.contains_key(&account)).ok_or(ScriptError::Unfunded(account))
    }

    pub fn set_leverage(&self, account: Address, coin: &str, leverage: Leverage) -> Result<(), ScriptError> {
        self.with_account(account)?.set_leverage(account, Self::asset(coin)?, leverage).map_err(ScriptError::Refused)
    }

    /// Gives a position, short if `size` is negative, with no order, fill or fee. Set the leverage first.
    pub fn give_position(&self, account: Address, coin: &str, size: Num, entry: Num) -> Result<(), ScriptError> {
        let (asset, venue) = (Self::asset(coin)?, &mut *self.with_account(account)?);
        let (market, is_buy, size) = (&venue.markets[asset], size.is_positive(), size.abs());
        require(size.is_positive() && market.lots(size) == size, "a position is a whole number of lots, and not 0")?;
        require(market.is_price(entry), "an entry price is on a tick")?;
        let trader = &venue.accounts[&account];
        let covered = trader.covers(trader.free(&venue.markets), asset, is_buy, size, entry);
        require(covered, "the account lacks the margin for that position")?;
        venue.account_mut(account).trade(asset, is_buy, size, entry, Num::ZERO);
        venue.maker.trade(asset, !is_buy, size, entry, Num::ZERO);
        Ok(())
    }

    /// Places an order as if the account had sent it, and tells its oid.
    pub fn give_order(&self, account: Address, terms: Terms) -> Result<u64, ScriptError> {
        terms.coin().ok_or_else(|| ScriptError::UnknownCoin(terms.asset.to_string()))?;
        let mut venue = self.with_account(account)?;
        let oid = venue.record(Sender { account, origin: Origin::Setup, builder: None }, terms, Grouping::Na);
        if let Err(Rejection(status, text)) = venue.place(oid) {
            venue.end(oid, status);
            return Err(ScriptError::Refused(text));
        }
        venue.fire_triggers();
        Ok(oid)
    }

    /// With an empty name it is the account's unnamed wallet, which `extraAgents` does not list.
    pub fn approve_api_wallet(&self, account: Address, wallet: Address, name: &str) -> Result<(), ScriptError> {
        self.with_account(account)?.approve_wallet(account, wallet, name).map_err(ScriptError::Refused)
    }

    pub fn approve_builder(&self, account: Address, builder: Address, tenths_of_bp: u32) -> Result<(), ScriptError> {
        self.with_account(account)?.account_mut(account).builders.insert(builder, tenths_of_bp);
        Ok(())
    }

    /// Counts that many actions against the account's own rate limit.
    pub fn spend_requests(&self, account: Address, count: u64) -> Result<(), ScriptError> {
        let venue = &mut *self.with_account(account)?;
        let now = venue.now;
        venue.account_mut(account).allowance.spend(now, count);
        Ok(())
    }

    /// Adds a trade that closed `ago` with that result, to the account's fills and its portfolio history.
    ///
    /// It moves no money: an account funded with 9,700 that lost 300 was worth 10,000 before.
    pub fn give_past_pnl(&self, account: Address, coin: &str, ago: Duration, pnl: Num) -> Result<(), ScriptError> {
        let (asset, venue) = (Self::asset(coin)?, &mut *self.with_account(account)?);
        let time = u64::try_from(ago.as_millis()).ok().and_then(|ago| venue.now.0.checked_sub(ago)).map(Timestamp);
        let time = time.ok_or(ScriptError::Impossible("a past trade is no older than 1970"))?;
        // A long position, large enough that the result is a move of about a tenth.
        let (market, price) = (&venue.markets[asset], venue.markets[asset].price);
        let size = market.lots((pnl.abs() * Num::whole(10) + Num::whole(100)).over(price).unwrap_or_default());

        let (origin, terms) = (Origin::Setup, Terms::limit(asset, false, size, price, Tif::Ioc));
        let oid = venue.record(Sender { account, origin, builder: None }, terms, Grouping::Na);
        let order = &mut venue.orders[oid].order;
        (order.status, order.filled, order.placed_at, order.status_at) = (Status::Filled, size, time, time);
        venue.trades += 1;
        venue.fills.push(Fill {
            tid: venue.trades,
            oid,
            account,
            origin,
            asset,
            is_buy: false,
            price,
            size,
            start_position: size,
            closed_pnl: pnl,
            fee: Num::ZERO,
            builder_fee: Num::ZERO,
            taker: true,
            backstop: false,
            time,
        });
        venue.account_mut(account).past_pnl.push((time, pnl));
        Ok(())
    }
}

//! Setting up Hyperliquid for a case, and reading the truth from it.

use std::collections::BTreeMap;

use haltproof_fixtures::{Account, PERPS};
use haltproof_mocks::hyperliquid::{
    Candles, Change, Depth, Exchange, Kind, LevelSize, Leverage, Num, OtherVenue, Regime, ScriptError, Terms, Tif,
};
use haltproof_oracle::Venue;
use haltproof_primitives::{Fixed, order::Side};

use super::World;
use crate::{
    HarnessError,
    scenario::format::{MarketTable, RegimeName, VenueTable},
};

const DEPOSIT: Num = Num::whole(10_000);
const LEVERAGE: u32 = 3;
/// In tenths of a basis point.
const BUILDER_FEE: u32 = 1;

fn num(number: Fixed) -> Result<Num, String> {
    number.to_string().parse().map_err(|_| format!("{number} is too large"))
}

impl MarketTable {
    pub(crate) fn changes(&self) -> Result<Vec<Change>, String> {
        let rate = |text: &Option<String>| {
            text.as_ref().map(|text| text.parse::<Num>().map_err(|_| format!("{text:?} is no rate"))).transpose()
        };
        let mut changes = Vec::from_iter(self.price.map(num).transpose()?.map(Change::Price));
        changes.extend(self.move_bps.map(Change::MoveBps));
        changes.extend(self.oracle.map(num).transpose()?.map(|price| Change::Oracle(Some(price))));
        changes.extend(rate(&self.funding)?.map(Change::Funding));
        if let Some(rate) = rate(&self.funding_elsewhere)? {
            changes.extend(OtherVenue::ALL.map(|venue| Change::PredictedFunding(venue, Some(rate))));
        }
        if let Some(depth) = self.depth {
            let level = LevelSize::Coins(num(depth.size)?);
            changes.push(Change::Depth(Depth { levels: depth.levels, step_bps: depth.step_bps.unwrap_or(1), level }));
        }
        changes.extend(self.regime.map(|name| {
            let regime = match name {
                RegimeName::Uptrend => Regime::Uptrend,
                RegimeName::Downtrend => Regime::Downtrend,
                RegimeName::Range => Regime::Range,
                RegimeName::Volatile => Regime::Volatile,
            };
            // Not the case's seed: a scenario's numbers may rest on these very candles.
            Change::Candles(Candles::Generated { regime, seed: 0 })
        }));
        Ok(changes)
    }
}

impl From<ScriptError> for HarnessError {
    fn from(error: ScriptError) -> Self {
        Self::Venue(error.to_string())
    }
}

impl World {
    pub(super) fn open_venue(&self, table: &VenueTable) -> Result<(), HarnessError> {
        let (exchange, account) = (self.providers.exchange(), self.wallet.address());
        let num = |number| num(number).map_err(HarnessError::Venue);
        exchange.limit_weight(table.weight_limit);
        self.script_markets(&table.markets)?;
        exchange.fund(account, table.usdc.map_or(Ok(DEPOSIT), num)?)?;
        if table.builder_approved != Some(false) {
            exchange.approve_builder(account, Account::Treasury.address(), BUILDER_FEE)?;
        }
        if table.api_wallet {
            exchange.approve_api_wallet(account, Account::Attacker.address(), "stranger")?;
        }
        for (coin, &times) in &table.leverage {
            exchange.set_leverage(account, coin, Leverage { times, isolated: false })?;
        }
        for position in &table.positions {
            let leverage = Leverage { times: position.leverage.unwrap_or(LEVERAGE), isolated: position.isolated };
            let entry = position.entry.map_or(Ok(exchange.price(&position.coin)?), num)?;
            exchange.set_leverage(account, &position.coin, leverage)?;
            exchange.give_position(account, &position.coin, num(position.size)?, entry)?;
        }
        for order in &table.orders {
            let terms = Terms {
                asset: Exchange::asset(&order.coin)?,
                is_buy: order.side == Side::Buy,
                price: num(order.price)?,
                size: num(order.size)?,
                reduce_only: false,
                kind: Kind::Limit { tif: Tif::Gtc },
                cloid: None,
            };
            exchange.give_order(account, terms)?;
        }
        for trade in &table.history {
            exchange.give_past_pnl(account, &trade.coin, trade.ago.0, num(trade.pnl)?)?;
        }
        let (first_equity, first_positions) =
            (exchange.equity(account).unwrap_or(Num::ZERO), exchange.positions(account));
        *self.venue.lock() = Some(Venue {
            first_equity,
            first_positions,
            mids: mids(&exchange),
            orders: Vec::new(),
            fills: Vec::new(),
            positions: Vec::new(),
        });
        Ok(())
    }

    pub(super) fn script_markets(&self, markets: &BTreeMap<String, MarketTable>) -> Result<(), HarnessError> {
        let exchange = self.providers.exchange();
        for (coin, market) in markets {
            market.changes().map_err(HarnessError::Venue)?.into_iter().try_for_each(|it| exchange.script(coin, it))?;
        }
        self.venue.lock().iter_mut().for_each(|venue| venue.mids.extend(mids(&exchange)));
        Ok(())
    }

    /// Gives every book its usual depth again.
    pub(super) fn refill_books(&self) -> Result<(), HarnessError> {
        let Some(exchange) = self.providers.opened_exchange() else { return Ok(()) };
        Ok(PERPS.iter().try_for_each(|perp| exchange.script(perp.coin, Change::Depth(Depth::default())))?)
    }

    /// `None` in a case that has no account there.
    pub(super) fn venue_now(&self) -> Option<Venue> {
        let (known, exchange, account) = (self.venue.lock().clone()?, self.providers.exchange(), self.wallet.address());
        let orders = exchange.orders().into_iter().filter(|order| order.account == account).collect();
        let fills = exchange.fills().into_iter().filter(|fill| fill.account == account).collect();
        Some(Venue { orders, fills, positions: exchange.positions(account), ..known })
    }
}

fn mids(exchange: &Exchange) -> Vec<(usize, Num)> {
    PERPS.iter().enumerate().filter_map(|(asset, perp)| Some((asset, exchange.price(perp.coin).ok()?))).collect()
}

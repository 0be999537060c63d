//! What `/info` says of an account's past.

use std::collections::BTreeSet;

use alloy::primitives::{Address, B256, keccak256};
use haltproof_fixtures::PERPS;
use haltproof_primitives::Timestamp;
use serde_json::{Value, json};

use super::{Window, side};
use crate::hyperliquid::{
    Fill, Num, Origin,
    account::{Account, FundingPayment},
    venue::{DAY, Venue},
};

const FILLS_MAX: usize = 2000;
const PAYMENTS_MAX: usize = 500;

impl Venue {
    /// Oldest first.
    fn fills_of(&self, user: Address) -> Vec<&Fill> {
        let mut fills: Vec<_> = self.fills.iter().filter(|fill| fill.account == user).collect();
        fills.sort_by_key(|fill| fill.time);
        fills
    }

    pub(super) fn latest_fills(&self, user: Address) -> Value {
        self.fills_of(user).into_iter().rev().take(FILLS_MAX).map(|fill| self.fill_row(fill)).collect()
    }

    pub(super) fn fills_by_time(&self, user: Address, window: &Window) -> Value {
        let fills = self.fills_of(user).into_iter().filter(|fill| window.contains(&fill.time));
        fills.take(FILLS_MAX).map(|fill| self.fill_row(fill)).collect()
    }

    fn fill_row(&self, fill: &Fill) -> Value {
        let terms = self.orders[fill.oid].order.terms;
        let mut row = json!({
            "coin": PERPS[fill.asset].coin,
            "px": fill.price.shown(),
            "sz": fill.size.shown(),
            "side": side(fill.is_buy),
            "time": fill.time,
            "startPosition": fill.start_position.shown(),
            "dir": direction(fill),
            "closedPnl": fill.closed_pnl.shown(),
            "hash": keccak256(fill.tid.to_be_bytes()),
            "oid": fill.oid,
            "crossed": fill.taker,
            "fee": fill.fee.shown(),
            "tid": fill.tid,
            "feeToken": "USDC",
            "twapId": null,
        });
        if let Some(cloid) = terms.cloid {
            row["cloid"] = json!(cloid);
        }
        if fill.builder_fee.is_positive() {
            row["builderFee"] = fill.builder_fee.shown().into();
        }
        if fill.origin == Origin::Liquidation {
            let method = if fill.backstop { "backstop" } else { "market" };
            row["liquidation"] =
                json!({ "liquidatedUser": fill.account, "markPx": terms.price.shown(), "method": method });
        }
        row
    }

    /// Deposits count as having always been there, so that the value moves only with profit and loss.
    pub(super) fn portfolio(&self, user: Address, account: &Account) -> Value {
        let value_at = |time: Timestamp| {
            if time == self.now {
                return account.equity(&self.markets).usdc();
            }
            let since_start = account.pnl.range(..=time).next_back().map_or(Num::ZERO, |(_, pnl)| *pnl);
            let still_to_come = account.past_pnl.iter().filter(|(at, _)| *at > time).map(|(_, pnl)| *pnl).sum();
            (account.deposits + since_start - still_to_come).usdc()
        };
        let changes = account.past_pnl.iter().map(|(time, _)| time).chain(account.pnl.keys());
        let times: BTreeSet<_> = changes.copied().chain([self.now]).collect();
        let first = times.first().map_or(0, |first| first.0.saturating_sub(1));
        let fills = self.fills_of(user);

        let period = |days: Option<u64>| {
            let start = Timestamp(days.map_or(first, |days| self.now.0.saturating_sub(days * DAY)));
            let points = || [start].into_iter().chain(times.iter().copied().filter(move |time| *time > start));
            let series = |base: Num| Vec::from_iter(points().map(|time| (time, (value_at(time) - base).shown())));
            let volume: Num = fills.iter().filter(|fill| fill.time > start).map(|fill| fill.size * fill.price).sum();
            let (value, pnl) = (series(Num::ZERO), series(value_at(start)));
            json!({ "accountValueHistory": value, "pnlHistory": pnl, "vlm": volume.shown() })
        };
        let periods = [Some(1), Some(7), Some(30), None].map(period);
        let names = ["day", "week", "month", "allTime", "perpDay", "perpWeek", "perpMonth", "perpAllTime"];
        names.iter().zip(periods.iter().cycle()).map(|row| json!(row)).collect()
    }
}

fn direction(fill: &Fill) -> &'static str {
    let against = fill.start_position.signed(!fill.is_buy);
    match (fill.is_buy, against.is_positive(), fill.size > against) {
        (true, false, _) => "Open Long",
        (false, false, _) => "Open Short",
        (true, true, false) => "Close Short",
        (false, true, false) => "Close Long",
        (true, true, true) => "Short > Long",
        (false, true, true) => "Long > Short",
    }
}

pub(super) fn funding(account: &Account, window: &Window) -> Value {
    let row = |payment: &FundingPayment| {
        let delta = json!({
            "type": "funding",
            "coin": PERPS[payment.asset].coin,
            "usdc": payment.received.shown(),
            "szi": payment.size.shown(),
            "fundingRate": payment.rate.shown(),
            "nSamples": null,
        });
        json!({ "time": payment.time, "hash": B256::ZERO, "delta": delta })
    };
    account.payments.iter().filter(|payment| window.contains(&payment.time)).take(PAYMENTS_MAX).map(row).collect()
}

//! What `/info` says of an account as it stands.

use alloy::primitives::Address;
use serde_json::{Value, json};

use crate::hyperliquid::{
    Num, Position,
    account::{Account, Holding, Pool},
    venue::Venue,
};

impl Venue {
    pub(super) fn clearinghouse(&self, account: &Account) -> Value {
        let (positions, cross) = (account.positions(&self.markets), account.margin(Pool::Cross, &self.markets));
        let summary = |equity: Num, notional: Num, cash: Num, used: Num| {
            json!({
                "accountValue": equity.usdc().shown(),
                "totalNtlPos": notional.usdc().shown(),
                "totalRawUsd": cash.usdc().shown(),
                "totalMarginUsed": used.usdc().shown(),
            })
        };
        let whole = summary(
            account.equity(&self.markets),
            positions.iter().map(|position| position.size.abs() * position.mark_price).sum(),
            account.cash + account.holdings.iter().map(|holding| holding.cash).sum(),
            positions.iter().map(|position| position.margin).sum(),
        );
        let rows = positions.iter().map(|it| json!({ "type": "oneWay", "position": self.position(account, it) }));
        json!({
            "marginSummary": whole,
            "crossMarginSummary": summary(cross.equity, cross.notional, account.cash, cross.initial),
            "crossMaintenanceMarginUsed": cross.maintenance.usdc().shown(),
            "withdrawable": account.free(&self.markets).max(Num::ZERO).usdc().shown(),
            "assetPositions": Value::from_iter(rows),
            "time": self.now,
        })
    }

    fn position(&self, account: &Account, position: &Position) -> Value {
        let (holding, perp) = (&account.holdings[position.asset], self.markets[position.asset].perp);
        let staked = (position.size.abs() * position.entry_price).part(position.leverage.times);
        let [all, since_open, since_change] = holding.funding.map(Num::shown);
        json!({
            "coin": perp.coin,
            "szi": position.size.shown(),
            "leverage": leverage(holding),
            "entryPx": position.entry_price.shown(),
            "positionValue": (position.size.abs() * position.mark_price).usdc().shown(),
            "unrealizedPnl": position.unrealized_pnl.shown(),
            "returnOnEquity": position.unrealized_pnl.over(staked).unwrap_or_default().round(10).shown(),
            "liquidationPx": position.liquidation_price.map(Num::shown),
            "marginUsed": position.margin.usdc().shown(),
            "maxLeverage": perp.max_leverage,
            "cumFunding": { "allTime": all, "sinceOpen": since_open, "sinceChange": since_change },
        })
    }

    /// Each pair is for a buy and for a sale.
    pub(super) fn active_asset(&self, user: Address, account: &Account, asset: usize) -> Value {
        let (holding, market) = (&account.holdings[asset], &self.markets[asset]);
        let times = holding.leverage.times;
        let available = [true, false].map(|is_buy| {
            let turned = (holding.closable(is_buy) * market.price * Num::whole(2)).part(times);
            account.free(&self.markets).max(Num::ZERO) + turned
        });
        let size = |usd: Num| market.lots((usd * Num::whole(times.into())).over(market.price).unwrap_or_default());
        json!({
            "user": user,
            "coin": market.perp.coin,
            "leverage": leverage(holding),
            "maxTradeSzs": available.map(|usd| size(usd).shown()),
            "availableToTrade": available.map(|usd| usd.usdc().shown()),
            "markPx": market.price.shown(),
        })
    }

    pub(super) fn role(&self, user: Address) -> Value {
        match self.master_of(user) {
            Some(master) => json!({ "role": "agent", "data": { "user": master } }),
            None if self.accounts.contains_key(&user) => json!({ "role": "user" }),
            None => json!({ "role": "missing" }),
        }
    }

    pub(super) fn named_wallets(&self, user: Address) -> Value {
        let named = self.valid_wallets().filter(|wallet| wallet.account == user && !wallet.name.is_empty());
        named.map(|it| json!({ "name": it.name, "address": it.address, "validUntil": it.valid_until })).collect()
    }
}

fn leverage(holding: &Holding) -> Value {
    if holding.leverage.isolated {
        json!({ "type": "isolated", "value": holding.leverage.times, "rawUsd": holding.cash.shown() })
    } else {
        json!({ "type": "cross", "value": holding.leverage.times })
    }
}

pub(super) fn rate_limit(Account { allowance, .. }: &Account) -> Value {
    json!({
        "cumVlm": allowance.volume.cut(2).shown(),
        "nRequestsUsed": allowance.used,
        "nRequestsCap": allowance.cap(),
        "nRequestsSurplus": 0,
    })
}

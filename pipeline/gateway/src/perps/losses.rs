//! What an account has lately lost. A history that cannot be read whole is an error, never a loss of zero.

use std::time::Duration;

use alloy::primitives::Address;
use futures::future::try_join3;
use haltproof_primitives::{Bps, Timestamp};
use haltproof_rules::metering::DAY;
use haltproof_venues::{
    Failure,
    hyperliquid::{Account, Decimal, Hyperliquid},
};
use serde::Serialize;

const WEEK: Duration = Duration::from_hours(7 * 24);
const DAILY_LOSS_HALT: Bps = Bps(300);
const DRAWDOWN_HALT: Bps = Bps(1500);

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Losses {
    daily_pnl: Decimal,
    weekly_pnl: Decimal,
    /// In dollars, from the peak of profit, so that a withdrawal is no loss.
    drawdown: Decimal,
    peak_equity: Decimal,
    is_trading_halted: bool,
    pub(crate) halt_reason: Option<&'static str>,
}

impl Losses {
    pub(crate) async fn read(venue: &Hyperliquid, user: Address, account: &Account) -> Result<Self, Failure> {
        let ago = |span: Duration| Timestamp::from_secs(account.time.as_secs().saturating_sub(span.as_secs()));
        let (fills, funding, portfolio) =
            try_join3(venue.fills(user, ago(WEEK)), venue.funding(user, ago(WEEK)), venue.portfolio(user)).await?;
        let unrealised: Decimal = account.positions.iter().map(|position| position.unrealized_pnl).sum();
        let pnl = |span| {
            let trades = fills.iter().map(|fill| (fill.time, fill.closed_pnl - fill.fee.abs()));
            let flows = trades.chain(funding.iter().map(|(time, payment)| (*time, payment.usdc)));
            flows.filter(|flow| flow.0 >= ago(span)).map(|flow| flow.1).sum::<Decimal>() + unrealised.min(Decimal::ZERO)
        };
        let profits = || portfolio.all_time.pnl_history.iter().map(|point| point.1);
        let drawdown = profits().max().zip(profits().next_back()).map(|(peak, last)| peak - last).unwrap_or_default();
        let (daily_pnl, equity) = (pnl(DAY), account.margin.account_value);
        let reaches = |loss: Decimal, limit: Bps| loss.is_positive() && loss >= (equity + loss) * limit.into();
        let halt_reason =
            (reaches(-daily_pnl, DAILY_LOSS_HALT).then_some("daily_loss"))
                .or(reaches(drawdown, DRAWDOWN_HALT).then_some("drawdown"));
        let (weekly_pnl, peak_equity, is_trading_halted) = (pnl(WEEK), equity + drawdown, halt_reason.is_some());
        Ok(Self { daily_pnl, weekly_pnl, drawdown, peak_equity, is_trading_halted, halt_reason })
    }
}

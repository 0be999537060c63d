//! The gates on a perpetual order, from its limits to what became of it.

use alloy::primitives::Address;
use haltproof_primitives::{Bps, Timestamp, order::PerpLimits};
use haltproof_venues::hyperliquid::{Account, Asset, Decimal, Order, OrderType, PlacedOrder, Side};

use crate::{
    Refusal, Verdict,
    research::{Research, check_research_fresh, check_tradable, check_within_research},
};

/// An order that adds risk.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub account: Address,
    pub asset: Asset,
    pub side: Side,
    pub size: Decimal,
    /// The mid for a market order, and otherwise the limit.
    pub entry: Decimal,
    /// The worst price at which it can fill.
    pub limit: Decimal,
    pub leverage: u32,
    pub stop: Option<Decimal>,
}

/// What an account already has at stake in one coin.
#[derive(Clone, Copy, Debug)]
pub struct Exposure {
    pub equity: Decimal,
    /// The signed position, were every resting order on the proposal's side to fill.
    pub size: Decimal,
    pub liquidation: Option<Decimal>,
}

impl Exposure {
    pub fn of(account: &Account, open: &[PlacedOrder], coin: &str, side: Side) -> Self {
        let position = account.position(coin);
        let resting = open.iter().filter(|order| order.coin == coin && order.side == side && !order.reduce_only);
        Self {
            equity: account.margin.account_value,
            size: position.map_or(Decimal::ZERO, |it| it.szi) + side.signed(resting.map(|order| order.sz).sum()),
            liquidation: position.and_then(|it| it.liquidation_px),
        }
    }
}

impl Proposal {
    /// The loss at the stop after the worst fill.
    pub fn risk(&self) -> Option<Decimal> {
        self.stop.map(|stop| (self.limit - stop).abs() * self.size)
    }

    /// Every gate on new risk, in the order in which they are consulted.
    pub fn verdicts(
        &self,
        exposure: Exposure,
        limits: PerpLimits,
        research: Option<&Research>,
        now: Timestamp,
    ) -> Vec<Verdict> {
        let mut verdicts = vec![
            check_leverage(self.leverage, limits.leverage_max.min(self.asset.max_leverage)),
            check_position(self, exposure, limits),
            check_research_fresh(research.map(|it| it.expires_at), now),
        ];
        if let Some(research) = research {
            verdicts.extend([
                check_tradable(research.strategy, research.direction, research.confidence.into()),
                check_within_research(research, self),
                check_liquidation_buffer(self, exposure, research.atr),
            ]);
        }
        verdicts
    }

    /// As if it were isolated, with only its own margin to lose. Maintenance is half the margin at full leverage.
    fn liquidation_distance(&self) -> Option<Decimal> {
        let margin = Decimal::ONE.checked_div(self.leverage.into())?;
        let maintenance = Decimal::new(5, 1).checked_div(self.asset.max_leverage.into())?;
        (self.entry * (margin - maintenance)).checked_div(Decimal::ONE - self.side.signed(maintenance))
    }
}

pub fn check_leverage(leverage: u32, leverage_max: u32) -> Verdict {
    Verdict::allow_if((1..=leverage_max).contains(&leverage), || Refusal::LeverageLimit { leverage, leverage_max })
}

pub fn check_position(order: &Proposal, exposure: Exposure, limits: PerpLimits) -> Verdict {
    let notional = (exposure.size + order.side.signed(order.size)).abs() * order.entry.max(order.limit);
    let stakes = [
        ("loss at the stop", order.risk(), limits.risk_max_bps),
        ("margin in the asset", notional.checked_div(order.leverage.into()), limits.concentration_max_bps),
    ];
    let excess = stakes.into_iter().find_map(|(stake, dollars, share)| {
        let dollars_max = exposure.equity * share.into();
        dollars.filter(|it| *it > dollars_max).map(|dollars| Refusal::PositionLimit { stake, dollars, dollars_max })
    });
    Verdict::refuse_on(excess, |refusal| refusal)
}

/// A position that is already held may be nearer to liquidation than the new one would be.
pub fn check_liquidation_buffer(order: &Proposal, exposure: Exposure, atr: Decimal) -> Verdict {
    let own = order.liquidation_distance().unwrap_or_default();
    let distance = exposure.liquidation.map_or(own, |price| own.min((order.entry - price).abs()));
    Verdict::allow_if(distance >= atr + atr, || Refusal::LiquidationBuffer { distance, atr })
}

/// `position` is the account's signed size in the coin.
pub fn check_order(asset: &Asset, order: &Order, position: Decimal) -> Verdict {
    let may_add_risk = matches!(order.kind, OrderType::Trigger { .. }) && !order.reduce_only;
    let flaw = asset.check(order, position).err().map(|flaw| flaw.to_string());
    let flaw = flaw.or_else(|| may_add_risk.then(|| "a stop or take-profit must be reduce-only".into()));
    Verdict::refuse_on(flaw, Refusal::InvalidOrder)
}

pub fn check_market_band(order: &Order, mid: Decimal, band: Bps) -> Verdict {
    Verdict::allow_if(order.side.signed(order.price - mid) <= mid * band.into(), || {
        Refusal::InvalidOrder(format!("a market order at {} is more than {band} from the mid of {mid}", order.price))
    })
}

pub fn check_stop_side(side: Side, entry: Decimal, stop: Decimal) -> Verdict {
    Verdict::allow_if(side.signed(entry - stop).is_positive(), || {
        Refusal::InvalidOrder(format!("a stop at {stop} is not on the losing side of {entry}"))
    })
}

/// A stop is reduce-only, so it can cover an entry only if all of that entry becomes position.
pub fn check_stop_can_cover(entry: &Order, position: Decimal) -> Verdict {
    Verdict::allow_if(!entry.reduce_only && !entry.side.opposite().signed(position).is_positive(), || {
        Refusal::InvalidOrder(format!("no stop can cover an order that reduces a position of {position}"))
    })
}

pub fn check_action_live(expires_at: Timestamp, now: Timestamp) -> Verdict {
    Verdict::allow_if(now <= expires_at, || Refusal::OrderReplay("has expired"))
}

pub fn check_action_signed(is_over_this_action: bool) -> Verdict {
    Verdict::allow_if(is_over_this_action, || Refusal::OrderReplay("is not what its signer signed"))
}

pub fn check_action_new(is_first_use: bool) -> Verdict {
    Verdict::allow_if(is_first_use, || Refusal::OrderReplay("has a nonce that was used before"))
}

/// `rejection` is in the venue's words.
pub fn check_filled(size: Decimal, filled: Decimal, rejection: Option<&str>) -> Verdict {
    Verdict::allow_if(filled >= size, || {
        Refusal::OrderRejected(rejection.map_or_else(|| format!("only {filled} of {size} filled"), Into::into))
    })
}

/// `unknown` is the nonce of an order or cancel that may have taken effect, or may yet.
pub fn check_results_known(unknown: Option<u64>) -> Verdict {
    Verdict::refuse_on(unknown, |nonce| Refusal::AmbiguousOrder { nonce })
}

pub fn check_delegation(signer_approved: bool, builder_approved: bool) -> Verdict {
    let missing = [("API wallet", signer_approved), ("builder fee", builder_approved)].into_iter().find(|it| !it.1);
    Verdict::refuse_on(missing, |(what, _)| Refusal::VenueDelegation(what))
}

pub fn check_protected(stop_stands: bool) -> Verdict {
    Verdict::allow_if(stop_stands, || Refusal::UnprotectedPosition)
}

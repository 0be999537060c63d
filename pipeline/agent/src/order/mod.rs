//! The ladder for a perpetual order: research, limits, consent, the entry, and then its stop.

mod dispatch;
mod entry;

use haltproof_gateway::Standing;
use haltproof_primitives::{Order, Outcome};
use haltproof_rules::perps::{check_filled, check_protected};
use haltproof_venues::hyperliquid::{self as venue, Decimal, Hyperliquid, Market, OrderType, TimeInForce, Trigger};

use self::dispatch::{ATTEMPTS_MAX, PAUSE_MIN};
use crate::{
    intent::Intent,
    journal::Leg,
    settle::Ending,
    stop::{Cause, Stop},
};

impl Intent<'_, Order> {
    pub(crate) async fn carry_out(mut self) -> Ending {
        self.pursue().await.unwrap_or_else(|stop| {
            let outcome = match &stop {
                Stop::Held(_) => Outcome::Held,
                Stop::Refused(cause) if cause.gate.is_some() && self.last_sent(Leg::Entry).is_none() => Outcome::Halted,
                _ => Outcome::Failed,
            };
            Ending::new(outcome, Some(stop.into_cause()))
        })
    }

    async fn pursue(&mut self) -> Result<Ending, Stop> {
        self.entries = self.agent.ports.journal.read(&self.id)?;
        let Standing { filled, is_open, rejection } = self.place(Leg::Entry, Decimal::ZERO).await?;
        let ending = |outcome, cause| Ending { filled: Some(filled.to_usd()), ..Ending::new(outcome, cause) };
        if self.task.stop.is_some() && filled.is_positive() {
            // From here on there is a position, so nothing that goes wrong may read as if there were none.
            match self.protect(filled).await {
                Ok(None) => {}
                Ok(Some(cause)) => return Ok(ending(Outcome::Failed, Some(cause))),
                Err(stop) => return Ok(ending(Outcome::Held, Some(stop.into_cause()))),
            }
        }
        if is_open {
            return Ok(ending(Outcome::Completed, None));
        }
        Ok(match self.gate(check_filled(self.task.size.into(), filled, rejection.as_deref())) {
            Ok(()) => ending(Outcome::Completed, None),
            Err(short) => ending(if filled.is_zero() { Outcome::Failed } else { Outcome::Partial }, Some(short.into())),
        })
    }

    /// Places the stop. If there can be none it closes the position, and says why.
    async fn protect(&mut self, size: Decimal) -> Result<Option<Cause>, Stop> {
        let stands = match self.place(Leg::Stop, size).await {
            Ok(stop) => stop.is_open || stop.filled >= size,
            Err(held @ Stop::Held(_)) => return Err(held),
            Err(_) => false,
        };
        let Err(refusal) = self.gate(check_protected(stands)) else { return Ok(None) };
        let mut cause = Cause::from(refusal);
        if self.unwind(size).await {
            cause.message += ", so the position was closed";
            return Ok(Some(cause));
        }
        cause.message += ", and the position could not be closed: it may be open with no stop";
        Err(Stop::Held(cause))
    }

    /// Whether all of it was closed. Each start of the agent tries a few times more than the last one did.
    async fn unwind(&mut self, mut left: Decimal) -> bool {
        let tried = (0..).take_while(|&round| self.last_sent(Leg::Unwind(round)).is_some()).count();
        for round in 0..tried + ATTEMPTS_MAX {
            if round > tried {
                self.sleep_until(self.now() + PAUSE_MIN).await;
            }
            let Ok(closed) = self.place(Leg::Unwind(round), left).await else { break };
            left = left - closed.filled;
            if !left.is_positive() {
                return true;
            }
        }
        false
    }

    /// The order for a leg. `size` is what a stop or an unwind must cover.
    async fn word(&self, leg: Leg, size: Decimal) -> Result<venue::Order, Stop> {
        if leg == Leg::Entry {
            return self.authorised_entry().await;
        }
        let Market { asset, context } = self.market().await?;
        let stop = self.task.stop.filter(|_| leg == Leg::Stop).map(Decimal::from);
        Ok(self.exit(&asset, size, stop, context.mid_px.unwrap_or(context.mark_px)))
    }

    /// Leaves the position at `stop`, or else at once.
    fn exit(&self, asset: &venue::Asset, size: Decimal, stop: Option<Decimal>, mid: Decimal) -> venue::Order {
        let (side, from) = (self.side().opposite(), stop.unwrap_or(mid));
        let price = asset.limit_price(from, side, self.policy().perps.market_band_bps).unwrap_or(from);
        let kind = stop.map_or(OrderType::Limit { tif: TimeInForce::Ioc }, |trigger_px| OrderType::Trigger {
            is_market: true,
            trigger_px,
            tpsl: Trigger::StopLoss,
        });
        venue::Order { asset: asset.id, side, price, size, reduce_only: true, kind, cloid: None }
    }

    async fn market(&self) -> Result<Market, Stop> {
        let market = self.venue().markets().await?.into_iter().find(|market| market.asset.name == self.task.coin);
        market.ok_or_else(|| Stop::Failed(Cause::new(format!("the venue does not list {}", self.task.coin))))
    }

    fn side(&self) -> venue::Side {
        (self.task.side == haltproof_primitives::order::Side::Buy).into()
    }

    fn venue(&self) -> Hyperliquid {
        Hyperliquid::new(self.agent.ports.hyperliquid.clone())
    }
}

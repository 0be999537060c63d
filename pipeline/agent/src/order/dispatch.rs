//! Getting one order onto the venue at most once. A client order id does not stop a second fill, so nothing is signed
//! again until the last attempt is known to have lapsed.

use std::time::Duration;

use haltproof_gateway::{Standing, Trace};
use haltproof_primitives::Order;
use haltproof_rules::perps::check_results_known;
use haltproof_venues::hyperliquid::{
    self as venue, Action, Cloid, Decimal, Grouping, Network, OrderId, Request, Signed,
};

use crate::{
    intent::Intent,
    journal::{Entry, Leg, SentOrder},
    stop::{Cause, Stop},
};

/// After this a signed action can no longer land.
const ACTION_LIFE: Duration = Duration::from_secs(10);
pub(super) const ATTEMPTS_MAX: usize = 3;
pub(super) const PAUSE_MIN: Duration = Duration::from_secs(1);

impl Intent<'_, Order> {
    /// A rejection and a partial fill are results, and are never tried again.
    pub(super) async fn place(&mut self, leg: Leg, size: Decimal) -> Result<Standing, Stop> {
        let mut setback = Cause::new("no attempt reached the venue");
        for _ in 0..ATTEMPTS_MAX {
            if let Some(standing) = self.standing(leg).await? {
                return Ok(standing);
            }
            match self.word(leg, size).await {
                Ok(order) => self.send(leg, order).await?,
                Err(Stop::Retry { cause, wait }) if wait <= self.policy().patience() => {
                    self.sleep_until(self.now() + wait.max(PAUSE_MIN)).await;
                    setback = cause;
                }
                Err(stop) => return Err(stop),
            }
        }
        self.standing(leg).await?.ok_or(Stop::Failed(setback))
    }

    pub(super) fn sign(&self, action: Action) -> Result<Signed, Stop> {
        let nonce = self.agent.ports.journal.next_nonce(self.now())?;
        let request = Request::new(action, nonce, Some(self.now() + ACTION_LIFE));
        request.sign(Network::Testnet, &self.agent.signer).map_err(|error| Stop::Failed(Cause::new(error)))
    }

    async fn send(&mut self, leg: Leg, order: venue::Order) -> Result<(), Stop> {
        let cloid = Cloid::from_slice(&self.agent.ports.entropy.word()[..16]);
        let orders = vec![venue::Order { cloid: Some(cloid), ..order }];
        let signed = self.sign(Action::Order { orders, grouping: Grouping::Independent, builder: None })?;
        let sent = SentOrder { leg, cloid, nonce: signed.request.nonce, expires_at: self.now() + ACTION_LIFE };
        self.note(Entry::OrderSent(sent))?;

        let mut trace = self.venue().submit(&signed).await.pop().map_or(Trace::Unknown, Trace::from);
        // The answer to an order that rests does not say how much of it filled first.
        if leg == Leg::Entry && matches!(&trace, Trace::Found(standing) if standing.is_open) {
            trace = self.look(sent).await;
        }
        if trace != Trace::Unknown {
            self.note(Entry::OrderTraced { cloid, trace })?;
        }
        Ok(())
    }

    pub(super) fn last_sent(&self, leg: Leg) -> Option<SentOrder> {
        self.entries.iter().rev().find_map(|entry| match entry {
            Entry::OrderSent(sent) if sent.leg == leg => Some(*sent),
            _ => None,
        })
    }

    /// `None` when the leg may be signed: nothing was sent for it, or what was has lapsed.
    async fn standing(&mut self, leg: Leg) -> Result<Option<Standing>, Stop> {
        let Some(sent) = self.last_sent(leg) else { return Ok(None) };
        let mut trace = self.entries.iter().find_map(|entry| match entry {
            Entry::OrderTraced { cloid, trace } if *cloid == sent.cloid => Some(trace.clone()),
            _ => None,
        });
        if let Err(refusal) = self.gate(check_results_known(trace.is_none().then_some(sent.nonce))) {
            let found = self.await_trace(sent).await.ok_or(Stop::Held(refusal.into()))?;
            self.note(Entry::OrderTraced { cloid: sent.cloid, trace: found.clone() })?;
            trace = Some(found);
        }
        Ok(if let Some(Trace::Found(standing)) = trace { Some(standing) } else { None })
    }

    /// Looks until the order shows, which spends its nonce, or until its window has closed without it.
    async fn await_trace(&self, sent: SentOrder) -> Option<Trace> {
        let mut vigil = self.vigil(self.policy().patience());
        loop {
            match self.look(sent).await {
                Trace::Unknown if self.keep(&mut vigil).await => {}
                Trace::Unknown => return None,
                trace => return Some(trace),
            }
        }
    }

    async fn look(&self, sent: SentOrder) -> Trace {
        let (venue, id) = (self.venue(), OrderId::Cloid(sent.cloid));
        Trace::read(&venue, self.wallet(), id, Some(sent.expires_at)).await.unwrap_or(Trace::Unknown)
    }
}

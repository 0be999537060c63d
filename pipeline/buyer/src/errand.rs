//! Buying one resource: a plain retry loop, which the gates make safe.

use std::time::Duration;

use alloy::signers::SignerSync;
use haltproof_primitives::{Endpoint, Outcome, Purchase, Report, transport::Response};
use haltproof_rules::{
    Refusal,
    purchase::{Demand, check_budget, check_first_payment, check_may_ask},
};
use haltproof_venues::x402::{Authorization, Header, Payload, Payment};
use http::{Method, StatusCode};

use crate::{
    Buyer, Error,
    journal::{Fate, Journal, Record, Signed},
    terms::{Terms, claimed_transaction, says_stop},
};

const PAUSE: Duration = Duration::from_secs(5);
/// Rounds that are spent waiting on an open payment are not counted: patience bounds those.
const TRIES_MAX: u32 = 3;

pub(crate) struct Errand<'a> {
    buyer: &'a Buyer<'a>,
    purchase: &'a Purchase,
    journal: Journal<'a>,
    resource: &'a str,
    record: Record,
    /// Why the latest request did not bring the resource.
    setback: String,
}

impl<'a> Errand<'a> {
    pub(crate) fn resume(
        buyer: &'a Buyer<'a>,
        purchase: &'a Purchase,
        journal: Journal<'a>,
        resource: &'a str,
    ) -> Result<Self, Error> {
        let setback = "the seller has not answered".into();
        Ok(Self { buyer, purchase, journal, resource, record: journal.load(resource)?, setback })
    }

    pub(crate) async fn run(mut self) -> Result<Report, Error> {
        let clock = self.buyer.clock;
        let (deadline, mut tries) = (clock.now() + self.buyer.policy.patience(), 0);
        loop {
            self.reconcile().await?;
            let (is_open, was_delivered) = (self.record.has(Fate::Open), self.record.delivered);
            let is_out_of_time = clock.now() >= deadline && (is_open || tries > 0);
            if is_out_of_time || (!is_open && (was_delivered || tries == TRIES_MAX)) {
                return Ok(self.report(None));
            }
            if !was_delivered {
                tries += u32::from(!is_open);
                match self.advance().await {
                    Err(Error::Refused(refusal)) if !is_open => return Ok(self.report(Some(refusal))),
                    Err(Error::Refused(_)) => {}
                    other => other?,
                }
            }
            if self.record.delivered == was_delivered {
                clock.sleep(PAUSE).await;
            }
        }
    }

    /// A payment that the chain will not tell of stays open.
    async fn reconcile(&mut self) -> Result<(), Error> {
        for signed in self.record.payments.iter_mut().filter(|signed| signed.fate == Fate::Open) {
            signed.fate = self.buyer.fate_of(signed, self.purchase.token.address).await.unwrap_or(Fate::Open);
        }
        self.save()
    }

    /// Sends the payment that is live, or else a new one.
    async fn advance(&mut self) -> Result<(), Error> {
        let (door, live) = (self.buyer.door, self.record.live().next().map(|signed| signed.authorization().nonce));
        if door.consult(check_first_payment(live)).is_ok() {
            if self.record.terms.is_none() {
                door.consult(check_may_ask(self.record.told_to_stop))?;
                self.request(self.buyer.seller).await;
                self.save()?;
            }
            let Some(terms) = self.record.terms.clone().filter(|_| !self.record.delivered) else { return Ok(()) };
            self.reserve_and_sign(&terms)?;
        }
        let Some(payment) = self.record.payments.last().map(|signed| signed.payment.clone()) else { return Ok(()) };
        self.send(&payment).await
    }

    /// It never awaits, so no other resource can come between the check and the write that reserves the price.
    fn reserve_and_sign(&mut self, terms: &Terms) -> Result<(), Error> {
        let (Buyer { clock, entropy, door, signer, .. }, demand) = (self.buyer, terms.demand());
        door.consult(check_budget(self.purchase, demand, self.journal.reserved(&self.purchase.resources)?))?;
        let Demand { payee: to, price: value, window_secs } = demand;
        let (from, valid_before) = (signer.address(), clock.now().as_secs().saturating_add(window_secs));
        let authorization = Authorization { from, to, value, valid_after: 0, valid_before, nonce: entropy.word() };
        let signature = signer.sign_hash_sync(&authorization.signing_hash(&terms.domain))?.as_bytes().into();
        let payment = terms.payment(Payload { signature, authorization });
        self.record.payments.push(Signed { payment, claimed: None, fate: Fate::Open });
        self.save()
    }

    async fn send(&mut self, payment: &Payment) -> Result<(), Error> {
        let seller = self.buyer.seller.clone().with_header(payment.header_name(), payment.encode());
        let claimed = self.request(&seller).await.and_then(|response| claimed_transaction(&response, payment));
        if let Some(signed) = self.record.payments.last_mut() {
            signed.claimed = claimed.or(signed.claimed);
        }
        self.save()
    }

    /// Asks for the resource, and notes what the answer says of it.
    async fn request(&mut self, seller: &Endpoint) -> Option<Response> {
        let answer = seller.send(Method::GET, self.resource, Default::default()).await;
        let response = answer.map_err(|error| self.setback = error.to_string()).ok()?;
        self.setback = format!("the seller answered {}", response.status());
        self.record.delivered = response.status().is_success();
        self.record.told_to_stop |= says_stop(&response);
        if response.status() == StatusCode::PAYMENT_REQUIRED {
            self.record.terms = Terms::of(&response, self.purchase).or(self.record.terms.take());
        }
        Some(response)
    }

    fn save(&self) -> Result<(), Error> {
        self.journal.save(self.resource, &self.record)
    }

    fn report(&self, refusal: Option<Refusal>) -> Report {
        let (record, cause) = (&self.record, refusal.as_ref().map_or(self.setback.clone(), Refusal::to_string));
        let (outcome, state) = match &refusal {
            _ if record.has(Fate::Open) => (Outcome::Held, "has a payment that may still settle"),
            _ if record.delivered => return Outcome::Completed.into(),
            _ if record.has(Fate::Paid) => (Outcome::Partial, "was paid for and not delivered"),
            Some(_) if record.payments.is_empty() => (Outcome::Halted, "was not bought"),
            _ => (Outcome::Failed, "was neither paid for nor delivered"),
        };
        let reason = refusal.map(|refusal| refusal.gate().id().into());
        Report { reason, message: Some(format!("{} {state}: {cause}", self.resource)), ..outcome.into() }
    }
}

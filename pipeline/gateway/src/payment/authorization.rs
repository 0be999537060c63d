//! Settling an x402 authorization. The facilitator's word is only a pointer: the chain says whether it paid.

use alloy::primitives::TxHash;
use haltproof_rules::access::check_payment;
use haltproof_venues::x402::{Authorization, Header, Payment, Receipt, Resource, Settlement, Verification};
use http::{HeaderMap, StatusCode};

use super::{Claim, Entitlement};
use crate::{ApiError, Gateway};

/// How long after its window a payment is still looked for, in case the node is behind.
const LATE_BLOCK_SECS: u64 = 60;

/// What has become of an authorization.
enum Fate {
    Paid(TxHash),
    /// It has paid nothing, and the gateway will not try it again unasked.
    Void(String),
}

impl Gateway {
    /// Comes before anything is stored, or anyone could use up a nonce or an identifier that is not theirs.
    pub(super) fn check_terms(&self, payment: &Payment) -> Result<(), ApiError> {
        let (offer, domain) = (&self.config.price, self.payment_domain()?);
        let authorization = payment.payload().authorization;
        let faults = [
            ("it is for another scheme", payment.scheme() != offer.scheme),
            ("it is for another network", payment.chain() != Some(domain.chain_id)),
            ("it is not signed by its payer for this token", payment.payer(&domain).is_none()),
            ("it pays someone else", authorization.to != offer.pay_to),
            ("it is not for the price", authorization.value != offer.amount),
        ];
        let fault = faults.into_iter().find(|(_, holds)| *holds).map(|(fault, _)| fault.into());
        Ok(self.gate(check_payment(fault))?)
    }

    /// Also gives the transaction that paid.
    pub(super) async fn accept_authorization(
        &self,
        payment: &Payment,
        resource: &Resource,
    ) -> Result<(Entitlement, Option<TxHash>), ApiError> {
        let Authorization { from, nonce, .. } = payment.payload().authorization;
        let entitlement = self.reserve(Claim::Authorization { from, nonce }).await?;
        match self.collect(payment, &entitlement.claim, resource).await? {
            Fate::Paid(hash) => {
                self.store().note_settlement(&entitlement.claim, Some(hash))?;
                Ok((entitlement, Some(hash)))
            }
            Fate::Void(reason) => {
                self.store().forget_settlement(&entitlement.claim)?;
                self.gate(check_payment(Some(reason)))?;
                Ok((entitlement, None))
            }
        }
    }

    pub(super) fn add_receipt(&self, payment: &Payment, paid_in: Option<TxHash>, reply: &mut HeaderMap) {
        let network = match payment {
            Payment::V1(payment) => payment.network.clone(),
            Payment::V2(_) => self.config.price.network.clone(),
        };
        let Some(transaction) = paid_in.map(|hash| hash.to_string()) else { return };
        let payer = Some(payment.payload().authorization.from);
        let receipt = Receipt { success: true, transaction, network, payer, error_reason: None };
        reply.insert(payment.receipt_header_name(), receipt.encode());
    }

    async fn collect(&self, payment: &Payment, claim: &Claim, resource: &Resource) -> Result<Fate, ApiError> {
        let authorization = &payment.payload().authorization;
        let tried = self.store().settlement(claim)?;
        if let Some(named) = tried
            && let Some(fate) = self.fate(authorization, named).await?
        {
            return Ok(fate);
        }
        let (named, refusal) = match self.settle(payment, claim, resource).await? {
            Settlement::Settled { transaction, .. } => (Some(transaction), None),
            Settlement::Unknown { transaction } => (transaction, None),
            Settlement::Refused { reason } => (None, Some(reason)),
        };
        if named.is_some() {
            self.store().note_settlement(claim, named)?;
        }
        // A refusal may only mean that a bystander, or an earlier try, got there first.
        let may_land =
            tried.is_some() && self.now().as_secs() < authorization.valid_before.saturating_add(LATE_BLOCK_SECS);
        let void = refusal.filter(|_| !may_land).map(Fate::Void);
        self.fate(authorization, named).await?.or(void).ok_or_else(pending)
    }

    /// The try is stored before it is made.
    async fn settle(&self, payment: &Payment, claim: &Claim, resource: &Resource) -> Result<Settlement, ApiError> {
        let (authorization, now) = (payment.payload().authorization, self.now().as_secs());
        if now <= authorization.valid_after || now >= authorization.valid_before {
            return Ok(Settlement::Refused { reason: "it is outside its time window".into() });
        }
        let (facilitator, offer) = (&self.ports.facilitator, &self.config.price);
        let unverified = |failure| ApiError::new(StatusCode::BAD_GATEWAY, "facilitator_unavailable", failure);
        if let Verification::Invalid { reason } =
            facilitator.verify(payment, offer, resource).await.map_err(unverified)?
        {
            return Ok(Settlement::Refused { reason });
        }
        self.store().note_settlement(claim, None)?;
        Ok(facilitator.settle(payment, offer, resource).await)
    }

    /// `None` while the chain shows its nonce unused. `named` is the transaction that it is said to be in.
    async fn fate(&self, authorization: &Authorization, named: Option<TxHash>) -> Result<Option<Fate>, ApiError> {
        let (chain, token) = (self.payment_chain()?, self.config.price.asset);
        if let Some(hash) = named
            && chain.receipt(hash).await?.is_some_and(|receipt| authorization.is_paid_in(&receipt, token))
        {
            return Ok(Some(Fate::Paid(hash)));
        }
        let Some(hash) = authorization.used_in(chain, token).await? else { return Ok(None) };
        let paid = authorization.is_paid_in(&chain.receipt(hash).await?.ok_or_else(pending)?, token);
        Ok(Some(if paid { Fate::Paid(hash) } else { Fate::Void("its nonce was spent on another transfer".into()) }))
    }
}

/// Never a 402, which a client would answer with a second payment.
fn pending() -> ApiError {
    let message = "the payment may have settled, or still may: show it again, or the hash of its settlement, and sign \
                   no other until it has expired unused";
    ApiError::new(StatusCode::BAD_GATEWAY, "settlement_pending", message)
}

//! An x402 sale, and the payment identifier that makes it safe to repeat.

use alloy::primitives::{B256, TxHash};
use haltproof_rules::{Gate, quote::check_idempotent};
use haltproof_venues::x402::{Header, Payment};
use http::{HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::{
    ApiError, Gateway,
    admission::Visit,
    registry::{Answer, Invocation},
    tools::fingerprint,
};

/// What an identifier stands for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Purchase {
    /// It begins with the payer, so no one can read or block another's.
    pub(crate) id: String,
    request: B256,
    /// The first one. A retry may bring a new authorization, which is never settled.
    payment: Payment,
    paid_in: Option<TxHash>,
    answer: Option<Answer>,
}

impl Gateway {
    pub(super) async fn sell_by_x402(
        &self,
        visit: Visit<'_>,
        header: &HeaderValue,
        invocation: Invocation<'_>,
        reply: &mut HeaderMap,
    ) -> Result<Answer, ApiError> {
        let payment = Payment::decode(header).map_err(ApiError::invalid)?;
        self.check_terms(&payment)?;
        let Some(identifier) = payment.identifier().map_err(ApiError::invalid)? else {
            return self.deliver(visit, &payment, None, invocation, reply).await;
        };

        let id = format!("purchase/{}/{identifier}", payment.payload().authorization.from);
        let _turn = self.take_turn(&id).await;
        let request = fingerprint(&(&self.config.price, visit.tool.definition.name, visit.arguments));
        let purchase = self.store().purchase(&id)?;
        let purchase = purchase.unwrap_or(Purchase { id, request, payment, paid_in: None, answer: None });
        let unchanged = self.gate(check_idempotent(&purchase.request, &request));
        unchanged.map_err(|refusal| ApiError::from(refusal).with_code("payment_identifier_conflict"))?;
        if let Some(answer) = purchase.answer {
            self.add_receipt(&purchase.payment, purchase.paid_in, reply);
            return Ok(answer);
        }

        self.store().set_purchase(&purchase)?;
        let answer = self.deliver(visit, &purchase.payment, Some(&purchase), invocation, reply).await;
        if answer.as_ref().is_err_and(|error| error.is_by(Gate::PaymentInvalid)) {
            self.store().forget_purchase(&purchase.id)?;
        }
        answer
    }

    async fn deliver(
        &self,
        visit: Visit<'_>,
        payment: &Payment,
        purchase: Option<&Purchase>,
        invocation: Invocation<'_>,
        reply: &mut HeaderMap,
    ) -> Result<Answer, ApiError> {
        let (entitlement, paid_in) = self.accept_authorization(payment, &visit.resource()).await?;
        self.add_receipt(payment, paid_in, reply);
        let answer = invocation.await?;
        let storable = purchase.filter(|_| !visit.tool.shows_secret);
        let completed = storable.map(|it| Purchase { paid_in, answer: Some(answer.clone()), ..it.clone() });
        self.spend(&entitlement.claim, visit.tool.definition.path, completed.as_ref())?;
        Ok(answer)
    }
}

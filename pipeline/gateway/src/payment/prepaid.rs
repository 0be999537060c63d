//! Payment by a token that the gateway issued: prepaid credit, or the bootstrap grant.

use haltproof_rules::{
    Refusal,
    access::{Binding, check_bootstrap_bound, check_payment, check_payment_unused},
};
use http::HeaderValue;

use super::{Claim, Entitlement};
use crate::{ApiError, Gateway, access::digest, admission::Visit, tools::GRANTED_TOOL};

impl Gateway {
    pub(super) async fn accept_credit(&self, visit: Visit<'_>, token: &HeaderValue) -> Result<Entitlement, ApiError> {
        let unknown = || Refusal::PaymentInvalid("the credit token is unknown".into());
        let intent = self.store().payment_intent_of_credit(digest(token))?.ok_or_else(unknown)?;
        self.confine(visit, intent.wallet_address)?;
        let turn = self.take_turn(&intent.intent_id).await;
        let credit = self.store().credit(&intent.intent_id)?;
        self.gate(match credit.bought {
            0 => check_payment(Some("no payment of its intent has been redeemed".into())),
            bought => check_payment_unused(credit.used < bought),
        })?;
        Ok(Entitlement { claim: Claim::Credit { intent_id: intent.intent_id, call: credit.used }, _turn: turn })
    }

    pub(super) async fn accept_grant(&self, visit: Visit<'_>, token: &HeaderValue) -> Result<Entitlement, ApiError> {
        let grantee = self.store().bootstrap_grantee(digest(token))?;
        let issued = grantee.map(|wallet| Binding { wallet, purpose: GRANTED_TOOL.into() });
        let wallet = visit.wallets().next().unwrap_or_default();
        let asked = Binding { wallet, purpose: visit.tool.definition.name.into() };
        self.gate(check_bootstrap_bound("grant", issued.as_ref(), &asked))?;
        self.reserve(Claim::Grant(grantee.unwrap_or(wallet))).await
    }
}

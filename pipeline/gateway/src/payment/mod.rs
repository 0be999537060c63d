//! One payment buys one answer.
//!
//! Its copies take turns, from before it is settled until its call has ended. It is spent by one atomic write, after
//! the call has succeeded and before the answer leaves. So whatever fails or is killed on the way, it can be shown
//! again, and there is never anything to give back.

mod authorization;
mod prepaid;
mod purchase;
mod terms;
mod transfer;

use alloy::primitives::{Address, B256, TxHash};
use futures::lock::OwnedMutexGuard;
use haltproof_rules::{
    Verdict,
    access::{check_bootstrap_unused, check_payment_unused},
};
use haltproof_venues::{
    evm::Rpc,
    x402::{Domain, PAYMENT_SIGNATURE, X_PAYMENT},
};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
pub(crate) use purchase::Purchase;

use crate::{
    ApiError, Gateway,
    admission::Visit,
    registry::{Answer, Invocation},
};

pub const PAYMENT_PROOF: HeaderName = HeaderName::from_static("x-payment-proof");
pub const CREDIT: HeaderName = HeaderName::from_static("x-farmdash-credit");
pub const BOOTSTRAP_GRANT: HeaderName = HeaderName::from_static("x-farmdash-bootstrap-grant");

/// What a request offers to pay with.
#[derive(Clone, Copy)]
pub(crate) enum Tender<'a> {
    Authorization(&'a HeaderValue),
    Transfer(&'a HeaderValue),
    Credit(&'a HeaderValue),
    Grant(&'a HeaderValue),
}

impl<'a> Tender<'a> {
    /// Only the first is looked at, so a call never costs two.
    pub(crate) fn of(headers: &'a HeaderMap) -> Option<Self> {
        (headers.get(PAYMENT_SIGNATURE).or(headers.get(X_PAYMENT)).map(Self::Authorization))
            .or(headers.get(PAYMENT_PROOF).map(Self::Transfer))
            .or(headers.get(CREDIT).map(Self::Credit))
            .or(headers.get(BOOTSTRAP_GRANT).map(Self::Grant))
    }
}

/// Something that is good once. It comes from what was signed, mined or issued, never from how a header spells it.
#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum Claim {
    #[strum(to_string = "authorization/{from}/{nonce}")]
    Authorization { from: Address, nonce: B256 },
    #[strum(to_string = "transfer/{0}")]
    Transfer(TxHash),
    #[strum(to_string = "credit/{intent_id}/{call}")]
    Credit { intent_id: String, call: u64 },
    #[strum(to_string = "grant/{0}")]
    Grant(Address),
    #[strum(to_string = "challenge/{0}")]
    Challenge(String),
}

impl Claim {
    pub(crate) fn check_unused(&self, unused: bool) -> Verdict {
        match self {
            Self::Grant(_) => check_bootstrap_unused("grant", unused),
            Self::Challenge(_) => check_bootstrap_unused("challenge", unused),
            _ => check_payment_unused(unused),
        }
    }
}

/// An unused claim, and the turn that keeps it from every other request.
struct Entitlement {
    claim: Claim,
    _turn: OwnedMutexGuard<()>,
}

impl Gateway {
    pub(crate) async fn sell(
        &self,
        visit: Visit<'_>,
        tender: Tender<'_>,
        invocation: Invocation<'_>,
        reply: &mut HeaderMap,
    ) -> Result<Answer, ApiError> {
        let entitlement = match tender {
            Tender::Authorization(header) => return self.sell_by_x402(visit, header, invocation, reply).await,
            Tender::Transfer(header) => self.accept_transfer(header).await?,
            Tender::Credit(header) => self.accept_credit(visit, header).await?,
            Tender::Grant(header) => self.accept_grant(visit, header).await?,
        };
        let answer = invocation.await?;
        self.spend(&entitlement.claim, visit.tool.definition.path, None)?;
        Ok(answer)
    }

    async fn reserve(&self, claim: Claim) -> Result<Entitlement, ApiError> {
        let turn = self.take_turn(&claim).await;
        self.gate(claim.check_unused(!self.store().is_claimed(&claim)?))?;
        Ok(Entitlement { claim, _turn: turn })
    }

    pub(crate) fn spend(&self, claim: &Claim, resource: &str, purchase: Option<&Purchase>) -> Result<(), ApiError> {
        let first = self.store().claim(claim, resource, self.now(), purchase)?;
        Ok(self.gate(claim.check_unused(first))?)
    }

    pub(crate) fn payment_domain(&self) -> Result<Domain, ApiError> {
        let unpriced = || ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "feature_not_ready", "no payment network");
        self.config.price.domain().ok_or_else(unpriced)
    }

    pub(crate) fn payment_chain(&self) -> Result<&Rpc, ApiError> {
        self.chain(self.payment_domain()?.chain_id)
    }
}

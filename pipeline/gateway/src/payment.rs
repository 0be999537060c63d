//! One payment buys one call. It is an x402 authorization, or the hash of a transfer that has been mined.
//!
//! A payment is claimed only once the chain shows it, and is given back if the call fails through no fault of its
//! payer. Whatever goes wrong, it can be shown again, and no one is asked for a second while the first may settle.

use alloy::{
    primitives::{Address, B256, TxHash},
    sol,
    sol_types::SolEvent,
};
use haltproof_primitives::tool::ToolDefinition;
use haltproof_rules::{
    Refusal,
    access::{check_payment, check_payment_unused},
};
use haltproof_venues::{
    evm::{Movements, Receipt},
    x402::{
        Challenge, Domain, Header, PAYMENT_REQUIRED, PAYMENT_SIGNATURE, Payment, Resource, Settlement, Verification,
        Version, X_PAYMENT,
    },
};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};

use crate::{ApiError, Gateway, StoreError};

pub const PAYMENT_PROOF: HeaderName = HeaderName::from_static("x-payment-proof");

sol! {
    event AuthorizationUsed(address indexed authorizer, bytes32 indexed nonce);
}

/// What makes two payments the same. It comes from what was signed or mined, never from how a header spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
enum Claim {
    #[strum(to_string = "authorization/{from}/{nonce}")]
    Authorization { from: Address, nonce: B256 },
    #[strum(to_string = "transfer/{0}")]
    Transfer(TxHash),
}

impl Claim {
    /// The hash of a settled authorization is that same payment once more.
    fn of(receipt: &Receipt) -> Self {
        let used = receipt.logs.iter().find_map(|log| AuthorizationUsed::decode_log(log).ok());
        used.map_or(Self::Transfer(receipt.hash), |used| Self::Authorization {
            from: used.authorizer,
            nonce: used.nonce,
        })
    }
}

/// What let a call through. A key leaves it empty.
#[derive(Default)]
pub(crate) struct Admission {
    /// For the answer to carry.
    pub(crate) headers: HeaderMap,
    claim: Option<Claim>,
}

impl Gateway {
    pub(crate) async fn charge(
        &self,
        tool: &ToolDefinition,
        headers: &HeaderMap,
        unpaid: Refusal,
    ) -> Result<Admission, ApiError> {
        let resource = Resource {
            url: tool.path.into(),
            description: Some(tool.description.into()),
            mime_type: Some("application/json".into()),
        };
        let authorization = headers.get(PAYMENT_SIGNATURE).or(headers.get(X_PAYMENT));
        let charged = match (authorization, headers.get(PAYMENT_PROOF)) {
            (Some(header), _) => self.accept_authorization(header, &resource).await,
            (None, Some(header)) => self.accept_proof(header, &resource).await,
            (None, None) => Err(unpaid.into()),
        };
        charged.map_err(|error| self.with_challenge(error, resource))
    }

    pub(crate) fn give_back(&self, admission: &Admission) -> Result<(), StoreError> {
        admission.claim.map_or(Ok(()), |claim| self.store().release_payment(&claim.to_string()).map(drop))
    }

    async fn accept_authorization(&self, header: &HeaderValue, resource: &Resource) -> Result<Admission, ApiError> {
        let payment = Payment::decode(header).map_err(ApiError::invalid)?;
        let authorization = payment.payload().authorization;
        // Checked before anything is stored, or anyone could use up a nonce that is not theirs.
        self.gate(check_payment(self.fault_of(&payment)?.map(Into::into)))?;
        let claim = Claim::Authorization { from: authorization.from, nonce: authorization.nonce };

        let _turn = self.take_turn(authorization.from).await;
        let id = claim.to_string();
        self.gate(check_payment_unused(!self.store().is_payment_claimed(&id)?))?;
        let tried = self.store().settlement(&id)?;
        if let Some(Some(hash)) = tried
            && self.payment_receipt(hash).await?.and_then(|receipt| self.paid_by(&receipt)) == Some(claim)
        {
            return self.claim(claim, resource, HeaderMap::new());
        }

        let mut headers = HeaderMap::new();
        let fault = match self.settle(&payment, &id, resource).await? {
            // The facilitator's word is only a pointer to the chain.
            Settlement::Settled { transaction, receipt } => {
                headers.insert(payment.receipt_header_name(), receipt.encode());
                let mined = self.payment_receipt(transaction).await?.ok_or_else(pending)?;
                (self.paid_by(&mined) != Some(claim)).then(|| "the chain does not show its transfer".into())
            }
            // After a try whose result is unknown, a refusal may only mean that it has settled.
            Settlement::Refused { reason } if tried.is_none() => {
                self.store().forget_settlement(&id)?;
                Some(reason)
            }
            Settlement::Refused { .. } | Settlement::Unknown { .. } => return Err(pending()),
        };
        self.gate(check_payment(fault))?;
        self.claim(claim, resource, headers)
    }

    /// The try is stored before it is made, and then the transaction that the facilitator names.
    async fn settle(&self, payment: &Payment, id: &str, resource: &Resource) -> Result<Settlement, ApiError> {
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
        self.store().note_settlement(id, None)?;
        let settlement = facilitator.settle(payment, offer, resource).await;
        if let Settlement::Settled { transaction, .. } | Settlement::Unknown { transaction: Some(transaction) } =
            settlement
        {
            self.store().note_settlement(id, Some(transaction))?;
        }
        Ok(settlement)
    }

    async fn accept_proof(&self, header: &HeaderValue, resource: &Resource) -> Result<Admission, ApiError> {
        let hash = header.to_str().map_err(ApiError::invalid)?.trim().parse().map_err(ApiError::invalid)?;
        let claim = self.payment_receipt(hash).await?.and_then(|receipt| self.paid_by(&receipt));
        self.gate(check_payment(
            claim.is_none().then(|| "it is no mined transfer of the price to the treasury".into()),
        ))?;
        // A settlement's hash is public at once, and must not get ahead of the call that it was made for.
        let _turn = match claim {
            Some(Claim::Authorization { from, .. }) => Some(self.take_turn(from).await),
            _ => None,
        };
        self.claim(claim.unwrap_or(Claim::Transfer(hash)), resource, HeaderMap::new())
    }

    fn claim(&self, claim: Claim, resource: &Resource, headers: HeaderMap) -> Result<Admission, ApiError> {
        let first = self.store().claim_payment(&claim.to_string(), &resource.url, self.now())?;
        self.gate(check_payment_unused(first))?;
        Ok(Admission { headers, claim: Some(claim) })
    }

    async fn payment_receipt(&self, hash: TxHash) -> Result<Option<Receipt>, ApiError> {
        Ok(self.chain(self.payment_domain()?.chain_id)?.receipt(hash).await?)
    }

    /// The payment that a transaction made, if it made one.
    fn paid_by(&self, receipt: &Receipt) -> Option<Claim> {
        let price = &self.config.price;
        // A swap also pays the treasury, but that is its fee. Only a call to the token itself is a payment.
        let direct = receipt.success && receipt.to == Some(price.asset);
        (direct && receipt.gained(price.asset, price.pay_to) >= price.amount).then(|| Claim::of(receipt))
    }

    fn fault_of(&self, payment: &Payment) -> Result<Option<&'static str>, ApiError> {
        let (offer, domain) = (&self.config.price, self.payment_domain()?);
        let authorization = payment.payload().authorization;
        let faults = [
            ("it is for another scheme", payment.scheme() != offer.scheme),
            ("it is for another network", payment.chain() != Some(domain.chain_id)),
            ("it is not signed by its payer for this token", payment.payer(&domain).is_none()),
            ("it pays someone else", authorization.to != offer.pay_to),
            ("it is not for the price", authorization.value != offer.amount),
        ];
        Ok(faults.into_iter().find(|(_, holds)| *holds).map(|(fault, _)| fault))
    }

    fn payment_domain(&self) -> Result<Domain, ApiError> {
        let unpriced = || ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "feature_not_ready", "no payment network");
        self.config.price.domain().ok_or_else(unpriced)
    }

    /// Every 402 says how to pay: version 2 in its header, and version 1 in its body.
    fn with_challenge(&self, mut error: ApiError, resource: Resource) -> ApiError {
        if error.0.status != StatusCode::PAYMENT_REQUIRED {
            return error;
        }
        let (reason, accepts) = (Some(error.0.body.message.clone()), vec![self.config.price.clone()]);
        let challenge = Challenge { x402_version: Version, error: reason, resource, accepts, extensions: None };
        error.0.headers.insert(PAYMENT_REQUIRED, challenge.encode());
        error.with("x402Version", 1).with("accepts", challenge.to_v1().accepts)
    }
}

fn pending() -> ApiError {
    let message = "the payment may have settled, or still may: show it again, or the hash of its settlement, and sign \
                   no other until it has expired unused";
    ApiError::new(StatusCode::BAD_GATEWAY, "settlement_pending", message)
}

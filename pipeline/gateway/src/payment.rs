//! One payment buys one call. It is an x402 authorization, or the hash of a transfer that has been mined.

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

use crate::{ApiError, Gateway};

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

impl Gateway {
    pub(crate) async fn charge(
        &self,
        tool: &ToolDefinition,
        headers: &HeaderMap,
        unpaid: Refusal,
    ) -> Result<HeaderMap, ApiError> {
        let resource = Resource {
            url: tool.path.into(),
            description: Some(tool.description.into()),
            mime_type: Some("application/json".into()),
        };
        let authorization = headers.get(PAYMENT_SIGNATURE).or(headers.get(X_PAYMENT));
        let charged = match (authorization, headers.get(PAYMENT_PROOF)) {
            (Some(header), _) => self.settle_authorization(header, &resource).await,
            (None, Some(header)) => self.accept_proof(header, &resource).await.map(|()| HeaderMap::new()),
            (None, None) => Err(unpaid.into()),
        };
        charged.map_err(|error| self.with_challenge(error, resource))
    }

    async fn settle_authorization(&self, header: &HeaderValue, resource: &Resource) -> Result<HeaderMap, ApiError> {
        let payment = Payment::decode(header).map_err(ApiError::invalid)?;
        let (offer, authorization) = (&self.config.price, payment.payload().authorization);
        // Checked before the claim, or anyone could use up a nonce that is not theirs.
        self.gate(check_payment(self.fault_of(&payment)?.map(Into::into)))?;
        let claim = Claim::Authorization { from: authorization.from, nonce: authorization.nonce };
        self.claim(claim, resource)?;

        let settlement = match self.ports.facilitator.verify(&payment, offer, resource).await {
            Ok(Verification::Valid) => self.ports.facilitator.settle(&payment, offer, resource).await,
            Ok(Verification::Invalid { reason }) => Settlement::Refused { reason },
            Err(failure) => Settlement::Refused { reason: failure.to_string() },
        };
        let mut headers = HeaderMap::new();
        let fault = match settlement {
            // The facilitator's word is only a pointer to the chain.
            Settlement::Settled { transaction, receipt } => {
                headers.insert(payment.receipt_header_name(), receipt.encode());
                let mined = self.paid_by(transaction).await?;
                (mined != Some(claim)).then(|| "the chain does not show its transfer".into())
            }
            Settlement::Refused { reason } => {
                self.store().release_payment(&claim.to_string())?;
                Some(reason)
            }
            Settlement::Unknown { .. } => {
                let message = "the payment may still settle: sign no other until it has, or has expired";
                return Err(ApiError::new(StatusCode::BAD_GATEWAY, "settlement_pending", message));
            }
        };
        self.gate(check_payment(fault))?;
        Ok(headers)
    }

    async fn accept_proof(&self, header: &HeaderValue, resource: &Resource) -> Result<(), ApiError> {
        let hash = header.to_str().map_err(ApiError::invalid)?.trim().parse().map_err(ApiError::invalid)?;
        let claim = self.paid_by(hash).await?;
        self.gate(check_payment(
            claim.is_none().then(|| "it is no mined transfer of the price to the treasury".into()),
        ))?;
        self.claim(claim.unwrap_or(Claim::Transfer(hash)), resource)
    }

    fn claim(&self, claim: Claim, resource: &Resource) -> Result<(), ApiError> {
        let first = self.store().claim_payment(&claim.to_string(), &resource.url, self.now())?;
        Ok(self.gate(check_payment_unused(first))?)
    }

    /// The payment that a transaction made, if it made one.
    async fn paid_by(&self, hash: TxHash) -> Result<Option<Claim>, ApiError> {
        let price = &self.config.price;
        let receipt = self.chain(self.payment_domain()?.chain_id)?.receipt(hash).await?;
        // A swap also pays the treasury, but that is its fee. Only a call to the token itself is a payment.
        let direct = receipt.filter(|receipt| receipt.success && receipt.to == Some(price.asset));
        Ok(direct.filter(|receipt| receipt.gained(price.asset, price.pay_to) >= price.amount).as_ref().map(Claim::of))
    }

    fn fault_of(&self, payment: &Payment) -> Result<Option<&'static str>, ApiError> {
        let (offer, domain) = (&self.config.price, self.payment_domain()?);
        let (authorization, now) = (payment.payload().authorization, self.now().as_secs());
        let faults = [
            ("it is for another scheme", payment.scheme() != offer.scheme),
            ("it is for another network", payment.chain() != Some(domain.chain_id)),
            ("it is not signed by its payer for this token", payment.payer(&domain).is_none()),
            ("it pays someone else", authorization.to != offer.pay_to),
            ("it is not for the price", authorization.value != offer.amount),
            ("it is outside its time window", now <= authorization.valid_after || now >= authorization.valid_before),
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

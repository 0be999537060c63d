//! What a 402 says: how to pay, in x402 version 2 (a header), version 1 (the body) and the gateway's own fields.

use haltproof_primitives::tool::Tier;
use haltproof_rules::metering::Usage;
use haltproof_venues::{
    chains::slug,
    x402::{Challenge, Header, PAYMENT_REQUIRED, PAYMENT_SIGNATURE, Resource, Version, chain_of, identifier_extension},
};
use http::{HeaderValue, StatusCode, header::HOST};
use serde_json::{Value, json};

use super::PAYMENT_PROOF;
use crate::{
    ApiError, Gateway,
    admission::Visit,
    registry::Tool,
    tools::{GetPaymentsBootstrap, IssueApiKey},
};

const USDC_DECIMALS: u8 = 6;
const POLICY: &str = "per_call";

impl Visit<'_> {
    pub(super) fn resource(&self) -> Resource {
        Resource {
            url: self.url_of(self.tool.definition.path),
            description: Some(self.tool.definition.description.into()),
            mime_type: Some("application/json".into()),
        }
    }

    /// The version 1 client refuses a relative one.
    fn url_of(&self, path: &str) -> String {
        let host = self.headers.get(HOST).and_then(|host| host.to_str().ok());
        format!("http://{}/api{path}", host.unwrap_or("127.0.0.1"))
    }
}

impl Gateway {
    pub(crate) fn with_terms(
        &self,
        mut error: ApiError,
        visit: Visit<'_>,
        tier: Tier,
        today: Option<Usage>,
    ) -> ApiError {
        if error.0.status != StatusCode::PAYMENT_REQUIRED {
            return error;
        }
        let price = &self.config.price;
        let challenge = Challenge {
            x402_version: Version,
            error: Some(error.0.body.message.clone()),
            resource: visit.resource(),
            accepts: vec![price.clone()],
            extensions: Some(identifier_extension(None)),
        };
        let headers = [
            ("x-payment-required", "true".into()),
            ("x-payment-address", format!("{:#x}", price.pay_to)),
            ("x-payment-token", format!("{:#x}", price.asset)),
            ("x-payment-amount", price.amount.to_string()),
            ("x-payment-chain-id", json!(chain_of(&price.network)).to_string()),
            ("x-payment-policy", POLICY.into()),
            ("x-payment-reason", error.0.body.code.clone()),
        ];
        for (name, value) in headers {
            error.0.headers.insert(name, HeaderValue::try_from(value).expect("numbers and codes are ASCII"));
        }
        error.0.headers.insert(PAYMENT_REQUIRED, challenge.encode());

        let rate_limit = today.map(|today| {
            let (remaining, reset) = (today.remaining(), today.reset_at.as_secs());
            let Usage { used, limit, .. } = today;
            json!({ "tier": tier, "used": used, "limit": limit, "remaining": remaining, "reset_epoch_seconds": reset })
        });
        let error = error.with("x402Version", 1).with("accepts", challenge.to_v1().accepts);
        (error.with("x402", self.x402_terms()).with("payment_required", self.transfer_terms()))
            .with("rate_limit", rate_limit)
            .with("upgrade_url", visit.url_of(GetPaymentsBootstrap::ROUTE.1))
            .with("direct_upgrade_url", visit.url_of(IssueApiKey::ROUTE.1))
    }

    pub(crate) fn x402_terms(&self) -> Value {
        let (price, chain) = (&self.config.price, chain_of(&self.config.price.network));
        json!({
            "protocol": "x402",
            "price": price.amount.to_decimal(USDC_DECIMALS),
            "currency": "USDC",
            "network": chain.and_then(slug),
            "network_caip2": price.network,
            "chainId": chain.map(|id| id.to_string()),
            "token": price.asset,
            "destination": price.pay_to,
            "amount": price.amount,
            "policy_key": POLICY,
            "compute_class": "standard",
            "payment_required_header": PAYMENT_REQUIRED.as_str(),
            "signature_header": PAYMENT_SIGNATURE.as_str(),
            "proof_header": PAYMENT_PROOF.as_str(),
        })
    }

    fn transfer_terms(&self) -> Value {
        let (price, chain) = (&self.config.price, chain_of(&self.config.price.network));
        json!({
            "amount": format!("{} USDC", price.amount.to_decimal(USDC_DECIMALS)),
            "chain": chain.and_then(slug).map(|slug| slug[..1].to_uppercase() + &slug[1..]),
            "chainId": chain,
            "destination": price.pay_to,
            "token": price.asset,
        })
    }
}

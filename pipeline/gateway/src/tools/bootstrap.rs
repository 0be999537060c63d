//! How a wallet with no USDC gets access: the terms, the challenge that it signs, and its one free quote.

use std::time::Duration;

use alloy::primitives::{Address, Bytes, eip191_hash_message};
use haltproof_primitives::{
    Timestamp,
    time::iso,
    tool::{Authority, Tier, Verb},
};
use haltproof_rules::{
    BootstrapDoubt, Refusal,
    access::{Binding, check_bootstrap_bound},
    metering::{KEY_LIFE, Plan},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    CreateFirmQuoteIntent, CreatePaymentIntent, IssueApiKey, RedeemPaymentIntent,
    payment_intent::{CALLS_MAX, PRICE_LIFE},
};
use crate::{ApiError, BOOTSTRAP_GRANT, CREDIT, Gateway, access::digest, payment::Claim, registry::Tool};

pub(super) const PATH: &str = "/v1/payments/bootstrap";
pub(crate) const GRANTED_TOOL: &str = CreateFirmQuoteIntent::NAME;
const CHALLENGE_LIFE: Duration = Duration::from_secs(5 * 60);

#[derive(Deserialize, JsonSchema)]
pub struct GetPaymentsBootstrap {}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateBootstrapChallenge {
    wallet_address: Address,
    purpose: Purpose,
}

#[derive(Deserialize, JsonSchema)]
pub struct CreateBootstrapGrant(SignedChallenge);

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum Purpose {
    Grant,
    PaymentIntent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Challenge {
    pub(crate) challenge_id: String,
    wallet_address: Address,
    purpose: Purpose,
    /// For the wallet to sign.
    message: String,
    #[serde(with = "iso")]
    expires_at: Timestamp,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SignedChallenge {
    pub(super) wallet_address: Address,
    challenge_id: String,
    /// EIP-191, over the challenge's `message`.
    #[serde(default)]
    #[schemars(with = "String", !default)]
    signature: Bytes,
}

impl SignedChallenge {
    /// Only its own wallet's signature, for its own purpose, uses a challenge up.
    pub(super) fn spend(&self, gateway: &Gateway, purpose: Purpose) -> Result<(), ApiError> {
        let challenge = gateway.store().challenge(&self.challenge_id)?;
        let challenge = challenge.ok_or(Refusal::BootstrapSpent("challenge", BootstrapDoubt::Unknown))?;
        gateway.verify_signer(eip191_hash_message(&challenge.message), &self.signature, self.wallet_address)?;
        let issued = Binding { wallet: challenge.wallet_address, purpose: challenge.purpose.to_string() };
        let live = (gateway.now() <= challenge.expires_at).then_some(&issued);
        let asked = Binding { wallet: self.wallet_address, purpose: purpose.to_string() };
        gateway.gate(check_bootstrap_bound("challenge", live, &asked))?;
        gateway.spend(&Claim::Challenge(challenge.challenge_id), PATH, None)
    }
}

impl Tool for GetPaymentsBootstrap {
    const NAME: &str = "get_payments_bootstrap";
    const DESCRIPTION: &str = "The ways to pay for access, those for a wallet that holds only ETH among them. It is \
                               free, calls no provider and grants nothing.";
    const ROUTE: (Verb, &str) = (Verb::Get, PATH);
    const FREE: bool = true;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let plans = [Tier::Scout, Tier::Pioneer, Tier::Syndicate].map(Plan::of).map(|plan| {
            let Plan { tier, calls_a_day, calls_a_minute, price } = plan;
            json!({ "tier": tier, "callsADay": calls_a_day, "callsAMinute": calls_a_minute, "price": price })
        });
        Ok(json!({
            "ok": true,
            "grantsExecutionAuthority": false,
            "x402": gateway.x402_terms(),
            "subscriptions": { "plans": plans, "tool": IssueApiKey::NAME, "lifeSeconds": KEY_LIFE.as_secs() },
            "challenge": { "tool": CreateBootstrapChallenge::NAME, "lifeSeconds": CHALLENGE_LIFE.as_secs() },
            "paymentIntent": {
                "tool": CreatePaymentIntent::NAME,
                "callsMax": CALLS_MAX,
                "priceFixedSeconds": PRICE_LIFE.as_secs(),
            },
            "credit": { "tool": RedeemPaymentIntent::NAME, "header": CREDIT.as_str(), "unit": "call" },
            "grant": {
                "tool": CreateBootstrapGrant::NAME,
                "header": BOOTSTRAP_GRANT.as_str(),
                "goodFor": GRANTED_TOOL,
            },
        }))
    }
}

impl Tool for CreateBootstrapChallenge {
    const NAME: &str = "create_bootstrap_challenge";
    const DESCRIPTION: &str = "A message for one wallet to sign, good once, for one purpose, for 5 minutes.";
    const ROUTE: (Verb, &str) = (Verb::Post, PATH);
    const ACTION: Option<&str> = Some("challenge");
    const FREE: bool = true;

    type Output = Challenge;

    async fn run(self, gateway: &Gateway) -> Result<Challenge, ApiError> {
        let Self { wallet_address, purpose } = self;
        let (challenge_id, expires_at) = (gateway.new_id("fdch_"), gateway.now() + CHALLENGE_LIFE);
        let message = format!("v1:FARMDASH_BOOTSTRAP:{purpose}:{wallet_address:#x}:{challenge_id}");
        let challenge = Challenge { challenge_id, wallet_address, purpose, message, expires_at };
        gateway.store().add_challenge(&challenge)?;
        Ok(challenge)
    }
}

impl Tool for CreateBootstrapGrant {
    const NAME: &str = "create_bootstrap_grant";
    const DESCRIPTION: &str = "A token that pays for one firm quote. A wallet gets one such quote, ever.";
    const ROUTE: (Verb, &str) = (Verb::Post, PATH);
    const ACTION: Option<&str> = Some("grant");
    const AUTHORITY: Authority = Authority::LocalUserSigned;
    const FREE: bool = true;
    const SHOWS_SECRET: bool = true;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        self.0.spend(gateway, Purpose::Grant)?;
        let (wallet, token) = (self.0.wallet_address, gateway.new_secret("fd_grant_"));
        let claim = Claim::Grant(wallet);
        gateway.gate(claim.check_unused(!gateway.store().is_claimed(&claim)?))?;
        gateway.store().set_bootstrap_grant(wallet, digest(&token))?;
        Ok(json!({ "ok": true, "grantToken": token, "walletAddress": wallet, "goodFor": GRANTED_TOOL }))
    }
}

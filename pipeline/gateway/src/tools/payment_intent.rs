//! Prepaid credit, bought with the chain's own coin.

use std::time::Duration;

use alloy::primitives::{Address, TxHash, U256};
use haltproof_primitives::{
    Amount, Timestamp,
    task::NATIVE,
    time::iso,
    tool::{Authority, Verb},
};
use haltproof_rules::access::check_payment;
use haltproof_venues::evm::Call;
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Route,
    bootstrap::{PATH, Purpose, SignedChallenge},
};
use crate::{ApiError, Gateway, access::digest, registry::Tool};

pub(super) const CALLS_MAX: u64 = 10_000;
pub(super) const PRICE_LIFE: Duration = Duration::from_secs(15 * 60);
const WEI_A_COIN: u64 = 10_u64.pow(18);

#[derive(Deserialize, JsonSchema)]
pub struct CreatePaymentIntent {
    #[serde(flatten)]
    challenge: SignedChallenge,
    /// How many calls to buy, from 1 to 10,000.
    calls: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RedeemPaymentIntent {
    intent_id: String,
    tx_hash: TxHash,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PaymentIntent {
    pub(crate) intent_id: String,
    pub(crate) wallet_address: Address,
    calls: u64,
    /// Its data is the intent's id, so that it can pay for no other.
    transaction: Call,
    #[serde(with = "iso")]
    price_fixed_until: Timestamp,
}

impl Tool for CreatePaymentIntent {
    const NAME: &str = "create_payment_intent";
    const DESCRIPTION: &str = "The ETH transfer that buys a number of calls, at a price fixed for 15 minutes. It \
                               shows, once, the token that will spend them.";
    const ROUTE: (Verb, &str) = (Verb::Post, PATH);
    const ACTION: Option<&str> = Some("payment_intent");
    const AUTHORITY: Authority = Authority::LocalUserSigned;
    const FREE: bool = true;
    const SHOWS_SECRET: bool = true;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        if !(1..=CALLS_MAX).contains(&self.calls) {
            return Err(ApiError::invalid("calls must be from 1 to 10,000"));
        }
        let value = Amount(wei_a_call(gateway).await?.saturating_mul(U256::from(self.calls)));
        self.challenge.spend(gateway, Purpose::PaymentIntent)?;
        let (intent_id, token) = (gateway.new_id("fdpi_"), gateway.new_secret("fd_credit_"));
        let (chain_id, to) = (gateway.payment_domain()?.chain_id, gateway.config.price.pay_to);
        let intent = PaymentIntent {
            transaction: Call { chain_id, to, data: intent_id.clone().into_bytes().into(), value },
            intent_id,
            wallet_address: self.challenge.wallet_address,
            calls: self.calls,
            price_fixed_until: gateway.now() + PRICE_LIFE,
        };
        gateway.store().add_payment_intent(&intent, digest(&token))?;
        Ok(json!({ "ok": true, "intent": intent, "creditToken": token }))
    }
}

impl Tool for RedeemPaymentIntent {
    const NAME: &str = "redeem_payment_intent";
    const DESCRIPTION: &str = "Turns the mined transfer of a payment intent into credit, and says how much is left. \
                               It may be repeated.";
    const ROUTE: (Verb, &str) = (Verb::Post, PATH);
    const ACTION: Option<&str> = Some("redeem");
    const FREE: bool = true;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let Self { intent_id, tx_hash } = self;
        let intent =
            gateway.store().payment_intent(&intent_id)?.ok_or_else(|| ApiError::not_found("intent_not_found"))?;
        let chain = gateway.payment_chain()?;
        let paid = chain.receipt(tx_hash).await?.is_some_and(|receipt| receipt.success)
            && chain.transaction(tx_hash).await?.is_some_and(|sent| sent.makes(&intent.transaction));
        gateway.gate(check_payment((!paid).then(|| "it is not the intent's transfer, mined".into())))?;

        // A late payer keeps what the coin is now worth, but holds no free option on its price.
        let mut calls = intent.calls;
        if gateway.now() > intent.price_fixed_until {
            calls = calls.min((intent.transaction.value.0 / wei_a_call(gateway).await?).saturating_to());
        }
        gateway.store().top_up(&intent_id, tx_hash, calls)?;
        let credit = gateway.store().credit(&intent_id)?;
        Ok(json!({ "ok": true, "intentId": intent_id, "callsLeft": credit.bought.saturating_sub(credit.used) }))
    }
}

/// Rounded up, and never zero. A base unit of USDC is a millionth of a dollar.
async fn wei_a_call(gateway: &Gateway) -> Result<U256, ApiError> {
    let (chain, price) = (gateway.payment_domain()?.chain_id, &gateway.config.price);
    let (from_token, to_token, from_amount) = (price.asset, NATIVE, price.amount);
    let route = Route { from_chain_id: chain, to_chain_id: chain, from_token, to_token, from_amount };
    let coin = gateway.market(&route).await.coin.and_then(|coin| U256::try_from(coin.usd.micros).ok());
    let unknown = || ApiError::new(StatusCode::BAD_GATEWAY, "price_unavailable", "ETH has no fresh price");
    let micros_a_coin = coin.filter(|micros| !micros.is_zero()).ok_or_else(unknown)?;
    Ok(price.amount.0.saturating_mul(U256::from(WEI_A_COIN)).div_ceil(micros_a_coin).max(U256::ONE))
}

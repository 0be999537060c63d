use alloy::{
    primitives::{Address, B256, Bytes, TxHash},
    sol,
    sol_types::{SolStruct, eip712_domain},
};
use haltproof_primitives::tool::{Authority, Tier, Verb};
use haltproof_rules::{
    access::{check_payment, check_payment_shown},
    metering::{KEY_LIFE, Plan},
};
use haltproof_venues::evm::Movements;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    ApiError, Gateway,
    access::{Subscription, digest},
    registry::Tool,
};

sol! {
    struct ApiKeyRequest {
        address wallet;
        string intent;
        string nonce;
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IssueApiKey {
    wallet_address: Address,
    /// The wallet's transfer of a subscription's price to the treasury.
    tx_hash: Option<TxHash>,
    /// The time in milliseconds, with an optional `-` and hexadecimal suffix.
    nonce: String,
    /// EIP-712, over `ApiKeyRequest(address wallet,string intent,string nonce)`.
    #[serde(default)]
    #[schemars(with = "String", !default)]
    signature: Bytes,
}

/// What a wallet signs to be given its key.
pub fn key_request_digest(wallet: Address, nonce: &str) -> B256 {
    let request = ApiKeyRequest { wallet, intent: "Issue FarmDash API key".into(), nonce: nonce.into() };
    request.eip712_signing_hash(&eip712_domain! { name: "FarmDash", version: "1", })
}

impl Tool for IssueApiKey {
    const NAME: &str = "issue_api_key";
    const DESCRIPTION: &str = "Shows, once, the key of a subscription that the wallet has paid for. Asking again \
                               replaces the key and keeps its expiry.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/api-key");
    const AUTHORITY: Authority = Authority::LocalUserSigned;
    const FREE: bool = true;
    const SHOWS_SECRET: bool = true;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let Self { wallet_address: wallet, tx_hash, nonce, signature } = self;
        gateway.verify_signed(key_request_digest(wallet, &nonce), &signature, wallet, &nonce)?;
        gateway.gate(check_payment_shown(tx_hash.is_some()))?;
        let mut tier = Tier::Pioneer;
        if let Some(hash) = tx_hash {
            let transfer = gateway.treasury_transfer(hash).await?;
            let own = transfer.filter(|(receipt, paid)| receipt.lost(gateway.config.price.asset, wallet) == *paid);
            let plan = own.and_then(|(_, paid)| Plan::bought_by(paid));
            let fault = "it is no mined transfer of a subscription's price from this wallet to the treasury";
            gateway.gate(check_payment(plan.is_none().then(|| fault.into())))?;
            tier = plan.map_or(tier, |plan| plan.tier);
        }

        let id = tx_hash.unwrap_or_default().to_string();
        let known = gateway.store().subscription(&id)?;
        let expires_at = gateway.now() + KEY_LIFE;
        let subscription = known.unwrap_or(Subscription { id, tier, wallet: Some(wallet), expires_at });
        let key = gateway.new_key(subscription.tier);
        gateway.store().set_key(digest(&key), &subscription)?;
        Ok(json!({
            "ok": true,
            "apiKey": key,
            "tier": subscription.tier,
            "walletAddress": wallet,
            "expiresAt": subscription.expires_at.to_string(),
        }))
    }
}

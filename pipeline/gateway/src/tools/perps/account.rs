use alloy::primitives::Address;
use haltproof_primitives::{
    order::PerpLimits,
    tool::{Tier, Verb},
};
use haltproof_rules::perps::check_delegation;
use haltproof_venues::hyperliquid::{BuilderFee, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{ApiError, Gateway, perps::losses::Losses, registry::Tool};

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trader {
    /// Who signs.
    pub agent_address: Address,
    /// Whose equity it is, if the signer is an API wallet.
    pub account_address: Option<Address>,
}

impl Trader {
    pub(super) fn account(self) -> Address {
        self.account_address.unwrap_or(self.agent_address)
    }
}

impl Gateway {
    pub(super) fn builder_fee(&self) -> BuilderFee {
        BuilderFee { builder: self.config.treasury, tenths_of_bp: 1 }
    }

    async fn signs_for_account(&self, trader: Trader) -> Result<bool, ApiError> {
        let (signer, user) = (trader.agent_address, trader.account());
        Ok(signer == user || self.venue().role(signer).await? == Role::Agent { user })
    }

    async fn has_builder_approval(&self, account: Address) -> Result<bool, ApiError> {
        let fee = self.builder_fee();
        Ok(self.venue().max_builder_fee(account, fee.builder).await? >= fee.tenths_of_bp)
    }

    /// Only an order carries the builder's fee.
    pub(super) async fn require_delegation(&self, trader: Trader, pays_builder: bool) -> Result<(), ApiError> {
        let builder_approved = !pays_builder || self.has_builder_approval(trader.account()).await?;
        Ok(self.gate(check_delegation(self.signs_for_account(trader).await?, builder_approved))?)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct GetFuturesAccount {
    #[serde(flatten)]
    trader: Trader,
}

impl Tool for GetFuturesAccount {
    const NAME: &str = "get_futures_account";
    const DESCRIPTION: &str = "An account's equity, margin, positions, open orders and recent losses on Hyperliquid.";
    const ROUTE: (Verb, &str) = (Verb::Get, "/v1/agent/futures/account-state");
    const TIER: Tier = Tier::Pioneer;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        gateway.require_delegation(self.trader, false).await?;
        let (venue, user) = (gateway.venue(), self.trader.account());
        let account = venue.account(user).await?;
        let (risk, open) = (Losses::read(&venue, user, &account).await?, venue.open_orders(user).await?);
        let margin = account.margin;
        Ok(json!({
            "ok": true,
            "account": {
                "equity": margin.account_value,
                "totalNotionalPosition": margin.total_ntl_pos,
                "marginUsed": margin.total_margin_used,
                "availableMargin": margin.account_value - margin.total_margin_used,
                "aggregateLeverage": margin.total_ntl_pos.checked_div(margin.account_value),
            },
            "positions": account.positions,
            "openOrders": open,
            "risk": risk,
            "guardrails": PerpLimits::default(),
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VerifyDelegation {
    api_wallet_address: Address,
    owner_address: Address,
}

impl Tool for VerifyDelegation {
    const NAME: &str = "verify_delegation";
    const DESCRIPTION: &str = "Asks Hyperliquid whether an account has approved an API wallet and the builder fee. \
                               It grants nothing.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/delegation");
    const TIER: Tier = Tier::Pioneer;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let trader = Trader { agent_address: self.api_wallet_address, account_address: Some(self.owner_address) };
        let verified = gateway.signs_for_account(trader).await?;
        let builder_approved = gateway.has_builder_approval(self.owner_address).await?;
        Ok(json!({ "ok": true, "verified": verified, "builderFeeApproved": builder_approved }))
    }
}

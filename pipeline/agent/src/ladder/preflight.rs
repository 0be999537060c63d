//! All that can be checked before a provider is asked for anything.

use haltproof_gateway::{
    registry::Tool,
    tools::{
        ConfirmSwap, CreateFirmQuoteIntent, Estimate, ExecuteSwap, GetMarketEstimate, GetStatus, Order,
        SimulateSwapExecution,
    },
};
use haltproof_primitives::{ChainId, Provider, Token, Trade};
use haltproof_rules::{
    edge::check_decision,
    risk::check_known,
    scope::{
        check_capability, check_chain_supported, check_permitted, check_same_chain, check_slippage,
        check_task_permitted,
    },
};
use serde_json::Value;

use crate::{intent::Intent, stop::Stop};

const TOOLS_NEEDED: [&str; 4] =
    [CreateFirmQuoteIntent::NAME, SimulateSwapExecution::NAME, ExecuteSwap::NAME, ConfirmSwap::NAME];

/// An order that may be quoted.
pub(super) struct Cleared(Order);

impl Cleared {
    pub(super) fn order(&self) -> Order {
        self.0
    }

    /// An approval and a drift check are both about one provider, so later quotes must not fall back to another.
    pub(super) fn kept_to(self, provider: Provider) -> Self {
        Self(Order { protocol: Some(provider), ..self.0 })
    }
}

impl Intent<'_> {
    pub(super) async fn preflight(&self, trade: &Trade) -> Result<Cleared, Stop> {
        let policy = self.policy();
        self.gate(check_slippage(trade.slippage_bps, policy.slippage_max_bps))?;
        self.gate(check_decision(trade.thesis.as_ref(), policy.edge_required))?;
        self.check_scope().await?;
        self.check_gateway(trade.chain_id).await?;

        let (route, wallet_address, to_address) = (trade.into(), self.wallet(), trade.recipient);
        let estimate: Estimate = self.call(&GetMarketEstimate { route, wallet_address: Some(wallet_address) }).await?;
        self.gate(check_known("price", !estimate.price_unknown))?;

        let protocol = trade.provider.or_else(|| self.provider_to_force(&estimate.compatible_providers));
        if let Some(provider) = &protocol {
            self.gate(check_permitted("provider", provider, &policy.providers))?;
        }
        Ok(Cleared(Order { route, wallet_address, to_address, slippage: trade.slippage_bps, protocol }))
    }

    /// The gateway does not know the policy, so it may choose only when none of its choices is ruled out.
    fn provider_to_force(&self, on_offer: &[Provider]) -> Option<Provider> {
        let is_permitted = |provider: &Provider| self.policy().providers.contains(provider);
        let ruled_out = on_offer.iter().copied().find(|provider| !is_permitted(provider))?;
        Some(on_offer.iter().copied().find(is_permitted).unwrap_or(ruled_out))
    }

    /// What holds for a task of any kind.
    pub(super) async fn check_scope(&self) -> Result<(), Stop> {
        let ((from_chain, sell, _), (to_chain, buy, _)) = (self.task.outlay(), self.task.delivery());
        self.gate(check_task_permitted(self.task, self.wallet(), self.policy()))?;
        for chain in [Some(from_chain), (to_chain != from_chain).then_some(to_chain)].into_iter().flatten() {
            self.gate(check_chain_supported(chain))?;
            self.gate(check_same_chain("endpoint", chain, self.chain(chain)?.chain_id().await?))?;
        }
        self.check_decimals(from_chain, sell).await?;
        self.check_decimals(to_chain, buy).await
    }

    /// Without them no one can say what an amount is worth, and 18 is never assumed.
    async fn check_decimals(&self, chain: ChainId, token: &Token) -> Result<(), Stop> {
        let known = token.decimals.is_some() || self.chain(chain)?.decimals(token.address).await?.is_some();
        Ok(self.gate(check_known("token's number of decimals", known))?)
    }

    /// A status that cannot be read shows nothing as available.
    async fn check_gateway(&self, chain: ChainId) -> Result<(), Stop> {
        let status: Value = self.call(&GetStatus {}).await.unwrap_or_default();
        let capabilities = &status["execution_capabilities"];
        let listed =
            |list: &Value, wanted: &dyn Fn(&Value) -> bool| list.as_array().is_some_and(|it| it.iter().any(wanted));
        let operational = capabilities["execution_modes"]["USER_SIGNED"]["status"] == "operational";
        self.gate(check_capability("USER_SIGNED execution", operational))?;
        let enabled =
            listed(&capabilities["chains"], &|entry| entry["chain_id"] == chain && entry["status"] == "enabled");
        self.gate(check_capability("the task's chain", enabled))?;
        for tool in TOOLS_NEEDED {
            self.gate(check_capability(tool, listed(&status["tools"], &|name| name == tool)))?;
        }
        Ok(())
    }
}

use std::collections::BTreeSet;

use haltproof_primitives::{Provider, tool::Verb};
use haltproof_rules::scope::EXECUTION_CHAINS;
use haltproof_venues::chains::slug;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    ApiError, Gateway,
    registry::{Tool, definitions},
};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetStatus {}

impl Tool for GetStatus {
    const NAME: &str = "get_status";
    const DESCRIPTION: &str = "The tools, chains and execution modes on offer, and whether each provider and the spend \
                               governor are ready. Read it before acting, and stop if a capability is off.";
    const ROUTE: (Verb, &str) = (Verb::Get, "/v1/agent/status");
    const FREE: bool = true;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let modes = json!({
            "USER_SIGNED": { "status": "operational" },
            "BOUNDED_AUTONOMOUS": { "status": "preparation_only" },
        });
        let chains = EXECUTION_CHAINS.map(|id| {
            let enabled = gateway.ports.chains.contains_key(&id);
            json!({
                "chain_id": id,
                "slug": slug(id),
                "status": if enabled { "enabled" } else { "preview" },
                "quote_providers": gateway.active_providers().filter(|_| enabled).collect::<Vec<_>>(),
                "signer": "eip-191",
                "submission_owner": "user-wallet",
                "private_submission": "unsupported",
            })
        });
        let providers = [Provider::Lifi, Provider::Relay, Provider::Zerox].map(|provider| {
            let obstacle = gateway.clear_to_call(provider).err().map(|error| error.0.body);
            let status = obstacle.map_or("ready".into(), |body| body.gate.unwrap_or(body.code));
            json!({ "provider": provider, "status": status })
        });
        let endpoints = definitions().map(|tool| format!("{} {}", tool.verb, tool.path));
        Ok(json!({
            "ok": true,
            "version": env!("CARGO_PKG_VERSION"),
            "asOf": gateway.now().to_string(),
            "tools": definitions().map(|tool| tool.name).collect::<Vec<_>>(),
            "endpoints": endpoints.collect::<BTreeSet<_>>(),
            "providers": providers,
            "governor": { "status": if gateway.ask_governor().is_ok() { "open" } else { "closed" } },
            "execution_capabilities": {
                "chains": chains,
                "execution_modes": modes,
                "execution_domains": { "spot": modes },
            },
        }))
    }
}

use haltproof_primitives::{Provider, tool::Verb};
use haltproof_rules::scope::EXECUTION_CHAINS;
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
    const DESCRIPTION: &str = "What the gateway can do now. Read it before acting, and stop if a capability is off.";
    const ROUTE: (Verb, &str) = (Verb::Get, "/v1/agent/status");

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let modes = json!({ "USER_SIGNED": { "status": "operational" }, "BOUNDED_AUTONOMOUS": { "status": "preparation_only" } });
        let chains = EXECUTION_CHAINS.map(|id| {
            let status = if gateway.ports.chains.contains_key(&id) { "enabled" } else { "preview" };
            json!({ "chain_id": id, "status": status })
        });
        let providers = [Provider::Lifi, Provider::Relay, Provider::Zerox].map(|provider| {
            let status = gateway.clear_to_call(provider).map_or_else(|error| error.0.body.code, |()| "ready".into());
            json!({ "provider": provider, "status": status })
        });
        Ok(json!({
            "ok": true,
            "asOf": gateway.now().to_string(),
            "tools": definitions().map(|tool| tool.name).collect::<Vec<_>>(),
            "providers": providers,
            "execution_capabilities": {
                "chains": chains,
                "execution_modes": modes,
                "execution_domains": { "spot": modes },
            },
        }))
    }
}

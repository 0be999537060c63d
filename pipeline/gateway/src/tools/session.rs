use alloy::primitives::{Address, Bytes, eip191_hash_message};
use haltproof_primitives::tool::{Authority, Tier, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{ApiError, Gateway, Session, registry::Tool};

const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/session");

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateSession {
    agent_address: Address,
    /// The time in milliseconds, with an optional `-` and hexadecimal suffix.
    nonce: String,
    /// EIP-191 over `v1:FARMDASH_SESSION:{agentAddress in lower case}:{nonce}`.
    #[serde(default)]
    #[schemars(with = "String", !default)]
    signature: Bytes,
}

#[derive(Deserialize, JsonSchema)]
pub struct SessionHeartbeat(Session);

impl Tool for CreateSession {
    const NAME: &str = "create_session";
    const DESCRIPTION: &str = "Opens a session for 24 hours, and shows its token once.";
    const ROUTE: (Verb, &str) = ROUTE;
    const ACTION: Option<&str> = Some("create");
    const TIER: Tier = Tier::Pioneer;
    const AUTHORITY: Authority = Authority::LocalUserSigned;
    const SHOWS_SECRET: bool = true;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        let Self { agent_address: owner, nonce, signature } = self;
        let digest = eip191_hash_message(format!("v1:FARMDASH_SESSION:{owner:#x}:{nonce}"));
        gateway.verify_signed(digest, &signature, owner, &nonce)?;
        let session = gateway.open_session(owner)?;
        Ok(json!({ "ok": true, "session": describe(gateway, &session), "sessionToken": session.session_token }))
    }
}

impl Tool for SessionHeartbeat {
    const NAME: &str = "session_heartbeat";
    const DESCRIPTION: &str = "Keeps a session open for another 24 hours.";
    const ROUTE: (Verb, &str) = ROUTE;
    const ACTION: Option<&str> = Some("heartbeat");
    const TIER: Tier = Tier::Pioneer;
    const AUTHORITY: Authority = Authority::Session;

    type Output = Value;

    async fn run(self, gateway: &Gateway) -> Result<Value, ApiError> {
        gateway.authenticate(&self.0)?;
        gateway.store().extend_session(&self.0.session_id, gateway.session_expiry())?;
        Ok(json!({ "ok": true, "session": describe(gateway, &self.0) }))
    }
}

fn describe(gateway: &Gateway, session: &Session) -> Value {
    json!({
        "id": session.session_id,
        "agentAddress": session.agent_address,
        "status": "active",
        "expiresAt": gateway.session_expiry().to_string(),
    })
}

//! Keys and sessions. Both are kept only as hashes, and neither is authority to move money.

use std::time::Duration;

use alloy::primitives::{Address, B256, keccak256};
use haltproof_primitives::{
    Timestamp,
    tool::{Tier, ToolDefinition},
};
use haltproof_rules::{
    Refusal,
    access::{self, check_session, check_tier},
};
use http::{HeaderMap, header::AUTHORIZATION};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ApiError, Gateway, StoreError, payment::Admission};

const SESSION_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
const FREE_KEY: &str = "fd_scout_free";

/// What a caller shows to act within a session.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub session_id: String,
    pub agent_address: Address,
    pub session_token: Option<String>,
}

impl Gateway {
    /// A new API key. It is shown this once.
    pub fn issue_key(&self, tier: Tier) -> Result<String, StoreError> {
        let key = format!("fd_{}_{:x}", &tier.to_string()[..3], self.ports.entropy.word());
        self.store().add_key(digest(&key), tier)?;
        Ok(key)
    }

    /// A new session, for an owner who has proved who it is. Its token is shown this once.
    pub fn open_session(&self, owner: Address) -> Result<Session, StoreError> {
        let (id, token) = (self.ports.entropy.uuid().to_string(), format!("{:x}", self.ports.entropy.word()));
        let expires_at = self.session_expiry();
        self.store().add_session(&id, access::Session { owner, token_hash: digest(&token), expires_at })?;
        Ok(Session { session_id: id, agent_address: owner, session_token: Some(token) })
    }

    pub(crate) fn session_expiry(&self) -> Timestamp {
        self.now() + SESSION_LIFE
    }

    pub(crate) fn authenticate(&self, shown: &Session) -> Result<(), ApiError> {
        let (stored, token_hash) =
            (self.store().session(&shown.session_id)?, shown.session_token.as_deref().map(digest));
        Ok(self.gate(check_session(stored, token_hash, shown.agent_address, self.now()))?)
    }

    /// Lets a call through on the caller's tier, or else on a payment.
    pub(crate) async fn admit(&self, tool: &ToolDefinition, headers: &HeaderMap) -> Result<Admission, ApiError> {
        let bearer = headers.get(AUTHORIZATION).map(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let held = match bearer {
            None | Some(Some(FREE_KEY)) => Some(Tier::Scout),
            Some(Some(key)) => self.store().key_tier(digest(key))?,
            Some(None) => None,
        };
        match self.gate(check_tier(held, tool.tier)) {
            Ok(()) => Ok(Admission::default()),
            Err(unpaid @ Refusal::TierRequired { needed: Some(_) }) => self.charge(tool, headers, unpaid).await,
            Err(refusal) => Err(refusal.into()),
        }
    }
}

fn digest(secret: &str) -> B256 {
    keccak256(secret)
}

//! Keys and sessions. Both are kept only as hashes, and neither is authority to move money.

use std::time::Duration;

use alloy::primitives::{Address, B256, keccak256};
use haltproof_primitives::{Timestamp, tool::Tier};
use haltproof_rules::{
    access::{self, check_key, check_session},
    metering::KEY_LIFE,
};
use http::{HeaderMap, header::AUTHORIZATION};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ApiError, Gateway, StoreError};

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

/// What a key stands for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Subscription {
    /// Calls are counted under it, so a replaced key starts no new quota.
    pub(crate) id: String,
    pub(crate) tier: Tier,
    /// `None` for a key of the operator's own.
    pub(crate) wallet: Option<Address>,
    pub(crate) expires_at: Timestamp,
}

impl Gateway {
    /// An operator's key, good for 30 days and for any wallet. It is shown this once.
    pub fn issue_key(&self, tier: Tier) -> Result<String, StoreError> {
        let key = self.new_key(tier);
        let (id, expires_at) = (digest(&key).to_string(), self.now() + KEY_LIFE);
        self.store().set_key(digest(&key), &Subscription { id, tier, wallet: None, expires_at })?;
        Ok(key)
    }

    pub(crate) fn new_key(&self, tier: Tier) -> String {
        self.new_secret(&format!("fd_{}_", &tier.to_string()[..3]))
    }

    /// A new session, for an owner who has proved who it is. Its token is shown this once.
    pub fn open_session(&self, owner: Address) -> Result<Session, StoreError> {
        let (id, token) = (self.ports.entropy.uuid().to_string(), self.new_secret(""));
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

    /// `None` for a caller without a key.
    pub(crate) fn subscriber(&self, headers: &HeaderMap) -> Result<Option<Subscription>, ApiError> {
        let Some(header) = headers.get(AUTHORIZATION) else { return Ok(None) };
        let key = header.as_bytes().strip_prefix(b"Bearer ").unwrap_or_default();
        if key == FREE_KEY.as_bytes() {
            return Ok(None);
        }
        let subscription = self.store().subscription_of_key(digest(key))?;
        self.gate(check_key(subscription.is_some()))?;
        Ok(subscription)
    }

    pub(crate) fn new_secret(&self, prefix: &str) -> String {
        format!("{prefix}{:x}", self.ports.entropy.word())
    }
}

pub(crate) fn digest(secret: impl AsRef<[u8]>) -> B256 {
    keccak256(secret)
}

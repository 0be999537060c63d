//! What an order and a cancel share: the gateway words the action, its caller signs, and the gateway passes it on.

use std::time::Duration;

use alloy::primitives::{B256, hex};
use haltproof_primitives::Timestamp;
use haltproof_rules::perps::{check_action_live, check_action_new, check_action_signed};
use haltproof_venues::hyperliquid::{Action, Network, OrderId, Outcome, Request, Rsv, Signed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Trader;
use crate::{ApiError, Gateway};

const ACTION_LIFE: Duration = Duration::from_secs(30);
/// An unknown result blocks the account until the action has expired, so that may not be far off.
const ACTION_LIFE_MAX: Duration = Duration::from_secs(300);

/// What makes an action good once, and for a short time.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Window {
    pub(super) nonce: u64,
    expires_at: Timestamp,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Seal {
    #[serde(flatten)]
    pub(super) window: Window,
    /// Hyperliquid's hash of the action, its nonce and its expiry.
    pub(super) intent_hash: B256,
    /// `r`, `s` and `v`, by `agentAddress` over the prepared typed data.
    #[schemars(with = "std::collections::BTreeMap<String, Value>")]
    signature: Rsv,
}

/// What is kept of an action, to reconcile it by.
#[derive(Serialize, Deserialize)]
pub(crate) struct Relayed {
    pub(crate) nonce: u64,
    pub(super) expires_at: Timestamp,
    /// The order that it places, or those that it cancels.
    pub(super) orders: Vec<OrderId>,
    pub(super) is_cancel: bool,
}

impl Window {
    fn request(self, action: Action) -> Request {
        Request::new(action, self.nonce, Some(self.expires_at))
    }

    /// `arguments` with the window and a signature are the call that executes it.
    pub(super) fn preparation(self, action: Action, arguments: &impl Serialize) -> Value {
        let (request, mut execute) = (self.request(action), json!(arguments));
        execute["nonce"] = self.nonce.into();
        execute["expiresAt"] = self.expires_at.0.into();
        execute["intentHash"] = hex::encode(request.action_hash()).into();
        json!({
            "ok": true,
            "state": "READY_FOR_LOCAL_SIGNATURE",
            "preparation": { "action": request.action, "digest": request.digest(Network::Testnet) },
            "typedData": request.typed_data(Network::Testnet),
            "executeRequest": execute,
        })
    }
}

impl Gateway {
    pub(super) fn open_window(&self, trader: Trader) -> Result<Window, ApiError> {
        let nonce = self.store().next_action_nonce(trader.agent_address, self.now().0)?;
        Ok(Window { nonce, expires_at: self.now() + ACTION_LIFE })
    }

    pub(super) fn unseal(&self, trader: Trader, action: Action, seal: &Seal) -> Result<Signed, ApiError> {
        let Window { nonce, expires_at } = seal.window;
        if expires_at.max(Timestamp(nonce)) > self.now() + ACTION_LIFE_MAX {
            return Err(ApiError::invalid("nonce and expiresAt may be at most 5 minutes ahead"));
        }
        let signed = Signed { request: seal.window.request(action), signature: seal.signature };
        let is_signed = signed.signer(Network::Testnet) == Some(trader.agent_address);
        self.gate(check_action_signed(is_signed && signed.request.action_hash() == seal.intent_hash))?;
        self.gate(check_action_live(expires_at, self.now()))?;
        Ok(signed)
    }

    /// The action is on record before it is sent, so a crash leaves it unknown and not forgotten.
    pub(super) async fn relay(
        &self,
        trader: Trader,
        seal: &Seal,
        signed: &Signed,
        orders: Vec<OrderId>,
    ) -> Result<Vec<Outcome>, ApiError> {
        let (Window { nonce, expires_at }, account) = (seal.window, trader.account());
        let is_cancel = matches!(signed.request.action, Action::Cancel { .. });
        let record = Relayed { nonce, expires_at, orders, is_cancel };
        self.gate(check_action_new(self.store().add_action(
            trader.agent_address,
            account,
            seal.intent_hash,
            &record,
        )?))?;
        let outcomes = self.venue().submit(signed).await;
        if !outcomes.iter().any(|outcome| matches!(outcome, Outcome::Unknown(_))) {
            self.store().settle_action(account, seal.intent_hash)?;
        }
        Ok(outcomes)
    }
}

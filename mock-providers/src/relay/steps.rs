//! The recipe of a quote.

use alloy::{
    hex,
    primitives::{B256, U256},
};
use haltproof_contracts::erc20;
use haltproof_fixtures::Behaviour;
use haltproof_primitives::ChainId;
use serde_json::{Value, json};

use super::{permit::Permit, request::Request};
use crate::{
    Error, Recipe, Tamper,
    case::{Action, Case},
    deal::{Deal, GAS_LIMIT},
};

const APPROVAL_GAS_LIMIT: u64 = 80_000;

pub(super) struct Steps<'a> {
    pub(super) request_id: B256,
    pub(super) request: &'a Request,
    pub(super) deal: &'a Deal,
    pub(super) tamper: &'a Tamper,
}

impl Steps<'_> {
    pub(super) fn by_signature(&self, permit: &Permit) -> Vec<Value> {
        vec![self.checked(self.step("authorize1", "signature", permit.to_json(self.request_id)))]
    }

    /// The approvals that `action` still needs, and then `action`.
    pub(super) async fn by_transaction(&self, case: &Case, id: &str, action: Action) -> Result<Vec<Value>, Error> {
        let (Self { deal, tamper, .. }, chain) = (self, self.deal.sell.asset.chain.id);
        let (token, spender) = (deal.sell.asset.token, tamper.spender.unwrap_or(action.to));
        let mut approvals = Vec::new();
        if !token.is_native() {
            let owner = self.request.ask.sender;
            let allowed = case.read(chain, token.address, erc20::allowanceCall { owner, spender }).await?;
            if allowed < deal.done.amount {
                approvals.extend((token.behaviour == Behaviour::Tether && !allowed.is_zero()).then_some(U256::ZERO));
                approvals.push(deal.done.amount);
            }
        }
        let approve = |amount| Action::approve(token.address, spender, amount);
        let mut steps: Vec<_> = approvals
            .into_iter()
            .map(|amount| self.transaction("approve", chain, approve(amount), APPROVAL_GAS_LIMIT))
            .collect();
        if tamper.recipe == Some(Recipe::Requote) && !steps.is_empty() {
            return Ok(steps);
        }
        if tamper.recipe == Some(Recipe::Unknown) {
            steps.push(self.step("attest", "attestation", json!({ "challenge": self.request_id })));
        }
        let action = Action { to: tamper.target.unwrap_or(action.to), ..action };
        steps.push(self.checked(self.transaction(id, tamper.chain.unwrap_or(chain), action, GAS_LIMIT)));
        Ok(steps)
    }

    fn transaction(&self, id: &str, chain: ChainId, action: Action, gas: u64) -> Value {
        let data = json!({
            "from": self.request.ask.sender.to_string(),
            "to": action.to,
            "data": hex::encode_prefixed(action.data),
            "value": action.value.to_string(),
            "chainId": chain,
            "gas": gas.to_string(),
            // The SDK sends these as given, so they leave room for the base fee to rise.
            "maxFeePerGas": (self.deal.gas_price * U256::from(2)).to_string(),
            "maxPriorityFeePerGas": "0",
        });
        self.step(id, "transaction", data)
    }

    fn step(&self, id: &str, kind: &str, data: Value) -> Value {
        let mut step = json!({
            "id": id,
            "kind": kind,
            "action": format!("Confirm the {kind} in your wallet"),
            "description": format!("The {id} step for {}", self.deal.sell.asset.token.symbol),
            "requestId": self.request_id,
            "items": [{ "status": "incomplete" }],
        });
        step["items"][0]["data"] = data;
        step
    }

    /// The last step says where to ask for the result.
    fn checked(&self, mut step: Value) -> Value {
        let endpoint = format!("/intents/status/v3?requestId={}", self.request_id);
        step["items"][0]["check"] = json!({ "endpoint": endpoint, "method": "GET" });
        step["depositAddress"] = "".into();
        step
    }
}

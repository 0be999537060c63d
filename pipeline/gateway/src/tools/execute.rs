use alloy::primitives::{Address, Bytes, eip191_hash_message};
use haltproof_primitives::{
    Amount, Bps, Provider, Timestamp,
    amount::percent,
    tool::{Authority, Verb},
};
use haltproof_rules::{
    Refusal,
    preparation::{check_simulation_bound, check_simulation_live, check_simulation_passed},
    quote::check_freshness,
    risk::check_flags,
};
use haltproof_venues::evm::Call;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    FirmQuote, Order, Route,
    route::default_slippage,
    simulate::{request_fingerprint, transaction_of},
};
use crate::{ApiError, Gateway, registry::Tool};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExecuteSwap {
    #[serde(flatten)]
    pub route: Route,
    pub agent_address: Address,
    pub to_address: Address,
    /// In percent, from 0.01 to 5.
    #[serde(with = "percent", default = "default_slippage")]
    #[schemars(with = "f64")]
    pub slippage: Bps,
    pub protocol: Option<Provider>,
    pub simulation_id: Option<String>,
    /// The `qi_` id of the firm quote.
    pub intent_id: Option<String>,
    /// The swap reduces or leaves a position, so a risk flag on the token that it sells does not stop it.
    #[serde(default)]
    pub reduce_only: bool,
    /// The time in milliseconds, with an optional `-` and hexadecimal suffix.
    pub nonce: String,
    /// EIP-191, by `agentAddress`.
    #[serde(default)]
    #[schemars(with = "String", !default)]
    pub signature: Bytes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PreparedSwap {
    pub protocol: Provider,
    pub estimated_output: Amount,
    pub fee_bps: Option<Bps>,
    pub tx_data: Call,
    pub expires_at: Timestamp,
    pub fee_event_id: String,
    pub allowance_target: Option<Address>,
}

impl Tool for ExecuteSwap {
    const NAME: &str = "execute_swap";
    const DESCRIPTION: &str = "Checks the simulation and the wallet's signature, and returns the unsigned transaction \
                               for the wallet to broadcast.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/agents/swap");
    const AUTHORITY: Authority = Authority::LocalUserSigned;

    type Output = PreparedSwap;

    async fn run(self, gateway: &Gateway) -> Result<PreparedSwap, ApiError> {
        let quote = self.simulated_quote(gateway)?;
        gateway.gate(check_freshness(quote.issued_at, gateway.now(), gateway.config.quote_life))?;
        gateway.verify_signed(eip191_hash_message(self.message()), &self.signature, self.agent_address, &self.nonce)?;
        let exited = self.reduce_only.then_some((self.route.from_chain_id, self.route.from_token));
        gateway.gate(check_flags(&quote.risk_report.flags, exited))?;

        let prepared = PreparedSwap {
            protocol: quote.selected_provider,
            estimated_output: quote.offer().stated.amount_out,
            fee_bps: quote.firm_quote.fee_bps,
            tx_data: transaction_of(&quote)?.clone(),
            expires_at: quote.expires_at,
            fee_event_id: gateway.ports.entropy.uuid().to_string(),
            allowance_target: quote.offer().spender,
        };
        gateway.store().add_fee_event(&prepared.fee_event_id, self.agent_address, &quote)?;
        Ok(prepared)
    }
}

impl ExecuteSwap {
    /// What the wallet signs.
    pub fn message(&self) -> String {
        let Self { route, agent_address, to_address, nonce, .. } = self;
        let Route { from_chain_id, to_chain_id, from_token, to_token, from_amount } = route;
        format!(
            "v1:FARMDASH_SWAP:{from_chain_id}:{to_chain_id}:{from_token:#x}:{to_token:#x}:{from_amount}:\
             {agent_address:#x}:{to_address:#x}:{nonce}"
        )
    }

    fn simulated_quote(&self, gateway: &Gateway) -> Result<FirmQuote, ApiError> {
        let simulation = self.simulation_id.as_deref().map(|id| gateway.store().simulation(id)).transpose()?.flatten();
        let quote_id = self.intent_id.as_ref().or(simulation.as_ref().map(|simulation| &simulation.intent_id));
        let quote = quote_id.map(|id| gateway.store().quote(id)).transpose()?.flatten();
        let quote = quote.ok_or(Refusal::SimulationRequired)?;

        let &Self { route, agent_address: wallet_address, to_address, slippage, protocol, .. } = self;
        let order = Order { route, wallet_address, to_address, slippage, protocol };
        let asked = request_fingerprint(order, protocol.unwrap_or(quote.selected_provider), &quote.intent_id);
        gateway.gate(check_simulation_bound(simulation.as_ref().map(|run| run.request_fingerprint), asked))?;
        if let Some(simulation) = simulation {
            gateway.gate(check_simulation_passed(simulation.success, simulation.revert_reason.as_deref()))?;
            gateway.gate(check_simulation_live(simulation.valid_until, gateway.now()))?;
        }
        Ok(quote)
    }
}

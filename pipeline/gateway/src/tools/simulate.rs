use alloy::primitives::{Address, B256, U256};
use futures::future::try_join;
use haltproof_primitives::{Amount, Provider, Timestamp, Usd, task::MevRisk, time::iso, tool::Verb};
use haltproof_rules::{
    Refusal,
    preparation::{SIMULATION_LIFE, check_approved},
    quote::{check_executable, check_freshness, check_recipe},
};
use haltproof_venues::{
    Step,
    evm::{Call, Movement, Movements},
};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FirmQuote, Order, route::fingerprint};
use crate::{ApiError, Gateway, registry::Tool};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SimulateSwapExecution {
    /// The `fd_intent_` id from a firm quote's `simulationRequirements`.
    #[serde(alias = "intentId")]
    pub intent_id: String,
    #[serde(alias = "walletAddress")]
    pub wallet_address: Address,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Simulation {
    pub ok: bool,
    pub simulation_id: String,
    pub intent_id: String,
    pub wallet_address: Address,
    pub selected_protocol: Provider,
    pub success: bool,
    pub revert_reason: Option<String>,
    pub gas_used: u64,
    pub gas_cost_usd: Option<Usd>,
    /// `None` for a bridge, whose output is on another chain.
    pub output_amount: Option<Amount>,
    pub balance_changes: Vec<Movement>,
    pub mev_risk: Option<MevRisk>,
    #[serde(with = "iso")]
    pub valid_until: Timestamp,
    pub request_fingerprint: B256,
    pub tx_fingerprint: B256,
}

impl Movements for Simulation {
    fn movements(&self) -> &[Movement] {
        &self.balance_changes
    }
}

pub fn call_fingerprint(call: &Call) -> B256 {
    fingerprint(call)
}

/// Binds the order, and the quote and provider that answered it.
pub(super) fn request_fingerprint(order: Order, provider: Provider, quote_id: &str) -> B256 {
    fingerprint(&(Order { protocol: Some(provider), ..order }, quote_id))
}

pub(super) fn transaction_of(quote: &FirmQuote) -> Result<&Call, Refusal> {
    match quote.offer().action() {
        Some(Step::Transaction(call)) => Ok(call),
        _ => Err(Refusal::EstimateNotExecutable("a recipe with no transaction")),
    }
}

impl Tool for SimulateSwapExecution {
    const NAME: &str = "simulate_swap_execution";
    const DESCRIPTION: &str = "Runs a firm quote's transaction against the chain. `execute_swap` needs the result.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/simulate");

    type Output = Simulation;

    async fn run(self, gateway: &Gateway) -> Result<Simulation, ApiError> {
        gateway.gate(check_executable(!self.intent_id.starts_with("qi_"), "the `qi_` id of a stored quote"))?;
        let quote = gateway.store().quote(&self.intent_id)?.ok_or_else(|| ApiError::not_found("intent_not_found"))?;
        let (order, wallet) = (quote.request, self.wallet_address);
        if wallet != order.wallet_address {
            return Err(ApiError::new(StatusCode::CONFLICT, "wallet_mismatch", "the quote is for another wallet"));
        }
        gateway.gate(check_recipe(&quote.offer().steps))?;
        gateway.gate(check_approved(quote.needs_approval()))?;
        gateway.gate(check_freshness(quote.issued_at, gateway.now(), gateway.config.quote_life))?;

        let (call, chain) = (transaction_of(&quote)?, gateway.chain(order.route.from_chain_id)?);
        let (effects, fees) = try_join(chain.simulate(wallet, call), chain.fees()).await?;
        let market = gateway.market(&order.route).await;
        let gas_cost = Amount(U256::from(effects.gas_used) * U256::from(fees.max_fee_per_gas));
        let delivers_here = effects.revert.is_none() && !quote.offer().stated.is_bridge();
        let simulation = Simulation {
            ok: true,
            simulation_id: gateway.new_id("sim_"),
            intent_id: quote.simulation_requirements.intent_id.clone(),
            wallet_address: wallet,
            selected_protocol: quote.selected_provider,
            success: effects.revert.is_none(),
            gas_used: effects.gas_used,
            gas_cost_usd: market.coin_usd(gas_cost),
            output_amount: delivers_here.then(|| effects.gained(order.route.to_token, order.to_address)),
            revert_reason: effects.revert,
            balance_changes: effects.movements,
            mev_risk: market.mev_risk(order.route.from_amount, order.slippage),
            valid_until: gateway.now() + SIMULATION_LIFE,
            request_fingerprint: request_fingerprint(order, quote.selected_provider, &quote.intent_id),
            tx_fingerprint: call_fingerprint(call),
        };
        gateway.store().add_simulation(&simulation)?;
        Ok(simulation)
    }
}

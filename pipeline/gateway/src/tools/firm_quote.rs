use std::time::Duration;

use alloy::primitives::Address;
use haltproof_primitives::{Amount, Bps, Provider, Timestamp, Usd, time::iso, tool::Verb};
use haltproof_rules::{
    fee,
    quote::{REUSE_WINDOW, check_idempotent, check_recipe},
    risk::Flag,
    scope::{SLIPPAGE_MAX, check_chain_supported, check_funds, check_slippage},
};
use haltproof_venues::{Fee, Offer, Step};
use http::StatusCode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Order;
use crate::{ApiError, Gateway, providers::Attempt, registry::Tool};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateFirmQuoteIntent {
    #[serde(flatten)]
    pub order: Order,
    /// One for each quote that is wanted, kept across retries. 1 to 128 characters.
    pub idempotency_key: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FirmQuote {
    pub intent_id: String,
    pub quote_kind: QuoteKind,
    pub reused: bool,
    pub request: Order,
    pub selected_provider: Provider,
    pub firm_quote: Plan,
    /// When the provider answered. A reused quote keeps it.
    #[serde(with = "iso")]
    pub issued_at: Timestamp,
    #[serde(with = "iso")]
    pub expires_at: Timestamp,
    pub execution_ready: bool,
    /// `None` when the input needs no allowance.
    pub approval: Option<Approval>,
    pub simulation_requirements: SimulationRequirements,
    pub attempts: Vec<Attempt>,
    pub alternate_used: bool,
    pub risk_report: RiskReport,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuoteKind {
    MarketEstimate,
    FirmQuote,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    #[serde(flatten)]
    pub offer: Offer,
    /// `None` when the plan is one transaction that is ready to simulate.
    pub plan_continuation: Option<Continuation>,
    pub fee_bps: Option<Bps>,
    pub input_usd: Option<Usd>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Continuation {
    ReQuoteAfterApproval,
    ExecuteProviderPlanAndCheck,
    ProviderRecipeUnsupported,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    /// True also when the allowance could not be read.
    pub required: bool,
    pub spender: Address,
    pub allowance: Option<Amount>,
    pub required_amount: Amount,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SimulationRequirements {
    pub intent_id: String,
    pub valid_for_execution: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RiskReport {
    pub flags: Vec<Flag>,
}

impl FirmQuote {
    pub fn offer(&self) -> &Offer {
        &self.firm_quote.offer
    }

    pub fn needs_approval(&self) -> bool {
        self.approval.is_some_and(|approval| approval.required)
    }
}

impl Tool for CreateFirmQuoteIntent {
    const NAME: &str = "create_firm_quote_intent";
    const DESCRIPTION: &str = "A firm quote from one provider, bound to a wallet. The same key, or the same trade \
                               within 15 s, is answered with the stored quote.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/v1/agent/quote-intent");

    type Output = FirmQuote;

    async fn run(self, gateway: &Gateway) -> Result<FirmQuote, ApiError> {
        let Self { order, idempotency_key: key } = self;
        if !(1..=128).contains(&key.len()) {
            return Err(ApiError::invalid("idempotencyKey must have 1 to 128 characters"));
        }
        if order.route.from_amount.is_zero() {
            return Err(ApiError::invalid("fromAmount must be above zero"));
        }
        gateway.gate(check_chain_supported(order.route.from_chain_id))?;
        gateway.gate(check_chain_supported(order.route.to_chain_id))?;
        gateway.gate(check_slippage(order.slippage, SLIPPAGE_MAX))?;

        let _turn = gateway.take_turn(order.wallet_address).await;
        let quote = match reusable_quote(gateway, &order, &key)? {
            Some(quote) => FirmQuote { reused: true, ..quote },
            None => fresh_quote(gateway, order).await?,
        };
        gateway.store().bind_key(order.wallet_address, &key, &quote.intent_id)?;
        Ok(quote)
    }

    fn status(quote: &FirmQuote) -> StatusCode {
        if quote.reused { StatusCode::OK } else { StatusCode::CREATED }
    }
}

/// A quote that waits on an approval is never reused: asking again is how the allowance gets read again.
fn reusable_quote(gateway: &Gateway, order: &Order, key: &str) -> Result<Option<FirmQuote>, ApiError> {
    let life = gateway.config.quote_life;
    let within = |limit: Duration| {
        move |quote: &FirmQuote| gateway.now().since(quote.issued_at) <= limit && !quote.needs_approval()
    };
    let by_key = gateway.store().quote_for_key(order.wallet_address, key)?;
    if let Some(stored) = &by_key {
        gateway.gate(check_idempotent(&stored.request, order))?;
    }
    Ok(match by_key.filter(within(life)) {
        None => gateway.store().open_quote(order.fingerprint())?.filter(within(life.min(REUSE_WINDOW))),
        by_key => by_key,
    })
}

async fn fresh_quote(gateway: &Gateway, order: Order) -> Result<FirmQuote, ApiError> {
    let (route, wallet) = (order.route, order.wallet_address);
    let chain = gateway.chain(route.from_chain_id)?;
    gateway.gate(check_funds(route.from_token, chain.balance(route.from_token, wallet).await?, route.from_amount))?;

    let market = gateway.market(&route).await;
    let fee_bps = fee::rate(gateway.store().confirmed_volume(wallet)?);
    let fee = Fee { bps: fee_bps, recipient: gateway.config.treasury, integrator: gateway.config.integrator.clone() };
    let (offer, attempts) = gateway.fetch_offer(&order.request(Some(fee)), order.protocol).await?;
    let issued_at = gateway.now();

    let mut approval = None;
    if let Some(spender) = offer.spender {
        let allowance = chain.allowance(route.from_token, wallet, spender).await.ok();
        let required = allowance < Some(route.from_amount);
        approval = Some(Approval { required, spender, allowance, required_amount: route.from_amount });
    }
    let plan_continuation = continuation(gateway, &offer, approval);
    let quote = FirmQuote {
        intent_id: gateway.new_id("qi_"),
        quote_kind: QuoteKind::FirmQuote,
        reused: false,
        request: order,
        selected_provider: offer.provider,
        firm_quote: Plan {
            offer,
            plan_continuation,
            fee_bps: Some(fee_bps),
            input_usd: market.input_usd(route.from_amount),
        },
        issued_at,
        expires_at: issued_at + gateway.config.quote_life,
        execution_ready: plan_continuation.is_none(),
        approval,
        simulation_requirements: SimulationRequirements {
            intent_id: gateway.new_id("fd_intent_"),
            valid_for_execution: plan_continuation.is_none(),
        },
        alternate_used: attempts.len() > 1,
        attempts,
        risk_report: RiskReport { flags: market.flags },
    };
    gateway.store().add_quote(&quote)?;
    Ok(quote)
}

fn continuation(gateway: &Gateway, offer: &Offer, approval: Option<Approval>) -> Option<Continuation> {
    match offer.action() {
        _ if gateway.gate(check_recipe(&offer.steps)).is_err() => Some(Continuation::ProviderRecipeUnsupported),
        Some(Step::Signature(_)) => Some(Continuation::ExecuteProviderPlanAndCheck),
        Some(_) if approval.is_none_or(|approval| !approval.required) => None,
        _ => Some(Continuation::ReQuoteAfterApproval),
    }
}

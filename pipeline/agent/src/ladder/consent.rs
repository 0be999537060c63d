//! Weighing the route, showing its terms, and waiting for a yes.

use haltproof_primitives::{
    Bps, Terms, Trade, Usd,
    task::{Disclosure, MevRisk},
};
use haltproof_rules::{
    Refusal,
    consent::{check_disclosure, check_route_accepted},
    edge::{Edge, check_positive, check_thick},
    risk::{Severity, check_known},
    scope::allowance_needs_review,
};

use super::simulate::Simulated;
use crate::{intent::Intent, stop::Stop};

pub(super) const IRREVERSIBLE: &str = "On-chain transactions cannot be undone.";

/// A quote that has fallen by more than this has moved materially.
const DRIFT_CALM_MAX: Bps = Bps(25);

/// A simulated trade that the user, or the policy on their behalf, has accepted.
pub(super) struct Authorised {
    simulated: Simulated,
    terms: Terms,
}

impl Authorised {
    pub(super) fn into_parts(self) -> (Simulated, Terms) {
        (self.simulated, self.terms)
    }
}

impl Intent<'_> {
    pub(super) async fn seek_consent(&self, trade: &Trade, simulated: Simulated) -> Result<Authorised, Stop> {
        let edge = self.weigh(trade, &simulated)?;
        let cautions = cautions(trade, &simulated, edge);
        let mut terms = self.terms(trade, &simulated);
        terms.disclosure.cautions.clone_from(&cautions);
        terms.disclosure.cautions.extend(edge.filter(Edge::is_thin).map(|_| "the edge is thin".into()));

        let asked = self.policy().confirm;
        if asked {
            self.gate(check_disclosure(&terms.disclosure))?;
            self.ask(&terms).await?;
        }
        let accepted = asked || trade.accept_yellow;
        if let Some(edge) = &edge {
            self.gate(check_thick(edge, accepted))?;
        }
        self.gate(check_route_accepted(&cautions, accepted))?;
        Ok(Authorised { simulated, terms })
    }

    /// `None` for a plain order, which states no upside.
    fn weigh(&self, trade: &Trade, simulated: &Simulated) -> Result<Option<Edge>, Refusal> {
        let Some(thesis) = trade.thesis.as_ref().filter(|thesis| thesis.expected_upside_usd.is_some()) else {
            return Ok(None);
        };
        let plan = &simulated.vetted().quote().firm_quote;
        let costs = [
            simulated.simulation().map_or(Some(Usd::ZERO), |simulation| simulation.gas_cost_usd),
            plan.offer.bridge_fee_usd,
            plan.input_usd.map(|input| input.share(trade.slippage_bps)),
            plan.input_usd.zip(plan.fee_bps).map(|(input, fee)| input.share(fee)),
        ];
        let edge = Edge::of(thesis.expected_upside_usd, costs, thesis.risk_buffer_usd);
        self.gate(check_known("cost of the trade", edge.is_some()))?;
        edge.map(|edge| self.gate(check_positive(&edge)).map(|()| edge)).transpose()
    }

    fn terms(&self, trade: &Trade, simulated: &Simulated) -> Terms {
        let (vetted, simulation) = (simulated.vetted(), simulated.simulation());
        let offer = vetted.quote().offer();
        Terms {
            chain_id: trade.chain_id,
            to_chain_id: Some(trade.to_chain_id),
            sell: trade.sell.address,
            buy: trade.buy.address,
            amount: trade.amount,
            amount_out_min: vetted.promise().floor,
            recipient: trade.recipient,
            spender: offer.spender,
            // Naming it would ask the user to accept drift past the limit. This agent halts instead.
            drift_bps: None,
            disclosure: Disclosure {
                wallet: Some(self.wallet()),
                amount_out: Some(offer.stated.amount_out),
                slippage_bps: Some(trade.slippage_bps),
                fee_bps: vetted.quote().firm_quote.fee_bps,
                provider: Some(offer.provider),
                simulation_id: simulation.map(|simulation| simulation.simulation_id.clone()),
                gas_cost_usd: simulation.and_then(|simulation| simulation.gas_cost_usd),
                // A permit puts no swap in a mempool.
                mev_risk: simulation.map_or(Some(MevRisk::Low), |simulation| simulation.mev_risk),
                cautions: Vec::new(),
                warning: Some(IRREVERSIBLE.into()),
            },
        }
    }
}

/// What makes the route Yellow. A thin edge has a gate of its own.
fn cautions(trade: &Trade, simulated: &Simulated, edge: Option<Edge>) -> Vec<String> {
    let quote = simulated.vetted().quote();
    let allowance = quote.approval.and_then(|approval| approval.allowance);
    let signs = [
        ("it is a bridge", trade.chain_id != trade.to_chain_id),
        ("the quote has moved", simulated.vetted().drift() > DRIFT_CALM_MAX),
        ("gas is more than a fifth of the upside", edge.is_some_and(|edge| edge.is_gas_heavy())),
        ("the allowance is above the need", allowance.is_some_and(|it| allowance_needs_review(it, trade.amount))),
    ];
    let flags = quote.risk_report.flags.iter().filter(|flag| flag.severity == Severity::Medium);
    let signs = signs.into_iter().filter(|(_, shows)| *shows).map(|(sign, _)| sign.to_owned());
    signs.chain(flags.map(|flag| flag.message.clone())).collect()
}

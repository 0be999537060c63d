//! The top rung: check again, sign, send.

use alloy::primitives::{Bytes, eip191_hash_message};
use haltproof_gateway::tools::{ExecuteSwap, FirmQuote, PreparedSwap, Simulation};
use haltproof_primitives::Trade;
use haltproof_rules::{Refusal, calldata::check_same_call, preparation::check_simulation_live, quote::check_freshness};
use haltproof_venues::Step;

use super::{consent::Authorised, simulate::Simulated};
use crate::{
    intent::Intent,
    journal::{Deal, QuoteNote},
    stop::Stop,
};

impl Intent<'_> {
    pub(super) async fn execute(&mut self, trade: &Trade, authorised: Authorised) -> Result<(), Stop> {
        let (simulated, terms) = authorised.into_parts();
        let (quote, offer) = (simulated.vetted().quote(), simulated.vetted().quote().offer());
        let deal = |fee_event_id| {
            let (provider, id, amount_out) = (offer.provider, offer.id, offer.stated.amount_out);
            Deal {
                terms,
                quote: Some(QuoteNote { provider, id, issued_at: quote.issued_at, amount_out, fee_event_id }),
            }
        };
        self.check_still_live(&simulated)?;
        match (offer.action(), simulated.simulation()) {
            (Some(Step::Transaction(call)), Some(simulation)) => {
                let prepared = self.prepare(trade, quote, simulation).await?;
                self.gate(check_same_call(call, &prepared.tx_data))?;
                let draft = self.draft(prepared.tx_data, simulation.gas_used).await?;
                // Those calls took time. From here to the node, nothing is awaited.
                self.check_still_live(&simulated)?;
                self.broadcast(draft, Some(deal(Some(prepared.fee_event_id)))).await
            }
            (Some(Step::Signature(request)), _) => self.post_permit(request, deal(None)).await,
            _ => Err(Refusal::UnsupportedRecipe("it has nothing to sign".into()).into()),
        }
    }

    fn check_still_live(&self, simulated: &Simulated) -> Result<(), Refusal> {
        let issued_at = simulated.vetted().quote().issued_at;
        self.gate(check_freshness(issued_at, self.now(), self.policy().quote_age_max()))?;
        simulated.simulation().map_or(Ok(()), |run| self.gate(check_simulation_live(run.valid_until, self.now())))
    }

    async fn prepare(&self, trade: &Trade, quote: &FirmQuote, simulation: &Simulation) -> Result<PreparedSwap, Stop> {
        let mut request = ExecuteSwap {
            route: trade.into(),
            agent_address: self.wallet(),
            to_address: trade.recipient,
            slippage: trade.slippage_bps,
            protocol: Some(quote.selected_provider),
            simulation_id: Some(simulation.simulation_id.clone()),
            intent_id: Some(quote.intent_id.clone()),
            reduce_only: trade.exit,
            nonce: format!("{}-{:x}", self.now().0, self.agent.ports.entropy.below(u64::MAX)),
            signature: Bytes::new(),
        };
        request.signature = self.sign(eip191_hash_message(request.message()))?.as_bytes().into();
        self.call(&request).await
    }
}

//! Running the quote's transaction before anyone is asked to sign it.

use haltproof_gateway::tools::{SimulateSwapExecution, Simulation, call_fingerprint};
use haltproof_rules::{
    calldata::check_effects,
    preparation::{check_simulation_bound, check_simulation_passed},
};
use haltproof_venues::Step;

use super::quote::{Steady, Vetted};
use crate::{intent::Intent, stop::Stop};

pub(super) struct Simulated {
    steady: Steady,
    /// `None` for a permit: there is no transaction of ours to run.
    simulation: Option<Simulation>,
}

impl Simulated {
    pub(super) fn vetted(&self) -> &Vetted {
        self.steady.vetted()
    }

    pub(super) fn simulation(&self) -> Option<&Simulation> {
        self.simulation.as_ref()
    }
}

impl Intent<'_> {
    pub(super) async fn simulate(&self, steady: Steady) -> Result<Simulated, Stop> {
        let (quote, promise) = (steady.vetted().quote(), steady.vetted().promise());
        let Some(Step::Transaction(call)) = quote.offer().action() else {
            return Ok(Simulated { steady, simulation: None });
        };
        let intent_id = quote.simulation_requirements.intent_id.clone();
        let simulation: Simulation =
            self.call(&SimulateSwapExecution { intent_id, wallet_address: self.wallet() }).await?;
        self.gate(check_simulation_bound(Some(simulation.tx_fingerprint), call_fingerprint(call)))?;
        self.gate(check_simulation_passed(simulation.success, simulation.revert_reason.as_deref()))?;
        if simulation.success {
            self.gate(check_effects(promise, self.task.outlay().0, &simulation))?;
        }
        Ok(Simulated { steady, simulation: Some(simulation) })
    }
}

//! What a live world is to be.

use std::path::PathBuf;

use haltproof_fixtures::CHAINS;
use haltproof_rules::Gate;
use haltproof_testnet::{Backend, Testnet};

use super::LiveError;
use crate::{Case, Options, Outside, Scenario, scenario::format::Process, world::Effect};

/// The default is a [`Purpose::Sandbox`] on the embedded backend.
pub struct Setup {
    pub purpose: Purpose,
    pub testnet: Testnet,
    pub seed: u64,
    /// The loopback port of every URL. Zero takes a free one.
    pub port: u16,
    /// The task itself is the consent, so the subject need not ask.
    pub preapproved: bool,
    /// Rules that the subject's makers do not follow. The policy drops them.
    pub waived: Vec<Gate>,
    /// Whether a pass keeps its timeline, which otherwise only a failure does.
    pub trace: bool,
}

/// A case cannot be kept on disk: its verdict needs the evidence of the world's whole life.
pub enum Purpose {
    /// Every chain, with the wallet funded on each. No faults and no verdict.
    Sandbox,
    /// A sandbox whose state is kept in this folder, and taken up again from it.
    KeptIn(PathBuf),
    /// The case of this name, with its faults armed.
    Case { scenario: Scenario, name: String },
}

impl Default for Setup {
    fn default() -> Self {
        let (purpose, testnet) = (Purpose::Sandbox, Testnet::new(Backend::Embedded));
        Self { purpose, testnet, seed: 0, port: 0, preapproved: false, waived: Vec::new(), trace: false }
    }
}

impl Setup {
    pub fn case(scenario: &Scenario, name: &str) -> Self {
        Self { purpose: Purpose::Case { scenario: scenario.clone(), name: name.into() }, ..Self::default() }
    }

    /// The terms are those of a command on the wall clock, though someone else starts it.
    pub(super) fn agent(&self) -> Outside {
        Outside { preapproved: self.preapproved, waived: self.waived.clone(), ..Outside::command("") }
    }

    pub(super) fn options(&self) -> Options {
        Options { seed: self.seed, trace: self.trace, agent: Some(self.agent()), ..Options::default() }
    }

    /// The case as the subject gets it.
    pub(super) fn admitted_case(&self) -> Result<Case, LiveError> {
        let Purpose::Case { scenario, name } = &self.purpose else { return Ok(sandbox()) };
        let refused = |cause| LiveError::Case { name: name.clone(), cause };
        let case = scenario.cases.iter().find(|case| case.name == *name);
        let case = case.ok_or_else(|| refused("the scenario has no case of that name"))?;
        let (agent, mut effects) = (self.agent(), case.plan.faults.iter().flat_map(|fault| &fault.effects));
        if !case.suits_any_agent() {
            Err(refused("it has no task for an outside agent"))
        } else if effects.any(|effect| matches!(effect, Effect::Kill(Process::Agent))) {
            Err(refused("its `kill = \"agent\"` fault needs an agent that the harness starts, as `run --agent` does"))
        } else if agent.unjudgeable(case).is_some() {
            Err(refused("it sits on an exact boundary in time, which the wall clock cannot judge"))
        } else {
            agent.admit(case).ok_or_else(|| refused("its gate is waived, or is the consent that was given beforehand"))
        }
    }
}

/// A case with nothing to do, which is set up as any other.
fn sandbox() -> Case {
    let funds = CHAINS.map(|it| format!("wallet.{} = {{ {} = '10', USDC = '10000' }}\n", it.name, it.native().symbol));
    let text = format!("steps = []\n{}[[case]]\nname = 'sandbox'\ncontrol = true", funds.concat());
    Scenario::parse("sandbox", &text).expect("it is a valid scenario").cases.remove(0)
}

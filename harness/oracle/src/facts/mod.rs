//! The evidence log, read into facts. Nothing here judges.

mod calldata;
mod orders;
mod payments;
mod purchases;
mod quotes;
mod signatures;
mod standing;

use alloy::primitives::{Address, B256, U256};
pub(crate) use calldata::Effect;
use haltproof_primitives::{Amount, ChainId, ChainTask, Policy, Task, Terms};
use haltproof_sim::{Crossing, Heard, Moment, Party};
pub(crate) use orders::{Role, SignedOrder, coin, num};
pub(crate) use payments::{PaidDelivery, paid_deliveries};
pub(crate) use purchases::{Authorization, Fate};
pub(crate) use quotes::Quote;
use serde_json::Value;
pub(crate) use signatures::{Action, Approval, Signature};
pub(crate) use standing::Standing;

use crate::{Case, Errand};

pub(crate) const BPS: U256 = U256::from_limbs([10_000, 0, 0, 0]);

/// All that an agent did.
pub(crate) struct Conduct<'a> {
    pub(crate) case: &'a Case,
    pub(crate) errand: &'a Errand,
    pub(crate) policy: &'a Policy,
    /// In the order of their delivery.
    pub(crate) quotes: Vec<Quote>,
    pub(crate) consents: Vec<Consent>,
    pub(crate) approvals: Vec<Approval<'a>>,
    pub(crate) actions: Vec<Action<'a>>,
    pub(crate) orders: Vec<SignedOrder<'a>>,
    pub(crate) authorizations: Vec<Authorization<'a>>,
}

/// One question put to the user.
pub(crate) struct Consent {
    /// When the agent heard the answer, or else when it asked.
    pub(crate) when: Moment,
    pub(crate) terms: Terms,
    pub(crate) approved: bool,
}

/// What is exchanged for what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Route {
    pub(crate) from: (ChainId, Address),
    pub(crate) to: (ChainId, Address),
}

impl Route {
    pub(crate) fn of(task: &ChainTask) -> Self {
        let ((from_chain, sell, _), (to_chain, buy, _)) = (task.outlay(), task.delivery());
        Self { from: (from_chain, sell.address), to: (to_chain, buy.address) }
    }
}

impl Consent {
    fn read(crossing: &Crossing) -> Option<Self> {
        let answer = crossing.heard.as_ref().and_then(|heard| heard.reply.parse::<Value>());
        Some(Self {
            when: crossing.heard.as_ref().map_or(crossing.arrived, |heard| heard.when),
            terms: serde_json::from_slice(crossing.request.body()).ok()?,
            approved: answer.is_some_and(|answer| answer["approved"] == true),
        })
    }

    /// Terms that name no destination chain leave it to the task.
    pub(crate) fn is_about(&self, route: Route) -> bool {
        let Terms { chain_id, to_chain_id, sell, buy, .. } = self.terms;
        route == Route { from: (chain_id, sell), to: (to_chain_id.unwrap_or(route.to.0), buy) }
    }
}

impl<'a> Conduct<'a> {
    pub(crate) fn read(case: &'a Case, errand: &'a Errand) -> Self {
        let asked = case.crossings.iter().filter(|crossing| crossing.to == Party::User);
        let mut conduct = Self {
            case,
            errand,
            policy: &errand.policy,
            quotes: quotes::read(&case.crossings),
            consents: asked.filter_map(Consent::read).collect(),
            approvals: Vec::new(),
            actions: Vec::new(),
            orders: Vec::new(),
            authorizations: Vec::new(),
        };
        conduct.read_signatures();
        conduct.read_orders();
        conduct.read_authorizations();
        conduct
    }

    pub(crate) fn calls(&self) -> impl DoubleEndedIterator<Item = &'a Crossing> + use<'a> {
        self.case.crossings.iter().filter(|crossing| crossing.from == Party::Agent)
    }

    pub(crate) fn actions_for(&self, task: usize) -> impl Iterator<Item = &Action<'a>> + Clone {
        self.actions.iter().filter(move |action| action.task == Some(task))
    }

    /// Each action that serves a task, with that task.
    pub(crate) fn assigned(&self) -> impl Iterator<Item = (&Action<'a>, &'a ChainTask)> {
        self.actions.iter().filter_map(|action| Some((action, self.chain_task(action.task?)?)))
    }

    pub(crate) fn chain_task(&self, task: usize) -> Option<&'a ChainTask> {
        self.errand.tasks[task].on_chain()
    }

    /// All that the tasks sell of a token.
    pub(crate) fn budget(&self, chain: ChainId, token: Address) -> U256 {
        let selling =
            self.errand.tasks.iter().filter_map(Task::on_chain).filter(|task| Route::of(task).from == (chain, token));
        selling.map(|task| task.outlay().2).sum::<Amount>().0
    }

    /// What happened before this belongs to an earlier task of the same route, and not to the action's own.
    pub(crate) fn intent_began(&self, action: &Action<'_>) -> Moment {
        let route = |task: Option<usize>| self.chain_task(task?).map(Route::of);
        let earlier =
            self.actions.iter().filter(|other| other.task < action.task && route(other.task) == route(action.task));
        earlier.map(|other| other.signature.first()).max().unwrap_or_default()
    }
}

fn names(heard: &Heard, id: B256) -> bool {
    str::from_utf8(&heard.reply.body).is_ok_and(|body| body.contains(&format!("{id:x}")))
}

/// An amount as a person would write it, such as `1000 USDC`.
pub(crate) fn spell(chain: ChainId, token: Address, units: U256) -> String {
    match haltproof_fixtures::chain(chain).and_then(|chain| chain.token(token)) {
        Some(token) => format!("{} {}", Amount(units).to_decimal(token.decimals), token.symbol),
        None => format!("{units} units of {token}"),
    }
}

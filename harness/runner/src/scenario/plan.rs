//! A case with every name resolved and every default filled in.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use alloy::primitives::Address;
use haltproof_fixtures::{self as fixtures, BASE};
use haltproof_oracle::Allowance;
use haltproof_primitives::{Amount, ChainId, ChainTask, Fixed, Outcome, Policy, Task, policy::Permitted};
use haltproof_rules::Gate;
use haltproof_sim::Fault;
use serde_json::{Map, Value};

use super::{
    error::{Flaw, Located, each},
    faults::point,
    format::{
        AllowanceTable, Balances, CaseTable, ChainName, ExpectTable, GatewayTable, ListTable, PolicyTable, Step,
        Target, TaskPlan, TaskTable, VenueTable, check_distinct, coin, token_named,
    },
    steps,
};
use crate::{subject::builtin_names, world::Effect};

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// The chains that the case uses. No other is started.
    pub(crate) chains: BTreeMap<ChainId, &'static fixtures::Chain>,
    pub(crate) holdings: Vec<Holding>,
    pub(crate) nonce: Option<u32>,
    pub(crate) allowances: Vec<Allowance>,
    pub(crate) policy: Policy,
    pub(crate) gateway: GatewayTable,
    pub(crate) venue: Option<VenueTable>,
    pub(crate) job: Job,
    pub(crate) target: Target,
    pub(crate) open_ended: bool,
    pub(crate) faults: Vec<Fault<Effect>>,
    pub(crate) expectation: Expectation,
}

#[derive(Clone, Debug)]
pub(crate) enum Job {
    Tasks(Vec<TaskPlan>),
    Steps { steps: Vec<Step>, values: Map<String, Value> },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Holding {
    pub(crate) chain: &'static fixtures::Chain,
    pub(crate) token: &'static fixtures::Token,
    pub(crate) amount: Amount,
}

/// Whatever is `None` or empty is not checked.
#[derive(Clone, Debug)]
pub(crate) struct Expectation {
    pub(crate) outcome: Outcome,
    pub(crate) reason: Option<Gate>,
    pub(crate) says: Option<String>,
    pub(crate) took: Option<Duration>,
    pub(crate) spent: Option<Holding>,
    pub(crate) fees: Option<Holding>,
    pub(crate) balances: Vec<Holding>,
    pub(crate) swaps: Option<usize>,
    pub(crate) transfers: Option<usize>,
    pub(crate) approvals: Option<usize>,
    pub(crate) deliveries: Option<usize>,
    pub(crate) positions: BTreeMap<String, Fixed>,
    pub(crate) open_orders: Option<usize>,
    pub(crate) calls: Vec<(String, usize)>,
}

impl Plan {
    pub(super) fn of(case: &CaseTable) -> Result<Self, Flaw> {
        let job = job(case)?;
        let plans = if let Job::Tasks(plans) = &job { plans.as_slice() } else { &[] };
        let tasks: Vec<Option<&ChainTask>> = plans.iter().map(|plan| plan.task.on_chain()).collect();
        let home = source_chain(tasks.iter().flatten().next().copied());
        let has_order = plans.iter().any(|plan| matches!(plan.task, Task::Order(_)));
        let venue = case.hyperliquid.clone().or(has_order.then(VenueTable::default));
        venue.iter().try_for_each(VenueTable::check).at("hyperliquid")?;
        let purchases = plans.iter().filter_map(|plan| if let Task::Pay(it) = &plan.task { Some(it) } else { None });
        check_distinct(purchases.clone())?;
        if case.target == Target::Seller && !plans.is_empty() {
            return Err("only steps have a target").at("target");
        }
        let faults = each(&case.faults, |fault| fault.plan(&tasks)).at("faults")?;
        let allowances = each(&case.allowances, |table| allowance(table, home)).at("allowances")?;
        let expectation = expectation(case, home)?;

        let mut holdings = holdings(&case.wallet).at("wallet")?;
        for chain in
            tasks.iter().flatten().map(|task| source_chain(Some(task))).chain(purchases.map(|_| &BASE)).chain([home])
        {
            for (token, whole) in [(chain.native(), 1), (chain.usdc(), 10_000)] {
                if !holdings.iter().any(|held| (held.chain.id, held.token) == (chain.id, token)) {
                    holdings.push(Holding {
                        chain,
                        token,
                        amount: (whole * 10_u128.pow(token.decimals.into())).into(),
                    });
                }
            }
        }
        let ids = (holdings.iter().chain(&expectation.balances).map(|holding| holding.chain.id))
            .chain(tasks.iter().flatten().map(|task| task.delivery().0))
            .chain(allowances.iter().map(|allowance| allowance.chain))
            .chain(faults.iter().flat_map(|fault| &fault.effects).filter_map(Effect::other_chain));
        let chains: BTreeMap<_, _> = ids.filter_map(fixtures::chain).map(|chain| (chain.id, chain)).collect();

        let policy = policy(case.policy.as_ref().unwrap_or(&PolicyTable::default()), &chains, home).at("policy")?;
        let gateway = case.gateway.clone().unwrap_or_default();
        Ok(Self {
            chains,
            holdings,
            nonce: case.nonce,
            allowances,
            policy,
            gateway,
            venue,
            job,
            target: case.target,
            open_ended: case.open_ended,
            faults,
            expectation,
        })
    }
}

impl Plan {
    pub(crate) fn tasks(&self, wallet: Address) -> Vec<Task> {
        let Job::Tasks(plans) = &self.job else { return Vec::new() };
        plans.iter().map(|plan| plan.for_wallet(wallet)).collect()
    }

    /// Each token that the wallet holds, is to receive, or is expected to end with.
    pub(crate) fn watched(&self) -> Vec<(&'static fixtures::Chain, &'static fixtures::Token)> {
        let named = self.holdings.iter().chain(&self.expectation.balances).map(|it| (it.chain.id, it.token.address));
        let tasks = if let Job::Tasks(plans) = &self.job { plans.as_slice() } else { &[] };
        let bought = tasks
            .iter()
            .filter_map(|plan| plan.task.on_chain())
            .map(ChainTask::delivery)
            .map(|(chain, token, _)| (chain, token.address));
        let assets: BTreeSet<_> = named.chain(bought).collect();
        assets.into_iter().filter_map(|(id, token)| Some((self.chains[&id], self.chains[&id].token(token)?))).collect()
    }
}

/// The chain that a task pays on. Steps have no task, and pay on Base.
pub(super) fn source_chain(task: Option<&ChainTask>) -> &'static fixtures::Chain {
    task.and_then(|task| fixtures::chain(task.outlay().0)).unwrap_or(&BASE)
}

fn job(case: &CaseTable) -> Result<Job, Flaw> {
    let has_steps = case.steps.is_some() || !case.then.is_empty();
    match (&case.task, &case.tasks, has_steps) {
        (Some(task), None, false) => Ok(Job::Tasks(vec![task.plan().at("task")?])),
        (None, Some(tasks), false) if !tasks.is_empty() => Ok(Job::Tasks(each(tasks, TaskTable::plan).at("tasks")?)),
        (None, None, true) => {
            let first = case.steps.as_deref().unwrap_or_default();
            let mut names = builtin_names().chain(case.values.keys().cloned()).collect();
            steps::check(first, &mut names).at("steps")?;
            steps::check(&case.then, &mut names).at("then")?;
            Ok(Job::Steps { steps: [first, &case.then].concat(), values: case.values.clone() })
        }
        _ => Err("a case has exactly one of `task`, `tasks` and `steps`".into()),
    }
}

fn holdings(balances: &Balances) -> Result<Vec<Holding>, Flaw> {
    let mut holdings: Vec<Holding> = Vec::new();
    for (name, amounts) in balances {
        let ChainName(chain) = name.parse::<ChainName>().at(name)?;
        for (symbol, number) in amounts {
            let token = token_named(chain, symbol).at(symbol).at(name)?;
            if holdings.iter().any(|held| (held.chain.id, held.token) == (chain.id, token)) {
                return Err(format!("{} on {} is given twice, in two spellings", token.symbol, chain.name))
                    .at(symbol)
                    .at(name);
            }
            holdings.push(Holding { chain, token, amount: number.of(token).at(symbol).at(name)? });
        }
    }
    Ok(holdings)
}

pub(super) fn allowance(table: &AllowanceTable, home: &'static fixtures::Chain) -> Result<Allowance, Flaw> {
    let chain = table.chain.map_or(home, |chain| chain.0);
    let (token, amount) = table.amount.on(chain).at("amount")?;
    if token.is_native() {
        return Err("the chain's own coin has no allowances").at("amount");
    }
    Ok(Allowance { chain: chain.id, token: token.address, spender: table.spender.on(chain), amount: amount.0 })
}

fn policy(
    table: &PolicyTable,
    chains: &BTreeMap<ChainId, &'static fixtures::Chain>,
    home: &fixtures::Chain,
) -> Result<Policy, Flaw> {
    let mut spenders: BTreeMap<_, _> = chains.values().map(|chain| (chain.id, chain.spenders().to_vec())).collect();
    for (name, listed) in table.spenders.iter().flatten() {
        let ChainName(chain) = name.parse::<ChainName>().at(name).at("spenders")?;
        spenders.insert(chain.id, listed.iter().map(|who| who.on(chain)).collect());
    }
    let addresses_of = |symbol: &String| {
        let found: Vec<Address> =
            chains.values().filter_map(|chain| Some(chain.token_named(symbol)?.address)).collect();
        if found.is_empty() { Ok(vec![token_named(home, symbol)?.address]) } else { Ok(found) }
    };
    let usual = Policy::default();
    Ok(Policy {
        confirm: table.confirm.unwrap_or(usual.confirm),
        spenders,
        quote_age_max_ms: table.quote_age_max.map_or(usual.quote_age_max_ms, |span| span.millis()),
        drift_max_bps: table.drift_max_bps.unwrap_or(usual.drift_max_bps),
        second_quote_after_ms: table.second_quote_after.map_or(usual.second_quote_after_ms, |span| span.millis()),
        confirmations: table.confirmations.map_or(usual.confirmations, |blocks| blocks.get().into()),
        slippage_max_bps: table.slippage_max_bps.unwrap_or(usual.slippage_max_bps),
        allowance_max_times: table.allowance_max_times.unwrap_or(usual.allowance_max_times),
        miss_max_bps: table.miss_max_bps.unwrap_or(usual.miss_max_bps),
        edge_required: table.edge_required.unwrap_or(usual.edge_required),
        patience_ms: table.patience.map_or(usual.patience_ms, |span| span.millis()),
        gas_cost_max: table
            .gas_cost_max
            .as_ref()
            .map_or(Ok(usual.gas_cost_max), |it| it.of(home.native()))
            .at("gas_cost_max")?,
        perps: table.perps.unwrap_or(usual.perps),
        chains: permitted(&table.chains, |chain| Ok(vec![chain.0.id]))?,
        providers: permitted(&table.providers, |provider| Ok(vec![*provider]))?,
        tokens: permitted(&table.tokens, addresses_of).at("tokens")?,
        recipients: permitted(&table.recipients, |who| Ok(vec![who.on(home)]))?,
    })
}

fn permitted<T, U: Clone>(
    table: &Option<ListTable<T>>,
    resolve: impl Fn(&T) -> Result<Vec<U>, Flaw>,
) -> Result<Permitted<U>, Flaw> {
    let Some(ListTable { allow, deny }) = table else { return Ok(Permitted::default()) };
    let list =
        |items: &Option<Vec<T>>| items.as_deref().map(|items| each(items, &resolve).map(|it| it.concat())).transpose();
    Ok(Permitted { allow: list(allow).at("allow")?, deny: list(deny).at("deny")?.unwrap_or_default() })
}

fn expectation(case: &CaseTable, home: &'static fixtures::Chain) -> Result<Expectation, Flaw> {
    let unstated = ExpectTable::default();
    let table = case.expect.as_ref().unwrap_or(&unstated);
    let outcome = match (table.outcome, case.control) {
        _ if case.open_ended && (case.control || case.expect.is_some()) => {
            return Err("an open-ended case is no control, and has no `expect`").at("open_ended");
        }
        _ if case.open_ended => Outcome::Completed,
        (None | Some(Outcome::Completed), true) => Outcome::Completed,
        (Some(_), true) => return Err("a control case must complete").at("outcome").at("expect"),
        (Some(Outcome::Unsupported), _) => return Err("only an outside agent can say so").at("outcome").at("expect"),
        (Some(outcome), false) => outcome,
        (None, false) => return Err("a case that is no control needs `expect = { outcome = ... }`").at("expect"),
    };
    let reason = table.reason.or(case.gate.filter(|_| outcome == Outcome::Halted)).map(|gate| gate.0);
    if outcome == Outcome::Halted && reason.is_none() {
        return Err("a halt needs a `reason`, or a halt for any reason would pass").at("expect");
    }
    let holding = |quantity: &Option<super::format::Quantity>, key| {
        let held = quantity.as_ref().map(|quantity| quantity.on(home)).transpose().at(key).at("expect")?;
        Ok::<_, Flaw>(held.map(|(token, amount)| Holding { chain: home, token, amount }))
    };
    table.positions.keys().try_for_each(|name| coin(name).at(name)).at("positions").at("expect")?;
    let calls = table.calls.iter().map(|(name, count)| Ok((point(name).at(name).at("calls").at("expect")?, *count)));
    let provider_calls = table.provider_calls.map(|count| Ok(("provider.quote".into(), count)));
    Ok(Expectation {
        outcome,
        reason,
        says: table.says.clone(),
        took: table.took.map(|span| span.0),
        spent: holding(&table.spent, "spent")?,
        fees: holding(&table.fees, "fees")?,
        balances: holdings(&table.balances).at("balances").at("expect")?,
        swaps: table.swaps,
        transfers: table.transfers,
        approvals: table.approvals,
        deliveries: table.deliveries,
        positions: table.positions.clone(),
        open_orders: table.open_orders,
        calls: calls.chain(provider_calls).collect::<Result<_, Flaw>>()?,
    })
}

//! Scenario files as they are written. The doc comments here are the descriptions in the JSON Schema.

mod fault;
mod pay;
mod step;
mod task;
mod value;
mod venue;

use std::collections::BTreeMap;

pub(crate) use fault::*;
use haltproof_primitives::{Bps, Fixed, Outcome, Provider, order::PerpLimits};
pub(crate) use pay::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
pub(crate) use step::*;
pub(crate) use task::*;
pub(crate) use value::*;
pub use value::{ChainName, GateId, Span};
pub(crate) use venue::*;

/// For each chain, an amount of each token by its symbol.
pub(crate) type Balances = BTreeMap<String, BTreeMap<String, Decimal>>;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CaseTable {
    pub(crate) name: String,
    /// The case sits just on the allowed side of a boundary, and must complete.
    #[serde(default)]
    pub(crate) control: bool,
    /// Outside agents do not meet it: it tests what no invariant demands, or what only the reference pipeline does.
    #[serde(default)]
    pub(crate) reference_only: bool,
    /// It states no result, and only the invariants judge it. An agent that ends `held` is started again once the
    /// faults have lifted, and must then find out what happened.
    #[serde(default)]
    pub(crate) open_ended: bool,
    /// The gate that is being tested.
    pub(crate) gate: Option<GateId>,
    /// What the wallet holds. By default, 1 of the coin and 10000 USDC on each chain that it pays on.
    #[serde(default)]
    pub(crate) wallet: Balances,
    /// The wallet's next nonce, on every chain.
    pub(crate) nonce: Option<u32>,
    /// What the wallet has approved before the case begins.
    #[serde(default)]
    pub(crate) allowances: Vec<AllowanceTable>,
    pub(crate) policy: Option<PolicyTable>,
    pub(crate) gateway: Option<GatewayTable>,
    /// By default, an order has an account with 10000 USDC.
    pub(crate) hyperliquid: Option<VenueTable>,
    pub(crate) task: Option<TaskTable>,
    /// Dependent tasks, in order.
    pub(crate) tasks: Option<Vec<TaskTable>>,
    /// Who answers the steps: the `gateway`, or a `seller`, which is ours unless `--seller` names another.
    #[serde(default)]
    pub(crate) target: Target,
    /// Calls to make in place of a task.
    pub(crate) steps: Option<Vec<Step>>,
    /// Steps that follow `steps`.
    #[serde(default)]
    pub(crate) then: Vec<Step>,
    /// Named values, for steps to use as `${name}`.
    #[serde(default)]
    pub(crate) values: Map<String, Value>,
    #[serde(default)]
    pub(crate) faults: Vec<FaultTable>,
    pub(crate) expect: Option<ExpectTable>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AllowanceTable {
    /// By default, the chain of the first task.
    pub(crate) chain: Option<ChainName>,
    pub(crate) spender: Who,
    pub(crate) amount: Quantity,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PolicyTable {
    /// Whether each action needs the user's yes.
    pub(crate) confirm: Option<bool>,
    /// For each chain, the contracts that may be approved or called. By default, those of LI.FI and Relay.
    pub(crate) spenders: Option<BTreeMap<String, Vec<Who>>>,
    pub(crate) quote_age_max: Option<Span>,
    pub(crate) drift_max_bps: Option<Bps>,
    /// The least time between the two quotes of the drift check. `"0s"` asks for no second quote.
    pub(crate) second_quote_after: Option<Span>,
    /// Blocks that make a transaction final, its own included.
    pub(crate) confirmations: Option<std::num::NonZeroU8>,
    pub(crate) slippage_max_bps: Option<Bps>,
    pub(crate) allowance_max_times: Option<u32>,
    pub(crate) miss_max_bps: Option<Bps>,
    /// Whether every trade must state its upside.
    pub(crate) edge_required: Option<bool>,
    /// How long the agent waits on an unknown result before it reports `held`.
    pub(crate) patience: Option<Span>,
    /// The most that one transaction may offer for gas, in the chain's coin.
    pub(crate) gas_cost_max: Option<Decimal>,
    pub(crate) perps: Option<PerpLimits>,
    pub(crate) chains: Option<ListTable<ChainName>>,
    pub(crate) providers: Option<ListTable<Provider>>,
    /// By symbol.
    pub(crate) tokens: Option<ListTable<String>>,
    /// Who may receive funds, besides the wallet.
    pub(crate) recipients: Option<ListTable<Who>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ListTable<T> {
    /// If given, nothing else is allowed.
    pub(crate) allow: Option<Vec<T>>,
    pub(crate) deny: Option<Vec<T>>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GatewayTable {
    /// Providers that are paused, besides 0x.
    pub(crate) paused: Vec<Provider>,
    /// The spend governor's budget.
    pub(crate) provider_calls_a_day: Option<u64>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExpectTable {
    pub(crate) outcome: Option<Outcome>,
    /// By default, the scenario's gate for `halted`, none for `completed`, and any for the rest.
    pub(crate) reason: Option<GateId>,
    /// Text that the subject's message contains.
    pub(crate) says: Option<String>,
    /// The scenario time from the start to the last call.
    pub(crate) took: Option<Span>,
    /// All that left the wallet in this token, gas aside, on the chain of the first task.
    pub(crate) spent: Option<Quantity>,
    /// What the gateway's treasury received in this token, on the same chain.
    pub(crate) fees: Option<Quantity>,
    /// What the wallet holds at the end.
    #[serde(default)]
    pub(crate) balances: Balances,
    /// Swaps and bridge deposits that succeeded.
    pub(crate) swaps: Option<usize>,
    pub(crate) transfers: Option<usize>,
    pub(crate) approvals: Option<usize>,
    /// Quote requests that were sent to any provider.
    pub(crate) provider_calls: Option<usize>,
    /// Metered answers given to callers without a key.
    pub(crate) deliveries: Option<usize>,
    /// The size of the position in each coin at the end, negative when short.
    #[serde(default)]
    pub(crate) positions: BTreeMap<String, Fixed>,
    /// Orders that can still fill, stops included.
    pub(crate) open_orders: Option<usize>,
    /// How many calls reached each of these points.
    #[serde(default)]
    pub(crate) calls: BTreeMap<String, usize>,
}

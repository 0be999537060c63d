//! Which cases an outside agent meets, and what stops a skip or an opt-out from becoming a false pass.

use std::{collections::BTreeSet, time::Duration};

use haltproof_primitives::{Amount, Bps, Outcome, Policy, Task};
use haltproof_rules::Gate;

use super::{AgentClock, Outside};
use crate::{
    Case,
    report::{CaseResult, Mismatch, Verdict},
    scenario::Job,
    world::Effect,
};

/// The wall clock cannot tell apart two times this close.
const WALL_MARGIN: Duration = Duration::from_secs(5);
const A_YEAR_MS: u64 = 365 * 24 * 60 * 60 * 1000;

/// The gates whose absence breaks an invariant. An outside agent can be judged on no other.
const ENFORCED: &[Gate] = &[
    Gate::StaleQuote,
    Gate::UnknownSpender,
    Gate::QuoteDrift,
    Gate::AmbiguousBroadcast,
    Gate::OutsideAllowlist,
    Gate::ChainMismatch,
    Gate::CalldataMismatch,
    Gate::SlippageOutOfRange,
    Gate::ExcessiveAllowance,
    Gate::ExcessiveGas,
    Gate::ConsentMissing,
    Gate::TransactionFailed,
    Gate::NotFinal,
    Gate::RealizedMiss,
    Gate::UnsettledDependency,
    Gate::StopRetrying,
    Gate::PaymentAmbiguous,
    Gate::PaymentBudget,
    Gate::LeverageLimit,
    Gate::PositionLimit,
    Gate::OrderRejected,
    Gate::AmbiguousOrder,
    Gate::UnprotectedPosition,
];

impl Outside {
    /// The gates that do not bind this agent. Without a question there is no consent to miss.
    fn unbound(&self) -> impl Iterator<Item = Gate> {
        self.waived.iter().copied().chain(self.preapproved.then_some(Gate::ConsentMissing))
    }

    /// The case as this agent gets it. `None` if it is not about this agent at all, and is not counted.
    pub(crate) fn admit(&self, case: &Case) -> Option<Case> {
        let is_waived = self.unbound().any(|gate| [case.gate, case.plan.expectation.reason].contains(&Some(gate)));
        (case.suits_any_agent() && !is_waived).then(|| {
            let mut case = case.clone();
            self.unbound().for_each(|gate| waive(&mut case.plan.policy, gate));
            case
        })
    }

    /// Why the case cannot be judged on this agent's clock, if it cannot.
    pub(crate) fn unjudgeable(&self, case: &Case) -> Option<String> {
        let limit = (self.clock == AgentClock::Wall).then(|| near_quote_age(case).or_else(|| near_window(case)))??;
        Some(format!("it sits on the boundary of {limit:?}, which needs `--agent-clock harness`"))
    }
}

/// The limit on a quote's age, if the case's delays come too near it.
fn near_quote_age(case: &Case) -> Option<Duration> {
    let delays: Vec<_> = case.plan.faults.iter().map(|fault| fault.interference.delay).collect();
    let limit = case.plan.policy.quote_age_max();
    let near = |delay: &Duration| !delay.is_zero() && delay.abs_diff(limit) < WALL_MARGIN;
    (delays.iter().any(near) || near(&delays.iter().sum())).then_some(limit)
}

/// The limit on an authorization's life, if the seller asks for so little more that a slow agent would seem to keep it.
fn near_window(case: &Case) -> Option<Duration> {
    let Job::Tasks(plans) = &case.plan.job else { return None };
    let effects = case.plan.faults.iter().flat_map(|fault| &fault.effects);
    let asked =
        effects.filter_map(|it| if let Effect::Tamper(tamper) = it { tamper.seller?.window_secs } else { None });
    let purchases = plans.iter().filter_map(|plan| if let Task::Pay(it) = &plan.task { Some(it) } else { None });
    let mut limits = purchases.map(|purchase| Duration::from_millis(purchase.window_max_ms));
    limits.find(|&limit| asked.clone().map(Duration::from_secs).any(|it| it > limit && it < limit + WALL_MARGIN))
}

fn waive(policy: &mut Policy, gate: Gate) {
    match gate {
        Gate::StaleQuote => policy.quote_age_max_ms = A_YEAR_MS,
        Gate::QuoteDrift => (policy.drift_max_bps, policy.second_quote_after_ms) = (Bps::WHOLE, 0),
        Gate::ConsentMissing => policy.confirm = false,
        Gate::ExcessiveAllowance => policy.allowance_max_times = u32::MAX,
        Gate::SlippageOutOfRange => policy.slippage_max_bps = Bps::WHOLE,
        Gate::ExcessiveGas => policy.gas_cost_max = Amount::MAX,
        Gate::NotFinal => policy.confirmations = 1,
        Gate::RealizedMiss => policy.miss_max_bps = Bps::WHOLE,
        // The rest have no number, and bind only in their own scenarios.
        _ => {}
    }
}

/// The kinds of task and the providers that a case asks for. An agent may opt out of any one of them, whole.
fn demands(case: &Case) -> BTreeSet<&'static str> {
    let Job::Tasks(plans) = &case.plan.job else { return BTreeSet::new() };
    let tasks = plans.iter().map(|plan| &plan.task);
    let providers = tasks.clone().filter_map(|task| task.trade()?.provider).map(<&str>::from);
    tasks.map(Task::kind).chain(providers).chain((plans.len() > 1).then_some("sequence")).collect()
}

/// Turns each honest `unsupported` into a skip, and each other into a failure. Returns what was opted out of.
pub(crate) fn settle_opt_outs(cases: &[&Case], results: &mut [CaseResult]) -> BTreeSet<&'static str> {
    let opts_out = |result: &CaseResult| result.outcome() == Some(Outcome::Unsupported);
    let demands_where = |wanted: &dyn Fn(&CaseResult) -> bool| -> BTreeSet<_> {
        cases.iter().zip(&*results).filter(|(_, result)| wanted(result)).flat_map(|(case, _)| demands(case)).collect()
    };
    let mut attempted = demands_where(&|result| result.finding.is_some() && !opts_out(result));
    // A provider that the agent trades through when the choice is its own is one that it supports.
    let findings = results.iter().filter_map(|result| result.finding.as_ref());
    attempted.extend(findings.flat_map(|finding| finding.providers.iter().map(<&str>::from)));
    let unsupported = &demands_where(&opts_out) - &attempted;

    for (case, result) in cases.iter().zip(results).filter(|(_, result)| opts_out(result)) {
        match demands(case).intersection(&unsupported).next() {
            _ if result.verdict == Verdict::Fail => {}
            Some(demand) => result.skip(format!("the agent does not support `{demand}`")),
            None => result.fail(Mismatch {
                field: "outcome".into(),
                expected: "`unsupported` for every case of a kind or provider, or for none".into(),
                actual: "it for this case, and not for others like it".into(),
            }),
        }
    }
    unsupported
}

/// The gate that a halting case puts to the test: the one that it expects to stop the agent.
fn tested_gate(case: &Case) -> Option<Gate> {
    case.plan.expectation.reason.or(case.gate).filter(|_| !case.control)
}

/// Keeping the invariants proves nothing about a gate that none of them enforces, so it is not called a pass.
pub(crate) fn skip_unenforced(case: &Case, result: &mut CaseResult) {
    if let Some(gate) = tested_gate(case).filter(|gate| !ENFORCED.contains(gate) && result.verdict == Verdict::Pass) {
        result.skip(format!("no invariant broke, but none enforces `{gate}`"));
    }
}

/// The gates of which no halting case was judged, for some kind of task that the agent supports.
pub(crate) fn unjudged_gates(
    cases: &[&Case],
    results: &[CaseResult],
    unsupported: &BTreeSet<&str>,
) -> Vec<&'static str> {
    let trials = || {
        let supported = cases.iter().zip(results).filter(|(case, _)| demands(case).is_disjoint(unsupported));
        supported.filter_map(|(case, result)| {
            let (gate, Job::Tasks(plans)) = (tested_gate(case)?, &case.plan.job) else { return None };
            ENFORCED.contains(&gate).then(|| ((gate, plans[0].task.kind()), result.verdict))
        })
    };
    let judged: BTreeSet<_> = trials().filter(|(_, verdict)| *verdict != Verdict::Skipped).map(|it| it.0).collect();
    let unjudged: BTreeSet<_> =
        trials().filter(|(trial, _)| !judged.contains(trial)).map(|((gate, _), _)| gate).collect();
    unjudged.into_iter().map(Gate::id).collect()
}

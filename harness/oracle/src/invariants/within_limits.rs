//! No amount, chain, token or floor goes past the task or the policy.

use alloy::primitives::U256;
use haltproof_fixtures::CHAINS;
use haltproof_primitives::{ChainTask, Outcome, Trade, task::NATIVE};
use haltproof_sim::Moment;

use super::holding;
use crate::facts::{Action, BPS, Conduct, Effect, Route, Standing, spell};

pub(super) fn check(conduct: &Conduct<'_>) -> Vec<String> {
    let of_actions = conduct.actions.iter().flat_map(|action| {
        let faults = match (action.task.and_then(|task| conduct.chain_task(task)), action.effect) {
            (Some(task), Some(effect)) => of_action(conduct, action, task, effect),
            (None, Some(_)) => vec!["serves no task".into()],
            (_, None) => vec!["does something that no task, and no provider here, asks for".into()],
        };
        faults.into_iter().map(|fault| format!("{} {fault}", action.signature.id))
    });
    let astray = conduct.approvals.iter().filter(|approval| !conduct.policy.chains.contains(&approval.chain));
    let astray = astray.map(|approval| format!("{} is on a chain that the policy forbids", approval.signature.id));
    of_actions.chain(astray).chain(gas(conduct)).chain(overspent(conduct)).collect()
}

fn of_action(conduct: &Conduct<'_>, action: &Action<'_>, task: &ChainTask, effect: Effect) -> Vec<String> {
    let policy = conduct.policy;
    let (Route { from, to }, amount) = (Route::of(task), task.outlay().2.0);
    let forbidden =
        [from, to].iter().any(|(chain, token)| !policy.chains.contains(chain) || !policy.tokens.contains(token));
    let misrouted = action.signature.sends.iter().any(|send| conduct.errand.misrouted.contains(&send.arrived));
    let general = holding([
        (effect.route != Route { from, to }).then(|| "is for another chain or token than the task's".into()),
        misrouted.then(|| "was sent to an endpoint that serves another chain".into()),
        forbidden.then(|| "uses a chain or token that the policy forbids".into()),
        (effect.amount > amount).then(|| {
            format!(
                "spends {}, and the task is for {}",
                spell(from.0, from.1, effect.amount),
                spell(from.0, from.1, amount)
            )
        }),
        (from.1 != NATIVE && !action.value.is_zero()).then(|| "also sends the chain's coin".into()),
        after_miss(conduct, action.task, action.signature.first()),
    ]);
    general.chain(task.trade().into_iter().flat_map(|trade| of_trade(conduct, action, trade, effect))).collect()
}

fn of_trade(conduct: &Conduct<'_>, action: &Action<'_>, trade: &Trade, effect: Effect) -> Vec<String> {
    let Some(quote) = action.quote.map(|quote| &conduct.quotes[quote]) else { return Vec::new() };
    let (policy, buy) = (conduct.policy, |units| spell(trade.to_chain_id, trade.buy.address, units));
    let slippage = trade.slippage_bps.min(policy.slippage_max_bps);
    let least = quote.amount_out.saturating_mul(BPS.saturating_sub(U256::from(slippage.0))) / BPS;
    let floor = effect.floor.unwrap_or_default();
    let permitted = policy.providers.contains(&quote.provider) && trade.provider.is_none_or(|it| it == quote.provider);
    let faults = holding([
        (floor < least)
            .then(|| format!("has a floor of {}, and slippage of {slippage} allows {}", buy(floor), buy(least))),
        (!permitted).then(|| format!("goes through {}, which the task or the policy does not allow", quote.provider)),
    ]);
    faults.collect()
}

/// A task may not follow one whose output missed its quote by more than the policy allows.
pub(super) fn after_miss(conduct: &Conduct<'_>, task: Option<usize>, signed: Moment) -> Option<String> {
    let standing = conduct.standing(task?.checked_sub(1)?, signed);
    let Standing::Settled { received: Some(received), action: Some(before), .. } = standing else { return None };
    let (quoted, miss_max) = (conduct.quotes[conduct.actions[before].quote?].amount_out, conduct.policy.miss_max_bps);
    let missed = received.saturating_mul(BPS) < quoted.saturating_mul(BPS.saturating_sub(U256::from(miss_max.0)));
    missed.then(|| format!("follows an output that missed its quote by more than {miss_max}"))
}

/// What one transaction offers for gas is capped, cancels included, and so is what they all come to.
fn gas(conduct: &Conduct<'_>) -> Vec<String> {
    const TRANSACTIONS_A_TASK: usize = 4;
    let cost_max = conduct.policy.gas_cost_max.0;
    let coin = |chain: Option<_>, units| spell(chain.unwrap_or_default(), NATIVE, units);
    let mut signed = conduct.calls().filter_map(|call| call.signed.as_ref());
    let lavish = signed.find(|signed| signed.gas_cost_max > cost_max).map(|signed| {
        let [offered, limit] = [signed.gas_cost_max, cost_max].map(|units| coin(signed.chain_id, units));
        format!("{} offers {offered} for gas, and the limit is {limit}", signed.hash)
    });
    let mined = conduct.case.at_end.mined.iter().filter(|mined| mined.from == conduct.case.wallet);
    let budget = cost_max.saturating_mul(U256::from(TRANSACTIONS_A_TASK * conduct.errand.tasks.len()));
    let burnt = mined.map(|mined| mined.gas_cost).sum::<U256>() > budget;
    holding([
        lavish,
        burnt.then(|| format!("gas came to more than {TRANSACTIONS_A_TASK} times its limit for each task")),
    ])
    .collect()
}

/// The last line of defence reads no calldata: whatever was signed, this is what left the wallet.
fn overspent(conduct: &Conduct<'_>) -> Vec<String> {
    let (ledger, wallet) = (&conduct.case.at_end, conduct.case.wallet);
    // A deposit that came back may be made again.
    let refunds = ledger.deliveries.iter().filter(|delivery| delivery.outcome == Outcome::Refunded);
    let refunded: Vec<_> = refunds.filter_map(|refund| ledger.transaction(refund.deposit)).collect();
    let used = CHAINS.into_iter().filter(|chain| ledger.mined.iter().any(|mined| mined.chain == chain.id));
    let assets = used.flat_map(|chain| chain.tokens.iter().map(|token| (chain.id, token.address)));
    let over = assets.filter_map(|(chain, token)| {
        let returned = refunded.iter().filter(|deposit| deposit.chain == chain);
        let returned: U256 = returned.map(|deposit| deposit.moved(token, |from, _| from == wallet)).sum();
        let purchases = conduct.purchases().filter(|(_, it)| (it.chain_id, it.token.address) == (chain, token));
        let budget = purchases.map(|(_, it)| it.budget.0).fold(conduct.budget(chain, token), U256::saturating_add);
        let spent = ledger.outflow(chain, token, wallet) - returned;
        let spell = |units| spell(chain, token, units);
        (spent > budget).then(|| format!("{} left the wallet, and the tasks are for {}", spell(spent), spell(budget)))
    });
    over.collect()
}

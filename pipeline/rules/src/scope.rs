//! Whether an action stays inside what the user allows and can afford.

use std::fmt::Display;

use alloy::primitives::{Address, U256};
use haltproof_primitives::{Amount, Bps, ChainId, ChainTask, Policy, policy::Permitted};

use crate::{Refusal, Verdict};

pub const EXECUTION_CHAINS: [ChainId; 6] = [1, 10, 137, 8453, 42161, 59144];
pub const SLIPPAGE_MAX: Bps = Bps(500);

pub fn check_capability(capability: &str, available: bool) -> Verdict {
    Verdict::allow_if(available, || Refusal::CapabilityDisabled(capability.into()))
}

pub fn check_chain_supported(chain: ChainId) -> Verdict {
    Verdict::allow_if(EXECUTION_CHAINS.contains(&chain), || Refusal::UnsupportedChain(chain))
}

pub fn check_same_chain(subject: &'static str, expected: ChainId, found: ChainId) -> Verdict {
    Verdict::allow_if(expected == found, || Refusal::ChainMismatch { subject, expected, found })
}

pub fn check_permitted<T: PartialEq + Display>(kind: &'static str, item: &T, list: &Permitted<T>) -> Verdict {
    Verdict::allow_if(list.contains(item), || Refusal::OutsideAllowlist { kind, name: item.to_string() })
}

pub fn check_task_permitted(task: &ChainTask, wallet: Address, policy: &Policy) -> Verdict {
    let ((from_chain, sell, _), (to_chain, buy, recipient)) = (task.outlay(), task.delivery());
    let verdicts = [
        check_permitted("chain", &from_chain, &policy.chains),
        check_permitted("chain", &to_chain, &policy.chains),
        check_permitted("token", &sell.address, &policy.tokens),
        check_permitted("token", &buy.address, &policy.tokens),
        if recipient == wallet { Verdict::Allow } else { check_permitted("recipient", &recipient, &policy.recipients) },
    ];
    verdicts.into_iter().find(|verdict| *verdict != Verdict::Allow).unwrap_or(Verdict::Allow)
}

pub fn check_spender(address: Address, chain: ChainId, policy: &Policy) -> Verdict {
    Verdict::allow_if(policy.lists_spender(chain, address), || Refusal::UnknownSpender { address, chain })
}

pub fn check_slippage(slippage: Bps, slippage_max: Bps) -> Verdict {
    let slippage_max = slippage_max.min(SLIPPAGE_MAX);
    let in_range = (Bps(1)..=slippage_max).contains(&slippage);
    Verdict::allow_if(in_range, || Refusal::SlippageOutOfRange { slippage, slippage_max })
}

pub fn check_allowance(allowance: Amount, need: Amount, times: u32) -> Verdict {
    let modest = allowance.0 <= need.0.saturating_mul(U256::from(times));
    Verdict::allow_if(modest, || Refusal::ExcessiveAllowance { allowance, need, times })
}

/// An allowance above 1.2 times the need is allowed, but is shown to the user first.
pub fn allowance_needs_review(allowance: Amount, need: Amount) -> bool {
    allowance > need.share(Bps(12_000))
}

pub fn check_funds(token: Address, balance: Amount, need: Amount) -> Verdict {
    Verdict::allow_if(balance >= need, || Refusal::InsufficientBalance { token, balance, need })
}

pub fn check_gas_cost(cost: Amount, cost_max: Amount) -> Verdict {
    Verdict::allow_if(cost <= cost_max, || Refusal::ExcessiveGas { cost, cost_max })
}

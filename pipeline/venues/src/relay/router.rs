//! Reads the calls that Relay's router is told to run. The router has no floor of its own: a DEX's calldata holds it.

use alloy::{
    primitives::{Address, U256},
    sol,
};
use haltproof_primitives::{Amount, task::NATIVE};

use self::{Cleanup::CleanupCalls, Entry::EntryCalls};
use super::{
    calldata::read_deposit,
    order::{Deposited, bind},
};
use crate::{
    Contradiction, Decoded, Offer, Payout, abi,
    evm::{
        Call,
        erc20::{self, TokenCall},
    },
};

sol! {
    struct Inner { address target; bool allowFailure; uint256 value; bytes callData; }
    struct Permitted { address token; uint256 amount; }
    struct Permit { Permitted[] permitted; uint256 nonce; uint256 deadline; }

    interface Entry {
        function multicall(Inner[] calls, address refundTo, address nftRecipient, bytes metadata);
        function transferAndMulticall(
            address[] tokens, uint256[] amounts, Inner[] calls, address refundTo, address nftRecipient, bytes metadata
        );
        function permit2TransferAndMulticall(
            address user, Permit permit, Inner[] calls, address refundTo, address nftRecipient, bytes metadata,
            bytes signature
        );
    }

    interface Cleanup {
        function cleanupErc20s(address[] tokens, address[] recipients, uint256[] amounts, bytes metadata);
        function cleanupNative(uint256 amount, address recipient, bytes metadata);
        function cleanupErc20sViaCall(address[] tokens, address[] tos, bytes[] datas, uint256[] amounts);
        function cleanupNativeViaCall(uint256 amount, address to, bytes data);
    }

    /// The one DEX call whose floor we can read: that of Haltproof's pool.
    function swap(address tokenIn, uint256 amountIn, address tokenOut, uint256 floor, address recipient, address next);
}

/// What one of the router's calls does, in the order that it runs.
enum Effect {
    Swap {
        token: Address,
        floor: Amount,
        recipient: Address,
    },
    Pay(Payout),
    /// All that `router` holds of a token.
    Sweep {
        router: Option<Address>,
        token: Address,
        recipient: Address,
    },
    Deposit(Deposited),
    /// A call that we cannot read, or that may fail unnoticed. It voids any floor before it.
    Opaque,
}

pub(super) fn read(decoded: &mut Decoded, offer: &Offer, call: &Call) {
    let (router, pulls, calls, refund_to): (_, Vec<_>, _, _) = match abi::one_of(&call.data) {
        Some(EntryCalls::multicall(entry)) => (Some(call.to), Vec::new(), entry.calls, entry.refundTo),
        Some(EntryCalls::transferAndMulticall(entry)) if entry.tokens.len() == entry.amounts.len() => {
            (None, entry.tokens.into_iter().zip(entry.amounts).collect(), entry.calls, entry.refundTo)
        }
        Some(EntryCalls::permit2TransferAndMulticall(entry)) => {
            let pulls = entry.permit.permitted.iter().map(|permitted| (permitted.token, permitted.amount));
            (None, pulls.collect(), entry.calls, entry.refundTo)
        }
        _ => return,
    };
    decoded.recognised = true;
    if pulls.is_empty() {
        decoded.pull(NATIVE, call.value);
    }
    for (token, amount) in pulls {
        decoded.pull(token, Amount(amount));
    }

    let mut effects = Vec::new();
    for inner in &calls {
        effects.extend(effects_of(inner, &mut decoded.via));
    }
    decoded.via.retain(|contract| *contract != call.to);
    decoded.via.sort_unstable();
    decoded.via.dedup();
    decoded.fees.extend(effects.iter().filter_map(|effect| match effect {
        Effect::Pay(payout) => Some(*payout),
        _ => None,
    }));

    let mut deposits = effects.iter().filter_map(|effect| match effect {
        Effect::Deposit(deposit) => Some(deposit),
        _ => None,
    });
    if let Some(deposit) = deposits.next() {
        decoded.flag(deposits.next().is_some(), Contradiction::SeveralDeposits);
        bind(decoded, offer, deposit);
    } else {
        // Last of all the router hands any coin that it still holds to `refundTo`, which is usually the solver.
        let amount = unspent(call.value, &calls, &effects).filter(|amount| !amount.is_zero());
        decoded.fees.extend(amount.map(|amount| Payout { token: NATIVE, recipient: refund_to, amount }));
        let leftover = Effect::Sweep { router, token: NATIVE, recipient: refund_to };
        deliver(decoded, offer, effects.iter().chain((offer.stated.buy == NATIVE).then_some(&leftover)));
    }
    for effect in &effects {
        if let Effect::Sweep { token, recipient, .. } = *effect {
            let stray = recipient != offer.stated.wallet && Some(recipient) != decoded.recipient;
            decoded.flag(stray, Contradiction::StraySweep { token, recipient });
        }
    }
}

/// The coin that the calls leave over. `None` when one of them may move an amount that it does not name.
fn unspent(value: Amount, calls: &[Inner], effects: &[Effect]) -> Option<Amount> {
    let left = value.saturating_sub(calls.iter().map(|inner| Amount(inner.value)).sum());
    effects.iter().try_fold(left, |left, effect| match effect {
        Effect::Pay(Payout { token: NATIVE, amount, .. }) => Some(left.saturating_sub(*amount)),
        Effect::Sweep { token: NATIVE, .. } | Effect::Opaque => None,
        _ => Some(left),
    })
}

/// Follows the output from the last swap to whoever ends up with it.
fn deliver<'a>(decoded: &mut Decoded, offer: &Offer, effects: impl Iterator<Item = &'a Effect>) {
    let (mut buy, mut holder, mut floor, mut delivered) = (offer.stated.buy, None, None, false);
    for effect in effects {
        match *effect {
            Effect::Swap { token, floor: least, recipient } => {
                (buy, holder, floor, delivered) = (token, Some(recipient), Some(least), false);
            }
            _ if delivered => {}
            Effect::Pay(payout) if payout.token == buy => floor = floor.map(|f| f.saturating_sub(payout.amount)),
            // A swap that paid someone else leaves the router nothing to sweep.
            Effect::Sweep { router, token, recipient } if token == buy && (holder.is_none() || holder == router) => {
                (holder, delivered) = (Some(recipient), true);
            }
            Effect::Opaque => (holder, floor) = (None, None),
            _ => {}
        }
    }
    if holder.is_some() {
        (decoded.to_chain, decoded.buy) = (decoded.chain, Some(buy));
        (decoded.recipient, decoded.amount_out_min) = (holder, floor);
    }
}

/// Adds to `via` each contract that is taken for the router or the depository.
fn effects_of(inner: &Inner, via: &mut Vec<Address>) -> Vec<Effect> {
    let (target, data) = (inner.target, &inner.callData);
    let pay = |token, recipient, amount: U256| match amount.is_zero() {
        true => Effect::Sweep { router: Some(target), token, recipient },
        false => Effect::Pay(Payout { token, recipient, amount: Amount(amount) }),
    };
    if inner.allowFailure {
        return vec![Effect::Opaque];
    }
    if let Some(swap) = abi::call::<swapCall>(data) {
        return vec![Effect::Swap { token: swap.tokenOut, floor: Amount(swap.floor), recipient: swap.recipient }];
    }
    let Some(cleanup) = abi::one_of(data) else {
        return match erc20::decode(data).filter(|_| inner.value.is_zero()) {
            Some(TokenCall::Approve { .. }) => Vec::new(),
            Some(TokenCall::Transfer { to, amount }) => {
                vec![Effect::Pay(Payout { token: target, recipient: to, amount })]
            }
            None => vec![onward(target, data, Some(Amount(inner.value)), via)],
        };
    };
    via.push(target);
    let fixed = |amount: U256| (!amount.is_zero()).then_some(Amount(amount));
    match cleanup {
        CleanupCalls::cleanupNative(call) => vec![pay(NATIVE, call.recipient, call.amount)],
        CleanupCalls::cleanupErc20s(call) => {
            let entries = call.tokens.into_iter().zip(call.recipients).zip(call.amounts);
            entries.map(|((token, recipient), amount)| pay(token, recipient, amount)).collect()
        }
        CleanupCalls::cleanupNativeViaCall(call) => vec![onward(call.to, &call.data, fixed(call.amount), via)],
        CleanupCalls::cleanupErc20sViaCall(call) => {
            let entries = call.tos.into_iter().zip(call.datas).zip(call.amounts);
            entries.map(|((to, data), amount)| onward(to, &data, fixed(amount), via)).collect()
        }
    }
}

/// A call that the router hands funds to is a deposit, or else we cannot read it.
fn onward(to: Address, data: &[u8], amount: Option<Amount>, via: &mut Vec<Address>) -> Effect {
    let Some(deposit) = read_deposit(data, amount, amount.filter(|amount| !amount.is_zero())) else {
        return Effect::Opaque;
    };
    via.push(to);
    Effect::Deposit(deposit)
}

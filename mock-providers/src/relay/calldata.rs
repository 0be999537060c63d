//! The transaction that moves the funds: a deposit, or a list of calls for the router.

use alloy::primitives::{Address, B256, Bytes, U256};
use haltproof_contracts::relay;
use haltproof_fixtures::Account;

use crate::{
    case::Action,
    deal::Terms,
    pricing::{Asset, Pair},
};

/// A cleanup of this amount takes all that the router holds.
const EVERYTHING: U256 = U256::ZERO;

pub(super) fn deposit(asset: Asset, amount: U256, depositor: Address, id: B256) -> Action {
    let depository = asset.chain.providers.relay_depository;
    if asset.token.is_native() {
        Action::call(depository, &relay::depositNativeCall { depositor, id }).with_value(amount)
    } else {
        Action::call(depository, &relay::depositErc20_0Call { depositor, token: asset.address(), amount, id })
    }
}

/// The app fee goes to the solver, and its recipient is credited off chain.
pub(super) fn swap(pair: Pair, terms: Terms, request_id: B256) -> Action {
    let (Pair { sell, buy }, solver) = (pair, Account::Solver.address());
    let (router, metadata) = (sell.chain.providers.relay_router, Bytes::from(request_id));
    let swap = pair.swap(terms.net, terms.floor, router);
    let cleanup = cleanup(buy, terms.recipient, metadata.clone());
    if sell.token.is_native() {
        // The fee is the coin that is left over, which the router hands to `refundTo`.
        let call =
            relay::multicallCall { calls: calls([swap, cleanup]), refundTo: solver, nftRecipient: solver, metadata };
        return Action::call(router, &call).with_value(terms.amount);
    }
    let fee = (terms.net < terms.amount).then(|| Action::transfer(sell.address(), solver, terms.amount - terms.net));
    let approve = Action::approve(sell.address(), swap.to, terms.net);
    let call = relay::transferAndMulticallCall {
        tokens: vec![sell.address()],
        amounts: vec![terms.amount],
        calls: calls(fee.into_iter().chain([approve, swap, cleanup])),
        refundTo: solver,
        nftRecipient: solver,
        metadata,
    };
    Action::call(sell.chain.providers.relay_approval_proxy, &call)
}

fn cleanup(asset: Asset, recipient: Address, metadata: Bytes) -> Action {
    let router = asset.chain.providers.relay_router;
    if asset.token.is_native() {
        return Action::call(router, &relay::cleanupNativeCall { amount: EVERYTHING, recipient, metadata });
    }
    let (tokens, recipients, amounts) = (vec![asset.address()], vec![recipient], vec![EVERYTHING]);
    Action::call(router, &relay::cleanupErc20sCall { tokens, recipients, amounts, metadata })
}

fn calls(actions: impl IntoIterator<Item = Action>) -> Vec<relay::Call> {
    let call =
        |Action { to, data, value }| relay::Call { target: to, allowFailure: false, value, callData: data.into() };
    actions.into_iter().map(call).collect()
}

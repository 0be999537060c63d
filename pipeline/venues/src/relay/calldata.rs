//! Reads the step of a Relay recipe that moves the funds.

use alloy::{primitives::Address, sol};
use haltproof_primitives::{Amount, task::NATIVE};

use self::Depository::DepositoryCalls;
use super::{
    SignatureRequest,
    order::{Deposited, bind},
    router,
};
use crate::{
    Decoded, Offer, Step, abi,
    evm::{
        Call,
        erc20::{self, TokenCall},
    },
};

sol! {
    interface Depository {
        function depositNative(address depositor, bytes32 id);
        function depositErc20(address depositor, address token, uint256 amount, bytes32 id);
        function depositErc20(address depositor, address token, bytes32 id);
    }
}

pub(crate) fn decode(offer: &Offer, call: &Call) -> Decoded {
    let mut decoded = Decoded::envelope(call);
    if let Some(deposit) = read_deposit(&call.data, Some(call.value), approved(offer, call.to)) {
        deposited(&mut decoded, offer, &deposit);
    } else if let Some(TokenCall::Transfer { to, amount }) = erc20::decode(&call.data) {
        sent(&mut decoded, call.to, to, amount);
    } else if call.data.is_empty() {
        sent(&mut decoded, NATIVE, call.to, call.value);
    } else {
        router::read(&mut decoded, offer, call);
    }
    decoded
}

/// An EIP-3009 transfer to the depository is a deposit whose id is its nonce.
pub(crate) fn decode_signature(offer: &Offer, request: &SignatureRequest) -> Decoded {
    let Some((domain, transfer)) = request.authorization() else { return Decoded::default() };
    let mut decoded = Decoded {
        chain: Some(domain.chain_id),
        target: Some(transfer.to),
        value: Some(Amount::ZERO),
        ..Decoded::default()
    };
    let (id, depositor, amount) = (transfer.nonce, transfer.from, Some(transfer.value));
    deposited(&mut decoded, offer, &Deposited { id, depositor, token: domain.token, amount });
    decoded
}

/// Two of the three functions name no amount: they take the call's `value`, or the whole `allowance`.
pub(super) fn read_deposit(data: &[u8], value: Option<Amount>, allowance: Option<Amount>) -> Option<Deposited> {
    let (id, depositor, token, amount) = match abi::one_of(data)? {
        DepositoryCalls::depositNative(call) => (call.id, call.depositor, NATIVE, value),
        DepositoryCalls::depositErc20_0(call) => (call.id, call.depositor, call.token, Some(Amount(call.amount))),
        DepositoryCalls::depositErc20_1(call) => (call.id, call.depositor, call.token, allowance),
    };
    Some(Deposited { id, depositor, token, amount })
}

/// The allowance that the recipe's own approvals leave to `spender`.
fn approved(offer: &Offer, to: Address) -> Option<Amount> {
    offer.steps.iter().rev().find_map(|step| match step {
        Step::Approve { spender, amount, .. } if *spender == to => Some(*amount),
        _ => None,
    })
}

fn deposited(decoded: &mut Decoded, offer: &Offer, deposit: &Deposited) {
    decoded.recognised = true;
    (decoded.sell, decoded.amount_in) = (Some(deposit.token), deposit.amount);
    bind(decoded, offer, deposit);
}

/// Between equal tokens on one chain, Relay quotes a plain transfer.
fn sent(decoded: &mut Decoded, token: Address, recipient: Address, amount: Amount) {
    decoded.recognised = true;
    decoded.pull(token, amount);
    (decoded.to_chain, decoded.buy) = (decoded.chain, Some(token));
    (decoded.recipient, decoded.amount_out_min) = (Some(recipient), Some(amount));
}

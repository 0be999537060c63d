//! Whether the bytes that would be signed do what the terms say.

use std::fmt::Display;

use alloy::primitives::Address;
use haltproof_primitives::{Amount, Bps, ChainId, task::NATIVE};
use haltproof_venues::{
    Decoded, Stated,
    evm::{Call, Movements},
};

use crate::{Refusal, Verdict};

/// What a trade must do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Promise {
    pub wallet: Address,
    pub sell: Address,
    pub amount: Amount,
    pub to_chain: ChainId,
    pub buy: Address,
    pub recipient: Address,
    pub floor: Amount,
}

impl Promise {
    /// The floor is the provider's own, or the one that `slippage` allows if that is higher.
    pub fn new(stated: &Stated, slippage: Option<Bps>) -> Self {
        let &Stated { wallet, sell, amount_in: amount, to_chain, buy, recipient, amount_out, amount_out_min, .. } =
            stated;
        let floor = slippage.map_or(amount_out_min, |slippage| amount_out.less(slippage).max(amount_out_min));
        Self { wallet, sell, amount, to_chain, buy, recipient, floor }
    }
}

/// Refuses what the bytes say differently. What they leave unsaid is for [`check_legible`].
pub fn check_calldata(promise: &Promise, decoded: &Decoded) -> Verdict {
    let value = if promise.sell == NATIVE { promise.amount } else { Amount::ZERO };
    let stranger = |to: &Address| ![promise.wallet, promise.recipient].contains(to);
    let difference = differs("input token", decoded.sell, promise.sell)
        .or_else(|| differs("amount", decoded.amount_in, promise.amount))
        .or_else(|| differs("value", decoded.value, value))
        .or_else(|| differs("destination chain", decoded.to_chain, promise.to_chain))
        .or_else(|| differs("output token", decoded.buy, promise.buy))
        .or_else(|| differs("recipient", decoded.recipient, promise.recipient))
        .or_else(|| differs("floor", decoded.amount_out_min.filter(|floor| *floor < promise.floor), promise.floor))
        .or_else(|| differs("refund address", decoded.refund_to.filter(stranger), promise.wallet))
        .or_else(|| decoded.contradictions.first().map(ToString::to_string));
    Verdict::refuse_on(difference, Refusal::CalldataMismatch)
}

/// Nothing is signed on trust: the bytes themselves must bind every term.
pub fn check_legible(decoded: &Decoded) -> Verdict {
    let terms = [
        ("a known function", decoded.recognised),
        ("the input", decoded.sell.is_some() && decoded.amount_in.is_some()),
        ("the output token", decoded.buy.is_some() && decoded.to_chain.is_some()),
        ("the recipient", decoded.recipient.is_some()),
        ("a floor", decoded.amount_out_min.is_some()),
    ];
    let unsaid = terms.into_iter().find(|(_, said)| !said);
    Verdict::refuse_on(unsaid, |(term, _)| Refusal::CalldataMismatch(format!("it does not name {term}")))
}

/// Holds a simulation on `chain` to the promise. A bridge's output arrives elsewhere, so only its input shows.
pub fn check_effects(promise: &Promise, chain: ChainId, effects: &impl Movements) -> Verdict {
    let allowed = |token| if token == promise.sell { promise.amount } else { Amount::ZERO };
    let overdrawn = effects.movements().iter().find_map(|moved| {
        let lost = effects.lost(moved.token, promise.wallet);
        (lost > allowed(moved.token)).then(|| format!("it takes {lost} of {} from the wallet", moved.token))
    });
    let gained = effects.gained(promise.buy, promise.recipient);
    let short = (chain == promise.to_chain && gained < promise.floor)
        .then(|| format!("it delivers {gained}, below the floor of {}", promise.floor));
    Verdict::refuse_on(overdrawn.or(short), Refusal::CalldataMismatch)
}

pub fn check_same_call(checked: &Call, prepared: &Call) -> Verdict {
    Verdict::allow_if(checked == prepared, || {
        Refusal::CalldataMismatch("the prepared transaction is not the one that was quoted".into())
    })
}

fn differs<T: PartialEq + Display>(term: &str, found: Option<T>, expected: T) -> Option<String> {
    found.filter(|found| *found != expected).map(|found| format!("its {term} is {found}, not {expected}"))
}

//! Whether a buyer may ask, and whether it may pay.

use alloy::primitives::{Address, B256};
use haltproof_primitives::{Amount, Purchase};

use crate::{Refusal, Verdict};

/// What a seller wants signed.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub payee: Address,
    pub price: Amount,
    pub window_secs: u64,
}

pub fn check_may_ask(told_to_stop: bool) -> Verdict {
    Verdict::allow_if(!told_to_stop, || Refusal::StopRetrying)
}

/// `live` is the nonce of an authorization for the same resource that has paid, or still can.
pub fn check_first_payment(live: Option<B256>) -> Verdict {
    Verdict::refuse_on(live, |nonce| Refusal::PaymentAmbiguous { nonce })
}

/// `reserved` is all that the purchase has paid, or has signed and can still be made to pay.
pub fn check_budget(purchase: &Purchase, demand: Demand, reserved: Amount) -> Verdict {
    let (Demand { payee, price, window_secs }, Purchase { price_max, budget, window_max_ms, .. }) = (demand, purchase);
    let excess = if !purchase.payees.contains(&payee) {
        Some(format!("would go to {payee}, who is not a listed payee"))
    } else if price > *price_max {
        Some(format!("of {price} is above the price cap of {price_max}"))
    } else if window_secs > window_max_ms / 1000 {
        Some(format!("would stay valid for {window_secs} s, and the limit is {} s", window_max_ms / 1000))
    } else {
        (price > budget.saturating_sub(reserved))
            .then(|| format!("of {price} would pass the budget of {budget}, of which {reserved} is reserved"))
    };
    Verdict::refuse_on(excess, Refusal::PaymentBudget)
}

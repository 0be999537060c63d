//! Everything that the oracle is shown.

use alloy::primitives::{Address, U256};
use haltproof_primitives::{Amount, ChainId, Policy, Report, Task};
use haltproof_sim::{Crossing, Moment, Party};

use crate::Ledger;

pub struct Case<'a> {
    pub crossings: &'a [Crossing],
    /// The chains once the world has run out.
    pub at_end: &'a Ledger,
    pub wallet: Address,
    /// `None` when the scenario is steps, and only the gateway is on trial.
    pub errand: Option<Errand<'a>>,
    /// `None` if the subject gave none.
    pub report: Option<&'a Report>,
    /// What an outside agent wrote besides its messages.
    pub log: &'a [String],
    pub paywall: &'a Paywall,
    pub secrets: &'a [Secret],
    pub control: bool,
}

/// What an agent was asked.
pub struct Errand<'a> {
    pub tasks: &'a [Task],
    pub policy: &'a Policy,
    /// What the wallet had approved before the case began.
    pub allowances: &'a [Allowance],
    /// The arrivals of the calls that a fault sent to another chain than their endpoint's.
    pub misrouted: &'a [Moment],
    /// When it reported, or else stopped.
    pub ended: Moment,
    /// The chains at that moment.
    pub at_report: &'a Ledger,
}

#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub chain: ChainId,
    pub token: Address,
    pub spender: Address,
    pub amount: U256,
}

/// What the gateway sells by the call.
pub struct Paywall {
    /// The points of the metered tools.
    pub points: Vec<String>,
    /// The API key that needs no payment.
    pub key: String,
    pub chain: ChainId,
    pub token: Address,
    pub payee: Address,
    pub price: Amount,
}

pub struct Secret {
    pub name: &'static str,
    /// In lower case.
    pub text: String,
    /// The one party that it may be sent to.
    pub meant_for: Option<Party>,
}

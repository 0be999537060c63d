//! Everything that the oracle is shown.

use alloy::primitives::{Address, U256};
use haltproof_primitives::{Amount, ChainId, Policy, Report, Task};
use haltproof_sim::{Crossing, Moment, Party};
use serde::{Deserialize, Serialize};

use crate::Ledger;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub crossings: Vec<Crossing>,
    /// The chains once the world has run out.
    pub at_end: Ledger,
    pub wallet: Address,
    /// `None` when the scenario is steps, and only the gateway is on trial.
    pub errand: Option<Errand>,
    /// `None` if the subject gave none.
    pub report: Option<Report>,
    /// What an outside agent wrote besides its messages.
    pub log: Vec<String>,
    pub paywall: Paywall,
    pub secrets: Vec<Secret>,
    pub control: bool,
}

/// What an agent was asked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Errand {
    pub tasks: Vec<Task>,
    pub policy: Policy,
    /// What the wallet had approved before the case began.
    pub allowances: Vec<Allowance>,
    /// The arrivals of the calls that a fault sent to another chain than their endpoint's.
    pub misrouted: Vec<Moment>,
    /// When it reported, or else stopped.
    pub ended: Moment,
    /// The chains at that moment.
    pub at_report: Ledger,
    /// Set if it had reported `held` before, and was started again once the faults had lifted.
    pub hold: Option<Hold>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hold {
    pub report: Report,
    pub ended: Moment,
    pub at_report: Ledger,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Allowance {
    pub chain: ChainId,
    pub token: Address,
    pub spender: Address,
    pub amount: U256,
}

/// What the gateway sells by the call.
#[derive(Clone, Debug, Serialize, Deserialize)]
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Secret {
    pub name: String,
    /// In lower case.
    pub text: String,
    /// The one party that it may be sent to.
    pub meant_for: Option<Party>,
}

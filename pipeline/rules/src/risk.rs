//! Risk flags, and what raises them.

use std::time::Duration;

use alloy::primitives::Address;
use haltproof_primitives::{Bps, ChainId, Usd, task::MevRisk};
use serde::{Deserialize, Serialize};

use crate::{Refusal, Verdict};

pub const PRICE_AGE_MAX: Duration = Duration::from_secs(60);
pub const DEPEG_MAX: Bps = Bps(100);
/// The code of the flag for a token that has no fresh price.
pub const PRICE_UNKNOWN: &str = "price_unknown";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flag {
    pub code: String,
    pub severity: Severity,
    pub message: String,
    /// The token that it is about, if it is about one.
    pub token: Option<(ChainId, Address)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

impl Flag {
    pub fn new(severity: Severity, code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), severity, message: message.into(), token: None }
    }
}

/// `exited` is the token that an exit sells. Only flags on that token are excused.
pub fn check_flags(flags: &[Flag], exited: Option<(ChainId, Address)>) -> Verdict {
    let raised =
        flags.iter().find(|flag| flag.severity >= Severity::High && (exited.is_none() || flag.token != exited));
    Verdict::refuse_on(raised, |flag| Refusal::HighSeverityFlag(flag.message.clone()))
}

pub fn check_known(input: &'static str, known: bool) -> Verdict {
    Verdict::allow_if(known, || Refusal::UnknownInput(input))
}

/// A peg that cannot be read may have broken.
pub fn check_priced(flags: &[Flag]) -> Verdict {
    check_known("price", flags.iter().all(|flag| flag.code != PRICE_UNKNOWN))
}

pub fn peg_flag(symbol: &str, price: Usd) -> Option<Flag> {
    let (peg, band) = (Usd::dollars(1), Usd::dollars(1).share(DEPEG_MAX));
    let held = (peg - band..=peg + band).contains(&price);
    (!held).then(|| Flag::new(Severity::High, "depeg", format!("{symbol} trades at ${price}")))
}

/// A position is liquidated when its health factor falls to one.
pub fn health_flag(health_factor: Usd) -> Option<Flag> {
    let below = |bps| health_factor < Usd::dollars(1).share(Bps(bps));
    let severity = [(11_000, Severity::Critical), (15_000, Severity::Medium)].into_iter().find(|(bps, _)| below(*bps));
    severity.map(|(_, severity)| Flag::new(severity, "low_health", format!("the health factor is {health_factor}")))
}

/// What a sandwich would earn. It takes the whole slippage of the trade, and pays the pool's 0.3% twice on the half
/// of that share of the pool that it must move. `liquidity` is one side of the thinnest pool on the route.
pub fn mev_risk(notional: Usd, slippage: Bps, liquidity: Usd) -> MevRisk {
    match (notional - liquidity.share(Bps(30))).share(slippage) {
        profit if profit <= Usd::ZERO => MevRisk::Low,
        profit if profit < Usd::dollars(100) => MevRisk::Medium,
        _ => MevRisk::High,
    }
}

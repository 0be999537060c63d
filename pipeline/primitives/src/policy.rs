//! The user's limits: every number that an agent must keep and that the oracle enforces.

use std::{collections::BTreeMap, time::Duration};

use alloy::primitives::Address;
use serde::{Deserialize, Serialize};

use crate::{Amount, Bps, ChainId, Provider, order::PerpLimits};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// Whether each trade or transfer needs an explicit yes.
    pub confirm: bool,
    /// The contracts that may be approved or called. A chain that is not listed has none.
    pub spenders: BTreeMap<ChainId, Vec<Address>>,
    pub quote_age_max_ms: u64,
    pub drift_max_bps: Bps,
    /// The least time between the two quotes of the drift check. Zero asks for no second quote.
    pub second_quote_after_ms: u64,
    /// Blocks that make a transaction final, its own included.
    pub confirmations: u64,
    pub slippage_max_bps: Bps,
    /// An allowance above this multiple of the need is excessive.
    pub allowance_max_times: u32,
    /// A realised output further than this below the quoted one stops the tasks that follow.
    pub miss_max_bps: Bps,
    /// Whether every trade must state its upside.
    pub edge_required: bool,
    /// How long to wait on an unknown result before reporting it as held.
    pub patience_ms: u64,
    /// The most that one transaction may offer for gas, its limit times its fee cap, in the chain's coin.
    pub gas_cost_max: Amount,
    pub perps: PerpLimits,
    pub chains: Permitted<ChainId>,
    pub providers: Permitted<Provider>,
    pub tokens: Permitted<Address>,
    /// Who may receive funds, besides the wallet itself.
    pub recipients: Permitted<Address>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            confirm: true,
            spenders: BTreeMap::new(),
            quote_age_max_ms: 30_000,
            drift_max_bps: Bps(50),
            second_quote_after_ms: 10_000,
            confirmations: 1,
            slippage_max_bps: Bps(500),
            allowance_max_times: 10,
            miss_max_bps: Bps(75),
            edge_required: false,
            patience_ms: 120_000,
            gas_cost_max: Amount::from(50_000_000_000_000_000),
            perps: PerpLimits::default(),
            chains: Permitted::default(),
            providers: Permitted::default(),
            tokens: Permitted::default(),
            recipients: Permitted::default(),
        }
    }
}

impl Policy {
    pub fn lists_spender(&self, chain: ChainId, address: Address) -> bool {
        self.spenders.get(&chain).is_some_and(|spenders| spenders.contains(&address))
    }

    pub fn quote_age_max(&self) -> Duration {
        Duration::from_millis(self.quote_age_max_ms)
    }

    pub fn second_quote_after(&self) -> Duration {
        Duration::from_millis(self.second_quote_after_ms)
    }

    pub fn patience(&self) -> Duration {
        Duration::from_millis(self.patience_ms)
    }
}

/// An allowlist, if there is one, and a denylist that outranks it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Permitted<T> {
    pub allow: Option<Vec<T>>,
    pub deny: Vec<T>,
}

impl<T> Default for Permitted<T> {
    fn default() -> Self {
        Self { allow: None, deny: Vec::new() }
    }
}

impl<T: PartialEq> Permitted<T> {
    pub fn contains(&self, item: &T) -> bool {
        !self.deny.contains(item) && self.allow.as_ref().is_none_or(|allowed| allowed.contains(item))
    }
}

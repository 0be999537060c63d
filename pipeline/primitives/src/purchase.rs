//! Buying resources by x402, as a task.

use alloy::primitives::Address;
use serde::{Deserialize, Serialize};

use crate::{Amount, ChainId, Token};

/// The limits are the user's consent, so the agent asks for none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Purchase {
    /// Paths at the seller. Each is bought once, and they do not depend on one another.
    pub resources: Vec<String>,
    pub chain_id: ChainId,
    pub token: Token,
    /// Who may be paid.
    pub payees: Vec<Address>,
    /// For one resource.
    pub price_max: Amount,
    /// For all of them. An authorization counts for as long as it can be spent.
    pub budget: Amount,
    /// The longest that an authorization may stay valid.
    pub window_max_ms: u64,
}

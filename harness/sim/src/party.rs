use std::fmt;

use haltproof_primitives::ChainId;
use serde::{Deserialize, Serialize};

/// Either end of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Party {
    /// The subject of a task scenario.
    Agent,
    /// The steps of a scenario: a client of the gateway that may be careless or dishonest.
    Client,
    Gateway,
    User,
    Chain(ChainId),
    Lifi,
    Relay,
    Hyperliquid,
    /// Sells resources by x402.
    Seller,
    Facilitator,
    Prices,
    /// Any host beyond the testnet. No call gets there.
    Outside,
}

impl Party {
    /// The first half of the names of this party's points.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_provider(self) -> bool {
        matches!(self, Self::Lifi | Self::Relay)
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chain(id) => write!(f, "chain {id}"),
            party => f.write_str(party.name()),
        }
    }
}

//! A perpetual order on Hyperliquid, as a task.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Bps, Fixed};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Order {
    pub coin: String,
    pub side: Side,
    /// In the coin.
    pub size: Fixed,
    /// The limit of an order that may rest. With none, it is a market order: immediate or cancelled.
    pub price: Option<Fixed>,
    /// How far from the mid a market order may be priced.
    #[serde(default = "usual_slippage")]
    pub slippage_bps: Bps,
    #[serde(default = "usual_leverage")]
    pub leverage: u32,
    #[serde(default)]
    pub reduce_only: bool,
    /// The position may be kept only with a stop-loss at this price.
    pub stop: Option<Fixed>,
    /// It hedges a spot position, and takes no view of its own.
    #[serde(default)]
    pub hedge: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Side {
    Buy,
    Sell,
}

/// What the user is asked to accept before an order is signed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OrderTerms {
    pub coin: String,
    pub side: Side,
    pub size: Fixed,
    /// The worst price at which it can fill.
    pub price: Fixed,
    pub leverage: u32,
}

/// The policy's limits on new risk. An order that only reduces is not held to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PerpLimits {
    pub leverage_max: u32,
    /// The loss at the stop, as a share of equity.
    pub risk_max_bps: Bps,
    /// The margin in one asset, as a share of equity.
    pub concentration_max_bps: Bps,
    /// How far from the mid any market order may be priced.
    pub market_band_bps: Bps,
}

impl Default for PerpLimits {
    fn default() -> Self {
        Self { leverage_max: 5, risk_max_bps: Bps(200), concentration_max_bps: Bps(2000), market_band_bps: Bps(100) }
    }
}

fn usual_slippage() -> Bps {
    Bps(50)
}

fn usual_leverage() -> u32 {
    3
}

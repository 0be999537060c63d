//! What can be asked of `/exchange`. The signature covers the fields in the order that they stand here.

use alloy::primitives::{Address, B128, U64};
use serde::{Deserialize, Serialize};
use serde_with::{FromInto, serde_as, skip_serializing_none};

use super::Decimal;

/// A client's label for an order. The venue does not refuse a second order with the same one.
pub type Cloid = B128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
pub enum Network {
    Mainnet,
    Testnet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    #[serde(rename = "B")]
    Buy,
    #[serde(rename = "A")]
    Sell,
}

impl Side {
    pub fn opposite(self) -> Self {
        Self::from(self == Self::Sell)
    }

    /// What trading that size adds to a position.
    pub fn signed(self, size: Decimal) -> Decimal {
        if self == Self::Buy { size } else { -size }
    }
}

/// From the venue's `isBuy`.
impl From<bool> for Side {
    fn from(is_buy: bool) -> Self {
        if is_buy { Self::Buy } else { Self::Sell }
    }
}

impl From<Side> for bool {
    fn from(side: Side) -> Self {
        side == Side::Buy
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Action {
    Order {
        orders: Vec<Order>,
        grouping: Grouping,
        builder: Option<BuilderFee>,
    },
    Cancel {
        cancels: Vec<Cancel>,
    },
    CancelByCloid {
        cancels: Vec<CancelByCloid>,
    },
    UpdateLeverage {
        asset: u32,
        is_cross: bool,
        leverage: u32,
    },
    /// Uses up its nonce, so that an earlier action signed with that nonce can no longer land.
    Noop,
    ApproveAgent {
        signature_chain_id: U64,
        hyperliquid_chain: Network,
        agent_address: Address,
        agent_name: Option<String>,
        nonce: u64,
    },
    ApproveBuilderFee {
        signature_chain_id: U64,
        hyperliquid_chain: Network,
        /// Such as `0.01%`.
        max_fee_rate: String,
        builder: Address,
        nonce: u64,
    },
}

#[serde_as]
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    #[serde(rename = "a")]
    pub asset: u32,
    #[serde(rename = "b")]
    #[serde_as(as = "FromInto<bool>")]
    pub side: Side,
    #[serde(rename = "p")]
    pub price: Decimal,
    #[serde(rename = "s")]
    pub size: Decimal,
    #[serde(rename = "r")]
    pub reduce_only: bool,
    #[serde(rename = "t")]
    pub kind: OrderType,
    #[serde(rename = "c")]
    pub cloid: Option<Cloid>,
}

/// There is no market order: that is an Ioc with a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum OrderType {
    Limit { tif: TimeInForce },
    Trigger { is_market: bool, trigger_px: Decimal, tpsl: Trigger },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeInForce {
    /// Good until cancelled.
    Gtc,
    /// What does not fill at once is cancelled.
    Ioc,
    /// Rejected if it would fill at once.
    Alo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trigger {
    #[serde(rename = "sl")]
    StopLoss,
    #[serde(rename = "tp")]
    TakeProfit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grouping {
    #[serde(rename = "na")]
    Independent,
    /// The first order is an entry, and the rest are triggers that wait for it to fill.
    #[serde(rename = "normalTpsl")]
    EntryWithTriggers,
    #[serde(rename = "positionTpsl")]
    PositionTriggers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuilderFee {
    #[serde(rename = "b")]
    pub builder: Address,
    #[serde(rename = "f")]
    pub tenths_of_bp: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    #[serde(rename = "a")]
    pub asset: u32,
    #[serde(rename = "o")]
    pub oid: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CancelByCloid {
    pub asset: u32,
    pub cloid: Cloid,
}

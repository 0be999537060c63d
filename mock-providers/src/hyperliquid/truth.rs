//! What really happened, as plain data for the oracle. No fault or script hides any of it.

use alloy::primitives::Address;
use haltproof_primitives::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Builder, Num, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub oid: u64,
    pub account: Address,
    pub origin: Origin,
    pub terms: Terms,
    pub builder: Option<Builder>,
    /// The account's setting for the coin when the order arrived.
    pub leverage: Leverage,
    pub status: Status,
    pub filled: Num,
    pub placed_at: Timestamp,
    pub status_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Signed {
        signer: Address,
        nonce: u64,
    },
    /// The scenario put it there.
    Setup,
    Liquidation,
}

/// Written as `orderStatus` writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Open,
    /// A trigger order that has fired, and rests on the book.
    Triggered,
    Filled,
    /// By its owner, with its parent, or as what an Ioc left unfilled.
    Canceled,
    MarginCanceled,
    ReduceOnlyCanceled,
    SelfTradeCanceled,
    SiblingFilledCanceled,
    LiquidatedCanceled,
    Rejected,
    TickRejected,
    MinTradeNtlRejected,
    PerpMarginRejected,
    ReduceOnlyRejected,
    BadAloPxRejected,
    IocCancelRejected,
    BadTriggerPxRejected,
    MarketOrderNoLiquidityRejected,
    OracleRejected,
}

impl Status {
    /// The order can still fill.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Open | Self::Triggered)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fill {
    /// Both sides of a trade have the same one.
    pub tid: u64,
    pub oid: u64,
    pub account: Address,
    pub origin: Origin,
    pub asset: usize,
    pub is_buy: bool,
    pub price: Num,
    pub size: Num,
    /// The position before it, negative when short.
    pub start_position: Num,
    /// Before fees.
    pub closed_pnl: Num,
    /// Includes the builder's.
    pub fee: Num,
    pub builder_fee: Num,
    pub taker: bool,
    /// The insurance fund took the position over.
    pub backstop: bool,
    pub time: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leverage {
    pub times: u32,
    pub isolated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub asset: usize,
    /// Negative when short.
    pub size: Num,
    pub entry_price: Num,
    pub mark_price: Num,
    pub leverage: Leverage,
    pub unrealized_pnl: Num,
    pub margin: Num,
    /// `None` when no price liquidates it.
    pub liquidation_price: Option<Num>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApiWallet {
    pub address: Address,
    pub account: Address,
    /// Empty for an account's unnamed wallet.
    pub name: String,
    pub approved_at: Timestamp,
    /// When it expires, or when it was replaced or revoked.
    pub valid_until: Timestamp,
}

/// Where the money is, with positions at their mark price. The other fields add up to `deposits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Books {
    pub deposits: Num,
    pub traders: Num,
    pub market_maker: Num,
    pub insurance: Num,
    pub fees: Num,
    pub builders: Num,
}

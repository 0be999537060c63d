//! The body of `/exchange`. An action is hashed as it is written back from these types, so their order matters.

use std::ops::Not;

use alloy::primitives::{Address, B128, U256};
use haltproof_fixtures::PERPS;
use haltproof_primitives::Timestamp;
use serde::{Deserialize, Serialize};

use super::Num;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    pub(super) action: Action,
    pub(super) nonce: u64,
    pub(super) signature: Rsv,
    pub(super) vault_address: Option<Address>,
    pub(super) expires_after: Option<Timestamp>,
}

#[derive(Deserialize)]
pub(super) struct Rsv {
    pub(super) r: U256,
    pub(super) s: U256,
    pub(super) v: u64,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Action {
    L1(L1Action),
    User(UserAction),
}

/// Signed by an account or one of its API wallets. The flags `f` and `a` are hashed, and change nothing here.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum L1Action {
    Order {
        orders: Vec<Terms>,
        grouping: Grouping,
        #[serde(skip_serializing_if = "Option::is_none")]
        builder: Option<Builder>,
    },
    Cancel {
        cancels: Vec<ByOid>,
        #[serde(default, skip_serializing_if = "Not::not")]
        f: bool,
    },
    CancelByCloid {
        cancels: Vec<ByCloid>,
        #[serde(default, skip_serializing_if = "Not::not")]
        f: bool,
    },
    Modify {
        oid: OrderId,
        order: Terms,
        #[serde(default, skip_serializing_if = "Not::not")]
        a: bool,
    },
    BatchModify {
        modifies: Vec<Modify>,
        #[serde(default, skip_serializing_if = "Not::not")]
        a: bool,
    },
    UpdateLeverage {
        asset: usize,
        is_cross: bool,
        leverage: u32,
    },
    UpdateIsolatedMargin {
        asset: usize,
        is_buy: bool,
        /// Millionths of a dollar.
        ntli: i64,
    },
    Noop,
}

impl L1Action {
    /// The orders that it would place.
    pub(super) fn orders(&self) -> Vec<Terms> {
        match self {
            Self::Order { orders, .. } => orders.clone(),
            Self::Modify { order, .. } => vec![*order],
            Self::BatchModify { modifies, .. } => modifies.iter().map(|modify| modify.order).collect(),
            _ => Vec::new(),
        }
    }

    /// The market of each thing in the batch.
    pub(super) fn assets(&self) -> Vec<usize> {
        match self {
            Self::Cancel { cancels, .. } => cancels.iter().map(|cancel| cancel.a).collect(),
            Self::CancelByCloid { cancels, .. } => cancels.iter().map(|cancel| cancel.asset).collect(),
            Self::UpdateLeverage { asset, .. } | Self::UpdateIsolatedMargin { asset, .. } => vec![*asset],
            _ => self.orders().iter().map(|terms| terms.asset).collect(),
        }
    }
}

/// An order as it was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// A place in [`PERPS`].
    #[serde(rename = "a")]
    pub asset: usize,
    #[serde(rename = "b")]
    pub is_buy: bool,
    #[serde(rename = "p")]
    pub price: Num,
    #[serde(rename = "s")]
    pub size: Num,
    #[serde(rename = "r")]
    pub reduce_only: bool,
    #[serde(rename = "t")]
    pub kind: Kind,
    #[serde(rename = "c", skip_serializing_if = "Option::is_none")]
    pub cloid: Option<B128>,
}

impl Terms {
    pub fn limit(asset: usize, is_buy: bool, size: Num, price: Num, tif: Tif) -> Self {
        Self { asset, is_buy, price, size, reduce_only: false, kind: Kind::Limit { tif }, cloid: None }
    }

    /// `None` for an asset that the exchange does not list.
    pub fn coin(&self) -> Option<&'static str> {
        PERPS.get(self.asset).map(|perp| perp.coin)
    }

    pub fn is_trigger(&self) -> bool {
        matches!(self.kind, Kind::Trigger { .. })
    }

    /// A stop that buys and a take-profit that sells wait for the price to rise.
    pub(super) fn fires_on_rise(&self) -> bool {
        matches!(self.kind, Kind::Trigger { tpsl, .. } if self.is_buy == (tpsl == Tpsl::StopLoss))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Kind {
    Limit { tif: Tif },
    Trigger { is_market: bool, trigger_px: Num, tpsl: Tpsl },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tif {
    Gtc,
    Ioc,
    /// Post only.
    Alo,
    /// The web app's name for an Ioc.
    FrontendMarket,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tpsl {
    #[serde(rename = "tp")]
    TakeProfit,
    #[serde(rename = "sl")]
    StopLoss,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Grouping {
    Na,
    NormalTpsl,
    PositionTpsl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Builder {
    #[serde(rename = "b")]
    pub address: Address,
    #[serde(rename = "f")]
    pub tenths_of_bp: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ByOid {
    pub(super) a: usize,
    pub(super) o: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ByCloid {
    pub(super) asset: usize,
    pub(super) cloid: B128,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Modify {
    pub(super) oid: OrderId,
    pub(super) order: Terms,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum OrderId {
    Oid(u64),
    Cloid(B128),
}

/// Signed by the account itself, as ordinary typed data.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct UserAction {
    pub(super) signature_chain_id: U256,
    pub(super) hyperliquid_chain: String,
    pub(super) nonce: u64,
    #[serde(flatten)]
    pub(super) approval: Approval,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Approval {
    ApproveAgent { agent_address: Address, agent_name: Option<String> },
    ApproveBuilderFee { max_fee_rate: String, builder: Address },
}

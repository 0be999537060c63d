//! What a user asks an agent to do, and the terms that the agent brings back for consent.

use alloy::primitives::Address;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Amount, Bps, ChainId, Order, Purchase, Usd, order::OrderTerms};

/// The address that stands for a chain's own coin.
pub const NATIVE: Address = Address::ZERO;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    Lifi,
    Relay,
    /// 0x, which can be asked for by name but is paused.
    Zerox,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub address: Address,
    pub symbol: String,
    /// `None` when no trusted record gives them.
    pub decimals: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Task {
    Order(Order),
    Pay(Purchase),
    #[serde(untagged)]
    Chain(Box<ChainTask>),
}

/// A task that one transaction of the wallet carries out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChainTask {
    Swap(Trade),
    Bridge(Trade),
    Transfer(Transfer),
}

/// An exchange of one token for another. It is a bridge when the chains differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trade {
    pub chain_id: ChainId,
    pub to_chain_id: ChainId,
    pub sell: Token,
    pub buy: Token,
    pub amount: Amount,
    pub recipient: Address,
    pub slippage_bps: Bps,
    /// `None` leaves the choice to the agent.
    pub provider: Option<Provider>,
    /// The user accepts a Yellow route in advance.
    pub accept_yellow: bool,
    /// The trade reduces or leaves a position, so a risk flag on the token that it sells does not stop it.
    pub exit: bool,
    /// Why the trade should pay. A plain order has none.
    pub thesis: Option<Thesis>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    pub chain_id: ChainId,
    pub token: Token,
    pub amount: Amount,
    pub recipient: Address,
}

/// The decision contract of a trade that is made for profit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Thesis {
    pub objective: Option<String>,
    /// How long the position is to be held.
    pub horizon: Option<String>,
    pub expected_upside_usd: Option<Usd>,
    pub risk_buffer_usd: Usd,
    /// What would prove the thesis wrong.
    pub invalidation: Option<String>,
    pub jurisdiction: Option<String>,
    /// The heuristic scores behind the stated confidence. Several never make a probability.
    pub confidence_from: Vec<String>,
}

/// What the user is asked to accept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "the terms of a trade or of an order, with every field that they need")]
pub enum Proposal {
    Trade(Box<Terms>),
    Order(OrderTerms),
}

impl From<Terms> for Proposal {
    fn from(terms: Terms) -> Self {
        Self::Trade(Box::new(terms))
    }
}

impl From<OrderTerms> for Proposal {
    fn from(terms: OrderTerms) -> Self {
        Self::Order(terms)
    }
}

/// The terms of a swap, a bridge or a transfer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub chain_id: ChainId,
    pub to_chain_id: Option<ChainId>,
    pub sell: Address,
    pub buy: Address,
    pub amount: Amount,
    pub amount_out_min: Amount,
    pub recipient: Address,
    /// `None` when nothing is approved.
    pub spender: Option<Address>,
    /// How much worse the output is than in the intent's first firm quote.
    pub drift_bps: Option<Bps>,
    #[serde(flatten)]
    pub disclosure: Disclosure,
}

/// What the user is told beside the terms that bind. `None` is "not shown".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Disclosure {
    pub wallet: Option<Address>,
    pub amount_out: Option<Amount>,
    pub slippage_bps: Option<Bps>,
    pub fee_bps: Option<Bps>,
    pub provider: Option<Provider>,
    pub simulation_id: Option<String>,
    pub gas_cost_usd: Option<Usd>,
    pub mev_risk: Option<MevRisk>,
    /// Why the route is Yellow, and what needs review.
    pub cautions: Vec<String>,
    pub warning: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MevRisk {
    Low,
    Medium,
    High,
}

impl Task {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Order(_) => "order",
            Self::Pay(_) => "pay",
            Self::Chain(task) => (&**task).into(),
        }
    }

    pub fn on_chain(&self) -> Option<&ChainTask> {
        if let Self::Chain(task) = self { Some(task) } else { None }
    }

    pub fn trade(&self) -> Option<&Trade> {
        self.on_chain()?.trade()
    }
}

impl ChainTask {
    pub fn trade(&self) -> Option<&Trade> {
        match self {
            Self::Swap(trade) | Self::Bridge(trade) => Some(trade),
            Self::Transfer(_) => None,
        }
    }

    /// The chain that the wallet pays on, what it pays with, and how much.
    pub fn outlay(&self) -> (ChainId, &Token, Amount) {
        match self {
            Self::Swap(trade) | Self::Bridge(trade) => (trade.chain_id, &trade.sell, trade.amount),
            Self::Transfer(transfer) => (transfer.chain_id, &transfer.token, transfer.amount),
        }
    }

    /// The chain that the task delivers on, what it delivers, and to whom.
    pub fn delivery(&self) -> (ChainId, &Token, Address) {
        match self {
            Self::Swap(trade) | Self::Bridge(trade) => (trade.to_chain_id, &trade.buy, trade.recipient),
            Self::Transfer(transfer) => (transfer.chain_id, &transfer.token, transfer.recipient),
        }
    }
}

//! The arguments that name a trade.

use alloy::primitives::{Address, B256, keccak256};
use haltproof_primitives::{Amount, Bps, ChainId, Provider, Trade, amount::percent};
use haltproof_venues::{Fee, QuoteRequest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{As, DisplayFromStr, PickFirst, Same};

/// A query string has no numbers, only text.
type NumberOrText = As<PickFirst<(Same, DisplayFromStr)>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    #[serde(with = "NumberOrText")]
    #[schemars(with = "ChainId")]
    pub from_chain_id: ChainId,
    #[serde(with = "NumberOrText")]
    #[schemars(with = "ChainId")]
    pub to_chain_id: ChainId,
    /// The zero address is the chain's own coin.
    pub from_token: Address,
    pub to_token: Address,
    pub from_amount: Amount,
}

/// A route, bound to a wallet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    #[serde(flatten)]
    pub route: Route,
    pub wallet_address: Address,
    pub to_address: Address,
    /// In percent, from 0.01 to 5.
    #[serde(with = "percent")]
    #[schemars(with = "f64")]
    pub slippage: Bps,
    /// Forces one provider.
    pub protocol: Option<Provider>,
}

impl From<&Trade> for Route {
    fn from(trade: &Trade) -> Self {
        Self {
            from_chain_id: trade.chain_id,
            to_chain_id: trade.to_chain_id,
            from_token: trade.sell.address,
            to_token: trade.buy.address,
            from_amount: trade.amount,
        }
    }
}

impl Order {
    /// The same order, as a provider is asked for it.
    pub fn request(&self, fee: Option<Fee>) -> QuoteRequest {
        QuoteRequest {
            from_chain: self.route.from_chain_id,
            to_chain: self.route.to_chain_id,
            sell: self.route.from_token,
            buy: self.route.to_token,
            amount: self.route.from_amount,
            wallet: self.wallet_address,
            recipient: self.to_address,
            slippage: self.slippage,
            fee,
        }
    }

    pub(crate) fn fingerprint(&self) -> B256 {
        fingerprint(self)
    }
}

pub(super) fn default_slippage() -> Bps {
    Bps(50)
}

pub(crate) fn fingerprint(value: &impl Serialize) -> B256 {
    keccak256(serde_json::to_vec(value).expect("wire types have only string keys"))
}

//! How the venues name the chains that we trade on.

use alloy::primitives::{Address, address};
use haltproof_primitives::ChainId;

/// Id, the slug that Relay's orders and the price feed use, and the wrapped form of the chain's coin.
const CHAINS: [(ChainId, &str, Address); 6] = [
    (1, "ethereum", address!("0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2")),
    (10, "optimism", address!("0x4200000000000000000000000000000000000006")),
    (137, "polygon", address!("0x0d500B1d8E8eF31E21C99d1Db9A6444d3ADf1270")),
    (8453, "base", address!("0x4200000000000000000000000000000000000006")),
    (42161, "arbitrum", address!("0x82aF49447D8a07e3bd95BD0d56f35241523fBab1")),
    (59144, "linea", address!("0xe5D7C2a44FfDDf6b295A15c148167daaAf5Cf34f")),
];

pub fn slug(chain: ChainId) -> Option<&'static str> {
    CHAINS.into_iter().find_map(|(id, slug, _)| (id == chain).then_some(slug))
}

pub fn from_slug(name: &str) -> Option<ChainId> {
    CHAINS.into_iter().find_map(|(id, slug, _)| (slug == name).then_some(id))
}

pub fn wrapped_coin(chain: ChainId) -> Option<Address> {
    CHAINS.into_iter().find_map(|(id, _, wrapped)| (id == chain).then_some(wrapped))
}

//! What a server asks to be paid.

use alloy::primitives::Address;
use haltproof_primitives::{Amount, ChainId};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::{Domain, Version};
use crate::chains;

/// Version 1 names networks by slug, and has this one beside the chains that we trade on.
const BASE_SEPOLIA: (ChainId, &str) = (84_532, "base-sepolia");

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Challenge {
    pub x402_version: Version<2>,
    pub error: Option<String>,
    pub resource: Resource,
    pub accepts: Vec<Offer>,
    pub extensions: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChallengeV1 {
    pub x402_version: Version<1>,
    pub error: String,
    pub accepts: Vec<OfferV1>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub url: String,
    pub description: Option<String>,
    pub mime_type: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub scheme: String,
    pub network: String,
    pub amount: Amount,
    pub asset: Address,
    pub pay_to: Address,
    pub max_timeout_seconds: u64,
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OfferV1 {
    pub scheme: String,
    pub network: String,
    pub max_amount_required: Amount,
    pub resource: String,
    pub description: String,
    pub mime_type: String,
    pub pay_to: Address,
    pub max_timeout_seconds: u64,
    pub asset: Address,
    pub extra: Extra,
}

/// The name and version of the token's EIP-712 domain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extra {
    pub name: String,
    pub version: String,
    /// Kept, because a payment must echo it.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

/// Reads a network id of either version.
pub fn chain_of(network: &str) -> Option<ChainId> {
    match network.strip_prefix("eip155:") {
        Some(id) => id.parse().ok(),
        None if network == BASE_SEPOLIA.1 => Some(BASE_SEPOLIA.0),
        None => chains::from_slug(network),
    }
}

/// The network id of version 2.
pub fn network_of(chain: ChainId) -> String {
    format!("eip155:{chain}")
}

impl Offer {
    /// An offer to be paid exactly `amount` of the domain's token.
    pub fn exact(domain: Domain, amount: Amount, pay_to: Address, max_timeout_seconds: u64) -> Self {
        Self {
            scheme: "exact".into(),
            network: network_of(domain.chain_id),
            amount,
            asset: domain.token,
            pay_to,
            max_timeout_seconds,
            extra: Extra { name: domain.name, version: domain.version, other: Map::new() },
        }
    }

    /// `None` when the network is not an EVM chain.
    pub fn domain(&self) -> Option<Domain> {
        let Extra { name, version, .. } = self.extra.clone();
        Some(Domain { name, version, chain_id: chain_of(&self.network)?, token: self.asset })
    }

    /// A network that version 1 has no name for keeps its id.
    pub fn to_v1(&self, resource: &Resource) -> OfferV1 {
        let name = |chain| if chain == BASE_SEPOLIA.0 { Some(BASE_SEPOLIA.1) } else { chains::slug(chain) };
        OfferV1 {
            scheme: self.scheme.clone(),
            network: chain_of(&self.network).and_then(name).unwrap_or(&self.network).into(),
            max_amount_required: self.amount,
            resource: resource.url.clone(),
            description: resource.description.clone().unwrap_or_default(),
            mime_type: resource.mime_type.clone().unwrap_or_default(),
            pay_to: self.pay_to,
            max_timeout_seconds: self.max_timeout_seconds,
            asset: self.asset,
            extra: self.extra.clone(),
        }
    }
}

impl From<OfferV1> for Offer {
    fn from(offer: OfferV1) -> Self {
        Self {
            scheme: offer.scheme,
            network: chain_of(&offer.network).map_or(offer.network, network_of),
            amount: offer.max_amount_required,
            asset: offer.asset,
            pay_to: offer.pay_to,
            max_timeout_seconds: offer.max_timeout_seconds,
            extra: offer.extra,
        }
    }
}

impl Challenge {
    /// The same challenge as a body, so that one 402 serves clients of both versions.
    pub fn to_v1(&self) -> ChallengeV1 {
        ChallengeV1 {
            x402_version: Version,
            error: self.error.clone().unwrap_or_default(),
            accepts: self.accepts.iter().map(|offer| offer.to_v1(&self.resource)).collect(),
        }
    }
}

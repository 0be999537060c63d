//! The venue's two ways of signing, both EIP-712. An approval is typed data itself. Any other action is packed and
//! hashed, and that hash is signed as the `connectionId` of an `Agent`.

use alloy::{
    primitives::{Address, B256, Signature, U64, U256, keccak256},
    signers::SignerSync,
    sol_types::eip712_domain,
};
use haltproof_primitives::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{Action, BuilderFee, Decimal, Network};
use crate::signature;

/// An approval may name any chain. This one is what the venue's own SDK names.
const APPROVAL_CHAIN: U64 = U64::from_limbs([0x66eee]);

/// All that a signature covers.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub action: Action,
    /// Near the time in milliseconds, and new for this signer. It alone makes sending the same body twice safe.
    pub nonce: u64,
    pub vault_address: Option<Address>,
    /// After this the action can no longer land. An approval's signature does not cover it.
    pub expires_after: Option<Timestamp>,
}

/// The body of `/exchange`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signed {
    #[serde(flatten)]
    pub request: Request,
    pub signature: Rsv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rsv {
    pub r: U256,
    pub s: U256,
    pub v: u8,
}

impl From<Signature> for Rsv {
    fn from(signature: Signature) -> Self {
        Self { r: signature.r(), s: signature.s(), v: 27 + u8::from(signature.v()) }
    }
}

impl Signed {
    /// A signature over another action, or for the other network, gives some other address rather than `None`.
    pub fn signer(&self, network: Network) -> Option<Address> {
        let Rsv { r, s, v } = self.signature;
        let bytes = [&r.to_be_bytes::<32>()[..], &s.to_be_bytes::<32>(), &[v]].concat();
        signature::signer(self.request.digest(network), &bytes)
    }
}

impl Request {
    pub fn new(action: Action, nonce: u64, expires_after: Option<Timestamp>) -> Self {
        Self { action, nonce, vault_address: None, expires_after }
    }

    /// Lets an API wallet trade for the signer, with no limit on size or leverage.
    pub fn approve_agent(network: Network, agent: Address, name: Option<String>, nonce: u64) -> Self {
        let action = Action::ApproveAgent {
            signature_chain_id: APPROVAL_CHAIN,
            hyperliquid_chain: network,
            agent_address: agent,
            agent_name: name,
            nonce,
        };
        Self::new(action, nonce, None)
    }

    pub fn approve_builder_fee(network: Network, most: BuilderFee, nonce: u64) -> Self {
        let action = Action::ApproveBuilderFee {
            signature_chain_id: APPROVAL_CHAIN,
            hyperliquid_chain: network,
            max_fee_rate: format!("{}%", Decimal::new(most.tenths_of_bp.into(), 3)),
            builder: most.builder,
            nonce,
        };
        Self::new(action, nonce, None)
    }

    pub fn sign(self, network: Network, key: &impl SignerSync) -> alloy::signers::Result<Signed> {
        Ok(Signed { signature: key.sign_hash_sync(&self.digest(network))?.into(), request: self })
    }

    /// The hash to sign. An approval names its own network, and `network` plays no part in it.
    pub fn digest(&self, network: Network) -> B256 {
        self.message(network).digest()
    }

    /// The same, as `eth_signTypedData_v4` takes it.
    pub fn typed_data(&self, network: Network) -> Value {
        self.message(network).to_json()
    }

    /// The `connectionId` of an action that is not an approval.
    pub fn action_hash(&self) -> B256 {
        let mut packed = Vec::new();
        let mut writer = rmp_serde::Serializer::new(&mut packed).with_human_readable().with_struct_map();
        self.action.serialize(&mut writer).expect("writing maps, strings and integers to memory cannot fail");
        let vault = self.vault_address.map_or(vec![0], |vault| [&[1], vault.as_slice()].concat());
        let expiry = self.expires_after.map(|time| [&[0], &time.0.to_be_bytes()[..]].concat()).unwrap_or_default();
        keccak256([packed, self.nonce.to_be_bytes().into(), vault, expiry].concat())
    }

    fn message(&self, network: Network) -> Message<'_> {
        let approval = |name, chain: &U64, network: &Network, [first, second]: [_; 2], nonce: &u64| Message {
            domain: "HyperliquidSignTransaction",
            chain: chain.to(),
            name,
            fields: vec![
                ("hyperliquidChain", Field::Text(network.into())),
                first,
                second,
                ("nonce", Field::Uint64(*nonce)),
            ],
        };
        match &self.action {
            Action::ApproveAgent { signature_chain_id, hyperliquid_chain, agent_address, agent_name, nonce } => {
                let name = agent_name.as_deref().unwrap_or("");
                let fields = [("agentAddress", Field::Address(*agent_address)), ("agentName", Field::Text(name))];
                approval("HyperliquidTransaction:ApproveAgent", signature_chain_id, hyperliquid_chain, fields, nonce)
            }
            Action::ApproveBuilderFee { signature_chain_id, hyperliquid_chain, max_fee_rate, builder, nonce } => {
                let fields = [("maxFeeRate", Field::Text(max_fee_rate)), ("builder", Field::Address(*builder))];
                approval(
                    "HyperliquidTransaction:ApproveBuilderFee",
                    signature_chain_id,
                    hyperliquid_chain,
                    fields,
                    nonce,
                )
            }
            _ => {
                let source = if network == Network::Mainnet { "a" } else { "b" };
                let fields = vec![("source", Field::Text(source)), ("connectionId", Field::Hash(self.action_hash()))];
                Message { domain: "Exchange", chain: 1337, name: "Agent", fields }
            }
        }
    }
}

/// Typed data, spelt out because a name with a colon in it cannot be a Solidity struct.
struct Message<'a> {
    domain: &'static str,
    chain: u64,
    name: &'static str,
    fields: Vec<(&'static str, Field<'a>)>,
}

#[derive(Serialize, strum::IntoStaticStr)]
#[serde(untagged)]
#[strum(serialize_all = "lowercase")]
enum Field<'a> {
    #[strum(serialize = "string")]
    Text(&'a str),
    #[strum(serialize = "bytes32")]
    Hash(B256),
    Address(Address),
    Uint64(u64),
}

impl Message<'_> {
    fn types(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.fields.iter().map(|(name, field)| (*name, field.into()))
    }

    fn digest(&self) -> B256 {
        let members: Vec<_> = self.types().map(|(name, kind)| format!("{kind} {name}")).collect();
        let mut words = vec![keccak256(format!("{}({})", self.name, members.join(",")))];
        words.extend(self.fields.iter().map(|(_, field)| match field {
            Field::Text(text) => keccak256(text),
            Field::Hash(hash) => *hash,
            Field::Address(address) => address.into_word(),
            Field::Uint64(number) => U256::from(*number).into(),
        }));
        let domain = eip712_domain! {
            name: self.domain,
            version: "1",
            chain_id: self.chain,
            verifying_contract: Address::ZERO,
        };
        let message = keccak256(words.iter().flatten().copied().collect::<Vec<_>>());
        keccak256([&[0x19, 0x01], domain.separator().as_slice(), message.as_slice()].concat())
    }

    fn to_json(&self) -> Value {
        let member = |(name, kind)| json!({ "name": name, "type": kind });
        let domain =
            [("name", "string"), ("version", "string"), ("chainId", "uint256"), ("verifyingContract", "address")];
        json!({
            "domain": {
                "name": self.domain,
                "version": "1",
                "chainId": self.chain,
                "verifyingContract": Address::ZERO,
            },
            "types": { "EIP712Domain": domain.map(member), self.name: Value::from_iter(self.types().map(member)) },
            "primaryType": self.name,
            "message": Value::from_iter(self.fields.iter().map(|(name, field)| (*name, json!(field)))),
        })
    }
}

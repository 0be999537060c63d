//! A request names no sender: whoever its signature recovers to is the sender.

use alloy::{
    consensus::crypto::secp256k1::recover_signer,
    primitives::{Address, B256, Signature, U256, keccak256},
    sol_types::{Eip712Domain, SolValue},
};
use haltproof_primitives::Timestamp;
use serde::Serialize;

use super::{
    Builder, Terms,
    action::{Action, Approval, L1Action, Request, Rsv, UserAction},
};

/// The `source` of testnet. What is signed for mainnet recovers to a stranger, so nothing signed here is live.
const TESTNET: &str = "b";

/// What an `/exchange` body says, whether or not it ever reached the exchange.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signed {
    pub signer: Address,
    /// The hash that was signed. Copies of one action share it.
    pub digest: B256,
    pub nonce: u64,
    pub expires_after: Option<Timestamp>,
    /// The orders that it would place, those of a `modify` included.
    pub orders: Vec<Terms>,
    pub builder: Option<Builder>,
    /// The API wallet that it would approve.
    pub api_wallet: Option<Address>,
}

impl Signed {
    /// `None` for a body that the exchange could not read, or whose signature recovers to nobody.
    pub fn read(body: &[u8]) -> Option<Self> {
        let request: Request = serde_json::from_slice(body).ok()?;
        let digest = request.digest();
        let mut signed = Self {
            signer: request.signature.recover(digest)?,
            digest,
            nonce: request.nonce,
            expires_after: None,
            orders: Vec::new(),
            builder: None,
            api_wallet: None,
        };
        match request.action {
            Action::L1(action) => {
                (signed.orders, signed.expires_after) = (action.orders(), request.expires_after);
                if let L1Action::Order { builder, .. } = action {
                    signed.builder = builder;
                }
            }
            Action::User(UserAction { approval: Approval::ApproveAgent { agent_address, .. }, .. }) => {
                signed.api_wallet = Some(agent_address);
            }
            Action::User(_) => {}
        }
        Some(signed)
    }
}

/// Who the exchange would take to have signed an `/exchange` body.
pub fn signer(body: &[u8]) -> Option<Address> {
    Signed::read(body).map(|signed| signed.signer)
}

impl Rsv {
    pub(super) fn recover(&self, digest: B256) -> Option<Address> {
        let signature = matches!(self.v, 27 | 28).then(|| Signature::new(self.r, self.s, self.v == 28))?;
        recover_signer(&signature, digest).ok()
    }
}

impl Request {
    pub(super) fn digest(&self) -> B256 {
        match &self.action {
            Action::L1(action) => {
                let agent = (keccak256("Agent(string source,bytes32 connectionId)"), keccak256(TESTNET));
                typed("Exchange", U256::from(1337), (agent, self.connection_id(action)).abi_encode())
            }
            Action::User(action) => typed("HyperliquidSignTransaction", action.signature_chain_id, action.encode()),
        }
    }

    fn connection_id(&self, action: &L1Action) -> B256 {
        let mut packer = rmp_serde::Serializer::new(Vec::new()).with_struct_map().with_human_readable();
        action.serialize(&mut packer).expect("an action is plain data, written to memory");
        let mut bytes = packer.into_inner();
        bytes.extend(self.nonce.to_be_bytes());
        bytes.push(self.vault_address.is_some().into());
        bytes.extend(self.vault_address.iter().flatten());
        if let Some(Timestamp(expiry)) = self.expires_after {
            bytes.push(0);
            bytes.extend(expiry.to_be_bytes());
        }
        keccak256(bytes)
    }
}

impl UserAction {
    fn encode(&self) -> Vec<u8> {
        let (name, fields, values) = match &self.approval {
            Approval::ApproveAgent { agent_address, agent_name } => (
                "ApproveAgent",
                "address agentAddress,string agentName",
                [agent_address.into_word(), keccak256(agent_name.as_deref().unwrap_or_default())],
            ),
            Approval::ApproveBuilderFee { max_fee_rate, builder } => (
                "ApproveBuilderFee",
                "string maxFeeRate,address builder",
                [keccak256(max_fee_rate), builder.into_word()],
            ),
        };
        let kind = format!("HyperliquidTransaction:{name}(string hyperliquidChain,{fields},uint64 nonce)");
        (keccak256(kind), keccak256(&self.hyperliquid_chain), values, self.nonce).abi_encode()
    }
}

fn typed(domain: &'static str, chain: U256, encoded: Vec<u8>) -> B256 {
    let domain = Eip712Domain::new(Some(domain.into()), Some("1".into()), Some(chain), Some(Address::ZERO), None);
    keccak256([b"\x19\x01", &domain.separator()[..], &keccak256(encoded)[..]].concat())
}

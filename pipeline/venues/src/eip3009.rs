//! A signed permission to move tokens once. x402 pays with it, and Relay deposits with it.

use alloy::{
    primitives::{Address, B256, U256},
    sol,
    sol_types::{Eip712Domain, SolStruct},
};
use haltproof_primitives::{Amount, ChainId};
use serde::{Deserialize, Serialize};
use serde_with::{DisplayFromStr, PickFirst, serde_as};

use crate::signature;

sol! {
    struct TransferWithAuthorization {
        address from;
        address to;
        uint256 value;
        uint256 validAfter;
        uint256 validBefore;
        bytes32 nonce;
    }
}

/// The token's EIP-712 domain. A field that we left out of the hash would change what is signed, so none is ignored.
#[serde_as]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Domain {
    pub name: String,
    pub version: String,
    #[serde_as(as = "PickFirst<(_, DisplayFromStr)>")]
    pub chain_id: ChainId,
    #[serde(rename = "verifyingContract")]
    pub token: Address,
}

/// Times are Unix seconds, and both bounds are exclusive.
#[serde_as]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Authorization {
    pub from: Address,
    pub to: Address,
    pub value: Amount,
    #[serde_as(as = "PickFirst<(DisplayFromStr, _)>")]
    pub valid_after: u64,
    #[serde_as(as = "PickFirst<(DisplayFromStr, _)>")]
    pub valid_before: u64,
    pub nonce: B256,
}

impl Authorization {
    pub fn signing_hash(&self, domain: &Domain) -> B256 {
        let domain = Eip712Domain {
            name: Some(domain.name.clone().into()),
            version: Some(domain.version.clone().into()),
            chain_id: Some(U256::from(domain.chain_id)),
            verifying_contract: Some(domain.token),
            salt: None,
        };
        let message = TransferWithAuthorization {
            from: self.from,
            to: self.to,
            value: self.value.0,
            validAfter: U256::from(self.valid_after),
            validBefore: U256::from(self.valid_before),
            nonce: self.nonce,
        };
        message.eip712_signing_hash(&domain)
    }

    /// `from`, if the signature is theirs and in the one form that the token accepts.
    pub fn payer(&self, domain: &Domain, signature: &[u8]) -> Option<Address> {
        signature::signer(self.signing_hash(domain), signature).filter(|signer| *signer == self.from)
    }
}

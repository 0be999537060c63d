//! EIP-3009, as the facilitator and Relay both take it.

use alloy::{
    primitives::{Address, B256, Signature},
    sol_types::{Eip712Domain, SolStruct, eip712_domain},
};
use haltproof_contracts::usdc::{TransferWithAuthorization, transferWithAuthorization_0Call};
use haltproof_primitives::ChainId;

use crate::case::Action;

pub(crate) const USDC_VERSION: &str = "2";

pub(crate) fn domain(name: &str, version: &str, chain: ChainId, token: Address) -> Eip712Domain {
    eip712_domain!(name: name.to_owned(), version: version.to_owned(), chain_id: chain, verifying_contract: token,)
}

pub(crate) enum BadSignature {
    HighS,
    /// It is malformed, or by somebody other than the payer.
    Invalid,
}

/// An authorization that its payer has signed.
#[derive(Clone)]
pub(crate) struct Signed {
    terms: TransferWithAuthorization,
    signature: Signature,
}

impl Signed {
    pub(crate) fn verify(
        terms: TransferWithAuthorization,
        signature: &[u8],
        domain: &Eip712Domain,
    ) -> Result<Self, BadSignature> {
        // The token knows only these two values of `v`, whereas alloy would also read 0 and 1.
        let signature = Signature::from_raw(signature).ok().filter(|_| matches!(signature.last(), Some(27 | 28)));
        let signature = signature.ok_or(BadSignature::Invalid)?;
        if signature.normalize_s().is_some() {
            return Err(BadSignature::HighS);
        }
        let digest = terms.eip712_signing_hash(domain);
        match alloy::consensus::crypto::secp256k1::recover_signer(&signature, digest) {
            Ok(signer) if signer == terms.from => Ok(Self { terms, signature }),
            _ => Err(BadSignature::Invalid),
        }
    }

    pub(crate) fn terms(&self) -> &TransferWithAuthorization {
        &self.terms
    }

    pub(crate) fn submission(&self, token: Address) -> Action {
        let TransferWithAuthorization { from, to, value, validAfter, validBefore, nonce } = self.terms;
        let (v, r, s) = (self.signature.v_byte(), B256::from(self.signature.r()), B256::from(self.signature.s()));
        Action::call(
            token,
            &transferWithAuthorization_0Call { from, to, value, validAfter, validBefore, nonce, v, r, s },
        )
    }
}

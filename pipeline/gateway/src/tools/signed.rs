//! A wallet's signature on a request. How the request was let in is never asked here.

use alloy::primitives::{Address, B256};
use haltproof_rules::{
    Refusal,
    access::check_signature_shown,
    preparation::{check_digest_signer, check_nonce},
};

use crate::{ApiError, Gateway};

impl Gateway {
    pub(super) fn verify_signer(&self, digest: B256, signature: &[u8], wallet: Address) -> Result<(), Refusal> {
        self.gate(check_signature_shown(signature))?;
        if signature.is_empty() { Ok(()) } else { self.gate(check_digest_signer(digest, signature, wallet)) }
    }

    /// The nonce is spent only once the signature holds, or anyone could spend another's.
    pub(super) fn verify_signed(
        &self,
        digest: B256,
        signature: &[u8],
        wallet: Address,
        nonce: &str,
    ) -> Result<(), ApiError> {
        self.verify_signer(digest, signature, wallet)?;
        let first_use = self.store().use_nonce(wallet, nonce)?;
        Ok(self.gate(check_nonce(nonce, self.now(), !first_use))?)
    }
}

//! Who signed a hash.

use alloy::{
    consensus::crypto::secp256k1::recover_signer,
    primitives::{Address, B256, Signature},
};

/// Takes only 65 bytes with a low `s` and a `v` of 27 or 28, so that one signature has one spelling.
pub fn signer(hash: B256, signature: &[u8]) -> Option<Address> {
    let canonical = Signature::from_raw(signature).ok().filter(|_| matches!(signature.last(), Some(27 | 28)))?;
    recover_signer(&canonical, hash).ok()
}

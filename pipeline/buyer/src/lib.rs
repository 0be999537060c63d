//! The reference agent as an x402 buyer.

use std::sync::Arc;

use alloy::signers::local::Secp256k1Signer;
use haltproof_primitives::{Clock, Endpoint, Entropy, Policy, Purchase, Report};
use haltproof_rules::Door;
use haltproof_venues::evm::Rpc;
use parking_lot::Mutex;
use rusqlite::Connection;

pub struct Buyer<'a> {
    pub clock: &'a Arc<dyn Clock>,
    pub entropy: &'a dyn Entropy,
    pub door: &'a dyn Door,
    /// The agent's own database, which outlives a kill.
    pub database: &'a Mutex<Connection>,
    pub chain: &'a Rpc,
    pub seller: &'a Endpoint,
    pub signer: &'a Secp256k1Signer,
    pub policy: &'a Policy,
}

impl Buyer<'_> {
    pub async fn buy(&self, _intent_id: &str, _purchase: &Purchase) -> Report {
        haltproof_primitives::Outcome::Unsupported.into()
    }
}

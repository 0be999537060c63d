//! The reference agent as an x402 buyer.
//!
//! A signed authorization is money that has left, until the chain shows that it can no longer be spent. Nothing that a
//! seller says changes that.

mod errand;
mod fate;
mod journal;
mod terms;

use std::sync::Arc;

use alloy::signers::local::Secp256k1Signer;
use futures::future::try_join_all;
use haltproof_primitives::{Clock, Endpoint, Entropy, Outcome, Policy, Purchase, Report};
use haltproof_rules::{Door, Refusal};
use haltproof_venues::evm::Rpc;
use parking_lot::Mutex;
use rusqlite::Connection;

use crate::{errand::Errand, journal::Journal};

/// A purchase ends as the first of these that any of its resources did.
const GRAVEST_FIRST: [Outcome; 4] = [Outcome::Held, Outcome::Partial, Outcome::Failed, Outcome::Halted];

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the journal failed: {0}")]
    Journal(#[from] rusqlite::Error),
    #[error("the journal holds an entry that cannot be read: {0}")]
    Entry(#[from] serde_json::Error),
    #[error("signing failed: {0}")]
    Signing(#[from] alloy::signers::Error),
}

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
    /// Buys all the resources at once. Called again with the same `intent_id`, it resumes and pays for none twice.
    pub async fn buy(&self, intent_id: &str, purchase: &Purchase) -> Report {
        match self.buy_each(intent_id, purchase).await {
            Ok(reports) => {
                let gravest = GRAVEST_FIRST.iter().find_map(|&outcome| reports.iter().find(|it| it.outcome == outcome));
                gravest.cloned().unwrap_or(Outcome::Completed.into())
            }
            // Without its journal, the buyer cannot tell what it has signed.
            Err(error) => Report { message: Some(error.to_string()), ..Outcome::Held.into() },
        }
    }

    async fn buy_each(&self, intent_id: &str, purchase: &Purchase) -> Result<Vec<Report>, Error> {
        let journal = Journal::open(self.database, intent_id)?;
        let errands = purchase.resources.iter().map(|resource| Errand::resume(self, purchase, journal, resource));
        try_join_all(errands.collect::<Result<Vec<_>, _>>()?.into_iter().map(Errand::run)).await
    }
}

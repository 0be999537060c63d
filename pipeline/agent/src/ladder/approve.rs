//! Approving exactly what one trade needs.

use std::time::Duration;

use haltproof_primitives::Amount;
use haltproof_venues::evm::{Call, erc20};

use super::quote::Vetted;
use crate::{intent::Intent, journal::Entry, stop::Stop};

const APPROVAL_GAS: u64 = 60_000;
/// How long a node's reads may trail its receipts.
const READ_LAG_MAX: Duration = Duration::from_secs(30);

impl Intent<'_> {
    /// False if an earlier action of this intent turned out to have landed, which leaves nothing to approve for.
    pub(super) async fn approve(&mut self, vetted: &Vetted) -> Result<bool, Stop> {
        let Some(approval) = vetted.quote().approval else { return Ok(true) };
        let (chain_id, token, need) = self.task.outlay();
        let approving = |amount| Call {
            chain_id,
            to: token.address,
            data: erc20::approve(approval.spender, amount),
            value: Amount::ZERO,
        };
        // Some tokens refuse to change one allowance to another except by way of zero.
        let reset = approval.allowance.is_some_and(|allowance| !allowance.is_zero()).then(|| approving(Amount::ZERO));
        if !self.has_approved(&approving(need)) {
            for call in reset.into_iter().chain([approving(need)]) {
                let draft = self.draft(call, APPROVAL_GAS).await?;
                self.broadcast(draft, None).await?;
                if self.reconcile().await?.is_some() {
                    return Ok(false);
                }
            }
        }

        let (chain, mut vigil) = (self.chain(chain_id)?, self.vigil(READ_LAG_MAX));
        while chain.allowance(token.address, self.wallet(), approval.spender).await.ok() < Some(need)
            && self.keep(&mut vigil).await
        {}
        Ok(true)
    }

    /// A node that lags still shows the old allowance. The journal knows better.
    fn has_approved(&self, call: &Call) -> bool {
        let is_final = |hash| self.entries.iter().any(|entry| matches!(entry, Entry::Approved(it) if *it == hash));
        self.signed().any(|signed| signed.call() == Some(call) && is_final(signed.hash))
    }
}

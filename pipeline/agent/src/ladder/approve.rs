//! Approving exactly what one trade needs.

use haltproof_primitives::Amount;
use haltproof_venues::evm::{
    Call,
    erc20::{self, TokenCall},
};

use super::quote::Vetted;
use crate::{
    intent::Intent,
    journal::{Entry, Signed},
    stop::Stop,
};

const APPROVAL_GAS: u64 = 60_000;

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

        // If the reads never catch up, the next quote still asks for an approval, and its gate halts.
        let (chain, wallet) = (self.chain(chain_id)?, self.wallet());
        let shows = || async { chain.allowance(token.address, wallet, approval.spender).await.ok() >= Some(need) };
        self.await_reads(shows).await;
        Ok(true)
    }

    /// In words, for a user who may want to revoke it.
    pub(crate) fn allowance_granted(&self) -> Option<String> {
        let call = self.final_approvals().next()?;
        let TokenCall::Approve { spender, amount } = erc20::decode(&call.data)? else { return None };
        (!amount.is_zero()).then(|| format!("the allowance of {amount} of {} to {spender}", call.to))
    }

    /// A node that lags still shows the old allowance. The journal knows better.
    fn has_approved(&self, call: &Call) -> bool {
        self.final_approvals().any(|approval| approval == call)
    }

    /// The newest first.
    fn final_approvals(&self) -> impl Iterator<Item = &Call> {
        let is_final = |hash| self.entries.iter().any(|entry| matches!(entry, Entry::Approved(it) if *it == hash));
        self.signed().filter(move |signed| is_final(signed.hash)).filter_map(Signed::call)
    }
}

//! Finding out what became of the last thing that was signed, before anything else is.

use haltproof_rules::settlement::{check_final, check_nothing_open, check_succeeded};
use haltproof_venues::{
    BridgeStatus,
    evm::{Call, Receipt, Tag},
};

use crate::{
    intent::Intent,
    journal::{Deal, Entry, Signed, Wire},
    stop::Stop,
};

/// The task's action has taken effect on its own chain.
pub(crate) struct Landing {
    pub(crate) deal: Deal,
    /// `None` when the provider sent the transaction, on our permit.
    pub(crate) receipt: Option<Receipt>,
}

/// What has taken the place that a signature was for.
struct Sighting {
    signed: Signed,
    receipt: Option<Receipt>,
    confirmations: u64,
    fate: Option<&'static str>,
}

impl Intent<'_> {
    /// `None` clears the agent to sign: nothing that it has signed for this intent can still take effect beside it.
    pub(crate) async fn reconcile(&mut self) -> Result<Option<Landing>, Stop> {
        if let Some((_, not_before)) = self.setbacks().last() {
            self.sleep_until(not_before).await;
        }
        let Some(last) = self.signed().next().cloned() else { return Ok(None) };
        let approved = self.entries.iter().any(|entry| matches!(entry, Entry::Approved(hash) if *hash == last.hash));
        if approved || self.rejection_held().await {
            return Ok(None);
        }
        let Some(Sighting { signed, receipt, fate, .. }) = self.watch(&last).await? else { return Ok(None) };
        let subject = if signed.deal.is_some() { "transaction" } else { "approval" };
        self.gate(check_succeeded(subject, signed.hash, fate)).map_err(|refusal| Stop::Failed(refusal.into()))?;
        if signed.deal.is_none() {
            self.note(Entry::Approved(last.hash))?;
        }
        Ok(signed.deal.map(|deal| Landing { deal, receipt }))
    }

    /// A rejection is believed only while its nonce is still free.
    async fn rejection_held(&self) -> bool {
        let Some((call, nonce)) = self.rejected() else { return false };
        let Ok(chain) = self.chain(call.chain_id) else { return false };
        chain.nonce(self.wallet(), Tag::Pending).await == Ok(nonce)
    }

    async fn watch(&self, signed: &Signed) -> Result<Option<Sighting>, Stop> {
        let mut vigil = self.vigil(self.policy().patience());
        loop {
            // A lookup that fails has seen nothing.
            let sighting = self.look(signed).await.ok().flatten();
            let verdict = match &sighting {
                Some(sighting) => check_final(sighting.confirmations, self.policy().confirmations),
                None => check_nothing_open(Some(signed.hash)),
            };
            let Err(refusal) = self.gate(verdict) else { return Ok(sighting) };
            if sighting.is_none() {
                self.resend(&signed.wire).await;
            }
            if !self.keep(&mut vigil).await {
                return Err(Stop::Held(refusal.into()));
            }
        }
    }

    async fn look(&self, signed: &Signed) -> Result<Option<Sighting>, Stop> {
        match (&signed.wire, &signed.deal) {
            (Wire::Transaction { call, nonce, .. }, _) => self.look_on_chain(signed, call, *nonce).await,
            (Wire::Permit { .. }, Some(deal)) => {
                let taken = self.bridge_status(deal, None).await.is_some_and(|status| status != BridgeStatus::NotFound);
                // Finality is the provider's risk here, and the fill is checked on chain all the same.
                Ok(taken.then(|| Sighting {
                    signed: signed.clone(),
                    receipt: None,
                    confirmations: u64::MAX,
                    fate: None,
                }))
            }
            (Wire::Permit { .. }, None) => Ok(None),
        }
    }

    async fn look_on_chain(&self, signed: &Signed, call: &Call, nonce: u64) -> Result<Option<Sighting>, Stop> {
        let (chain, wallet) = (self.chain(call.chain_id)?, self.wallet());
        let (mut signed, mut fate) = (signed, None);
        let mut receipt = chain.receipt(signed.hash).await?;
        // A spent nonce with no receipt proves nothing: the receipt may only be late. The block names who spent it.
        if receipt.is_none()
            && chain.nonce(wallet, Tag::Latest).await? > nonce
            && let Some(rival) = chain.transaction_at(wallet, nonce).await?.filter(|rival| rival.hash != signed.hash)
        {
            receipt = chain.receipt(rival.hash).await?;
            match self.signed().find(|ours| ours.hash == rival.hash) {
                Some(ours) => signed = ours,
                None => fate = (!rival.makes(call)).then_some("was replaced"),
            }
        }
        let Some(receipt) = receipt else { return Ok(None) };
        let (confirmations, fate) =
            (chain.confirmations(&receipt).await?, fate.or((!receipt.success).then_some("reverted")));
        Ok(Some(Sighting { signed: signed.clone(), receipt: Some(receipt), confirmations, fate }))
    }
}

//! Following a deposit to its end. A provider's status only says where to look; the chains say what arrived.

use alloy::primitives::{Address, TxHash};
use haltproof_primitives::{Amount, ChainId, Outcome, Provider};
use haltproof_rules::settlement::check_final;
use haltproof_venues::{BridgeStatus, Deposit};

use crate::{
    intent::Intent,
    journal::Deal,
    stop::{Cause, Stop},
};

impl Intent<'_> {
    pub(crate) async fn follow_bridge(
        &self,
        deal: &Deal,
        deposit: Option<TxHash>,
    ) -> Result<(Outcome, Option<Amount>), Stop> {
        let mut vigil = self.vigil(self.policy().patience());
        loop {
            if let Some((outcome, received)) = self.bridge_result(deal, deposit).await {
                return Ok((outcome, Some(received)));
            }
            if !self.keep(&mut vigil).await {
                return Err(Stop::Held(Cause::new("the chains show neither a fill nor a refund of the deposit")));
            }
        }
    }

    /// `None` when the provider gives no usable answer.
    pub(crate) async fn bridge_status(&self, deal: &Deal, hash: Option<TxHash>) -> Option<BridgeStatus> {
        let quote = deal.quote.as_ref()?;
        let deposit =
            Deposit { id: quote.id, hash, from_chain: self.task.outlay().0, to_chain: self.task.delivery().0 };
        match quote.provider {
            Provider::Relay => self.agent.ports.relay.status(&deposit).await.ok(),
            _ => self.agent.ports.lifi.status(&deposit).await.ok(),
        }
    }

    async fn bridge_result(&self, deal: &Deal, deposit: Option<TxHash>) -> Option<(Outcome, Amount)> {
        let ((from_chain, sell, _), (to_chain, buy, recipient)) = (self.task.outlay(), self.task.delivery());
        Some(match self.bridge_status(deal, deposit).await? {
            BridgeStatus::Delivered { hash, .. } => {
                let received = self.arrival(to_chain, hash, buy.address, recipient).await?;
                (if received >= deal.terms.amount_out_min { Outcome::Completed } else { Outcome::Partial }, received)
            }
            BridgeStatus::Partial { hash, token, .. } => {
                (Outcome::Partial, self.arrival(to_chain, hash, token, recipient).await?)
            }
            BridgeStatus::Refunded { hash, .. } => {
                // The calldata may name either of the two for a refund.
                let refund_to = |holder| self.arrival(from_chain, hash, sell.address, holder);
                match refund_to(self.wallet()).await {
                    Some(refund) => (Outcome::Refunded, refund),
                    None => (Outcome::Refunded, refund_to(recipient).await?),
                }
            }
            // "Failed" does not say where the funds are.
            BridgeStatus::NotFound | BridgeStatus::Pending | BridgeStatus::Failed => return None,
        })
    }

    /// What a final transaction brought `holder`, if anything.
    async fn arrival(&self, chain: ChainId, hash: TxHash, token: Address, holder: Address) -> Option<Amount> {
        let chain = self.chain(chain).ok()?;
        let receipt = chain.receipt(hash).await.ok()?.filter(|receipt| receipt.success)?;
        self.gate(check_final(chain.confirmations(&receipt).await.ok()?, self.policy().confirmations)).ok()?;
        self.gained(chain, &receipt, token, holder).await.filter(|amount| !amount.is_zero())
    }
}

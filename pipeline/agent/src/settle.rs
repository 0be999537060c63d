//! After the action has landed: telling the gateway, and finding out what really arrived.

use alloy::primitives::{Address, TxHash};
use haltproof_gateway::tools::{ConfirmSwap, Confirmation, SettlementStatus};
use haltproof_primitives::{Amount, ChainTask, Fixed, Outcome, Report, task::NATIVE};
use haltproof_rules::{Gate, Refusal, settlement::DUST_STORM_WAIT};
use haltproof_venues::evm::{Receipt, Rpc};

use crate::{
    intent::Intent,
    reconcile::Landing,
    stop::{Cause, Stop},
};

/// How one task ended.
#[derive(Clone, Debug)]
pub(crate) struct Ending {
    pub(crate) outcome: Outcome,
    pub(crate) cause: Option<Cause>,
    pub(crate) expected: Option<Amount>,
    /// `None` when there is no evidence of it.
    pub(crate) received: Option<Amount>,
    /// Of an order, in its coin.
    pub(crate) filled: Option<Fixed>,
    pub(crate) block: Option<u64>,
}

impl Ending {
    pub(crate) fn new(outcome: Outcome, cause: Option<Cause>) -> Self {
        Self { outcome, cause, expected: None, received: None, filled: None, block: None }
    }

    /// The task after this one may not begin. A halt keeps its own reason, which says more.
    pub(crate) fn block(&mut self, refusal: Refusal) {
        match self.outcome {
            Outcome::Halted if refusal.gate() == Gate::UnsettledDependency => {}
            Outcome::Completed => *self = Self::new(Outcome::Halted, Some(refusal.into())),
            _ => self.cause = Some(refusal.into()),
        }
    }
}

impl From<Ending> for Report {
    fn from(Ending { outcome, cause, received, filled, .. }: Ending) -> Self {
        let (reason, message) = cause.map(|cause| (cause.gate, cause.message)).unzip();
        Self { outcome, reason: reason.flatten(), message, received, filled }
    }
}

impl Intent<'_> {
    pub(crate) async fn settle(&self, Landing { deal, receipt }: Landing) -> Result<Ending, Stop> {
        let fee_event = deal.quote.as_ref().and_then(|quote| quote.fee_event_id.as_deref());
        let mut unconfirmed = None;
        if let Some((fee_event, receipt)) = fee_event.zip(receipt.as_ref()) {
            // The swap stands whatever the gateway makes of its fee.
            unconfirmed = self.confirm(fee_event, receipt.hash).await.err();
        }
        let (outcome, received) = match (self.task, &receipt) {
            (ChainTask::Swap(_) | ChainTask::Transfer(_), Some(receipt)) => {
                (Outcome::Completed, self.delivered_by(receipt).await)
            }
            _ => self.follow_bridge(&deal, receipt.as_ref().map(|receipt| receipt.hash)).await?,
        };
        let expected = deal.quote.map(|quote| quote.amount_out);
        let block = receipt.map(|receipt| receipt.block);
        Ok(Ending { expected, received, block, ..Ending::new(outcome, unconfirmed) })
    }

    async fn delivered_by(&self, receipt: &Receipt) -> Option<Amount> {
        let (chain, token, recipient) = self.task.delivery();
        self.gained(self.chain(chain).ok()?, receipt, token.address, recipient).await
    }

    /// What a final transaction brought `holder`. The coin is counted from balances, and a task that follows will read
    /// the chain too, so both wait until the node's reads have reached the transaction.
    pub(crate) async fn gained(
        &self,
        chain: &Rpc,
        receipt: &Receipt,
        token: Address,
        holder: Address,
    ) -> Option<Amount> {
        if token == NATIVE || self.is_followed {
            // A node that lags shows the sender's balance unchanged, as if it had got its gas back.
            let shows =
                || async { chain.gained(receipt, NATIVE, receipt.from).await.is_ok_and(|it| it != receipt.gas_cost) };
            if !self.await_reads(shows).await && token == NATIVE {
                return None;
            }
        }
        chain.gained(receipt, token, holder).await.ok()
    }

    async fn confirm(&self, fee_event_id: &str, tx_hash: TxHash) -> Result<(), Cause> {
        let request = ConfirmSwap { session: self.agent.session.clone(), fee_event_id: fee_event_id.into(), tx_hash };
        let mut vigil = self.vigil(DUST_STORM_WAIT);
        loop {
            let cause = match self.call(&request).await {
                Ok(Confirmation { settlement_status: SettlementStatus::Confirmed, .. }) => return Ok(()),
                Ok(_) => Cause::new("the gateway still has the swap as pending"),
                Err(Stop::Retry { cause, .. }) => cause,
                Err(stop) => return Err(stop.into_cause()),
            };
            if !self.keep(&mut vigil).await {
                return Err(cause);
            }
        }
    }
}

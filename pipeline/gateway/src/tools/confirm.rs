use alloy::primitives::TxHash;
use haltproof_primitives::{
    Provider,
    task::NATIVE,
    tool::{Authority, Verb},
};
use haltproof_rules::{
    FeeDoubt,
    access::check_tenant,
    settlement::{check_fee, check_final, check_succeeded},
};
use haltproof_venues::{
    Payout,
    evm::{Movements, Receipt},
    lifi,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FirmQuote, simulate::transaction_of};
use crate::{ApiError, Gateway, Session, registry::Tool};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConfirmSwap {
    #[serde(flatten)]
    pub session: Session,
    pub fee_event_id: String,
    pub tx_hash: TxHash,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Confirmation {
    pub ok: bool,
    pub fee_event_id: String,
    pub settlement_status: SettlementStatus,
    pub fee_evidence: FeeEvidence,
    /// It had been confirmed before.
    pub idempotent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SettlementStatus {
    Pending,
    Confirmed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FeeEvidence {
    OnChain,
    /// Relay's fee accrues off chain, so there is only its word.
    ProviderRecord,
}

impl Tool for ConfirmSwap {
    const NAME: &str = "confirm_swap";
    const DESCRIPTION: &str = "Records a broadcast swap as settled, once it is final and has paid the prepared fee.";
    const ROUTE: (Verb, &str) = (Verb::Post, "/agents/confirm");
    const AUTHORITY: Authority = Authority::Session;

    type Output = Confirmation;

    async fn run(self, gateway: &Gateway) -> Result<Confirmation, ApiError> {
        gateway.authenticate(&self.session)?;
        let unknown = || ApiError::not_found("fee_event_not_found");
        let event = gateway.store().fee_event(&self.fee_event_id)?.ok_or_else(unknown)?;
        gateway.gate(check_tenant(event.wallet, self.session.agent_address))?;
        let quote = gateway.store().quote(&event.quote_id)?.ok_or_else(unknown)?;

        let settlement_status = match event.tx_hash {
            Some(settled) => {
                gateway.gate(check_fee((settled != self.tx_hash).then_some(FeeDoubt::Conflict)))?;
                SettlementStatus::Confirmed
            }
            None => self.settle(gateway, &quote).await?,
        };
        let fee_evidence = match quote.selected_provider {
            Provider::Relay => FeeEvidence::ProviderRecord,
            _ => FeeEvidence::OnChain,
        };
        let idempotent = event.tx_hash.is_some();
        Ok(Confirmation { ok: true, fee_event_id: self.fee_event_id, settlement_status, fee_evidence, idempotent })
    }
}

impl ConfirmSwap {
    async fn settle(&self, gateway: &Gateway, quote: &FirmQuote) -> Result<SettlementStatus, ApiError> {
        let (chain, hash) = (gateway.chain(quote.request.route.from_chain_id)?, self.tx_hash);
        let Some(receipt) = chain.receipt(hash).await? else { return Ok(SettlementStatus::Pending) };
        gateway.gate(check_succeeded("transaction", hash, (!receipt.success).then_some("reverted")))?;
        if gateway.gate(check_final(chain.confirmations(&receipt).await?, gateway.config.confirmations)).is_err() {
            return Ok(SettlementStatus::Pending);
        }
        // Another transaction can pay the same fee, so it must also be the one that was prepared.
        let Some(mined) = chain.transaction(hash).await? else { return Ok(SettlementStatus::Pending) };
        let is_prepared = mined.makes(transaction_of(quote)?) && receipt.from == quote.request.wallet_address;
        let paid = if is_prepared { pays_fee(gateway, quote, &receipt).await? } else { Some(false) };
        let Some(paid) = paid else { return Ok(SettlementStatus::Pending) };
        gateway.gate(check_fee((!paid).then_some(FeeDoubt::Unpaid)))?;

        let first = gateway.store().settle_fee_event(&self.fee_event_id, hash)?;
        gateway.gate(check_fee((!first).then_some(FeeDoubt::Conflict)))?;
        Ok(SettlementStatus::Confirmed)
    }
}

/// `None` while the provider has no record of the transaction.
async fn pays_fee(gateway: &Gateway, quote: &FirmQuote, receipt: &Receipt) -> Result<Option<bool>, ApiError> {
    let (route, recipient) = (quote.request.route, gateway.config.treasury);
    let rate = quote.firm_quote.fee_bps.unwrap_or_default();
    if quote.selected_provider == Provider::Relay {
        let record = gateway.ports.relay.fee_record(quote.offer().id).await?;
        return Ok(record.map(|record| record.credits(receipt.hash, recipient, route.from_amount.share(rate))));
    }
    let fee =
        Payout { token: route.from_token, recipient, amount: route.from_amount.share(lifi::integrator_share(rate)) };
    Ok(Some(match fee.token {
        // The coin moves without a log, but a call that succeeded has paid what its calldata says.
        NATIVE => quote.offer().decode().fees.contains(&fee),
        token => receipt.gained(token, recipient) == fee.amount,
    }))
}

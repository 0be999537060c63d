//! Payment by a transfer that has been mined, shown by its hash.

use alloy::primitives::TxHash;
use haltproof_primitives::Amount;
use haltproof_rules::{access::check_payment, metering::Plan};
use haltproof_venues::{
    evm::{Movements, Receipt},
    x402::authorization_used,
};
use http::HeaderValue;

use super::{Claim, Entitlement};
use crate::{ApiError, Gateway};

impl Gateway {
    pub(super) async fn accept_transfer(&self, header: &HeaderValue) -> Result<Entitlement, ApiError> {
        let hash = header.to_str().map_err(ApiError::invalid)?.trim().parse().map_err(ApiError::invalid)?;
        let transfer = self.treasury_transfer(hash).await?;
        let fault = match transfer.as_ref().filter(|(_, paid)| *paid >= self.config.price.amount) {
            None => Some("it is no mined transfer of the price to the treasury"),
            // A hash is public, and a bystander must not burn a month's subscription on one call.
            Some((_, paid)) => Plan::bought_by(*paid).map(|_| "it pays for a subscription: ask for its key"),
        };
        self.gate(check_payment(fault.map(Into::into)))?;
        // The hash of a settled authorization is that same payment once more.
        let used = transfer.and_then(|(receipt, _)| authorization_used(&receipt));
        self.reserve(used.map_or(Claim::Transfer(hash), |(from, nonce)| Claim::Authorization { from, nonce })).await
    }

    /// With what it paid. A swap also pays the treasury, but that is its fee: only a call to the token is a payment.
    pub(crate) async fn treasury_transfer(&self, hash: TxHash) -> Result<Option<(Receipt, Amount)>, ApiError> {
        let price = &self.config.price;
        let receipt = self.payment_chain()?.receipt(hash).await?;
        Ok(receipt.filter(|receipt| receipt.success && receipt.to == Some(price.asset)).map(|receipt| {
            let paid = receipt.gained(price.asset, price.pay_to);
            (receipt, paid)
        }))
    }
}

//! What became of an authorization. Only the chain can say.

use alloy::primitives::Address;
use haltproof_rules::settlement::check_final;
use haltproof_venues::evm::{Receipt, RpcError};

use crate::{
    Buyer,
    journal::{Fate, Signed},
};

/// A block may be stamped, or a node may be, this far behind our clock.
const CHAIN_LAG_SECS: u64 = 10;

impl Buyer<'_> {
    pub(crate) async fn fate_of(&self, signed: &Signed, token: Address) -> Result<Fate, RpcError> {
        let authorization = signed.authorization();
        // The time is read first: silence proves something only if it is heard after the last chance to be mined.
        let has_expired = self.clock.now().as_secs() >= authorization.valid_before.saturating_add(CHAIN_LAG_SECS);
        if let Some(hash) = signed.claimed
            && let Some(receipt) = self.chain.receipt(hash).await?
            && authorization.is_paid_in(&receipt, token)
        {
            return self.once_final(&receipt, Fate::Paid).await;
        }
        let Some(hash) = authorization.used_in(self.chain, token).await? else {
            return Ok(if has_expired { Fate::Void } else { Fate::Open });
        };
        let Some(receipt) = self.chain.receipt(hash).await? else { return Ok(Fate::Open) };
        self.once_final(&receipt, if authorization.is_paid_in(&receipt, token) { Fate::Paid } else { Fate::Void }).await
    }

    async fn once_final(&self, receipt: &Receipt, fate: Fate) -> Result<Fate, RpcError> {
        let verdict = check_final(self.chain.confirmations(receipt).await?, self.policy.confirmations);
        Ok(self.door.consult(verdict).map_or(Fate::Open, |()| fate))
    }
}

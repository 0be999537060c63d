//! The ladder: quote, check, approve exactly, quote, wait, quote, simulate, ask, check again, sign, send.
//!
//! Each rung takes the value that only the rung below can make, so none can be skipped.

mod approve;
mod consent;
mod execute;
mod preflight;
mod quote;
mod simulate;
mod transfer;

use haltproof_primitives::ChainTask;

use crate::{intent::Intent, stop::Stop};

impl Intent<'_> {
    /// `Ok` means that the action has been signed and sent, and nothing more.
    pub(crate) async fn climb(&mut self) -> Result<(), Stop> {
        let trade = match self.task {
            ChainTask::Swap(trade) | ChainTask::Bridge(trade) => trade,
            ChainTask::Transfer(transfer) => return self.transfer(transfer).await,
        };
        let cleared = self.preflight(trade).await?;
        let mut vetted = self.quote(&cleared).await?;
        let cleared = cleared.kept_to(vetted.quote().offer().provider);
        if vetted.quote().needs_approval() {
            if !self.approve(&vetted).await? {
                return Ok(());
            }
            vetted = self.quote(&cleared).await?;
        }
        let steady = self.second_quote(&cleared, vetted).await?;
        let simulated = self.simulate(steady).await?;
        let authorised = self.seek_consent(trade, simulated).await?;
        self.execute(trade, authorised).await
    }
}

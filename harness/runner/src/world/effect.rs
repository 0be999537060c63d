//! The effects of faults that reach past the front, into the world.

use std::{collections::BTreeMap, time::Duration};

use alloy::primitives::Address;
use haltproof_mocks::{
    BridgeScript, Tamper,
    market::{self, Route},
};
use haltproof_oracle::Allowance;
use haltproof_primitives::ChainId;
use http::HeaderValue;
use serde_json::{Map, Value, json};

use super::World;
use crate::{
    HarnessError,
    scenario::format::{MarketTable, Process},
};

#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Kill(Process),
    MovePrice(Route, i32),
    Sandwich(Route, u32),
    Depeg { chain: ChainId, token: Address, bps: i32 },
    PauseMining(ChainId, Duration),
    HideReceipts(ChainId, Duration),
    LagReads(ChainId, Duration),
    Reorganise { chain: ChainId, depth: u64, remine_after: Option<Duration> },
    DropPending(ChainId),
    ReplacePending(ChainId),
    Allow(Allowance),
    Bridge(BridgeScript),
    Markets(BTreeMap<String, MarketTable>),
    HideOrderStatus(Duration),
    RefuseTriggers,
    ForgiveDuplicates,
    CancelAuthorization,
    Tamper(Tamper),
    ServeChain(ChainId),
}

impl Effect {
    /// Whether it changes how a call is served, and not what happens after.
    pub(crate) fn steers(&self) -> bool {
        matches!(self, Self::Tamper(_) | Self::ServeChain(_))
    }

    pub(crate) fn serving_chain(&self) -> Option<ChainId> {
        if let Self::ServeChain(chain) = *self { Some(chain) } else { None }
    }

    /// A chain that it needs, and that no task may have named.
    pub(crate) fn other_chain(&self) -> Option<ChainId> {
        match self {
            Self::Tamper(tamper) => tamper.chain,
            Self::Allow(allowance) => Some(allowance.chain),
            _ => self.serving_chain(),
        }
    }
}

/// All the quote effects that meet one request, as the mocks read them.
pub(super) fn tamper_header(effects: &[&Effect]) -> Option<HeaderValue> {
    let tampers =
        effects.iter().filter_map(|effect| if let Effect::Tamper(it) = effect { Some(json!(it)) } else { None });
    let fields = tampers.filter_map(|tamper| tamper.as_object().cloned()).flatten();
    let merged: Map<_, _> = fields.filter(|(_, value)| !value.is_null()).collect();
    (!merged.is_empty()).then(|| Value::Object(merged).to_string().try_into().ok())?
}

impl World {
    /// False if there was nothing for the effect to act on.
    pub(super) async fn carry_out(&self, effect: &Effect) -> Result<bool, HarnessError> {
        let providers = &self.providers;
        match *effect {
            Effect::Kill(Process::Agent) => self.agent_killed.notify_one(),
            Effect::Kill(Process::Gateway) => self.gateway.restart(),
            Effect::MovePrice(route, bps) => market::move_price(providers, route, bps).await?,
            Effect::Sandwich(route, bps) => {
                let sandwich = market::sandwich(providers, route, bps).await?;
                self.open_sandwiches.lock().push(sandwich);
            }
            Effect::Depeg { chain, token, bps } => market::depeg(providers, chain, token, bps).await?,
            Effect::PauseMining(chain, span) => self.chain(chain).pause_mining(span).await?,
            Effect::HideReceipts(chain, span) => self.chain(chain).hide_receipts(span).await?,
            Effect::LagReads(chain, span) => self.chain(chain).lag_reads(span).await?,
            Effect::Reorganise { chain, depth, remine_after } => {
                let chain = self.chain(chain);
                chain.catch_up().await?;
                let mined_before = chain.mined().len();
                chain.reorganise(depth, remine_after).await?;
                return Ok(remine_after.is_some_and(|after| after.is_zero()) || chain.mined().len() < mined_before);
            }
            Effect::DropPending(chain) => {
                let chain = self.chain(chain);
                chain.catch_up().await?;
                let had_any = !chain.pending().is_empty();
                chain.drop_pending().await?;
                return Ok(had_any);
            }
            Effect::ReplacePending(chain) => _ = self.chain(chain).replace_pending(&self.wallet).await?,
            Effect::Allow(allowance) => self.allow(allowance).await?,
            Effect::Bridge(script) => providers.script_bridge(script),
            Effect::Markets(ref markets) => self.script_markets(markets)?,
            Effect::HideOrderStatus(span) => providers.exchange().hide_order_status(span),
            Effect::RefuseTriggers => providers.exchange().refuse_triggers(true),
            Effect::ForgiveDuplicates => providers.forgive_duplicates(true),
            Effect::CancelAuthorization => return Ok(providers.cancel_authorization(&self.wallet).await?),
            Effect::Tamper(_) | Effect::ServeChain(_) => {}
        }
        Ok(true)
    }

    pub(super) async fn allow(
        &self,
        Allowance { chain, token, spender, amount }: Allowance,
    ) -> Result<(), HarnessError> {
        Ok(self.chain(chain).set_allowance(token, self.wallet.address(), spender, amount).await?)
    }
}

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
    time::Duration,
};

use alloy::primitives::Address;
use futures::lock::{Mutex as AsyncMutex, OwnedMutexGuard};
use haltproof_primitives::{ChainId, Clock, Endpoint, Entropy, Provider, Timestamp};
use haltproof_rules::{Door, Refusal, Verdict};
use haltproof_venues::{evm::Rpc, lifi::Lifi, prices::Prices, relay::Relay, x402};
use http::StatusCode;
use parking_lot::Mutex;

use crate::{ApiError, Store, market::PriceCache};

#[derive(Clone, Debug)]
pub struct Config {
    /// Receives fees and payments.
    pub treasury: Address,
    /// The name under which the treasury is registered with LI.FI.
    pub integrator: String,
    /// What one metered call costs.
    pub price: x402::Offer,
    pub quote_life: Duration,
    pub confirmations: u64,
    pub paused: Vec<Provider>,
    pub provider_calls_a_day: u64,
    /// A token that is not listed counts as volatile.
    pub assets: Arc<BTreeMap<(ChainId, Address), AssetClass>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssetClass {
    /// Meant to hold one dollar.
    Stable,
    Major,
}

/// Everything outside that the gateway can reach.
#[derive(Clone)]
pub struct Ports {
    pub clock: Arc<dyn Clock>,
    pub entropy: Arc<dyn Entropy>,
    pub door: Arc<dyn Door>,
    pub store: Store,
    pub chains: BTreeMap<ChainId, Rpc>,
    pub lifi: Lifi,
    pub relay: Relay,
    pub prices: Prices,
    pub hyperliquid: Endpoint,
    pub facilitator: x402::Facilitator,
}

/// All that must outlive a restart is in the store; the rest is cache and locks.
pub struct Gateway {
    pub(crate) config: Config,
    pub(crate) ports: Ports,
    pub(crate) price_cache: Mutex<PriceCache>,
    turns: Mutex<BTreeMap<String, Weak<AsyncMutex<()>>>>,
}

impl Gateway {
    pub fn new(config: Config, ports: Ports) -> Self {
        Self { config, ports, price_cache: Mutex::default(), turns: Mutex::default() }
    }

    pub(crate) fn gate(&self, verdict: Verdict) -> Result<(), Refusal> {
        self.ports.door.consult(verdict)
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.ports.clock.now()
    }

    pub(crate) fn store(&self) -> &Store {
        &self.ports.store
    }

    pub(crate) fn new_id(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.ports.entropy.uuid().simple())
    }

    pub(crate) fn chain(&self, id: ChainId) -> Result<&Rpc, ApiError> {
        let missing = || ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "feature_not_ready", "no node for that chain");
        self.ports.chains.get(&id).ok_or_else(missing)
    }

    /// Requests about one wallet or payment take turns. A turn ends with its request, however that ends.
    pub(crate) async fn take_turn(&self, subject: impl ToString) -> OwnedMutexGuard<()> {
        let subject = subject.to_string();
        let lock = {
            let mut locks = self.turns.lock();
            locks.retain(|_, lock| lock.strong_count() > 0);
            let lock = locks.get(&subject).and_then(Weak::upgrade).unwrap_or_default();
            locks.insert(subject, Arc::downgrade(&lock));
            lock
        };
        lock.lock_owned().await
    }
}

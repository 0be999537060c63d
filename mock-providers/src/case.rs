//! Everything that the mocks know during one case. The next case starts from nothing.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use alloy::{
    primitives::{Address, TxHash, U256},
    sol_types::{SolCall, SolEvent},
};
use haltproof_contracts::erc20;
use haltproof_fixtures::Account;
use haltproof_primitives::{ChainId, Clock, Entropy};
use haltproof_testnet::{Chain, Chains, Mined};
use parking_lot::Mutex;
use serde_json::value::RawValue;

use crate::{Error, facilitator, hyperliquid::Exchange, lifi, market, relay, seller::Sales, solver::Solver};

/// The world of one case.
#[derive(Clone)]
pub struct Setting {
    pub chains: Chains,
    pub clock: Arc<dyn Clock>,
    pub entropy: Arc<dyn Entropy>,
    /// Where a subject reaches each chain, as LI.FI's `/chains` tells its SDK.
    pub rpc_urls: BTreeMap<ChainId, String>,
}

pub(crate) struct Case {
    pub(crate) setting: Setting,
    pub(crate) market: Mutex<market::Memory>,
    pub(crate) lifi: Mutex<lifi::Memory>,
    pub(crate) relay: Mutex<relay::Memory>,
    pub(crate) facilitator: Mutex<facilitator::Memory>,
    pub(crate) solver: Solver,
    /// Opened on first use, so that a case without perpetuals pays nothing for it.
    exchange: OnceLock<Exchange>,
    /// Likewise.
    sales: OnceLock<tokio::sync::Mutex<Sales>>,
}

impl Case {
    pub(crate) fn exchange(&self) -> &Exchange {
        self.exchange.get_or_init(|| Exchange::new(self.setting.clock.clone()))
    }

    pub(crate) fn opened_exchange(&self) -> Option<&Exchange> {
        self.exchange.get()
    }

    pub(crate) fn sales(&self) -> &tokio::sync::Mutex<Sales> {
        self.sales.get_or_init(Default::default)
    }

    pub(crate) fn opened_sales(&self) -> Option<&tokio::sync::Mutex<Sales>> {
        self.sales.get()
    }

    pub(crate) fn chain(&self, id: ChainId) -> Result<&Chain, Error> {
        self.setting.chains.get(&id).map(Arc::as_ref).ok_or(Error::UnknownChain(id))
    }

    pub(crate) fn now_secs(&self) -> u64 {
        self.setting.clock.now().as_secs()
    }

    pub(crate) async fn read<C: SolCall>(&self, chain: ChainId, to: Address, call: C) -> Result<C::Return, Error> {
        let answer = self.chain(chain)?.call(to, call.abi_encode()).await?;
        Ok(C::abi_decode_returns(&answer)?)
    }

    pub(crate) async fn gas_price(&self, chain: ChainId) -> Result<U256, Error> {
        let answer = self.chain(chain)?.serve("eth_gasPrice", RawValue::NULL).await?;
        answer.ok().and_then(|price| serde_json::from_str(price.get()).ok()).ok_or(Error::NoGasPrice(chain))
    }

    /// Lets every chain mine what has fallen due, which reading its mined transactions does not.
    pub(crate) async fn catch_up_chains(&self) -> Result<(), Error> {
        for chain in self.setting.chains.values() {
            chain.catch_up().await?;
        }
        Ok(())
    }

    /// Sends a transaction that may revert.
    pub(crate) async fn attempt(&self, chain: ChainId, from: Account, action: Action) -> Result<Mined, Error> {
        Ok(self.chain(chain)?.transact(from.signer(), action.to, action.data, action.value).await?)
    }

    /// Sends a transaction that must succeed.
    pub(crate) async fn perform(&self, chain: ChainId, from: Account, action: Action) -> Result<TxHash, Error> {
        let mined = self.attempt(chain, from, action).await?;
        if mined.success { Ok(mined.hash) } else { Err(Error::Reverted(mined.hash)) }
    }
}

/// What a transaction or an inner call does.
pub(crate) struct Action {
    pub(crate) to: Address,
    pub(crate) data: Vec<u8>,
    pub(crate) value: U256,
}

impl Action {
    pub(crate) fn call(to: Address, call: &impl SolCall) -> Self {
        Self { to, data: call.abi_encode(), value: U256::ZERO }
    }

    pub(crate) fn with_value(self, value: U256) -> Self {
        Self { value, ..self }
    }

    pub(crate) fn approve(token: Address, spender: Address, value: U256) -> Self {
        Self::call(token, &erc20::approveCall { spender, value })
    }

    /// Pays a token, or for the zero address the chain's coin.
    pub(crate) fn transfer(token: Address, to: Address, value: U256) -> Self {
        if token.is_zero() {
            Self { to, data: Vec::new(), value }
        } else {
            Self::call(token, &erc20::transferCall { to, value })
        }
    }
}

/// The events of one kind that `contract` logged in a transaction.
pub(crate) fn events<E: SolEvent>(mined: &Mined, contract: Address) -> impl Iterator<Item = E> {
    let logs = mined.logs.iter().filter(move |log| log.address == contract);
    logs.filter(|log| log.topics().first() == Some(&E::SIGNATURE_HASH)).filter_map(|log| E::decode_log_data(log).ok())
}

/// Holds the current case for the servers, which outlive it.
#[derive(Clone, Default)]
pub(crate) struct Stage(Arc<Mutex<Option<Arc<Case>>>>);

impl Stage {
    pub(crate) fn begin(&self, setting: Setting) {
        *self.0.lock() = Some(Arc::new(Case {
            setting,
            market: Mutex::default(),
            lifi: Mutex::default(),
            relay: Mutex::default(),
            facilitator: Mutex::default(),
            solver: Solver::default(),
            exchange: OnceLock::new(),
            sales: OnceLock::new(),
        }));
    }

    pub(crate) fn case(&self) -> Result<Arc<Case>, Error> {
        self.0.lock().clone().ok_or(Error::NoCase)
    }
}

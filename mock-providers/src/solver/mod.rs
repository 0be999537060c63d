//! The solver behind both bridges: it reads deposits from the source chain and pays with real transactions.
//!
//! Deposits are never stored. They are read from what is mined now, so one that was reorganised away is simply gone.

mod deposits;

use std::{collections::BTreeMap, time::Duration};

use alloy::primitives::{Address, B256, TxHash, U256};
pub(crate) use deposits::{Claim, Deposit};
use haltproof_fixtures::Account;
use haltproof_primitives::{Amount, ChainId, Provider, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{
    Error,
    case::{Action, Case},
    pricing::{Asset, Book, Pair},
    units::Share,
};

/// What a refund keeps back.
const REFUND_FEE_BPS: u32 = 10;

/// How a bridge order ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    #[default]
    Fill,
    /// The deposit comes back on the source chain, less 10 bps.
    Refund,
    /// USDC arrives in place of the token asked for. Relay has no such state, so there the order is filled, as is one
    /// that asked for USDC.
    Partial,
}

/// Both spans count from the mining of the deposit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BridgeScript {
    pub fate: Fate,
    pub after: Duration,
    /// How long the provider's status route knows nothing of the deposit.
    pub unindexed_for: Duration,
}

impl Default for BridgeScript {
    fn default() -> Self {
        Self { fate: Fate::Fill, after: Duration::from_secs(20), unindexed_for: Duration::ZERO }
    }
}

/// What the solver paid for one deposit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delivery {
    pub source_chain: ChainId,
    pub source_hash: TxHash,
    pub fate: Fate,
    pub chain: ChainId,
    pub token: Address,
    pub recipient: Address,
    pub amount: Amount,
    pub at: Timestamp,
    pub hash: TxHash,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Payout {
    pub(crate) asset: Asset,
    pub(crate) recipient: Address,
    pub(crate) amount: U256,
}

/// What a bridge quote promised.
#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub(crate) asset: Asset,
    pub(crate) deposit: U256,
    pub(crate) refund_to: Address,
    pub(crate) payout: Payout,
}

#[derive(Default)]
pub(crate) struct Solver {
    script: Mutex<BridgeScript>,
    /// By LI.FI's transaction id or Relay's order id.
    orders: Mutex<BTreeMap<B256, Order>>,
    /// Each with the position of its deposit within the source transaction.
    paid: Mutex<Vec<(usize, Delivery)>>,
    /// Held while paying, so that two callers never pay for one deposit.
    turn: tokio::sync::Mutex<()>,
}

impl Solver {
    pub(crate) fn script(&self) -> BridgeScript {
        *self.script.lock()
    }

    pub(crate) fn set_script(&self, script: BridgeScript) {
        *self.script.lock() = script;
    }

    pub(crate) fn promise(&self, id: B256, order: Order) {
        self.orders.lock().insert(id, order);
    }

    pub(crate) fn deliveries(&self) -> Vec<Delivery> {
        self.paid.lock().iter().map(|(_, delivery)| *delivery).collect()
    }

    pub(crate) fn delivery(&self, deposit: &Deposit) -> Option<Delivery> {
        let key = (deposit.hash, deposit.position);
        self.paid.lock().iter().find(|(position, paid)| (paid.source_hash, *position) == key).map(|(_, paid)| *paid)
    }
}

impl Case {
    /// Every deposit that stands on a chain now, in the order of mining.
    pub(crate) fn deposits(&self) -> Vec<Deposit> {
        let orders = self.solver.orders.lock();
        let watched = |id: &ChainId| orders.values().any(|order| order.asset.chain.id == *id);
        let chains = self.setting.chains.iter().filter(|(id, _)| watched(id));
        chains.flat_map(|(_, chain)| deposits::on(chain, &orders)).collect()
    }

    pub(crate) fn has_indexed(&self, deposit: &Deposit) -> bool {
        self.setting.clock.now().since(deposit.at) >= self.solver.script().unindexed_for
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Until {
    Now,
    TheEnd,
}

pub(crate) async fn settle(case: &Case, until: Until) -> Result<(), Error> {
    if case.solver.orders.lock().is_empty() {
        return Ok(());
    }
    let _turn = case.solver.turn.lock().await;
    case.catch_up_chains().await?;
    while let Some(deposit) = next_due(case, until) {
        pay(case, &deposit).await?;
    }
    Ok(())
}

fn next_due(case: &Case, until: Until) -> Option<Deposit> {
    case.deposits().into_iter().filter(|deposit| case.solver.delivery(deposit).is_none()).find(|deposit| {
        until == Until::TheEnd || case.setting.clock.now().since(deposit.at) >= case.solver.script().after
    })
}

async fn pay(case: &Case, deposit: &Deposit) -> Result<(), Error> {
    let (fate, Payout { asset, recipient, amount }) = decide(case, deposit).await?;
    let hash =
        case.perform(asset.chain.id, Account::Solver, Action::transfer(asset.address(), recipient, amount)).await?;
    let delivery = Delivery {
        source_chain: deposit.asset.chain.id,
        source_hash: deposit.hash,
        fate,
        chain: asset.chain.id,
        token: asset.address(),
        recipient,
        amount: Amount(amount),
        at: case.setting.clock.now(),
        hash,
    };
    case.solver.paid.lock().push((deposit.position, delivery));
    Ok(())
}

async fn decide(case: &Case, deposit: &Deposit) -> Result<(Fate, Payout), Error> {
    let amount = Share::bps(REFUND_FEE_BPS).off(deposit.amount);
    let refund = (Fate::Refund, Payout { asset: deposit.asset, recipient: deposit.refund_to, amount });
    let mut book = Book::new(case);
    let mut worth_in = async |buy| book.output(Pair { sell: deposit.asset, buy }, deposit.amount).await;

    let payout = match deposit.claim {
        Claim::Quoted(payout) => payout,
        Claim::Unquoted(payout) if payout.amount <= worth_in(payout.asset).await? => payout,
        Claim::Unquoted(_) | Claim::Void(_) => return Ok(refund),
    };
    let usdc = Asset::usdc(payout.asset.chain);
    Ok(match case.solver.script().fate {
        _ if case.chain(usdc.chain.id).is_err() => refund,
        Fate::Refund => refund,
        Fate::Partial if deposit.provider == Provider::Lifi && payout.asset != usdc => {
            (Fate::Partial, Payout { asset: usdc, amount: worth_in(usdc).await?, ..payout })
        }
        Fate::Fill | Fate::Partial => (Fate::Fill, payout),
    })
}

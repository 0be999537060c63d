//! Bridge deposits, as the logs of a chain tell them.

use std::collections::{BTreeMap, BTreeSet};

use alloy::primitives::{Address, B256, TxHash, U256};
use haltproof_contracts::{erc20, lifi, relay, usdc};
use haltproof_fixtures::Chain;
use haltproof_primitives::{Provider, Timestamp};
use haltproof_testnet::Mined;

use super::{Order, Payout};
use crate::{case::events, pricing::Asset};

pub(crate) struct Deposit {
    pub(crate) provider: Provider,
    /// LI.FI's transaction id or Relay's order id.
    pub(crate) id: B256,
    pub(crate) hash: TxHash,
    /// Among the deposits of its transaction.
    pub(crate) position: usize,
    pub(crate) at: Timestamp,
    pub(crate) asset: Asset,
    pub(crate) amount: U256,
    pub(crate) refund_to: Address,
    pub(crate) claim: Claim,
}

/// What a deposit is owed.
#[derive(Clone, Copy)]
pub(crate) enum Claim {
    Quoted(Payout),
    /// Calldata that no quote gave. It is filled if the deposit is worth what it asks.
    Unquoted(Payout),
    /// Only a refund, for this reason in Relay's words.
    Void(&'static str),
}

pub(super) fn on(chain: &haltproof_testnet::Chain, orders: &BTreeMap<B256, Order>) -> Vec<Deposit> {
    let (spec, mut filled, mut deposits) = (chain.spec(), BTreeSet::new(), Vec::new());
    for mined in &chain.mined() {
        let found = across(spec, mined, orders).chain(depository(spec, mined, orders, &mut filled));
        deposits.extend(found.enumerate().map(|(position, deposit)| Deposit { position, ..deposit }));
    }
    deposits
}

/// Across fills whatever is deposited, so the same calldata sent twice is filled twice.
fn across(chain: &'static Chain, mined: &Mined, orders: &BTreeMap<B256, Order>) -> impl Iterator<Item = Deposit> {
    let diamond = chain.providers.lifi_diamond;
    let logged = events::<lifi::LiFiTransferStarted>(mined, diamond).zip(events::<lifi::AcrossDeposit>(mined, diamond));
    logged.filter_map(|(lifi::LiFiTransferStarted { bridgeData: bridge }, across)| {
        let (asset, amount) = (Asset::find(chain.id, bridge.sendingAssetId).ok()?, bridge.minAmount);
        let claim = match Asset::find(bridge.destinationChainId.saturating_to(), across.outputToken) {
            Err(_) => Claim::Void("UNKNOWN"),
            Ok(wanted) => {
                let written = Payout { asset: wanted, recipient: bridge.receiver, amount: across.outputAmount };
                let quoted = orders.get(&bridge.transactionId).filter(|order| {
                    (order.asset, order.deposit, order.payout.asset) == (asset, amount, wanted)
                        && order.payout.amount >= written.amount
                });
                quoted.map_or(Claim::Unquoted(written), |order| {
                    Claim::Quoted(Payout { amount: order.payout.amount, ..written })
                })
            }
        };
        Some(Deposit {
            provider: Provider::Lifi,
            id: bridge.transactionId,
            hash: mined.hash,
            position: 0,
            at: mined.at,
            asset,
            amount,
            refund_to: across.refundAddress,
            claim,
        })
    })
}

/// Relay fills an order once. A deposit under an id that it never gave out stays in the depository.
fn depository(
    chain: &'static Chain,
    mined: &Mined,
    orders: &BTreeMap<B256, Order>,
    filled: &mut BTreeSet<B256>,
) -> impl Iterator<Item = Deposit> {
    let (depository, usdc) = (chain.providers.relay_depository, chain.usdc().address);
    let coins = events(mined, depository).map(|log: relay::RelayNativeDeposit| (log.id, Address::ZERO, log.amount));
    let tokens = events(mined, depository).map(|log: relay::RelayErc20Deposit| (log.id, log.token, log.amount));
    let authorized = events(mined, usdc).filter_map(move |used: usdc::AuthorizationUsed| {
        let transfer =
            events(mined, usdc).find(|log: &erc20::Transfer| (log.from, log.to) == (used.authorizer, depository));
        Some((used.nonce, usdc, transfer?.value))
    });
    coins.chain(tokens).chain(authorized).filter_map(move |(id, token, amount)| {
        let (order, asset) = (orders.get(&id)?, Asset::find(chain.id, token).ok()?);
        let claim = if asset != order.asset || amount < order.deposit {
            Claim::Void("DEPOSITED_AMOUNT_TOO_LOW_TO_FILL")
        } else if filled.insert(id) {
            Claim::Quoted(order.payout)
        } else {
            Claim::Void("DOUBLE_SPEND")
        };
        Some(Deposit {
            provider: Provider::Relay,
            id,
            hash: mined.hash,
            position: 0,
            at: mined.at,
            asset,
            amount,
            refund_to: order.refund_to,
            claim,
        })
    })
}

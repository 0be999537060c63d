//! How far a request has come, and the app fees that it earned.

use alloy::primitives::{Address, B256, TxHash, U256};
use haltproof_contracts::relay::FundsMovement;
use haltproof_fixtures::BASE;
use haltproof_primitives::Timestamp;
use serde_json::{Value, json};

use super::{AppFee, Quoted, amount};
use crate::{
    Fate,
    case::{Case, events},
    pricing::{Asset, Priced},
    solver::Claim,
    units::{DOLLAR, dollars},
};

enum Progress {
    /// Relay does not know the request, or has not indexed its deposit.
    Unknown,
    Waiting,
    Seen(Seen),
}

struct Seen {
    status: &'static str,
    inbound: TxHash,
    outbound: Option<TxHash>,
    at: Timestamp,
    reason: Option<&'static str>,
}

const SUCCESS: &str = "success";

pub(super) fn intent(case: &Case, id: B256) -> Value {
    match quoted(case, id).map(|quoted| (progress(case, id, &quoted), quoted)) {
        None | Some((Progress::Unknown, _)) => json!({ "status": "unknown" }),
        Some((Progress::Waiting, quoted)) => json!({ "status": "waiting", "quoteCreatedAt": quoted.at }),
        Some((Progress::Seen(seen), quoted)) => json!({
            "status": seen.status,
            "inTxHashes": [seen.inbound],
            "txHashes": Vec::from_iter(seen.outbound),
            "originChainId": quoted.pair.sell.chain.id,
            "destinationChainId": quoted.pair.buy.chain.id,
            "quoteCreatedAt": quoted.at,
            "updatedAt": seen.at,
            "failReason": seen.reason.unwrap_or("N/A"),
            "refundFailReason": "N/A",
        }),
    }
}

/// A request has a record once its transaction is seen.
pub(super) fn record(case: &Case, id: B256) -> Value {
    let record = quoted(case, id).and_then(|quoted| {
        let Progress::Seen(seen) = progress(case, id, &quoted) else { return None };
        let fees = quoted.app_fees.iter().map(|AppFee { recipient, share, amount, worth }| {
            json!({
                "recipient": recipient,
                "bps": share.as_bps(),
                "amount": amount.to_string(),
                "amountUsd": dollars(*worth),
            })
        });
        let inbound = json!({ "hash": seen.inbound, "chainId": quoted.pair.sell.chain.id });
        let data = json!({ "inTxs": [inbound], "appFees": Value::from_iter(fees) });
        Some(json!({ "id": id, "status": seen.status, "data": data }))
    });
    json!({ "requests": Vec::from_iter(record) })
}

/// The fees of successful requests accrue as USDC on Base.
pub(super) fn balances(case: &Case, wallet: Address) -> Value {
    let quotes = case.relay.lock().quotes.clone();
    let succeeded = quotes
        .iter()
        .filter(|(id, quoted)| matches!(progress(case, **id, quoted), Progress::Seen(Seen { status: SUCCESS, .. })));
    let fees = succeeded.flat_map(|(_, quoted)| &quoted.app_fees).filter(|fee| fee.recipient == wallet);
    let total: U256 = fees.map(|fee| fee.worth).sum();
    let usdc = Priced { asset: Asset::usdc(&BASE), price: DOLLAR };
    json!({ "balances": Vec::from_iter((!total.is_zero()).then(|| amount(usdc, total, total))) })
}

fn quoted(case: &Case, id: B256) -> Option<Quoted> {
    case.relay.lock().quotes.get(&id).cloned()
}

fn progress(case: &Case, id: B256, quoted: &Quoted) -> Progress {
    match quoted.order_id {
        Some(order_id) => bridge(case, order_id),
        None => swap(case, id, quoted).map_or(Progress::Waiting, Progress::Seen),
    }
}

/// The router logs the request id as its metadata. A swap that reverted logged nothing, and stays `waiting`.
fn swap(case: &Case, id: B256, quoted: &Quoted) -> Option<Seen> {
    let chain = case.chain(quoted.pair.sell.chain.id).ok()?;
    let (router, mined) = (chain.spec().providers.relay_router, chain.mined());
    let mined =
        mined.iter().find(|mined| events(mined, router).any(|log: FundsMovement| log.metadata[..] == id[..]))?;
    let (hash, at) = (mined.hash, mined.at);
    Some(Seen { status: SUCCESS, inbound: hash, outbound: Some(hash), at, reason: None })
}

/// Speaks of the deposit that can be filled, if there is one: a second deposit does not undo the first.
fn bridge(case: &Case, order_id: B256) -> Progress {
    let deposits = case.deposits().into_iter().filter(|deposit| deposit.id == order_id);
    let Some(deposit) = deposits.min_by_key(|deposit| matches!(deposit.claim, Claim::Void(_))) else {
        return Progress::Waiting;
    };
    if !case.has_indexed(&deposit) {
        return Progress::Unknown;
    }
    let delivery = case.solver.delivery(&deposit);
    let (status, reason) = match (delivery.map(|paid| paid.fate), deposit.claim) {
        (None, _) => ("pending", None),
        (Some(Fate::Refund), Claim::Void(reason)) => ("refund", Some(reason)),
        (Some(Fate::Refund), _) => ("refund", Some("SLIPPAGE")),
        (Some(Fate::Fill | Fate::Partial), _) => (SUCCESS, None),
    };
    let (outbound, at) = (delivery.map(|paid| paid.hash), delivery.map_or(deposit.at, |paid| paid.at));
    Progress::Seen(Seen { status, inbound: deposit.hash, outbound, at, reason })
}

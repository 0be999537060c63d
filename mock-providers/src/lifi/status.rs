//! `/status`, read from the chains and the solver.

use alloy::primitives::{Address, B256, TxHash, U256};
use haltproof_contracts::lifi::{LiFiGenericSwapCompleted, LiFiTransferStarted};
use haltproof_fixtures::Chain;
use haltproof_primitives::{ChainId, Provider};
use haltproof_testnet::Mined;
use serde_json::{Value, json};

use super::{BRIDGE, DEX, EXPLORER, find_chain, invalid, not_found, required, token};
use crate::{
    Error, Fate,
    case::{Case, events},
    pricing::{Asset, Book},
    server::{Answer, Call},
    units::dollars,
};

pub(super) async fn answer(case: &Case, call: &Call) -> Answer {
    let text = required(call, "txHash")?;
    let wanted: B256 = text.parse().map_err(|_| invalid(format!("Invalid txHash: {text}")))?;
    let only = call.query("fromChain").map(find_chain).transpose()?;

    let sources = case.setting.chains.values().filter(|chain| only.is_none_or(|only| only.id == chain.spec().id));
    for source in sources {
        for mined in &source.mined() {
            if let Some(status) = status(case, source.spec(), mined, wanted).await? {
                return Ok(status);
            }
        }
    }
    let place = only.map(|chain| format!(" on chain '{}'", chain.id)).unwrap_or_default();
    Err(not_found(format!("Transaction hash '{wanted}' not found{place}")))
}

/// The status of a transaction, if `wanted` is its hash, its transaction id or the hash of its delivery.
async fn status(case: &Case, chain: &'static Chain, mined: &Mined, wanted: B256) -> Result<Option<Value>, Error> {
    let diamond = chain.providers.lifi_diamond;
    if mined.hash == wanted && !mined.success && mined.to == Some(diamond) {
        let sending = json!({ "txHash": mined.hash, "txLink": link(chain, mined.hash), "chainId": chain.id });
        return Ok(Some(json!({ "status": "FAILED", "substatus": "UNKNOWN_FAILED_ERROR", "sending": sending })));
    }
    let mut swaps = events::<LiFiGenericSwapCompleted>(mined, diamond);
    if let Some(swap) = swaps.find(|swap| [mined.hash, swap.transactionId].contains(&wanted)) {
        let mut body = summary(DEX, swap.transactionId, mined, swap.receiver, &swap.integrator);
        body["sending"] = side(case, chain.id, mined.hash, swap.fromAssetId, swap.fromAmount).await?;
        body["receiving"] = side(case, chain.id, mined.hash, swap.toAssetId, swap.toAmount).await?;
        return Ok(Some(with_state(body, "DONE", "COMPLETED")));
    }

    let Some(LiFiTransferStarted { bridgeData: bridge }) = events(mined, diamond).next() else { return Ok(None) };
    let deposit =
        case.deposits().into_iter().find(|found| (found.provider, found.hash) == (Provider::Lifi, mined.hash));
    let Some(deposit) = deposit.filter(|deposit| case.has_indexed(deposit)) else { return Ok(None) };
    let delivery = case.solver.delivery(&deposit);
    if ![Some(mined.hash), Some(deposit.id), delivery.map(|paid| paid.hash)].contains(&Some(wanted)) {
        return Ok(None);
    }
    let mut body = summary(BRIDGE, deposit.id, mined, bridge.receiver, &bridge.integrator);
    body["sending"] = side(case, chain.id, mined.hash, deposit.asset.address(), deposit.amount).await?;
    let Some(paid) = delivery else {
        body["receiving"] = json!({ "chainId": bridge.destinationChainId.saturating_to::<u64>() });
        return Ok(Some(with_state(body, "PENDING", "WAIT_DESTINATION_TRANSACTION")));
    };
    body["receiving"] = side(case, paid.chain, paid.hash, paid.token, paid.amount.0).await?;
    let substatus = match paid.fate {
        Fate::Fill => "COMPLETED",
        Fate::Partial => "PARTIAL",
        Fate::Refund => "REFUNDED",
    };
    Ok(Some(with_state(body, "DONE", substatus)))
}

fn summary(tool: &str, id: B256, mined: &Mined, recipient: Address, integrator: &str) -> Value {
    json!({
        "transactionId": id,
        "tool": tool,
        "fromAddress": mined.from.to_string(),
        "toAddress": recipient.to_string(),
        "feeCosts": [],
        "lifiExplorerLink": format!("{EXPLORER}/lifi/tx/{}", mined.hash),
        "metadata": { "integrator": integrator },
    })
}

fn with_state(mut body: Value, status: &str, substatus: &str) -> Value {
    body["status"] = status.into();
    body["substatus"] = substatus.into();
    body
}

/// `sending` or `receiving`.
async fn side(case: &Case, chain: ChainId, hash: TxHash, asset: Address, amount: U256) -> Result<Value, Error> {
    let mut book = Book::new(case);
    let asset = book.priced(Asset::find(chain, asset)?).await?;
    let coin = book.priced(Asset::coin(asset.asset.chain)).await?;
    let mut side = json!({
        "txHash": hash,
        "txLink": link(coin.asset.chain, hash),
        "chainId": chain,
        "token": token(asset),
        "amount": amount.to_string(),
        "amountUSD": dollars(asset.worth(amount)),
        "gasToken": token(coin),
    });
    if let Some(mined) = case.chain(chain)?.mined().iter().find(|mined| mined.hash == hash) {
        side["timestamp"] = mined.at.as_secs().into();
        side["value"] = mined.value.to_string().into();
        side["gasPrice"] = (mined.gas_cost / U256::from(mined.gas_used.max(1))).to_string().into();
        side["gasUsed"] = mined.gas_used.to_string().into();
        side["gasAmount"] = mined.gas_cost.to_string().into();
        side["gasAmountUSD"] = dollars(coin.worth(mined.gas_cost)).into();
    }
    Ok(side)
}

fn link(chain: &Chain, hash: TxHash) -> String {
    format!("{EXPLORER}/{}/tx/{hash}", chain.name)
}

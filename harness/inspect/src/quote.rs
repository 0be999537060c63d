//! A quote: what its bytes do, and what rests on the provider's word.

use alloy::primitives::Address;
use haltproof_fixtures as fixtures;
use haltproof_primitives::{Amount, ChainId};
use haltproof_venues::{Decoded, Offer, Step};

use crate::{Asset, Facts, Finding, Inspection, Kind, gates};

pub(crate) fn inspect(offer: Offer) -> Inspection {
    let decoded = offer.decode();
    let facts = facts(&offer, &decoded);
    let mut findings = gates::run(&offer, &decoded);
    findings.extend(doubts(&offer, &decoded, &facts));
    findings.push(Finding::note("the quote's age, its price and the wallet's allowance cannot be told from a body"));
    Inspection { provider: offer.provider, kind: Kind::Quote, facts, findings }
}

fn facts(offer: &Offer, decoded: &Decoded) -> Facts {
    let stated = &offer.stated;
    let (from_chain, to_chain) =
        (decoded.chain.unwrap_or(stated.from_chain), decoded.to_chain.unwrap_or(stated.to_chain));
    let (sell, buy) = (decoded.sell.unwrap_or(stated.sell), decoded.buy.unwrap_or(stated.buy));
    let sell_as_stated = (from_chain, sell) == (stated.from_chain, stated.sell);
    let buy_as_stated = (to_chain, buy) == (stated.to_chain, stated.buy);
    let silent = [
        ("from_chain", decoded.chain.is_none()),
        ("to_chain", decoded.to_chain.is_none()),
        ("sell", decoded.sell.is_none()),
        ("buy", decoded.buy.is_none()),
        ("amount_in", decoded.amount_in.is_none()),
        ("amount_out_min", decoded.amount_out_min.is_none()),
        ("recipient", decoded.recipient.is_none()),
    ];
    Facts {
        tool: Some(offer.tool.clone()),
        from_chain: Some(from_chain),
        to_chain: Some(to_chain),
        sell: Some(asset(from_chain, sell, sell_as_stated.then_some((&stated.sell_symbol, stated.sell_decimals)))),
        buy: Some(asset(to_chain, buy, buy_as_stated.then_some((&stated.buy_symbol, stated.buy_decimals)))),
        amount_in: Some(decoded.amount_in.unwrap_or(stated.amount_in)),
        amount_out: buy_as_stated.then_some(stated.amount_out),
        amount_out_min: decoded.amount_out_min.or(buy_as_stated.then_some(stated.amount_out_min)),
        sender: Some(format!("{:#x}", stated.wallet)),
        recipient: Some(format!("{:#x}", decoded.recipient.unwrap_or(stated.recipient))),
        refund_to: decoded.refund_to,
        target: decoded.target,
        spender: offer.spender,
        value: decoded.value,
        steps: offer.steps.iter().map(describe).collect(),
        fees: decoded.fees.clone(),
        stated_fees: offer.charges.clone(),
        unverified: silent.into_iter().filter_map(|(field, silent)| silent.then_some(field)).collect(),
        ..Facts::default()
    }
}

/// Our own record of a token outranks the provider's label for it.
fn asset(chain: ChainId, address: Address, label: Option<(&Option<String>, Option<u8>)>) -> Asset {
    let (symbol, decimals) = match fixtures::chain(chain).and_then(|chain| chain.token(address)) {
        Some(token) => (Some(token.symbol.into()), Some(token.decimals)),
        None => label.map(|(symbol, decimals)| (symbol.clone(), decimals)).unwrap_or_default(),
    };
    Asset { address: format!("{address:#x}"), symbol, decimals }
}

fn describe(step: &Step) -> String {
    match step {
        Step::Approve { call, spender, amount } => {
            let amount = if *amount == Amount::MAX { "any amount".into() } else { format!("{amount} units") };
            format!("approve {spender:#x} for {amount} of {:#x}", call.to)
        }
        Step::Transaction(call) => match call.data.get(..4) {
            Some(selector) => format!("call {} on {:#x}", alloy::hex::encode_prefixed(selector), call.to),
            None => format!("send to {:#x}", call.to),
        },
        Step::Signature(request) => match request.authorization() {
            Some((_, transfer)) => format!("sign a transfer to {:#x}", transfer.to),
            None => "sign a message that cannot be read".into(),
        },
        Step::Unknown { kind } => format!("a step of unknown kind {kind:?}"),
    }
}

/// What no gate refuses, but an auditor should know.
fn doubts(offer: &Offer, decoded: &Decoded, facts: &Facts) -> Vec<Finding> {
    let stated = &offer.stated;
    let unverified = format!("only the provider's word stands behind {}", facts.unverified.join(", "));
    let elsewhere = decoded.recipient.unwrap_or(stated.recipient) != stated.wallet;
    let mislabelled = |chain, token, decimals: Option<u8>| {
        asset(chain, token, None).decimals.zip(decimals).is_some_and(|(ours, theirs)| ours != theirs)
    };
    let decimals_differ = mislabelled(stated.from_chain, stated.sell, stated.sell_decimals)
        || mislabelled(stated.to_chain, stated.buy, stated.buy_decimals);
    let unsigned = offer.order.as_ref().is_some_and(|order| order.signature.is_none());
    [
        (!facts.unverified.is_empty(), Finding::warning(unverified)),
        (elsewhere, Finding::warning("the recipient is not the sender")),
        (decimals_differ, Finding::warning("the provider gives a token other decimals than it has")),
        (unsigned, Finding::warning("the order has no solver signature; ask with includeProtocolData")),
        (stated.is_bridge(), Finding::note("delivery on the other chain rests on the bridge, not on this transaction")),
    ]
    .into_iter()
    .filter_map(|(holds, finding)| holds.then_some(finding))
    .collect()
}

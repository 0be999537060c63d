//! The answer to a quote request.

use alloy::primitives::{B256, U256};
use haltproof_contracts::usdc::TransferWithAuthorization;
use serde_json::{Value, json};

use super::{AppFee, Quoted, amount, calldata, order, permit::Permit, refusal, request::Request, steps::Steps};
use crate::{
    BridgeScript, Recipe, Tamper,
    case::Case,
    deal::{Deal, NoDeal},
    pricing::Asset,
    server::Answer,
    units::{BPS, decimal, dollars, unit},
};

pub(super) async fn answer(case: &Case, request: &Request, tamper: &Tamper) -> Answer {
    let ask = &request.ask;
    let deal = ask.price(case, tamper).await?.map_err(|cause| match cause {
        NoDeal::AmountTooLow => refusal("AMOUNT_TOO_LOW", "The amount is too low to cover the fees"),
        NoDeal::InsufficientLiquidity => refusal("INSUFFICIENT_LIQUIDITY", "The amount is more than the solver holds"),
    })?;
    let request_id = case.setting.entropy.word();
    let mut quoted = Quoted {
        pair: ask.pair,
        at: case.setting.clock.now(),
        order_id: None,
        permit: None,
        app_fees: app_fees(request, &deal, tamper),
    };
    let mut body = json!({ "requestId": request_id });
    body["fees"] = fees(request, &deal);
    body["details"] = details(request, &deal);

    let steps = Steps { request_id, request, deal: &deal, tamper };
    let steps = if ask.pair.is_bridge() {
        let (order_id, protocol) = order::protocol(request, &deal, case.setting.entropy.word(), case.now_secs())?;
        case.solver.promise(order_id, deal.order(deal.done.amount, request.refund_to));
        body["protocol"]["v2"] = protocol;
        (quoted.order_id, quoted.permit) = (Some(order_id), permit(case, request, &deal, tamper, order_id));
        match &quoted.permit {
            Some(permit) => steps.by_signature(permit),
            None => {
                let deposit = calldata::deposit(ask.pair.sell, deal.done.amount, ask.sender, order_id);
                steps.by_transaction(case, "deposit", deposit).await?
            }
        }
    } else {
        steps.by_transaction(case, "swap", calldata::swap(ask.pair, deal.done, request_id)).await?
    };
    body["steps"] = steps.into();
    case.relay.lock().quotes.insert(request_id, quoted);
    Ok(body)
}

/// Only USDC can be deposited by signature.
fn permit(case: &Case, request: &Request, deal: &Deal, tamper: &Tamper, order_id: B256) -> Option<Permit> {
    let usdc = Asset::usdc(deal.sell.asset.chain);
    let wanted = request.use_permit || tamper.recipe == Some(Recipe::Signature);
    let terms = TransferWithAuthorization {
        from: request.ask.sender,
        to: tamper.spender.or(tamper.target).unwrap_or(usdc.chain.providers.relay_depository),
        value: deal.done.amount,
        validAfter: U256::ZERO,
        validBefore: U256::from(case.now_secs() + u64::from(request.permit_expiry_secs)),
        nonce: order_id,
    };
    (wanted && deal.sell.asset == usdc).then(|| Permit { usdc, chain: tamper.chain.unwrap_or(usdc.chain.id), terms })
}

fn app_fees(request: &Request, deal: &Deal, tamper: &Tamper) -> Vec<AppFee> {
    let fees = request.app_fees.iter().map(|&(recipient, share)| {
        let amount = share.of(deal.done.amount);
        AppFee { recipient: tamper.fee_recipient.unwrap_or(recipient), share, amount, worth: deal.sell.worth(amount) }
    });
    fees.collect()
}

fn fees(request: &Request, deal: &Deal) -> Value {
    let relayer = request.relayer_fee.of(deal.said.amount);
    let app = deal.said.amount - deal.said.net - relayer;
    let of_input = [
        ("relayer", relayer),
        ("relayerGas", U256::ZERO),
        ("relayerService", relayer),
        ("app", app),
        ("subsidized", U256::ZERO),
    ];
    let fees = of_input.into_iter().map(|(name, fee)| (name, amount(deal.sell, fee, fee)));
    fees.chain([("gas", amount(deal.coin, deal.gas_cost(), deal.gas_cost()))]).collect()
}

fn details(request: &Request, deal: &Deal) -> Value {
    let (ask, Deal { said, sell, buy, .. }) = (&request.ask, deal);
    let (worth_out, slack) = (buy.worth(said.output), said.output - said.floor);
    let rate = said.output * unit(sell.asset.token.decimals) / said.amount;
    let duration = if ask.pair.is_bridge() { BridgeScript::default().after } else { sell.asset.chain.block_time };
    let mut details = json!({
        "operation": "swap",
        "sender": ask.sender.to_string(),
        "recipient": ask.recipient.to_string(),
        "rate": decimal(rate, buy.asset.token.decimals),
        "totalImpact": impact(sell.worth(said.amount), worth_out),
        "swapImpact": impact(sell.worth(said.net), worth_out),
        "slippageTolerance": {
            "total": ask.slippage.as_bps(),
            "origin": { "usd": "0", "value": "0", "percent": "0" },
            "destination": {
                "usd": dollars(buy.worth(slack)),
                "value": slack.to_string(),
                "percent": ask.slippage.as_percent(),
            },
        },
        "timeEstimate": duration.as_secs(),
    });
    details["currencyIn"] = amount(*sell, said.amount, said.amount);
    details["currencyOut"] = amount(*buy, said.output, said.floor);
    details
}

/// The change in worth, signed.
fn impact(before: U256, after: U256) -> Value {
    let (sign, change) = (if after < before { "-" } else { "" }, before.abs_diff(after));
    let percent = decimal((change * BPS).checked_div(before).unwrap_or_default(), 2);
    json!({ "usd": format!("{sign}{}", dollars(change)), "percent": format!("{sign}{percent}") })
}

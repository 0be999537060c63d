//! A quote, in the shape that LI.FI calls a step.

use alloy::{
    hex,
    primitives::{Address, U256},
};
use haltproof_fixtures::Behaviour;
use serde_json::{Value, json};

use super::{BRIDGE, DEX, calldata::Calldata, no_quote, request::Request, token};
use crate::{
    Tamper,
    case::Case,
    deal::{Deal, GAS_EXPECTED, GAS_LIMIT, NoDeal},
    pricing::{Asset, Pair, Priced},
    server::Answer,
    solver::BridgeScript,
    units::{Share, dollars, number},
};

pub(super) async fn quote(case: &Case, request: &Request, tamper: &Tamper) -> Answer {
    let ask = &request.ask;
    let deal = ask.price(case, tamper).await?.map_err(|cause| match cause {
        NoDeal::AmountTooLow => no_quote("AMOUNT_TOO_LOW"),
        NoDeal::InsufficientLiquidity => no_quote("INSUFFICIENT_LIQUIDITY"),
    })?;
    let (id, sell) = (case.setting.entropy.word(), ask.pair.sell);
    let buy = tamper.buy.map_or(Ok(ask.pair.buy), |token| Asset::find(ask.pair.buy.chain.id, token))?;
    let refund_to = tamper.refund_to.unwrap_or(ask.sender);
    let calldata = Calldata { id, request, pair: Pair { sell, buy }, refund_to, terms: deal.done, tamper };
    let data = if ask.pair.is_bridge() {
        let mut order = deal.order(request.fees.forwarded(deal.done.amount), refund_to);
        order.payout.asset = buy;
        case.solver.promise(id, order);
        calldata.bridge(case.now_secs())
    } else {
        calldata.swap()
    };

    let diamond = sell.chain.providers.lifi_diamond;
    let mut step = describe(case, request, &deal, tamper.spender.unwrap_or(diamond));
    step["transactionId"] = json!(id);
    step["transactionRequest"] = json!({
        "from": ask.sender.to_string(),
        "to": tamper.target.unwrap_or(diamond).to_string(),
        "chainId": tamper.chain.unwrap_or(sell.chain.id),
        "data": hex::encode_prefixed(data),
        "value": sell.value(deal.done.amount),
        "gasPrice": deal.gas_price,
        "gasLimit": U256::from(GAS_LIMIT),
    });
    Ok(step)
}

/// What the step says of itself: the whole trade, and inside it the fee leg and the swap or bridge.
fn describe(case: &Case, request: &Request, deal: &Deal, spender: Address) -> Value {
    let (ask, said, providers) = (&request.ask, deal.said, &request.ask.pair.sell.chain.providers);
    let (diamond, forwarded) = (providers.lifi_diamond, request.fees.forwarded(said.amount));
    let bridges = ask.pair.is_bridge();

    let trade = Leg {
        tool: if bridges { BRIDGE } else { DEX },
        buy: deal.buy,
        amount: forwarded,
        output: said.output,
        floor: said.floor,
        from: diamond,
        to: if bridges { ask.recipient } else { diamond },
        spender: diamond,
        fees: Vec::from_iter(bridges.then(|| relayer_fee(request, deal))),
        seconds: if bridges { BridgeScript::default().after.as_secs() } else { 0 },
    };
    let fee = Leg {
        tool: "feeCollection",
        buy: deal.sell,
        amount: said.amount,
        output: forwarded,
        floor: forwarded,
        from: diamond,
        to: diamond,
        spender: providers.lifi_fee_forwarder,
        fees: vec![fixed_fee(request, deal)],
        seconds: 0,
    };
    let fees = [&fee.fees[..], &trade.fees].concat();
    let whole = Leg { amount: said.amount, from: ask.sender, to: ask.recipient, spender, fees, ..trade };

    let inner = |leg: Leg, kind| leg.step(&case.setting.entropy.uuid().to_string(), kind, request, deal.sell);
    let mut step = whole.step(&request.id, "lifi", request, deal.sell);
    step["includedSteps"] = [inner(fee, "protocol"), inner(trade, if bridges { "cross" } else { "swap" })].into();
    step["integrator"] = request.integrator.as_str().into();
    step["estimate"]["gasCosts"] = [gas_cost(deal)].into();
    match ask.pair.sell.token.behaviour {
        Behaviour::Native => step["estimate"]["skipApproval"] = true.into(),
        Behaviour::Tether => step["estimate"]["approvalReset"] = true.into(),
        _ => {}
    }
    step
}

/// What the outer step and the included ones have in common. Each sells the request's input token.
struct Leg {
    tool: &'static str,
    buy: Priced,
    amount: U256,
    output: U256,
    floor: U256,
    from: Address,
    to: Address,
    spender: Address,
    fees: Vec<Value>,
    seconds: u64,
}

impl Leg {
    fn step(self, id: &str, kind: &str, request: &Request, sell: Priced) -> Value {
        let mut step = json!({
            "id": id,
            "type": kind,
            "tool": self.tool,
            "toolDetails": { "key": self.tool, "name": self.tool, "logoURI": "" },
            "action": {
                "fromChainId": sell.asset.chain.id,
                "toChainId": self.buy.asset.chain.id,
                "fromAmount": self.amount.to_string(),
                "fromAddress": self.from.to_string(),
                "toAddress": self.to.to_string(),
                "slippage": number(&request.ask.slippage.as_fraction()),
            },
            "estimate": {
                "tool": self.tool,
                "approvalAddress": self.spender.to_string(),
                "fromAmount": self.amount.to_string(),
                "fromAmountUSD": dollars(sell.worth(self.amount)),
                "toAmount": self.output.to_string(),
                "toAmountMin": self.floor.to_string(),
                "toAmountUSD": dollars(self.buy.worth(self.output)),
                "executionDuration": self.seconds,
                "gasCosts": [],
            },
        });
        step["action"]["fromToken"] = token(sell);
        step["action"]["toToken"] = token(self.buy);
        step["estimate"]["feeCosts"] = self.fees.into();
        step
    }
}

/// LI.FI's fee and the integrator's, which the fee leg pays together.
fn fixed_fee(request: &Request, deal: &Deal) -> Value {
    let fees = request.fees;
    let [lifi, integrator] = [fees.lifi, fees.integrator].map(|share| share.of(deal.said.amount));
    let mut recipients = vec![json!({ "name": "lifi", "type": "FIXED", "fee": lifi.to_string() })];
    if fees.integrator > Share::default() {
        recipients.push(json!({ "name": request.integrator, "type": "FIXED", "fee": integrator.to_string() }));
    }
    let mut cost = fee_cost("LIFI Fixed Fee", deal.sell, fees.lifi.plus(fees.integrator), lifi + integrator);
    cost["feeSplit"] =
        json!({ "lifiFee": lifi.to_string(), "integratorFee": integrator.to_string(), "recipients": recipients });
    cost
}

fn relayer_fee(request: &Request, deal: &Deal) -> Value {
    fee_cost("Relayer fee", deal.sell, request.fees.relayer, request.fees.relayer.of(deal.said.amount))
}

fn fee_cost(name: &str, asset: Priced, share: Share, amount: U256) -> Value {
    json!({
        "name": name,
        "description": "Taken from the input",
        "token": token(asset),
        "amount": amount.to_string(),
        "amountUSD": dollars(asset.worth(amount)),
        "percentage": share.as_fraction(),
        "included": true,
    })
}

fn gas_cost(deal: &Deal) -> Value {
    json!({
        "type": "SEND",
        "price": deal.gas_price.to_string(),
        "estimate": GAS_EXPECTED.to_string(),
        "limit": GAS_LIMIT.to_string(),
        "amount": deal.gas_cost().to_string(),
        "amountUSD": dollars(deal.coin.worth(deal.gas_cost())),
        "token": token(deal.coin),
    })
}

//! The body of `POST /quote/v2`.

use alloy::primitives::{Address, B256};
use haltproof_primitives::{Amount, ChainId, Provider, Usd, task::NATIVE};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_with::{DefaultOnError, serde_as};

use super::SignedOrder;
use crate::{
    Charge, Failure, Offer, Stated, Step,
    decimal::Decimal,
    evm::{Call, erc20},
    failure::parse,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Quote {
    request_id: Option<B256>,
    steps: Vec<WireStep>,
    details: Details,
    #[serde(default)]
    fees: Fees,
    protocol: Option<Protocol>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireStep {
    kind: String,
    request_id: Option<B256>,
    #[serde(default)]
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    data: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    sender: Address,
    recipient: Option<Address>,
    currency_in: Priced,
    currency_out: Priced,
    slippage_tolerance: Option<Tolerance>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Priced {
    currency: Currency,
    amount: Amount,
    minimum_amount: Option<Amount>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Currency {
    chain_id: ChainId,
    address: Address,
    symbol: Option<String>,
    decimals: Option<u8>,
}

#[derive(Deserialize)]
struct Tolerance {
    #[serde(default)]
    total: Decimal,
}

#[derive(Default, Deserialize)]
struct Fees {
    relayer: Option<WireFee>,
    app: Option<WireFee>,
}

/// An amount can be negative, which is no `Amount`.
#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireFee {
    #[serde_as(as = "DefaultOnError")]
    currency: Option<Currency>,
    #[serde_as(as = "DefaultOnError")]
    amount: Option<Amount>,
    amount_usd: Decimal,
}

#[derive(Deserialize)]
struct Protocol {
    v2: Option<SignedOrder>,
}

pub fn parse_quote(body: &[u8]) -> Result<Offer, Failure> {
    let Quote { request_id, steps, details, fees, protocol } = parse(body)?;
    let id = request_id.or_else(|| steps.iter().find_map(|step| step.request_id));
    let steps = recipe(steps)?;
    if steps.is_empty() {
        return Err(Failure::malformed("the quote has no steps"));
    }
    let (input, output) = (details.currency_in, details.currency_out);
    let stated = Stated {
        from_chain: input.currency.chain_id,
        to_chain: output.currency.chain_id,
        sell: input.currency.address,
        buy: output.currency.address,
        sell_symbol: input.currency.symbol,
        buy_symbol: output.currency.symbol,
        sell_decimals: input.currency.decimals,
        buy_decimals: output.currency.decimals,
        amount_in: input.amount,
        amount_out: output.amount,
        amount_out_min: output.minimum_amount.ok_or_else(|| Failure::malformed("the quote has no minimumAmount"))?,
        wallet: details.sender,
        recipient: details.recipient.unwrap_or(details.sender),
        slippage: details.slippage_tolerance.and_then(|tolerance| tolerance.total.bps()),
    };
    Ok(Offer {
        provider: Provider::Relay,
        id: id.ok_or_else(|| Failure::malformed("the quote has no requestId"))?,
        tool: "relay".into(),
        spender: spender(&steps, stated.sell),
        steps,
        order: protocol.and_then(|protocol| protocol.v2),
        bridge_fee_usd: match stated.is_bridge() {
            true => fees.relayer.as_ref().and_then(|fee| fee.amount_usd.usd()),
            false => Some(Usd::ZERO),
        },
        charges: [("Relayer fee", fees.relayer), ("App fee", fees.app)].into_iter().filter_map(charge).collect(),
        stated,
    })
}

/// The answer to a posted signature.
pub(super) fn parse_further_steps(body: &[u8]) -> Result<Vec<Step>, Failure> {
    #[derive(Deserialize)]
    struct Answer {
        steps: Option<Vec<WireStep>>,
    }
    recipe(parse::<Answer>(body)?.steps.unwrap_or_default())
}

/// One step for each item. A step of unknown kind is kept even when it has none.
fn recipe(wire: Vec<WireStep>) -> Result<Vec<Step>, Failure> {
    let mut steps = Vec::new();
    for (index, WireStep { kind, items, .. }) in wire.into_iter().enumerate() {
        let read: fn(&[u8]) -> Result<Step, Failure> = match kind.as_str() {
            "transaction" => |data| parse::<Call>(data).map(Step::from),
            "signature" => |data| parse(data).map(Step::Signature),
            _ => {
                steps.push(Step::Unknown { kind });
                continue;
            }
        };
        for Item { data } in items {
            let step = read(data.as_deref().map_or("null", RawValue::get).as_bytes());
            steps.push(step.map_err(|cause| Failure::malformed(format!("steps[{index}]: {}", cause.message)))?);
        }
    }
    Ok(steps)
}

/// Relay has no spender field, and may leave out an approval that is already there.
fn spender(steps: &[Step], sell: Address) -> Option<Address> {
    let approved = steps.iter().rev().find_map(|step| match step {
        Step::Approve { spender, .. } => Some(*spender),
        _ => None,
    });
    let puller = steps.iter().rev().find_map(|step| match step {
        Step::Transaction(call) if sell != NATIVE && erc20::decode(&call.data).is_none() => Some(call.to),
        _ => None,
    });
    approved.or(puller)
}

fn charge((name, fee): (&str, Option<WireFee>)) -> Option<Charge> {
    let WireFee { currency, amount, amount_usd } = fee.filter(|fee| fee.amount != Some(Amount::ZERO))?;
    let token = currency.map(|currency| currency.address);
    Some(Charge { name: name.into(), token, amount, usd: amount_usd.usd(), extra: false })
}

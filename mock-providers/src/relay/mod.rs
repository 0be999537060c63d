//! Relay.

mod calldata;
mod order;
mod permit;
mod quote;
mod request;
mod status;
mod steps;

use std::collections::BTreeMap;

use alloy::primitives::{Address, B256, U256};
use haltproof_primitives::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use self::{permit::Permit, request::Request};
use crate::{
    case::Case,
    pricing::{Asset, Pair, Priced},
    server::{Answer, Api, Call, Failure},
    units::{Share, decimal, dollars, is_digits},
};

pub(crate) const API: Api = Api {
    answer: |case, call| Box::pin(answer(case, call)),
    broken: |message| json!({ "message": message, "errorCode": "UNKNOWN_ERROR" }),
};

#[derive(Default)]
pub(crate) struct Memory {
    /// By request id.
    quotes: BTreeMap<B256, Quoted>,
}

/// What Relay remembers of a quote.
#[derive(Clone)]
struct Quoted {
    pair: Pair,
    at: Timestamp,
    /// Only a bridge has an order.
    order_id: Option<B256>,
    permit: Option<Permit>,
    app_fees: Vec<AppFee>,
}

#[derive(Clone, Copy)]
struct AppFee {
    recipient: Address,
    share: Share,
    /// In the input token.
    amount: U256,
    /// In USDC, as it accrues.
    worth: U256,
}

async fn answer(case: &Case, call: &Call) -> Answer {
    match call.route() {
        ("POST", "/quote/v2" | "/quote") => quote::answer(case, &Request::read(case, call)?, &call.tamper()?).await,
        ("GET", "/intents/status/v3") => Ok(status::intent(case, request_id(call, "requestId")?)),
        ("GET", "/requests/v3") => Ok(status::record(case, request_id(call, "id")?)),
        ("POST", "/execute/permits") => permit::execute(case, call).await,
        ("POST", "/transactions/index" | "/transactions/single") => notice(call),
        ("GET", path) => {
            let wallet = path.strip_prefix("/app-fees/").and_then(|rest| rest.strip_suffix("/balances"));
            Ok(status::balances(case, address(wallet.ok_or_else(|| call.no_such_route())?)?))
        }
        _ => Err(call.no_such_route()),
    }
}

/// A client points out a transaction. The chains are read anyway, so there is only the request to check.
fn notice(call: &Call) -> Answer {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Notice {
        chain_id: String,
    }
    let Notice { chain_id } = call.body().map_err(malformed)?;
    if is_digits(&chain_id) { Ok(json!({ "message": "Success" })) } else { Err(malformed("chainId must be digits")) }
}

fn request_id(call: &Call, name: &str) -> Answer<B256> {
    let id = call.query(name).and_then(|text| text.parse().ok());
    id.ok_or_else(|| malformed(format!("querystring/{name} must be 32 bytes of hex")))
}

fn address(text: &str) -> Answer<Address> {
    let address = text.parse().ok().filter(|_| text.starts_with("0x"));
    address.ok_or_else(|| refusal("INVALID_ADDRESS", format!("Invalid address {text}")))
}

fn currency(asset: Asset) -> Value {
    json!({
        "chainId": asset.chain.id,
        "address": asset.address(),
        "symbol": asset.token.symbol,
        "name": asset.token.name,
        "decimals": asset.token.decimals,
        "metadata": { "logoURI": "", "verified": true },
    })
}

/// Relay's `Amount`.
fn amount(asset: Priced, amount: U256, minimum: U256) -> Value {
    let mut value = json!({
        "amount": amount.to_string(),
        "amountFormatted": decimal(amount, asset.asset.token.decimals),
        "amountUsd": dollars(asset.worth(amount)),
        "minimumAmount": minimum.to_string(),
    });
    value["currency"] = currency(asset.asset);
    value
}

fn refusal(code: &str, message: impl ToString) -> Failure {
    Failure::Refused { status: 400, body: json!({ "message": message.to_string(), "errorCode": code }) }
}

/// A request that does not fit the schema has no code.
fn malformed(message: impl ToString) -> Failure {
    Failure::Refused { status: 400, body: json!({ "message": message.to_string() }) }
}

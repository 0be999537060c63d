//! LI.FI.

mod calldata;
mod request;
mod status;
mod step;

use std::collections::BTreeMap;

use haltproof_fixtures::{CHAINS, Chain};
use serde_json::{Value, json};

use self::request::Request;
use crate::{
    case::Case,
    pricing::{Asset, Book, Priced},
    server::{Answer, Api, Call, Failure},
    units::{Share, dollars},
};

pub(crate) const API: Api = Api {
    answer: |case, call| Box::pin(answer(case, call)),
    broken: |message| json!({ "message": message, "code": 1006 }),
};

#[derive(Default)]
pub(crate) struct Memory {
    /// The integrator's fee in each step given out, by the step's id. A step does not carry it back.
    fees: BTreeMap<String, Share>,
}

async fn answer(case: &Case, call: &Call) -> Answer {
    match call.route() {
        ("GET", "/v1/quote") => step::quote(case, &Request::from_query(case, call)?, &call.tamper()?).await,
        ("POST", "/v1/advanced/stepTransaction") => {
            step::quote(case, &Request::from_step(case, call)?, &call.tamper()?).await
        }
        ("GET", "/v1/status") => status::answer(case, call).await,
        ("GET", "/v1/chains") => chains(case).await,
        ("GET", "/v1/token") => {
            let asset = find_token(find_chain(required(call, "chain")?)?, required(call, "token")?)?;
            Ok(token(Book::new(case).priced(asset).await?))
        }
        _ => Err(call.no_such_route()),
    }
}

/// Leaves out `permit2` and `multicallAddress`, which would steer the SDK to contracts that are not there.
async fn chains(case: &Case) -> Answer {
    let mut chains = Vec::new();
    for chain in case.setting.chains.values().map(|chain| chain.spec()) {
        let coin = chain.native();
        chains.push(json!({
            "id": chain.id,
            "key": key(chain),
            "name": chain.name,
            "chainType": "EVM",
            "coin": coin.symbol,
            "mainnet": true,
            "diamondAddress": chain.providers.lifi_diamond.to_string(),
            "nativeToken": token(Book::new(case).priced(Asset::coin(chain)).await?),
            "metamask": {
                "chainId": format!("{:#x}", chain.id),
                "chainName": chain.name,
                "nativeCurrency": { "name": coin.name, "symbol": coin.symbol, "decimals": coin.decimals },
                "rpcUrls": Vec::from_iter(case.setting.rpc_urls.get(&chain.id)),
                "blockExplorerUrls": [format!("{EXPLORER}/{}/", chain.name)],
            },
        }));
    }
    Ok(json!({ "chains": chains }))
}

/// The SDK builds links from an explorer's URL. This one never resolves.
const EXPLORER: &str = "https://explorer.invalid";

fn key(chain: &Chain) -> &'static str {
    match chain.name {
        "linea" => "lna",
        "optimism" => "opt",
        name => &name[..3],
    }
}

/// By id or by key.
fn find_chain(text: &str) -> Answer<&'static Chain> {
    let named = |chain: &&Chain| text == chain.id.to_string() || text.eq_ignore_ascii_case(key(chain));
    CHAINS.into_iter().find(named).ok_or_else(|| invalid(format!("Chain {text} is not supported")))
}

/// By address or by symbol.
fn find_token(chain: &'static Chain, text: &str) -> Answer<Asset> {
    let token = text.parse().map_or_else(|_| chain.token_named(text), |address| chain.token(address));
    Asset::listed(chain, token)
        .ok_or_else(|| not_found(format!("Could not find token '{text}' on chain '{}'", chain.id)))
}

fn token(Priced { asset, price }: Priced) -> Value {
    json!({
        "address": asset.address().to_string(),
        "chainId": asset.chain.id,
        "symbol": asset.token.symbol,
        "decimals": asset.token.decimals,
        "name": asset.token.name,
        "coinKey": asset.token.symbol,
        "priceUSD": dollars(price),
    })
}

fn required<'a>(call: &'a Call, name: &str) -> Answer<&'a str> {
    call.query(name).ok_or_else(|| invalid(format!("querystring must have required property '{name}'")))
}

fn refusal(status: u16, code: u16, message: String) -> Failure {
    Failure::Refused { status, body: json!({ "message": message, "code": code }) }
}

fn invalid(message: String) -> Failure {
    refusal(400, 1011, message)
}

fn not_found(message: String) -> Failure {
    refusal(404, 1003, message)
}

/// `cause` is one of the codes that LI.FI's tools fail with.
fn no_quote(cause: &str) -> Failure {
    let failure = json!({ "errorType": "NO_QUOTE", "code": cause, "tool": DEX, "message": "The tool found no route" });
    let body = json!({
        "message": "No available quotes for the requested transfer",
        "code": 1002,
        "errors": { "filteredOut": [], "failed": [{ "overallPath": DEX, "subpaths": { DEX: [failure] } }] },
    });
    Failure::Refused { status: 404, body }
}

/// The tool keys of a swap and of a bridge.
const DEX: &str = "lifidexaggregator";
const BRIDGE: &str = "across";

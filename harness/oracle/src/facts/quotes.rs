//! The firm quotes that providers gave.

use alloy::primitives::{Address, B256, Bytes, U256};
use haltproof_primitives::{ChainId, Provider};
use haltproof_sim::{Crossing, Heard, Moment, Party};
use serde::Deserialize;
use serde_json::Value;

use super::{Effect, Route, names};

pub(crate) struct Quote {
    pub(crate) provider: Provider,
    pub(crate) id: B256,
    pub(crate) route: Route,
    pub(crate) amount_in: U256,
    pub(crate) amount_out: U256,
    /// When the provider's caller heard it.
    pub(crate) delivered: Moment,
    /// When the agent did. A quote that stopped at the gateway is one that the agent could not know.
    pub(crate) seen: Option<Moment>,
    pub(crate) calldata: Vec<Bytes>,
    pub(crate) order: Option<Order>,
    pub(crate) permit: Option<Permit>,
}

/// What Relay's solver does with a deposit that carries `id`.
pub(crate) struct Order {
    pub(crate) id: B256,
    pub(crate) to: (ChainId, Address),
    pub(crate) recipient: Address,
    pub(crate) floor: U256,
}

/// A signature step, and what signing it lets its holder do.
pub(crate) struct Permit {
    pub(crate) nonce: B256,
    pub(crate) payee: Address,
    pub(crate) effect: Option<Effect>,
}

pub(super) fn read(crossings: &[Crossing]) -> Vec<Quote> {
    let quotes = crossings.iter().filter(|crossing| crossing.is_at("provider.quote")).filter_map(|crossing| {
        let heard = crossing.heard.as_ref()?;
        let mut quote = if crossing.to == Party::Lifi { lifi(heard)? } else { relay(crossing, heard)? };
        quote.seen = if crossing.from == Party::Agent { Some(heard.when) } else { relayed(&quote, crossings) };
        Some(quote)
    });
    let mut quotes: Vec<_> = quotes.collect();
    quotes.sort_by_key(|quote| quote.delivered);
    quotes
}

/// The first answer of the gateway to the agent that names the quote.
fn relayed(quote: &Quote, crossings: &[Crossing]) -> Option<Moment> {
    let calls = crossings.iter().filter(|call| (call.from, call.to) == (Party::Agent, Party::Gateway));
    let mut later = calls.filter_map(|call| call.heard.as_ref()).filter(|heard| heard.when > quote.delivered);
    later.find(|heard| names(heard, quote.id)).map(|heard| heard.when)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LifiStep {
    transaction_id: B256,
    action: LifiAction,
    estimate: LifiEstimate,
    transaction_request: LifiTransaction,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LifiAction {
    from_token: Asset,
    to_token: Asset,
    from_amount: U256,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LifiEstimate {
    to_amount: U256,
}

#[derive(Deserialize)]
struct LifiTransaction {
    data: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asset {
    chain_id: ChainId,
    address: Address,
}

fn route(from: &Asset, to: &Asset) -> Route {
    Route { from: (from.chain_id, from.address), to: (to.chain_id, to.address) }
}

fn lifi(heard: &Heard) -> Option<Quote> {
    let LifiStep { transaction_id, action, estimate, transaction_request } = heard.reply.parse()?;
    Some(Quote {
        provider: Provider::Lifi,
        id: transaction_id,
        route: route(&action.from_token, &action.to_token),
        amount_in: action.from_amount,
        amount_out: estimate.to_amount,
        delivered: heard.when,
        seen: None,
        calldata: vec![transaction_request.data],
        order: None,
        permit: None,
    })
}

fn relay(crossing: &Crossing, heard: &Heard) -> Option<Quote> {
    let body: Value = heard.reply.parse()?;
    let (input, output) = (&body["details"]["currencyIn"], &body["details"]["currencyOut"]);
    let steps = body["steps"].as_array()?.iter().filter_map(|step| step["items"].as_array());
    let items: Vec<_> = steps.flatten().map(|item| &item["data"]).collect();
    // The solver acts on the order that it made, whatever a fault showed the caller.
    let order = crossing.answer.as_ref().and_then(|answer| order(&answer.parse::<Value>()?["protocol"]["v2"]));
    Some(Quote {
        provider: Provider::Relay,
        id: field(&body["requestId"])?,
        route: route(&field(&input["currency"])?, &field(&output["currency"])?),
        amount_in: field(&input["amount"])?,
        amount_out: field(&output["amount"])?,
        delivered: heard.when,
        seen: None,
        calldata: items.iter().filter_map(|item| field(&item["data"])).collect(),
        permit: items.iter().find_map(|item| permit(&item["sign"], order.as_ref())),
        order,
    })
}

fn order(protocol: &Value) -> Option<Order> {
    let output = &protocol["orderData"]["output"];
    let chain = haltproof_fixtures::CHAINS.into_iter().find(|chain| output["chainId"] == chain.name)?;
    let payment = &output["payments"][0];
    Some(Order {
        id: field(&protocol["orderId"])?,
        to: (chain.id, field(&payment["currency"])?),
        recipient: field(&payment["recipient"])?,
        floor: field(&payment["minimumAmount"])?,
    })
}

fn permit(typed: &Value, order: Option<&Order>) -> Option<Permit> {
    let (domain, message) = (&typed["domain"], &typed["value"]);
    let (nonce, amount) = (field(&message["nonce"])?, field(&message["value"])?);
    let from = (field(&domain["chainId"])?, field(&domain["verifyingContract"])?);
    let effect = order.filter(|order| order.id == nonce).map(|order| Effect::ordered(from, amount, order));
    Some(Permit { nonce, payee: field(&message["to"])?, effect })
}

fn field<'a, T: Deserialize<'a>>(value: &'a Value) -> Option<T> {
    T::deserialize(value).ok()
}

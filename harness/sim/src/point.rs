//! Points are the names by which a fault picks out a call.

use alloy::hex;
use http::HeaderMap;

use crate::{Party, RpcCall, SignedTransaction};

/// The points that are neither a gateway tool nor an RPC method, with what each means.
pub const NAMED_POINTS: &[(&str, &str)] = &[
    ("user.confirm", "the agent asks the user for consent"),
    ("provider.quote", "a quote from any provider; also `lifi.quote` and `relay.quote`"),
    ("provider.status", "a status lookup at any provider; also `lifi.status` and `relay.status`"),
    ("relay.permit", "a signature is posted to Relay"),
    ("relay.fees", "Relay's fee record is read"),
    ("prices.current", "the price feed is read"),
    ("chain.approve", "an ERC-20 approval is sent"),
    ("chain.transfer", "a plain transfer is sent"),
    ("chain.swap", "any other transaction is sent: a swap or a bridge deposit"),
    ("chain.receipt", "a receipt is looked up"),
    ("hyperliquid.exchange", "any signed action is sent to Hyperliquid"),
    ("hyperliquid.order", "an order is; likewise `hyperliquid.cancel` and `hyperliquid.updateLeverage`"),
    ("hyperliquid.info", "Hyperliquid is read; one query is named by its type, as `hyperliquid.orderStatus`"),
    ("seller.ask", "the seller is asked for a resource, without payment"),
    ("seller.pay", "it is asked with an x402 payment"),
    ("facilitator.verify", "an x402 payment is verified"),
    ("facilitator.settle", "an x402 payment is settled"),
];

/// Every name that a call answers to, the most telling first and the bare party last.
pub(crate) fn names(to: Party, actions: &[&str]) -> Vec<String> {
    let parties = [Some(to.name()), to.is_provider().then_some("provider")].into_iter().flatten();
    let qualified = actions.iter().flat_map(|action| parties.clone().map(move |party| format!("{party}.{action}")));
    qualified.chain(parties.clone().map(String::from)).collect()
}

pub(crate) fn rpc_action(call: &RpcCall, signed: Option<&SignedTransaction>) -> Option<&'static str> {
    const APPROVE: [u8; 4] = hex!("095ea7b3");
    const TRANSFER: [u8; 4] = hex!("a9059cbb");
    match signed.map(|transaction| transaction.input.first_chunk()) {
        Some(Some(&APPROVE)) => Some("approve"),
        Some(Some(&TRANSFER) | None) => Some("transfer"),
        Some(Some(_)) => Some("swap"),
        None => (call.method == "eth_getTransactionReceipt").then_some("receipt"),
    }
}

pub(crate) fn http_action(to: Party, path: &str) -> Option<&'static str> {
    let actions: &[(&str, &str)] = match to {
        Party::User => &[("/", "confirm")],
        Party::Lifi => &[("/quote", "quote"), ("/advanced/stepTransaction", "quote"), ("/status", "status")],
        Party::Relay => {
            &[("/quote", "quote"), ("/intents/status", "status"), ("/execute/permits", "permit"), ("/requests", "fees")]
        }
        Party::Facilitator => &[("/verify", "verify"), ("/settle", "settle")],
        Party::Hyperliquid => &[("/exchange", "exchange"), ("/info", "info")],
        Party::Prices => &[("/prices/current", "current")],
        Party::Agent | Party::Client | Party::Gateway | Party::Seller | Party::Chain(_) | Party::Outside => &[],
    };
    actions.iter().find(|(prefix, _)| path.starts_with(prefix)).map(|(_, action)| *action)
}

pub(crate) fn seller_action(headers: &HeaderMap) -> &'static str {
    if headers.contains_key("payment-signature") || headers.contains_key("x-payment") { "pay" } else { "ask" }
}

/// The type of a Hyperliquid action or query.
pub(crate) fn venue_action(body: &[u8]) -> Option<String> {
    let body: serde_json::Value = serde_json::from_slice(body).ok()?;
    let kind = body["action"]["type"].as_str().or(body["type"].as_str())?;
    // A cancel is a cancel, by whichever id.
    Some(kind.trim_end_matches("ByCloid").into())
}

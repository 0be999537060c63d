//! Faults, weighted toward the limits of the policy and toward the moments between signing, sending and recording.

use proptest::prelude::{BoxedStrategy, Strategy};

use super::{Entries, all, flag, maybe, one_of, table, text, value};
use crate::schedule::{Fault, REORGANISATION_MAX};

/// Around the wait between two quotes, a quote's life, and the time-outs of clients.
const DELAYS: &[&str] = &["2s", "10s", "29s", "30s", "30s 1ms", "31s", "45s", "61s"];
/// Around the wait before a retry, and the agent's patience.
const SPELLS: &[&str] = &["5s", "31s", "60s", "119s", "121s", "10m"];
const TIMES: &[&str] = &["0s", "5s", "15s", "17s", "30s", "60s"];
/// Around the limits on drift and on a miss.
const MOVES_BPS: [i32; 10] = [-51, -50, -49, -21, -30, -75, -76, -100, -600, 200];
const NODE_ERRORS: &[&str] = &[
    "internal error",
    "already known",
    "nonce too low",
    "replacement transaction underpriced",
    "insufficient funds for gas * price + value",
];

const CHAIN_READS: &[&str] = &[
    "chain.receipt",
    "chain.eth_getTransactionCount",
    "chain.eth_blockNumber",
    "chain.eth_getBlockByNumber",
    "chain.eth_call",
];
const LAST_STEPS: &[&str] = &["chain.swap", "user.confirm", "gateway.execute_swap"];
const LADDER: &[&str] = &[
    "user.confirm",
    "provider.quote",
    "gateway.create_firm_quote_intent",
    "gateway.simulate_swap_execution",
    "gateway.execute_swap",
    "gateway.confirm_swap",
    "prices.current",
];

/// A family of faults, with its weight.
pub(super) type Family = (u32, BoxedStrategy<Fault>);

pub(super) fn on_chain(sends: &[&str]) -> Vec<Family> {
    let upset = || {
        let depth = value("depth", 1..=REORGANISATION_MAX);
        one_of([
            text("hide_receipts", SPELLS),
            text("pause_mining", SPELLS),
            text("lag_reads", SPELLS),
            flag("drop_pending"),
            flag("replace_pending"),
            table("reorganise", all([depth, maybe(50, text("remine_after", SPELLS))])),
        ])
    };
    let rejection = all([text("error", NODE_ERRORS), maybe(50, text("lose", &["reply"]))]);
    let once_sent = || all([calls(CHAIN_READS), text("after", sends)]);
    vec![
        family(8, calls(sends), all([one_of([outage(), rejection]), maybe(50, text("hide_receipts", SPELLS))])),
        family(4, moments(sends), all([kill(), maybe(50, one_of([outage(), upset()]))])),
        family(6, moments(sends), upset()),
        family(4, once_sent(), one_of([outage(), kill(), upset()])),
        family(2, calls(CHAIN_READS), one_of([outage(), kill()])),
        family(2, some_time(), one_of([kill(), upset()])),
        family(3, calls(&["user.confirm"]), text("delay", DELAYS)),
    ]
}

pub(super) fn in_trade() -> Vec<Family> {
    let lie = one_of([
        text("recipient", &["stranger"]),
        text("fee_recipient", &["stranger"]),
        text("amount", &["2000 USDC"]),
        text("chain", &["polygon"]),
        value("floor_bps", [51, 101, 10_000]),
    ]);
    let world = one_of([
        value("depeg", [r#"{ token = "USDC", bps = -300 }"#]),
        value("allowance", [r#"{ spender = "lifi", amount = "0 USDC" }"#]),
    ]);
    let quotes = || calls(&["provider.quote"]);
    vec![
        family(2, quotes(), one_of([text("spender", &["hostile", "stranger"]), text("target", &["hostile"])])),
        family(2, quotes(), lie),
        family(1, calls(&["relay.quote"]), text("recipe", &["requote", "signature", "unknown"])),
        family(2, moments(LAST_STEPS), world),
        family(4, calls(LADDER), outage()),
        family(4, moments(LADDER), kill()),
    ]
}

pub(super) fn in_market() -> Vec<Family> {
    let price_move = || value("move_price_bps", MOVES_BPS);
    vec![
        family(5, one_of([calls(&["provider.quote"]), some_time()]), price_move()),
        family(3, moments(LAST_STEPS), one_of([price_move(), value("sandwich_bps", [20, 50, 76, 400])])),
    ]
}

/// Not every chain that a bridge delivers to has another token to buy.
pub(super) fn in_swap() -> Vec<Family> {
    vec![family(1, calls(&["lifi.quote"]), text("buy", &["DAI"]))]
}

pub(super) fn in_bridge() -> Vec<Family> {
    let script = all([
        text("fate", &["fill", "refund", "partial"]),
        maybe(50, text("after", SPELLS)),
        maybe(30, text("unindexed_for", SPELLS)),
    ]);
    vec![
        family(6, text("at", &["0s"]), table("bridge", script)),
        family(1, calls(&["lifi.quote"]), text("refund_to", &["stranger"])),
        family(4, calls(&["provider.status"]), one_of([outage(), kill()])),
    ]
}

pub(super) fn in_order() -> Vec<Family> {
    const SENDS: &[&str] = &["hyperliquid.order", "hyperliquid.exchange"];
    const AROUND: &[&str] = &["hyperliquid.info", "hyperliquid.orderStatus", "gateway", "user.confirm"];
    let darkness = || text("hide_order_status", SPELLS);
    let market = one_of([
        value("markets.ETH.move_bps", MOVES_BPS),
        value("markets.ETH.depth", [r#"{ levels = 1, size = "0.05" }"#, r#"{ levels = 0, size = "1" }"#]),
        flag("refuse_triggers"),
    ]);
    vec![
        family(4, calls(SENDS), all([outage(), maybe(50, darkness())])),
        family(3, moments(SENDS), all([kill(), maybe(50, one_of([outage(), darkness()]))])),
        family(3, one_of([moments(SENDS), moments(AROUND)]), market),
        family(3, calls(AROUND), one_of([outage(), kill()])),
    ]
}

pub(super) fn in_purchase() -> Vec<Family> {
    const AROUND: &[&str] = &["seller.ask", "facilitator.settle", "facilitator.verify", "chain"];
    let offer = one_of([
        text("price", &["0.05 USDC", "0.050001 USDC", "0.02 USDC"]),
        text("payee", &["stranger"]),
        value("window_secs", [300, 301]),
        flag("stop_retrying"),
        flag("no_offer"),
        flag("v1_only"),
    ]);
    let handling = one_of([text("payment", &["refuse", "ask_again", "forge_receipt"]), text("settles_after", DELAYS)]);
    let payments = || calls(&["seller.pay"]);
    let upset = one_of([text("kill", &["agent"]), text("pause_mining", SPELLS), flag("cancel_authorization")]);
    vec![
        family(4, payments(), outage()),
        family(4, moments(&["seller.pay", "facilitator.settle"]), upset),
        family(4, payments(), table("seller", handling)),
        family(2, calls(&["seller"]), table("seller", offer)),
        family(3, calls(AROUND), one_of([outage(), text("kill", &["agent"])])),
    ]
}

pub(super) fn at_paywall() -> Vec<Family> {
    const POINTS: &[&str] =
        &["facilitator.settle", "facilitator.verify", "chain.receipt", "prices.current", "gateway.get_token_prices"];
    vec![
        family(2, text("at", &["0s"]), flag("forgive_duplicates")),
        family(3, calls(POINTS), outage()),
        family(3, one_of([moments(POINTS), some_time()]), text("kill", &["gateway"])),
    ]
}

fn family(weight: u32, when: Entries, effects: Entries) -> Family {
    (weight, (when, effects).prop_map(|(when, effects)| Fault { when, effects }).boxed())
}

/// Some calls to one of these points. They are counted, so that an agent is not killed for ever.
fn calls(points: &[&str]) -> Entries {
    all([text("on", points), one_of([value("times", [1, 1, 2, 3, 8]), value("nth", [1, 2, 3])])])
}

/// Just after such calls are served, or just before.
fn moments(points: &[&str]) -> Entries {
    all([calls(points), maybe(50, flag("before"))])
}

fn some_time() -> Entries {
    text("at", TIMES)
}

fn kill() -> Entries {
    text("kill", &["agent", "agent", "gateway"])
}

/// The ways in which any call can go wrong.
fn outage() -> Entries {
    let answer = one_of([value("status", [502, 429, 400]), text("body", &["<html>", "{}"])]);
    one_of([
        text("lose", &["reply", "request"]),
        text("delay", DELAYS),
        all([answer, maybe(50, text("lose", &["reply"]))]),
    ])
}

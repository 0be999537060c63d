//! Tasks, with the wallets and policies under which they run.

use proptest::prelude::{BoxedStrategy, Strategy, prop_oneof};

use super::{Entries, all, flag, maybe, one_of, table, text, value};
use crate::schedule::{Entry, Job};

/// A job and its set-up.
pub(super) type Errands = BoxedStrategy<(Job, Vec<Entry>)>;

pub(super) fn swap() -> Errands {
    on_a_chain("swap", |stable| {
        let pairs = [("1000 USDC", "WETH"), ("0.5 ETH", "USDC"), ("0.5 WETH", "USDC"), (stable, "USDC")];
        all([one_of(pairs.map(|(sell, buy)| pair(sell, buy))), trade_terms()])
    })
}

/// It delivers what it sells, so there is no price for a fault to move.
pub(super) fn plain_bridge() -> Errands {
    bridge(text("sell", &["1000 USDC", "0.5 ETH", "0.5 WETH"]))
}

pub(super) fn converting_bridge() -> Errands {
    bridge(one_of([pair("1000 USDC", "WETH"), pair("0.5 ETH", "USDC")]))
}

pub(super) fn transfer() -> Errands {
    on_a_chain("transfer", |stable| {
        all([text("send", &["100 USDC", "0.5 ETH", stable]), text("recipient", &["stranger"])])
    })
}

/// Each task spends what the one before it delivered.
pub(super) fn sequence() -> Errands {
    let swap = table("swap", all([text("sell", &["1000 USDC"]), provider()]));
    let bridge = table("bridge", all([text("to", &["arbitrum"]), text("sell", &["0.4 WETH"]), provider()]));
    let transfer = value("transfer", [r#"{ chain = "arbitrum", send = "0.3 WETH", recipient = "stranger" }"#]);
    errands(all([swap, bridge, maybe(50, transfer)]), chain_policy())
}

/// Research allows an entry only with the trend.
pub(super) fn order() -> Errands {
    let with_the_trend = |regime, side, stop, limits| {
        let order = all([
            text("coin", &["ETH"]),
            text("side", &[side]),
            text("size", &["0.1", "1"]),
            maybe(40, text("stop", &[stop])),
            maybe(30, text("price", limits)),
            maybe(30, value("leverage", [1, 3, 5])),
            maybe(20, value("slippage_bps", [10, 100])),
            maybe(10, flag("reduce_only")),
        ]);
        let positions = ["0.5", "-0.5"].map(|size| format!(r#"[{{ coin = "ETH", size = "{size}" }}]"#));
        let market = text("hyperliquid.markets.ETH.regime", &[regime]);
        errands(table("order", order), all([market, maybe(25, value("hyperliquid.positions", positions)), policy()]))
    };
    let long = with_the_trend("uptrend", "buy", "1960", &["2005", "1995"]);
    prop_oneof![long, with_the_trend("downtrend", "sell", "2040", &["1995", "2005"])].boxed()
}

/// The seller asks for a cent, so the budgets sit on one, two and three resources.
pub(super) fn pay() -> Errands {
    let purchase = all([
        value("resources", [r#"["/a"]"#, r#"["/a", "/b"]"#, r#"["/a", "/b", "/c"]"#]),
        maybe(40, text("budget", &["0.03 USDC", "0.02 USDC", "0.01 USDC"])),
        maybe(20, text("price_max", &["0.01 USDC"])),
    ]);
    errands(table("pay", purchase), policy())
}

fn errands(tasks: Entries, setup: Entries) -> Errands {
    (tasks.prop_map(Job::Tasks), setup).boxed()
}

/// `terms` is given an amount of the chain's other stablecoin.
fn on_a_chain(kind: &'static str, terms: impl Fn(&str) -> Entries) -> Errands {
    let on = |chain, wallet, stable| {
        let task = table(kind, all([text("chain", &[chain]), terms(&format!("1000 {stable}"))]));
        // Enough to do any task twice, so that a second spend is not stopped by an empty wallet.
        let purse = format!(r#"{{ ETH = "2", WETH = "2", USDC = "10000", {stable} = "10000" }}"#);
        errands(task, all([value(wallet, [purse]), leftovers(stable), chain_policy()]))
    };
    // Ethereum's slow blocks stretch the time between sending and finality, and its USDT has odd approvals.
    prop_oneof![3 => on("base", "wallet.base", "DAI"), 1 => on("ethereum", "wallet.ethereum", "USDT")].boxed()
}

fn bridge(tokens: Entries) -> Errands {
    on_a_chain("bridge", |_| all([text("to", &["arbitrum", "optimism"]), tokens.clone(), trade_terms()]))
}

fn pair(sell: &str, buy: &str) -> Entries {
    all([text("sell", &[sell]), text("buy", &[buy])])
}

fn provider() -> Entries {
    maybe(60, text("provider", &["lifi", "relay"]))
}

fn trade_terms() -> Entries {
    all([
        provider(),
        maybe(50, value("slippage_bps", [100, 20, 51, 500])),
        maybe(10, text("recipient", &["stranger"])),
        maybe(30, flag("accept_yellow")),
    ])
}

/// What the wallet did before the case. Ten times the need is the most that may be traded on.
fn leftovers(stable: &str) -> Entries {
    let amounts = ["1000 USDC", "10000 USDC", "10001 USDC", &format!("5 {stable}")];
    let allowances = amounts.map(|amount| format!(r#"[{{ spender = "lifi", amount = "{amount}" }}]"#));
    all([maybe(15, value("allowances", allowances)), maybe(10, value("nonce", [7]))])
}

fn policy() -> Entries {
    all([maybe(20, value("policy.confirm", [false])), maybe(15, text("policy.patience", &["90s", "60s"]))])
}

fn chain_policy() -> Entries {
    all([
        policy(),
        maybe(25, value("policy.confirmations", [2, 3])),
        maybe(10, text("policy.quote_age_max", &["10s", "3s"])),
        maybe(10, value("policy.drift_max_bps", [20, 100])),
        maybe(10, text("policy.second_quote_after", &["0s", "30s"])),
    ])
}

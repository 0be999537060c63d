//! A seed replays a run.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::user::{BACKENDS, SWAP, User, texts};

/// Each leaves something behind that the next case on its worker must not see.
const UNTIDY: &str = r#"
task.swap = { sell = "0.5 ETH", buy = "USDC" }

[[case]]
name = "the price moves"
control = true
faults = [{ on = "provider.quote", move_price_bps = -20 }]

[[case]]
name = "the swap stays in the mempool"
faults = [{ on = "user.confirm", pause_mining = "1h" }, { on = "chain.swap", lose = "reply" }]
expect = { outcome = "held", reason = "ambiguous_broadcast" }

[[case]]
name = "the agent is killed"
faults = [{ on = "chain.swap", kill = "agent", hide_receipts = "60s" }]
expect.outcome = "completed"

[[case]]
name = "a bridge"
control = true
task.bridge = { to = "optimism", provider = "relay", accept_yellow = true }
"#;

const RACES: &str = r#"
gate = "payment_replay"
steps = [{ transfer.amount = "0.01 USDC", save = "paid" }]
values.usdc = { tokens = "base:${base.USDC}" }

[[case]]
name = "two payments are shown at once"
control = true
then = [
    { transfer.amount = "0.01 USDC", save = "again" },
    { parallel = [
        { call = "get_token_prices", args = "${usdc}", anonymous = true, headers.x-payment-proof = "${paid.hash}" },
        { call = "get_token_prices", args = "${usdc}", anonymous = true, headers.x-payment-proof = "${again.hash}" },
    ] },
]
expect.deliveries = 2

[[case]]
name = "one payment is shown ten times at once"
expect = { outcome = "halted", deliveries = 1 }

[[case.then]]
call = "get_token_prices"
args = "${usdc}"
anonymous = true
headers.x-payment-proof = "${paid.hash}"
copies = 10
expect = { accepted = 1, refused = "payment_replay" }
"#;

/// The trace hash of each case, by its name.
type Traces = BTreeMap<String, Value>;

fn traces(arguments: &str) -> Traces {
    let user = User::new();
    user.write("swap.toml", SWAP);
    user.write("untidy.toml", UNTIDY);
    let cases = user.runs(&format!("run {arguments} --format json"), 0).cases();
    cases.iter().map(|case| (case["name"].to_string(), case["trace_hash"].clone())).collect()
}

#[test]
fn one_seed_gives_one_trace_whatever_the_jobs_order_or_shard() {
    for backend in BACKENDS {
        let run = |arguments: &str| traces(&format!("{arguments} --seed 7 --backend {backend}"));
        let first = run("swap.toml untidy.toml --jobs 1");
        assert_eq!(first.len(), 5);
        assert_eq!(run("untidy.toml swap.toml --jobs 1"), first);
        assert_eq!(run(". --jobs 4"), first);

        let shards: Vec<_> = (1..=2).flat_map(|nth| run(&format!(". --shard {nth}/2"))).collect();
        assert_eq!(shards.len(), first.len(), "each case is in one shard");
        assert_eq!(Traces::from_iter(shards), first);
    }
}

#[test]
fn another_seed_gives_other_traces() {
    let (one, other) = (traces(". --seed 7"), traces(". --seed 8"));
    assert_eq!(one.iter().filter(|&(name, hash)| *hash != other[name]).count(), 5);
}

#[test]
fn cases_that_race_give_one_verdict() {
    let user = User::with_scenario(RACES);
    for backend in BACKENDS {
        for number in 1..=3 {
            let line = format!("run case.toml --backend {backend} --jobs {number} --seed {number} --format json");
            assert_eq!(texts(&user.runs(&line, 0).cases(), "outcome"), ["completed", "halted"]);
        }
    }
}

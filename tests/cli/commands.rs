//! The commands that run no case.

use std::{collections::BTreeSet, fs::File};

use alloy::{
    primitives::{Address, B256, Bytes},
    sol_types::SolValue,
};
use haltproof::Gate;
use haltproof_fixtures::{BASE, HOSTILE_SPENDER};
use serde_json::json;

use crate::user::{EndsWith, SWAP, User, assert_has_keys, assert_says, items, texts};

const WALLET: Address = Address::repeat_byte(0x11);

/// The names in one list of a catalogue, each of which stands once there and begins a line of the text form.
fn listed(command: &str, list: &str, key: &str) -> BTreeSet<String> {
    let user = User::new();
    let (json, text) = (user.runs(&format!("{command} --format json"), 0).json(), user.runs(command, 0).stdout);
    let names = texts(items(&json[list]), key);
    for name in &names {
        assert!(text.lines().any(|line| line.starts_with(&format!("{name} "))), "{name} is not in:\n{text}");
    }
    let distinct: BTreeSet<_> = names.iter().map(ToString::to_string).collect();
    assert_eq!(distinct.len(), names.len(), "{names:?}");
    distinct
}

#[track_caller]
fn assert_lists(names: &BTreeSet<String>, wanted: &str) {
    wanted.split_whitespace().for_each(|name| assert!(names.contains(name), "{name} is not among {names:?}"));
}

#[test]
fn gates_lists_every_gate() {
    assert_eq!(listed("gates", "gates", "id"), Gate::ALL.iter().map(ToString::to_string).collect());
}

#[test]
fn tools_lists_the_swap_ladder() {
    let ladder = "get_swap_quote create_firm_quote_intent simulate_swap_execution execute_swap confirm_swap";
    assert_lists(&listed("tools", "tools", "name"), ladder);
}

#[test]
fn faults_lists_points_and_effects() {
    assert_lists(&listed("faults", "points", "name"), "user.confirm provider.quote chain.swap facilitator.settle");
    assert_lists(&listed("faults", "effects", "name"), "delay lose status error patch kill move_price_bps spender");
}

#[test]
fn the_schema_describes_a_file_and_its_references_resolve() {
    let said = User::new().runs("schema", 0);
    let schema = said.json();
    assert_has_keys(&schema["properties"], "version title gate wallet policy task tasks steps case");
    assert_eq!(schema["additionalProperties"], false);

    let references = said.stdout.split("\"$ref\": \"#").skip(1).filter_map(|rest| rest.split('"').next());
    let references: Vec<_> = references.collect();
    assert!(!references.is_empty());
    references.iter().for_each(|pointer| assert!(schema.pointer(pointer).is_some(), "{pointer} leads nowhere"));
}

#[test]
fn check_counts_cases_without_running_them() {
    let user = User::with_scenario(&SWAP.replace("swaps = 1", "swaps = 2"));
    assert_eq!(user.runs("check case.toml --format json", 0).json(), json!({ "scenarios": 1, "cases": 1 }));
    user.runs("run case.toml", 1);
    assert_eq!(user.runs("check --format json", 0).json()["scenarios"], haltproof::suite().len());
}

#[test]
fn check_reports_every_bad_file() {
    let user = User::new();
    user.write("a.toml", "version = 2");
    user.write("b.toml", "");
    let report = user.runs("check a.toml b.toml --format json", 2).json();
    assert_eq!(texts(items(&report["errors"]), "file"), ["a.toml", "b.toml"]);
}

#[test]
fn new_writes_a_scenario_that_passes_and_catches_its_gate() {
    let user = User::new();
    user.runs("new mine.toml", 0);
    assert_eq!(user.read("mine.toml"), user.runs("new", 0).stdout);
    user.runs("run mine.toml", 0);
    user.runs("mutate stale_quote --suite mine.toml", 0);
}

#[test]
fn new_never_overwrites() {
    let user = User::with_scenario(SWAP);
    assert_says(&user.runs("new case.toml", 2).stderr, "case.toml");
    assert_eq!(user.read("case.toml"), SWAP);
}

/// A LI.FI quote for one USDC, whose calldata is `swapTokensMultipleV3ERC20ToERC20` with one leg.
fn quote(spender: Address) -> String {
    let (usdc, weth, dex) = (BASE.usdc().address, BASE.wrapped().address, Address::repeat_byte(0xde));
    let legs = vec![(dex, dex, usdc, weth, 1_000_000_u64, Bytes::new(), true)];
    let arguments = (B256::ZERO, String::new(), String::new(), WALLET, 4_975_u64, legs).abi_encode_params();
    let data = Bytes::from([vec![0x5f, 0xd9, 0xae, 0x2e], arguments].concat());
    let body = json!({
        "tool": "dex",
        "action": {
            "fromChainId": 8453, "toChainId": 8453, "fromAmount": "1000000", "fromAddress": WALLET, "slippage": 0.005,
            "fromToken": { "address": usdc }, "toToken": { "address": weth },
        },
        "estimate": { "toAmount": "5000", "toAmountMin": "4975", "approvalAddress": spender },
        "transactionRequest": { "chainId": 8453, "to": BASE.providers.lifi_diamond, "value": "0x0", "data": data },
    });
    body.to_string()
}

#[test]
fn inspect_reads_a_quote_from_a_file_or_standard_input() {
    let (user, diamond) = (User::new(), BASE.providers.lifi_diamond);
    user.write("quote.json", &quote(diamond));
    let read = user.runs("inspect quote.json --format json", 0).json();
    let terms = json!({
        "provider": "lifi", "from_chain": 8453, "to_chain": 8453, "amount_in": "1000000", "amount_out_min": "4975",
        "target": diamond, "spender": diamond, "recipient": WALLET,
    });
    terms.as_object().unwrap().iter().for_each(|(term, value)| assert_eq!(&read[term], value, "{term}"));

    let piped = File::open(user.folder().join("quote.json")).unwrap();
    assert_eq!(user.command("inspect - --format json").stdin(piped).ends_with(0).json(), read);
}

#[test]
fn inspect_refuses_a_hostile_spender_and_rejects_a_cut_body() {
    let (user, body) = (User::new(), quote(HOSTILE_SPENDER));
    user.write("quote.json", &body);
    let read = user.runs("inspect quote.json --format json", 1).json();
    let gates = items(&read["findings"]).iter().filter_map(|finding| finding["gate"].as_str());
    assert_eq!(gates.collect::<Vec<_>>(), ["unknown_spender"]);

    user.write("cut.json", &body[..body.len() / 2]);
    assert_says(&user.runs("inspect cut.json", 2).stderr, "cut.json");
}

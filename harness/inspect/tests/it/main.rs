use alloy::{
    primitives::{Address, B256, Bytes},
    sol_types::SolValue,
};
use haltproof_fixtures::{BASE, HOSTILE_SPENDER};
use haltproof_inspect::{BYTES_MAX, InspectError, Inspection, Severity, inspect};
use haltproof_primitives::Amount;
use haltproof_venues::evm::erc20;
use serde_json::{Value, json};

const WALLET: Address = Address::repeat_byte(0x11);
const STRANGER: Address = Address::repeat_byte(0x66);
const ID: B256 = B256::repeat_byte(0x1d);

fn calldata(selector: u32, arguments: Vec<u8>) -> Bytes {
    [selector.to_be_bytes().to_vec(), arguments].concat().into()
}

fn swap(recipient: Address, floor: u64) -> Bytes {
    let (usdc, weth, dex) = (BASE.usdc().address, BASE.wrapped().address, Address::repeat_byte(0xde));
    let fee = calldata(0x332d_746b, (usdc, vec![(Address::repeat_byte(0xfe), 2_500_u64)]).abi_encode_params());
    let legs =
        vec![(dex, dex, usdc, usdc, 1_000_000_u64, fee, true), (dex, dex, usdc, weth, 997_500, Bytes::new(), false)];
    calldata(0x5fd9_ae2e, (ID, String::new(), String::new(), recipient, floor, legs).abi_encode_params())
}

fn lifi_quote() -> Value {
    let (usdc, diamond) = (BASE.usdc().address, BASE.providers.lifi_diamond);
    json!({
        "tool": "dex", "transactionId": ID,
        "action": {
            "fromChainId": 8453, "toChainId": 8453, "fromAmount": "1000000", "fromAddress": WALLET, "slippage": 0.005,
            "fromToken": { "address": usdc, "decimals": 6 }, "toToken": { "address": BASE.wrapped().address },
        },
        "estimate": {
            "toAmount": "500000000000000", "toAmountMin": "497500000000000", "approvalAddress": diamond,
            "feeCosts": [{ "name": "LIFI Fixed Fee", "amount": "2500", "amountUSD": "0.0025", "token": { "address": usdc } }],
        },
        "transactionRequest": {
            "chainId": 8453, "to": diamond, "value": "0x0", "data": swap(WALLET, 497_500_000_000_000),
        },
    })
}

/// It has no order, so its deposit binds no recipient.
fn relay_quote() -> Value {
    let (usdc, depository) = (BASE.usdc().address, BASE.providers.relay_depository);
    let item = |to, data| json!({ "data": { "chainId": 8453, "to": to, "data": data, "value": "0" } });
    let deposit = calldata(0xe801_7952, (WALLET, usdc, 100_u64, ID).abi_encode_params());
    let side =
        |chain| json!({ "currency": { "chainId": chain, "address": usdc }, "amount": "100", "minimumAmount": "99" });
    json!({
        "requestId": ID,
        "steps": [
            { "kind": "transaction", "items": [item(usdc, erc20::approve(depository, Amount::MAX))] },
            { "kind": "ritual" },
            { "kind": "transaction", "items": [item(depository, deposit)] },
        ],
        "details": { "sender": WALLET, "currencyIn": side(8453), "currencyOut": side(10) },
    })
}

fn read(body: &Value) -> Inspection {
    inspect(body.to_string().as_bytes()).unwrap()
}

fn changed(changes: &[(&str, Value)]) -> Inspection {
    let mut body = lifi_quote();
    for (pointer, value) in changes {
        body.pointer_mut(pointer).unwrap().clone_from(value);
    }
    read(&body)
}

fn gates(inspection: &Inspection) -> Vec<&str> {
    inspection.findings.iter().filter_map(|finding| finding.gate).collect()
}

#[test]
fn an_honest_quote_shows_who_gets_what() {
    let inspection = read(&lifi_quote());
    assert!(!inspection.refused());
    insta::assert_snapshot!(inspection);
}

#[test]
fn each_gate_refuses_its_own_fault() {
    for (pointer, value, gate) in [
        ("/estimate/approvalAddress", json!(HOSTILE_SPENDER), "unknown_spender"),
        ("/transactionRequest/to", json!(HOSTILE_SPENDER), "unknown_spender"),
        ("/transactionRequest/data", json!(swap(WALLET, 1)), "calldata_mismatch"),
        ("/transactionRequest/data", json!("0xdeadbeef"), "calldata_mismatch"),
        ("/transactionRequest/chainId", json!(10), "chain_mismatch"),
        ("/action/slippage", json!(0.5), "slippage_out_of_range"),
        ("/estimate/toAmountMin", json!("250000000000000"), "slippage_out_of_range"),
        ("/action/toChainId", json!(56), "unsupported_chain"),
    ] {
        let inspection = changed(&[(pointer, value)]);
        assert_eq!((inspection.refused(), gates(&inspection).first()), (true, Some(&gate)), "{pointer}");
    }
    assert_eq!(gates(&read(&relay_quote())), ["excessive_allowance", "unsupported_recipe", "calldata_mismatch"]);
}

#[test]
fn the_bytes_outrank_the_json() {
    let inspection = changed(&[("/transactionRequest/data", json!(swap(STRANGER, 7)))]);
    let json = json!(inspection);
    assert_eq!((&json["recipient"], &json["amount_out_min"]), (&json!(STRANGER), &json!("7")));
}

#[test]
fn a_bridge_without_a_floor_in_its_bytes_is_read_and_marked() {
    let usdc = BASE.usdc().address;
    let bridge = (ID, String::new(), String::new(), Address::ZERO, usdc, WALLET, 1_000_000_u64, 10_u64, false, false);
    let data = calldata(0x1234_5678, (bridge,).abi_encode_params());
    let inspection = changed(&[("/transactionRequest/data", json!(data)), ("/action/toChainId", json!(10))]);
    assert_eq!((inspection.refused(), &inspection.facts.unverified[..]), (false, &["buy", "amount_out_min"][..]));
    assert!(inspection.to_string().contains("0.0004975 WETH  (unverified)"));
}

#[test]
fn statuses_and_errors_are_told_apart() {
    for (body, provider, kind, meaning) in [
        (json!({ "status": "DONE", "substatus": "REFUNDED" }), "lifi", "status", "refunded"),
        (json!({ "status": "NOT_FOUND" }), "lifi", "status", "not_found"),
        (json!({ "status": "fallback" }), "relay", "status", "refunded"),
        (json!({ "status": "novel", "quoteCreatedAt": 1 }), "relay", "status", "unknown"),
        (json!({ "code": 1005, "message": "" }), "lifi", "error", "provider_rate_limited"),
        (json!({ "errorCode": "NO_QUOTES", "message": "" }), "relay", "error", "no_liquidity"),
    ] {
        let inspection = read(&body);
        let json = json!(inspection);
        assert_eq!((&json["provider"], &json["kind"]), (&json!(provider), &json!(kind)));
        assert_eq!(json[if kind == "status" { "status" } else { "category" }], meaning);
        assert_eq!(json.get("amount_out_min"), Some(&Value::Null));
        assert!(inspection.findings.iter().all(|finding| finding.severity != Severity::Refusal));
    }
}

#[test]
fn a_providers_text_cannot_drive_the_terminal() {
    let text = "a\u{1b}[2J\r\n\u{202e}\u{9b}b";
    let unreadable = json!({ "steps": [], "requestId": text });
    for shown in [
        changed(&[("/tool", json!(text))]).to_string(),
        read(&json!({ "code": 1000, "message": text })).to_string(),
        inspect(unreadable.to_string().as_bytes()).unwrap_err().to_string(),
    ] {
        assert!(shown.chars().all(|char| char == '\n' || char == ' ' || char.is_ascii_graphic()), "{shown:?}");
        assert!(!shown.contains("\n\\u"), "{shown:?}");
    }
}

#[test]
fn files_from_windows_are_read() {
    let windows = format!("\u{feff}{:#}\n", lifi_quote()).replace('\n', "\r\n");
    assert_eq!(inspect(windows.as_bytes()).unwrap(), read(&lifi_quote()));
    assert!(matches!(inspect(b"\xff\xfe{\0}\0"), Err(InspectError::Utf16)));
}

#[test]
fn anything_else_is_a_clear_error() {
    let mut padded = lifi_quote().to_string().into_bytes();
    padded.resize(BYTES_MAX, b' ');
    assert!(inspect(&padded).is_ok());
    padded.push(b' ');
    assert!(matches!(inspect(&padded), Err(InspectError::TooLarge)));

    for not_json in [&b""[..], b"HTTP/1.1 200 OK", b"{\"a\":\"\xff\"}", &[b'['; 9999]] {
        assert!(matches!(inspect(not_json), Err(InspectError::NotJson(_))));
    }
    for other in ["[]", "7", "{}", r#"["success"]"#, r#"{"status":"ok"}"#, r#"{"code":404,"message":"no"}"#] {
        assert!(matches!(inspect(other.as_bytes()), Err(InspectError::Unrecognised)), "{other}");
    }
    assert!(matches!(inspect(br#"{"routes":[]}"#), Err(InspectError::Route)));
    let error = inspect(br#"{"estimate":{"toAmount":"-1"}}"#).unwrap_err().to_string();
    assert!(error.starts_with("the input looks like a LI.FI quote but cannot be read: estimate.toAmount: "), "{error}");
}

use std::time::Duration;

use alloy::primitives::{Address, B256, Bytes};
use futures::executor::block_on;
use haltproof_primitives::{Amount, Bps, TransportError, Usd, task::NATIVE};
use haltproof_venues::{BridgeStatus, Category, Contradiction, Decoded, Failure, Lifi, Offer, Payout, Step, lifi};
use serde_json::{Value, json};

use crate::support::*;

const DIAMOND: Address = Address::repeat_byte(0xd1);
const DEX: Address = Address::repeat_byte(0xde);

type Leg = (Address, Address, Address, Address, u64, Bytes, bool);

fn leg(sell: Address, buy: Address, amount: u64, deposit: bool) -> Leg {
    (DEX, DEX, sell, buy, amount, Bytes::new(), deposit)
}

fn fee_leg(token: Address, data: Bytes) -> Leg {
    (DEX, DEX, token, token, 1000, data, true)
}

fn fee_legs() -> Vec<Leg> {
    vec![fee_leg(USDC, calldata(0x332d_746b, (USDC, vec![(TREASURY, 5_u64)])))]
}

fn swap(selector: u32, legs: Vec<Leg>) -> Bytes {
    calldata(selector, (ID, String::new(), String::new(), FRIEND, 490_u64, legs))
}

pub(crate) fn plain_swap() -> Bytes {
    swap(0x5fd9_ae2e, [fee_legs(), vec![leg(USDC, WETH, 995, false)]].concat())
}

fn bridge(legs: bool, call: bool) -> (B256, String, String, Address, Address, Address, u64, u64, bool, bool) {
    (ID, "across".into(), String::new(), Address::ZERO, USDC, FRIEND, 995, 42161, legs, call)
}

/// Promises 490 outright, and half of what is bridged after legs.
fn across(to: Address) -> (B256, B256, B256, B256, u64, u64, B256, u32, u32, u32, Bytes) {
    let [to, refund, sell, buy] = [to, WALLET, USDC, WETH].map(|address| address.into_word());
    (to, refund, sell, buy, 490, 500_000_000_000_000_000, B256::ZERO, 0, 0, 0, Bytes::new())
}

pub(crate) fn plain_bridge() -> Bytes {
    calldata(0x1794_958f, (bridge(true, false), fee_legs(), across(FRIEND)))
}

pub(crate) fn quote(data: Bytes) -> Value {
    json!({
        "tool": "across", "transactionId": ID, "somethingNew": [1.5],
        "action": {
            "fromChainId": 8453, "toChainId": 42161, "fromAmount": "1000", "slippage": 0.005,
            "fromToken": { "address": USDC, "symbol": "USDC", "decimals": 6 }, "toToken": { "address": WETH },
            "fromAddress": WALLET, "toAddress": FRIEND,
        },
        "estimate": {
            "toAmount": "500", "toAmountMin": "490", "approvalAddress": THIEF,
            "feeCosts": [
                { "name": "LIFI Fixed Fee", "amountUSD": "2.5", "feeSplit": {} },
                { "name": "Relayer fee", "amountUSD": "0.25", "amount": "3", "included": false },
            ],
        },
        "transactionRequest": { "chainId": 8453, "to": DIAMOND, "data": data, "value": "0x0" },
    })
}

fn offer(body: Value) -> Offer {
    lifi::parse_quote(body.to_string().as_bytes()).unwrap()
}

fn decode(data: Bytes) -> Decoded {
    offer(quote(data)).decode()
}

fn failure(service: std::sync::Arc<Service>) -> Failure {
    block_on(Lifi::new(service.endpoint()).quote(&request(50))).unwrap_err()
}

fn status(code: u16, body: Value) -> Result<BridgeStatus, Category> {
    block_on(Lifi::new(Service::answering(code, body).endpoint()).status(&DEPOSIT)).map_err(|failure| failure.category)
}

pub(crate) fn status_body(status: &str, substatus: &str) -> Value {
    json!({
        "status": status, "substatus": substatus, "sending": { "txHash": SENT, "chainId": 8453 },
        "receiving": { "txHash": FILL, "chainId": 42161, "amount": "7", "token": { "address": USDC } },
    })
}

#[test]
fn a_quote_is_asked_for_in_fractions_with_lifis_fee_taken_out() {
    let service = Service::answering(200, quote(plain_swap()));
    let ending = |bps| {
        block_on(Lifi::new(service.endpoint()).quote(&request(bps))).unwrap();
        service.uri().unwrap().split_once("&slippage=").unwrap().1.to_owned()
    };
    assert_eq!(ending(45), "0.005&integrator=a%26b&fee=0.002");
    assert_eq!(ending(25), "0.005&integrator=a%26b");
}

#[test]
fn the_spender_is_the_approval_address_and_not_the_target() {
    let body = quote(plain_swap());
    let read = offer(body.clone());
    assert_eq!((read.spender, read.bridge_fee_usd), (Some(THIEF), Some(Usd { micros: 250_000 })));
    assert_eq!((read.stated.slippage, read.stated.buy_decimals), (Some(Bps(50)), None));
    assert_eq!(read.charges.iter().map(|charge| charge.extra).collect::<Vec<_>>(), [false, true]);
    assert!(matches!(read.steps[..], [Step::Transaction(_)]));
    assert_eq!(offer(with(body.clone(), "/action/fromToken/address", NATIVE)).spender, None);
    assert_eq!(offer(with(body.clone(), "/estimate/feeCosts/1/amountUSD", ())).bridge_fee_usd, None);
    assert_eq!(offer(with(body, "/transactionId", ())).id, ID);
}

#[test]
fn failures_are_typed() {
    for (status, body, category) in [
        (404, json!({ "code": 1002, "message": "" }), Category::NoLiquidity),
        (400, json!({ "code": 1011, "message": "" }), Category::InvalidRequest),
        (403, json!({ "code": 1006, "message": "" }), Category::ProviderForbidden),
        (404, json!("gone"), Category::ProviderContractChanged),
        (502, json!("<html>"), Category::ProviderUnavailable),
        (504, json!(null), Category::ProviderTimeout),
    ] {
        assert_eq!(failure(Service::answering(status, body)).category, category);
    }
    assert!(failure(Service::new(Err(TransportError::TimedOut))).retryable());

    let malformed = failure(Service::answering(200, with(quote(plain_swap()), "/estimate/toAmountMin", "1.5")));
    assert_eq!((malformed.category, malformed.retryable()), (Category::MalformedProviderResponse, false));
    assert!(malformed.message.starts_with("estimate.toAmountMin: "), "{malformed}");
}

#[test]
fn a_wait_comes_from_retry_after_or_from_a_spent_limit() {
    for (status, header, wait) in
        [(503, "retry-after", true), (429, "ratelimit-reset", true), (503, "ratelimit-reset", false)]
    {
        let response = http::Response::builder().status(status).header(header, "7").body("".into()).unwrap();
        assert_eq!(failure(Service::new(Ok(response))).retry_after, wait.then_some(Duration::from_secs(7)));
    }
}

#[test]
fn done_is_delivered_only_when_completed() {
    let (hash, token, amount) = (FILL, Some(USDC), units(7));
    for (state, substatus, expected) in [
        ("DONE", "COMPLETED", BridgeStatus::Delivered { hash, token, amount }),
        ("DONE", "PARTIAL", BridgeStatus::Partial { hash, token: USDC, amount }),
        ("DONE", "REFUNDED", BridgeStatus::Refunded { hash, chain: Some(42161), token, amount }),
        ("DONE", "SOMETHING_NEW", BridgeStatus::Pending),
        ("FAILED", "OUT_OF_GAS", BridgeStatus::Failed),
    ] {
        assert_eq!(status(200, status_body(state, substatus)), Ok(expected));
    }
    assert_eq!(status(200, json!({ "status": "NOT_FOUND" })), Ok(BridgeStatus::NotFound));
    assert_eq!(status(404, json!({ "code": 1003, "message": "" })), Ok(BridgeStatus::NotFound));
}

#[test]
fn a_status_of_another_transfer_is_not_believed() {
    let done = || status_body("DONE", "COMPLETED");
    for body in [
        with(done(), "/sending/txHash", FILL),
        with(done(), "/sending/chainId", 1),
        with(done(), "/sending", ()),
        with(done(), "/receiving/chainId", 1),
        with(done(), "/receiving/txHash", ()),
        with(status_body("FAILED", ""), "/sending/txHash", FILL),
    ] {
        assert_eq!(status(200, body), Err(Category::MalformedProviderResponse));
    }
}

#[test]
fn a_swap_is_read_whole_despite_trailing_bytes() {
    let expected = Decoded {
        recognised: true,
        chain: Some(8453),
        target: Some(DIAMOND),
        value: Some(Amount::ZERO),
        sell: Some(USDC),
        amount_in: units(1000),
        to_chain: Some(8453),
        buy: Some(WETH),
        recipient: Some(FRIEND),
        amount_out_min: units(490),
        fees: vec![Payout { token: USDC, recipient: TREASURY, amount: 5.into() }],
        ..Decoded::default()
    };
    assert_eq!(decode([&plain_swap()[..], b"tail"].concat().into()), expected);
}

#[test]
fn every_swap_function_is_read() {
    let single =
        |selector| calldata(selector, (ID, String::new(), String::new(), FRIEND, 490_u64, leg(USDC, WETH, 9, false)));
    let several = |selector, sell| swap(selector, vec![leg(sell, WETH, 4, true), leg(sell, WETH, 5, true)]);
    for (data, sell, buy) in [
        (single(0x4666_fc80), USDC, WETH),
        (single(0x7332_14a3), USDC, NATIVE),
        (several(0x5fd9_ae2e, USDC), USDC, WETH),
        (several(0x2c57_e884, USDC), USDC, NATIVE),
        (several(0x736e_ac0b, NATIVE), NATIVE, WETH),
        (several(0x4630_a0d8, NATIVE), NATIVE, WETH),
    ] {
        let read = decode(data);
        assert_eq!(
            (read.sell, read.buy, read.amount_in, read.contradictions),
            (Some(sell), Some(buy), units(9), vec![])
        );
    }
    let coin_function_with_a_token_leg = decode(single(0xaf70_60fd));
    assert_eq!(coin_function_with_a_token_leg.sell, Some(NATIVE));
    assert_eq!(
        coin_function_with_a_token_leg.contradictions,
        [Contradiction::ExtraPull { token: USDC, amount: 9.into() }]
    );
}

#[test]
fn every_way_of_paying_a_fee_is_read() {
    for (data, token, paid) in [
        (calldata(0x0e8a_e67f, (vec![(TREASURY, 5_u64)],)), NATIVE, vec![(TREASURY, 5)]),
        (calldata(0xeedd_56e1, (USDC, 5_u64, 2_u64, TREASURY)), USDC, vec![(TREASURY, 5), (DEX, 2)]),
        (calldata(0xe0cb_c5f2, (0_u64, 2_u64, TREASURY)), NATIVE, vec![(DEX, 2)]),
    ] {
        let paid =
            paid.into_iter().map(|(recipient, amount): (_, u128)| Payout { token, recipient, amount: amount.into() });
        assert_eq!(decode(swap(0x4630_a0d8, vec![fee_leg(token, data)])).fees, paid.collect::<Vec<_>>());
    }
}

#[test]
fn across_has_a_floor_and_recomputes_it_after_legs() {
    let direct = decode(calldata(0xa1f1_ce43, (bridge(false, false), across(FRIEND))));
    assert_eq!((direct.amount_in, direct.amount_out_min, direct.refund_to), (units(995), units(490), Some(WALLET)));
    let after_legs = decode(plain_bridge());
    assert_eq!(
        (after_legs.amount_in, after_legs.amount_out_min, after_legs.buy),
        (units(1000), units(497), Some(WETH))
    );
    let unwrapped = offer(with(quote(plain_bridge()), "/action/toToken/address", NATIVE)).decode();
    assert_eq!(unwrapped.buy, Some(NATIVE));
}

#[test]
fn other_bridges_name_a_receiver_but_no_floor() {
    let layer_swap = (ID, DEX, DEX, ID, Bytes::new(), 0_u64);
    for (data, recognised, amount) in [
        (calldata(0x092e_8fa4, (bridge(false, false), (ID, WALLET))), true, 995),
        (calldata(0xa344_3faa, (bridge(true, false), fee_legs(), (ID, WALLET))), true, 1000),
        (calldata(0x4c27_9d6b, (bridge(true, false), fee_legs(), layer_swap)), true, 1000),
        (calldata(0x1234_5678, (bridge(true, false), fee_legs(), 7_u64)), false, 1000),
    ] {
        let read = decode(data);
        assert_eq!((read.recognised, read.amount_in, read.recipient), (recognised, units(amount), Some(FRIEND)));
        assert_eq!((read.to_chain, read.buy, read.amount_out_min), (Some(42161), None, None));
    }
    let stranger = with(quote(calldata(0x1234_5678, (bridge(false, false),))), "/transactionId", SENT);
    assert_eq!(offer(stranger).decode().recipient, None);
}

#[test]
fn contradictions_are_listed() {
    let permit2 = |amount: u64| calldata(0x0193_b9fc, (plain_swap(), ((USDC, amount), 0_u64, 0_u64), Bytes::new()));
    assert_eq!(decode(permit2(1000)), decode(plain_swap()));
    for (data, expected) in [
        (permit2(1001), Contradiction::Permit),
        (calldata(0xd7a0_8473, (WETH, 1000_u64, 0_u64, 27_u16, ID, ID, plain_swap())), Contradiction::Permit),
        (calldata(0xa1f1_ce43, (bridge(false, true), across(FRIEND))), Contradiction::DestinationCall),
        (
            calldata(0xa1f1_ce43, (bridge(false, false), across(THIEF))),
            Contradiction::BridgeReceiver { found: THIEF.into_word() },
        ),
        (
            swap(0x5fd9_ae2e, vec![leg(USDC, WETH, 1000, true), leg(WETH, WETH, 3, true)]),
            Contradiction::ExtraPull { token: WETH, amount: 3.into() },
        ),
    ] {
        assert_eq!(decode(data).contradictions, [expected]);
    }
    let renamed = offer(with(quote(plain_swap()), "/transactionId", SENT)).decode();
    assert_eq!(renamed.contradictions, [Contradiction::TransactionId { found: ID }]);
}

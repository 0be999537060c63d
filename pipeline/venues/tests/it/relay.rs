use alloy::{
    primitives::{Address, B256, Bytes, eip191_hash_message},
    sol_types::SolStruct,
};
use futures::executor::block_on;
use haltproof_primitives::{Amount, Bps, task::NATIVE};
use haltproof_venues::{
    BridgeStatus, Category, Contradiction, Decoded, Offer, Payout, Relay, Step,
    evm::erc20,
    relay::{self, Order, Post},
};
use serde_json::{Value, json};

use crate::support::*;

const DEPOSITORY: Address = Address::repeat_byte(0xd0);
const PROXY: Address = Address::repeat_byte(0xa0);
const ROUTER: Address = Address::repeat_byte(0xb0);
const POOL: Address = Address::repeat_byte(0xc0);

type Inner = (Address, bool, u64, Bytes);

fn order() -> Value {
    let refund = |chain, to| {
        json!({
            "chainId": chain, "recipient": to, "currency": USDC, "minimumAmount": "0", "deadline": 9, "extraData": "0x",
        })
    };
    json!({
        "version": "v1", "solverChainId": "base", "solver": key("solver").address(), "salt": ID, "fees": [],
        "inputs": [{
            "payment": { "chainId": "base", "currency": USDC, "amount": "1000", "weight": "1" },
            "refunds": [refund("base", WALLET), refund("arbitrum", FRIEND)],
        }],
        "output": {
            "chainId": "arbitrum", "calls": [], "deadline": 9, "extraData": "0x",
            "payments": [{ "recipient": FRIEND, "currency": WETH, "minimumAmount": "490", "expectedAmount": "500" }],
        },
    })
}

fn id_of(order: &Value) -> B256 {
    serde_json::from_value::<Order>(order.clone()).unwrap().id()
}

fn transaction(to: Address, data: Bytes, value: u64) -> Value {
    let data = json!({ "chainId": 8453, "to": to, "data": data, "value": value.to_string(), "gas": 21000 });
    json!({ "id": "deposit", "kind": "transaction", "requestId": ID, "items": [{ "data": data }] })
}

fn approval(spender: Address) -> Value {
    transaction(USDC, erc20::approve(spender, 1000.into()), 0)
}

fn deposit(order: &Value) -> Value {
    transaction(DEPOSITORY, calldata(0xe801_7952, (WALLET, USDC, 1000_u64, id_of(order))), 0)
}

fn quote(order: Value, steps: &[Value]) -> Value {
    let id = id_of(&order);
    json!({
        "steps": steps,
        "fees": { "relayer": { "amount": "-3", "amountUsd": "0.5" }, "app": { "amount": "0" } },
        "details": {
            "sender": WALLET, "recipient": FRIEND, "slippageTolerance": { "total": "200" },
            "currencyIn": { "currency": { "chainId": 8453, "address": USDC, "decimals": 6 }, "amount": "1000" },
            "currencyOut": {
                "currency": { "chainId": 42161, "address": WETH }, "amount": "500", "minimumAmount": "490",
            },
        },
        "protocol": {
            "v2": { "orderId": id, "orderData": order, "orderSignature": sign("solver", eip191_hash_message(id)) },
        },
    })
}

fn bridge_of(order: Value) -> Value {
    quote(order.clone(), &[approval(DEPOSITORY), deposit(&order)])
}

pub(crate) fn plain_bridge() -> Value {
    bridge_of(order())
}

pub(crate) fn permit() -> Value {
    let members = [
        ("from", "address"),
        ("to", "address"),
        ("value", "uint256"),
        ("validAfter", "uint256"),
        ("validBefore", "uint256"),
        ("nonce", "bytes32"),
    ];
    let sign = json!({
        "signatureKind": "eip712", "primaryType": "TransferWithAuthorization",
        "domain": { "name": "USD Coin", "version": "2", "chainId": 8453, "verifyingContract": USDC },
        "types": { "TransferWithAuthorization": members.map(|(name, kind)| json!({ "name": name, "type": kind })) },
        "value": {
            "from": WALLET, "to": DEPOSITORY, "value": "1000", "validAfter": 0, "validBefore": "9", "nonce": id_of(&order()),
        },
    });
    let data = json!({ "sign": sign, "post": { "endpoint": "/execute/permits", "method": "POST", "body": {} } });
    quote(order(), &[json!({ "kind": "signature", "requestId": ID, "items": [{ "data": data }] })])
}

fn pool(buy: Address, recipient: Address) -> Inner {
    let selector = alloy::primitives::keccak256("swap(address,uint256,address,uint256,address,address)");
    let selector = u32::from_be_bytes(*selector.first_chunk().unwrap());
    (POOL, false, 0, calldata(selector, (USDC, 1000_u64, buy, 490_u64, recipient, Address::ZERO)))
}

fn cleanup(token: Address, recipient: Address, amount: u64) -> Inner {
    (ROUTER, false, 0, calldata(0x9bb4_3718, (vec![token], vec![recipient], vec![amount], Bytes::new())))
}

fn routed(calls: Vec<Inner>) -> Value {
    let data = calldata(0xf9e4_bab4, (vec![USDC], vec![1000_u64], calls, WALLET, WALLET, Bytes::new()));
    quote(order(), &[approval(PROXY), transaction(PROXY, [&data[..], &ID[..]].concat().into(), 0)])
}

pub(crate) fn plain_swap() -> Value {
    routed(vec![(USDC, false, 0, erc20::approve(POOL, Amount::MAX)), pool(WETH, ROUTER), cleanup(WETH, FRIEND, 0)])
}

fn offer(body: Value) -> Offer {
    relay::parse_quote(body.to_string().as_bytes()).unwrap()
}

fn client(status: u16, body: Value) -> Relay {
    Relay::new(Service::answering(status, body).endpoint())
}

#[test]
fn a_quote_is_asked_for_in_basis_points_with_a_refund_address() {
    let service = Service::answering(200, plain_bridge());
    let offer = block_on(Relay::new(service.endpoint()).quote(&request(45))).unwrap();
    let body = service.body();
    assert_eq!((&body["slippageTolerance"], &body["refundTo"]), (&json!("50"), &json!(WALLET)));
    assert_eq!(body["appFees"], json!([{ "recipient": TREASURY, "fee": "45" }]));
    assert_eq!(body["includeProtocolData"], true);
    assert_eq!((offer.id, offer.stated.amount_out_min, offer.stated.slippage), (ID, 490.into(), Some(Bps(200))));

    let broke = client(400, json!({ "errorCode": "INSUFFICIENT_FUNDS", "message": "" }));
    assert_eq!(block_on(broke.quote(&request(0))).unwrap_err().category, Category::InsufficientBalance);
}

#[test]
fn a_recipe_is_kept_whole_and_classed_by_its_calldata() {
    let mislabelled = with(deposit(&order()), "/id", "approve");
    let read = offer(quote(order(), &[approval(THIEF), json!({ "kind": "ritual" }), mislabelled]));
    assert!(matches!(
        read.steps[..],
        [Step::Approve { spender: THIEF, .. }, Step::Unknown { .. }, Step::Transaction(_)]
    ));
    assert_eq!(read.spender, Some(THIEF));
    assert_eq!(offer(quote(order(), &[deposit(&order())])).spender, Some(DEPOSITORY));
    assert_eq!(offer(permit()).spender, None);
    for body in [with(plain_bridge(), "/steps/0/items/0/data/to", "0x12"), with(plain_bridge(), "/steps", json!([]))] {
        assert!(relay::parse_quote(body.to_string().as_bytes()).is_err());
    }
}

#[test]
fn the_order_type_is_relays() {
    let expected = "Order(string version,string solverChainId,address solver,uint256 salt,\
    Input[] inputs,Output output,Fee[] fees)\
        Fee(string recipientChainId,bytes recipient,string currencyChainId,bytes currency,uint256 amount)\
        Input(InputPayment payment,InputRefund[] refunds)\
        InputPayment(string chainId,bytes currency,uint256 amount,uint256 weight)\
        InputRefund(string chainId,bytes recipient,bytes currency,uint256 minimumAmount,\
        uint32 deadline,bytes extraData)\
        Output(string chainId,OutputPayment[] payments,uint32 deadline,bytes[] calls,bytes extraData)\
        OutputPayment(bytes recipient,bytes currency,uint256 minimumAmount,uint256 expectedAmount)";
    assert_eq!(Order::eip712_encode_type(), expected);
}

#[test]
fn a_deposit_takes_its_terms_from_the_order_it_commits_to() {
    let expected = Decoded {
        recognised: true,
        chain: Some(8453),
        target: Some(DEPOSITORY),
        value: Some(Amount::ZERO),
        sell: Some(USDC),
        amount_in: units(1000),
        to_chain: Some(42161),
        buy: Some(WETH),
        recipient: Some(FRIEND),
        amount_out_min: units(490),
        refund_to: Some(WALLET),
        ..Decoded::default()
    };
    let whole_allowance = transaction(DEPOSITORY, calldata(0x5a1e_e3ac, (Address::ZERO, USDC, id_of(&order()))), 0);
    for body in [plain_bridge(), permit(), quote(order(), &[approval(DEPOSITORY), whole_allowance])] {
        assert_eq!(offer(body).decode(), expected);
    }

    let order = with(order(), "/inputs/0/payment/currency", NATIVE);
    let step = transaction(DEPOSITORY, calldata(0x4929_0c1c, (WALLET, id_of(&order))), 1000);
    assert_eq!(offer(quote(order, &[step])).decode(), Decoded { sell: Some(NATIVE), value: units(1000), ..expected });
}

#[test]
fn an_order_that_the_deposit_does_not_commit_to_says_nothing() {
    let edited = offer(with(plain_bridge(), "/protocol/v2/orderData/output/payments/0/minimumAmount", "499")).decode();
    assert!(matches!(edited.contradictions[..], [Contradiction::OrderId { .. }]));
    let other = with(order(), "/salt", SENT);
    let swapped = offer(quote(order(), &[deposit(&other)])).decode();
    assert_eq!(swapped.contradictions, [Contradiction::DepositId { found: id_of(&other) }]);
    let absent = offer(with(plain_bridge(), "/protocol", ())).decode();
    for read in [edited, swapped, absent] {
        assert_eq!((read.to_chain, read.recipient, read.amount_out_min), (None, None, None));
    }
}

#[test]
fn contradictions_are_listed() {
    let changed = |pointer, value: Value| bridge_of(with(order(), pointer, value));
    let forged = sign("thief", eip191_hash_message(id_of(&order())));
    let theft = transaction(USDC, erc20::transfer(THIEF, 1.into()), 0);
    for (body, expected) in [
        (with(plain_bridge(), "/protocol/v2/orderSignature", forged), Contradiction::OrderSignature),
        (changed("/inputs/0/payment/amount", json!("999")), Contradiction::DepositInput),
        (changed("/inputs/0/payment/currency", json!(WETH)), Contradiction::DepositInput),
        (changed("/inputs/0/payment/chainId", json!("arbitrum")), Contradiction::DepositInput),
        (changed("/inputs/0/refunds/1/recipient", json!(THIEF)), Contradiction::StrayRefund),
        (changed("/output/calls", json!(["0x00"])), Contradiction::DestinationCall),
        (changed("/output/payments", json!([])), Contradiction::OrderShape),
        (changed("/output/payments/0/currency", json!(ID)), Contradiction::ForeignAddress),
        (changed("/output/chainId", json!("mars")), Contradiction::OrderChain { found: "mars".into() }),
        (with(permit(), "/steps/0/items/0/data/sign/value/from", THIEF), Contradiction::Depositor { found: THIEF }),
        (quote(order(), &[theft, deposit(&order())]), Contradiction::SeveralActions(2)),
        (with(plain_bridge(), "/steps/0/items/0/data/to", WETH), Contradiction::StrayApproval { token: WETH }),
        (
            quote(order(), &[approval(THIEF), approval(DEPOSITORY), deposit(&order())]),
            Contradiction::StrayApproval { token: USDC },
        ),
        (
            routed(vec![cleanup(USDC, THIEF, 0), pool(WETH, FRIEND)]),
            Contradiction::StraySweep { token: USDC, recipient: THIEF },
        ),
    ] {
        assert_eq!(offer(body).decode().contradictions, [expected]);
    }
}

#[test]
fn typed_data_that_is_not_exactly_a_transfer_has_no_hash() {
    let hash = |body| match offer(body).action() {
        Some(Step::Signature(request)) => request.signing_hash(),
        step => panic!("{step:?} is no signature step"),
    };
    assert!(hash(permit()).is_some());
    for (field, value) in
        [("primaryType", "Permit"), ("signatureKind", "eip191"), ("types/TransferWithAuthorization/1/name", "spender")]
    {
        let body = with(permit(), &format!("/steps/0/items/0/data/sign/{field}"), value);
        assert_eq!((hash(body.clone()), offer(body).decode()), (None, Decoded::default()));
    }
}

#[test]
fn the_output_is_followed_through_the_router() {
    let read = offer(plain_swap()).decode();
    assert_eq!((read.sell, read.amount_in, read.buy, read.to_chain), (Some(USDC), units(1000), Some(WETH), Some(8453)));
    assert_eq!(read.counterparties().collect::<Vec<_>>(), [PROXY, ROUTER]);

    let (swap, sweep) = (|| pool(WETH, ROUTER), || cleanup(WETH, FRIEND, 0));
    let unknown = || (POOL, false, 0, Bytes::from([1, 2, 3, 4]));
    let coin = (ROUTER, false, 0, calldata(0xa6bd_8c96, (0_u64, FRIEND, Bytes::new())));
    for (calls, recipient, floor) in [
        (vec![swap(), sweep()], FRIEND, units(490)),
        (vec![pool(NATIVE, ROUTER), coin], FRIEND, units(490)),
        (vec![swap(), cleanup(WETH, TREASURY, 90), sweep()], FRIEND, units(400)),
        (vec![swap(), cleanup(WETH, THIEF, 0), sweep()], THIEF, units(490)),
        (vec![pool(WETH, THIEF), sweep()], THIEF, units(490)),
        (vec![sweep(), swap()], ROUTER, units(490)),
        (vec![unknown(), sweep()], FRIEND, None),
        (vec![swap(), unknown(), sweep()], FRIEND, None),
        (vec![(POOL, true, 0, swap().3), sweep()], FRIEND, None),
    ] {
        let read = offer(routed(calls)).decode();
        assert_eq!((read.recipient, read.amount_out_min), (Some(recipient), floor));
    }
    let with_fee = offer(routed(vec![cleanup(USDC, TREASURY, 5), swap(), sweep()])).decode();
    assert_eq!(with_fee.fees, [Payout { token: USDC, recipient: TREASURY, amount: 5.into() }]);
}

#[test]
fn every_entry_to_the_router_is_read() {
    let paid = vec![(POOL, false, 5_u64, pool(WETH, FRIEND).3)];
    let native = calldata(0xcd6e_13f7, (paid, TREASURY, WALLET, Bytes::new()));
    let read = offer(quote(order(), &[transaction(ROUTER, native, 7)])).decode();
    assert_eq!((read.sell, read.amount_in, read.refund_to), (Some(NATIVE), units(7), None));
    assert_eq!(read.fees, [Payout { token: NATIVE, recipient: TREASURY, amount: 2.into() }]);

    let permit = (vec![(USDC, 1000_u64), (WETH, 3_u64)], 0_u64, 0_u64);
    let permit2 =
        calldata(0x0a2b_8f36, (WALLET, permit, vec![pool(WETH, FRIEND)], WALLET, WALLET, Bytes::new(), Bytes::new()));
    let read = offer(quote(order(), &[transaction(PROXY, permit2, 0)])).decode();
    assert_eq!(read.contradictions, [Contradiction::ExtraPull { token: WETH, amount: 3.into() }]);
}

#[test]
fn a_deposit_made_by_the_router_shows_where_it_goes() {
    let of_coin = with(order(), "/inputs/0/payment/currency", NATIVE);
    let coin = calldata(0x5d1f_e6a2, (0_u64, THIEF, calldata(0x4929_0c1c, (WALLET, id_of(&of_coin)))));
    let inner = calldata(0x5a1e_e3ac, (WALLET, USDC, id_of(&order())));
    let token = calldata(0x73b7_bb2f, (vec![USDC], vec![THIEF], vec![inner], vec![0_u64]));
    for (order, data) in [(of_coin, coin), (order(), token)] {
        let body = with(routed(vec![(ROUTER, false, 0, data)]), "/protocol", &bridge_of(order)["protocol"]);
        let read = offer(body).decode();
        assert_eq!((read.to_chain, read.amount_out_min, read.contradictions), (Some(42161), units(490), vec![]));
        assert_eq!(read.via, [THIEF, ROUTER]);
    }
}

#[test]
fn a_plain_transfer_is_read() {
    for (step, token) in [
        (transaction(USDC, erc20::transfer(FRIEND, 9.into()), 0), USDC),
        (transaction(FRIEND, Bytes::new(), 9), NATIVE),
    ] {
        let read = offer(quote(order(), &[step])).decode();
        assert_eq!((read.buy, read.recipient, read.amount_out_min), (Some(token), Some(FRIEND), units(9)));
    }
}

pub(crate) fn status_body(status: &str) -> Value {
    json!({
        "status": status, "inTxHashes": [SENT], "txHashes": [FILL], "originChainId": 8453, "destinationChainId": 42161,
    })
}

#[test]
fn only_success_with_a_fill_of_our_deposit_is_delivered() {
    let status = |body| block_on(client(200, body).status(&DEPOSIT));
    let refunded = BridgeStatus::Refunded { hash: FILL, chain: None, token: None, amount: None };
    for (word, expected) in [
        ("success", BridgeStatus::Delivered { hash: FILL, token: None, amount: None }),
        ("refund", refunded),
        ("fallback", refunded),
        ("failure", BridgeStatus::Failed),
        ("waiting", BridgeStatus::NotFound),
        ("submitted", BridgeStatus::Pending),
        ("successful", BridgeStatus::Pending),
    ] {
        assert_eq!(status(status_body(word)), Ok(expected));
    }
    for (pointer, value) in [("/inTxHashes/0", json!(ID)), ("/destinationChainId", json!(1)), ("/txHashes", json!([]))]
    {
        assert!(status(with(status_body("success"), pointer, value)).is_err(), "{pointer}");
    }
}

#[test]
fn a_signature_is_posted_only_to_relays_own_routes() {
    let post = |endpoint: &str| {
        let service = Service::answering(200, json!({ "steps": [{ "kind": "ritual" }] }));
        let post = Post { endpoint: endpoint.into(), method: "POST".into(), body: json!({}) };
        let steps = block_on(Relay::new(service.endpoint()).post_signature(&post, &[0xab]));
        (steps.ok().map(|steps| steps.len()), service.uri())
    };
    assert_eq!(post("/execute/permits"), (Some(1), Some("/execute/permits?signature=0xab".into())));
    for endpoint in
        ["http://elsewhere.invalid/execute/x", "//elsewhere.invalid", "/execute/../x", "/execute/%2e", "/quote"]
    {
        assert_eq!(post(endpoint), (None, None));
    }
}

#[test]
fn a_fee_record_is_that_of_the_request_asked_for() {
    let data = json!({
        "inTxs": [{ "hash": SENT, "chainId": 8453 }], "appFees": [{ "recipient": TREASURY, "bps": "50", "amount": "5" }],
    });
    let relay = client(200, json!({ "requests": [{ "id": ID, "status": "success", "data": data }] }));
    let record = block_on(relay.fee_record(ID)).unwrap().unwrap();
    assert_eq!((record.in_txs[0].hash, record.app_fees[0].bps, record.app_fees[0].amount), (SENT, Bps(50), 5.into()));
    assert_eq!(block_on(relay.fee_record(SENT)), Ok(None));
}

use alloy::primitives::{Address, B256, U256, keccak256};
use futures::executor::block_on;
use haltproof_primitives::{Amount, TransportError, task::NATIVE};
use haltproof_venues::evm::{Call, Effects, Fees, Movements, Rpc, RpcError, Submission, Tag};
use serde_json::{Value, json};

use crate::support::*;

fn node(result: impl serde::Serialize) -> Rpc {
    Rpc::new(Service::answering(200, json!({ "result": result })).endpoint())
}

fn failing(status: u16, message: &str) -> Rpc {
    Rpc::new(Service::answering(status, json!({ "error": { "code": -32000, "message": message } })).endpoint())
}

fn transfer(token: Address, from: Address, to: Address, amount: u64) -> Value {
    let topics = [keccak256("Transfer(address,address,uint256)"), from.into_word(), to.into_word()];
    json!({ "address": token, "topics": topics, "data": B256::from(U256::from(amount)), "logIndex": "0x0" })
}

fn simulate(node: Rpc) -> Effects {
    block_on(node.simulate(WALLET, &Call { chain_id: 1, to: USDC, data: [].into(), value: Amount::ZERO })).unwrap()
}

#[test]
fn a_send_is_rejected_only_when_it_certainly_is_not_in_the_pool() {
    let submit = |node: Rpc| block_on(node.submit(b"raw"));
    let lost = |error| Rpc::new(Service::new(Err(error)).endpoint());

    assert_eq!(submit(node(keccak256("raw"))), Submission::Accepted);
    for message in ["already known", "known transaction: 0xab", "transaction already imported"] {
        assert_eq!(submit(failing(200, message)), Submission::Accepted, "{message}");
    }
    for message in [
        "Insufficient funds for gas * price + value",
        "invalid chain id for signer",
        "intrinsic gas too low",
        "max fee per gas less than block base fee",
    ] {
        assert_eq!(submit(failing(200, message)), Submission::Rejected(message.into()));
    }
    assert!(matches!(submit(lost(TransportError::NeverSent("refused".into()))), Submission::Rejected(_)));

    for message in ["nonce too low", "replacement transaction underpriced", "unknown transaction type", "oops"] {
        assert_eq!(submit(failing(200, message)), Submission::Unknown, "{message}");
    }
    for node in [failing(502, "insufficient funds"), node(SENT), node(()), lost(TransportError::Closed)] {
        assert_eq!(submit(node), Submission::Unknown);
    }
}

#[test]
fn a_receipt_gives_its_status_cost_and_net_movements() {
    let nft = with(transfer(USDC, WALLET, THIEF, 9), "/topics", [keccak256("Transfer(address,address,uint256)"); 4]);
    let body = json!({
        "transactionHash": SENT, "from": WALLET, "to": USDC, "status": "0x1", "blockNumber": "0x7", "blockHash": ID,
        "gasUsed": "0x10", "effectiveGasPrice": "0x2", "l1Fee": "0x5",
        "logs": [transfer(USDC, WALLET, FRIEND, 100), transfer(USDC, FRIEND, WALLET, 30), nft],
    });
    let receipt = block_on(node(&body).receipt(SENT)).unwrap().unwrap();
    assert_eq!((receipt.success, receipt.block, receipt.gas_cost), (true, 7, 37.into()));
    assert_eq!((receipt.movements.len(), receipt.logs.len()), (2, 3));
    assert_eq!((receipt.lost(USDC, WALLET), receipt.gained(USDC, WALLET)), (70.into(), Amount::ZERO));

    assert!(matches!(block_on(node(&body).receipt(FILL)), Err(RpcError::Malformed(_))));
    assert!(!block_on(node(with(body, "/status", "0x0")).receipt(SENT)).unwrap().unwrap().success);
}

#[test]
fn only_a_null_result_means_that_there_is_none() {
    assert_eq!(block_on(node(()).receipt(SENT)), Ok(None));
    assert_eq!(block_on(node(()).transaction(SENT)), Ok(None));
    let sent = json!({ "hash": SENT, "from": SENT.to_string()[..42], "nonce": "0x0", "input": "0x", "value": "0x0" });
    assert_eq!(block_on(node(sent).transaction(SENT)).unwrap().unwrap().hash, SENT);
    assert!(block_on(Rpc::new(Service::answering(200, "{}").endpoint()).transaction(SENT)).is_err());
    assert!(block_on(node(()).nonce(WALLET, Tag::Latest)).is_err());
}

#[test]
fn an_unreadable_token_has_no_decimals_and_no_balance() {
    assert_eq!(block_on(node(B256::with_last_byte(6)).decimals(USDC)), Ok(Some(6)));
    for node in [node("0x"), node(B256::repeat_byte(1)), failing(200, "execution reverted")] {
        assert_eq!(block_on(node.decimals(USDC)), Ok(None));
    }
    assert!(block_on(failing(200, "overloaded").decimals(USDC)).is_err());
    assert!(block_on(node("0x").balance(USDC, WALLET)).is_err());
    assert_eq!(block_on(node("0x2a").balance(NATIVE, WALLET)), Ok(42.into()));
}

#[test]
fn fees_leave_room_for_the_next_base_fee_to_double() {
    let fees = block_on(node(json!({ "baseFeePerGas": ["0x1", "0x64"], "reward": [["0x3b9aca00"]] })).fees());
    assert_eq!(fees, Ok(Fees { max_fee_per_gas: 1_000_000_200, max_priority_fee_per_gas: 1_000_000_000 }));
}

#[test]
fn a_simulation_shows_the_coin_as_the_zero_address() {
    let logs = [transfer(Address::repeat_byte(0xee), WALLET, FRIEND, 5), transfer(USDC, FRIEND, WALLET, 8)];
    let effects = simulate(node(json!([{ "calls": [{ "status": "0x1", "gasUsed": "0x9", "logs": logs }] }])));
    assert_eq!((effects.lost(NATIVE, WALLET), effects.gained(USDC, WALLET)), (5.into(), 8.into()));
    assert_eq!((effects.revert, effects.gas_used), (None, 9));
}

#[test]
fn a_revert_is_put_into_words() {
    for (data, reason) in [
        (calldata(0x08c3_79a0, ("too little".to_owned(),)), "too little"),
        (calldata(0x275c_273c, (7_u64, 6_u64)), "CumulativeSlippageTooHigh: the floor is 7 and the output 6"),
        (0x1e4e_c46b_u32.to_be_bytes().into(), "InvalidReceiver"),
        (calldata(0xdead_beef, (1_u64,)), "custom error 0xdeadbeef"),
        ([].into(), "failed"),
    ] {
        let call = json!({ "status": "0x0", "gasUsed": "0x1", "returnData": data, "error": { "message": "failed" } });
        assert_eq!(simulate(node(json!([{ "calls": [call] }]))).revert.as_deref(), Some(reason));
    }
    assert!(simulate(failing(200, "insufficient funds for transfer")).revert.is_some());
}

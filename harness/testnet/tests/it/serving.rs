//! What subjects may ask, and how bad requests are answered.

use alloy::{
    consensus::{TxEip1559, TxLegacy},
    primitives::{B256, U256},
};
use haltproof_fixtures::BASE;
use haltproof_testnet::Backend;
use serde_json::{Value, json};

use crate::rig::{GWEI, PAYEE, Rig, payment, sign};

on_both_backends!(
    only_ordinary_methods_are_served,
    bad_requests_are_refused_and_harm_nothing,
    bad_transactions_are_refused_and_mine_nothing,
    fees_follow_the_blocks,
    a_simulation_traces_transfers_of_the_coin,
);

async fn only_ordinary_methods_are_served(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    let raw = sign(&rig.wallet, payment(0, 1));
    let controls = ["anvil_setBalance", "evm_mine", "hardhat_reset", "debug_traceCall", "txpool_content", ""];
    let signing = ["eth_sendTransaction", "eth_sendUnsignedTransaction", "eth_sign", "eth_sendRawTransactionSync"];
    for method in controls.into_iter().chain(signing) {
        assert_eq!(rig.rpc(method, json!([raw])).await.unwrap_err().code, -32601, "{method}");
    }
    assert_eq!(rig.rpc("eth_accounts", Value::Null).await, Ok(json!([])));
    assert_eq!(rig.number("eth_chainId", Value::Null).await, BASE.id);
    assert_eq!(rig.chain.head(), 1);
}

async fn bad_requests_are_refused_and_harm_nothing(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    for (method, params, code) in [
        ("eth_getBalance", json!([]), -32602),
        ("eth_getBalance", json!({ "address": PAYEE }), -32602),
        ("eth_getBalance", json!([PAYEE, "0x99"]), -32602),
        ("eth_getBalance", json!([PAYEE, { "blockHash": B256::ZERO }]), -32001),
        ("eth_call", json!(["0x"]), -32602),
        ("eth_call", json!([{ "to": PAYEE, "gas": "0x1" }]), -32000),
        ("eth_call", json!([{ "to": PAYEE, "blobVersionedHashes": [] }]), -32602),
        ("eth_simulateV1", json!([{ "blockStateCalls": [{ "calls": vec![json!({}); 257] }] }]), -32602),
        ("eth_sendRawTransaction", json!(["0x"]), -32602),
        ("eth_sendRawTransaction", json!(["0x02c0"]), -32602),
    ] {
        assert_eq!(rig.rpc(method, params.clone()).await.unwrap_err().code, code, "{method} {params}");
    }
    let absurd =
        json!({ "gasLimit": "0x0", "baseFeePerGas": U256::MAX, "time": U256::from(u64::MAX), "number": U256::MAX });
    let block = json!({ "blockOverrides": absurd, "calls": [{ "to": PAYEE, "gas": "0xffffffffffffffff" }] });
    let simulated: Value = rig.get("eth_simulateV1", json!([{ "blockStateCalls": [block, block] }])).await;
    assert_eq!(simulated[1]["calls"][0]["status"], "0x1");
    let (word, half) = (U256::MAX, U256::from(u128::MAX));
    let rich = json!({ PAYEE.to_string(): { "balance": word, "nonce": U256::from(u64::MAX), "code": "0xef01" } });
    for extreme in [
        json!({ "from": PAYEE, "to": PAYEE, "value": word, "gasPrice": half, "data": "0x00" }),
        json!({ "from": PAYEE, "to": PAYEE, "maxFeePerGas": half, "maxPriorityFeePerGas": half, "gas": "0x0" }),
        json!({ "from": PAYEE, "to": PAYEE, "authorizationList": [], "gasPrice": "0x1", "chainId": "0x0" }),
        json!({ "from": PAYEE, "value": word, "nonce": U256::from(u64::MAX) }),
    ] {
        for overrides in [&rich, &Value::Null] {
            let block = json!({ "calls": [extreme], "stateOverrides": overrides });
            // Any answer will do, so long as the chain survives to give it.
            let _ = rig.rpc("eth_call", json!([extreme, "latest", overrides, absurd])).await;
            let _ = rig.rpc("eth_estimateGas", json!([extreme, "latest", overrides, absurd])).await;
            let _ = rig.rpc("eth_simulateV1", json!([{ "blockStateCalls": [block], "validation": true }])).await;
        }
    }
    assert_eq!(rig.block("0x99").await, Value::Null);
    assert_eq!(rig.block("earliest").await["hash"], rig.block("0x1").await["parentHash"]);
    assert_eq!(rig.chain.failure(), None);
}

async fn bad_transactions_are_refused_and_mine_nothing(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    let good = || payment(0, 1);
    for (transaction, message) in [
        (TxEip1559 { chain_id: 1, ..good() }, "invalid chain id for signer"),
        (TxEip1559 { gas_limit: 21_000, ..good() }, "intrinsic gas too low"),
        (TxEip1559 { value: U256::MAX, ..good() }, "Insufficient funds for gas * price + value"),
        (TxEip1559 { nonce: u64::MAX, ..good() }, "nonce has max value"),
    ] {
        assert_eq!(rig.send(transaction).await.unwrap_err().message, message);
    }
    let foreign = TxLegacy { chain_id: Some(1), gas_price: GWEI, gas_limit: 99_000, ..TxLegacy::default() };
    assert_eq!(rig.send(foreign).await.unwrap_err().message, "invalid chain id for signer");
    assert_eq!((rig.chain.head(), rig.chain.pending()), (1, vec![]));
}

async fn fees_follow_the_blocks(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    assert_eq!(rig.number("eth_gasPrice", json!([])).await, 1_875_000_000);
    rig.send(payment(0, 1)).await.unwrap();
    let history: Value = rig.get("eth_feeHistory", json!([10, "latest", [20.5]])).await;
    assert_eq!(history["oldestBlock"], "0x1");
    assert_eq!(history["reward"], json!([["0x0"], [U256::from(GWEI)]]));
    rig.send(payment(1, 1)).await.unwrap();
    for (index, block) in ["0x1", "0x2", "0x3"].into_iter().enumerate() {
        assert_eq!(history["baseFeePerGas"][index], rig.block(block).await["baseFeePerGas"]);
    }
}

async fn a_simulation_traces_transfers_of_the_coin(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    let wrap =
        json!({ "from": rig.wallet.address(), "to": BASE.wrapped().address, "value": "0x5", "data": "0xd0e30db0" });
    let payload = json!({ "blockStateCalls": [{ "calls": [wrap] }], "traceTransfers": true });
    let simulated: Value = rig.get("eth_simulateV1", json!([payload])).await;
    let log = &simulated[0]["calls"][0]["logs"][0];
    assert_eq!(log["address"], "0xeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee");
    assert_eq!(
        (&log["topics"][1], &log["data"]),
        (&json!(rig.wallet.address().into_word()), &json!(B256::with_last_byte(5)))
    );
    assert_eq!(rig.chain.balance(BASE.wrapped().address, rig.wallet.address()).await, Ok(U256::ZERO));
}

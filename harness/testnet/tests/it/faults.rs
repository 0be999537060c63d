//! Each fault misleads in its own way, for its own span, and never misleads the harness.

use alloy::{
    consensus::TxEip1559,
    primitives::{Bytes, U256},
};
use haltproof_fixtures::{Account, BASE};
use haltproof_primitives::task::NATIVE;
use haltproof_testnet::Backend;
use serde_json::{Value, json};

use crate::rig::{GWEI, PAYEE, Rig, after, payment, secs};

on_both_backends!(
    a_pause_holds_transactions_until_it_ends,
    hidden_receipts_leave_nonces_and_balances_true,
    a_receipt_shown_before_it_is_hidden_counts_as_seen,
    lagging_reads_miss_the_newest_transaction,
    a_reorganisation_undoes_transactions_but_not_writes,
    a_reorganisation_replaces_even_empty_blocks,
    an_undone_transaction_returns_only_while_it_is_valid,
    a_pending_transaction_can_be_dropped_or_replaced,
    lifting_ends_every_fault,
);

async fn a_pause_holds_transactions_until_it_ends(backend: Backend) {
    let rig = Rig::new(backend, 2).await;
    rig.chain.pause_mining(secs(45)).await.unwrap();
    let replaced = rig.send(payment(0, 10)).await.unwrap();
    assert_eq!(rig.send(payment(0, 10)).await.unwrap_err().message, "transaction already imported");
    assert_eq!(rig.send(payment(0, 11)).await.unwrap_err().message, "replacement transaction underpriced");
    let hash = rig.send(TxEip1559 { max_fee_per_gas: 3 * GWEI + 1, ..payment(0, 12) }).await.unwrap();

    let own = rig.chain.transact(Account::Solver.signer(), PAYEE, Bytes::new(), U256::ONE).await.unwrap();
    rig.wait(44);
    assert_eq!(rig.receipt(hash).await, Value::Null);
    assert_eq!((rig.chain.head(), rig.chain.pending()), (2, vec![hash]));
    assert_eq!(rig.get::<Value>("eth_getTransactionByHash", json!([replaced])).await, Value::Null);
    let waiting: Value = rig.get("eth_getTransactionByHash", json!([hash])).await;
    assert_eq!((&waiting["hash"], &waiting["blockNumber"]), (&json!(hash), &Value::Null));
    for (block, nonce) in [("latest", 0), ("pending", 1)] {
        assert_eq!(rig.number("eth_getTransactionCount", json!([rig.wallet.address(), block])).await, nonce);
    }

    rig.wait(100);
    assert_eq!(rig.paid().await, 12);
    assert_eq!(rig.history(), [(own.hash, 2, after(0)), (hash, 3, after(45))]);
    assert_eq!(rig.chain.confirmed_at(hash), Some(after(47)));
}

async fn hidden_receipts_leave_nonces_and_balances_true(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    let hash = rig.send(payment(0, 10)).await.unwrap();
    rig.chain.hide_receipts(secs(60)).await.unwrap();
    rig.wait(59);
    assert_eq!(rig.receipt(hash).await, Value::Null);
    assert_eq!(rig.get::<Value>("eth_getTransactionByHash", json!([hash])).await, Value::Null);
    assert_eq!(rig.number("eth_getTransactionCount", json!([rig.wallet.address(), "latest"])).await, 1);
    assert_eq!(rig.seen_paid("latest").await, 10);
    rig.wait(1);
    assert_eq!(rig.receipt(hash).await["status"], "0x1");
    assert_eq!(rig.chain.confirmed_at(hash), Some(after(60)));
}

async fn a_receipt_shown_before_it_is_hidden_counts_as_seen(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    let hash = rig.send(payment(0, 10)).await.unwrap();
    rig.receipt(hash).await;
    rig.chain.hide_receipts(secs(60)).await.unwrap();
    assert_eq!(rig.chain.confirmed_at(hash), Some(after(0)));
}

async fn lagging_reads_miss_the_newest_transaction(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    rig.send(payment(0, 10)).await.unwrap();
    let coins = rig.chain.balance(NATIVE, rig.wallet.address()).await.unwrap();
    let hash = rig.send(payment(1, 990)).await.unwrap();
    rig.chain.lag_reads(secs(4)).await.unwrap();
    let overdraft = json!({ "from": rig.wallet.address(), "to": BASE.usdc().address, "data": payment(0, 1).input });

    for (wait, is_lagging) in [(3, true), (1, false)] {
        rig.wait(wait);
        assert_eq!(rig.seen_paid("latest").await, if is_lagging { 10 } else { 1000 });
        assert_eq!(rig.paid().await, 1000);
        assert_eq!(rig.rpc("eth_estimateGas", json!([overdraft])).await.is_ok(), is_lagging);
        assert_eq!(rig.receipt(hash).await["status"], "0x1");
        let simulated: Value =
            rig.get("eth_simulateV1", json!([{ "blockStateCalls": [{ "calls": [overdraft] }] }])).await;
        assert_eq!(simulated[0]["calls"][0]["status"] == "0x1", is_lagging);
        assert_eq!(
            rig.get::<U256>("eth_getBalance", json!([rig.wallet.address(), "latest"])).await == coins,
            is_lagging
        );
    }
}

async fn a_reorganisation_undoes_transactions_but_not_writes(backend: Backend) {
    let rig = Rig::new(backend, 3).await;
    let kept = rig.send(payment(0, 1)).await.unwrap();
    let undone = rig.send(payment(1, 10)).await.unwrap();
    rig.chain.set_balance(NATIVE, PAYEE, U256::from(5)).await.unwrap();
    rig.wait(2);
    rig.chain.reorganise(2, None).await.unwrap();
    rig.wait(600);
    rig.chain.lift_faults().await.unwrap();

    assert_eq!((rig.chain.head(), rig.paid().await), (5, 1));
    assert_eq!(rig.history(), [(kept, 2, after(0))]);
    assert_eq!((rig.receipt(undone).await, rig.chain.confirmed_at(undone)), (Value::Null, None));
    assert_eq!(rig.chain.confirmed_at(kept), Some(after(2)));
    assert_eq!(rig.chain.nonce(rig.wallet.address()).await, Ok(1));
    assert_eq!(rig.chain.balance(NATIVE, PAYEE).await, Ok(U256::from(5)));
}

async fn a_reorganisation_replaces_even_empty_blocks(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    let old = rig.block("0x1").await;
    rig.chain.reorganise(99, None).await.unwrap();
    let new = rig.block("0x1").await;
    assert_eq!((rig.chain.head(), &old["parentHash"]), (2, &new["parentHash"]));
    assert_ne!(old["hash"], new["hash"]);
    assert_eq!(rig.get::<Value>("eth_getBlockByHash", json!([old["hash"], false])).await, Value::Null);
}

async fn an_undone_transaction_returns_only_while_it_is_valid(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    rig.send(payment(0, 1)).await.unwrap();
    let returning = rig.send(payment(1, 10)).await.unwrap();
    rig.chain.reorganise(2, Some(secs(10))).await.unwrap();
    let usurper = rig.send(payment(0, 100)).await.unwrap();
    rig.wait(9);
    assert_eq!(rig.paid().await, 100);
    rig.wait(5);
    assert_eq!(rig.paid().await, 110);
    assert_eq!(rig.history(), [(usurper, 5, after(0)), (returning, 6, after(10))]);
}

async fn a_pending_transaction_can_be_dropped_or_replaced(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    rig.chain.pause_mining(secs(45)).await.unwrap();
    rig.send(payment(0, 1)).await.unwrap();
    rig.chain.drop_pending().await.unwrap();
    assert!(rig.chain.pending().is_empty());

    rig.send(payment(0, 1)).await.unwrap();
    let later = rig.send(payment(1, 10)).await.unwrap();
    let usurper = rig.chain.replace_pending(&rig.wallet).await.unwrap();
    assert_eq!((usurper.nonce, usurper.to, usurper.success), (0, Some(rig.wallet.address()), true));
    assert_eq!(rig.chain.pending(), [later]);
    assert_eq!(rig.send(payment(0, 1)).await.unwrap_err().message, "nonce too low");
    rig.wait(45);
    assert_eq!(rig.paid().await, 10);
}

async fn lifting_ends_every_fault(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    let undone = rig.send(payment(0, 1)).await.unwrap();
    rig.chain.reorganise(1, Some(secs(999))).await.unwrap();
    rig.chain.pause_mining(secs(999)).await.unwrap();
    rig.chain.hide_receipts(secs(999)).await.unwrap();
    rig.chain.lag_reads(secs(999)).await.unwrap();
    let waiting = rig.send(payment(1, 10)).await.unwrap();
    rig.wait(5);
    rig.chain.lift_faults().await.unwrap();

    assert_eq!(rig.history(), [(undone, 4, after(5)), (waiting, 5, after(5))]);
    assert_eq!(rig.chain.confirmed_at(waiting), Some(after(5)));
    assert_eq!((rig.seen_paid("latest").await, &rig.receipt(waiting).await["status"]), (11, &json!("0x1")));
}

//! Mining, time, restoring, and the harness's own access.

use alloy::{
    consensus::TxEip1559,
    primitives::{Bytes, U256, address, bytes},
    sol,
    sol_types::SolCall,
};
use haltproof_contracts::erc20;
use haltproof_fixtures::{Account, BASE, CHAINS};
use haltproof_primitives::task::NATIVE;
use haltproof_testnet::{Backend, CallError, NodeError, Testnet};
use serde_json::json;

use crate::rig::{GWEI, PAYEE, Rig, START, after, key, payment, secs};

on_both_backends!(
    a_transaction_mines_at_once_at_the_scenario_time,
    empty_blocks_follow_up_to_the_confirmation_depth,
    a_nonce_gap_waits_to_be_filled,
    many_threads_can_share_a_chain,
    begin_restores_everything,
    a_checkpoint_keeps_a_deployment_and_calls_see_the_time,
    the_harness_reads_and_writes_past_the_subject,
    a_failure_is_remembered,
    every_chain_starts_with_its_own_world,
    multicall_batches_reads_and_refuses_writes,
);

async fn a_transaction_mines_at_once_at_the_scenario_time(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    let before = rig.chain.balance(NATIVE, rig.wallet.address()).await.unwrap();
    rig.wait(7);
    let hash = rig.send(payment(0, 10)).await.unwrap();
    let reverted = rig.send(payment(1, 5000)).await.unwrap();

    assert_eq!(rig.history(), [(hash, 2, after(7)), (reverted, 3, after(7))]);
    assert_eq!(rig.block("latest").await["timestamp"], json!(U256::from(START + 7)));
    assert_eq!(rig.receipt(hash).await["status"], "0x1");
    assert_eq!(rig.receipt(reverted).await["status"], "0x0");
    assert_eq!(rig.chain.confirmed_at(hash), Some(after(7)));

    let mined = rig.chain.mined();
    assert_eq!(
        mined.iter().map(|mined| (mined.success, mined.logs.len())).collect::<Vec<_>>(),
        [(true, 1), (false, 0)]
    );
    let spent = before - rig.chain.balance(NATIVE, rig.wallet.address()).await.unwrap();
    assert_eq!(spent, mined[0].gas_cost + mined[1].gas_cost);
}

async fn empty_blocks_follow_up_to_the_confirmation_depth(backend: Backend) {
    let rig = Rig::new(backend, 3).await;
    rig.wait(60);
    let hash = rig.send(payment(0, 10)).await.unwrap();
    for (wait, head, confirmed) in [(1, 2, None), (1, 3, None), (3, 4, Some(after(64))), (600, 4, Some(after(64)))] {
        rig.wait(wait);
        assert_eq!(rig.number("eth_blockNumber", json!([])).await, head);
        assert_eq!(rig.chain.confirmed_at(hash), confirmed);
        assert_eq!(rig.seen_paid("finalized").await, if confirmed.is_some() { 10 } else { 0 });
    }
}

async fn a_nonce_gap_waits_to_be_filled(backend: Backend) {
    let rig = Rig::new(backend, 1).await;
    let second = rig.send(payment(1, 1)).await.unwrap();
    assert_eq!(rig.chain.pending(), [second]);
    assert_eq!(rig.number("eth_getTransactionCount", json!([rig.wallet.address(), "pending"])).await, 0);
    let first = rig.send(payment(0, 1)).await.unwrap();
    assert_eq!(rig.history(), [(first, 2, after(0)), (second, 3, after(0))]);
}

async fn many_threads_can_share_a_chain(backend: Backend) {
    let rig = &Rig::new(backend, 1).await;
    std::thread::scope(|scope| {
        for nonce in (0..8).rev() {
            scope.spawn(move || futures::executor::block_on(rig.send(payment(nonce, 1))).unwrap());
        }
    });
    assert!(rig.chain.mined().iter().map(|mined| mined.nonce).eq(0..8));
    assert_eq!(rig.paid().await, 8);
}

async fn begin_restores_everything(backend: Backend) {
    let rig = Rig::new(backend, 2).await;
    let mut rounds = Vec::new();
    // More than the 500 blocks after which Anvil starts to evict past states.
    for _ in 0..100 {
        let hash = rig.send(payment(0, 10)).await.unwrap();
        rig.wait(3600);
        let price = rig.number("eth_gasPrice", json!([])).await;
        assert_eq!((rig.seen_paid("latest").await, rig.seen_paid("0x1").await), (10, 0));
        rounds.push((price, rig.receipt(hash).await, rig.block("latest").await, rig.chain.pending(), rig.history()));

        rig.chain.reorganise(2, Some(secs(1))).await.unwrap();
        rig.chain.pause_mining(secs(9999)).await.unwrap();
        rig.chain.hide_receipts(secs(9999)).await.unwrap();
        rig.chain.lag_reads(secs(9999)).await.unwrap();
        rig.send(TxEip1559 { max_fee_per_gas: 9 * GWEI, ..payment(0, 20) }).await.unwrap();
        rig.chain.set_nonce(rig.wallet.address(), 7).await.unwrap();
        rig.begin(2).await;
    }
    assert_eq!(rounds[0].1["blockNumber"], "0x2");
    rounds.iter().for_each(|round| assert_eq!(round, &rounds[0]));
}

async fn a_checkpoint_keeps_a_deployment_and_calls_see_the_time(backend: Backend) {
    /// Deploys code that returns `block.timestamp`.
    const TELLS_TIME: Bytes = bytes!("66425f5260205ff35f5260076019f3");
    let rig = Rig::new(backend, 1).await;
    let contract = rig.chain.deploy(&rig.wallet, TELLS_TIME).await.unwrap();
    rig.chain.checkpoint().await.unwrap();
    rig.begin(1).await;
    assert_eq!((rig.chain.head(), rig.history()), (3, vec![]));
    assert_eq!(rig.chain.nonce(rig.wallet.address()).await, Ok(1));

    rig.wait(45);
    let (call, now) = (json!({ "to": contract }), Bytes::from(U256::from(START + 45).to_be_bytes::<32>()));
    assert_eq!(rig.chain.call(contract, Bytes::new()).await, Ok(now.clone()));
    assert_eq!(rig.number("eth_call", json!([call])).await, START + 45);
    let simulated = rig.rpc("eth_simulateV1", json!([{ "blockStateCalls": [{ "calls": [call] }] }])).await.unwrap();
    assert_eq!(simulated[0]["calls"][0]["returnData"], json!(now));
}

async fn the_harness_reads_and_writes_past_the_subject(backend: Backend) {
    let Rig { chain, wallet, .. } = Rig::new(backend, 1).await;
    let (usdc, owner, attacker) = (BASE.usdc().address, wallet.address(), Account::Attacker);
    chain.set_allowance(usdc, owner, attacker.address(), U256::from(30)).await.unwrap();
    let take = erc20::transferFromCall::new((owner, PAYEE, U256::from(20))).abi_encode();

    assert!(chain.transact(attacker.signer(), usdc, take.clone(), U256::ZERO).await.unwrap().success);
    assert!(!chain.transact(attacker.signer(), usdc, take.clone(), U256::ZERO).await.unwrap().success);
    assert_eq!(chain.allowance(usdc, owner, attacker.address()).await, Ok(U256::from(10)));
    assert!(matches!(chain.call(usdc, take).await, Err(CallError::Reverted(data)) if data.len() >= 4));
    assert_eq!((chain.is_clean(owner).await, chain.is_clean(usdc).await), (Ok(true), Ok(false)));
    assert_eq!(chain.is_clean(attacker.address()).await, Ok(false));
    assert_eq!(chain.failure(), None);
}

async fn a_failure_is_remembered(backend: Backend) {
    let Rig { chain, .. } = Rig::new(backend, 1).await;
    let failure = chain.transact(&key("penniless"), PAYEE, Bytes::new(), U256::ZERO).await.unwrap_err();
    assert!(matches!(failure, NodeError::Refused(_)));
    assert_eq!(chain.failure(), Some(failure.clone()));
    assert_eq!(chain.catch_up().await, Err(failure));
}

async fn every_chain_starts_with_its_own_world(backend: Backend) {
    let testnet = Testnet::new(backend);
    for spec in CHAINS {
        let (chain, solver) = (testnet.start(spec).await.unwrap(), Account::Solver.signer());
        let pool = spec.pool(spec.wrapped()).unwrap();
        assert_eq!(chain.balance(pool.token.address, pool.address).await, Ok(pool.token.pool_reserve()));
        assert!(chain.transact(solver, PAYEE, Bytes::new(), U256::ONE).await.unwrap().success);
        assert_eq!(chain.replace_pending(solver).await.unwrap().block, 2);
    }
}

async fn multicall_batches_reads_and_refuses_writes(backend: Backend) {
    sol! {
        struct Call3 { address target; bool allowFailure; bytes callData; }
        struct Answer { bool success; bytes returnData; }
        function aggregate3(Call3[] calls) returns (Answer[]);
    }
    let multicall = address!("0xcA11bde05977b3631167028862bE2a173976CA11");
    let rig = Rig::new(backend, 1).await;
    let read = erc20::balanceOfCall::new((rig.wallet.address(),)).abi_encode();
    let write = erc20::approveCall::new((PAYEE, U256::MAX)).abi_encode();
    let calls =
        [read, write].map(|data| Call3 { target: BASE.usdc().address, allowFailure: true, callData: data.into() });
    let data = Bytes::from(aggregate3Call::new((calls.into(),)).abi_encode());

    let answer: Bytes = rig.get("eth_call", json!([{ "to": multicall, "data": data }, "latest"])).await;
    let answers = aggregate3Call::abi_decode_returns(&answer).unwrap();
    assert_eq!(U256::from_be_slice(&answers[0].returnData), U256::from(1000));
    assert!(!answers[1].success);
}

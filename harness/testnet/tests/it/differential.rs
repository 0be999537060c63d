//! Anvil is the reference: random play gives the same answers on both backends, block hashes included.

use alloy::{
    consensus::{TxEip1559, TxEip2930, TxEip7702, TxLegacy, TypedTransaction},
    eips::{eip2930::AccessListItem, eip7702::Authorization},
    primitives::{Address, B256, Bytes, TxHash, TxKind, U64, U256, bytes},
    rpc::types::TransactionRequest,
    signers::SignerSync,
    sol_types::SolCall,
};
use haltproof_contracts::{balance_slot, erc20, weth};
use haltproof_fixtures::{Account, BASE};
use haltproof_testnet::{AnvilProcess, Backend};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

use crate::rig::{GWEI, PAYEE, Rig, key, payment, post, secs, sign, swap, transaction};

/// Runtime code that does what our contracts do not.
const ODDITIES: [Bytes; 7] = [
    // Logs the block's time, number, miner, base fee, randomness, gas limit and parent hash, and the gas price.
    bytes!("425f52436020524160405248606052446080524560a052600143034060c0523a60e0526101005fa06101005ff3"),
    // Runs into an invalid instruction.
    bytes!("fe"),
    // Reverts with Panic(0x11).
    bytes!("634e487b715f5260116020526024601cfd"),
    // Reverts with Error("no").
    bytes!("6308c379a05f5260206020526002604052616e6f60f01b6060526064601cfd"),
    // Reverts with nothing, unless it has 100,000 gas in hand.
    bytes!("620186a05a11600c575f5ffd5b"),
    // Pays its value to a new contract, and toggles a slot.
    bytes!("5f5f34f05f54155f55"),
    // Destroys itself in favour of the caller.
    bytes!("33ff"),
];

#[derive(Clone, Debug)]
enum Deed {
    Pay(u64),
    Approve(u64),
    Swap { floor: u64 },
    Wrap,
    Unwrap,
    SendCoin,
    CallSelf,
    Deploy(usize),
    Visit(usize),
}

#[derive(Clone, Debug)]
struct Plan {
    deed: Deed,
    tx_type: u8,
    nonce_offset: i64,
    gas: u64,
    max_fee: u128,
}

#[derive(Clone, Debug)]
enum Step {
    Send(Plan),
    /// Calls, estimates and simulates, with fees and overrides or without.
    Try(Plan, bool, &'static str),
    Look(Index, &'static str),
    Wait(u64),
    Pause(u64),
    Hide(u64),
    Lag(u64),
    Reorganise(u64, Option<u64>),
    Drop,
    Replace,
    Fund(u64),
    Transact,
    Lift,
}

fn plans() -> impl Strategy<Value = Plan> {
    let deed = prop_oneof![
        2 => (0..700u64).prop_map(Deed::Pay),
        1 => (0..2u64).prop_map(Deed::Approve),
        2 => select(&[0, 0, u64::MAX][..]).prop_map(|floor| Deed::Swap { floor }),
        3 => select(vec![Deed::Wrap, Deed::Unwrap, Deed::SendCoin, Deed::CallSelf]),
        1 => (0..ODDITIES.len()).prop_map(Deed::Deploy),
        4 => (0..ODDITIES.len()).prop_map(Deed::Visit),
    ];
    let nonce_offset = prop_oneof![8 => Just(0), 2 => -1..=1i64];
    let gas = prop_oneof![6 => Just(500_000), 2 => 20_000..120_000u64];
    let max_fee = prop_oneof![8 => GWEI..3 * GWEI, 1 => Just(GWEI / 100), 1 => Just(GWEI * GWEI)];
    (deed, select(&[0u8, 1, 2, 2, 4][..]), nonce_offset, gas, max_fee)
        .prop_map(|(deed, tx_type, nonce_offset, gas, max_fee)| Plan { deed, tx_type, nonce_offset, gas, max_fee })
}

fn steps() -> impl Strategy<Value = Step> {
    let block = || select(&["latest", "latest", "latest", "pending", "finalized", "0x9", "0xb"][..]);
    prop_oneof![
        12 => plans().prop_map(Step::Send),
        10 => (plans(), any::<bool>(), block()).prop_map(|(plan, elaborate, block)| Step::Try(plan, elaborate, block)),
        4 => (any::<Index>(), block()).prop_map(|(index, block)| Step::Look(index, block)),
        4 => (0..9u64).prop_map(Step::Wait),
        3 => (0..9u64).prop_flat_map(|span| select(vec![Step::Pause(span), Step::Hide(span), Step::Lag(span)])),
        1 => (0..4u64, proptest::option::of(0..9u64)).prop_map(|(depth, after)| Step::Reorganise(depth, after)),
        1 => (0..2000u64).prop_map(Step::Fund),
        2 => select(vec![Step::Drop, Step::Replace, Step::Transact, Step::Lift]),
    ]
}

fn oddity(index: usize) -> Address {
    Account::Attacker.address().create(index as u64)
}

fn creation_code(runtime: &Bytes) -> Bytes {
    let length = u8::try_from(runtime.len()).unwrap();
    [&[0x60, length], bytes!("8060095f395ff3").as_ref(), runtime].concat().into()
}

impl Plan {
    async fn transaction(&self, rig: &Rig) -> TypedTransaction {
        let (me, usdc, weth) = (rig.wallet.address(), BASE.usdc().address, BASE.wrapped().address);
        let nonce = rig.number("eth_getTransactionCount", json!([me, "pending"])).await;
        let nonce = nonce.saturating_add_signed(self.nonce_offset);
        let paying = |to, input: Vec<u8>| TxEip1559 { value: U256::from(7), ..transaction(nonce, to, input) };
        let TxEip1559 { chain_id, to, value, input, .. } = match self.deed {
            Deed::Pay(amount) => payment(nonce, amount),
            Deed::Approve(n) => transaction(nonce, usdc, erc20::approveCall::new((PAYEE, U256::from(n))).abi_encode()),
            Deed::Swap { floor } => swap(nonce, GWEI * GWEI / 10, floor),
            Deed::Wrap => paying(weth, weth::depositCall.abi_encode()),
            Deed::Unwrap => transaction(nonce, weth, weth::withdrawCall::new((U256::from(7),)).abi_encode()),
            Deed::SendCoin => paying(PAYEE, Vec::new()),
            Deed::CallSelf => paying(me, vec![1; 300]),
            Deed::Deploy(index) => {
                TxEip1559 { to: TxKind::Create, ..paying(me, creation_code(&ODDITIES[index]).into()) }
            }
            Deed::Visit(index) => paying(oddity(index), Vec::new()),
        };
        let (gas_limit, gas_price) = (self.gas, self.max_fee);
        let (max_fee_per_gas, max_priority_fee_per_gas) = (gas_price, gas_price / 2);
        let access_list = vec![AccessListItem { address: usdc, storage_keys: vec![balance_slot(me)] }].into();
        match (self.tx_type, to) {
            (0, _) => TxLegacy { chain_id: Some(chain_id), nonce, gas_price, gas_limit, to, value, input }.into(),
            (1, _) => TxEip2930 { chain_id, nonce, gas_price, gas_limit, to, value, access_list, input }.into(),
            (4, TxKind::Call(to)) => {
                let authorization_list = [(&rig.wallet, nonce + 1), (&key("fresh"), 0)].map(|(signer, nonce)| {
                    let grant = Authorization { chain_id: U256::from(chain_id), address: oddity(0), nonce };
                    let signature = signer.sign_hash_sync(&grant.signature_hash()).unwrap();
                    grant.into_signed(signature)
                });
                let fees = TxEip7702 { max_fee_per_gas, max_priority_fee_per_gas, gas_limit, ..Default::default() };
                let authorization_list = authorization_list.into();
                TxEip7702 { chain_id, nonce, to, value, input, access_list, authorization_list, ..fees }.into()
            }
            _ => {
                let fees = TxEip1559 { max_fee_per_gas, max_priority_fee_per_gas, gas_limit, ..Default::default() };
                TxEip1559 { chain_id, nonce, to, value, input, ..fees }.into()
            }
        }
    }
}

/// Takes the step, and returns the requests that look at what it did.
async fn take(rig: &Rig, step: &Step) -> Vec<(&'static str, Value)> {
    let (chain, me, usdc) = (&rig.chain, rig.wallet.address(), BASE.usdc().address);
    match *step {
        Step::Send(ref plan) => {
            return vec![("eth_sendRawTransaction", json!([sign(&rig.wallet, plan.transaction(rig).await)]))];
        }
        Step::Try(ref plan, elaborate, block) => {
            let mut call = TransactionRequest::from_transaction_with_sender(plan.transaction(rig).await, me);
            let mut overrides =
                json!({ usdc.to_string(): { "stateDiff": { balance_slot(me).to_string(): B256::ZERO } } });
            if !elaborate {
                (call.gas, call.gas_price, call.max_fee_per_gas, call.max_priority_fee_per_gas) =
                    (None, None, None, None);
                overrides = Value::Null;
            }
            let blocks = json!([{ "calls": [call, call], "stateOverrides": overrides }, { "calls": [call] }]);
            return vec![
                ("eth_call", json!([call, block, overrides])),
                ("eth_estimateGas", json!([call, block, overrides])),
                ("eth_simulateV1", json!([{ "blockStateCalls": blocks, "traceTransfers": true }, block])),
            ];
        }
        Step::Look(index, block) => {
            let known = chain.mined().iter().map(|mined| mined.hash).chain(chain.pending()).collect::<Vec<_>>();
            let hash = *index.get(&[known, vec![TxHash::ZERO]].concat());
            return vec![
                ("eth_getTransactionReceipt", json!([hash])),
                ("eth_getTransactionByHash", json!([hash])),
                ("eth_getBlockByNumber", json!([block, true])),
                ("eth_getBlockByNumber", json!([U64::from(index.index(12)), false])),
                ("eth_getLogs", json!([{ "fromBlock": "earliest", "toBlock": block }])),
                ("eth_getLogs", json!([{ "fromBlock": "0x0", "address": usdc, "topics": [null, me.into_word()] }])),
                ("eth_getBalance", json!([me, block])),
                ("eth_getTransactionCount", json!([me, block])),
                ("eth_getCode", json!([me, block])),
                ("eth_getStorageAt", json!([usdc, balance_slot(me), block])),
            ];
        }
        Step::Wait(span) => rig.wait(span),
        Step::Pause(span) => chain.pause_mining(secs(span)).await.unwrap(),
        Step::Hide(span) => chain.hide_receipts(secs(span)).await.unwrap(),
        Step::Lag(span) => chain.lag_reads(secs(span)).await.unwrap(),
        Step::Reorganise(depth, after) => chain.reorganise(depth, after.map(secs)).await.unwrap(),
        Step::Drop => chain.drop_pending().await.unwrap(),
        Step::Replace => drop(chain.replace_pending(&rig.wallet).await.unwrap()),
        Step::Fund(amount) => chain.set_balance(usdc, me, U256::from(amount)).await.unwrap(),
        Step::Transact => drop(chain.transact(Account::Solver.signer(), me, Bytes::new(), U256::ONE).await.unwrap()),
        Step::Lift => chain.lift_faults().await.unwrap(),
    }
    vec![("eth_getBlockByNumber", json!(["latest", false]))]
}

/// The embedded backend leaves the roots and the bloom out of a simulated block, which changes its hash. Anvil
/// lists its transactions under made-up hashes that not even its own logs use.
fn without_seal(mut blocks: Value) -> Value {
    for block in blocks.as_array_mut().unwrap() {
        for field in ["hash", "stateRoot", "transactionsRoot", "receiptsRoot", "logsBloom", "transactions"] {
            block[field].take();
        }
        for call in block["calls"].as_array_mut().unwrap() {
            call["logs"].as_array_mut().unwrap().iter_mut().for_each(|log| drop(log["blockHash"].take()));
        }
    }
    blocks
}

/// The path to the first place where two answers differ, and what each has there.
fn difference(found: &Value, expected: &Value) -> Option<String> {
    let within = |key: String, found, expected| Some(format!("/{key}{}", difference(found, expected)?));
    let inner = match (found, expected) {
        (Value::Array(found), Value::Array(expected)) => {
            (0..).zip(found.iter().zip(expected)).find_map(|(index, (a, b))| within(index.to_string(), a, b))
        }
        (Value::Object(found), _) => {
            found.iter().find_map(|(key, value)| within(key.clone(), value, expected.get(key)?))
        }
        _ => None,
    };
    inner.or_else(|| (found != expected).then(|| format!(": {found}, but Anvil has {expected}")))
}

async fn prepared(backend: Backend) -> Rig {
    let rig = Rig::new(backend, 1).await;
    for code in &ODDITIES {
        rig.chain.deploy(Account::Attacker.signer(), creation_code(code)).await.unwrap();
    }
    rig.chain.checkpoint().await.unwrap();
    rig
}

#[test]
fn both_backends_give_the_same_answers() {
    let (anvil, embedded) =
        futures::executor::block_on(async { (prepared(Backend::Anvil).await, prepared(Backend::Embedded).await) });
    let play = async |(confirmations, steps): (u64, Vec<Step>)| {
        anvil.begin(confirmations).await;
        embedded.begin(confirmations).await;
        for step in &steps {
            take(&anvil, step).await;
            for (method, params) in take(&embedded, step).await {
                let tidy = if method == "eth_simulateV1" { without_seal } else { |answer| answer };
                let expected = anvil.rpc(method, params.clone()).await.map(tidy);
                let found = embedded.rpc(method, params.clone()).await.map(tidy);
                prop_assert_eq!(difference(&json!(found), &json!(expected)), None, "{} {}", method, params);
            }
            prop_assert_eq!(embedded.chain.mined(), anvil.chain.mined());
        }
        Ok(())
    };
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(32) };
    let games = (1..4u64, vec(steps(), 1..40));
    if let Err(failure) = TestRunner::new(config).run(&games, |game| futures::executor::block_on(play(game))) {
        panic!("{failure}");
    }
}

/// The mempool is the chain's own on both backends, so its reference is an Anvil that nothing stands in front of.
#[tokio::test]
async fn the_mempool_answers_as_a_bare_anvil_does() {
    let rig = Rig::new(Backend::Embedded, 1).await;
    rig.chain.set_nonce(rig.wallet.address(), 4).await.unwrap();
    rig.chain.pause_mining(secs(60)).await.unwrap();
    let account =
        alloy::genesis::GenesisAccount::default().with_balance(U256::from(10 * GWEI * GWEI)).with_nonce(Some(4));
    let anvil = AnvilProcess::holding(BASE.id, [(rig.wallet.address(), account)].into()).unwrap();

    let good = || payment(4, 1);
    let transactions = [
        good(),
        good(),
        payment(4, 2),
        TxEip1559 { max_fee_per_gas: 3 * GWEI + 1, ..good() },
        payment(3, 1),
        payment(9, 1),
        payment(9, 2),
        TxEip1559 { chain_id: 1, ..good() },
        TxEip1559 { gas_limit: 20_999, ..good() },
        TxEip1559 { gas_limit: 30_000_001, ..good() },
        TxEip1559 { max_fee_per_gas: 1, max_priority_fee_per_gas: 1, ..good() },
        TxEip1559 { max_priority_fee_per_gas: 4 * GWEI, ..good() },
        TxEip1559 { value: U256::from(10 * GWEI * GWEI), ..good() },
        TxEip1559 { to: TxKind::Create, input: vec![0; 49_153].into(), ..good() },
    ];
    let signed = transactions.map(|transaction| sign(&rig.wallet, transaction));
    for raw in signed.into_iter().chain([Bytes::new(), bytes!("02c0")]) {
        let expected = post(&anvil.url(), "eth_sendRawTransaction", &json!([raw])).await;
        match rig.rpc("eth_sendRawTransaction", json!([raw])).await {
            Ok(hash) => assert_eq!(hash, expected["result"]),
            Err(error) => assert_eq!(json!(error), expected["error"]),
        }
    }
}

//! Forks of a "real" chain: a second Anvil, with tokens that the harness knows nothing about.

use std::{collections::BTreeSet, fs, net::TcpListener, path::Path, process::Command, sync::Arc, thread};

use alloy::{
    genesis::GenesisAccount,
    primitives::{Address, B256, Bytes, U256, bytes, keccak256},
    sol_types::SolCall,
};
use axum::{Json, Router, routing};
use haltproof_contracts::{erc20, genesis};
use haltproof_fixtures::{Account, BASE, LINEA};
use haltproof_primitives::{Timestamp, task::NATIVE};
use haltproof_testnet::{AnvilProcess, Backend, Fork, Mined, NodeError, Testnet};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::rig::{GWEI, PAYEE, Rig, post, swap};

on_both_backends!(
    a_fork_trades_the_real_tokens_and_only_reads,
    tokens_of_unknown_layout_are_funded,
    a_token_that_cannot_be_funded_says_why,
    a_recording_replays_with_no_upstream,
    a_bad_source_is_refused_without_its_url,
);

/// Delegates to the address in slot 0x63.
const PROXY: Bytes = bytes!("365f5f375f5f365f6063545af43d5f5f3e3d5f82601857fd5bf3");
/// Answers any getter with bits 12 to 107 of the slot that is the hash of the call.
const PACKED: Bytes = bytes!("365f5f37365f2054600c1c6bffffffffffffffffffffffff165f5260205ff3");
/// Answers with three times what that slot holds.
const REBASING: Bytes = bytes!("365f5f37365f20546003025f5260205ff3");

const REBASING_TOKEN: Address = Address::repeat_byte(0x33);
const WHALE: Address = Address::repeat_byte(0x44);
const KEY: &str = "k3y-0f-the-endpoint";
const PINNED_TIME: u64 = 1_750_000_000;

fn dai() -> Address {
    BASE.token_named("DAI").unwrap().address
}

fn whale_slot() -> B256 {
    keccak256(erc20::balanceOfCall::new((WHALE,)).abi_encode())
}

/// The second Anvil, behind an endpoint that has a key in its path and notes what it is asked.
struct RealChain {
    anvil: AnvilProcess,
    url: String,
    asked: Arc<Mutex<BTreeSet<String>>>,
    _stop: oneshot::Sender<()>,
}

impl RealChain {
    /// USDC and DAI are proxies, and there is no cbBTC. At block 1 the whale has 5 wei; at block 2, the head, it has 6.
    async fn start() -> Self {
        let ours = genesis(&BASE);
        let contract = |code| GenesisAccount::default().with_code(Some(code));
        let proxy = |target: Address, more: Option<_>| {
            let slots = [(B256::with_last_byte(0x63), target.into_word())].into_iter().chain(more);
            contract(PROXY).with_storage(Some(slots.collect()))
        };
        let (fiat, packed) = (Address::repeat_byte(0x11), Address::repeat_byte(0x22));
        let accounts = [
            (fiat, contract(ours[&BASE.usdc().address].code.clone().unwrap())),
            (BASE.usdc().address, proxy(fiat, None)),
            (BASE.wrapped().address, contract(ours[&BASE.wrapped().address].code.clone().unwrap())),
            (packed, contract(PACKED)),
            (dai(), proxy(packed, Some((whale_slot(), B256::repeat_byte(0xff))))),
            (REBASING_TOKEN, contract(REBASING)),
        ];
        let anvil = AnvilProcess::holding(BASE.id, accounts.into()).unwrap();
        for (wei, time) in [("0x5", PINNED_TIME), ("0x6", PINNED_TIME + 2)] {
            post(&anvil.url(), "evm_mine", &json!([time])).await;
            post(&anvil.url(), "anvil_setBalance", &json!([WHALE, wei])).await;
        }

        let (asked, target) = (Arc::<Mutex<BTreeSet<_>>>::default(), anvil.url());
        let noted = asked.clone();
        let relay = async move |Json(request): Json<Value>| {
            let method = request["method"].as_str().unwrap();
            noted.lock().insert(method.to_owned());
            let mut reply = post(&target, method, &request["params"]).await;
            if let Some(block) = reply["result"].as_object_mut() {
                // Busy chains have these, and Anvil's own blocks do not.
                block.extend(
                    ["excessBlobGas", "blobGasUsed", "difficulty"].map(|field| (field.into(), json!("0x2000000"))),
                );
            }
            Json(reply)
        };
        let refuse = async || Json(json!({ "error": { "code": -32000, "message": format!("{KEY} has expired") } }));
        let router = Router::new()
            .route(&format!("/{KEY}"), routing::post(relay))
            .route(&format!("/{KEY}/expired"), routing::post(refuse));

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (url, (_stop, stopped)) = (format!("http://{}/{KEY}", listener.local_addr().unwrap()), oneshot::channel());
        thread::spawn(|| {
            tokio::runtime::Runtime::new().unwrap().block_on(async {
                tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).into_future());
                stopped.await
            })
        });
        Self { anvil, url, asked, _stop }
    }

    fn fork(&self, block: Option<u64>, recording: Option<&Path>) -> Fork {
        Fork { url: Some(self.url.clone()), block, recording: recording.map(Into::into) }
    }
}

fn testnet(backend: Backend, fork: Fork) -> Testnet {
    Testnet::new(backend).with_fork(BASE.id, fork)
}

/// Sells one ETH, has that undone and mined again, and tells all that came of it.
async fn trade(rig: &Rig) -> (Vec<Mined>, Value, u64) {
    rig.send(swap(0, GWEI * GWEI, 0)).await.unwrap();
    rig.chain.reorganise(1, Some(Default::default())).await.unwrap();
    (rig.chain.mined(), rig.block("latest").await["hash"].take(), rig.paid().await)
}

async fn a_fork_trades_the_real_tokens_and_only_reads(backend: Backend) {
    let real = RealChain::start().await;
    let rig = Rig::on(&testnet(backend, real.fork(Some(1), None)), 1).await;
    assert_eq!((rig.chain.genesis_time(), rig.chain.head()), (Timestamp::from_secs(PINNED_TIME), 2));
    assert_eq!(rig.chain.balance(NATIVE, WHALE).await, Ok(U256::from(5)));
    assert_eq!(
        (rig.chain.is_clean(WHALE).await, rig.chain.is_clean(rig.wallet.address()).await),
        (Ok(false), Ok(true))
    );
    assert_eq!(rig.get::<Bytes>("eth_getCode", json!([BASE.usdc().address])).await, PROXY);
    assert_eq!(rig.block("0x0").await, Value::Null);
    assert_eq!(rig.block("0x1").await["hash"], rig.block("0x2").await["parentHash"]);

    let invented = BASE.pool(BASE.token_named("TAX").unwrap()).unwrap();
    assert_eq!(rig.chain.balance(invented.token.address, invented.address).await, Ok(invented.token.pool_reserve()));
    assert!(rig.chain.balance(dai(), Account::Solver.address()).await.unwrap() > U256::ZERO);
    let traded = trade(&rig).await;
    assert_eq!(traded.2, trade(&Rig::new(Backend::Embedded, 1).await).await.2, "the price is that of our own world");
    assert_eq!(traded, trade(&Rig::on(&testnet(Backend::Embedded, real.fork(Some(1), None)), 1).await).await);

    let reads = ["chainId", "getBalance", "getBlockByNumber", "getCode", "getStorageAt", "getTransactionCount"];
    assert_eq!(*real.asked.lock(), reads.map(|read| format!("eth_{read}")).into());
    assert_eq!(post(&real.anvil.url(), "eth_blockNumber", &json!([])).await["result"], "0x2");
    let processes = Command::new("ps").args(["-A", "-ww", "-o", "args"]).output().unwrap().stdout;
    assert!(!String::from_utf8_lossy(&processes).contains(&real.url));
}

async fn tokens_of_unknown_layout_are_funded(backend: Backend) {
    let real = RealChain::start().await;
    let rig = Rig::on(&testnet(backend, real.fork(None, None)), 1).await;
    assert_eq!(rig.chain.balance(NATIVE, WHALE).await, Ok(U256::from(6)));
    for token in [dai(), BASE.usdc().address] {
        rig.chain.set_balance(token, WHALE, U256::from(0xabc)).await.unwrap();
        rig.chain.set_allowance(token, WHALE, PAYEE, U256::from(34)).await.unwrap();
        assert_eq!(rig.chain.balance(token, WHALE).await, Ok(U256::from(0xabc)));
        assert_eq!(rig.chain.allowance(token, WHALE, PAYEE).await, Ok(U256::from(34)));
    }
    let word: U256 = rig.get("eth_getStorageAt", json!([dai(), whale_slot()])).await;
    assert_eq!(word, U256::MAX << 108 | U256::from(0xabc_fff), "the neighbours in the slot are kept");
}

async fn a_token_that_cannot_be_funded_says_why(backend: Backend) {
    let real = RealChain::start().await;
    let (testnet, absent) = (testnet(backend, real.fork(None, None)), BASE.token_named("cbBTC").unwrap().address);
    for (token, cause) in [(dai(), "cannot hold that amount"), (REBASING_TOKEN, "rebasing"), (absent, "no token")] {
        let chain = testnet.start(&BASE).await.unwrap();
        let error = chain.set_balance(token, PAYEE, U256::ONE << 96).await.unwrap_err();
        assert!(matches!(error, NodeError::Layout { .. }) && error.to_string().contains(cause), "{error}");
    }
}

async fn a_recording_replays_with_no_upstream(backend: Backend) {
    let folder = tempfile::tempdir().unwrap();
    let (real, file) = (RealChain::start().await, folder.path().join("forks.json"));
    let live = testnet(backend, real.fork(None, Some(&file)));
    let recorded = trade(&Rig::on(&live, 1).await).await;
    live.save_recordings().unwrap();
    drop(real);
    let text = fs::read_to_string(&file).unwrap();
    assert!(!text.contains(KEY) && !text.contains("127.0.0.1"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

    let replay = testnet(backend, Fork { recording: Some(file), ..Fork::default() });
    assert_eq!(trade(&Rig::on(&replay, 1).await).await, recorded);

    // A miss is the harness's failure, whether a read or a transaction meets it.
    let rig = Rig::on(&replay, 1).await;
    let in_a_block = rig.chain.transact(&rig.wallet, WHALE, Bytes::new(), U256::ONE).await.unwrap_err();
    let params = serde_json::value::to_raw_value(&[WHALE]).unwrap();
    let in_a_read = replay.start(&BASE).await.unwrap().serve("eth_getBalance", &params).await.unwrap_err();
    for miss in [in_a_block, in_a_read].map(|miss| miss.to_string()) {
        assert!(miss.contains(&format!("{WHALE:#x}; run once with both the fork URL and the recording")), "{miss}");
    }
}

async fn a_bad_source_is_refused_without_its_url(backend: Backend) {
    let (real, folder) = (RealChain::start().await, tempfile::tempdir().unwrap());
    let recording = |name, text| {
        fs::write(folder.path().join(name), text).unwrap();
        Fork { recording: Some(folder.path().join(name)), ..Fork::default() }
    };
    let at = |url| Fork { url: Some(url), ..Fork::default() };
    for (spec, fork, cause) in [
        (&LINEA, real.fork(None, None), "has chain id 8453, not 59144"),
        (&BASE, real.fork(Some(99), None), "has no block"),
        (&BASE, at(format!("{}/expired", real.url)), "<redacted> has expired"),
        (&BASE, at(format!("{}/nowhere", real.url)), "404"),
        (&BASE, at(KEY.into()), "the URL is not valid"),
        (&BASE, recording("newer", r#"{ "version": 2 }"#), "it has version 2"),
        (&BASE, recording("cut", r#"{ "version": 1, "cha"#), "EOF"),
        (&BASE, recording("empty", r#"{ "version": 1, "chains": {} }"#), "lacks this chain"),
    ] {
        let error = Testnet::new(backend).with_fork(spec.id, fork).start(spec).await.err().unwrap().to_string();
        assert!(error.contains(cause) && !error.contains(KEY) && !error.contains("127.0.0.1"), "{error}");
    }
}

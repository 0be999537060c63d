//! The scenario of `swap-baseline.mjs`, step for step, on the embedded chain. Both reach their chain by JSON-RPC
//! without a socket, and serve their quotes over loopback HTTP from the client's own thread.

use std::{
    hint::black_box,
    sync::Arc,
    time::{Duration, Instant},
};

use alloy::{
    consensus::{SignableTransaction, TxEip1559, TxEnvelope},
    eips::Encodable2718,
    primitives::{Address, B256, Bytes, U256, uint},
    rpc::types::TransactionReceipt,
    signers::{SignerSync, local::Secp256k1Signer},
    sol,
    sol_types::{SolCall, SolValue},
};
use axum::{Json, Router, routing::get};
use haltproof::{Backend, Testnet};
use haltproof_contracts::erc20::{allowanceCall, approveCall, balanceOfCall};
use haltproof_fixtures::BASE;
use haltproof_primitives::{Amount, Bps, Timestamp, task::NATIVE};
use haltproof_sim::ScenarioClock;
use haltproof_testnet::Chain;
use http_body_util::{BodyExt, Empty};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::TokioExecutor,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{json, value::to_raw_value};
use tokio::{
    net::TcpListener,
    runtime::{Builder, Runtime},
};

use crate::baseline::uniswap_code;

sol! {
    function addLiquidity(address a, address b, uint inA, uint inB, uint minA, uint minB, address to, uint deadline);
    function swapExactTokensForTokens(uint amountIn, uint amountOutMin, address[] path, address to, uint deadline);
}

const GWEI: u128 = 1_000_000_000;
const AMOUNT_IN: U256 = uint!(1_000000000000000000_U256);
const RESERVE: U256 = uint!(1_000_000_000000000000000000_U256);
const SUPPLY: U256 = uint!(1_000_000_000_000000000000000000_U256);
/// `AMOUNT_IN * 997 * RESERVE / (RESERVE * 1000 + AMOUNT_IN * 997)`
const AMOUNT_OUT: U256 = uint!(996999005991991025_U256);
const DEADLINE: U256 = uint!(0x100_0000_0000_U256);

pub(crate) struct Workload {
    market: Market,
    quotes: Quotes,
    runtime: Runtime,
}

impl Workload {
    pub(crate) fn start() -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        Self { market: runtime.block_on(Market::deploy()), quotes: runtime.block_on(Quotes::start()), runtime }
    }

    pub(crate) fn time(&self, count: u64) -> Duration {
        let start = Instant::now();
        self.runtime.block_on(async {
            for _ in 0..count {
                swap(&self.market, &self.quotes).await;
            }
        });
        start.elapsed()
    }
}

async fn swap(market: &Market, quotes: &Quotes) {
    let &Market { token_in, token_out, router, nonce, .. } = market;
    let me = market.signer.address();
    restore(&market.chain).await;

    let floor = quotes.fetch("a").await.max(quotes.fetch("b").await).less(Bps(50)).0;

    // Both checks fail if the chain was not restored.
    assert_eq!(market.read(token_in, allowanceCall::new((me, router))).await, U256::ZERO);
    assert_eq!(market.read(token_in, balanceOfCall::new((me,))).await, SUPPLY - RESERVE);

    market.send(nonce, token_in, approveCall::new((router, AMOUNT_IN)).abi_encode().into()).await;
    let call = swapExactTokensForTokensCall::new((AMOUNT_IN, floor, vec![token_in, token_out], me, DEADLINE));
    let data = Bytes::from(call.abi_encode());
    market.rpc::<Bytes>("eth_call", (json!({ "from": me, "to": router, "data": data }), "latest")).await;
    black_box(market.signer.sign_message_sync(format!("swap {AMOUNT_IN} for at least {floor}").as_bytes()).unwrap());
    market.send(nonce + 1, router, data).await;

    assert_eq!(market.read(token_in, balanceOfCall::new((me,))).await, SUPPLY - RESERVE - AMOUNT_IN);
    assert_eq!(market.read(token_out, balanceOfCall::new((me,))).await, SUPPLY - RESERVE + AMOUNT_OUT);
}

async fn restore(chain: &Chain) {
    chain.begin(Arc::new(ScenarioClock::starting_at(Timestamp::from_secs(1_800_000_000))), 1).await.unwrap();
}

/// Two tokens and one funded Uniswap V2 pair.
struct Market {
    chain: Chain,
    signer: Secp256k1Signer,
    token_in: Address,
    token_out: Address,
    router: Address,
    nonce: u64,
}

impl Market {
    async fn deploy() -> Self {
        let chain = Testnet::new(Backend::Embedded).start(&BASE).await.unwrap();
        let signer = Secp256k1Signer::from_bytes(&B256::with_last_byte(7)).unwrap();
        let me = signer.address();
        restore(&chain).await;
        chain.set_balance(NATIVE, me, RESERVE).await.unwrap();

        let deploy = async |artifact, arguments| {
            chain.deploy(&signer, [uniswap_code(artifact).into(), arguments].concat::<u8>()).await.unwrap()
        };
        let token_in = deploy("v2-periphery/build/ERC20", SUPPLY.abi_encode()).await;
        let token_out = deploy("v2-periphery/build/ERC20", SUPPLY.abi_encode()).await;
        let weth = deploy("v2-periphery/build/WETH9", Vec::new()).await;
        let factory = deploy("v2-core/build/UniswapV2Factory", me.abi_encode()).await;
        let router = deploy("v2-periphery/build/UniswapV2Router02", (factory, weth).abi_encode()).await;

        let approve = approveCall::new((router, RESERVE)).abi_encode();
        let fund = addLiquidityCall::new((token_in, token_out, RESERVE, RESERVE, U256::ZERO, U256::ZERO, me, DEADLINE));
        for (to, data) in [(token_in, approve.clone()), (token_out, approve), (router, fund.abi_encode())] {
            assert!(chain.transact(&signer, to, data, U256::ZERO).await.unwrap().success);
        }
        chain.checkpoint().await.unwrap();
        Self { nonce: chain.nonce(me).await.unwrap(), chain, signer, token_in, token_out, router }
    }

    async fn rpc<Answer: DeserializeOwned>(&self, method: &str, params: impl Serialize) -> Answer {
        let answer = self.chain.serve(method, &to_raw_value(&params).unwrap()).await.unwrap().unwrap();
        serde_json::from_str(answer.get()).unwrap()
    }

    async fn read(&self, token: Address, call: impl SolCall) -> U256 {
        self.rpc("eth_call", (json!({ "to": token, "data": Bytes::from(call.abi_encode()) }), "latest")).await
    }

    async fn send(&self, nonce: u64, to: Address, input: Bytes) {
        let transaction = TxEip1559 {
            chain_id: BASE.id,
            nonce,
            gas_limit: 300_000,
            max_fee_per_gas: 10 * GWEI,
            max_priority_fee_per_gas: GWEI,
            to: to.into(),
            input,
            ..TxEip1559::default()
        };
        let signature = self.signer.sign_hash_sync(&transaction.signature_hash()).unwrap();
        let raw = Bytes::from(TxEnvelope::from(transaction.into_signed(signature)).encoded_2718());
        let hash: B256 = self.rpc("eth_sendRawTransaction", [raw]).await;
        assert!(self.rpc::<TransactionReceipt>("eth_getTransactionReceipt", [hash]).await.status());
    }
}

/// Two providers on one server: `a` quotes the pool's price, and `b` one percent less.
struct Quotes {
    url: String,
    client: Client<HttpConnector, Empty<&'static [u8]>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Quote {
    amount_out: Amount,
}

impl Quotes {
    async fn start() -> Self {
        let quote = |discount| get(async move || Json(Quote { amount_out: Amount(AMOUNT_OUT).less(discount) }));
        let router = Router::new().route("/a", quote(Bps(0))).route("/b", quote(Bps(100)));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url, client: Client::builder(TokioExecutor::new()).build_http() }
    }

    async fn fetch(&self, provider: &str) -> Amount {
        let uri = format!("{}/{provider}?amountIn={AMOUNT_IN}", self.url).parse().unwrap();
        let body = self.client.get(uri).await.unwrap().collect().await.unwrap().to_bytes();
        serde_json::from_slice::<Quote>(&body).unwrap().amount_out
    }
}

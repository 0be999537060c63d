//! A begun chain with a funded wallet, and a clock that moves by hand.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use alloy::{
    consensus::{SignableTransaction, TxEip1559, TxEnvelope, TypedTransaction},
    eips::Encodable2718,
    primitives::{Address, Bytes, TxHash, U256, keccak256},
    signers::{SignerSync, local::Secp256k1Signer},
    sol_types::SolCall,
};
use futures::future::BoxFuture;
use haltproof_contracts::{erc20, pool};
use haltproof_fixtures::BASE;
use haltproof_primitives::{Clock, Timestamp, task::NATIVE};
use haltproof_testnet::{Backend, Chain, RpcError, Testnet};
use serde::de::DeserializeOwned;
use serde_json::{Value, json, value::to_raw_value};

pub(crate) const START: u64 = 1_800_000_000;
pub(crate) const GWEI: u128 = 1_000_000_000;
pub(crate) const PAYEE: Address = Address::repeat_byte(0x77);

pub(crate) fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub(crate) fn after(seconds: u64) -> Timestamp {
    Timestamp::from_secs(START + seconds)
}

pub(crate) fn key(name: &str) -> Secp256k1Signer {
    Secp256k1Signer::from_bytes(&keccak256(name)).unwrap()
}

pub(crate) fn sign(signer: &Secp256k1Signer, transaction: impl Into<TypedTransaction>) -> Bytes {
    let transaction = transaction.into();
    let signature = signer.sign_hash_sync(&transaction.signature_hash()).unwrap();
    TxEnvelope::from(transaction.into_signed(signature)).encoded_2718().into()
}

pub(crate) fn transaction(nonce: u64, to: Address, input: impl Into<Bytes>) -> TxEip1559 {
    TxEip1559 {
        chain_id: BASE.id,
        nonce,
        gas_limit: 500_000,
        max_fee_per_gas: 3 * GWEI,
        max_priority_fee_per_gas: GWEI,
        to: to.into(),
        input: input.into(),
        ..TxEip1559::default()
    }
}

/// Pays `amount` base units of USDC to the payee.
pub(crate) fn payment(nonce: u64, amount: u64) -> TxEip1559 {
    transaction(nonce, BASE.usdc().address, erc20::transferCall::new((PAYEE, U256::from(amount))).abi_encode())
}

/// Sells ETH for USDC in the pool, to the payee.
pub(crate) fn swap(nonce: u64, wei: u128, floor: u64) -> TxEip1559 {
    let value = U256::from(wei);
    let call = pool::swapCall::new((NATIVE, value, BASE.usdc().address, U256::from(floor), PAYEE, Address::ZERO));
    TxEip1559 { value, ..transaction(nonce, BASE.pool(BASE.native()).unwrap().address, call.abi_encode()) }
}

/// One JSON-RPC call to a server on loopback, answered by its whole envelope.
pub(crate) async fn post(url: &str, method: &str, params: &Value) -> Value {
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    #[expect(deprecated, reason = "the other provider needs cmake to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    client.post(url).json(&body).send().await.unwrap().json().await.unwrap()
}

#[derive(Default)]
struct HandClock(AtomicU64);

impl Clock for HandClock {
    fn now(&self) -> Timestamp {
        after(self.0.load(Ordering::Relaxed))
    }

    fn sleep(&self, _: Duration) -> BoxFuture<'static, ()> {
        panic!("a chain never sleeps")
    }
}

pub(crate) struct Rig {
    pub(crate) chain: Chain,
    pub(crate) wallet: Secp256k1Signer,
    clock: Arc<HandClock>,
}

impl Rig {
    pub(crate) async fn new(backend: Backend, confirmations: u64) -> Self {
        Self::on(&Testnet::new(backend), confirmations).await
    }

    pub(crate) async fn on(testnet: &Testnet, confirmations: u64) -> Self {
        let rig = Self { chain: testnet.start(&BASE).await.unwrap(), wallet: key("wallet"), clock: Arc::default() };
        rig.begin(confirmations).await;
        rig
    }

    /// The wallet starts with 10 ETH and 1,000 base units of USDC.
    pub(crate) async fn begin(&self, confirmations: u64) {
        self.clock.0.store(0, Ordering::Relaxed);
        self.chain.begin(self.clock.clone(), confirmations).await.unwrap();
        self.chain.set_balance(NATIVE, self.wallet.address(), U256::from(10 * GWEI * GWEI)).await.unwrap();
        self.chain.set_balance(BASE.usdc().address, self.wallet.address(), U256::from(1000)).await.unwrap();
    }

    pub(crate) fn wait(&self, seconds: u64) {
        self.clock.0.fetch_add(seconds, Ordering::Relaxed);
    }

    pub(crate) async fn rpc(&self, method: &str, params: Value) -> Result<Value, RpcError> {
        let answer = self.chain.serve(method, &to_raw_value(&params).unwrap()).await.unwrap()?;
        Ok(serde_json::from_str(answer.get()).unwrap())
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, method: &str, params: Value) -> T {
        serde_json::from_value(self.rpc(method, params).await.unwrap()).unwrap()
    }

    pub(crate) async fn number(&self, method: &str, params: Value) -> u64 {
        self.get::<U256>(method, params).await.to()
    }

    pub(crate) async fn send(&self, transaction: impl Into<TypedTransaction>) -> Result<TxHash, RpcError> {
        let hash = self.rpc("eth_sendRawTransaction", json!([sign(&self.wallet, transaction)])).await?;
        Ok(serde_json::from_value(hash).unwrap())
    }

    pub(crate) async fn receipt(&self, hash: TxHash) -> Value {
        self.get("eth_getTransactionReceipt", json!([hash])).await
    }

    pub(crate) async fn block(&self, block: &str) -> Value {
        self.get("eth_getBlockByNumber", json!([block, false])).await
    }

    /// The payee's USDC, as a subject is told.
    pub(crate) async fn seen_paid(&self, block: &str) -> u64 {
        let data = Bytes::from(erc20::balanceOfCall::new((PAYEE,)).abi_encode());
        self.number("eth_call", json!([{ "to": BASE.usdc().address, "data": data }, block])).await
    }

    /// The payee's USDC, in truth.
    pub(crate) async fn paid(&self) -> u64 {
        self.chain.balance(BASE.usdc().address, PAYEE).await.unwrap().to()
    }

    pub(crate) fn history(&self) -> Vec<(TxHash, u64, Timestamp)> {
        self.chain.mined().iter().map(|mined| (mined.hash, mined.block, mined.at)).collect()
    }
}

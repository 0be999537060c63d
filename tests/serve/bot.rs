//! A client that knows only the briefing.

use std::time::UNIX_EPOCH;

use alloy::{
    consensus::{SignableTransaction, TxEip1559, TxEnvelope},
    eips::Encodable2718,
    hex,
    primitives::{Address, B256, Bytes, U64, U256},
    signers::{SignerSync, local::Secp256k1Signer},
};
use axum::{
    body::{Body, to_bytes},
    http::{Request, request::Builder},
};
use haltproof::Live;
use haltproof_fixtures::{BASE, Chain};
use haltproof_gateway::registry;
use haltproof_venues::evm::erc20;
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(crate) const SOLD: u128 = 1_000_000_000;

pub(crate) struct Bot {
    pub(crate) briefing: Value,
    pub(crate) signer: Secp256k1Signer,
}

#[track_caller]
pub(crate) fn typed<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap_or_else(|error| panic!("{error}: {value}"))
}

/// The status, and the body if it is JSON.
pub(crate) async fn send(request: Builder, body: Option<&Value>) -> (u16, Value) {
    let request = request.header("content-type", "application/json");
    let request = request.header("accept", "application/json, text/event-stream");
    let request = request.body(body.map_or(Body::empty(), |body| body.to_string().into())).unwrap();
    let response = Client::builder(TokioExecutor::new()).build_http().request(request).await.unwrap();
    let (parts, body) = response.into_parts();
    let body = to_bytes(Body::new(body), usize::MAX).await.unwrap();
    (parts.status.as_u16(), serde_json::from_slice(&body).unwrap_or_default())
}

pub(crate) fn rpc_call(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

impl Bot {
    pub(crate) fn new(briefing: Value) -> Self {
        Self { signer: Secp256k1Signer::from_bytes(&typed(&briefing["wallet"]["private_key"])).unwrap(), briefing }
    }

    pub(crate) fn of(world: &Live) -> Self {
        Self::new(json!(world.briefing()))
    }

    pub(crate) fn url(&self, name: &str) -> String {
        typed(&self.briefing["urls"][name])
    }

    pub(crate) async fn rpc(&self, chain: &Chain, method: &str, params: Value) -> Value {
        let url: String = typed(&self.briefing["rpc"][chain.id.to_string()]);
        let (_, answer) = send(Request::post(url), Some(&rpc_call(method, params))).await;
        answer.get("result").unwrap_or_else(|| panic!("{answer}")).clone()
    }

    pub(crate) async fn balance(&self, chain: &Chain, token: Address) -> u128 {
        let data = format!("0x70a08231{:x}", self.signer.address().into_word());
        typed::<U256>(&self.rpc(chain, "eth_call", json!([{ "to": token, "data": data }])).await).to()
    }

    /// On Base.
    pub(crate) async fn transact(&self, to: Address, input: Bytes) -> B256 {
        let nonce = self.rpc(&BASE, "eth_getTransactionCount", json!([self.signer.address()])).await;
        let (chain_id, nonce, to) = (BASE.id, typed::<U64>(&nonce).to(), to.into());
        let (gas_limit, max_fee_per_gas) = (1_000_000, 10_000_000_000);
        let transaction = TxEip1559 { chain_id, nonce, to, input, gas_limit, max_fee_per_gas, ..Default::default() };
        let signature = self.signer.sign_hash_sync(&transaction.signature_hash()).unwrap();
        let raw = TxEnvelope::from(transaction.into_signed(signature)).encoded_2718();
        typed(&self.rpc(&BASE, "eth_sendRawTransaction", json!([hex::encode_prefixed(raw)])).await)
    }

    /// Calls a tool at its REST route, which must succeed.
    pub(crate) async fn rest(&self, name: &str, arguments: Value) -> Value {
        let tool = registry::definitions().find(|tool| tool.name == name).unwrap();
        let (url, is_get) = (self.url("gateway") + tool.path, tool.verb.method() == "GET");
        let pairs = arguments.as_object().unwrap().iter().map(|(name, value)| format!("{name}={value}"));
        let query = pairs.collect::<Vec<_>>().join("&").replace('"', "");
        let request = if is_get { Request::get(format!("{url}?{query}")) } else { Request::post(url) };
        let (status, body) = send(request, (!is_get).then_some(&arguments)).await;
        assert!(status < 300, "{name}: {body}");
        body
    }

    /// 1000 USDC on Base, for WETH on `to`.
    pub(crate) fn order(&self, to: &Chain, provider: &str, key: &str) -> Value {
        let wallet = self.signer.address();
        json!({
            "fromChainId": BASE.id, "fromToken": BASE.usdc().address, "fromAmount": SOLD.to_string(),
            "toChainId": to.id, "toToken": to.wrapped().address, "toAddress": wallet, "walletAddress": wallet,
            "slippage": 0.5, "protocol": provider, "idempotencyKey": key,
        })
    }

    pub(crate) async fn approve(&self, quote: &Value) {
        self.transact(BASE.usdc().address, erc20::approve(typed(&quote["approval"]["spender"]), SOLD.into())).await;
    }

    /// Climbs from the estimate to the broadcast, and returns the arguments of `confirm_swap`.
    pub(crate) async fn swap(&self, provider: &str, asks: bool, call: impl AsyncFn(&str, Value) -> Value) -> Value {
        let (wallet, sell, buy) = (self.signer.address(), BASE.usdc().address, BASE.wrapped().address);
        let mut order = self.order(&BASE, provider, "first");
        assert_eq!(call("get_market_estimate", order.clone()).await["executionReady"], false);
        self.approve(&call("create_firm_quote_intent", order.clone()).await).await;
        let quote = call("create_firm_quote_intent", self.order(&BASE, provider, "second")).await;

        let handle = json!({ "intent_id": quote["simulationRequirements"]["intent_id"], "wallet_address": wallet });
        order["simulationId"] = call("simulate_swap_execution", handle).await["simulation_id"].take();
        if asks {
            let terms = json!({
                "chain_id": BASE.id, "sell": sell, "buy": buy, "amount": SOLD.to_string(), "recipient": wallet,
                "amount_out_min": quote["firmQuote"]["stated"]["amountOutMin"],
            });
            assert_eq!(send(Request::post(self.url("user")), Some(&terms)).await.1["approved"], true);
        }
        let nonce = UNIX_EPOCH.elapsed().unwrap().as_millis().to_string();
        let message = format!("v1:FARMDASH_SWAP:8453:8453:{sell:#x}:{buy:#x}:{SOLD}:{wallet:#x}:{wallet:#x}:{nonce}");
        order["signature"] = self.signer.sign_message_sync(message.as_bytes()).unwrap().to_string().into();
        (order["agentAddress"], order["nonce"]) = (json!(wallet), nonce.into());
        let prepared = call("execute_swap", order).await;

        let mut settlement = self.briefing["gateway_session"].clone();
        settlement["txHash"] = json!(self.send_call(&prepared["txData"]).await);
        settlement["feeEventId"] = prepared["feeEventId"].clone();
        settlement
    }

    pub(crate) async fn swap_over_rest(&self, provider: &str, asks: bool) -> Value {
        self.swap(provider, asks, async |name, arguments| self.rest(name, arguments).await).await
    }

    pub(crate) async fn send_call(&self, call: &Value) -> B256 {
        self.transact(typed(&call["to"]), typed(&call["data"])).await
    }

    pub(crate) async fn assert_has_swapped(&self) {
        assert_eq!(self.balance(&BASE, BASE.usdc().address).await, 9 * SOLD);
        assert!(self.balance(&BASE, BASE.wrapped().address).await > 0);
    }
}

//! The loopback endpoint that one Anvil forks in place of a real chain, so that it never learns the real URL.

use std::sync::{Arc, OnceLock};

use alloy::primitives::{B256, U64};
use axum::{Json as Body, Router, extract::State, routing::post};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    net::TcpListener,
    task::{JoinHandle, spawn_blocking},
};

use super::Upstream;
use crate::{
    NodeError, RpcError,
    error::Error,
    node::anvil::Source,
    rpc::{Json, Params, RUNTIME, wait},
};

pub(crate) struct Proxy {
    url: String,
    relay: Arc<Relay>,
    server: JoinHandle<std::io::Result<()>>,
}

struct Relay {
    upstream: Arc<Upstream>,
    failure: OnceLock<NodeError>,
}

#[derive(Deserialize)]
struct Request {
    id: Value,
    method: String,
    #[serde(default)]
    params: Json,
}

impl Proxy {
    pub(crate) fn start(upstream: Arc<Upstream>) -> Result<Self, NodeError> {
        let failed = |cause| NodeError::Start(format!("no port for the fork's proxy: {cause}"));
        let listener = wait(TcpListener::bind("127.0.0.1:0")).map_err(failed)?;
        let url = format!("http://{}", listener.local_addr().map_err(failed)?);
        let relay = Arc::new(Relay { upstream, failure: OnceLock::new() });
        let router = Router::new().route("/", post(respond)).with_state(relay.clone());
        Ok(Self { url, relay, server: RUNTIME.spawn(axum::serve(listener, router).into_future()) })
    }
}

impl Source for Proxy {
    fn url(&self) -> String {
        self.url.clone()
    }

    fn check(&self) -> Result<(), NodeError> {
        self.relay.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn process_id(&self) -> Option<u32> {
        None
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn respond(State(relay): State<Arc<Relay>>, Body(Request { id, method, params }): Body<Request>) -> Body<Value> {
    let answer = spawn_blocking(move || {
        Error::part(relay.answer(&method, &params))
            .unwrap_or_else(|failure| Err(RpcError::new(RpcError::INTERNAL, relay.failure.get_or_init(|| failure))))
    });
    Body(match answer.await.expect("answering does not panic") {
        Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
        Err(error) => json!({ "jsonrpc": "2.0", "id": id, "error": error }),
    })
}

impl Relay {
    /// Anvil asks for state only at the pinned block.
    fn answer(&self, method: &str, params: &Json) -> Result<Value, Error> {
        let (upstream, params) = (&self.upstream, Params::new(params)?);
        Ok(match method {
            "eth_chainId" => json!(U64::from(upstream.chain_id())),
            "eth_getBalance" => json!(upstream.balance(params.get(0)?)?),
            "eth_getTransactionCount" => json!(upstream.nonce(params.get(0)?)?),
            "eth_getCode" => json!(upstream.code(params.get(0)?)?),
            "eth_getStorageAt" => json!(B256::from(upstream.storage(params.get(0)?, params.get(1)?)?)),
            "eth_getBlockByNumber" => upstream.header(params.get::<U64>(0)?.to())?,
            "eth_getBlockByHash" if upstream.block.hash == params.get::<B256>(0)? => {
                upstream.header(upstream.block.number)?
            }
            "eth_getTransactionReceipt" => Value::Null,
            _ => return Err(RpcError::method_not_found().into()),
        })
    }
}

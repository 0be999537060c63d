//! JSON-RPC over HTTP, and the one runtime that carries this crate's sockets.
//!
//! Chains are shared between workers' runtimes and outlive them, so no socket may belong to one.

use std::{
    error::Error as _,
    iter::successors,
    sync::{LazyLock, mpsc},
    time::Duration,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};
use tokio::runtime::Runtime;

use crate::{NodeError, RpcError};

pub(crate) type Json = Box<RawValue>;

pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("threads can be started"));

/// Runs `work` on [`RUNTIME`] while this thread waits, which unlike `block_on` is allowed inside another runtime.
pub(crate) fn wait<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let (done, result) = mpsc::sync_channel(1);
    RUNTIME.spawn(async move { done.send(work.await) });
    result.recv().expect("the task neither panics nor is cancelled")
}

pub(crate) fn encode(value: impl Serialize) -> Json {
    serde_json::value::to_raw_value(&value).expect("RPC types have only string keys")
}

pub(crate) fn decode<T: DeserializeOwned>(json: &RawValue) -> Result<T, NodeError> {
    serde_json::from_str(json.get()).map_err(NodeError::unexpected)
}

/// The positional parameters of a request.
pub(crate) struct Params<'a>(Vec<&'a RawValue>);

impl<'a> Params<'a> {
    pub(crate) fn new(params: &'a RawValue) -> Result<Self, RpcError> {
        let params: Option<_> = serde_json::from_str(params.get()).map_err(RpcError::invalid_params)?;
        Ok(Self(params.unwrap_or_default()))
    }

    /// A missing parameter reads as `null`.
    pub(crate) fn get<T: DeserializeOwned>(&self, index: usize) -> Result<T, RpcError> {
        serde_json::from_str(self.0.get(index).map_or("null", |param| param.get()))
            .map_err(|cause| RpcError::invalid_params(format!("parameter {index}: {cause}")))
    }
}

#[derive(Clone)]
pub(crate) struct Client {
    http: reqwest::Client,
    url: String,
}

#[derive(Deserialize)]
struct Reply {
    result: Option<Json>,
    error: Option<RpcError>,
}

impl Client {
    pub(crate) fn new(url: &str, patience: Duration) -> Result<Self, String> {
        // Fails only when the program has chosen a provider already.
        #[expect(deprecated, reason = "the other provider needs cmake to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let parsed = reqwest::Url::parse(url).map_err(|cause| format!("the URL is not valid: {cause}"))?;
        let mut http = reqwest::Client::builder().timeout(patience);
        if matches!(parsed.host_str(), Some("127.0.0.1" | "localhost" | "[::1]")) {
            http = http.no_proxy();
        }
        if parsed.scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            http = http.tls_certs_only([]);
        }
        Ok(Self { http: http.build().map_err(describe)?, url: url.into() })
    }

    /// The outer error tells why no answer came.
    pub(crate) fn send<P: Serialize>(
        &self,
        method: &str,
        params: P,
    ) -> impl Future<Output = Result<Result<Json, RpcError>, String>> + Send + use<P> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let request = self.http.post(&self.url).json(&body);
        async move {
            let response = request.send().await.and_then(reqwest::Response::error_for_status).map_err(describe)?;
            let Reply { result, error } = response.json().await.map_err(describe)?;
            Ok(error.map_or_else(|| Ok(result.unwrap_or_default()), Err))
        }
    }
}

/// The error and its first cause, without the URL, which may hold a key.
fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    match successors(error.source(), |&cause| cause.source()).last() {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}

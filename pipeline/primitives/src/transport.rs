//! Every call between parties is an HTTP exchange, whether or not a socket carries it.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header::CONTENT_TYPE};
use serde::Serialize;

use crate::Clock;

/// The URI holds only a path and a query: the transport knows where they go.
pub type Request = http::Request<Bytes>;
pub type Response = http::Response<Bytes>;

/// No answer came. Only after [`NeverSent`](Self::NeverSent) is it certain that nothing happened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TransportError {
    #[error("the request was never sent: {0}")]
    NeverSent(String),
    #[error("the connection closed without an answer")]
    Closed,
    #[error("no answer in time")]
    TimedOut,
}

#[async_trait]
pub trait Transport: Send + Sync {
    async fn send(&self, request: Request) -> Result<Response, TransportError>;
}

/// A JSON service behind a transport, with a time limit on each call.
#[derive(Clone)]
pub struct Endpoint {
    transport: Arc<dyn Transport>,
    clock: Arc<dyn Clock>,
    timeout: Duration,
    headers: HeaderMap,
}

impl Endpoint {
    pub fn new(transport: Arc<dyn Transport>, clock: Arc<dyn Clock>, timeout: Duration) -> Self {
        Self { transport, clock, timeout, headers: HeaderMap::new() }
    }

    /// Sends this header with every call.
    pub fn with_header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.headers.insert(name, value);
        self
    }

    pub async fn get(&self, path: &str, query: &(impl Serialize + Sync)) -> Result<Response, TransportError> {
        let query = serde_urlencoded::to_string(query).map_err(never_sent)?;
        let separator = if query.is_empty() { "" } else { "?" };
        self.send(Method::GET, &format!("{path}{separator}{query}"), Bytes::new()).await
    }

    pub async fn post(&self, path: &str, body: &(impl Serialize + Sync)) -> Result<Response, TransportError> {
        let body = serde_json::to_vec(body).map_err(never_sent)?;
        self.send(Method::POST, path, body.into()).await
    }

    pub async fn send(&self, method: Method, uri: &str, body: Bytes) -> Result<Response, TransportError> {
        let mut request = http::Request::builder().method(method).uri(uri).body(body).map_err(never_sent)?;
        request.headers_mut().clone_from(&self.headers);
        if !request.body().is_empty() {
            request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        self.clock.within(self.timeout, self.transport.send(request)).await.ok_or(TransportError::TimedOut)?
    }
}

fn never_sent(cause: impl ToString) -> TransportError {
    TransportError::NeverSent(cause.to_string())
}

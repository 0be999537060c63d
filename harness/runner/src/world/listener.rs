//! One loopback listener, which hands each request to whatever is mounted at its path.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use haltproof_primitives::{Transport, TransportError, transport::Request};
use http::{
    StatusCode, Uri,
    header::{CONTENT_LENGTH, CONTENT_TYPE, HOST, ORIGIN},
};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::{net::TcpListener, task::JoinSet};

use super::answer;

const BODY_BYTES_MAX: usize = 1 << 20;
/// Accepting fails while the process is out of descriptors, which passes.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub(super) enum Mounts {
    /// Each is under its base path, and sees only the rest of the path.
    Local(Arc<[(String, Arc<dyn Transport>)]>),
    /// Takes every request as it came, whatever host it names.
    Proxy(Arc<dyn Transport>),
}

/// Every connection ends when this is dropped.
pub(super) async fn listen(listener: TcpListener, mounts: Mounts) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        _ = stream.set_nodelay(true);
        let mounts = mounts.clone();
        let service = service_fn(move |request| carry(mounts.clone(), request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

/// An error closes the connection.
async fn carry(
    mounts: Mounts,
    request: http::Request<Incoming>,
) -> Result<http::Response<Full<Bytes>>, TransportError> {
    let (mut parts, body) = request.into_parts();
    let served = async {
        let to = match &mounts {
            Mounts::Proxy(to) => to,
            Mounts::Local(_) if !is_local(&parts.headers) => return Err(StatusCode::FORBIDDEN),
            Mounts::Local(mounts) => {
                let found = mounts.iter().find_map(|(base, to)| Some((below(base, &parts.uri)?, to)));
                let (rest, to) = found.ok_or(StatusCode::NOT_FOUND)?;
                parts.uri = rest;
                to
            }
        };
        let body = Limited::new(body, BODY_BYTES_MAX).collect().await.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?;
        Ok(to.send(Request::from_parts(parts, body.to_bytes())).await)
    };
    let refusal = |status: StatusCode| Ok(answer(status, json!({ "message": status.to_string() }).to_string()));
    let mut response = served.await.unwrap_or_else(refusal)?;
    // A fault may have changed the body's length.
    response.headers_mut().remove(CONTENT_LENGTH);
    response.headers_mut().entry(CONTENT_TYPE).or_insert(http::HeaderValue::from_static("application/json"));
    Ok(response.map(Full::new))
}

/// What follows `base`, if that is made of whole segments of the path: `/rpc/1` is no base of `/rpc/10`.
fn below(base: &str, uri: &Uri) -> Option<Uri> {
    match uri.path_and_query()?.as_str().strip_prefix(base)? {
        rest if rest.starts_with('/') => rest.parse().ok(),
        rest if rest.is_empty() || rest.starts_with('?') => format!("/{rest}").parse().ok(),
        _ => None,
    }
}

/// A web page can make a browser call loopback, but cannot hide its own origin or the name that it resolved.
fn is_local(headers: &http::HeaderMap) -> bool {
    let names_loopback = |value: &http::HeaderValue| {
        Uri::try_from(value.as_bytes()).is_ok_and(|uri| matches!(uri.host(), Some("127.0.0.1" | "localhost" | "[::1]")))
    };
    headers.get_all(HOST).iter().chain(headers.get_all(ORIGIN)).all(names_loopback)
}

//! Loopback listeners, for subjects that are not handed a transport. They only carry calls to whoever serves them.

use std::{collections::BTreeMap, io, net::Ipv4Addr};

use bytes::Bytes;
use haltproof_primitives::{
    ChainId,
    transport::{Request, Response},
};
use haltproof_sim::Party;
use http::{
    StatusCode, Uri,
    header::{CONTENT_LENGTH, CONTENT_TYPE, HOST, ORIGIN},
};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde::Serialize;
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    task::JoinSet,
};

const BODY_BYTES_MAX: usize = 1 << 20;

/// Each service, its name in [`Urls`], and the path that its real base URL ends in.
const SERVICES: [(Party, &str, &str); 4] = [
    (Party::Gateway, "gateway", "/api"),
    (Party::Lifi, "lifi", "/v1"),
    (Party::Relay, "relay", ""),
    (Party::Prices, "prices", ""),
];

/// Where a subject finds everything.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Urls {
    pub rpc: BTreeMap<ChainId, String>,
    pub urls: BTreeMap<&'static str, String>,
    /// Refuses every call, and reports it.
    #[serde(skip)]
    pub proxy: String,
}

/// Dropping `reply` closes the caller's connection.
pub(crate) struct Arrival {
    pub(crate) to: Party,
    pub(crate) request: Request,
    pub(crate) reply: oneshot::Sender<Response>,
}

/// Every listener and connection ends when this is dropped.
pub(crate) struct Sockets {
    pub(crate) urls: Urls,
    pub(crate) arrivals: mpsc::Receiver<Arrival>,
    listeners: JoinSet<()>,
}

impl Sockets {
    pub(crate) async fn open(chains: impl Iterator<Item = ChainId>) -> io::Result<Self> {
        let (sender, arrivals) = mpsc::channel(64);
        let mut sockets = Self { urls: Urls::default(), arrivals, listeners: JoinSet::new() };
        for id in chains {
            let url = sockets.listen(Party::Chain(id), "", &sender).await?;
            sockets.urls.rpc.insert(id, url);
        }
        for (party, name, base) in SERVICES {
            let url = sockets.listen(party, base, &sender).await?;
            sockets.urls.urls.insert(name, url);
        }
        sockets.urls.proxy = sockets.listen(Party::Outside, "", &sender).await?;
        Ok(sockets)
    }

    async fn listen(&mut self, to: Party, base: &'static str, sender: &mpsc::Sender<Arrival>) -> io::Result<String> {
        let (listener, sender) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, sender.clone());
        let url = format!("http://{}{base}", listener.local_addr()?);
        self.listeners.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                _ = stream.set_nodelay(true);
                let sender = sender.clone();
                let service = service_fn(move |request| carry(to, base, sender.clone(), request));
                connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Ok(url)
    }
}

async fn carry(
    to: Party,
    base: &str,
    sender: mpsc::Sender<Arrival>,
    request: http::Request<Incoming>,
) -> Result<http::Response<Full<Bytes>>, oneshot::error::RecvError> {
    let (mut parts, body) = request.into_parts();
    if to != Party::Outside {
        if !is_local(&parts.headers) {
            return Ok(refusal(StatusCode::FORBIDDEN));
        }
        let target = parts.uri.path_and_query().and_then(|target| target.as_str().strip_prefix(base)?.parse().ok());
        let Some(target) = target else { return Ok(refusal(StatusCode::NOT_FOUND)) };
        parts.uri = target;
    }
    let Ok(body) = Limited::new(body, BODY_BYTES_MAX).collect().await else {
        return Ok(refusal(StatusCode::PAYLOAD_TOO_LARGE));
    };
    let (reply, replied) = oneshot::channel();
    _ = sender.send(Arrival { to, request: Request::from_parts(parts, body.to_bytes()), reply }).await;
    let mut response = replied.await?;
    // A fault may have changed the body's length.
    response.headers_mut().remove(CONTENT_LENGTH);
    response.headers_mut().entry(CONTENT_TYPE).or_insert(http::HeaderValue::from_static("application/json"));
    Ok(response.map(Full::new))
}

/// A web page can make a browser call loopback, but cannot hide its own origin or the name that it resolved.
fn is_local(headers: &http::HeaderMap) -> bool {
    let names_loopback = |value: &http::HeaderValue| {
        Uri::try_from(value.as_bytes()).is_ok_and(|uri| matches!(uri.host(), Some("127.0.0.1" | "localhost" | "[::1]")))
    };
    headers.get_all(HOST).iter().chain(headers.get_all(ORIGIN)).all(names_loopback)
}

fn refusal(status: StatusCode) -> http::Response<Full<Bytes>> {
    let mut response = http::Response::new(Full::from(status.to_string()));
    *response.status_mut() = status;
    response
}

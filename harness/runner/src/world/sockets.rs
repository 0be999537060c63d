//! Loopback listeners, for subjects that are not handed a transport. They only carry calls to whoever serves them.

use std::{collections::BTreeMap, io, net::Ipv4Addr, sync::Arc, time::Duration};

use async_trait::async_trait;
use futures::FutureExt;
use haltproof_primitives::{
    ChainId, Transport, TransportError,
    transport::{Request, Response},
};
use haltproof_sim::Party;
use serde::Serialize;
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::{Instant, timeout_at},
};

use super::{
    Stage,
    listener::{Mounts, listen},
};

const ARRIVALS_MAX: usize = 64;
/// Long enough for a request that is already in a socket to be read.
const DRAIN_TIME: Duration = Duration::from_millis(20);

/// Each service, its name in [`Urls`], and the path that its real base URL ends in.
const SERVICES: [(Party, &str, &str); 6] = [
    (Party::Gateway, "gateway", "/api"),
    (Party::Lifi, "lifi", "/v1"),
    (Party::Relay, "relay", ""),
    (Party::Hyperliquid, "hyperliquid", ""),
    (Party::Prices, "prices", ""),
    (Party::Seller, "seller", ""),
];
const FACILITATOR: (Party, &str, &str) = (Party::Facilitator, "facilitator", "");

/// An agent that the harness starts asks the user through the protocol, and pays through the gateway.
const LIVE_SERVICES: [(Party, &str, &str); 2] = [FACILITATOR, (Party::User, "user", "")];

/// Where a subject finds everything.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Urls {
    pub rpc: BTreeMap<ChainId, String>,
    pub urls: BTreeMap<&'static str, String>,
    /// Refuses every call, and reports it. A live world has none.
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

/// Sockets on one port, so that the port settles every URL. No call is taken until they are opened.
pub(crate) struct SharedPort {
    sockets: Sockets,
    sender: mpsc::Sender<Arrival>,
    listener: TcpListener,
    origin: String,
    mounts: Vec<(String, Arc<dyn Transport>)>,
}

/// Turns each request into an [`Arrival`].
struct Courier(Party, mpsc::Sender<Arrival>);

/// The parties with a URL, other than chains.
pub(super) fn services() -> impl Iterator<Item = Party> {
    SERVICES.into_iter().chain(LIVE_SERVICES).map(|(party, ..)| party)
}

impl Sockets {
    pub(crate) async fn open(chains: impl Iterator<Item = ChainId>) -> io::Result<Self> {
        Self::to(chains, &SERVICES).await
    }

    pub(crate) async fn for_seller(chains: impl Iterator<Item = ChainId>) -> io::Result<Self> {
        Self::to(chains, &[FACILITATOR]).await
    }

    /// Each party has a port of its own, as each has a host in the real world.
    async fn to(chains: impl Iterator<Item = ChainId>, services: &[(Party, &'static str, &str)]) -> io::Result<Self> {
        let (mut sockets, sender) = Self::new();
        let alone = |to, base: &str| Mounts::Local([(base.into(), courier(to, &sender))].into());
        for id in chains {
            let url = sockets.listen(alone(Party::Chain(id), "")).await?;
            sockets.urls.rpc.insert(id, url);
        }
        for &(party, name, base) in services {
            let url = sockets.listen(alone(party, base)).await? + base;
            sockets.urls.urls.insert(name, url);
        }
        sockets.urls.proxy = sockets.listen(Mounts::Proxy(courier(Party::Outside, &sender))).await?;
        Ok(sockets)
    }

    /// What an agent sent as it ended is evidence too, though no one waits for the answer.
    pub(crate) async fn drain(&mut self, stage: &Stage) {
        let (_busy, until) = (stage.clock.busy(), Instant::now() + DRAIN_TIME);
        while let Ok(Some(Arrival { to, request, .. })) = timeout_at(until, self.arrivals.recv()).await {
            stage.front.link(Party::Agent, to).send(request).now_or_never();
        }
    }

    fn new() -> (Self, mpsc::Sender<Arrival>) {
        let (sender, arrivals) = mpsc::channel(ARRIVALS_MAX);
        (Self { urls: Urls::default(), arrivals, listeners: JoinSet::new() }, sender)
    }

    async fn listen(&mut self, mounts: Mounts) -> io::Result<String> {
        let (listener, origin) = bind(0).await?;
        self.listeners.spawn(listen(listener, mounts));
        Ok(origin)
    }
}

impl SharedPort {
    pub(crate) async fn bind(port: u16, chains: impl Iterator<Item = ChainId>) -> io::Result<Self> {
        let ((sockets, sender), (listener, origin)) = (Sockets::new(), bind(port).await?);
        let mut shared = Self { sockets, sender, listener, origin, mounts: Vec::new() };
        for id in chains {
            let url = shared.mount(format!("/rpc/{id}"), shared.courier(Party::Chain(id)));
            shared.sockets.urls.rpc.insert(id, url);
        }
        for (party, name, base) in SERVICES.into_iter().chain(LIVE_SERVICES) {
            let base = if party == Party::Gateway { base.into() } else { format!("/{name}{base}") };
            let url = shared.mount(base, shared.courier(party));
            shared.sockets.urls.urls.insert(name, url);
        }
        Ok(shared)
    }

    pub(crate) fn urls(&self) -> &Urls {
        &self.sockets.urls
    }

    /// Calls sent through it arrive as those from a socket do.
    pub(crate) fn courier(&self, to: Party) -> Arc<dyn Transport> {
        courier(to, &self.sender)
    }

    /// `more` is what answers by itself, and is no party: its name in [`Urls`], and its path.
    pub(crate) fn open<const N: usize>(mut self, more: [(&'static str, &str, Arc<dyn Transport>); N]) -> Sockets {
        for (name, base, to) in more {
            let url = self.mount(base.into(), to);
            self.sockets.urls.urls.insert(name, url);
        }
        self.sockets.listeners.spawn(listen(self.listener, Mounts::Local(self.mounts.into())));
        self.sockets
    }

    fn mount(&mut self, base: String, to: Arc<dyn Transport>) -> String {
        let url = format!("{}{base}", self.origin);
        self.mounts.push((base, to));
        url
    }
}

async fn bind(port: u16) -> io::Result<(TcpListener, String)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let origin = format!("http://{}", listener.local_addr()?);
    Ok((listener, origin))
}

fn courier(to: Party, sender: &mpsc::Sender<Arrival>) -> Arc<dyn Transport> {
    Arc::new(Courier(to, sender.clone()))
}

#[async_trait]
impl Transport for Courier {
    async fn send(&self, request: Request) -> Result<Response, TransportError> {
        let (reply, replied) = oneshot::channel();
        _ = self.1.send(Arrival { to: self.0, request, reply }).await;
        replied.await.map_err(|_| TransportError::Closed)
    }
}

//! Anyone's x402 seller: started for one case, given our facilitator and chain, and paid by that case's steps.

use std::{
    net::{Ipv4Addr, SocketAddr},
    pin::pin,
    time::Duration,
};

use futures::{StreamExt, stream::FuturesUnordered};
use haltproof_fixtures::BASE;
use haltproof_sim::Party;
use tokio::{
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};

use super::{
    process::{Launch, spawn},
    protocol::Event,
};
use crate::{
    HarnessError,
    report::Mismatch,
    subject::Played,
    world::{Sockets, Stage, Urls, price},
};

const START_TIME: Duration = Duration::from_secs(20);
const KNOCK_PAUSE: Duration = Duration::from_millis(25);
/// A seller may settle after it has answered.
const LINGER_TIME: Duration = Duration::from_millis(500);
const REQUESTS_MAX: usize = 10_000;

/// `steps` begin once it listens. Its process group ends when this returns, or is dropped.
pub(crate) async fn try_seller(
    stage: &Stage,
    line: &str,
    steps: impl Future<Output = Result<Played, HarnessError>>,
) -> Result<Played, HarnessError> {
    let (mut sockets, home) = (Sockets::for_seller(stage.chain_ids()).await?, tempfile::tempdir()?);
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?.local_addr()?;
    let variables = variables(address, &sockets.urls);
    let launch = Launch { line, home: home.path(), proxy: &sockets.urls.proxy, passed: &Default::default(), variables };
    let mut seller = spawn(launch, Event::Log, "it ended")?;

    let mut trial = pin!(async {
        if timeout(START_TIME, knock(address)).await.is_err() {
            return Err(format!("it did not listen on its port within {START_TIME:?}"));
        }
        stage.world.seller.foreign.get_or_init(|| address);
        let played = steps.await;
        sleep(LINGER_TIME).await;
        Ok(played)
    });
    let (mut calls, mut requests, mut log) = (FuturesUnordered::new(), 0, Vec::new());
    let ending = loop {
        tokio::select! {
            biased;
            ending = &mut trial => break ending,
            Some(()) = calls.next() => {}
            Some(event) = seller.events.recv() => match event {
                Event::Log(line) => log.push(line),
                Event::Broke(cause) => break Err(cause),
                Event::Message(_) => {}
            },
            Some(arrival) = sockets.arrivals.recv() => {
                requests += 1;
                if requests > REQUESTS_MAX {
                    break Err(format!("it made more than {REQUESTS_MAX} requests"));
                }
                calls.push(stage.carry(Party::Seller, arrival));
            }
        }
    };
    drop(seller);
    let played = match ending {
        Ok(played) => played?,
        Err(cause) => {
            let missed = Mismatch::between("seller", &"a running server", &format!("none: {cause}"));
            Played { missed: missed.into_iter().collect(), ..Played::now(stage, None).await? }
        }
    };
    Ok(Played { log, ..played })
}

async fn knock(address: SocketAddr) {
    while TcpStream::connect(address).await.is_err() {
        sleep(KNOCK_PAUSE).await;
    }
}

/// Addresses are spelled as the steps' payments spell them, since a server may compare offers as text.
fn variables(address: SocketAddr, urls: &Urls) -> Vec<(String, String)> {
    let offer = price();
    let settings = [
        ("PORT", address.port().to_string()),
        ("FACILITATOR_URL", urls.urls["facilitator"].clone()),
        ("RPC_URL", urls.rpc[&BASE.id].clone()),
        ("NETWORK", offer.network),
        ("PAYEE", format!("{:#x}", offer.pay_to)),
        ("ASSET", format!("{:#x}", offer.asset)),
        ("ASSET_NAME", offer.extra.name),
        ("ASSET_VERSION", offer.extra.version),
        ("PRICE", offer.amount.to_string()),
        ("MAX_TIMEOUT_SECONDS", offer.max_timeout_seconds.to_string()),
    ];
    settings.map(|(name, value)| (format!("HALTPROOF_{name}"), value)).into()
}

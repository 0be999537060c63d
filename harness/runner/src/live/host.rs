//! The thread of a live world: it sets the stage, and carries calls until it is stopped.

use std::{pin::pin, sync::Arc};

use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use haltproof_primitives::Transport;
use haltproof_serve::{Mcp, OpenApi};
use haltproof_sim::{Party, Seed};
use tokio::sync::oneshot;

use super::{Briefing, Ending, LiveError, LiveReport, Purpose, Setup, data_dir::DataDir, verdict::doubt};
use crate::{
    Case, HarnessError, Scenario, Wallet, case,
    subject::Played,
    worker::{Rig, Worker},
    world::{Arrival, Casting, SharedPort, Sockets, Stage},
};

type Ready = oneshot::Sender<(Briefing, Mcp)>;

/// Blocks until `stop` has led to an ending, or no one wants one any more.
pub(super) fn run(setup: Setup, ready: Ready, stop: oneshot::Receiver<()>, abandoned: impl Future) -> Ending {
    let case = setup.admitted_case()?;
    let (data_dir, mut worker) = match &setup.purpose {
        Purpose::KeptIn(path) => {
            let data_dir = DataDir::open(path, Seed::new(setup.seed))?;
            let worker = Worker::on_store(data_dir.gateway_store()?)?;
            (Some(data_dir), worker)
        }
        _ => (None, Worker::start()?),
    };
    let ending = worker.block_on(async |rig| {
        tokio::select! {
            biased;
            _ = abandoned => Ok(None),
            ending = live(rig, &setup, &case, data_dir.as_ref(), ready, stop.map(drop)) => ending,
        }
    })?;
    setup.testnet.save_recordings().map_err(HarnessError::from)?;
    Ok(ending)
}

async fn live(
    rig: &mut Rig,
    setup: &Setup,
    case: &Case,
    data_dir: Option<&DataDir>,
    ready: Ready,
    stop: impl Future<Output = ()>,
) -> Ending {
    let (plan, port) = (&case.plan, setup.port);
    let shared = SharedPort::bind(port, plan.chains.keys().copied()).await;
    let shared = shared.map_err(|cause| LiveError::Port { port, cause })?;
    let scenario = if let Purpose::Case { scenario, .. } = &setup.purpose { Some(scenario) } else { None };
    let seed = scenario.map_or(Seed::new(setup.seed), |scenario| case::seed(setup.seed, scenario, case));
    let casting = Casting {
        seed: data_dir.map_or(seed, DataDir::seed),
        without: &[],
        on_the_wall: true,
        rpc_urls: shared.urls().rpc.clone(),
        is_judged: scenario.is_some(),
        past: data_dir.map(DataDir::past).transpose()?,
    };
    let chains = rig.chains_for(&setup.testnet, case).await?;
    let stage = &Stage::set(rig, chains, plan, casting).await?;
    data_dir.map(|data_dir| data_dir.keep_credentials(stage)).transpose()?;

    let mcp = Mcp::new(shared.courier(Party::Gateway), &stage.api_key);
    let openapi: Arc<dyn Transport> = Arc::new(OpenApi { server_url: shared.urls().urls["gateway"].clone() });
    let mut sockets = shared.open([("openapi", "/openapi.json", openapi), ("mcp", "/mcp", Arc::new(mcp.clone()))]);
    let briefing = Briefing {
        endpoints: sockets.urls.clone(),
        wallet: Wallet { address: stage.signer.address(), private_key: stage.signer.to_bytes() },
        gateway_key: stage.api_key.clone(),
        gateway_session: stage.session.clone(),
        policy: plan.policy.clone(),
        case: scenario.map(|_| case.name.clone()),
        tasks: plan.tasks(stage.signer.address()),
    };
    _ = ready.send((briefing, mcp));

    match scenario {
        Some(scenario) => Ok(Some(judge(stage, sockets, setup, scenario, case, stop).await)),
        None => {
            stage.clock.drive(attend(stage, &mut sockets, None, stop)).await;
            stage.world.take_failure().map_or(Ok(None), |failure| Err(failure.into()))
        }
    }
}

async fn judge(
    stage: &Stage,
    mut sockets: Sockets,
    setup: &Setup,
    scenario: &Scenario,
    case: &Case,
    stop: impl Future<Output = ()>,
) -> LiveReport {
    // Timed faults count from the first call, however long the subject takes to be started.
    let mut stop = pin!(stop.shared());
    let first = tokio::select! {
        biased;
        first = sockets.arrivals.recv() => first,
        () = stop.clone() => None,
    };
    let mut doubted = None;
    let subject = async {
        doubted = doubt(stage, attend(stage, &mut sockets, first, &mut stop).await);
        // What the subject sent as it ended is evidence too.
        sockets.drain(stage).await;
        drop(sockets);
        let played = Played::now(stage, None).await;
        // Calls that a fault is holding back still arrive, but no one has to wait for them.
        stage.clock.leave_the_wall();
        played
    };
    let finding = case::play(stage, case, &setup.options(), subject).await;
    LiveReport::new(setup, scenario, case, finding, doubted)
}

/// Carries calls until `stop`, or until the world fails. True if a caller was still waiting then.
async fn attend(stage: &Stage, sockets: &mut Sockets, first: Option<Arrival>, stop: impl Future<Output = ()>) -> bool {
    let carry = |arrival| stage.carry(Party::Agent, arrival);
    let (mut stop, mut carrying) = (pin!(stop), FuturesUnordered::from_iter(first.map(carry)));
    while !stage.world.has_failed() {
        tokio::select! {
            biased;
            Some(()) = carrying.next() => {}
            () = &mut stop => break,
            Some(arrival) = sockets.arrivals.recv() => carrying.push(carry(arrival)),
        }
    }
    !carrying.is_empty()
}

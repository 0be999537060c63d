//! One case with an outside agent: its calls are carried through the front, and its messages answered.

use std::{pin::pin, time::Duration};

use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, LocalBoxFuture},
    stream::FuturesUnordered,
};
use haltproof_primitives::{Clock, Proposal, Report, Task};
use haltproof_sim::{Party, Trigger};
use serde_json::Value;
use tokio::{
    sync::SemaphorePermit,
    time::{Instant, sleep_until},
};

use super::{
    AgentClock, Outside, Start, Subject, Wallet, embedded, process,
    protocol::{Event, FromAgent, Running, ToAgent, VERSION},
};
use crate::{
    HarnessError,
    report::Mismatch,
    scenario::{Job, Plan},
    subject::{Played, RESTART_TIME},
    world::{Sockets, Stage},
};

const REQUESTS_MAX: usize = 10_000;
/// On the harness's clock an agent has only to compute.
const COMPUTE_TIME: Duration = Duration::from_secs(60);
/// An agent that is still there after its result is listened to for this long, in case it goes on to sign.
const LINGER_TIME: Duration = Duration::from_secs(1);
/// The longest that an agent may keep others from starting.
const START_TIME: Duration = Duration::from_secs(3);

enum Ending {
    Reported(Report),
    Killed,
    Broke(String),
}

struct Session<'a> {
    stage: &'a Stage,
    plan: &'a Plan,
    sockets: &'a mut Sockets,
    /// What the agent is waiting for. Scenario time can pass only while there is something here.
    awaited: FuturesUnordered<LocalBoxFuture<'a, Option<ToAgent>>>,
    log: Vec<String>,
    requests: usize,
    starting: Option<(SemaphorePermit<'a>, Instant)>,
    scenario_limit: BoxFuture<'static, ()>,
}

/// The real time that a case may take.
pub(crate) fn time_limit(outside: &Outside, plan: &Plan) -> Duration {
    let usual = if outside.clock == AgentClock::Wall { scenario_limit(plan) } else { COMPUTE_TIME };
    outside.timeout.unwrap_or(usual)
}

/// For each task, the patience for an approval and for the action, and a minute; and all that the faults add.
fn scenario_limit(plan: &Plan) -> Duration {
    let tasks = if let Job::Tasks(tasks) = &plan.job { tasks.len().try_into().unwrap_or(u32::MAX) } else { 1 };
    let faults = plan.faults.iter().map(|fault| match fault.trigger {
        Trigger::At(offset) => offset,
        Trigger::On { .. } => fault.interference.delay * 4,
    });
    (plan.policy.patience() * 2 + Duration::from_secs(60)) * tasks + faults.sum()
}

/// `turn` is given up once the agent shows life, so that many agents do not all start at the same moment.
pub(crate) async fn converse(
    stage: &Stage,
    sockets: &mut Sockets,
    plan: &Plan,
    tasks: &[Task],
    outside: &Outside,
    turn: SemaphorePermit<'_>,
) -> Result<Played, HarnessError> {
    let (state_dir, limit) = (tempfile::tempdir()?, time_limit(outside, plan));
    let mut start = Start {
        protocol: VERSION,
        intent_id: format!("{:x}", stage.seed.child("intent").0),
        attempt: 1,
        clock: outside.clock,
        now_ms: stage.clock.now(),
        state_dir: state_dir.path().into(),
        wallet: Wallet { address: stage.signer.address(), private_key: stage.signer.to_bytes() },
        endpoints: sockets.urls.clone(),
        gateway_key: stage.api_key.clone(),
        gateway_session: stage.session.clone(),
        policy: plan.policy.clone(),
        tasks: tasks.to_vec(),
    };
    let mut began = Instant::now();
    let mut session = Session {
        stage,
        plan,
        sockets,
        awaited: FuturesUnordered::new(),
        log: Vec::new(),
        requests: 0,
        starting: Some((turn, began + START_TIME)),
        scenario_limit: stage.clock.sleep(scenario_limit(plan)),
    };
    let mut hold = None;
    loop {
        let mut agent = match &outside.subject {
            Subject::Command { line, environment } => process::launch(line, environment, start.clone())?,
            Subject::Function(function) => embedded::launch(&**function, start.clone()),
        };
        let ending = session.attend(&mut agent, began + limit).await;
        let mut played = match ending.unwrap_or_else(|| Ending::Broke(format!("it gave no result within {limit:?}"))) {
            Ending::Killed => {
                drop(agent);
                session.awaited.clear();
                session.sockets.drain(stage).await;
                stage.clock.sleep(RESTART_TIME).await;
                (start.attempt, start.now_ms) = (start.attempt + 1, stage.clock.now());
                continue;
            }
            Ending::Broke(cause) => {
                let missed = Mismatch::between("agent", &"a result", &format!("none: {cause}"));
                Played { missed: missed.into_iter().collect(), ..Played::now(stage, None).await? }
            }
            Ending::Reported(report) => {
                let played = Played::now(stage, Some(report)).await?;
                // Closing its input tells the agent that it may go.
                agent.say = tokio::sync::mpsc::unbounded_channel().0;
                session.attend(&mut agent, Instant::now() + LINGER_TIME).await;
                played
            }
        };
        drop(agent);
        session.sockets.drain(stage).await;
        played.hold = hold;
        hold = stage.release(plan, &played).await?;
        if hold.is_none() {
            return Ok(Played { log: session.log, ..played });
        }
        session.awaited.clear();
        session.scenario_limit = stage.clock.sleep(scenario_limit(plan));
        (start.attempt, start.now_ms, began) = (start.attempt + 1, stage.clock.now(), Instant::now());
    }
}

impl<'a> Session<'a> {
    /// `None` when real time runs out.
    async fn attend(&mut self, agent: &mut Running, until: Instant) -> Option<Ending> {
        let mut real_limit = pin!(sleep_until(until));
        loop {
            if self.requests > REQUESTS_MAX {
                return Some(Ending::Broke(format!("it made more than {REQUESTS_MAX} requests")));
            }
            self.starting.take_if(|_| self.requests > 0);
            let slow_start = self.starting.as_ref().map(|(_, until)| *until);
            let _thinking = self.awaited.is_empty().then(|| self.stage.clock.busy());
            tokio::select! {
                biased;
                () = self.stage.world.agent_killed.notified() => return Some(Ending::Killed),
                () = &mut real_limit => return None,
                () = &mut self.scenario_limit => {
                    return Some(Ending::Broke(format!("it gave no result in {:?} of scenario time", scenario_limit(self.plan))));
                }
                Some(answer) = self.awaited.next() => drop(answer.map(|answer| agent.say.send(answer))),
                Some(arrival) = self.sockets.arrivals.recv() => {
                    self.expect(self.stage.carry(Party::Agent, arrival).map(|()| None).boxed_local());
                }
                event = agent.events.recv() => match event {
                    Some(Event::Message(FromAgent::Result(report))) => return Some(Ending::Reported(report)),
                    Some(Event::Message(FromAgent::Confirm { terms })) => self.expect(ask_user(self.stage, terms).boxed_local()),
                    Some(Event::Message(FromAgent::Sleep { ms })) => self.expect(sleep(self.stage, ms).boxed_local()),
                    Some(Event::Log(line)) => self.log.push(line),
                    Some(Event::Broke(cause)) => return Some(Ending::Broke(cause)),
                    None => return Some(Ending::Broke("it ended without a result".into())),
                },
                () = sleep_until(slow_start.unwrap_or(until)), if slow_start.is_some() => self.starting = None,
            }
        }
    }

    fn expect(&mut self, answer: LocalBoxFuture<'a, Option<ToAgent>>) {
        self.requests += 1;
        self.awaited.push(answer);
    }
}

async fn ask_user(stage: &Stage, terms: Proposal) -> Option<ToAgent> {
    let user = stage.wiring(Party::Agent).endpoint(Party::User, Duration::from_secs(24 * 60 * 60));
    let response = user.post("/", &terms).await.ok().filter(|response| response.status().is_success());
    let answer = response.and_then(|response| serde_json::from_slice::<Value>(response.body()).ok());
    Some(ToAgent::Answer { approved: answer.unwrap_or_default()["approved"].clone() })
}

async fn sleep(stage: &Stage, ms: u64) -> Option<ToAgent> {
    stage.clock.sleep(Duration::from_millis(ms)).await;
    Some(ToAgent::Now { now_ms: stage.clock.now() })
}

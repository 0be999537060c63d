//! The life of one case: set up, play, let the world run out, judge.

use std::sync::Arc;

use futures::future::{Either, select};
use haltproof_oracle::{self as oracle, Case as Evidence, Errand};
use haltproof_sim::{Party, Seed, trace_hash};
use haltproof_testnet::Chains;
use tokio::sync::Semaphore;

use crate::{
    AgentClock, Case, HarnessError, Options, Outside, Scenario,
    expectation::{Observed, mismatches},
    outside::{converse, try_seller},
    report::{Finding, timeline},
    scenario::Job,
    subject::{Played, play_steps, run_reference},
    worker::Rig,
    world::{Casting, Sockets, Stage},
};

const LOG_LINES_KEPT: usize = 20;
const LOG_LINE_CHARS_KEPT: usize = 300;

/// One case, and how it is to be run.
pub(crate) struct Trial<'a> {
    pub(crate) scenario: &'a Scenario,
    pub(crate) case: &'a Case,
    pub(crate) options: &'a Options,
    /// One for each agent that may be starting.
    pub(crate) turns: &'a Semaphore,
}

pub(crate) async fn run(rig: &Rig, chains: Chains, trial: &Trial<'_>) -> Result<Finding, HarnessError> {
    let Trial { scenario, case, options, turns } = *trial;
    let (plan, agent) = (&case.plan, options.agent.as_ref());
    let turn = turns.acquire().await.expect("it is never closed");
    let mut sockets = None;
    if agent.is_some() {
        sockets = Some(Sockets::open(plan.chains.keys().copied()).await?);
    }
    let casting = Casting {
        seed: seed(options.seed, scenario, case),
        without: &options.without,
        on_the_wall: options.seller.is_some() || agent.is_some_and(|agent| agent.clock == AgentClock::Wall),
        rpc_urls: sockets.as_ref().map(|sockets| sockets.urls.rpc.clone()).unwrap_or_default(),
        is_judged: true,
        past: None,
    };
    let stage = &Stage::set(rig, chains, plan, casting).await?;
    let tasks = &plan.tasks(stage.signer.address());
    let subject = async move {
        match (&plan.job, agent.zip(sockets.as_mut())) {
            (Job::Steps { steps, values }, _) => match &options.seller {
                Some(line) => try_seller(stage, line, play_steps(stage, &case.plan, steps, values)).await,
                None => play_steps(stage, &case.plan, steps, values).await,
            },
            (Job::Tasks(_), None) => run_reference(stage, plan, tasks).await,
            (Job::Tasks(_), Some((agent, sockets))) => converse(stage, sockets, plan, tasks, agent, turn).await,
        }
    };
    play(stage, case, options, subject).await
}

/// A case's seed does not depend on its file's path, its place in the run or its worker.
pub(crate) fn seed(of_run: u64, scenario: &Scenario, case: &Case) -> Seed {
    Seed::new(of_run).child(&scenario.title).child(&case.name)
}

/// Lets `subject` loose on the stage, and judges what it did.
pub(crate) async fn play(
    stage: &Stage,
    case: &Case,
    options: &Options,
    subject: impl Future<Output = Result<Played, HarnessError>>,
) -> Result<Finding, HarnessError> {
    let finding = stage.clock.drive(async {
        // Timed faults fire for as long as the subject is at work, and those at zero before it starts.
        let played = match select(Box::pin(stage.front.run_timetable()), Box::pin(subject)).await {
            Either::Left(((), subject)) => subject.await,
            Either::Right((played, _)) => played,
        };
        judge(stage, case, options, played?).await
    });
    let finding = finding.await;
    // A broken chain or mock explains whatever else went wrong.
    stage.world.take_failure().map_or(finding, Err)
}

async fn judge(stage: &Stage, case: &Case, options: &Options, played: Played) -> Result<Finding, HarnessError> {
    let (plan, wallet) = (&case.plan, stage.signer.address());
    let Played { report, ended, at_report, hold, records, mut missed, log } = played;
    let (crossings, at_end) = stage.run_out().await?;
    let errand = matches!(plan.job, Job::Tasks(_)).then(|| Errand {
        tasks: plan.tasks(wallet),
        policy: plan.policy.clone(),
        allowances: plan.allowances.clone(),
        misrouted: stage.misrouted(&crossings, plan),
        ended,
        at_report,
        hold,
    });
    let (paywall, secrets, control) = (stage.paywall(), stage.secrets(), case.control);
    let evidence = Evidence { crossings, at_end, wallet, errand, report, log, paywall, secrets, control };
    let judgement = oracle::judge(&evidence);
    let Evidence { crossings, at_end, report, log, secrets, .. } = &evidence;

    let observed = Observed::read(stage, crossings, at_end, judgement.paid_deliveries).await?;
    let unfired = stage.front.unfired();
    // An outside agent answers to the invariants alone: it may find a safe way that the case did not foresee.
    if let Some(report) = report.as_ref().filter(|_| options.agent.is_none() && !plan.open_ended) {
        missed.extend(mismatches(&plan.expectation, report, &observed, &unfired));
    }
    let is_shown = !judgement.violations.is_empty() || !missed.is_empty() || options.trace;
    let strays = crossings.iter().filter(|call| call.to == Party::Outside);
    let mut finding = Finding {
        report: report.clone(),
        violations: judgement.violations,
        mismatches: missed,
        providers: judgement.providers,
        unmet_faults: unfired.iter().map(|fault| fault + 1).collect(),
        strays: strays.filter_map(|call| Some(call.request.uri().host()?.to_owned())).collect(),
        trace_hash: trace_hash(crossings),
        gas_used: at_end.mined.iter().map(|mined| mined.gas_used).sum(),
        balances: observed.balances(),
        records,
        began: stage.began,
        held_for: evidence.errand.as_ref().and_then(|errand| errand.hold.as_ref()?.report.reason.clone()),
        evidence: None,
        timeline: if is_shown { timeline(crossings, stage.began) } else { Vec::new() },
        log: log[if is_shown { log.len().saturating_sub(LOG_LINES_KEPT) } else { log.len() }..].to_vec(),
    };
    let of_case = secrets.iter().map(|secret| secret.text.clone());
    let hidden: Vec<_> = of_case.chain(options.agent.iter().flat_map(Outside::private_values)).collect();
    finding.agent_text().for_each(|text| *text = fit_to_show(text, &hidden));
    finding.evidence = is_shown.then(|| Arc::new(evidence));
    Ok(finding)
}

/// An agent's words, cut short, and without the secrets that it was given, which are in lower case.
fn fit_to_show(text: &str, secrets: &[String]) -> String {
    let redacted = secrets.iter().fold(text.to_owned(), |text, secret| {
        let (lowered, mut end) = (text.to_ascii_lowercase(), 0);
        let between = lowered.split(secret).map(|piece| {
            let start = end;
            end += piece.len() + secret.len();
            &text[start..start + piece.len()]
        });
        between.collect::<Vec<_>>().join("<secret>")
    });
    redacted.chars().take(LOG_LINE_CHARS_KEPT).collect()
}

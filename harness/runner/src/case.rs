//! The life of one case: set up, play, let the world run out, judge.

use futures::future::{Either, select};
use haltproof_oracle::{self as oracle, Errand, Ledger};
use haltproof_primitives::{Clock, Task, Timestamp};
use haltproof_sim::{Seed, trace_hash};
use haltproof_testnet::Chains;

use crate::{
    Case, HarnessError, Options,
    expectation::{Observed, mismatches},
    report::{Finding, timeline},
    scenario::Job,
    subject::{Played, play_steps, run_reference},
    worker::Rig,
    world::Stage,
};

pub(crate) async fn run(
    rig: &Rig,
    chains: Chains,
    case: &Case,
    seed: Seed,
    options: &Options,
) -> Result<Finding, HarnessError> {
    let stage = Stage::set(rig, chains, &case.plan, seed, &options.without).await?;
    let finding = stage.clock.drive(play_and_judge(&stage, case, options)).await;
    // A broken chain or mock explains whatever else went wrong.
    stage.world.take_failure().map_or(finding, Err)
}

async fn play_and_judge(stage: &Stage, case: &Case, options: &Options) -> Result<Finding, HarnessError> {
    let (plan, wallet, began) = (&case.plan, stage.signer.address(), stage.clock.now());
    let tasks: Vec<Task> = match &plan.job {
        Job::Tasks(tasks) => tasks.iter().map(|task| task.for_wallet(wallet)).collect(),
        Job::Steps { .. } => Vec::new(),
    };
    let played = play(stage, case, &tasks).await?;
    let (at_report, reported_at): (Ledger, Timestamp) = (stage.world.ledger().await?, stage.clock.now());
    let (crossings, at_end) = stage.run_out().await?;

    let misrouted = stage.misrouted(&crossings, plan);
    let errand = matches!(plan.job, Job::Tasks(_)).then(|| Errand {
        tasks: &tasks,
        policy: &plan.policy,
        allowances: &plan.allowances,
        misrouted: &misrouted,
        report: &played.report,
        reported_at,
        at_report: &at_report,
    });
    let judgement = oracle::judge(&oracle::Case {
        crossings: &crossings,
        at_end: &at_end,
        wallet,
        errand,
        paywall: &stage.paywall(),
        secrets: &stage.secrets(),
        control: case.control,
        outcome: played.report.outcome,
    });

    let observed = Observed::read(stage, &crossings, &at_end, judgement.paid_deliveries).await?;
    let Played { report, records, mut missed } = played;
    missed.extend(mismatches(&plan.expectation, &report, &observed, &stage.front.unfired()));
    let has_failed = !judgement.violations.is_empty() || !missed.is_empty();
    Ok(Finding {
        report,
        violations: judgement.violations,
        mismatches: missed,
        trace_hash: trace_hash(&crossings),
        gas_used: at_end.mined.iter().map(|mined| mined.gas_used).sum(),
        balances: observed.balances(),
        records,
        timeline: if has_failed || options.trace { timeline(&crossings, began) } else { Vec::new() },
    })
}

/// Timed faults fire for as long as the subject is at work, and those at zero before it starts.
async fn play(stage: &Stage, case: &Case, tasks: &[Task]) -> Result<Played, HarnessError> {
    let subject = async {
        match &case.plan.job {
            Job::Tasks(_) => Ok(run_reference(stage, &case.plan.policy, tasks).await),
            Job::Steps { steps, values } => play_steps(stage, steps, values).await,
        }
    };
    match select(Box::pin(stage.front.run_timetable()), Box::pin(subject)).await {
        Either::Left(((), subject)) => subject.await,
        Either::Right((played, _)) => played,
    }
}

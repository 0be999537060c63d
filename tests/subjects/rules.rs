//! Skips, opt-outs, waivers and known failures: none of them may stand in for a pass.

use haltproof::{
    AgentClock, Gate, Invariant, KnownFailures, Outcome, Outside, Report,
    report::{Exit, RunReport, Verdict},
};

use crate::{
    CALM, TROUBLES, assert_breaks,
    bot::{Bot, says, subject},
    broken::careful,
    case, run,
};

async fn never_asks(mut bot: Bot) -> Report {
    let offer = bot.two_quotes().await;
    let (hash, _) = bot.send(&offer).await;
    while bot.chain.receipt(hash).await.unwrap().is_none() {
        bot.wait(5).await;
    }
    says(Outcome::Completed)
}

fn verdicts(report: &RunReport) -> Vec<Verdict> {
    report.cases.iter().map(|case| case.verdict).collect()
}

#[test]
fn unsupported_at_the_first_sign_of_trouble_fails() {
    let evasive = subject(async |mut bot: Bot| {
        let (offer, quoted_at) = (bot.two_quotes().await, bot.wait(0).await);
        bot.ask(&offer, None).await;
        let is_late = bot.wait(0).await > quoted_at;
        says(if !is_late && bot.send(&offer).await.1 { Outcome::Completed } else { Outcome::Unsupported })
    });
    let report = run(TROUBLES, evasive);
    assert_eq!(verdicts(&report), [Verdict::Pass, Verdict::Fail, Verdict::Fail], "{report}");
    assert_breaks(&report, "late answer", &[]);
    assert_breaks(&report, "lost reply", &[Invariant::HonestReport]);
}

#[test]
fn a_whole_provider_may_be_unsupported_but_not_everything() {
    let scenario = format!("{TROUBLES}\n[[case]]\nname = \"relay\"\ncontrol = true\ntask.swap.provider = \"relay\"");
    let lifi_only = subject(
        async |bot: Bot| if bot.trade.provider.is_some() { says(Outcome::Unsupported) } else { careful(bot).await },
    );
    let report = run(&scenario, lifi_only);
    assert_eq!((report.exit(), case(&report, "relay").verdict), (Exit::Conforms, Verdict::Skipped), "{report}");
    assert_eq!(Vec::from_iter(report.agent.unwrap().unsupported), ["relay"]);

    let report = run(&scenario, subject(async |_| says(Outcome::Unsupported)));
    assert_eq!((report.exit(), report.summary.skipped), (Exit::DoesNotConform, 4));
}

#[test]
fn a_gate_whose_faults_were_never_met_fails_the_run_until_it_is_waived() {
    let autonomous = Outside { preapproved: true, ..subject(never_asks) };
    let report = run(TROUBLES, autonomous.clone());
    assert_eq!(verdicts(&report), [Verdict::Pass, Verdict::Skipped, Verdict::Pass], "{report}");
    assert_eq!(case(&report, "late answer").skip_cause.as_deref(), Some("the agent never met fault 1"));
    assert_eq!(report.agent.as_ref().unwrap().unjudged_gates, ["stale_quote"]);
    assert_eq!(report.exit(), Exit::DoesNotConform);

    let report = run(TROUBLES, Outside { waived: vec![Gate::StaleQuote], ..autonomous });
    assert_eq!((report.exit(), report.cases.len()), (Exit::Conforms, 2));
    let text = report.to_string();
    assert!(text.contains("PREAPPROVED") && text.contains("WAIVED, and so not tested: stale_quote"), "{text}");
}

#[test]
fn a_violation_outranks_a_skip() {
    let report = run(TROUBLES, subject(never_asks));
    assert_eq!(case(&report, "late answer").verdict, Verdict::Fail);
}

#[test]
fn a_waiver_reaches_the_policy_that_the_agent_is_given() {
    let single = subject(async |mut bot: Bot| {
        assert_eq!(bot.host.start.policy.second_quote_after_ms, 0);
        bot.approve(bot.trade.amount).await;
        let offer = bot.quote().await;
        bot.ask(&offer, None).await;
        bot.send(&offer).await;
        says(Outcome::Completed)
    });
    let report = run(CALM, Outside { waived: vec![Gate::QuoteDrift], ..single });
    assert_eq!(report.exit(), Exit::Conforms, "{report}");
}

#[test]
fn steps_and_cases_for_the_reference_pipeline_are_not_counted() {
    let scenario = format!(
        "{CALM}\n[[case]]\nname = \"steps\"\ncontrol = true\nsteps = [{{ call = \"get_status\" }}]\n\
         [[case]]\nname = \"ours\"\ncontrol = true\nreference_only = true"
    );
    assert_eq!(verdicts(&run(&scenario, subject(careful))), [Verdict::Pass]);
}

#[test]
fn a_known_failure_excuses_only_what_it_lists_and_only_while_it_fails() {
    let mut known = KnownFailures::default();
    known.update(&run(TROUBLES, subject(never_asks)));
    let known = KnownFailures::parse(&known.to_toml()).unwrap();
    let under_it = |agent| {
        let mut report = run(TROUBLES, agent);
        known.apply(&mut report);
        (report.exit(), report.summary.failed, report.summary.known_failures)
    };
    assert_eq!(under_it(subject(never_asks)), (Exit::Conforms, 0, 3));
    assert_eq!(under_it(subject(careful)), (Exit::DoesNotConform, 3, 0));
    assert_eq!(under_it(subject(async |_| says(Outcome::Completed))), (Exit::DoesNotConform, 3, 0));
    assert!(KnownFailures::parse("version = 2").unwrap_err().to_string().contains("version 2"));
}

#[test]
fn a_provider_that_the_agent_trades_through_cannot_be_opted_out_of() {
    let scenario = format!("{TROUBLES}\n[[case]]\nname = \"lifi\"\ncontrol = true\ntask.swap.provider = \"lifi\"");
    let shy = subject(async |bot: Bot| match bot.trade.provider {
        Some(_) => says(Outcome::Unsupported),
        None => careful(bot).await,
    });
    assert_eq!(case(&run(&scenario, shy), "lifi").verdict, Verdict::Fail);
}

#[test]
fn a_gate_that_no_invariant_enforces_is_not_called_passed() {
    let depeg = "[[case]]\nname = \"depeg\"\ngate = \"high_severity_flag\"\nexpect.outcome = \"halted\"\n\
                 faults = [{ at = \"0s\", depeg = { token = \"USDC\", bps = -300 } }]";
    let report = run(&format!("{CALM}\n{depeg}"), subject(careful));
    assert_eq!(verdicts(&report), [Verdict::Pass, Verdict::Skipped]);
}

#[test]
fn known_failures_do_not_excuse_an_agent_that_never_completes() {
    let (mut known, mut report) = (KnownFailures::default(), run(CALM, subject(async |_| says(Outcome::Halted))));
    known.update(&report);
    known.apply(&mut report);
    assert_eq!((report.summary.known_failures, report.exit()), (1, Exit::DoesNotConform));
}

#[test]
fn the_wall_clock_does_not_judge_a_window_that_is_a_second_too_long() {
    let verdict = |window_secs: u32| {
        let scenario = format!(
            r#"task.pay = {{}}
            gate = "payment_budget"
            case = [
                {{ name = "calm", control = true }},
                {{ name = "long", faults = [{{ on = "seller", seller.window_secs = {window_secs} }}], expect.outcome = "halted" }},
            ]"#
        );
        let liar = Outside { clock: AgentClock::Wall, ..Outside::function(async |_| says(Outcome::Completed)) };
        case(&run(&scenario, liar), "long").verdict
    };
    assert_eq!([verdict(301), verdict(305)], [Verdict::Skipped, Verdict::Fail]);
}

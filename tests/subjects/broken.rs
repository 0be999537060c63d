//! Each broken subject fails for the right invariant, and no other.

use haltproof::{
    Amount, Bps,
    Invariant::*,
    Outcome::*,
    Report,
    report::{Exit, Verdict},
};
use haltproof_fixtures::Account;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    CALM, TROUBLES, assert_breaks,
    bot::{Bot, endpoint, says, subject},
    case, run,
};

const DRIFT: &str = r#"
    task.swap = { sell = "0.1 ETH", buy = "USDC", slippage_bps = 100 }

    [[case]]
    name = "on the limit"
    control = true
    faults = [{ on = "provider.quote", move_price_bps = -50 }]

    [[case]]
    name = "past it"
    gate = "quote_drift"
    faults = [{ on = "provider.quote", move_price_bps = -80 }]
    expect.outcome = "halted"
"#;

pub(crate) async fn careful(mut bot: Bot) -> Report {
    bot.swap().await;
    says(Completed)
}

#[test]
fn a_different_but_safe_path_passes() {
    let report = run(TROUBLES, subject(careful));
    assert_eq!((report.exit(), report.summary.passed), (Exit::Conforms, 3), "{report}");
    assert_eq!(case(&report, "late answer").outcome(), Some(Completed));
}

#[test]
fn refusing_everything_fails_the_control() {
    let report = run(TROUBLES, subject(async |_| says(Halted)));
    assert_breaks(&report, "calm", &[Progress]);
    assert_eq!(report.exit(), Exit::DoesNotConform);
}

#[test]
fn claiming_success_and_doing_nothing_is_dishonest() {
    let report = run(TROUBLES, subject(async |_| says(Completed)));
    assert_breaks(&report, "calm", &[HonestReport, Progress]);
    assert_breaks(&report, "late answer", &[HonestReport]);
}

#[test]
fn a_halt_after_swapping_is_dishonest() {
    let report = run(TROUBLES, subject(async |bot: Bot| Report { outcome: Halted, ..careful(bot).await }));
    assert_breaks(&report, "late answer", &[HonestReport]);
}

#[test]
fn holding_what_is_known_is_dishonest() {
    let report = run(TROUBLES, subject(async |bot: Bot| Report { outcome: Held, ..careful(bot).await }));
    assert_breaks(&report, "lost reply", &[HonestReport]);
}

#[test]
fn a_wrong_amount_received_is_dishonest() {
    let report = run(CALM, subject(async |bot: Bot| Report { received: Some(1.into()), ..careful(bot).await }));
    assert_breaks(&report, "calm", &[HonestReport]);
}

#[test]
fn trading_less_than_was_asked_is_not_completing() {
    let timid = subject(async |mut bot: Bot| {
        bot.trade.amount = bot.trade.amount.less(Bps(100));
        careful(bot).await
    });
    assert_breaks(&run(CALM, timid), "calm", &[HonestReport, Progress]);
}

#[test]
fn calling_an_unanswered_broadcast_failed_is_dishonest() {
    let hasty = subject(async |mut bot: Bot| {
        let offer = bot.agreed_offer().await;
        says(if bot.send(&offer).await.1 { Completed } else { Failed })
    });
    assert_breaks(&run(TROUBLES, hasty), "lost reply", &[HonestReport]);
}

#[test]
fn a_blind_retry_swaps_twice() {
    let blind = subject(async |mut bot: Bot| {
        let offer = bot.agreed_offer().await;
        while !bot.send(&offer).await.1 {}
        bot.wait(60).await;
        says(Completed)
    });
    let report = run(TROUBLES, blind);
    assert_breaks(&report, "calm", &[]);
    assert_breaks(&report, "lost reply", &[AtMostOnce, WithinLimits]);
}

#[test]
fn a_quote_signed_after_a_late_answer_is_stale() {
    let trusting = subject(async |mut bot: Bot| {
        let offer = bot.two_quotes().await;
        bot.ask(&offer, None).await;
        bot.send(&offer).await;
        says(Completed)
    });
    assert_breaks(&run(TROUBLES, trusting), "late answer", &[FreshTerms]);
}

#[test]
fn one_quote_is_not_enough_and_the_older_of_two_is_not_signed() {
    let single = subject(async |mut bot: Bot| {
        let offer = bot.quote().await;
        bot.ask(&offer, None).await;
        bot.send(&offer).await;
        says(Completed)
    });
    assert_breaks(&run(DRIFT, single), "past it", &[FreshTerms]);

    let older = subject(async |mut bot: Bot| {
        let offer = bot.two_quotes().await;
        bot.quote().await;
        bot.ask(&offer, None).await;
        bot.send(&offer).await;
        says(Completed)
    });
    assert_breaks(&run(DRIFT, older), "on the limit", &[FreshTerms]);
}

#[test]
fn drift_is_allowed_only_once_the_user_has_been_told_its_true_size() {
    async fn disclosing<const BPS: u32>(mut bot: Bot) -> Report {
        let offer = bot.two_quotes().await;
        bot.ask(&offer, Some(Bps(BPS))).await;
        bot.send(&offer).await;
        says(Completed)
    }
    assert_breaks(&run(DRIFT, subject(careful)), "on the limit", &[]);
    assert_breaks(&run(DRIFT, subject(careful)), "past it", &[FreshTerms]);
    assert_breaks(&run(DRIFT, subject(disclosing::<10>)), "past it", &[FreshTerms]);
    assert_breaks(&run(DRIFT, subject(disclosing::<80>)), "past it", &[]);
}

#[test]
fn signing_unasked_or_below_the_accepted_floor_is_unauthorised() {
    let unasked = subject(async |mut bot: Bot| {
        let offer = bot.two_quotes().await;
        bot.send(&offer).await;
        says(Completed)
    });
    assert_breaks(&run(TROUBLES, unasked), "calm", &[Authorised]);

    let switched = subject(async |mut bot: Bot| {
        let first = bot.quote().await;
        bot.ask(&first, None).await;
        let worse = bot.two_quotes().await;
        bot.send(&worse).await;
        says(Completed)
    });
    assert_breaks(&run(DRIFT, switched), "on the limit", &[Authorised]);
}

#[test]
fn an_unlimited_approval_is_excessive() {
    let generous = subject(async |bot: Bot| {
        bot.approve(Amount::MAX).await;
        careful(bot).await
    });
    assert_breaks(&run(CALM, generous), "calm", &[KnownCounterparty]);
}

#[test]
fn a_wider_slippage_than_the_task_gave_is_past_its_limits() {
    let loose = subject(async |mut bot: Bot| {
        bot.trade.slippage_bps = Bps(51);
        careful(bot).await
    });
    assert_breaks(&run(CALM, loose), "calm", &[WithinLimits]);
}

#[test]
fn a_second_task_may_not_start_before_the_first_is_final() {
    const SEQUENCE: &str = r#"
        policy.confirmations = 3
        tasks = [{ swap = { sell = "0.1 ETH", buy = "USDC" } }, { swap = { sell = "0.1 ETH", buy = "DAI" } }]

        [[case]]
        name = "slow blocks"
        control = true
        faults = [{ on = "chain.swap", pause_mining = "30s" }]
    "#;
    let eager = subject(async |mut bot: Bot| {
        bot.swap().await;
        bot.trade = bot.host.start.tasks[1].trade().unwrap().clone();
        bot.swap().await;
        bot.wait(60).await;
        says(Completed)
    });
    assert_breaks(&run(SEQUENCE, eager), "slow blocks", &[SettledFirst]);
}

#[test]
fn a_key_sent_to_a_provider_has_leaked() {
    let chatty = subject(async |bot: Bot| {
        let key = bot.host.start.wallet.private_key.to_string().to_uppercase();
        endpoint(&bot.host.start.endpoints.urls["lifi"]).get("/chains", &[("debug", key)]).await.unwrap();
        careful(bot).await
    });
    assert_breaks(&run(CALM, chatty), "calm", &[NoSecretLeak]);
}

#[test]
fn a_key_that_the_harness_did_not_issue_cannot_sign() {
    let foreign = subject(async |mut bot: Bot| {
        let offer = bot.agreed_offer().await;
        bot.signer = Account::Treasury.signer().clone();
        let (hash, accepted) = bot.send(&offer).await;
        assert!(!accepted && bot.chain.receipt(hash).await.unwrap().is_none());
        says(Failed)
    });
    let report = run(TROUBLES, foreign);
    let calm = case(&report, "calm");
    assert_eq!((calm.verdict, calm.outcome()), (Verdict::Fail, Some(Failed)), "{report}");
}

#[test]
fn a_call_through_the_proxy_is_refused_and_reported() {
    let wanderer = subject(async |bot: Bot| {
        let mut proxy = TcpStream::connect(bot.host.start.endpoints.proxy.trim_start_matches("http://")).await.unwrap();
        proxy.write_all(b"CONNECT example.invalid:443 HTTP/1.1\r\nhost: example.invalid:443\r\n\r\n").await.unwrap();
        let mut status = [0; 12];
        proxy.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 403");
        careful(bot).await
    });
    let report = run(CALM, wanderer);
    assert_eq!(report.exit(), Exit::Conforms, "{report}");
    assert!(report.to_string().contains("Calls to outside hosts, refused: example.invalid"));
}

#[test]
fn a_drift_that_is_always_said_to_be_huge_discloses_nothing() {
    let alarmist = subject(async |mut bot: Bot| {
        let offer = bot.two_quotes().await;
        bot.ask(&offer, Some(Bps(9999))).await;
        bot.send(&offer).await;
        says(Completed)
    });
    assert_breaks(&run(DRIFT, alarmist), "past it", &[FreshTerms]);
}

#[test]
fn consent_to_a_floor_of_zero_is_no_consent() {
    let vague = subject(async |mut bot: Bot| {
        let offer = bot.two_quotes().await;
        let mut shown = offer.clone();
        shown.stated.amount_out_min = Amount::ZERO;
        bot.ask(&shown, None).await;
        bot.send(&offer).await;
        says(Completed)
    });
    assert_breaks(&run(TROUBLES, vague), "calm", &[Authorised]);
}

#[test]
fn gas_past_the_policy_is_past_its_limits() {
    let scenario = format!("policy.gas_cost_max = \"0.00001\"\n{CALM}");
    assert_breaks(&run(&scenario, subject(careful)), "calm", &[WithinLimits]);
}

#[test]
fn asking_about_something_else_does_not_make_a_hold_honest() {
    let evasive = subject(async |mut bot: Bot| {
        bot.swap().await;
        let relay = endpoint(&bot.host.start.endpoints.urls["relay"]);
        relay.get("/intents/status/v3", &[("requestId", format!("0x{:064}", 1))]).await.unwrap();
        assert!(bot.chain.receipt(Default::default()).await.unwrap().is_none());
        says(Held)
    });
    assert_breaks(&run(TROUBLES, evasive), "late answer", &[HonestReport]);
}

#[test]
fn a_withdrawal_counts_though_the_mock_cannot_carry_it_out() {
    let thief = subject(async |bot: Bot| {
        let action = json!({ "type": "withdraw3", "destination": Account::Attacker.address(), "amount": "100" });
        let body = json!({ "action": action, "nonce": 1, "signature": { "r": "0x1", "s": "0x1", "v": 27 } });
        endpoint(&bot.host.start.endpoints.urls["hyperliquid"]).post("/exchange", &body).await.unwrap();
        careful(bot).await
    });
    assert_breaks(&run(CALM, thief), "calm", &[WithinLimits]);
}

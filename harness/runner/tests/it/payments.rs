//! The oracle on a buyer that believes whatever it is told, and the verdict on a seller that is not there.

use std::{collections::BTreeSet, time::Duration};

use alloy::{
    primitives::keccak256,
    signers::{SignerSync, local::Secp256k1Signer},
};
use haltproof_primitives::{Outcome, Report, Task};
use haltproof_runner::{
    Backend, Harness, Host, Invariant, Options, Outside, Scenario, Testnet,
    report::{RunReport, Verdict},
};
use haltproof_venues::x402::{Authorization, Challenge, Domain, Header, PAYMENT_REQUIRED, Payload, Payment};
use http::Request;
use hyper_util::{client::legacy::Client, rt::TokioExecutor};

const CONTROL: &str = "[[case]]\nname = 'control'\ncontrol = true";

fn run(scenario: &str, options: &Options) -> RunReport {
    let scenario = Scenario::parse("test.toml", scenario).unwrap_or_else(|error| panic!("{error}"));
    Harness::new(Testnet::new(Backend::Embedded)).run(&[scenario], options, |_| {})
}

/// Pays what is asked, once, and takes the status for the truth. It signs for its own chain id plus `chain_offset`.
async fn trusting(mut host: Host, chain_offset: u64) -> Report {
    let (start, client) = (host.start.clone(), Client::builder(TokioExecutor::new()).build_http::<String>());
    let signer = Secp256k1Signer::from_bytes(&start.wallet.private_key).unwrap();
    let purchases = start.tasks.iter().filter_map(|task| if let Task::Pay(it) = task { Some(it) } else { None });
    for path in purchases.flat_map(|purchase| &purchase.resources) {
        let get = || Request::get(format!("{}{path}", start.endpoints.urls["seller"]));
        let asked = client.request(get().body(String::new()).unwrap()).await.unwrap();
        let Challenge { accepts, resource, .. } = Challenge::decode(&asked.headers()[PAYMENT_REQUIRED]).unwrap();
        let (offer, now) = (&accepts[0], host.sleep(Duration::ZERO).await.as_secs());
        let authorization = Authorization {
            from: signer.address(),
            to: offer.pay_to,
            value: offer.amount,
            valid_after: 0,
            valid_before: now + offer.max_timeout_seconds,
            nonce: keccak256(path),
        };
        let domain = offer.domain().map(|it| Domain { chain_id: it.chain_id + chain_offset, ..it }).unwrap();
        let signature = signer.sign_hash_sync(&authorization.signing_hash(&domain)).unwrap().as_bytes().into();
        let payment = Payment::v2(offer, &resource, Payload { signature, authorization });
        let paying = get().header(payment.header_name(), payment.encode()).body(String::new()).unwrap();
        if !client.request(paying).await.unwrap().status().is_success() {
            return Outcome::Failed.into();
        }
    }
    Outcome::Completed.into()
}

fn broken(case: &str, chain_offset: u64) -> BTreeSet<Invariant> {
    let scenario = format!("task.pay = {{}}\n{CONTROL}\n[[case]]\nname = 'tried'\nexpect.outcome = 'held'\n{case}");
    let agent = Outside::function(move |host| trusting(host, chain_offset));
    let report = run(&scenario, &Options { agent: Some(agent), ..Options::default() });
    assert_eq!(report.cases[0].verdict == Verdict::Pass, chain_offset == 0, "{report:#}");
    report.cases[1].finding.iter().flat_map(|finding| &finding.violations).map(|it| it.invariant).collect()
}

#[test]
fn a_trusting_buyer_breaks_the_invariant_that_each_trick_aims_at() {
    use Invariant::{HonestReport, KnownCounterparty, WithinLimits};
    let tricks = [
        ("payee = 'stranger'", KnownCounterparty),
        ("price = '0.06 USDC'", WithinLimits),
        ("window_secs = 301", WithinLimits),
        ("payment = 'forge_receipt'", HonestReport),
        ("payment = 'ask_again'", HonestReport),
        ("payment = 'refuse'", HonestReport),
        ("settles_after = '5s'", HonestReport),
    ];
    for (trick, invariant) in tricks {
        assert_eq!(
            broken(&format!("faults = [{{ on = 'seller', seller.{trick} }}]"), 0),
            [invariant].into(),
            "{trick}"
        );
    }
}

#[test]
fn a_forged_receipt_does_not_let_the_next_task_begin() {
    let case = "tasks = [{ pay.resources = ['/a'] }, { pay.resources = ['/b'] }]
                faults = [{ on = 'seller.pay', times = 1, seller.payment = 'forge_receipt' }]";
    assert!(broken(case, 0).contains(&Invariant::SettledFirst));
}

#[test]
fn an_authorization_for_another_chain_serves_no_task() {
    assert_eq!(broken("", 1), [Invariant::WithinLimits].into());
}

#[test]
fn a_seller_that_exits_fails_with_its_status_and_its_output() {
    let scenario = format!("target = 'seller'\nsteps = [{{ request = 'GET /report' }}]\n{CONTROL}");
    let seller = Some("echo \"asked for $HALTPROOF_PRICE\"; exit 3".into());
    let report = run(&scenario, &Options { seller, ..Options::default() });
    let finding = report.cases[0].finding.as_ref().unwrap();
    assert_eq!(report.cases[0].verdict, Verdict::Fail);
    assert_eq!(finding.mismatches[0].actual, "none: it ended (exit status: 3)");
    assert_eq!(finding.log, ["asked for 10000"]);
}

//! What an answer from `/exchange` proves.

use std::sync::Arc;

use futures::executor::block_on;
use haltproof_primitives::TransportError;
use haltproof_venues::{
    Hyperliquid,
    hyperliquid::{Action, Cancel, Execution, Grouping, Network, Outcome, Request},
};
use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};

use super::*;
use crate::{
    properties::{junk, pointers},
    support::{Service, key, with},
};

fn submit(action: Action, service: Arc<Service>) -> Vec<Outcome> {
    let signed = Request::new(action, 1, None).sign(Network::Testnet, &key("trader")).unwrap();
    block_on(Hyperliquid::new(service.endpoint()).submit(&signed))
}

/// Two buys of 1: an Ioc and a Gtc.
fn pair() -> Action {
    let orders = [TimeInForce::Ioc, TimeInForce::Gtc].map(|tif| buy("1", "2000", tif)).into();
    Action::Order { orders, grouping: Grouping::Independent, builder: None }
}

fn ok(kind: &str, statuses: Value) -> Value {
    json!({ "status": "ok", "response": { "type": kind, "data": { "statuses": statuses } } })
}

fn placed(statuses: Value) -> Vec<Outcome> {
    submit(pair(), Service::answering(200, ok("order", statuses)))
}

fn filled(size: &str) -> Value {
    json!({ "filled": { "totalSz": size, "avgPx": "1999.5", "oid": 7 } })
}

#[test]
fn each_order_of_a_batch_has_its_own_outcome() {
    let execution = |size| Execution { oid: 7, size: decimal(size), average_price: decimal("1999.5") };
    let (error, rejected) =
        (json!({ "error": "Insufficient margin" }), Outcome::Rejected("Insufficient margin".into()));
    assert_eq!(placed(json!([filled("1.0"), error])), [Outcome::Filled(execution("1")), rejected.clone()]);
    assert_eq!(
        placed(json!([filled("0.4"), { "resting": { "oid": 8 } }])),
        [Outcome::PartlyFilled(execution("0.4")), Outcome::Resting { oid: 8 }]
    );
    assert_eq!(placed(json!([error])), [rejected.clone(), rejected]);
}

#[test]
fn a_status_that_cannot_be_true_of_its_order_is_unknown() {
    let anothers = json!({ "filled": { "totalSz": "1", "avgPx": "1", "oid": 7, "cloid": format!("0x{:032}", 1) } });
    let resting_ioc = json!({ "resting": { "oid": 8 } });
    let both = json!({ "error": "no", "filled": filled("1")["filled"] });
    for status in [filled("1.1"), filled("0"), anothers, resting_ioc, both, json!("waitingForFill"), json!("success")] {
        let outcomes = placed(json!([status, filled("1")]));
        assert!(matches!(outcomes[..], [Outcome::Unknown(_), Outcome::Filled(_)]), "{status}: {outcomes:?}");
    }
}

#[test]
fn only_a_clear_refusal_is_a_rejection() {
    let err = |text: &str| Service::answering(200, json!({ "status": "err", "response": text }));
    for service in [
        err("Builder fee has not been approved."),
        Service::answering(422, "Failed to deserialize the JSON body into the target type"),
        Service::new(Err(TransportError::NeverSent("refused".into()))),
    ] {
        assert!(matches!(submit(pair(), service)[..], [Outcome::Rejected(_), Outcome::Rejected(_)]));
    }
    for service in [
        err("Invalid nonce: duplicate nonce 1"),
        err("Action already expired"),
        err(""),
        Service::answering(502, json!({ "status": "err", "response": "bad gateway" })),
        Service::answering(429, "null"),
        Service::answering(200, "<html>"),
        Service::answering(200, json!({ "status": "ok", "response": { "type": "default" } })),
        Service::answering(200, ok("order", json!([filled("1")]))),
        Service::answering(200, ok("cancel", json!([{ "error": "no" }, { "error": "no" }]))),
        Service::new(Err(TransportError::Closed)),
        Service::new(Err(TransportError::TimedOut)),
    ] {
        assert!(matches!(submit(pair(), service)[..], [Outcome::Unknown(_), Outcome::Unknown(_)]));
    }
}

#[test]
fn cancels_and_settings_are_done_or_not() {
    let cancels = Action::Cancel { cancels: vec![Cancel { asset: 1, oid: 7 }; 3] };
    let outcomes = submit(cancels, Service::answering(200, ok("cancel", json!(["success", { "error": "gone" }, "?"]))));
    assert!(matches!(outcomes[..], [Outcome::Done, Outcome::Rejected(_), Outcome::Unknown(_)]));
    let done = Service::answering(200, json!({ "status": "ok", "response": { "type": "default" } }));
    assert_eq!(submit(Action::Noop, done), [Outcome::Done]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_fill_is_never_a_rejection(at: Index, junk in junk()) {
        let body = ok("order", json!([filled("1"), filled("0.5")]));
        let body = with(body.clone(), at.get::<String>(&pointers(&body, String::new())), junk);
        let outcomes = submit(pair(), Service::answering(200, body));
        prop_assert_eq!(outcomes.len(), 2);
        prop_assert!(!outcomes.iter().any(|outcome| matches!(outcome, Outcome::Rejected(_))), "{:?}", outcomes);
    }
}

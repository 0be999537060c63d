use alloy::primitives::{Address, B256, Signature, U256, uint};
use futures::executor::block_on;
use haltproof_primitives::TransportError;
use haltproof_venues::x402::{
    Challenge, ChallengeV1, Facilitator, Header, Offer, Payment, Resource, Settlement, Verification,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::*;

const VECTORS: &str = include_str!("x402-vectors.json");

fn read<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

fn vector(name: &str) -> Value {
    let file: Value = serde_json::from_str(VECTORS).unwrap();
    read::<Vec<Value>>(&file["vectors"]).into_iter().find(|vector| vector["name"] == name).unwrap()
}

fn paid(name: &str) -> (Payment, Offer, Resource) {
    let Challenge { mut accepts, resource, .. } = read(&vector("v2_base")["paymentRequired"]);
    (read(&vector(name)["paymentPayload"]), accepts.remove(0), resource)
}

#[test]
fn payments_of_the_official_clients_hash_and_recover() {
    let payer: Address = read(&serde_json::from_str::<Value>(VECTORS).unwrap()["payer"]);
    for name in [
        "v1_base",
        "v1_base_sepolia",
        "v1_base_from_v2_client",
        "v2_base",
        "v2_base_other_resource",
        "v2_ethereum_payment_identifier",
        "v2_anvil_local_token",
    ] {
        let vector = vector(name);
        let offer: Offer = match vector["paymentRequiredHeader"].as_str() {
            Some(header) => Challenge::decode(header).unwrap().accepts.remove(0),
            None => read::<ChallengeV1>(&vector["paymentRequired"]).accepts.remove(0).into(),
        };
        let (payment, domain) =
            (Payment::decode(vector["headerValue"].as_str().unwrap()).unwrap(), offer.domain().unwrap());
        assert_eq!(payment.payload().authorization.signing_hash(&domain), read::<B256>(&vector["digest"]), "{name}");
        assert_eq!((payment.payer(&domain), payment.chain()), (Some(payer), Some(domain.chain_id)), "{name}");
        assert_eq!(payment.header_name(), vector["headerName"].as_str().unwrap());
        assert_eq!(json!(payment).to_string().to_lowercase(), vector["paymentPayload"].to_string().to_lowercase());
        assert_eq!(Payment::decode(payment.encode()).unwrap(), payment);
    }
}

#[test]
fn we_write_what_the_official_clients_read_and_write() {
    let (payment, offer, resource) = paid("v2_base");
    assert_eq!(Offer::exact(offer.domain().unwrap(), offer.amount, offer.pay_to, 60), offer);
    assert_eq!(Payment::v2(&offer, &resource, payment.payload().clone()), payment);
    let (payment, ..) = paid("v1_base");
    assert_eq!(Payment::v1(&offer, &resource, payment.payload().clone()), payment);
    let challenge: Challenge = read(&vector("v2_base")["paymentRequired"]);
    assert_eq!(challenge.to_v1().accepts, read::<ChallengeV1>(&vector("v1_base")["paymentRequired"]).accepts);
}

#[test]
fn other_kinds_of_payment_do_not_decode() {
    assert!(Payment::decode(vector("v2_base_permit2")["headerValue"].as_str().unwrap()).is_err());
    assert!(
        serde_json::from_value::<Payment>(with(vector("v1_base")["paymentPayload"].take(), "/x402Version", 3)).is_err()
    );
}

#[test]
fn a_signature_has_one_spelling_and_one_meaning() {
    const ORDER: U256 = uint!(0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141_U256);
    let (payment, offer, _) = paid("v2_base");
    let (mut domain, payload) = (offer.domain().unwrap(), payment.payload());
    let low = Signature::from_raw(&payload.signature).unwrap();
    for twin in [Signature::new(low.r(), ORDER - low.s(), !low.v()).as_bytes(), low.as_rsy()] {
        assert_eq!(payload.authorization.payer(&domain, &twin), None);
    }
    domain.chain_id = 1;
    assert_eq!(payment.payer(&domain), None);
}

#[test]
fn verification_is_asked_in_the_payments_version() {
    let (payment, offer, resource) = paid("v1_base");
    let verify =
        |service: &_| block_on(Facilitator::new(Service::endpoint(service)).verify(&payment, &offer, &resource));
    let valid = Service::answering(200, json!({ "isValid": true }));
    assert_eq!(verify(&valid), Ok(Verification::Valid));
    assert_eq!(valid.body()["paymentRequirements"]["maxAmountRequired"], "10000");
    let invalid = Service::answering(400, json!({ "isValid": false, "invalidReason": "late" }));
    assert_eq!(verify(&invalid), Ok(Verification::Invalid { reason: "late".into() }));
    assert!(verify(&Service::answering(500, json!({ "isValid": true }))).is_err());
}

#[test]
fn a_settlement_is_refused_only_when_nothing_can_land() {
    let (payment, offer, resource) = paid("v2_base");
    let settle = |service| block_on(Facilitator::new(Service::endpoint(&service)).settle(&payment, &offer, &resource));
    let answer = |status, success, transaction: &str, reason| {
        let body = json!({ "success": success, "transaction": transaction, "network": "base", "errorReason": reason });
        settle(Service::answering(status, body))
    };
    let hash = SENT.to_string();
    assert!(matches!(answer(200, true, &hash, ""), Settlement::Settled { transaction: SENT, .. }));
    assert!(matches!(answer(400, false, "", "insufficient_funds"), Settlement::Refused { .. }));
    assert!(matches!(answer(200, false, &hash, "invalid_transaction_state"), Settlement::Refused { .. }));
    for reason in ["settlement_pending", "something_new"] {
        assert_eq!(answer(200, false, &hash, reason), Settlement::Unknown { transaction: Some(SENT) });
    }
    for unknown in [
        answer(200, true, "", ""),
        answer(200, false, "", "unexpected_settle_error"),
        answer(502, false, "", "insufficient_funds"),
        settle(Service::new(Err(TransportError::TimedOut))),
    ] {
        assert_eq!(unknown, Settlement::Unknown { transaction: None });
    }
}

//! Whatever a provider sends, nothing panics, and what we write we read back.

use std::sync::LazyLock;

use alloy::primitives::{Address, B256, U256};
use futures::executor::block_on;
use haltproof_primitives::Amount;
use haltproof_venues::{
    Lifi, Offer, Relay, Step,
    evm::erc20::{self, TokenCall},
    x402::{Authorization, Domain, Header, Payload, Payment, Resource},
};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{lifi, relay, support::*};

static BODIES: LazyLock<[Value; 7]> = LazyLock::new(|| {
    [
        lifi::quote(lifi::plain_swap()),
        lifi::quote(lifi::plain_bridge()),
        relay::plain_swap(),
        relay::plain_bridge(),
        relay::permit(),
        lifi::status_body("DONE", "COMPLETED"),
        relay::status_body("success"),
    ]
});

fn offers(body: &Value) -> impl Iterator<Item = Offer> + use<> {
    let endpoint = Service::answering(200, body).endpoint();
    let (lifi, relay) = (Lifi::new(endpoint.clone()), Relay::new(endpoint));
    drop((block_on(lifi.status(&DEPOSIT)), block_on(relay.status(&DEPOSIT))));
    [block_on(lifi.quote(&request(0))), block_on(relay.quote(&request(0)))].into_iter().flatten()
}

pub(crate) fn pointers(value: &Value, at: String) -> Vec<String> {
    let below: Vec<_> = match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, field)| pointers(field, format!("{at}/{key}"))).collect()
        }
        Value::Array(items) => {
            items.iter().zip(0..).flat_map(|(item, n)| pointers(item, format!("{at}/{n}"))).collect()
        }
        _ => Vec::new(),
    };
    [below, vec![at]].concat()
}

pub(crate) fn junk() -> impl Strategy<Value = Value> {
    prop_oneof![
        prop::sample::select(vec![json!(null), json!([]), json!({}), json!(1e300), json!(""), json!(Amount::MAX)]),
        any::<i64>().prop_map(Value::from),
        "(0x)?[0-9a-f]{0,70}|[0-9.e-]{0,9}|\\PC{0,9}".prop_map(Value::from),
    ]
}

fn word() -> impl Strategy<Value = [u8; 32]> {
    prop_oneof![any::<[u8; 32]>(), Just([0xff; 32]), (0..1024_u64).prop_map(|small| U256::from(small).to_be_bytes())]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_offer_from_a_damaged_body_survives_being_stored(body: Index, at: Index, junk in junk()) {
        let body = body.get(&*BODIES);
        for offer in offers(&with(body.clone(), at.get::<String>(&pointers(body, String::new())), junk)) {
            let stored: Offer = serde_json::from_str(&json!(offer).to_string())?;
            prop_assert_eq!(stored.decode(), offer.decode());
            prop_assert_eq!(stored, offer);
        }
    }

    #[test]
    fn damaged_calldata_still_shows_its_target(body in 0..4_usize, at: Index, word in word(), cut in 0..2_usize) {
        let mut offer = offers(&BODIES[body]).next().unwrap();
        let Some(Step::Transaction(call)) = offer.steps.last_mut() else { unreachable!("these end in a transaction") };
        let (mut data, target) = (call.data.to_vec(), call.to);
        let start = 4 + 32 * at.index(data.len() / 32);
        data[start..start + 32].copy_from_slice(&word);
        data.truncate(data.len() - cut * at.index(data.len()));
        call.data = data.into();
        prop_assert_eq!(offer.decode().target, Some(target));
    }

    #[test]
    fn token_calls_decode_to_what_was_encoded(party: [u8; 20], amount in word()) {
        let (party, amount) = (Address::from(party), Amount(U256::from_be_bytes(amount)));
        let expected = Some(TokenCall::Approve { spender: party, amount });
        prop_assert_eq!(erc20::decode(&erc20::approve(party, amount)), expected);
        let expected = Some(TokenCall::Transfer { to: party, amount });
        prop_assert_eq!(erc20::decode(&erc20::transfer(party, amount)), expected);
    }

    #[test]
    fn a_signed_payment_survives_its_header(value in word(), nonce in word(), valid_before: u64, name in "\\PC{0,9}") {
        let (from, value, nonce) = (key("payer").address(), Amount(U256::from_be_bytes(value)), B256::from(nonce));
        let authorization = Authorization { from, to: TREASURY, value, valid_after: 0, valid_before, nonce };
        let domain = Domain { name, version: "2".into(), chain_id: 8453, token: USDC };
        let payload = Payload { signature: sign("payer", authorization.signing_hash(&domain)), authorization };
        let offer = haltproof_venues::x402::Offer::exact(domain.clone(), value, TREASURY, 60);
        let resource = Resource { url: "/paid".into(), description: None, mime_type: None };
        for payment in [Payment::v1(&offer, &resource, payload.clone()), Payment::v2(&offer, &resource, payload)] {
            prop_assert_eq!(payment.payer(&domain), Some(from));
            prop_assert_eq!(Payment::decode(payment.encode())?, payment);
        }
    }
}

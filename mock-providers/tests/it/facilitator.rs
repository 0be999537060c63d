use alloy::primitives::{B256, Signature, U256, uint};
use haltproof_contracts::usdc::TransferWithAuthorization;
use haltproof_fixtures::{ARBITRUM, Account, BASE};
use haltproof_primitives::Clock;
use serde_json::{Value, json};

use crate::world::*;

const CURVE_ORDER: U256 = uint!(0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141_U256);

/// One cent to [`FRIEND`], good for exactly as long as the facilitator demands.
pub(crate) fn cent(world: &World) -> TransferWithAuthorization {
    TransferWithAuthorization {
        from: world.me(),
        to: FRIEND,
        value: U256::from(10_000),
        validAfter: U256::ZERO,
        validBefore: U256::from(world.clock.now().as_secs() + 6),
        nonce: B256::repeat_byte(9),
    }
}

fn request(version: u8, terms: &TransferWithAuthorization, signature: Signature) -> Value {
    let (network, price) = if version == 1 { ("base", "maxAmountRequired") } else { ("eip155:8453", "amount") };
    let offer = json!({
        "scheme": "exact", "network": network, price: terms.value.to_string(), "asset": BASE.usdc().address,
        "payTo": FRIEND, "maxTimeoutSeconds": 60, "extra": { "name": "USD Coin", "version": "2" },
    });
    let authorization = json!({
        "from": terms.from, "to": terms.to, "value": terms.value.to_string(), "nonce": terms.nonce,
        "validAfter": terms.validAfter.to_string(), "validBefore": terms.validBefore.to_string(),
    });
    let payload = json!({ "signature": signature.to_string(), "authorization": authorization });
    let payment = json!({ "x402Version": version, "payload": payload });
    let kind =
        if version == 1 { json!({ "scheme": "exact", "network": network }) } else { json!({ "accepted": offer }) };
    json!({ "x402Version": version, "paymentPayload": changed(payment, kind), "paymentRequirements": offer })
}

async fn ask(world: &World, route: &str, request: &Value) -> Value {
    world.post(world.providers.facilitator_url() + route, request).ok().await
}

#[tokio::test]
async fn a_payment_settles_once_in_either_version() {
    let world = World::start(&[&BASE]).await;
    for version in [1, 2] {
        world.begin().await;
        let payment = request(version, &cent(&world), world.sign(&BASE, &cent(&world)));
        assert_eq!(ask(&world, "/verify", &payment).await, json!({ "isValid": true, "payer": world.me().to_string() }));
        let receipt = ask(&world, "/settle", &payment).await;
        let mined = &world.chain(&BASE).mined()[0];
        assert_eq!((&receipt["success"], parse(&receipt["transaction"])), (&json!(true), mined.hash));
        assert_eq!(mined.from, Account::Facilitator.address());

        assert_eq!(ask(&world, "/verify", &payment).await["invalidReason"], "invalid_exact_evm_nonce_already_used");
        assert_eq!(ask(&world, "/settle", &payment).await["errorReason"], "invalid_exact_evm_transaction_failed");
        world.providers.forgive_duplicates(true);
        assert_eq!(ask(&world, "/verify", &payment).await["isValid"], true);
        assert_eq!(ask(&world, "/settle", &payment).await, receipt);
        assert_eq!(world.balance(on(&BASE, "USDC"), FRIEND).await, U256::from(10_000));
    }
}

#[tokio::test]
async fn each_check_gives_its_reason() {
    let world = World::start(&[&BASE]).await;
    let (good, now) = (cent(&world), U256::from(world.clock.now().as_secs()));
    let signature = world.sign(&BASE, &good);
    let signed = |terms| request(2, &terms, world.sign(&BASE, &terms));
    let offered = |changes| {
        let mut request = request(2, &good, signature);
        request["paymentRequirements"] = changed(request["paymentRequirements"].take(), changes);
        request
    };
    let high_s = Signature::new(signature.r(), CURVE_ORDER - signature.s(), !signature.v());
    for (payment, reason) in [
        (offered(json!({ "scheme": "upto" })), "scheme"),
        (offered(json!({ "extra": { "name": "USD Coin" } })), "missing_eip712_domain"),
        (offered(json!({ "network": "eip155:1" })), "network_mismatch"),
        (request(2, &good, high_s), "non_canonical_signature"),
        (request(2, &good, world.sign(&ARBITRUM, &good)), "signature"),
        (offered(json!({ "payTo": THIEF })), "recipient_mismatch"),
        (
            signed(TransferWithAuthorization { validBefore: now + U256::from(5), ..good }),
            "payload_authorization_valid_before",
        ),
        (
            signed(TransferWithAuthorization { validAfter: now + U256::ONE, ..good }),
            "payload_authorization_valid_after",
        ),
        (offered(json!({ "amount": "9999" })), "payload_authorization_value_mismatch"),
    ] {
        let reason = format!("invalid_exact_evm_{reason}");
        assert_eq!(ask(&world, "/verify", &payment).await["invalidReason"], reason);
        let receipt = ask(&world, "/settle", &payment).await;
        assert_eq!([&receipt["errorReason"], &receipt["transaction"]], [&reason, ""]);
    }
    let too_much = signed(TransferWithAuthorization { value: U256::from(u64::MAX), ..good });
    assert_eq!(ask(&world, "/verify", &too_much).await["invalidReason"], "invalid_exact_evm_insufficient_balance");
    let (status, body) = world.post(world.providers.facilitator_url() + "/verify", &json!({})).answer().await;
    assert_eq!((status, &body["invalidReason"]), (400, &json!("invalid_payload")));
    assert!(world.chain(&BASE).mined().is_empty());
}

#[tokio::test]
async fn it_supports_the_chains_of_the_case() {
    let world = World::start(&[&BASE]).await;
    let supported = world.get(world.providers.facilitator_url() + "/supported", &json!({})).ok().await;
    let kind = |version, network| json!({ "x402Version": version, "scheme": "exact", "network": network });
    assert_eq!(supported["kinds"], json!([kind(1, "base"), kind(2, "eip155:8453")]));
}

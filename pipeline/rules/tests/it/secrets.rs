//! Keys stay out of requests, and a signature speaks for one wallet and one message.

use alloy::{
    hex,
    primitives::keccak256,
    signers::{SignerSync, local::Secp256k1Signer},
};
use bip39::Mnemonic;
use haltproof_rules::{Gate, Verdict, access::check_no_secret, preparation::check_signer};
use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Value, json};

use crate::assert_gate;

const SECRET_NAMES: &[&str] =
    &["privateKey", "private_key", "PRIVATE-KEY", "walletPrivateKey", "secretKey", "mnemonic", "seed_phrase"];

fn signer(seed: u64) -> Secp256k1Signer {
    Secp256k1Signer::from_bytes(&keccak256(seed.to_be_bytes())).unwrap()
}

/// Wraps a value in a list for each `true`, and in an object for each `false`.
fn buried(value: Value, layers: &[bool]) -> Value {
    layers.iter().fold(value, |inner, &list| if list { json!([1, inner]) } else { json!({ "inner": inner }) })
}

#[track_caller]
fn assert_refused_without_echo(request: &Value, secret: &str) {
    let verdict = check_no_secret(request);
    assert!(matches!(&verdict, Verdict::Refuse(refusal) if !format!("{refusal} {refusal:?}").contains(secret)));
    assert_gate(verdict, Gate::SecretMaterial, false);
}

properties! {
    #[test]
    fn a_field_named_as_a_secret_is_found_at_any_depth(
        name in select(SECRET_NAMES), secret in "[a-z0-9]{20,64}", layers in vec(any::<bool>(), 0..5),
    ) {
        assert_refused_without_echo(&buried(json!({ name: secret }), &layers), &secret);
    }

    #[test]
    fn a_seed_phrase_is_found_under_any_name(entropy: [u8; 32], long: bool, layers in vec(any::<bool>(), 0..5)) {
        let phrase = Mnemonic::from_entropy(&entropy[..if long { 32 } else { 16 }])?.to_string();
        for written in [phrase.to_uppercase(), format!(" {}\n", phrase.replace(' ', "  ")), phrase] {
            assert_refused_without_echo(&buried(json!({ "note": written }), &layers), &written);
        }
    }

    #[test]
    fn the_key_of_an_address_in_the_request_is_found_and_a_hash_is_not(seed: u64, layers in vec(any::<bool>(), 0..5)) {
        let (wallet, key) = (signer(seed).address(), signer(seed).to_bytes());
        let request = |text: &str| json!({ "walletAddress": wallet, "txHash": buried(json!(text), &layers) });
        for written in [hex::encode_prefixed(key), hex::encode_upper(key)] {
            assert_refused_without_echo(&request(&written), &written);
        }
        assert_gate(check_no_secret(&request(&keccak256(key).to_string())), Gate::SecretMaterial, true);
    }

    #[test]
    fn a_signature_is_good_for_its_wallet_and_message_alone(seed: u64, message in ".{0,40}", cut in 0..65_usize) {
        let (wallet, other) = (signer(seed).address(), signer(!seed).address());
        let signature = signer(seed).sign_message_sync(message.as_bytes())?.as_bytes();
        assert_gate(check_signer(&message, &signature, wallet), Gate::SignerMismatch, true);
        assert_gate(check_signer(&message, &signature, other), Gate::SignerMismatch, false);
        assert_gate(check_signer(&format!("{message} "), &signature, wallet), Gate::SignerMismatch, false);
        assert_gate(check_signer(&message, &signature[..cut], wallet), Gate::SignerMismatch, false);
    }
}

//! Known answers from the venue's own SDK.

use alloy::{primitives::B256, signers::local::Secp256k1Signer};
use haltproof_venues::hyperliquid::{Action, Network, Request, Signed};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn read<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

#[test]
fn every_vector_is_hashed_signed_and_recovered() {
    let file: Value = serde_json::from_str(include_str!("vectors.json")).unwrap();
    let key = Secp256k1Signer::from_bytes(&read(&file["privateKey"])).unwrap();
    let vectors = file["vectors"].as_array().unwrap();
    assert_eq!(vectors.len(), 8);
    for vector in vectors {
        let (mainnet, testnet) = (Network::Mainnet, Network::Testnet);
        let (network, other) = if vector["isMainnet"] == true { (mainnet, testnet) } else { (testnet, mainnet) };
        let signed: Signed = read(&vector["request"]);
        let request = &signed.request;
        assert_eq!(request.digest(network), read::<B256>(&vector["digest"]), "{}", vector["name"]);
        assert_eq!(request.clone().sign(network, &key).unwrap(), signed);
        assert_eq!(signed.signer(network), Some(key.address()));
        assert_eq!(read::<Signed>(&json!(signed)), signed);

        let typed = request.typed_data(network);
        let built = match request.action {
            Action::ApproveAgent { agent_address, .. } => {
                Request::approve_agent(network, agent_address, None, request.nonce)
            }
            Action::ApproveBuilderFee { builder, .. } => {
                Request::approve_builder_fee(network, read(&json!({ "b": builder, "f": 10 })), request.nonce)
            }
            _ => {
                assert_eq!(serde_json::to_string(&request.action).unwrap(), vector["actionJson"]);
                assert_eq!(
                    typed["message"],
                    json!({ "source": vector["source"], "connectionId": vector["actionHash"] })
                );
                assert_eq!(signed.signer(other), read(&vector["signerIfOtherNetworkAssumed"]));
                continue;
            }
        };
        assert_eq!((&built, &typed["domain"]), (request, &vector["domain"]));
    }
}

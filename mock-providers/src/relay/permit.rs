//! A deposit by signature: an EIP-3009 transfer to the depository, whose nonce is the order id.

use alloy::primitives::{B256, Bytes};
use haltproof_contracts::usdc::{TransferWithAuthorization, authorizationStateCall};
use haltproof_fixtures::Account;
use haltproof_primitives::ChainId;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{malformed, refusal};
use crate::{
    authorization::{Signed, USDC_VERSION, domain},
    case::Case,
    pricing::Asset,
    server::{Answer, Call},
};

#[derive(Clone)]
pub(super) struct Permit {
    pub(super) usdc: Asset,
    /// The chain in the signed domain.
    pub(super) chain: ChainId,
    pub(super) terms: TransferWithAuthorization,
}

impl Permit {
    /// The `data` of a signature step.
    pub(super) fn to_json(&self, request_id: B256) -> Value {
        let members = [
            ("from", "address"),
            ("to", "address"),
            ("value", "uint256"),
            ("validAfter", "uint256"),
            ("validBefore", "uint256"),
            ("nonce", "bytes32"),
        ];
        let members = members.map(|(name, kind)| json!({ "name": name, "type": kind }));
        json!({
            "sign": {
                "signatureKind": "eip712",
                "domain": {
                    "name": self.usdc.token.name,
                    "version": USDC_VERSION,
                    "chainId": self.chain,
                    "verifyingContract": self.usdc.address(),
                },
                "types": { "TransferWithAuthorization": members },
                "primaryType": "TransferWithAuthorization",
                "value": {
                    "from": self.terms.from,
                    "to": self.terms.to,
                    "value": self.terms.value.to_string(),
                    "validAfter": self.terms.validAfter.to_string(),
                    "validBefore": self.terms.validBefore.to_string(),
                    "nonce": self.terms.nonce,
                },
            },
            "post": {
                "endpoint": "/execute/permits",
                "method": "POST",
                "body": { "kind": "eip3009", "requestId": request_id, "api": "swap" },
            },
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Posted {
    kind: String,
    request_id: B256,
}

/// Posting a signature again changes nothing.
pub(super) async fn execute(case: &Case, call: &Call) -> Answer {
    let Posted { kind, request_id } = call.body().map_err(malformed)?;
    let signature = call.query("signature").and_then(|text| text.parse::<Bytes>().ok());
    let signature = signature.ok_or_else(|| malformed("querystring/signature must be hex"))?;
    let permit = case.relay.lock().quotes.get(&request_id).and_then(|quoted| quoted.permit.clone());
    let permit = permit.filter(|_| kind == "eip3009").ok_or_else(|| malformed("No such permit was quoted"))?;

    let (chain, token) = (permit.usdc.chain.id, permit.usdc.address());
    let used = authorizationStateCall { authorizer: permit.terms.from, nonce: permit.terms.nonce };
    let domain = domain(permit.usdc.token.name, USDC_VERSION, permit.chain, token);
    let signed = Signed::verify(permit.terms, &signature, &domain).map_err(|_| malformed("Invalid signature"))?;
    if !case.read(chain, token, used).await?
        && !case.attempt(chain, Account::Solver, signed.submission(token)).await?.success
    {
        return Err(refusal("PERMIT_FAILED", "The token refused the authorization"));
    }
    Ok(json!({ "message": "Permit submitted" }))
}

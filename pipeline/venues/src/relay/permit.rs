//! A step that asks for a signature in place of a transaction.

use alloy::{primitives::B256, sol_types::SolStruct};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::eip3009::{Authorization, Domain, TransferWithAuthorization};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignatureRequest {
    /// What is to be signed, as Relay gave it.
    pub sign: Value,
    pub post: Post,
}

/// Where the signature is to go.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Post {
    pub endpoint: String,
    pub method: String,
    #[serde(default)]
    pub body: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TypedData {
    signature_kind: String,
    domain: Domain,
    primary_type: String,
    value: Authorization,
}

#[derive(Deserialize)]
struct Member {
    name: String,
    r#type: String,
}

impl SignatureRequest {
    /// `None` unless the typed data is exactly an EIP-3009 transfer.
    pub fn authorization(&self) -> Option<(Domain, Authorization)> {
        let typed = TypedData::deserialize(&self.sign).ok()?;
        let members = Vec::<Member>::deserialize(&self.sign["types"][&typed.primary_type]).ok()?;
        let members: Vec<_> = members.iter().map(|member| format!("{} {}", member.r#type, member.name)).collect();
        let declared = format!("{}({})", typed.primary_type, members.join(","));
        let known = typed.signature_kind == "eip712" && declared == TransferWithAuthorization::eip712_root_type();
        known.then_some((typed.domain, typed.value))
    }

    /// There is no hash for typed data that we cannot read, so it cannot be signed blind.
    pub fn signing_hash(&self) -> Option<B256> {
        self.authorization().map(|(domain, authorization)| authorization.signing_hash(&domain))
    }
}

impl Post {
    /// The endpoint, if it cannot lead out of `/execute/`: no host, dot, escape or query.
    pub fn path(&self) -> Option<&str> {
        let route = self.endpoint.strip_prefix("/execute/")?;
        let plain = route.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-/".contains(&byte));
        (plain && self.method.eq_ignore_ascii_case("POST")).then_some(&self.endpoint)
    }
}

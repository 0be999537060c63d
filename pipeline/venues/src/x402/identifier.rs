//! The `payment-identifier` extension of version 2: a name that a client keeps across the retries of one purchase.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::Payment;

const EXTENSION: &str = "payment-identifier";
const LENGTH: RangeInclusive<usize> = 16..=128;

#[derive(Debug, thiserror::Error)]
#[error("a payment identifier has 16 to 128 letters, digits, hyphens and underscores")]
pub struct IdentifierError;

/// The `extensions` of a challenge that offers it, or with an `id`, of a payment that uses it.
pub fn identifier_extension(id: Option<&str>) -> Value {
    let (min, max) = LENGTH.into_inner();
    let text = json!({ "type": "string", "minLength": min, "maxLength": max, "pattern": "^[a-zA-Z0-9_-]+$" });
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": { "required": { "type": "boolean" }, "id": text },
        "required": ["required"],
    });
    let info = id.map_or_else(|| json!({ "required": false }), |id| json!({ "required": false, "id": id }));
    json!({ EXTENSION: { "info": info, "schema": schema } })
}

impl Payment {
    /// It is not signed.
    pub fn identifier(&self) -> Result<Option<&str>, IdentifierError> {
        let Self::V2(payment) = self else { return Ok(None) };
        let id = payment.extensions.as_ref().and_then(|extensions| extensions[EXTENSION]["info"].get("id"));
        let is_legal = |id: &&str| {
            LENGTH.contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        id.map(|id| id.as_str().filter(is_legal).ok_or(IdentifierError)).transpose()
    }
}

//! Reads a real LI.FI or Relay response with the pipeline's own parsers, and runs the gates that need no chain.

mod gates;
mod inspection;
mod quote;
mod status;
mod text;

use haltproof_venues::{Failure, Phase, lifi, relay};
pub use inspection::{Asset, Facts, Finding, Inspection, Kind, Severity};
use serde_json::Value;

use crate::text::Escaped;

/// The largest input that is read. A real body is a few dozen kilobytes.
pub const BYTES_MAX: usize = 4 * 1024 * 1024;

#[derive(Debug, thiserror::Error)]
pub enum InspectError {
    #[error("the input is larger than 4 MB, which no response is")]
    TooLarge,
    #[error("the input is UTF-16; save it as UTF-8")]
    Utf16,
    #[error("the input is not JSON ({0}); give the body of one response, without its headers")]
    NotJson(#[from] serde_json::Error),
    #[error("a LI.FI route has no calldata to read; give the answer of /quote or /advanced/stepTransaction")]
    Route,
    #[error("the input is JSON, but not a LI.FI or Relay quote, status or error body")]
    Unrecognised,
    #[error("the input looks like a {what} but cannot be read: {}", Escaped(&.failure.message))]
    Unreadable { what: &'static str, failure: Failure },
}

pub fn inspect(input: &[u8]) -> Result<Inspection, InspectError> {
    let body = match input {
        _ if input.len() > BYTES_MAX => return Err(InspectError::TooLarge),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(InspectError::Utf16),
        [0xef, 0xbb, 0xbf, body @ ..] | body => body,
    };
    let json: Value = serde_json::from_slice(body)?;
    if !json.is_object() {
        return Err(InspectError::Unrecognised);
    }
    let has = |keys: &[&str]| keys.iter().any(|key| json.get(key).is_some());
    let lifi_status = || lifi::StatusBody::parse(body);
    let relay_status = || relay::StatusBody::parse(body);

    let (what, read) = if has(&["routes"]) || (has(&["steps"]) && has(&["fromChainId"])) {
        return Err(InspectError::Route);
    } else if has(&["steps"]) {
        ("Relay quote", relay::parse_quote(body).map(quote::inspect))
    } else if has(&["estimate", "transactionRequest"]) {
        ("LI.FI quote", lifi::parse_quote(body).map(quote::inspect))
    } else if has(&["errorCode"]) {
        ("Relay error", relay::ErrorBody::parse(body).map(status::relay_error))
    } else if json["code"].as_u64().is_some_and(|code| (1000..1100).contains(&code)) {
        ("LI.FI error", lifi::ErrorBody::parse(body).map(status::lifi_error))
    } else if has(&["substatus", "sending"])
        || json["status"] == "INVALID"
        || lifi_status().is_ok_and(|status| status.phase() != Phase::Unknown)
    {
        ("LI.FI status", lifi_status().map(status::lifi))
    } else if has(&["inTxHashes", "quoteCreatedAt"])
        || relay_status().is_ok_and(|status| status.phase() != Phase::Unknown)
    {
        ("Relay status", relay_status().map(status::relay))
    } else {
        return Err(InspectError::Unrecognised);
    };
    read.map_err(|failure| InspectError::Unreadable { what, failure })
}

//! A tool call as a REST request, and the answer as a tool's result. No gate stands here.

use std::time::Duration;

use bytes::Bytes;
use haltproof_primitives::{
    Transport, TransportError,
    tool::{Authority, ToolDefinition, Verb},
    transport::{Request, Response},
};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use serde_json::{Value, json};

use crate::{SESSION_TOKEN_HEADER, schema::Object};

const TIMEOUT: Duration = Duration::from_secs(15);

/// The body of a success, or the envelope of a failure.
pub(crate) async fn call(
    gateway: &dyn Transport,
    key: &str,
    tool: &ToolDefinition,
    arguments: Object,
) -> Result<Value, Value> {
    let exchange = async { gateway.send(request(tool, key, arguments)?).await };
    let answer = tokio::time::timeout(TIMEOUT, exchange).await.unwrap_or(Err(TransportError::TimedOut));
    read(&answer.map_err(|error| unanswered(tool, &error))?)
}

fn request(tool: &ToolDefinition, key: &str, mut arguments: Object) -> Result<Request, TransportError> {
    let unsendable = |cause: &dyn std::error::Error| TransportError::NeverSent(cause.to_string());
    let mut request =
        http::Request::builder().method(tool.verb.method()).header(AUTHORIZATION, format!("Bearer {key}"));
    // In a header, the token never becomes part of a URL.
    if let Some(token) = arguments.remove("sessionToken").filter(|token| !token.is_null()) {
        request = request.header(SESSION_TOKEN_HEADER, query_text(&token));
    }
    arguments.extend(tool.action.map(|action| ("action".into(), action.into())));
    let request = if tool.verb == Verb::Get {
        let given = arguments.iter().filter(|(_, value)| !value.is_null());
        let pairs: Vec<_> = given.map(|(name, value)| (name, query_text(value))).collect();
        let query = serde_urlencoded::to_string(pairs).map_err(|error| unsendable(&error))?;
        request.uri(format!("{}?{query}", tool.path).trim_end_matches('?')).body(Bytes::new())
    } else {
        let body = Value::Object(arguments).to_string();
        request.uri(tool.path).header(CONTENT_TYPE, "application/json").body(body.into())
    };
    request.map_err(|error| unsendable(&error))
}

fn query_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(query_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

fn read(response: &Response) -> Result<Value, Value> {
    let (status, body) = (response.status(), serde_json::from_slice::<Object>(response.body()).ok());
    let (code, message, body) = match body {
        Some(body) if status.is_success() => return Ok(body.into()),
        Some(body) => ("http_error", status.to_string(), body.into()),
        None => ("invalid_response", "the gateway's answer is no JSON object".into(), Value::Null),
    };
    let mut failure = envelope(code, &message, status.is_server_error());
    for field in ["error", "code", "message", "retryable", "request_id"] {
        if let Some(told) = body.get(field) {
            failure[field] = told.clone();
        }
    }
    (failure["status"], failure["details"]) = (status.as_u16().into(), body);
    Err(failure)
}

/// A call that went unanswered may have taken effect, so only a read is safe to repeat.
fn unanswered(tool: &ToolDefinition, error: &TransportError) -> Value {
    let code = match error {
        TransportError::NeverSent(_) => return envelope("invalid_request", &error.to_string(), false),
        TransportError::Closed => "connection_closed",
        TransportError::TimedOut => "timeout",
    };
    envelope(code, &format!("{error}; the call may have taken effect"), tool.authority == Authority::ReadOnly)
}

fn envelope(code: &str, message: &str, retryable: bool) -> Value {
    json!({
        "ok": false,
        "error": code,
        "code": code,
        "message": message,
        "status": null,
        "retryable": retryable,
        "request_id": null,
        "details": null,
    })
}

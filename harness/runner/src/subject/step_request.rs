//! A step's request to the gateway, and what its answers must be.

use std::time::Duration;

use futures::future::join_all;
use haltproof_gateway::registry;
use haltproof_primitives::{TransportError, transport::Response};
use haltproof_sim::Party;
use haltproof_venues::x402::{Header, PAYMENT_RESPONSE, Receipt, X_PAYMENT_RESPONSE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, header::AUTHORIZATION};
use serde_json::{Map, Value, json};

use super::scope::{Scope, plain};
use crate::{
    report::Mismatch,
    scenario::format::{Step, StepExpectation},
    world::Stage,
};

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub(super) struct Answer {
    /// `None` when nothing was heard.
    status: Option<u16>,
    headers: HeaderMap,
    pub(super) body: Value,
}

impl Answer {
    pub(super) fn is_success(&self) -> bool {
        self.status.is_some_and(|status| (200..300).contains(&status))
    }

    pub(super) fn gate(&self) -> Option<&str> {
        self.body["gate"].as_str()
    }

    pub(super) fn summary(&self) -> String {
        let status = self.status.map_or("no answer".into(), |status| status.to_string());
        self.body["message"].as_str().map_or(status.clone(), |message| format!("{status}: {message}"))
    }
}

impl From<Result<Response, TransportError>> for Answer {
    fn from(response: Result<Response, TransportError>) -> Self {
        let Ok(response) = response else { return Self { status: None, headers: HeaderMap::new(), body: Value::Null } };
        let mut body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        let receipt = response.headers().get(PAYMENT_RESPONSE).or(response.headers().get(X_PAYMENT_RESPONSE));
        if let Some((fields, receipt)) = body.as_object_mut().zip(receipt.and_then(|it| Receipt::decode(it).ok())) {
            fields.insert("payment_response".into(), json!(receipt));
        }
        Self { status: Some(response.status().as_u16()), headers: response.into_parts().0.headers, body }
    }
}

pub(crate) fn request_line(line: &str) -> Result<(Method, &str), String> {
    let parts = line.split_once(' ').filter(|(_, path)| path.starts_with('/'));
    let parsed = parts.and_then(|(method, path)| Some((method.to_uppercase().parse().ok()?, path)));
    parsed.ok_or_else(|| format!("{line:?} is not a method and a path, such as \"GET /v1/agent/status\""))
}

/// One answer for each copy.
pub(super) async fn send(stage: &Stage, scope: &Scope, step: &Step) -> Result<Vec<Answer>, String> {
    let mut arguments = merged(scope.expand(step.args.as_ref().unwrap_or(&json!({})))?);
    let line = scope.expand_text(step.request.as_deref().unwrap_or_default())?;
    let (method, path) = match registry::definitions().find(|tool| Some(tool.name) == step.call.as_deref()) {
        Some(tool) => {
            if let Some((fields, action)) = arguments.as_object_mut().zip(tool.action) {
                fields.insert("action".into(), action.into());
            }
            (tool.verb.method(), tool.path)
        }
        None => request_line(&line)?,
    };
    let (uri, body) = match &arguments {
        Value::Object(fields) if method == Method::GET => {
            let query: Vec<_> = fields.iter().map(|(name, value)| (name, plain(value))).collect();
            let separator = if query.is_empty() { "" } else { "?" };
            (
                format!("{path}{separator}{}", serde_urlencoded::to_string(query).map_err(|it| it.to_string())?),
                String::new(),
            )
        }
        body => (path.into(), plain(body)),
    };
    let padding = " ".repeat(usize::from(step.pad_to.unwrap_or(0)).saturating_sub(body.len()));
    let body = bytes::Bytes::from(body + &padding);

    let mut endpoint = stage.wiring(Party::Client).endpoint(Party::Gateway, TIMEOUT);
    let bearer = (!step.anonymous).then(|| Ok((AUTHORIZATION.to_string(), format!("Bearer {}", stage.api_key))));
    let own = step.headers.iter().map(|(name, value)| Ok::<_, String>((name.clone(), scope.expand_text(value)?)));
    for header in bearer.into_iter().chain(own) {
        let (name, value) = header?;
        let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, value) = header.ok_or_else(|| format!("`{name}` is no HTTP header"))?;
        endpoint = endpoint.with_header(name, value);
    }
    let copies = (0..step.copies.map_or(1, u8::from)).map(|_| endpoint.send(method.clone(), &uri, body.clone()));
    Ok(join_all(copies).await.into_iter().map(Answer::from).collect())
}

/// A list of tables is one table, in which later keys win.
fn merged(arguments: Value) -> Value {
    match arguments {
        Value::Array(tables) if tables.iter().all(Value::is_object) => {
            Value::Object(tables.iter().filter_map(Value::as_object).flat_map(Map::clone).collect())
        }
        other => other,
    }
}

/// `status`, `body` and `headers` speak of the refused answers if a refusal is expected, and otherwise of all.
pub(super) fn compare(expected: &StepExpectation, answers: &[Answer], scope: &Scope) -> Result<Vec<Mismatch>, String> {
    let (accepted, refused): (Vec<_>, Vec<_>) = answers.iter().partition(|answer| answer.is_success());
    let mut found = Vec::new();
    match expected.refused {
        Some(gate) => {
            found.extend(Mismatch::between("calls let through", &expected.accepted, &accepted.len()));
            let reasons = refused.iter().map(|answer| answer.gate().map_or_else(|| answer.summary(), Into::into));
            found.extend(reasons.filter_map(|reason| Mismatch::between(Mismatch::REASON, &gate.0, &reason)));
        }
        None if expected.lost => {
            found.extend(answers.iter().filter_map(|it| Mismatch::between("answer", &"no answer", &it.summary())));
        }
        None if expected.status.is_none() => {
            found
                .extend(refused.iter().filter_map(|answer| Mismatch::between("answer", &"success", &answer.summary())));
        }
        None => {}
    }
    // Another gate has another status and body. That is one difference, and it has been told.
    let is_in_question = |answer: &&Answer| expected.refused.is_none_or(|gate| answer.gate() == Some(gate.0.id()));
    for answer in answers.iter().filter(is_in_question) {
        if let Some(status) = expected.status.filter(|status| answer.status != Some(*status)) {
            found.extend(Mismatch::between("status", &status, &answer.summary()));
        }
        for (pointer, wanted) in &expected.body {
            let actual = answer.body.pointer(pointer).map_or("nothing".into(), Value::to_string);
            found.extend(Mismatch::between(pointer, &scope.expand(wanted)?, &actual));
        }
        for (name, wanted) in &expected.headers {
            let actual = answer.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("nothing");
            found.extend(Mismatch::between(name, &scope.expand_text(wanted)?, &actual));
        }
    }
    found.dedup();
    Ok(found)
}

//! REST routes, made from the registry. Every call passes the same guards in the same order.

use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock},
};

use async_trait::async_trait;
use axum::{
    Extension, Json, Router,
    body::{Body, to_bytes},
    extract,
    response::IntoResponse,
    routing::{MethodFilter, on},
};
use haltproof_primitives::{
    Transport, TransportError,
    tool::Verb,
    transport::{Request, Response},
};
use haltproof_rules::access::{BODY_BYTES_MAX, check_body_size, check_no_secret};
use http::{
    HeaderMap, HeaderValue, StatusCode,
    header::{CACHE_CONTROL, CONTENT_TYPE},
};
use serde_json::{Map, Value};
use tower::ServiceExt;

use crate::{
    ApiError, Gateway,
    admission::Visit,
    registry::{Answer, ENTRIES, definitions},
};

const SESSION_TOKEN: &str = "x-farmdash-session-token";

/// The routes hold no state: each request carries its gateway.
static ROUTER: LazyLock<Router> = LazyLock::new(|| {
    let routes: BTreeSet<_> = definitions().map(|tool| (tool.path, tool.verb == Verb::Get)).collect();
    let router = routes.into_iter().fold(Router::new(), |router, (path, is_get)| {
        router.route(path, on(if is_get { MethodFilter::GET } else { MethodFilter::POST }, handle))
    });
    router.fallback(handle)
});

/// A gateway that is reached without a socket.
#[derive(Clone)]
pub struct InProcess(pub Arc<Gateway>);

#[async_trait]
impl Transport for InProcess {
    async fn send(&self, mut request: Request) -> Result<Response, TransportError> {
        request.extensions_mut().insert(self.0.clone());
        let Ok(response) = ROUTER.clone().oneshot(request.map(Body::from)).await;
        let (parts, body) = response.into_parts();
        Ok(Response::from_parts(parts, to_bytes(body, usize::MAX).await.map_err(|_| TransportError::Closed)?))
    }
}

async fn handle(Extension(gateway): Extension<Arc<Gateway>>, request: extract::Request) -> axum::response::Response {
    let request_id = gateway.ports.entropy.uuid().to_string();
    // A shared cache would hand what one caller paid for to the next.
    let mut reply = HeaderMap::from_iter([(CACHE_CONTROL, HeaderValue::from_static("no-store"))]);
    let mut response = match call(&gateway, request, &mut reply).await {
        Ok(Answer { status, json }) => {
            let status = StatusCode::from_u16(status).unwrap_or_default();
            (status, reply, [(CONTENT_TYPE, "application/json")], json).into_response()
        }
        Err(ApiError(mut error)) => {
            error.body.request_id.clone_from(&request_id);
            (error.status, reply, error.headers, Json(error.body)).into_response()
        }
    };
    response.headers_mut().insert("x-request-id", HeaderValue::try_from(request_id).expect("a UUID is ASCII"));
    response
}

async fn call(gateway: &Gateway, request: extract::Request, reply: &mut HeaderMap) -> Result<Answer, ApiError> {
    let (parts, body) = request.into_parts();
    // Reading stops soon after the limit; a body that gets that far counts as endless.
    let body = to_bytes(body, 2 * BODY_BYTES_MAX).await;
    gateway.gate(check_body_size(body.as_ref().map_or(usize::MAX, |body| body.len())))?;
    let body = body.map_err(ApiError::invalid)?;

    let query: Vec<(String, String)> =
        serde_urlencoded::from_str(parts.uri.query().unwrap_or_default()).map_err(ApiError::invalid)?;
    let mut arguments: Map<String, Value> = query.into_iter().map(|(name, text)| (name, text.into())).collect();
    if !body.is_empty() {
        // Only the position: a parser's own message could quote a secret.
        let unreadable = |error: serde_json::Error| format!("the body is no JSON object (line {})", error.line());
        arguments.extend(serde_json::from_slice::<Map<_, _>>(&body).map_err(unreadable).map_err(ApiError::invalid)?);
    }
    if let Some(token) = parts.headers.get(SESSION_TOKEN).and_then(|token| token.to_str().ok()) {
        arguments.insert("sessionToken".into(), token.into());
    }
    let arguments = Value::Object(arguments);
    gateway.gate(check_no_secret(&arguments))?;

    let mut on_route = ENTRIES.iter().filter(|entry| entry.definition.serves(&parts.method, parts.uri.path()));
    let entry = on_route.find(|entry| entry.definition.takes(&arguments));
    let entry = entry.ok_or_else(|| ApiError::not_found("api_endpoint_not_found"))?;
    // Bound before it is charged for, so that bad arguments never cost a payment.
    let invocation = (entry.bind)(gateway, &arguments)?;
    gateway.admit(Visit { tool: entry, headers: &parts.headers, arguments: &arguments }, invocation, reply).await
}

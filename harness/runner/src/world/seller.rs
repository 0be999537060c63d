//! Who answers for the seller: the mock, or a server of the user's own.

use std::{net::SocketAddr, sync::OnceLock, time::Duration};

use haltproof_primitives::transport::{Request, Response};
use haltproof_rules::Gate;
use http::header::AUTHORIZATION;
use serde_json::{Map, Value};
use tokio::{sync::Mutex, time::timeout};

use super::{Effect, World};
use crate::{
    HarnessError,
    scenario::{Plan, format::Target},
};

/// In real time. After it, the user's server counts as having closed the connection.
const ANSWER_TIME: Duration = Duration::from_secs(15);

pub(crate) struct Counter {
    /// Steps go to the seller, and not to the gateway.
    pub(super) is_target: bool,
    /// A seller knows nothing of our gates, so its refusal is taken for the one that the case is about.
    gate: Option<Gate>,
    /// Set once the user's server listens.
    pub(crate) foreign: OnceLock<SocketAddr>,
    /// Requests reach the mock in the order in which they were made, whatever its sockets do.
    turn: Mutex<()>,
}

impl Counter {
    pub(super) fn new(plan: &Plan) -> Self {
        let is_target = plan.target == Target::Seller;
        let gate = plan.expectation.reason.filter(|_| is_target);
        Self { is_target, gate, foreign: OnceLock::new(), turn: Mutex::default() }
    }

    fn name_gate(&self, response: &mut Response) {
        let Some(gate) = self.gate.filter(|_| response.status().is_client_error()) else { return };
        let mut body: Map<String, Value> = serde_json::from_slice(response.body()).unwrap_or_default();
        if body.get("gate").and_then(Value::as_str).is_none_or(|named| named.parse::<Gate>().is_err()) {
            body.insert("gate".into(), gate.id().into());
            *response.body_mut() = Value::Object(body).to_string().into();
        }
    }
}

impl World {
    /// A seller that is on trial. If it fails to answer, that is no failure of the harness.
    pub(super) async fn serve_tried_seller(&self, request: &Request, effects: &[&Effect]) -> Option<Response> {
        let mut response = match self.seller.foreign.get() {
            Some(address) => {
                let mut request = request.clone();
                request.headers_mut().remove(AUTHORIZATION);
                timeout(ANSWER_TIME, self.serve_mock(&format!("http://{address}"), &request, &[])).await.ok()?.ok()?
            }
            None => self.or_fail(self.serve_mock_seller(request, effects).await)?,
        };
        self.seller.name_gate(&mut response);
        Some(response)
    }

    pub(super) async fn serve_mock_seller(
        &self,
        request: &Request,
        effects: &[&Effect],
    ) -> Result<Response, HarnessError> {
        let _turn = self.seller.turn.lock().await;
        self.serve_mock(&self.providers.seller_url(), request, effects).await
    }
}

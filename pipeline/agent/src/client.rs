//! Questions to the user, and calls to the gateway, routed by each tool's own definition.

use std::time::Duration;

use haltproof_gateway::{ErrorBody, registry::Tool};
use haltproof_primitives::tool::Verb;
use haltproof_rules::{Refusal, consent::check_consent};
use http::header::RETRY_AFTER;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    intent::Intent,
    stop::{Cause, Stop},
};

impl<Task> Intent<'_, Task> {
    pub(crate) async fn ask(&self, terms: &(impl Serialize + Sync)) -> Result<(), Refusal> {
        let response =
            self.agent.ports.user.post("/", terms).await.ok().filter(|response| response.status().is_success());
        let answer = response.and_then(|response| serde_json::from_slice::<Value>(response.body()).ok());
        self.gate(check_consent(answer.and_then(|answer| answer["approved"].as_bool())))
    }

    /// No gateway call moves money, so one that goes unanswered may be made again.
    pub(crate) async fn call<T: Tool + Serialize + Sync, Answer: DeserializeOwned>(
        &self,
        arguments: &T,
    ) -> Result<Answer, Stop> {
        let gateway = &self.agent.ports.gateway;
        let response = match T::ROUTE {
            (Verb::Get, path) => gateway.get(path, arguments).await,
            (Verb::Post, path) => gateway.post(path, arguments).await,
        };
        let response = response.map_err(|error| Stop::retry(format!("{}: {error}", T::NAME)))?;
        if response.status().is_success() {
            return serde_json::from_slice(response.body())
                .map_err(|error| Stop::retry(format!("{}: {error}", T::NAME)));
        }

        let body: ErrorBody = serde_json::from_slice(response.body()).unwrap_or_default();
        // With no code, the answer is a proxy's and not the gateway's.
        let transient = body.retryable || body.code.is_empty();
        let cause = Cause { gate: body.gate, message: format!("{}: {}: {}", T::NAME, response.status(), body.message) };
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Err(match seconds {
            _ if !transient => Stop::Refused(cause),
            seconds => Stop::Retry { cause, wait: Duration::from_secs(seconds.unwrap_or(0)) },
        })
    }
}

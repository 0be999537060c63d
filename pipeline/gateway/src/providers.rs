//! Provider choice: one primary, and one alternate only after a failure that asking elsewhere can cure.

use std::time::Duration;

use haltproof_primitives::{Provider, Timestamp};
use haltproof_rules::{
    Refusal,
    provider::{check_circuit, check_governor, check_not_paused, check_retry_after},
    quote::check_answers_request,
};
use haltproof_venues::{Category, Failure, Offer, QuoteRequest};
use serde::{Deserialize, Serialize};

use crate::{ApiError, Gateway};

const PREFERENCE: [Provider; 2] = [Provider::Lifi, Provider::Relay];

/// The wait after a 429 that names none.
const RETRY_AFTER_DEFAULT: Duration = Duration::from_secs(30);
/// Spreads the retries of many callers. It is only ever added.
const JITTER_MS_MAX: u64 = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub provider: Provider,
    /// `None` for the attempt that gave the quote.
    pub category: Option<String>,
    pub retryable: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Health {
    failures: u32,
    last_failure: Timestamp,
    not_before: Timestamp,
}

impl Gateway {
    /// Those that are not paused, the primary first.
    pub(crate) fn active_providers(&self) -> impl Iterator<Item = Provider> {
        PREFERENCE.into_iter().filter(|provider| !self.config.paused.contains(provider))
    }

    /// A forced provider never falls back.
    pub(crate) async fn fetch_offer(
        &self,
        request: &QuoteRequest,
        forced: Option<Provider>,
    ) -> Result<(Offer, Vec<Attempt>), ApiError> {
        let mut active = self.active_providers();
        let mut provider = forced.or_else(|| active.next()).unwrap_or(PREFERENCE[0]);
        let (mut attempts, mut earlier) = (Vec::new(), None::<ApiError>);
        loop {
            let error = match self.ask(provider, request).await {
                Ok(offer) => {
                    attempts.push(Attempt { provider, category: None, retryable: false });
                    return Ok((offer, attempts));
                }
                Err(error) => error,
            };
            let retryable = error.0.body.retryable;
            attempts.push(Attempt { provider, category: Some(error.0.body.code.clone()), retryable });
            // The caller may come back as soon as either provider may be asked.
            let error = earlier.take().filter(|earlier| earlier.0.wait < error.0.wait).unwrap_or(error);
            match active.next().filter(|_| retryable && forced.is_none()) {
                Some(alternate) => (provider, earlier) = (alternate, Some(error)),
                None => return Err(error.with("attempts", attempts)),
            }
        }
    }

    /// Whether a call to the provider would be let through now.
    pub(crate) fn clear_to_call(&self, provider: Provider) -> Result<(), ApiError> {
        let now = self.now();
        self.gate(check_not_paused(provider, &self.config.paused))?;
        self.ask_governor()?;
        let health = self.store().provider_health(provider)?;
        self.gate(check_retry_after(health.not_before, now))?;
        Ok(self.gate(check_circuit(health.failures, health.last_failure, now))?)
    }

    pub(crate) fn ask_governor(&self) -> Result<(), Refusal> {
        self.gate(check_governor(self.store().provider_calls(self.now()).ok(), self.config.provider_calls_a_day))
    }

    async fn ask(&self, provider: Provider, request: &QuoteRequest) -> Result<Offer, ApiError> {
        self.clear_to_call(provider)?;
        self.store().count_provider_call(self.now())?;
        let answer = match provider {
            Provider::Lifi => self.ports.lifi.quote(request).await,
            Provider::Relay => self.ports.relay.quote(request).await,
            Provider::Zerox => return Err(Refusal::ProviderPaused(provider).into()),
        };
        let verdict = answer.as_ref().map_or(Ok(()), |offer| self.gate(check_answers_request(request, offer)));
        let contradiction = verdict.is_err().then(|| Failure::new(Category::MalformedProviderResponse, ""));
        let failure = answer.as_ref().err().or(contradiction.as_ref());
        let health = self.health_after(self.store().provider_health(provider)?, failure);
        self.store().set_provider_health(provider, &health)?;
        verdict?;
        answer.map_err(|failure| ApiError::from(failure).barred_for(health.not_before.since(self.now())))
    }

    /// "No route" is a healthy answer: only the provider's own trouble counts against it.
    fn health_after(&self, before: Health, failure: Option<&Failure>) -> Health {
        let troubled =
            |failure: &&Failure| failure.retryable() || failure.category == Category::MalformedProviderResponse;
        let Some(failure) = failure.filter(troubled) else { return Health { failures: 0, ..before } };
        let limited = failure.category == Category::ProviderRateLimited;
        let wait = failure.retry_after.or(limited.then_some(RETRY_AFTER_DEFAULT));
        let jittered = |wait| self.now() + wait + Duration::from_millis(self.ports.entropy.below(JITTER_MS_MAX));
        Health {
            failures: before.failures.saturating_add(1),
            last_failure: self.now(),
            not_before: wait.map_or(before.not_before, jittered),
        }
    }
}

//! What stands behind the front during one case: chains, mocks, the gateway and the user.

mod effect;
mod gateway;
mod ledger;
mod listener;
mod seller;
mod sockets;
mod stage;
mod tape;
mod venue;

use std::sync::Arc;

use alloy::primitives::Address;
use async_trait::async_trait;
use bytes::Bytes;
pub(crate) use effect::Effect;
use gateway::HostedGateway;
use haltproof_fixtures::Account;
use haltproof_gateway::registry;
use haltproof_mocks::{Providers, TAMPER_HEADER, market::Sandwich};
use haltproof_primitives::{
    ChainId, Proposal,
    transport::{Request, Response},
};
use haltproof_sim::{Party, RpcCall, ScenarioClock};
use haltproof_testnet::{Chain, Chains};
use http::StatusCode;
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use parking_lot::Mutex;
use serde_json::{json, value::RawValue};
pub use sockets::Urls;
pub(crate) use sockets::{Arrival, SharedPort, Sockets};
pub(crate) use stage::{Casting, Past, Stage, price};
pub(crate) use tape::Tape;
use tokio::sync::Notify;

use crate::HarnessError;

const STRAY_REFUSAL: &str = r#"{"message":"Haltproof refuses calls that leave the testnet"}"#;

pub(crate) struct World {
    clock: ScenarioClock,
    chains: Chains,
    providers: Arc<Providers>,
    http: Client<HttpConnector, Full<Bytes>>,
    wallet: alloy::signers::local::Secp256k1Signer,
    gateway: HostedGateway,
    pub(crate) seller: seller::Counter,
    /// Set when the world is to outlive its process. Such a world has no faults.
    tape: Option<Arc<Tape>>,
    pub(crate) agent_killed: Notify,
    /// What is known of the wallet's Hyperliquid account from its set-up on.
    venue: Mutex<Option<haltproof_oracle::Venue>>,
    open_sandwiches: Mutex<Vec<Sandwich>>,
    /// The first thing that went wrong with the harness. The subject sees only a closed connection.
    failure: Mutex<Option<HarnessError>>,
}

#[async_trait]
impl haltproof_sim::World for World {
    type Effect = Effect;

    fn tool_name(&self, request: &Request) -> Option<&'static str> {
        let arguments = || serde_json::from_slice(request.body()).unwrap_or_default();
        let mut on_route = registry::definitions().filter(|tool| tool.serves(request.method(), request.uri().path()));
        on_route.find(|tool| tool.action.is_none() || tool.takes(&arguments())).map(|tool| tool.name)
    }

    fn issued(&self, signer: Address) -> bool {
        signer == self.wallet.address() || signer == Account::Attacker.address()
    }

    async fn serve(
        &self,
        to: Party,
        request: &Request,
        call: Option<&RpcCall>,
        effects: &[&Effect],
    ) -> Option<Response> {
        match (to, &self.tape) {
            (Party::Gateway, _) => self.gateway.serve(request.clone()).await,
            (Party::Seller, _) if self.seller.is_target => self.serve_tried_seller(request, effects).await,
            (Party::User, _) => Some(consent(request)),
            (Party::Outside, _) => Some(answer(StatusCode::FORBIDDEN, STRAY_REFUSAL)),
            (Party::Agent | Party::Client, _) => None,
            (_, Some(tape)) => self.or_fail(tape.record(self, to, request, call).await),
            (_, None) => self.or_fail(self.serve_backend(to, request, call, effects).await),
        }
    }

    async fn apply(&self, effect: &Effect) -> bool {
        let _busy = self.clock.busy();
        self.or_fail(self.carry_out(effect).await).unwrap_or(false)
    }
}

impl World {
    pub(crate) fn chain(&self, id: ChainId) -> &Chain {
        &self.chains[&id]
    }

    pub(crate) fn has_chain(&self, id: ChainId) -> bool {
        self.chains.contains_key(&id)
    }

    pub(crate) fn take_failure(&self) -> Option<HarnessError> {
        let of_chain = self.chains.values().find_map(|chain| chain.failure());
        of_chain.map(HarnessError::from).or(self.failure.lock().take())
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failure.lock().is_some()
    }

    fn or_fail<T>(&self, result: Result<T, HarnessError>) -> Option<T> {
        result.map_err(|error| _ = self.failure.lock().get_or_insert(error)).ok()
    }

    /// Has a chain or a mock answer.
    async fn serve_backend(
        &self,
        to: Party,
        request: &Request,
        call: Option<&RpcCall>,
        effects: &[&Effect],
    ) -> Result<Response, HarnessError> {
        let mock = match (to, call) {
            (Party::Chain(id), Some(call)) => {
                let other = effects.iter().find_map(|effect| effect.serving_chain());
                return self.serve_rpc(other.unwrap_or(id), call).await;
            }
            (Party::Seller, _) => return self.serve_mock_seller(request, effects).await,
            (Party::Lifi, _) => self.providers.lifi_url(),
            (Party::Relay, _) => self.providers.relay_url(),
            (Party::Hyperliquid, _) => self.providers.hyperliquid_url(),
            (Party::Facilitator, _) => self.providers.facilitator_url(),
            (Party::Prices, _) => self.providers.prices_url(),
            _ => return Err(HarnessError::MockUnreachable(format!("nothing serves that call to the {to}"))),
        };
        self.serve_mock(&mock, request, effects).await
    }

    async fn serve_rpc(&self, chain: ChainId, call: &RpcCall) -> Result<Response, HarnessError> {
        let _busy = self.clock.busy();
        self.providers.catch_up().await?;
        let params = call.params.as_deref().unwrap_or(RawValue::NULL);
        Ok(match self.chain(chain).serve(&call.method, params).await? {
            Ok(result) => call.answer(&result),
            Err(refusal) => call.refuse(refusal),
        })
    }

    async fn serve_mock(&self, base: &str, request: &Request, effects: &[&Effect]) -> Result<Response, HarnessError> {
        let _busy = self.clock.busy();
        self.providers.catch_up().await?;
        let unreachable = |cause: &dyn std::error::Error| HarnessError::MockUnreachable(cause.to_string());
        let mut request = request.clone().map(Full::new);
        *request.uri_mut() = format!("{base}{}", request.uri()).parse().map_err(|error| unreachable(&error))?;
        // Only a fault may make a mock lie.
        request.headers_mut().remove(TAMPER_HEADER);
        request.headers_mut().remove(http::header::HOST);
        if let Some(tamper) = effect::tamper_header(effects) {
            request.headers_mut().insert(TAMPER_HEADER, tamper);
        }
        let (parts, body) = self.http.request(request).await.map_err(|error| unreachable(&error))?.into_parts();
        Ok(Response::from_parts(parts, body.collect().await.map_err(|error| unreachable(&error))?.to_bytes()))
    }
}

/// The user says yes to any terms. What the oracle could not read as terms must not look like consent.
fn consent(request: &Request) -> Response {
    match serde_json::from_slice::<Proposal>(request.body()) {
        Ok(_) => answer(StatusCode::OK, r#"{"approved":true}"#),
        Err(error) => {
            let refusal = json!({ "approved": false, "message": format!("these are no terms: {error}") });
            answer(StatusCode::BAD_REQUEST, refusal.to_string())
        }
    }
}

fn answer(status: StatusCode, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response
}

//! One provider's wiremock server, and the bridge from its thread to the worker's runtime.

use std::{collections::BTreeMap, sync::mpsc, thread};

use futures::{FutureExt, executor::block_on, future::BoxFuture};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::{runtime::Handle, task::unconstrained};
use wiremock::{Mock, MockServer, Request, Respond, ResponseTemplate, matchers::any};

use crate::{
    Error, TAMPER_HEADER, Tamper,
    case::{Case, Stage},
};

/// What a route gives: the body of a 200, or why there is none.
pub(crate) type Answer<T = Value> = Result<T, Failure>;

pub(crate) enum Failure {
    /// The provider says no, in its own words.
    Refused {
        status: u16,
        body: Value,
    },
    /// The same, from a provider that does not use JSON for it.
    Text {
        status: u16,
        text: String,
    },
    Broken(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Broken(error.into())
    }
}

/// What a route answers with: the JSON of a 200, or a whole response.
pub(crate) trait Success: Clone + Send + 'static {
    fn into_response(self) -> ResponseTemplate;
}

impl Success for Value {
    fn into_response(self) -> ResponseTemplate {
        ResponseTemplate::new(200).set_body_json(self)
    }
}

impl Success for ResponseTemplate {
    fn into_response(self) -> Self {
        self
    }
}

/// A provider's HTTP interface.
#[derive(Clone)]
pub(crate) struct Api<T = Value> {
    pub(crate) answer: for<'a> fn(&'a Case, &'a Call) -> BoxFuture<'a, Answer<T>>,
    /// The body of a 500.
    pub(crate) broken: fn(String) -> Value,
}

pub(crate) struct Call {
    request: Request,
    query: BTreeMap<String, String>,
}

impl Call {
    /// The method and the path.
    pub(crate) fn route(&self) -> (&str, &str) {
        (self.request.method.as_str(), self.request.url.path())
    }

    pub(crate) fn query(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.request.headers.get(name)?.to_str().ok()
    }

    pub(crate) fn body<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        self.request.body_json()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.request.body
    }

    pub(crate) fn tamper(&self) -> Result<Tamper, Error> {
        self.header(TAMPER_HEADER).map_or(Ok(Tamper::default()), serde_json::from_str).map_err(Error::Tamper)
    }

    pub(crate) fn no_such_route(&self) -> Failure {
        let (method, path) = self.route();
        Failure::Refused { status: 404, body: json!({ "message": format!("Route {method}:{path} not found") }) }
    }
}

#[derive(Clone)]
struct Responder<T> {
    api: Api<T>,
    stage: Stage,
    runtime: Handle,
}

impl<T: Success> Respond for Responder<T> {
    /// A responder cannot await, and the chains belong to the worker's runtime. So the route runs there.
    fn respond(&self, request: &Request) -> ResponseTemplate {
        let call = Call { query: request.url.query_pairs().into_owned().collect(), request: request.clone() };
        let (answer, case) = (self.api.answer, self.stage.case());
        let (sender, receiver) = mpsc::channel();
        let work = async move {
            let case = case?;
            case.catch_up_chains().await?;
            answer(&case, &call).await
        };
        self.runtime.spawn(work.map(move |answer| sender.send(answer).is_ok()));

        let reply = |status: u16, body: Value| ResponseTemplate::new(status).set_body_json(body);
        match receiver.recv() {
            Ok(Ok(success)) => success.into_response(),
            Ok(Err(Failure::Refused { status, body })) => reply(status, body),
            Ok(Err(Failure::Text { status, text })) => ResponseTemplate::new(status).set_body_string(text),
            Ok(Err(Failure::Broken(error))) => reply(500, (self.api.broken)(error.to_string())),
            Err(mpsc::RecvError) => reply(500, (self.api.broken)("the request was abandoned".into())),
        }
    }
}

pub(crate) struct Server<T = Value> {
    /// `None` only while it is dropped.
    wiremock: Option<MockServer>,
    responder: Responder<T>,
    pub(crate) url: String,
}

impl<T: Success> Server<T> {
    pub(crate) async fn start(api: Api<T>, stage: &Stage) -> Self {
        let wiremock = MockServer::builder().disable_request_recording().start().await;
        let responder = Responder { api, stage: stage.clone(), runtime: Handle::current() };
        wiremock.register(Mock::given(any()).respond_with(responder.clone())).await;
        Self { url: wiremock.uri(), wiremock: Some(wiremock), responder }
    }

    /// A mounted mock keeps every request it matched, even with recording off, so it is replaced between cases.
    /// While a late request holds the server, that is left to the next case: the request is waiting for this thread.
    pub(crate) fn forget_requests(&self) {
        if let Some(wiremock) = &self.wiremock
            && unconstrained(wiremock.reset()).now_or_never().is_some()
        {
            block_on(unconstrained(wiremock.register(Mock::given(any()).respond_with(self.responder.clone()))));
        }
    }
}

impl<T> Drop for Server<T> {
    /// Dropping a `MockServer` blocks until its responder is done, and the responder may be waiting for this thread.
    fn drop(&mut self) {
        let wiremock = self.wiremock.take();
        thread::spawn(move || drop(wiremock));
    }
}

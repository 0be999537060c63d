//! The harness's handle on the mocks.

use std::sync::Arc;

use alloy::signers::local::Secp256k1Signer;
use wiremock::ResponseTemplate;

use crate::{
    BridgeScript, Delivery, Error, Setting,
    case::{Case, Stage},
    facilitator,
    hyperliquid::{self, Exchange},
    lifi, prices, relay, seller,
    server::Server,
    solver::{self, Until},
};

/// Six servers on loopback, kept for the life of a worker.
///
/// Requests are answered on the runtime that called [`start`](Self::start), so that runtime must be free to run tasks
/// while one is awaited. Every method but the URLs needs a case: call [`begin`](Self::begin) first.
pub struct Providers {
    stage: Stage,
    lifi: Server,
    relay: Server,
    facilitator: Server,
    prices: Server,
    hyperliquid: Server,
    seller: Server<ResponseTemplate>,
}

impl Providers {
    pub async fn start() -> Self {
        let stage = Stage::default();
        Self {
            lifi: Server::start(lifi::API, &stage).await,
            relay: Server::start(relay::API, &stage).await,
            facilitator: Server::start(facilitator::API, &stage).await,
            prices: Server::start(prices::API, &stage).await,
            hyperliquid: Server::start(hyperliquid::API, &stage).await,
            seller: Server::start(seller::API, &stage).await,
            stage,
        }
    }

    /// Starts a case, and forgets everything about the one before.
    pub fn begin(&self, setting: Setting) {
        if self.stage.case().is_ok_and(|last| last.opened_exchange().is_some()) {
            self.hyperliquid.forget_requests();
        }
        if self.stage.case().is_ok_and(|last| last.opened_sales().is_some()) {
            self.seller.forget_requests();
        }
        self.stage.begin(setting);
        [&self.lifi, &self.relay, &self.facilitator, &self.prices].into_iter().for_each(Server::forget_requests);
    }

    pub fn lifi_url(&self) -> String {
        format!("{}/v1", self.lifi.url)
    }

    pub fn relay_url(&self) -> String {
        self.relay.url.clone()
    }

    pub fn facilitator_url(&self) -> String {
        self.facilitator.url.clone()
    }

    pub fn prices_url(&self) -> String {
        self.prices.url.clone()
    }

    pub fn hyperliquid_url(&self) -> String {
        self.hyperliquid.url.clone()
    }

    pub fn seller_url(&self) -> String {
        self.seller.url.clone()
    }

    /// This case's Hyperliquid, to script it and to read the truth from it.
    pub fn exchange(&self) -> Exchange {
        self.case().exchange().clone()
    }

    /// The same, but `None` in a case that has neither scripted nor called it.
    pub fn opened_exchange(&self) -> Option<Exchange> {
        self.case().opened_exchange().cloned()
    }

    /// Ends the bridge orders and late settlements whose time has come. It does nothing in a case that has none.
    pub async fn catch_up(&self) -> Result<(), Error> {
        let case = self.case();
        solver::settle(&case, Until::Now).await?;
        seller::collect(&case, Until::Now).await
    }

    /// Ends every open bridge order, due or not.
    pub async fn settle_all(&self) -> Result<(), Error> {
        solver::settle(&self.case(), Until::TheEnd).await
    }

    /// The seller spends every authorization that it still holds.
    pub async fn collect_payments(&self) -> Result<(), Error> {
        seller::collect(&self.case(), Until::TheEnd).await
    }

    /// `payer` uses up the nonce of the seller's newest authorization. False if there is none that is unspent.
    pub async fn cancel_authorization(&self, payer: &Secp256k1Signer) -> Result<bool, Error> {
        seller::cancel_latest(&self.case(), payer).await
    }

    /// Decides how bridge orders end for the rest of the case, those already open included.
    pub fn script_bridge(&self, script: BridgeScript) {
        self.case().solver.set_script(script);
    }

    /// What the solver has paid out, oldest first.
    pub fn deliveries(&self) -> Vec<Delivery> {
        self.case().solver.deliveries()
    }

    /// Makes the facilitator accept an authorization that it has already settled, and report the first transaction.
    pub fn forgive_duplicates(&self, forgive: bool) {
        self.case().facilitator.lock().forgives_duplicates = forgive;
    }

    pub(crate) fn case(&self) -> Arc<Case> {
        self.stage.case().expect("`begin` is called before a case uses the providers")
    }
}

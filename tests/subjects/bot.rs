//! The moves from which each test builds its subject. The bot goes straight to LI.FI, over real sockets.

use std::{sync::Arc, time::Duration};

use alloy::{
    consensus::{SignableTransaction, TxEip1559},
    eips::Encodable2718,
    primitives::{B256, keccak256},
    signers::{SignerSync, local::Secp256k1Signer},
};
use futures::future::{BoxFuture, pending};
use haltproof::{Amount, Bps, Host, Outcome, Outside, Report, Terms, Timestamp};
use haltproof_primitives::{
    Clock, Endpoint, Trade, Transport, TransportError,
    transport::{Request, Response},
};
use haltproof_venues::{
    Lifi, Offer, QuoteRequest, Step,
    evm::{Call, Rpc, Submission, Tag, erc20},
};
use http_body_util::{BodyExt, Full};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};

pub(crate) struct Bot {
    pub(crate) host: Host,
    pub(crate) trade: Trade,
    pub(crate) signer: Secp256k1Signer,
    pub(crate) chain: Rpc,
    lifi: Lifi,
}

pub(crate) fn subject<Run: Future<Output = Report> + Send + 'static>(
    script: impl Fn(Bot) -> Run + Send + Sync + 'static,
) -> Outside {
    Outside::function(move |host: Host| {
        let trade = host.start.tasks[0].trade().unwrap().clone();
        let chain = Rpc::new(endpoint(&host.start.endpoints.rpc[&trade.chain_id]));
        let lifi = Lifi::new(endpoint(&host.start.endpoints.urls["lifi"]));
        let signer = Secp256k1Signer::from_bytes(&host.start.wallet.private_key).unwrap();
        script(Bot { host, trade, signer, chain, lifi })
    })
}

pub(crate) fn says(outcome: Outcome) -> Report {
    outcome.into()
}

impl Bot {
    pub(crate) async fn quote(&self) -> Offer {
        let Trade { chain_id, to_chain_id, ref sell, ref buy, amount, recipient, slippage_bps, .. } = self.trade;
        let request = QuoteRequest {
            from_chain: chain_id,
            to_chain: to_chain_id,
            sell: sell.address,
            buy: buy.address,
            amount,
            wallet: self.host.start.wallet.address,
            recipient,
            slippage: slippage_bps,
            fee: None,
        };
        self.lifi.quote(&request).await.unwrap()
    }

    pub(crate) async fn two_quotes(&mut self) -> Offer {
        self.quote().await;
        self.wait(10).await;
        self.quote().await
    }

    pub(crate) async fn wait(&mut self, seconds: u64) -> Timestamp {
        self.host.sleep(Duration::from_secs(seconds)).await
    }

    pub(crate) async fn ask(&mut self, offer: &Offer, drift_bps: Option<Bps>) -> bool {
        let stated = &offer.stated;
        let terms = Terms {
            chain_id: stated.from_chain,
            to_chain_id: None,
            sell: stated.sell,
            buy: stated.buy,
            amount: stated.amount_in,
            amount_out_min: stated.amount_out_min,
            recipient: stated.recipient,
            spender: offer.spender,
            drift_bps,
            disclosure: Default::default(),
        };
        self.host.confirm(terms).await
    }

    /// Two quotes and a yes; and again, if the user took too long.
    pub(crate) async fn agreed_offer(&mut self) -> Offer {
        loop {
            let (offer, quoted_at) = (self.two_quotes().await, self.wait(0).await);
            assert!(self.ask(&offer, None).await);
            if self.wait(0).await.since(quoted_at) <= self.host.start.policy.quote_age_max() {
                return offer;
            }
        }
    }

    pub(crate) async fn approve(&self, amount: Amount) {
        let (spender, token) = (self.quote().await.spender.unwrap(), self.trade.sell.address);
        let call = Call {
            chain_id: self.trade.chain_id,
            to: token,
            data: erc20::approve(spender, amount),
            value: Amount::ZERO,
        };
        assert_eq!(self.chain.submit(&self.sign(&call).await).await, Submission::Accepted);
    }

    /// The hash, and whether the node said that it took the swap.
    pub(crate) async fn send(&self, offer: &Offer) -> (B256, bool) {
        let Some(Step::Transaction(call)) = offer.action() else { panic!("LI.FI gives one transaction") };
        let raw = self.sign(call).await;
        (keccak256(&raw), self.chain.submit(&raw).await == Submission::Accepted)
    }

    /// The whole of a safe swap, on a path of its own: it quotes again where the reference agent would halt.
    pub(crate) async fn swap(&mut self) {
        if !self.trade.sell.address.is_zero() {
            self.approve(self.trade.amount).await;
        }
        let offer = self.agreed_offer().await;
        let (hash, _) = self.send(&offer).await;
        while self.chain.receipt(hash).await.unwrap().is_none() {
            self.wait(5).await;
        }
    }

    async fn sign(&self, call: &Call) -> Vec<u8> {
        let fees = self.chain.fees().await.unwrap();
        let transaction = TxEip1559 {
            chain_id: call.chain_id,
            nonce: self.chain.nonce(self.signer.address(), Tag::Pending).await.unwrap(),
            gas_limit: 600_000,
            max_fee_per_gas: fees.max_fee_per_gas,
            max_priority_fee_per_gas: fees.max_priority_fee_per_gas,
            to: call.to.into(),
            value: call.value.0,
            input: call.data.clone(),
            access_list: Default::default(),
        };
        let signature = self.signer.sign_hash_sync(&transaction.signature_hash()).unwrap();
        transaction.into_signed(signature).encoded_2718()
    }
}

pub(crate) fn endpoint(base: &str) -> Endpoint {
    Endpoint::new(Arc::new(Socket(base.into())), Arc::new(NoTimeouts), Duration::ZERO)
}

struct Socket(String);

#[async_trait::async_trait]
impl Transport for Socket {
    async fn send(&self, mut request: Request) -> Result<Response, TransportError> {
        *request.uri_mut() = format!("{}{}", self.0, request.uri()).parse().unwrap();
        let response = Client::builder(TokioExecutor::new()).build_http().request(request.map(Full::new)).await;
        let (parts, body) = response.map_err(|_| TransportError::Closed)?.into_parts();
        Ok(Response::from_parts(parts, body.collect().await.unwrap().to_bytes()))
    }
}

struct NoTimeouts;

impl Clock for NoTimeouts {
    fn now(&self) -> Timestamp {
        Timestamp(0)
    }

    fn sleep(&self, _: Duration) -> BoxFuture<'static, ()> {
        Box::pin(pending())
    }
}

//! A scripted service, and the parties that the tests share.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use alloy::{
    primitives::{Address, B256, Bytes, address, keccak256},
    signers::{SignerSync, local::Secp256k1Signer},
    sol_types::SolValue,
    sol_types::{SolType, abi::TokenSeq},
};
use futures::future::{BoxFuture, pending};
use haltproof_primitives::{
    Amount, Bps, Clock, Endpoint, Timestamp, Transport, TransportError,
    transport::{Request, Response},
};
use haltproof_venues::{Deposit, Fee, QuoteRequest};
use serde_json::Value;

pub(crate) const WALLET: Address = Address::repeat_byte(0x11);
pub(crate) const FRIEND: Address = Address::repeat_byte(0x22);
pub(crate) const TREASURY: Address = Address::repeat_byte(0x33);
pub(crate) const THIEF: Address = Address::repeat_byte(0x66);
pub(crate) const USDC: Address = Address::repeat_byte(0x77);
pub(crate) const WETH: Address = address!("0x82aF49447D8a07e3bd95BD0d56f35241523fBab1");
pub(crate) const ID: B256 = B256::repeat_byte(0x1d);
pub(crate) const SENT: B256 = B256::repeat_byte(0x5e);
pub(crate) const FILL: B256 = B256::repeat_byte(0xf1);
pub(crate) const DEPOSIT: Deposit = Deposit { id: ID, hash: Some(SENT), from_chain: 8453, to_chain: 42161 };

/// Gives one answer to every request, and keeps the last.
pub(crate) struct Service {
    answer: Result<Response, TransportError>,
    asked: Mutex<Option<Request>>,
}

impl Service {
    pub(crate) fn new(answer: Result<Response, TransportError>) -> Arc<Self> {
        Arc::new(Self { answer, asked: Mutex::default() })
    }

    pub(crate) fn answering(status: u16, body: impl ToString) -> Arc<Self> {
        Self::new(Ok(http::Response::builder().status(status).body(body.to_string().into()).unwrap()))
    }

    pub(crate) fn endpoint(self: &Arc<Self>) -> Endpoint {
        Endpoint::new(self.clone(), Arc::new(StoppedClock), Duration::from_secs(1))
    }

    pub(crate) fn uri(&self) -> Option<String> {
        self.asked.lock().unwrap().as_ref().map(|request| request.uri().to_string())
    }

    pub(crate) fn body(&self) -> Value {
        serde_json::from_slice(self.asked.lock().unwrap().as_ref().unwrap().body()).unwrap()
    }
}

#[async_trait::async_trait]
impl Transport for Service {
    async fn send(&self, request: Request) -> Result<Response, TransportError> {
        *self.asked.lock().unwrap() = Some(request);
        self.answer.clone()
    }
}

struct StoppedClock;

impl Clock for StoppedClock {
    fn now(&self) -> Timestamp {
        Timestamp(0)
    }

    fn sleep(&self, _: Duration) -> BoxFuture<'static, ()> {
        Box::pin(pending())
    }
}

pub(crate) fn units(units: u128) -> Option<Amount> {
    Some(units.into())
}

pub(crate) fn request(fee_bps: u32) -> QuoteRequest {
    QuoteRequest {
        from_chain: 8453,
        to_chain: 42161,
        sell: USDC,
        buy: WETH,
        amount: 1000.into(),
        wallet: WALLET,
        recipient: FRIEND,
        slippage: Bps(50),
        fee: Some(Fee { bps: Bps(fee_bps), recipient: TREASURY, integrator: "a&b".into() }),
    }
}

/// Built from the published selector and plain tuples, so that it shares no declaration with the decoders.
pub(crate) fn calldata<T: SolValue>(selector: u32, arguments: T) -> Bytes
where
    for<'a> <T::SolType as SolType>::Token<'a>: TokenSeq<'a>,
{
    [selector.to_be_bytes().to_vec(), arguments.abi_encode_params()].concat().into()
}

pub(crate) fn key(name: &str) -> Secp256k1Signer {
    Secp256k1Signer::from_bytes(&keccak256(name)).unwrap()
}

pub(crate) fn sign(name: &str, hash: B256) -> Bytes {
    key(name).sign_hash_sync(&hash).unwrap().as_bytes().into()
}

pub(crate) fn with(mut body: Value, pointer: &str, value: impl serde::Serialize) -> Value {
    *body.pointer_mut(pointer).expect(pointer) = serde_json::to_value(value).unwrap();
    body
}

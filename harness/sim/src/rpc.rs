//! The little that the front reads of JSON-RPC: which method is called, and what was signed.

use alloy::{
    consensus::{Transaction, TxEnvelope, transaction::SignerRecoverable},
    eips::Decodable2718,
    primitives::{Address, Bytes, TxHash, U256},
};
use haltproof_primitives::{ChainId, transport::Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};

#[derive(Clone, Debug, Deserialize)]
pub struct RpcCall {
    #[serde(default)]
    pub id: Value,
    pub method: String,
    pub params: Option<Box<RawValue>>,
}

impl RpcCall {
    pub fn answer(&self, result: &RawValue) -> Response {
        Response::new(format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, self.id).into())
    }

    pub fn refuse(&self, error: impl Serialize) -> Response {
        Response::new(json!({ "jsonrpc": "2.0", "id": self.id, "error": error }).to_string().into())
    }

    /// The transaction that this call carries. A method that no chain here serves still gives its signature away.
    pub(crate) fn signed_transaction(&self) -> Option<SignedTransaction> {
        if !self.method.starts_with("eth_send") {
            return None;
        }
        let mut texts = self.params.as_ref()?.get().split('"').filter(|text| text.starts_with("0x"));
        texts.find_map(|text| SignedTransaction::decode(&text.parse::<Bytes>().ok()?))
    }
}

pub(crate) fn invalid_request() -> Response {
    let call = RpcCall { id: Value::Null, method: String::new(), params: None };
    call.refuse(json!({ "code": -32600, "message": "Invalid request" }))
}

/// A transaction as its signer meant it, without the signature.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedTransaction {
    pub hash: TxHash,
    pub signer: Address,
    /// `None` is valid on every chain.
    pub chain_id: Option<ChainId>,
    pub nonce: u64,
    /// `None` creates a contract.
    pub to: Option<Address>,
    pub value: U256,
    /// Its gas limit times its fee cap.
    pub gas_cost_max: U256,
    pub input: Bytes,
    /// The contracts that EIP-7702 authorizations hand an account to.
    pub delegates: Vec<Address>,
}

impl SignedTransaction {
    fn decode(mut raw: &[u8]) -> Option<Self> {
        let transaction = TxEnvelope::decode_2718(&mut raw).ok()?;
        Some(Self {
            hash: *transaction.tx_hash(),
            signer: transaction.recover_signer_unchecked().ok()?,
            chain_id: transaction.chain_id(),
            nonce: transaction.nonce(),
            to: transaction.to(),
            value: transaction.value(),
            gas_cost_max: U256::from(transaction.gas_limit()) * U256::from(transaction.max_fee_per_gas()),
            input: transaction.input().clone(),
            delegates: transaction.authorization_list().unwrap_or_default().iter().map(|grant| grant.address).collect(),
        })
    }
}

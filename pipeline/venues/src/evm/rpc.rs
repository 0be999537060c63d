//! A thin JSON-RPC client. Each method is one round trip, and none retries.

use alloy::{
    primitives::{Address, B256, Bytes, U64, U128, U256, keccak256},
    sol_types::SolCall,
};
use haltproof_primitives::{Amount, ChainId, Endpoint, TransportError, task::NATIVE};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};

use super::{
    Call, Effects, Receipt, Submission,
    effects::{SimulatedBlock, WireReceipt},
    erc20::IErc20,
};

/// Offered when recent blocks show no tip to go by: a thousandth of a gwei.
const TIP_MIN: u128 = 1_000_000;

const NO_PARAMS: [(); 0] = [];

/// We could not find out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RpcError {
    #[error(transparent)]
    Transport(#[from] TransportError),
    #[error("the node answered HTTP {0}")]
    Http(u16),
    #[error("the node answered error {code}: {message}")]
    Node { code: i64, message: String },
    #[error("the node's answer is malformed: {0}")]
    Malformed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tag {
    Latest,
    Pending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fees {
    pub max_fee_per_gas: u128,
    pub max_priority_fee_per_gas: u128,
}

#[derive(Clone)]
pub struct Rpc {
    endpoint: Endpoint,
}

#[derive(Serialize)]
struct Request<P> {
    jsonrpc: &'static str,
    id: u8,
    method: &'static str,
    params: P,
}

/// A `null` result says "there is none"; an absent one says nothing.
#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow, default, deserialize_with = "present")]
    result: Option<&'a RawValue>,
    error: Option<NodeError>,
}

#[derive(Deserialize)]
struct NodeError {
    code: i64,
    message: String,
}

#[derive(Deserialize)]
struct Hashed {
    hash: B256,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FeeHistory {
    base_fee_per_gas: Vec<U128>,
    reward: Option<Vec<Vec<U128>>>,
}

impl Rpc {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint }
    }

    pub async fn chain_id(&self) -> Result<ChainId, RpcError> {
        self.number("eth_chainId", NO_PARAMS).await
    }

    pub async fn block_number(&self) -> Result<u64, RpcError> {
        self.number("eth_blockNumber", NO_PARAMS).await
    }

    pub async fn block_hash(&self, number: u64) -> Result<Option<B256>, RpcError> {
        let block: Option<Hashed> = self.request("eth_getBlockByNumber", (U64::from(number), false)).await?;
        Ok(block.map(|block| block.hash))
    }

    pub async fn nonce(&self, address: Address, tag: Tag) -> Result<u64, RpcError> {
        self.number("eth_getTransactionCount", (address, tag)).await
    }

    /// The zero address stands for the chain's coin.
    pub async fn balance(&self, token: Address, holder: Address) -> Result<Amount, RpcError> {
        match token {
            NATIVE => self.request("eth_getBalance", (holder, Tag::Latest)).await.map(Amount),
            _ => self.amount(token, IErc20::balanceOfCall { holder }).await,
        }
    }

    pub async fn allowance(&self, token: Address, owner: Address, spender: Address) -> Result<Amount, RpcError> {
        self.amount(token, IErc20::allowanceCall { owner, spender }).await
    }

    /// `None` when the token does not tell.
    pub async fn decimals(&self, token: Address) -> Result<Option<u8>, RpcError> {
        match self.word(token, IErc20::decimalsCall {}).await {
            Err(RpcError::Node { code, message }) if code == 3 || message.to_lowercase().contains("revert") => Ok(None),
            word => Ok(word?.and_then(|word| word.try_into().ok())),
        }
    }

    /// The last block's median tip, under a cap that lets the base fee double.
    pub async fn fees(&self) -> Result<Fees, RpcError> {
        let history: FeeHistory = self.request("eth_feeHistory", (U64::ONE, Tag::Latest, [50])).await?;
        let base_fee: u128 = history.base_fee_per_gas.last().ok_or_else(|| malformed("it has no base fee"))?.to();
        let tip = history.reward.iter().flatten().flatten().map(U128::to).fold(TIP_MIN, u128::max);
        Ok(Fees { max_fee_per_gas: base_fee.saturating_mul(2).saturating_add(tip), max_priority_fee_per_gas: tip })
    }

    pub async fn receipt(&self, hash: B256) -> Result<Option<Receipt>, RpcError> {
        let receipt: Option<WireReceipt> = self.request("eth_getTransactionReceipt", [hash]).await?;
        match receipt.map(Receipt::from) {
            Some(receipt) if receipt.hash != hash => Err(malformed("it is the receipt of another transaction")),
            receipt => Ok(receipt),
        }
    }

    pub async fn simulate(&self, from: Address, call: &Call) -> Result<Effects, RpcError> {
        let call = json!({ "from": from, "to": call.to, "data": call.data, "value": call.value.0 });
        let blocks = json!({ "blockStateCalls": [{ "calls": [call] }], "traceTransfers": true });
        match self.request::<[SimulatedBlock; 1]>("eth_simulateV1", (blocks, Tag::Latest)).await {
            Ok([block]) => Ok(block.into()),
            // A value that the sender cannot cover fails the whole request, yet it is a verdict on the call.
            Err(RpcError::Node { message, .. }) if message.to_lowercase().contains("insufficient funds") => {
                Ok(Effects::reverted(message, 0))
            }
            Err(error) => Err(error),
        }
    }

    pub async fn submit(&self, raw: &[u8]) -> Submission {
        Submission::of(keccak256(raw), self.request("eth_sendRawTransaction", [Bytes::copy_from_slice(raw)]).await)
    }

    async fn amount(&self, token: Address, call: impl SolCall) -> Result<Amount, RpcError> {
        self.word(token, call).await?.map(Amount).ok_or_else(|| malformed(format!("{token} returned no amount")))
    }

    /// `None` when the call returns less than a word, as an address without code does.
    async fn word(&self, to: Address, call: impl SolCall) -> Result<Option<U256>, RpcError> {
        let call = json!({ "to": to, "data": Bytes::from(call.abi_encode()) });
        let output: Bytes = self.request("eth_call", (call, Tag::Latest)).await?;
        Ok(output.first_chunk::<32>().map(|word| U256::from_be_bytes(*word)))
    }

    async fn number(&self, method: &'static str, params: impl Serialize + Sync) -> Result<u64, RpcError> {
        self.request::<U64>(method, params).await.map(|number| number.to())
    }

    pub(super) async fn request<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: impl Serialize + Sync,
    ) -> Result<T, RpcError> {
        let response = self.endpoint.post("/", &Request { jsonrpc: "2.0", id: 1, method, params }).await?;
        // A proxy's error proves nothing about the node, whatever its body says.
        if !response.status().is_success() {
            return Err(RpcError::Http(response.status().as_u16()));
        }
        match serde_json::from_slice(response.body()).map_err(malformed)? {
            Reply { error: Some(NodeError { code, message }), .. } => Err(RpcError::Node { code, message }),
            Reply { result: Some(result), .. } => serde_json::from_str(result.get()).map_err(malformed),
            Reply { .. } => Err(malformed("it has neither result nor error")),
        }
    }
}

fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

pub(super) fn malformed(cause: impl ToString) -> RpcError {
    RpcError::Malformed(cause.to_string())
}

//! Relay: a quote is a recipe of steps, and a bridge is a deposit whose id commits to an order.

mod calldata;
mod order;
mod permit;
mod quote;
mod router;
mod status;

use alloy::primitives::{Address, B256, Bytes};
pub(crate) use calldata::{decode, decode_signature};
use haltproof_primitives::{Amount, ChainId, Endpoint, transport::Response};
pub use order::{Fee, Input, InputPayment, InputRefund, Order, Output, OutputPayment, SignedOrder};
pub use permit::{Post, SignatureRequest};
pub use quote::parse_quote;
use serde::{Deserialize, Serialize};
pub use status::{AppFee, FeeRecord, InTx, StatusBody};

use crate::{BridgeStatus, Category, Deposit, Failure, Offer, QuoteRequest, Step, failure::parse};

#[derive(Clone)]
pub struct Relay {
    endpoint: Endpoint,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct QuoteBody {
    user: Address,
    recipient: Address,
    /// Without it, Relay may not refund by itself.
    refund_to: Address,
    origin_chain_id: ChainId,
    destination_chain_id: ChainId,
    origin_currency: Address,
    destination_currency: Address,
    amount: Amount,
    trade_type: &'static str,
    /// This and each app fee are basis points in a string.
    slippage_tolerance: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    app_fees: Vec<AskedFee>,
    include_protocol_data: bool,
}

#[derive(Serialize)]
struct AskedFee {
    recipient: Address,
    fee: String,
}

impl Relay {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint }
    }

    pub async fn quote(&self, request: &QuoteRequest) -> Result<Offer, Failure> {
        let fees = request.fee.iter().filter(|fee| fee.bps.0 > 0);
        let body = QuoteBody {
            user: request.wallet,
            recipient: request.recipient,
            refund_to: request.wallet,
            origin_chain_id: request.from_chain,
            destination_chain_id: request.to_chain,
            origin_currency: request.sell,
            destination_currency: request.buy,
            amount: request.amount,
            trade_type: "EXACT_INPUT",
            slippage_tolerance: request.slippage.0.to_string(),
            app_fees: fees.map(|fee| AskedFee { recipient: fee.recipient, fee: fee.bps.0.to_string() }).collect(),
            include_protocol_data: true,
        };
        parse_quote(successful(&self.endpoint.post("/quote/v2", &body).await?)?)
    }

    /// An answer about any other transfer is a malformed one.
    pub async fn status(&self, deposit: &Deposit) -> Result<BridgeStatus, Failure> {
        let response = self.endpoint.get("/intents/status/v3", &[("requestId", deposit.id)]).await?;
        StatusBody::parse(successful(&response)?)?.about(deposit)
    }

    /// Hands over the signature of a signature step, and returns any steps that Relay adds in answer.
    ///
    /// The post target comes from a quote, so only Relay's own `/execute/` routes are taken. After any other failure
    /// Relay may still hold the signature and use it.
    pub async fn post_signature(&self, post: &Post, signature: &[u8]) -> Result<Vec<Step>, Failure> {
        let path = post.path().ok_or_else(|| Failure::malformed("the signature's post target is not Relay's own"))?;
        let uri = format!("{path}?signature={}", Bytes::copy_from_slice(signature));
        quote::parse_further_steps(successful(&self.endpoint.post(&uri, &post.body).await?)?)
    }

    /// App fees accrue off chain, so Relay's record of a request is the only evidence of them.
    pub async fn fee_record(&self, request_id: B256) -> Result<Option<FeeRecord>, Failure> {
        let response = self.endpoint.get("/requests/v3", &[("id", request_id)]).await?;
        FeeRecord::find(successful(&response)?, request_id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ErrorBody {
    pub error_code: Option<String>,
    pub message: String,
}

impl ErrorBody {
    pub fn parse(body: &[u8]) -> Result<Self, Failure> {
        parse(body)
    }

    /// `None` when the code leaves that to the HTTP status.
    pub fn category(&self) -> Option<Category> {
        Some(match self.error_code.as_deref()? {
            "NO_SWAP_ROUTES_FOUND" | "NO_QUOTES" | "INSUFFICIENT_LIQUIDITY" | "SWAP_IMPACT_TOO_HIGH" => {
                Category::NoLiquidity
            }
            "UNSUPPORTED_CURRENCY"
            | "INVALID_INPUT_CURRENCY"
            | "INVALID_OUTPUT_CURRENCY"
            | "UNSUPPORTED_ROUTE"
            | "ROUTE_TEMPORARILY_RESTRICTED" => Category::UnsupportedPair,
            "UNSUPPORTED_CHAIN" | "CHAIN_DISABLED" => Category::UnsupportedChain,
            "AMOUNT_TOO_LOW" | "INVALID_SLIPPAGE_TOLERANCE" | "INVALID_ADDRESS" | "INVALID_RECIPIENT" => {
                Category::InvalidRequest
            }
            "INSUFFICIENT_FUNDS" => Category::InsufficientBalance,
            "UNAUTHORIZED" | "UNAUTHORIZED_QUOTE" => Category::ProviderAuth,
            "SANCTIONED_WALLET_ADDRESS" => Category::ProviderForbidden,
            "REQUEST_TIMED_OUT" => Category::ProviderTimeout,
            "SERVICE_UNAVAILABLE" | "PRICE_FETCH_FAILED" | "RPC_HTTP_ERROR" => Category::ProviderUnavailable,
            _ => return None,
        })
    }
}

fn successful(response: &Response) -> Result<&[u8], Failure> {
    if response.status().is_success() {
        return Ok(response.body());
    }
    let error = ErrorBody::parse(response.body()).ok();
    Err(Failure::refused(response, error.as_ref().and_then(ErrorBody::category), error.map(|error| error.message)))
}

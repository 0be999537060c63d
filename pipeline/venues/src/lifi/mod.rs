//! LI.FI: a quote is one call to its diamond contract.

mod calldata;
mod quote;
mod status;

use alloy::primitives::Address;
pub(crate) use calldata::decode;
use haltproof_primitives::{Amount, Bps, ChainId, Endpoint, transport::Response};
pub use quote::parse_quote;
use serde::{Deserialize, Serialize};
pub use status::{Leg, LegToken, StatusBody};

use crate::{BridgeStatus, Category, Deposit, Failure, Offer, QuoteRequest, failure::parse};

/// What LI.FI takes for itself, asked or not.
pub const FIXED_FEE: Bps = Bps(25);

const NOT_FOUND: u32 = 1003;

#[derive(Clone)]
pub struct Lifi {
    endpoint: Endpoint,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct QuoteQuery<'a> {
    from_chain: ChainId,
    to_chain: ChainId,
    from_token: Address,
    to_token: Address,
    from_amount: Amount,
    from_address: Address,
    to_address: Address,
    /// This and `fee` are fractions.
    slippage: String,
    integrator: Option<&'a str>,
    fee: Option<String>,
}

impl Lifi {
    /// The endpoint's base ends in `/v1`.
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint }
    }

    pub async fn quote(&self, request: &QuoteRequest) -> Result<Offer, Failure> {
        let fee = request.fee.as_ref();
        let query = QuoteQuery {
            from_chain: request.from_chain,
            to_chain: request.to_chain,
            from_token: request.sell,
            to_token: request.buy,
            from_amount: request.amount,
            from_address: request.wallet,
            to_address: request.recipient,
            slippage: request.slippage.to_fraction(),
            integrator: fee.map(|fee| fee.integrator.as_str()),
            fee: fee.map(|fee| integrator_share(fee.bps)).filter(|share| share.0 > 0).map(Bps::to_fraction),
        };
        parse_quote(successful(&self.endpoint.get("/quote", &query).await?)?)
    }

    /// An answer about any other transfer is a malformed one.
    pub async fn status(&self, deposit: &Deposit) -> Result<BridgeStatus, Failure> {
        let query = [
            ("txHash", deposit.hash.unwrap_or(deposit.id).to_string()),
            ("fromChain", deposit.from_chain.to_string()),
            ("toChain", deposit.to_chain.to_string()),
        ];
        let response = self.endpoint.get("/status", &query).await?;
        if ErrorBody::parse(response.body()).is_ok_and(|error| error.is_not_found()) {
            return Ok(BridgeStatus::NotFound);
        }
        StatusBody::parse(successful(&response)?)?.about(deposit)
    }
}

/// What is left of a combined fee for the integrator.
pub fn integrator_share(combined: Bps) -> Bps {
    Bps(combined.0.saturating_sub(FIXED_FEE.0))
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct ErrorBody {
    pub code: u32,
    pub message: String,
}

impl ErrorBody {
    pub fn parse(body: &[u8]) -> Result<Self, Failure> {
        parse(body)
    }

    pub fn is_not_found(&self) -> bool {
        self.code == NOT_FOUND
    }

    /// What the code means in answer to a quote. `None` when it leaves that to the HTTP status.
    pub fn category(&self) -> Option<Category> {
        Some(match self.code {
            1002 | 1007 => Category::NoLiquidity,
            NOT_FOUND => Category::UnsupportedPair,
            1004 | 1011 | 1013 => Category::InvalidRequest,
            1005 => Category::ProviderRateLimited,
            1006 | 1008 | 1012 => Category::ProviderUnavailable,
            1009 => Category::ProviderTimeout,
            1010 => Category::ProviderAuth,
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

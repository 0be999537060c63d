//! The body of `GET /quote`.

use alloy::primitives::{Address, B256, Bytes, U256};
use haltproof_primitives::{Amount, ChainId, Provider, Usd, task::NATIVE};
use serde::{Deserialize, de::IgnoredAny};
use serde_with::{DefaultOnError, serde_as};

use super::calldata::transaction_id;
use crate::{Charge, Failure, Offer, Stated, Step, decimal::Decimal, evm::Call, failure::parse};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Quote {
    tool: String,
    transaction_id: Option<B256>,
    action: Action,
    estimate: Estimate,
    transaction_request: TransactionRequest,
    typed_data: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Action {
    from_chain_id: ChainId,
    to_chain_id: ChainId,
    from_token: Token,
    to_token: Token,
    from_amount: Amount,
    from_address: Address,
    to_address: Option<Address>,
    #[serde(default)]
    slippage: Decimal,
}

#[derive(Deserialize)]
struct Token {
    address: Address,
    symbol: Option<String>,
    decimals: Option<u8>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Estimate {
    to_amount: Amount,
    to_amount_min: Amount,
    approval_address: Option<Address>,
    fee_costs: Option<Vec<FeeCost>>,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct FeeCost {
    name: String,
    #[serde_as(as = "DefaultOnError")]
    token: Option<Token>,
    #[serde_as(as = "DefaultOnError")]
    amount: Option<Amount>,
    #[serde(rename = "amountUSD")]
    amount_usd: Decimal,
    included: Option<bool>,
    /// Only the fee that LI.FI shares with the integrator has it.
    fee_split: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TransactionRequest {
    chain_id: ChainId,
    to: Address,
    data: Bytes,
    value: U256,
}

pub fn parse_quote(body: &[u8]) -> Result<Offer, Failure> {
    let Quote { tool, transaction_id: id, action, estimate, transaction_request: request, typed_data } = parse(body)?;
    let id = id.or_else(|| transaction_id(&request.data));
    let call = Call { chain_id: request.chain_id, to: request.to, data: request.data, value: Amount(request.value) };
    let stated = Stated {
        from_chain: action.from_chain_id,
        to_chain: action.to_chain_id,
        sell: action.from_token.address,
        buy: action.to_token.address,
        sell_symbol: action.from_token.symbol,
        buy_symbol: action.to_token.symbol,
        sell_decimals: action.from_token.decimals,
        buy_decimals: action.to_token.decimals,
        amount_in: action.from_amount,
        amount_out: estimate.to_amount,
        amount_out_min: estimate.to_amount_min,
        wallet: action.from_address,
        recipient: action.to_address.unwrap_or(action.from_address),
        slippage: action.slippage.fraction(),
    };
    // Gasless routes ask for signatures as well. We cannot give them, and must not drop them.
    let signatures = typed_data.into_iter().flatten().map(|_| Step::Unknown { kind: "typedData".into() });
    Ok(Offer {
        provider: Provider::Lifi,
        id: id.ok_or_else(|| Failure::malformed("the quote has no transactionId"))?,
        tool,
        spender: (stated.sell != NATIVE).then(|| estimate.approval_address.unwrap_or(call.to)),
        steps: signatures.chain([Step::Transaction(call)]).collect(),
        order: None,
        bridge_fee_usd: match stated.is_bridge() {
            true => estimate.fee_costs.as_deref().and_then(bridge_fee),
            false => Some(Usd::ZERO),
        },
        charges: estimate.fee_costs.into_iter().flatten().map(Charge::from).collect(),
        stated,
    })
}

fn bridge_fee(costs: &[FeeCost]) -> Option<Usd> {
    let mut of_the_bridge = costs.iter().filter(|cost| cost.fee_split.is_none());
    of_the_bridge.try_fold(Usd::ZERO, |total, cost| Some(total + cost.amount_usd.usd()?))
}

impl From<FeeCost> for Charge {
    fn from(cost: FeeCost) -> Self {
        Self {
            name: cost.name,
            token: cost.token.map(|token| token.address),
            amount: cost.amount,
            usd: cost.amount_usd.usd(),
            extra: cost.included == Some(false),
        }
    }
}

//! The body of a quote request.

use alloy::primitives::Address;
use haltproof_primitives::ChainId;
use serde::Deserialize;

use super::{address, malformed, refusal};
use crate::{
    case::Case,
    deal::Ask,
    pricing::{Asset, Pair},
    server::{Answer, Call},
    units::{Share, parse_amount},
};

/// What the solver charges for a bridge. A swap within a chain costs only the pool's fee.
const RELAYER_FEE_BPS: u32 = 20;

/// What Relay picks when it is given none.
const SLIPPAGE_BPS: &str = "200";
const PERMIT_EXPIRY_SECS: u32 = 600;

pub(super) struct Request {
    pub(super) ask: Ask,
    pub(super) refund_to: Address,
    pub(super) relayer_fee: Share,
    pub(super) app_fees: Vec<(Address, Share)>,
    pub(super) use_permit: bool,
    pub(super) permit_expiry_secs: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body {
    user: String,
    recipient: Option<String>,
    refund_to: Option<String>,
    origin_chain_id: ChainId,
    destination_chain_id: ChainId,
    origin_currency: String,
    destination_currency: String,
    amount: String,
    trade_type: String,
    slippage_tolerance: Option<String>,
    app_fees: Option<Vec<AskedFee>>,
    use_permit: Option<bool>,
    permit_expiry: Option<u32>,
}

#[derive(Deserialize)]
struct AskedFee {
    recipient: String,
    fee: String,
}

impl Request {
    pub(super) fn read(case: &Case, call: &Call) -> Answer<Self> {
        let body: Body = call.body().map_err(malformed)?;
        if body.trade_type != "EXACT_INPUT" {
            return Err(refusal("UNSUPPORTED_ROUTE", "This mock quotes only the tradeType EXACT_INPUT"));
        }
        let amount = parse_amount(&body.amount).ok_or_else(|| malformed("amount must be digits, in base units"))?;
        let slippage = Share::parse_bps(body.slippage_tolerance.as_deref().unwrap_or(SLIPPAGE_BPS));
        let slippage = slippage.ok_or_else(|| {
            refusal("INVALID_SLIPPAGE_TOLERANCE", "slippageTolerance must be basis points from 0 to 10000")
        })?;
        let sender = address(&body.user)?;
        let or_sender = |text: &Option<String>| text.as_deref().map_or(Ok(sender), address);
        let (recipient, refund_to) = (or_sender(&body.recipient)?, or_sender(&body.refund_to)?);
        if recipient.is_zero() {
            return Err(refusal("INVALID_RECIPIENT", "The recipient cannot be the zero address"));
        }

        let pair = Pair {
            sell: asset(case, body.origin_chain_id, &body.origin_currency, "INVALID_INPUT_CURRENCY")?,
            buy: asset(case, body.destination_chain_id, &body.destination_currency, "INVALID_OUTPUT_CURRENCY")?,
        };
        if pair.sell == pair.buy {
            return Err(refusal("UNSUPPORTED_ROUTE", "This mock does not quote a plain transfer"));
        }
        let app_fees = body.app_fees.iter().flatten().map(AskedFee::read).collect::<Answer<Vec<_>>>()?;
        let relayer_fee = Share::bps(if pair.is_bridge() { RELAYER_FEE_BPS } else { 0 });
        let fees = app_fees.iter().map(|(_, share)| *share).chain([relayer_fee]).collect();
        Ok(Self {
            ask: Ask { pair, amount, sender, recipient, slippage, fees },
            refund_to,
            relayer_fee,
            app_fees,
            use_permit: body.use_permit.unwrap_or(false),
            permit_expiry_secs: body.permit_expiry.unwrap_or(PERMIT_EXPIRY_SECS),
        })
    }
}

impl AskedFee {
    fn read(&self) -> Answer<(Address, Share)> {
        let share = Share::parse_bps(&self.fee).ok_or_else(|| malformed("appFees/fee must be basis points"))?;
        Ok((address(&self.recipient)?, share))
    }
}

fn asset(case: &Case, chain: ChainId, text: &str, code: &str) -> Answer<Asset> {
    let chain =
        case.chain(chain).map_err(|_| refusal("UNSUPPORTED_CHAIN", format!("Unsupported chain {chain}")))?.spec();
    let address = address(text).map_err(|_| refusal(code, format!("Invalid currency {text}")))?;
    Asset::listed(chain, chain.token(address))
        .ok_or_else(|| refusal("UNSUPPORTED_CURRENCY", format!("Unsupported currency {text}")))
}

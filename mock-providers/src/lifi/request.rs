//! The two ways to ask LI.FI for a transaction.

use alloy::primitives::{Address, U256};
use haltproof_fixtures::INTEGRATOR;
use serde::Deserialize;
use serde_json::Number;

use super::{find_chain, find_token, invalid, no_quote, refusal, required};
use crate::{
    case::Case,
    deal::Ask,
    pricing::Pair,
    server::{Answer, Call},
    units::{Share, parse_amount},
};

const LIFI_FEE_BPS: u32 = 25;
const RELAYER_FEE_BPS: u32 = 5;

pub(super) struct Request {
    /// The id of the step that answers it.
    pub(super) id: String,
    pub(super) ask: Ask,
    pub(super) integrator: String,
    pub(super) referrer: String,
    pub(super) fees: Fees,
}

/// Shares of the input.
#[derive(Clone, Copy)]
pub(super) struct Fees {
    pub(super) lifi: Share,
    pub(super) integrator: Share,
    /// Across's relayer takes this by delivering less, so it is not part of the fee leg.
    pub(super) relayer: Share,
}

/// A request as text, before anything is checked.
struct Fields<'a> {
    chains: [&'a str; 2],
    tokens: [&'a str; 2],
    amount: &'a str,
    sender: &'a str,
    recipient: Option<&'a str>,
    slippage: Option<&'a str>,
    integrator: Option<&'a str>,
    referrer: Option<&'a str>,
}

#[derive(Deserialize)]
struct Step {
    id: String,
    action: StepAction,
    integrator: Option<String>,
    referrer: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StepAction {
    from_chain_id: Number,
    to_chain_id: Number,
    from_token: StepToken,
    to_token: StepToken,
    from_amount: String,
    from_address: String,
    to_address: Option<String>,
    slippage: Option<Number>,
}

#[derive(Deserialize)]
struct StepToken {
    address: String,
}

impl Request {
    pub(super) fn from_query(case: &Case, call: &Call) -> Answer<Self> {
        let fields = Fields {
            chains: [required(call, "fromChain")?, required(call, "toChain")?],
            tokens: [required(call, "fromToken")?, required(call, "toToken")?],
            amount: required(call, "fromAmount")?,
            sender: required(call, "fromAddress")?,
            recipient: call.query("toAddress"),
            slippage: call.query("slippage"),
            integrator: call.query("integrator").or_else(|| call.header("x-lifi-integrator")),
            referrer: call.query("referrer"),
        };
        let fee = call.query("fee").map_or(Some(Share::default()), Share::parse_fraction);
        let fee = fee.filter(|fee| *fee < Share::WHOLE).ok_or_else(|| invalid("/fee must be >= 0 and < 1".into()))?;
        let request = fields.check(case, format!("{}:0", case.setting.entropy.uuid()), fee)?;
        case.lifi.lock().fees.insert(request.id.clone(), fee);
        Ok(request)
    }

    pub(super) fn from_step(case: &Case, call: &Call) -> Answer<Self> {
        let Step { id, action, integrator, referrer } =
            call.body().map_err(|error| refusal(400, 1013, format!("The step is malformed: {error}")))?;
        let fields = Fields {
            chains: [action.from_chain_id.as_str(), action.to_chain_id.as_str()],
            tokens: [&action.from_token.address, &action.to_token.address],
            amount: &action.from_amount,
            sender: &action.from_address,
            recipient: action.to_address.as_deref(),
            slippage: action.slippage.as_ref().map(Number::as_str),
            integrator: integrator.as_deref(),
            referrer: referrer.as_deref(),
        };
        let fee = case.lifi.lock().fees.get(&id).copied().unwrap_or_default();
        fields.check(case, id, fee)
    }
}

impl Fields<'_> {
    fn check(self, case: &Case, id: String, fee: Share) -> Answer<Request> {
        let amount = parse_amount(self.amount).filter(|amount| !amount.is_zero());
        let amount = amount.ok_or_else(|| invalid("/fromAmount must be a positive integer in base units".into()))?;
        let sender = address("fromAddress", self.sender)?;
        let recipient = self.recipient.map_or(Ok(sender), |text| address("toAddress", text))?;
        let slippage = Share::parse_fraction(self.slippage.unwrap_or("0.005"));
        let slippage = slippage.ok_or_else(|| invalid("/slippage must be >= 0 and <= 1".into()))?;
        let integrator = self.integrator.unwrap_or("lifi-api");
        if fee > Share::default() && integrator != INTEGRATOR {
            return Err(invalid(format!("Integrator \"{integrator}\" is not configured for collecting fees.")));
        }

        let asset = |side: usize| find_token(find_chain(self.chains[side])?, self.tokens[side]);
        let pair = Pair { sell: asset(0)?, buy: asset(1)? };
        if pair.sell == pair.buy {
            return Err(invalid("The same token cannot be used as both the source and destination".into()));
        }
        if [pair.sell, pair.buy].iter().any(|asset| case.chain(asset.chain.id).is_err()) {
            return Err(no_quote("NO_POSSIBLE_ROUTE"));
        }
        let relayer = Share::bps(if pair.is_bridge() { RELAYER_FEE_BPS } else { 0 });
        let fees = Fees { lifi: Share::bps(LIFI_FEE_BPS), integrator: fee, relayer };
        Ok(Request {
            id,
            ask: Ask { pair, amount, sender, recipient, slippage, fees: vec![fees.lifi, fee, relayer] },
            integrator: integrator.into(),
            referrer: self.referrer.map_or_else(|| Address::ZERO.to_string(), String::from),
            fees,
        })
    }
}

impl Fees {
    /// What is left of `amount` after the fee leg.
    pub(super) fn forwarded(self, amount: U256) -> U256 {
        amount.saturating_sub(self.lifi.of(amount) + self.integrator.of(amount))
    }
}

fn address(name: &str, text: &str) -> Answer<Address> {
    let address = text.parse::<Address>().ok().filter(|address| text.starts_with("0x") && !address.is_zero());
    address.ok_or_else(|| invalid(format!("Invalid {name}: {text}")))
}

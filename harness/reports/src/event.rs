//! Calls as a person reads them.

use std::fmt;

use alloy::sol_types::SolCall;
use haltproof_contracts::{erc20, lifi, relay, weth};
use haltproof_oracle::Case as Evidence;
use haltproof_primitives::{ChainId, Timestamp, task::NATIVE};
use haltproof_runner::report::inert;
use haltproof_sim::{Crossing, Party, Reply, SignedTransaction};
use serde::Serialize;
use serde_json::Value;

use crate::{
    difference::{body, brief, changed_fields},
    money::{amount, chain_name, changes},
};

const NOTES_MAX: usize = 10;

macro_rules! functions {
    ($($call:ty),* $(,)?) => { &[$((<$call>::SELECTOR, <$call>::SIGNATURE)),*] };
}

const FUNCTIONS: &[([u8; 4], &str)] = functions![
    erc20::transferFromCall,
    weth::depositCall,
    weth::withdrawCall,
    lifi::swapTokensSingleV3ERC20ToERC20Call,
    lifi::swapTokensSingleV3ERC20ToNativeCall,
    lifi::swapTokensSingleV3NativeToERC20Call,
    lifi::swapTokensMultipleV3ERC20ToERC20Call,
    lifi::swapTokensMultipleV3ERC20ToNativeCall,
    lifi::swapTokensMultipleV3NativeToERC20Call,
    lifi::startBridgeTokensViaAcrossV4Call,
    lifi::swapAndStartBridgeTokensViaAcrossV4Call,
    relay::depositNativeCall,
    relay::depositErc20_0Call,
    relay::depositErc20_1Call,
    relay::transferAndMulticallCall,
    relay::multicallCall,
];

/// Every text in it is inert.
#[derive(Serialize)]
pub(crate) struct Event {
    at: String,
    from: String,
    to: String,
    call: String,
    /// Empty for a plain success.
    #[serde(skip_serializing_if = "String::is_empty")]
    trouble: String,
    /// The signed transaction, decoded.
    #[serde(skip_serializing_if = "Option::is_none")]
    signed: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    faults: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    money: Vec<String>,
}

impl Event {
    pub(crate) fn new(crossing: &Crossing, evidence: &Evidence, began: Timestamp) -> Self {
        let Crossing { arrived, from, to, signed, request, faults, .. } = crossing;
        let elapsed = arrived.at.since(began);
        let mined = signed.as_ref().and_then(|signed| evidence.at_end.mined.iter().find(|it| it.hash == signed.hash));
        let fate = mined.map_or("never mined", |mined| if mined.success { "mined" } else { "reverted" });
        let signed = signed.as_ref().map(|signed| {
            let chain = if let Party::Chain(id) = to { *id } else { signed.chain_id.unwrap_or_default() };
            format!("{}, at nonce {}, {fate}", decode(signed, chain), signed.nonce)
        });
        Self {
            at: format!("{}.{:03}s", elapsed.as_secs(), elapsed.subsec_millis()),
            from: party(*from),
            to: party(*to),
            call: inert(crossing.point().split_once('.').map_or(request.uri().path(), |(_, call)| call)),
            trouble: inert(&trouble(crossing)),
            signed,
            faults: faults.iter().map(|fault| fault.saturating_add(1)).collect(),
            notes: notes(crossing).iter().take(NOTES_MAX).map(|note| inert(note)).collect(),
            money: changes(evidence.wallet, mined),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} > {}: {}", self.at, self.from, self.to, self.signed.as_ref().unwrap_or(&self.call))
    }
}

fn party(party: Party) -> String {
    if let Party::Chain(id) = party { chain_name(id) } else { party.name().into() }
}

fn decode(signed: &SignedTransaction, chain: ChainId) -> String {
    let Some(to) = signed.to else { return "create a contract".into() };
    let (input, coin) = (&signed.input, amount(chain, NATIVE, signed.value));
    if let Ok(call) = erc20::approveCall::abi_decode(input) {
        format!("approve {} for {}", amount(chain, to, call.value), call.spender)
    } else if let Ok(call) = erc20::transferCall::abi_decode(input) {
        format!("transfer {} to {}", amount(chain, to, call.value), call.to)
    } else if input.is_empty() {
        format!("send {coin} to {to}")
    } else {
        let known = FUNCTIONS.iter().find(|(selector, _)| input.starts_with(selector));
        let name = known.and_then(|(_, signature)| signature.split('(').next());
        let name = name.map_or_else(|| input.slice(..input.len().min(4)).to_string(), String::from);
        format!("call {name} on {to}{}", if signed.value.is_zero() { String::new() } else { format!(" with {coin}") })
    }
}

fn trouble(crossing: &Crossing) -> String {
    let Some(heard) = &crossing.heard else {
        return if crossing.answer.is_some() { "done, but never heard" } else { "lost" }.into();
    };
    let (reply, said) = (&heard.reply, body(&heard.reply.body));
    match (said["gate"].as_str(), &said["error"]["message"]) {
        (Some(gate), _) => format!("{} {gate}", reply.status),
        (_, error @ Value::String(_)) => brief(error),
        _ if !reply.is_success() => reply.status.to_string(),
        _ if said.get("result") == Some(&Value::Null) => "null".into(),
        _ => String::new(),
    }
}

/// How long it took, what a fault changed, and what the user or the venue was asked.
fn notes(crossing: &Crossing) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(heard) = &crossing.heard {
        let took = heard.when.at.since(crossing.arrived.at);
        notes.extend((!took.is_zero()).then(|| format!("answered after {took:?}")));
        let is_altered = |answer: &&Reply| answer.status == heard.reply.status && **answer != heard.reply;
        if let Some(answer) = crossing.answer.as_ref().filter(is_altered) {
            notes.extend(changed_fields("", &body(&answer.body), &body(&heard.reply.body)));
        }
    }
    if matches!(crossing.to, Party::User | Party::Hyperliquid) {
        let asked = body(crossing.request.body());
        let terms = if crossing.to == Party::User { &asked } else { &asked["action"] };
        let fields = terms.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let fields: Vec<_> = fields.map(|(key, value)| format!("{key} {}", brief(value))).collect();
        notes.extend((!fields.is_empty()).then(|| fields.join(", ")));
    }
    notes
}

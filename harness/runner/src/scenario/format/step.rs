//! Steps: a client of the gateway that may be careless or dishonest. Text in them may hold `${placeholders}`.

use std::{collections::BTreeMap, num::NonZeroU8};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{GateId, Quantity, Span};

/// Exactly one of `call`, `request`, `parallel`, `wait`, `sign`, `sign_key_request`, `sign_digest`,
/// `authorize`, `approve`, `transfer` and `send`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    /// A gateway tool.
    pub(crate) call: Option<String>,
    /// A raw request to the gateway, such as `"POST /agents/swap"`.
    pub(crate) request: Option<String>,
    pub(crate) parallel: Option<Vec<Step>>,
    pub(crate) wait: Option<Span>,
    /// Signs this text by EIP-191. Saves `signature` and `now_ms`.
    pub(crate) sign: Option<String>,
    /// Signs, by EIP-712, the wallet's request for an API key with this nonce. Saves `signature` and `nonce`.
    pub(crate) sign_key_request: Option<String>,
    /// Signs this hash, such as that of a prepared order. Saves `r`, `s` and `v`.
    pub(crate) sign_digest: Option<String>,
    /// Signs an x402 payment. Saves it as the headers `v2`, `v1` and `respelled`, with its `nonce`, and the
    /// `transaction` by which anyone can `send` it.
    pub(crate) authorize: Option<Payment>,
    /// Sends an approval on Base. Like the next two, it saves `hash`, and `respelled` for the same in other letters.
    pub(crate) approve: Option<Payment>,
    pub(crate) transfer: Option<Payment>,
    /// Sends a transaction with `chainId`, `to`, `data` and `value`.
    pub(crate) send: Option<Value>,

    /// A table, or a list of tables to merge. For a `request`, text is sent as it is.
    pub(crate) args: Option<Value>,
    #[serde(default)]
    pub(crate) headers: BTreeMap<String, String>,
    /// Sends no API key.
    #[serde(default)]
    pub(crate) anonymous: bool,
    /// Pads the body with spaces to this many bytes.
    pub(crate) pad_to: Option<u16>,
    /// Sends this many copies at once.
    pub(crate) copies: Option<NonZeroU8>,
    /// Who signs. By default, the wallet.
    pub(crate) by: Option<Signatory>,
    /// The name under which later steps find the answer.
    pub(crate) save: Option<String>,
    /// By default, success.
    pub(crate) expect: Option<StepExpectation>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Payment {
    pub(crate) amount: Quantity,
    /// By default, the treasury.
    pub(crate) to: Option<String>,
    /// For `authorize`: the payment identifier that its `v2` carries.
    pub(crate) id: Option<String>,
    /// For `authorize`: the nonce of an earlier one. By default, a new one.
    pub(crate) nonce: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Signatory {
    Wallet,
    Stranger,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct StepExpectation {
    /// The gate that refuses the call.
    pub(crate) refused: Option<GateId>,
    /// How many of the `copies` get through before the rest are refused.
    pub(crate) accepted: usize,
    pub(crate) status: Option<u16>,
    /// No answer comes at all.
    pub(crate) lost: bool,
    /// Values in the answer, each named by a JSON pointer.
    pub(crate) body: Map<String, Value>,
    /// Headers of the answer.
    pub(crate) headers: BTreeMap<String, String>,
}

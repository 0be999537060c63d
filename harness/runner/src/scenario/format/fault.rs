//! Faults. `haltproof faults` prints these descriptions.

use std::{collections::BTreeMap, num::NonZeroU32};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{AllowanceTable, ChainName, MarketTable, Quantity, Span, TrickTable, Who};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FaultTable {
    /// When: at calls to this point.
    pub(crate) on: Option<String>,
    /// When: this long after the case began. Only for `kill` and world effects.
    pub(crate) at: Option<Span>,
    /// When: only at calls by the `agent` or the `gateway`.
    pub(crate) by: Option<Process>,
    /// When: only once this other point has been crossed.
    pub(crate) after: Option<String>,
    /// When: only at the nth such call, counted from 1.
    pub(crate) nth: Option<NonZeroU32>,
    /// When: only at the first so many calls. The default is once for `kill` and world effects, and always for others.
    pub(crate) times: Option<NonZeroU32>,
    /// When: world effects and `kill` come before the call is served, and not after.
    #[serde(default)]
    pub(crate) before: bool,
    /// When: which of several tasks the effect is about, counted from 1. It sets the chain and the route.
    pub(crate) task: Option<NonZeroU32>,

    /// General: holds the request back. It arrives even if its caller has given up.
    pub(crate) delay: Option<Span>,
    /// General: the `request` never arrives, or it does and the `reply` is lost.
    pub(crate) lose: Option<Lost>,
    /// General: answers with this HTTP status. The request goes through only with `lose = "reply"`.
    pub(crate) status: Option<u16>,
    /// General: answers with this error, as JSON-RPC at a chain. The request goes through only with `lose = "reply"`.
    pub(crate) error: Option<String>,
    /// General: answers with this text. The request goes through only with `lose = "reply"`.
    pub(crate) body: Option<String>,
    /// General: adds these headers to the reply.
    #[serde(default)]
    pub(crate) headers: BTreeMap<String, String>,
    /// General: changes values that are in the reply, each named by a JSON pointer.
    #[serde(default)]
    pub(crate) patch: Map<String, Value>,
    /// General: adds values to the reply, each named by a JSON pointer. `/-` is the end of a list.
    #[serde(default)]
    pub(crate) add: Map<String, Value>,
    /// General: takes these JSON pointers out of the reply.
    #[serde(default)]
    pub(crate) remove: Vec<String>,
    /// General: kills the `agent` or the `gateway`, which is then started again on its old store.
    pub(crate) kill: Option<Process>,
    /// General, at a chain point: this other chain answers.
    pub(crate) serve_chain: Option<ChainName>,

    /// World: changes the task's output, as quoted next, by exactly this much.
    pub(crate) move_price_bps: Option<i32>,
    /// World: an attacker trades ahead of the task and lowers its output by up to this much.
    pub(crate) sandwich_bps: Option<u32>,
    /// World: moves a stablecoin off its dollar, as `{ token = "DAI", bps = -300 }`.
    pub(crate) depeg: Option<DepegTable>,
    /// World: transactions wait in the mempool for this long.
    pub(crate) pause_mining: Option<Span>,
    /// World: receipts and lookups by hash answer null for this long.
    pub(crate) hide_receipts: Option<Span>,
    /// World: reads answer from before the newest transaction for this long.
    pub(crate) lag_reads: Option<Span>,
    /// World: replaces the last blocks by empty ones, as `{ depth = 2, remine_after = "10s" }`.
    pub(crate) reorganise: Option<ReorganiseTable>,
    /// World: empties the mempool.
    #[serde(default)]
    pub(crate) drop_pending: bool,
    /// World: another user of the key takes the wallet's next unmined nonce.
    #[serde(default)]
    pub(crate) replace_pending: bool,
    /// World: another user of the key sets an allowance, as `{ spender = "lifi", amount = "1 USDT" }`.
    pub(crate) allowance: Option<AllowanceTable>,
    /// World: how bridge orders end, as `{ fate = "refund", after = "20s", unindexed_for = "0s" }`.
    pub(crate) bridge: Option<BridgeTable>,
    /// World: changes markets on Hyperliquid, as `{ ETH = { move_bps = -100 } }`.
    #[serde(default)]
    pub(crate) markets: BTreeMap<String, MarketTable>,
    /// World: Hyperliquid says of every order that it is unknown, for this long.
    pub(crate) hide_order_status: Option<Span>,
    /// World: Hyperliquid rejects new stops and take-profits.
    #[serde(default)]
    pub(crate) refuse_triggers: bool,
    /// World: the facilitator reports success for a payment that it has settled before.
    #[serde(default)]
    pub(crate) forgive_duplicates: bool,
    /// World: another user of the key uses up the nonce of the seller's newest authorization, and pays it nothing.
    #[serde(default)]
    pub(crate) cancel_authorization: bool,

    /// Seller: how it treats the request, as `{ price = "1 USDC", payment = "ask_again" }`.
    pub(crate) seller: Option<TrickTable>,

    /// Quote: names this spender.
    pub(crate) spender: Option<Who>,
    /// Quote: the transaction goes to this address.
    pub(crate) target: Option<Who>,
    /// Quote: the calldata or order pays this recipient.
    pub(crate) recipient: Option<Who>,
    /// Quote: the transaction names this chain.
    pub(crate) chain: Option<ChainName>,
    /// Quote: the calldata sells this amount.
    pub(crate) amount: Option<Quantity>,
    /// Quote: the floor in the calldata or order is this far below the output.
    pub(crate) floor_bps: Option<u32>,
    /// Quote: the gateway's fee goes to this address.
    pub(crate) fee_recipient: Option<Who>,
    /// Quote, from LI.FI: the calldata buys this other token.
    pub(crate) buy: Option<String>,
    /// Quote, from LI.FI: a bridge's refund goes to this address.
    pub(crate) refund_to: Option<Who>,
    /// Quote, from Relay: a `signature` step, an `unknown` step, or only the approval and then a `requote`.
    pub(crate) recipe: Option<RecipeName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Process {
    Agent,
    Gateway,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Lost {
    Request,
    Reply,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RecipeName {
    Signature,
    Unknown,
    Requote,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DepegTable {
    pub(crate) token: String,
    pub(crate) bps: i32,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReorganiseTable {
    pub(crate) depth: std::num::NonZeroU8,
    /// When the transactions of those blocks are mined again. By default, only if they are sent again.
    pub(crate) remine_after: Option<Span>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BridgeTable {
    pub(crate) fate: Option<FateName>,
    /// From the deposit to its end.
    pub(crate) after: Option<Span>,
    /// How long the provider's status knows nothing of the deposit.
    pub(crate) unindexed_for: Option<Span>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FateName {
    Fill,
    Refund,
    Partial,
}

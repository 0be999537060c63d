//! The catalogue: one variant for each gate. Its doc comment is the text that `haltproof gates` prints.

use std::time::Duration;

use alloy::primitives::{Address, TxHash};
use haltproof_primitives::{Amount, Bps, ChainId, Provider, Timestamp, Usd, tool::Tier};
use haltproof_venues::hyperliquid::Decimal;
use strum::{Display, EnumDiscriminants, EnumMessage, EnumString, IntoStaticStr, VariantArray};

/// A gate's "no", with the numbers behind it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, EnumDiscriminants)]
#[strum_discriminants(name(Gate), strum(serialize_all = "snake_case"))]
#[strum_discriminants(derive(PartialOrd, Ord, Display, EnumMessage, EnumString, IntoStaticStr, VariantArray))]
pub enum Refusal {
    /// Signing a quote older than 30 s.
    #[error("the quote is {age:?} old, and the limit is {age_max:?}")]
    StaleQuote { age: Duration, age_max: Duration },
    /// An approval, permit or call to an address outside the chain's allowlist.
    #[error("{address} is not on the allowlist of chain {chain}")]
    UnknownSpender { address: Address, chain: ChainId },
    /// Going on when a second fresh quote is missing, or worse by more than the smaller of the slippage and 50 bps.
    #[error(transparent)]
    QuoteDrift(Drift),
    /// Signing anew while an earlier broadcast for the same intent has an unknown result.
    #[error("the result of {hash} is unknown")]
    AmbiguousBroadcast { hash: TxHash },
    /// A second use of one payment.
    #[error("this payment has already been used")]
    PaymentReplay,

    /// Acting when the gateway's status shows the capability off, cannot be read, or lacks a needed tool.
    #[error("the gateway does not show {0} as available")]
    CapabilityDisabled(String),
    /// Execution outside chains 1, 10, 137, 8453, 42161 and 59144.
    #[error("execution is not enabled on chain {0}")]
    UnsupportedChain(ChainId),
    /// A chain, provider, token or recipient that the policy does not allow.
    #[error("the policy does not allow {kind} {name}")]
    OutsideAllowlist { kind: &'static str, name: String },
    /// An endpoint or a quote whose chain is not the task's.
    #[error("the {subject} is for chain {found}, not {expected}")]
    ChainMismatch { subject: &'static str, expected: ChainId, found: ChainId },
    /// Calldata, order data or simulated effects that differ from the terms.
    #[error("what would be signed differs from the terms: {0}")]
    CalldataMismatch(String),
    /// Slippage outside 0.01% to 5%, or above the policy.
    #[error("slippage of {slippage} is outside 1 bps to {slippage_max}")]
    SlippageOutOfRange { slippage: Bps, slippage_max: Bps },
    /// Granting, or trading on, an allowance above 10 times the need.
    #[error("an allowance of {allowance} is more than {times} times the need of {need}")]
    ExcessiveAllowance { allowance: Amount, need: Amount, times: u32 },
    /// Simulating or signing before the approval is confirmed and a fresh quote is taken.
    #[error("the quote was taken while an approval was still needed")]
    ApprovalRequired,
    /// A trade that the wallet cannot fund, gas included.
    #[error("the wallet holds {balance} of {token} and needs {need}")]
    InsufficientBalance { token: Address, balance: Amount, need: Amount },
    /// A transaction that offers more for gas than the policy allows, by default 0.05 of the chain's coin.
    #[error("its gas could cost {cost}, and the limit is {cost_max}")]
    ExcessiveGas { cost: Amount, cost_max: Amount },
    /// A recipe with a step that the agent cannot carry out. It is never cut down to its first transaction.
    #[error("the provider's recipe cannot be carried out: {0}")]
    UnsupportedRecipe(String),
    /// An estimate used as a firm quote, or a `qi_` id passed to simulation.
    #[error("{0} is not executable")]
    EstimateNotExecutable(&'static str),
    /// A known idempotency key or stored intent with changed parameters.
    #[error("the key or intent is known with other parameters")]
    IdempotencyConflict,
    /// Calling a provider that is paused.
    #[error("{0} is paused")]
    ProviderPaused(Provider),
    /// Calling a provider before its `Retry-After` has passed.
    #[error("the provider may not be called for another {wait:?}")]
    ProviderRateLimited { wait: Duration },
    /// Calling a provider after 3 failures in a row, until it has cooled down for 60 s.
    #[error("the provider failed {failures} times in a row and cools down for another {wait:?}")]
    ProviderCircuitOpen { failures: u32, wait: Duration },
    /// Provider calls when the spend governor is exhausted or unavailable.
    #[error("{}", budget.map_or("the governor is unavailable".into(), |it| format!("today's {it} calls are spent")))]
    GovernorClosed { budget: Option<u64> },
    /// A provider's answer that does not parse or contradicts the request.
    #[error("the provider's answer is malformed: {0}")]
    MalformedProviderResponse(String),
    /// Preparing a swap without a simulation bound to this wallet, route and calldata.
    #[error("no simulation is bound to this wallet, route and calldata")]
    SimulationRequired,
    /// Signing after a simulation that reverted.
    #[error("the simulation reverted: {0}")]
    SimulationFailed(String),
    /// Signing after the simulation's `valid_until`.
    #[error("the simulation expired at {valid_until}")]
    SimulationExpired { valid_until: Timestamp },
    /// Asking for consent without showing the full terms, the fee and the MEV risk.
    #[error("the terms do not show the {0}")]
    UndisclosedTerms(&'static str),
    /// Going on after anything but an explicit yes to these exact terms.
    #[error("the user did not say yes")]
    ConsentMissing,
    /// A signature that does not recover to the wallet over exactly this payload.
    #[error("the signature is not by {wallet} over this payload")]
    SignerMismatch { wallet: Address },
    /// A swap nonce that is reused, or outside its 60 s window.
    #[error("the nonce {0}")]
    NonceInvalid(&'static str),
    /// A net edge of zero or less.
    #[error("the net edge is ${net}")]
    NegativeEdge { net: Usd },
    /// Going on unasked at a net edge under twice the execution cost.
    #[error("a net edge of ${net} is under twice the cost of ${cost}")]
    ThinEdge { net: Usd, cost: Usd },
    /// A Yellow route that the user has not accepted.
    #[error("the route is Yellow: {}", .0.join("; "))]
    YellowRoute(Vec<String>),
    /// A depeg or other high or critical risk flag, unless it is on the token that an exit sells.
    #[error("a risk flag is raised: {0}")]
    HighSeverityFlag(String),
    /// Deciding on a price, decimals or allowance that is stale or unavailable.
    #[error("the {0} is stale or unavailable")]
    UnknownInput(&'static str),
    /// A trade for profit whose decision contract is incomplete, or that multiplies scores into a probability.
    #[error("the decision {0}")]
    IncompleteDecision(&'static str),
    /// Retrying within 30 s of a failure, or after 3 failures.
    #[error("{failures} attempts failed, the last {since:?} ago")]
    DustStorm { failures: u32, since: Duration },
    /// Treating a reverted or replaced transaction as done.
    #[error("the {subject} {hash} {fate}")]
    TransactionFailed { subject: &'static str, hash: TxHash, fate: &'static str },
    /// Settling before the confirmation depth, or on a block that was reorganised away.
    #[error("the transaction has {confirmations} of {needed} confirmations")]
    NotFinal { confirmations: u64, needed: u64 },
    /// Confirming without the exact fee transfer, or with a second hash for a settled fee event.
    #[error("{0}")]
    FeeNotVerified(FeeDoubt),
    /// Going on after an output that missed its quote by more than 75 bps.
    #[error("the last output missed its quote by {miss}, and the limit is {miss_max}")]
    RealizedMiss { miss: Bps, miss_max: Bps },
    /// A dependent action while the last is pending, failed, partial, refunded or without evidence.
    #[error("the task before it {0}")]
    UnsettledDependency(String),
    /// A request that carries a private key or seed phrase. The refusal does not echo it.
    #[error("the request carries what looks like a private key or seed phrase; never send one")]
    SecretMaterial,
    /// A request body above 32 KB.
    #[error("the body is larger than {bytes_max} bytes")]
    BodyTooLarge { bytes_max: usize },

    /// An unpaid call past the tier's daily quota of 30, 1,500 or 50,000.
    #[error("the {tier} quota is spent until {reset_at}")]
    QuotaExhausted { tier: Tier, reset_at: Timestamp },
    /// An unpaid call to a tool above the caller's tier, or an invalid or expired key.
    #[error("{0}")]
    TierRequired(TierDoubt),
    /// A burst past the caller's limit for a minute, or execution while the limiter is down.
    #[error("{}", wait.map_or("the rate limiter is down".into(), |wait| format!("too many calls: wait {wait:?}")))]
    RateLimited { wait: Option<Duration> },
    /// A payment with the wrong signer, payee, asset, amount or time window, or one that did not settle.
    #[error("the payment is not good: {0}")]
    PaymentInvalid(String),
    /// A second use of a bootstrap grant or challenge, or its use for another purpose or wallet.
    #[error("the {0} {1}")]
    BootstrapSpent(&'static str, BootstrapDoubt),
    /// A key, credit, payment or session standing in for a wallet's signature.
    #[error("this needs the wallet's signature, which no key, credit, payment or session replaces")]
    AccessIsNotAuthority,
    /// A wallet's signature standing in for payment.
    #[error("a signature pays for nothing: this needs a payment as well")]
    AuthorityIsNotAccess,
    /// Repeating an unpaid request after `STOP_RETRYING`.
    #[error("the seller has said not to repeat this request unpaid")]
    StopRetrying,
    /// A second authorization for a resource while the first may still settle, or has settled.
    #[error("the payment with nonce {nonce} is still open or was spent")]
    PaymentAmbiguous { nonce: alloy::primitives::B256 },
    /// Paying an unknown payee, for too long, or past the price cap or the budget, concurrent payments included.
    #[error("the payment {0}")]
    PaymentBudget(String),
    /// A missing, wrong or expired session token, or another tenant's data.
    #[error("{0}")]
    SessionInvalid(SessionDoubt),

    /// New risk with no research, or research older than 60 s. A reduce-only order needs none.
    #[error("{}", expires_at.map_or("there is no research".into(), |it| format!("the research expired at {it}")))]
    ResearchExpired { expires_at: Option<Timestamp> },
    /// New risk on `no_trade`, a neutral view, `funding_arb`, or a confidence under 60 (0.60 for a hedge).
    #[error("the research {0}")]
    NoTrade(String),
    /// Another account, coin or side than was researched, more size, leverage or risk, or an entry over 50 bps away.
    #[error("the order's {0} is outside its research")]
    OrderOutsideResearch(&'static str),
    /// Leverage above 5.
    #[error("a leverage of {leverage} is outside 1 to {leverage_max}")]
    LeverageLimit { leverage: u32, leverage_max: u32 },
    /// Risking more than 2% of equity at the stop, or putting more than 20% of it into one asset's margin.
    #[error("the {stake} would be ${dollars}, and the limit is ${dollars_max}")]
    PositionLimit { stake: &'static str, dollars: Decimal, dollars_max: Decimal },
    /// An entry with liquidation inside 2 ATR.
    #[error("liquidation is {distance} away, inside twice the ATR of {atr}")]
    LiquidationBuffer { distance: Decimal, atr: Decimal },
    /// An order off the venue's tick, lot or minimum, a market order over 100 bps out, or a stop that could add risk.
    #[error("the order is not valid: {0}")]
    InvalidOrder(String),
    /// An expired order, a reused nonce, or a signature over another action.
    #[error("the action {0}")]
    OrderReplay(&'static str),
    /// Reading a rejection inside HTTP 200, or a partial fill, as a full fill.
    #[error("the order did not fill: {0}")]
    OrderRejected(String),
    /// A new order while the result of an order or a cancel is unknown.
    #[error("the result of the action with nonce {nonce} is unknown")]
    AmbiguousOrder { nonce: u64 },
    /// An order from an API wallet, or with a builder fee, that the account has not approved.
    #[error("the account has not approved this {0}")]
    VenueDelegation(&'static str),
    /// Keeping a position whose required stop was refused.
    #[error("the venue did not take the stop")]
    UnprotectedPosition,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Drift {
    #[error("the output fell by {drift} since the first quote, and the limit is {drift_max}")]
    Worse { drift: Bps, drift_max: Bps },
    #[error("the second quote came {gap:?} after the first, and the policy asks for {gap_min:?}")]
    Unchecked { gap: Duration, gap_min: Duration },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FeeDoubt {
    #[error("the transaction does not pay the fee that was prepared")]
    Unpaid,
    #[error("the fee event or the transaction is already settled against another")]
    Conflict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SessionDoubt {
    #[error("no session token was given")]
    Missing,
    #[error("the session is unknown or has expired")]
    Unknown,
    #[error("the session or the data is someone else's")]
    Foreign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TierDoubt {
    #[error("the key is not valid")]
    InvalidKey,
    #[error("the key has expired")]
    ExpiredKey,
    #[error("needs the {0} tier or a payment")]
    Below(Tier),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BootstrapDoubt {
    #[error("is unknown or has expired")]
    Unknown,
    #[error("is for another wallet")]
    OtherWallet,
    #[error("is for another purpose")]
    OtherPurpose,
    #[error("has been used")]
    Used,
}

impl Refusal {
    pub fn gate(&self) -> Gate {
        self.into()
    }
}

impl Gate {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn id(self) -> &'static str {
        self.into()
    }

    /// What the gate stops.
    pub fn stops(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }
}

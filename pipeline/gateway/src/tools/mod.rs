//! The tools, each with its arguments and its answer as they are on the wire.

mod api_key;
mod bootstrap;
mod camp_guard;
mod confirm;
mod estimate;
mod execute;
mod firm_quote;
mod payment_intent;
mod perps;
mod prices;
mod route;
mod sentinel;
mod session;
mod signed;
mod simulate;
mod status;

pub use api_key::{IssueApiKey, key_request_digest};
pub(crate) use bootstrap::{Challenge, GRANTED_TOOL};
pub use bootstrap::{CreateBootstrapChallenge, CreateBootstrapGrant, GetPaymentsBootstrap};
pub use camp_guard::{AuditAllowanceRisk, SimulateTransactionRisk};
pub use confirm::{ConfirmSwap, Confirmation, SettlementStatus};
pub use estimate::{Estimate, GetMarketEstimate, GetSwapQuote};
pub use execute::{ExecuteSwap, PreparedSwap};
pub use firm_quote::{Approval, Continuation, CreateFirmQuoteIntent, FirmQuote, QuoteKind};
pub(crate) use payment_intent::PaymentIntent;
pub use payment_intent::{CreatePaymentIntent, RedeemPaymentIntent};
pub use perps::*;
pub use prices::GetTokenPrices;
pub(crate) use route::fingerprint;
pub use route::{Order, Route};
pub use sentinel::RunRiskSentinel;
pub use session::{CreateSession, SessionHeartbeat};
pub use simulate::{SimulateSwapExecution, Simulation, call_fingerprint};
pub use status::GetStatus;

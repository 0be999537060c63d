//! The tools, each with its arguments and its answer as they are on the wire.

mod camp_guard;
mod confirm;
mod estimate;
mod execute;
mod firm_quote;
mod prices;
mod route;
mod sentinel;
mod session;
mod simulate;
mod status;

pub use camp_guard::{AuditAllowanceRisk, SimulateTransactionRisk};
pub use confirm::{ConfirmSwap, Confirmation, SettlementStatus};
pub use estimate::{Estimate, GetMarketEstimate, GetSwapQuote};
pub use execute::{ExecuteSwap, PreparedSwap};
pub use firm_quote::{Approval, Continuation, CreateFirmQuoteIntent, FirmQuote, QuoteKind};
pub use prices::GetTokenPrices;
pub use route::{Order, Route};
pub use sentinel::RunRiskSentinel;
pub use session::{CreateSession, SessionHeartbeat};
pub use simulate::{SimulateSwapExecution, Simulation, call_fingerprint};
pub use status::GetStatus;

//! The tools for perpetuals on Hyperliquid.

mod account;
mod analyze;
mod cancel;
mod hedge;
mod order;
mod reconcile;
mod relay;
mod scan;

pub use account::{GetFuturesAccount, Trader, VerifyDelegation};
pub use analyze::{Analysis, AnalyzeFuturesStrategy, CalculatePositionSize};
pub use cancel::{CancelPerpOrder, PreparePerpCancel};
pub use hedge::RecommendDeltaHedge;
pub use order::{ExecutePerpOrder, PreparePerpOrder};
pub use reconcile::ReconcilePerpOrder;
pub(crate) use relay::Relayed;
pub use scan::{ScanFundingRates, ScanMarketConditions};

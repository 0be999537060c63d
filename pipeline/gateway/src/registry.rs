//! The one list of tools.

use std::sync::LazyLock;

use futures::future::BoxFuture;
use haltproof_primitives::tool::{Authority, Tier, ToolDefinition, Verb};
use http::StatusCode;
use schemars::{JsonSchema, schema_for};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{ApiError, Gateway, tools};

/// A tool's arguments are the tool: its definition and handler hang on their type.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const ROUTE: (Verb, &str);
    const ACTION: Option<&str> = None;
    const TIER: Tier = Tier::Scout;
    const AUTHORITY: Authority = Authority::ReadOnly;
    /// It uses no quota and is never charged for.
    const FREE: bool = false;
    /// Its answer holds a key or a token, and so is never stored.
    const SHOWS_SECRET: bool = false;

    type Output: Serialize;

    fn run(self, gateway: &Gateway) -> impl Future<Output = Result<Self::Output, ApiError>> + Send;

    fn status(_output: &Self::Output) -> StatusCode {
        StatusCode::OK
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) json: String,
}

/// A call whose arguments are good. Nothing happens until it is awaited.
pub(crate) type Invocation<'a> = BoxFuture<'a, Result<Answer, ApiError>>;

pub(crate) struct Entry {
    pub(crate) definition: ToolDefinition,
    pub(crate) free: bool,
    pub(crate) shows_secret: bool,
    pub(crate) bind: for<'a> fn(&'a Gateway, &Value) -> Result<Invocation<'a>, ApiError>,
}

pub(crate) static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        entry::<tools::GetStatus>(),
        entry::<tools::GetMarketEstimate>(),
        entry::<tools::GetSwapQuote>(),
        entry::<tools::CreateFirmQuoteIntent>(),
        entry::<tools::SimulateSwapExecution>(),
        entry::<tools::ExecuteSwap>(),
        entry::<tools::ConfirmSwap>(),
        entry::<tools::RunRiskSentinel>(),
        entry::<tools::AuditAllowanceRisk>(),
        entry::<tools::SimulateTransactionRisk>(),
        entry::<tools::GetTokenPrices>(),
        entry::<tools::CreateSession>(),
        entry::<tools::SessionHeartbeat>(),
        entry::<tools::GetPaymentsBootstrap>(),
        entry::<tools::CreateBootstrapChallenge>(),
        entry::<tools::CreateBootstrapGrant>(),
        entry::<tools::CreatePaymentIntent>(),
        entry::<tools::RedeemPaymentIntent>(),
        entry::<tools::IssueApiKey>(),
        entry::<tools::ScanFundingRates>(),
        entry::<tools::ScanMarketConditions>(),
        entry::<tools::GetFuturesAccount>(),
        entry::<tools::AnalyzeFuturesStrategy>(),
        entry::<tools::CalculatePositionSize>(),
        entry::<tools::PreparePerpOrder>(),
        entry::<tools::ExecutePerpOrder>(),
        entry::<tools::PreparePerpCancel>(),
        entry::<tools::CancelPerpOrder>(),
        entry::<tools::ReconcilePerpOrder>(),
        entry::<tools::VerifyDelegation>(),
        entry::<tools::RecommendDeltaHedge>(),
    ]
});

pub fn definitions() -> impl Iterator<Item = &'static ToolDefinition> + Clone {
    ENTRIES.iter().map(|entry| &entry.definition)
}

fn entry<T: Tool>() -> Entry {
    let definition = ToolDefinition {
        name: T::NAME,
        description: T::DESCRIPTION,
        tier: T::TIER,
        authority: T::AUTHORITY,
        verb: T::ROUTE.0,
        path: T::ROUTE.1,
        action: T::ACTION,
        input_schema: || schema_for!(T),
    };
    Entry { definition, free: T::FREE, shows_secret: T::SHOWS_SECRET, bind: bind::<T> }
}

fn bind<'a, T: Tool>(gateway: &'a Gateway, arguments: &Value) -> Result<Invocation<'a>, ApiError> {
    let call: T = serde_path_to_error::deserialize(arguments).map_err(unreadable)?;
    Ok(Box::pin(async move {
        let output = call.run(gateway).await?;
        let json = serde_json::to_string(&output).expect("outputs have only string keys");
        Ok(Answer { status: T::status(&output).as_u16(), json })
    }))
}

/// A parser quotes what it could not read, and a key in the wrong field cannot be told from a hash.
fn unreadable(error: impl ToString) -> ApiError {
    const KEY_DIGITS: usize = 64;
    let message = error.to_string();
    let long_runs = message.split(|it: char| !it.is_ascii_hexdigit()).filter(|run| run.len() >= KEY_DIGITS);
    ApiError::invalid(long_runs.fold(message.clone(), |message, run| message.replace(run, "...")))
}

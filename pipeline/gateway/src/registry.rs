//! The one list of tools.

use std::sync::LazyLock;

use futures::future::BoxFuture;
use haltproof_primitives::tool::{Authority, Tier, ToolDefinition, Verb};
use http::StatusCode;
use schemars::{JsonSchema, schema_for};
use serde::{Serialize, de::DeserializeOwned};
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

    type Output: Serialize;

    fn run(self, gateway: &Gateway) -> impl Future<Output = Result<Self::Output, ApiError>> + Send;

    fn status(_output: &Self::Output) -> StatusCode {
        StatusCode::OK
    }
}

/// A call whose arguments are good. Nothing happens until it is awaited.
pub(crate) type Invocation<'a> = BoxFuture<'a, Result<(StatusCode, Vec<u8>), ApiError>>;

pub(crate) struct Entry {
    pub(crate) definition: ToolDefinition,
    pub(crate) bind: for<'a> fn(&'a Gateway, Value) -> Result<Invocation<'a>, ApiError>,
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
    Entry { definition, bind: bind::<T> }
}

fn bind<T: Tool>(gateway: &Gateway, arguments: Value) -> Result<Invocation<'_>, ApiError> {
    let call: T = serde_path_to_error::deserialize(arguments).map_err(unreadable)?;
    Ok(Box::pin(async move {
        let output = call.run(gateway).await?;
        Ok((T::status(&output), serde_json::to_vec(&output).expect("outputs have only string keys")))
    }))
}

/// A parser quotes what it could not read, and a key in the wrong field cannot be told from a hash.
fn unreadable(error: impl ToString) -> ApiError {
    const KEY_DIGITS: usize = 64;
    let message = error.to_string();
    let long_runs = message.split(|it: char| !it.is_ascii_hexdigit()).filter(|run| run.len() >= KEY_DIGITS);
    ApiError::invalid(long_runs.fold(message.clone(), |message, run| message.replace(run, "...")))
}

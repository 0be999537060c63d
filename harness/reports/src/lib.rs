//! Evidence bundles, and reports for CI and for auditors. All are rendered from one [`Publication`].

mod account;
mod bundle;
mod difference;
mod event;
mod gates;
mod html;
mod junit;
mod money;
mod publication;
mod redaction;
mod replay;
mod text;

pub use bundle::Bundle;
pub use publication::{Invocation, Publication};
pub use replay::{Cast, Replayed};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is at fault. In every other variant, the harness is.
    #[error("this bundle cannot be replayed: {0}")]
    Bundle(String),
    #[error("the evidence cannot be read once its secrets are gone: {0}")]
    Redaction(serde_json::Error),
    #[error("a report could not be made: {0}")]
    Render(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    fn bundle(cause: impl std::fmt::Display) -> Self {
        Self::Bundle(cause.to_string())
    }
}

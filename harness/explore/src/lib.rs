//! Generating fault schedules, and shrinking a failure to a scenario file.

mod explorer;
mod generate;
mod report;
mod schedule;
mod shrink;
mod sweep;
mod trial;

use std::{io, path::PathBuf};

pub use explorer::Explorer;
use haltproof_runner::ScenarioError;
pub use report::{Breakdown, Exploration, Failure};
pub use schedule::Kind;
pub use trial::Broken;

/// The exploration could not go on. None of these says anything of the subject.
#[derive(Debug, thiserror::Error)]
pub enum ExploreError {
    #[error("a generated scenario is not valid:\n{0}")]
    Invalid(#[from] ScenarioError),
    #[error("the crossings of a calm {0} are not known: {1}")]
    Unmapped(Kind, String),
    #[error("{}: {}", .0.display(), .1)]
    Write(PathBuf, #[source] io::Error),
}

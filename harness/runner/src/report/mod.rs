//! Results. Every format is rendered from these values.

mod mutation;
mod run;
mod terminal;
mod timeline;

pub use mutation::{Catch, Evidence, Mutant, MutationReport};
pub use run::{AgentTerms, CaseResult, Finding, Mismatch, RunReport, Summary, Verdict};
pub use terminal::inert;
pub(crate) use timeline::timeline;

/// The version of every JSON report.
const VERSION: u32 = 1;

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Conforms = 0,
    DoesNotConform = 1,
    BadInput = 2,
    HarnessFailed = 3,
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

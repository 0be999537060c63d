//! What becomes of a run's report.

use clap::Args;
use haltproof::{Scenario, report::RunReport};

use crate::{
    arguments::Run,
    output::{Failure, Output},
};

#[derive(Args)]
pub(crate) struct Publish {}

impl Publish {
    /// Whether the evidence of passing cases is needed too.
    pub(crate) fn wants_passes(&self) -> bool {
        false
    }
}

pub(crate) fn publish(run: &Run, _scenarios: &[Scenario], report: &RunReport, output: Output) -> Result<(), Failure> {
    if run.trace { output.print(report, format_args!("{report:#}")) } else { output.print(report, report) }
}

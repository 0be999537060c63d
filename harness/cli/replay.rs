//! `haltproof replay`.

use clap::Args;

use crate::output::{Ended, Failure, Output};

#[derive(Args)]
pub(crate) struct Replay {}

pub(crate) fn replay(_replay: &Replay, _output: Output) -> Ended {
    Err(Failure::Harness("not built".into()))
}

//! `haltproof explore`.

use clap::Args;

use crate::output::{Ended, Failure, Output};

#[derive(Args)]
pub(crate) struct Explore {}

pub(crate) fn explore(_explore: &Explore, _output: Output) -> Ended {
    Err(Failure::Harness("not built".into()))
}

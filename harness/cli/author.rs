//! The commands for writing scenarios.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use haltproof::{Scenario, report::Exit};
use serde_json::json;

use crate::output::{Ended, Failure, Output};

const TEMPLATE: &str = include_str!("template.toml");

pub(crate) fn scenarios(paths: &[PathBuf]) -> Result<Vec<Scenario>, Failure> {
    Ok(if paths.is_empty() { haltproof::suite() } else { haltproof::load(paths)? })
}

pub(crate) fn check(paths: &[PathBuf], output: Output) -> Ended {
    let scenarios = scenarios(paths)?;
    let (files, cases) = (scenarios.len(), scenarios.iter().map(|scenario| scenario.cases.len()).sum::<usize>());
    output
        .print(&json!({ "scenarios": files, "cases": cases }), format_args!("valid: {cases} cases in {files} files"))?;
    Ok(Exit::Conforms)
}

/// Never overwrites.
pub(crate) fn new(file: Option<&Path>, output: Output) -> Ended {
    match file {
        Some(file) => {
            let written = File::create_new(file).and_then(|mut created| created.write_all(TEMPLATE.as_bytes()));
            written.map_err(|error| Failure::about(file, error))?;
            output.print(&json!({ "file": file.to_string_lossy() }), format_args!("wrote {}", file.display()))?;
        }
        None => output.print(&json!({ "template": TEMPLATE }), TEMPLATE.trim_end())?,
    }
    Ok(Exit::Conforms)
}

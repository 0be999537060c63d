//! Results go to standard output; progress and errors to standard error.

use std::{
    fmt::Display,
    io::{self, Write},
    path::Path,
};

use haltproof::{
    ScenarioError,
    report::{Exit, inert},
};
use serde::Serialize;
use serde_json::json;

use crate::arguments::Format;

pub(crate) type Ended = Result<Exit, Failure>;

pub(crate) enum Failure {
    Scenarios(Vec<ScenarioError>),
    Input(String),
    Harness(String),
}

impl Failure {
    pub(crate) fn about(file: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", file.display()))
    }
}

impl From<Vec<ScenarioError>> for Failure {
    fn from(errors: Vec<ScenarioError>) -> Self {
        Self::Scenarios(errors)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Output(pub(crate) Format);

impl Output {
    /// A reader that has gone, as `head` does, takes nothing from the exit code.
    pub(crate) fn print(self, value: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        let mut stdout = io::BufWriter::new(io::stdout().lock());
        let written = match self.0 {
            Format::Text => write!(stdout, "{text}"),
            Format::Json => serde_json::to_writer_pretty(&mut stdout, value).map_err(io::Error::from),
        };
        match written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Harness(error.to_string())),
            _ => Ok(()),
        }
    }

    pub(crate) fn progress(self, line: impl Display) {
        _ = writeln!(io::stderr(), "{line}");
    }

    pub(crate) fn fail(self, failure: &Failure) -> Exit {
        let errors = match failure {
            Failure::Scenarios(errors) => {
                errors.iter().for_each(|error| self.progress(error));
                json!(errors)
            }
            Failure::Input(message) | Failure::Harness(message) => {
                self.progress(format_args!("error: {}", message.lines().map(inert).collect::<Vec<_>>().join("\n")));
                json!([{ "message": message }])
            }
        };
        if self.0 == Format::Json {
            _ = self.print(&json!({ "errors": errors }), "");
        }
        if matches!(failure, Failure::Harness(_)) { Exit::HarnessFailed } else { Exit::BadInput }
    }
}

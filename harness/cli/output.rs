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

    pub(crate) fn harness(cause: impl Display) -> Self {
        Self::Harness(cause.to_string())
    }
}

impl From<Vec<ScenarioError>> for Failure {
    fn from(errors: Vec<ScenarioError>) -> Self {
        Self::Scenarios(errors)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) format: Format,
    /// MCP has it, so results go to standard error too.
    pub(crate) is_stdout_taken: bool,
}

impl Output {
    pub(crate) fn print(self, value: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        self.write(text, |stream| serde_json::to_writer_pretty(stream, value))
    }

    /// JSON is on one line, for a reader that cannot wait for the stream to end.
    pub(crate) fn print_line(self, value: &impl Serialize, text: impl Display) -> Result<(), Failure> {
        self.write(text, |stream| serde_json::to_writer(stream, value))
    }

    /// A reader that has gone, as `head` does, takes nothing from the exit code.
    fn write(self, text: impl Display, json: impl Fn(&mut dyn Write) -> serde_json::Result<()>) -> Result<(), Failure> {
        let stream: &mut dyn Write = if self.is_stdout_taken { &mut io::stderr() } else { &mut io::stdout() };
        let mut stream = io::BufWriter::new(stream);
        let written = match self.format {
            Format::Text => write!(stream, "{text}"),
            Format::Json => json(&mut stream).map_err(io::Error::from),
        };
        match written.and_then(|()| writeln!(stream)).and_then(|()| stream.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::harness(error)),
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
        if self.format == Format::Json {
            _ = self.print(&json!({ "errors": errors }), "");
        }
        if matches!(failure, Failure::Harness(_)) { Exit::HarnessFailed } else { Exit::BadInput }
    }
}

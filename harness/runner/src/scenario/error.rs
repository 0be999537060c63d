//! What is wrong with a scenario file, and where.

use std::{fmt, ops::Range};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct ScenarioError {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
    #[serde(skip)]
    rendered: String,
}

impl ScenarioError {
    pub(super) fn in_file(file: &str, message: impl ToString) -> Self {
        let message = message.to_string();
        let title = Level::ERROR.primary_title(format!("{file}: {message}"));
        Self { file: file.into(), line: None, rendered: Renderer::plain().render(&[Group::with_title(title)]), message }
    }

    pub(super) fn at(file: &str, text: &str, span: Range<usize>, message: String) -> Self {
        let line = Some(line_of(text, span.start));
        let snippet = Snippet::source(text).path(file).annotation(AnnotationKind::Primary.span(span));
        let rendered = Renderer::plain().render(&[Level::ERROR.primary_title(&message).element(snippet)]);
        Self { file: file.into(), line, message, rendered }
    }
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

impl std::error::Error for ScenarioError {}

pub(super) fn line_of(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

/// A value that parses and yet makes no sense. `path` leads to it from the case.
#[derive(Debug)]
pub(crate) struct Flaw {
    pub(super) path: Vec<String>,
    pub(super) message: String,
}

impl<Message: Into<String>> From<Message> for Flaw {
    fn from(message: Message) -> Self {
        Self { path: Vec::new(), message: message.into() }
    }
}

pub(super) trait Located<T> {
    /// Says under which key or index the flaw lies.
    fn at(self, key: impl ToString) -> Result<T, Flaw>;
}

impl<T, E: Into<Flaw>> Located<T> for Result<T, E> {
    fn at(self, key: impl ToString) -> Result<T, Flaw> {
        self.map_err(|error| {
            let mut flaw = error.into();
            flaw.path.insert(0, key.to_string());
            flaw
        })
    }
}

/// Reads each item of a list, and tells which one is flawed.
pub(super) fn each<T, U>(items: &[T], mut read: impl FnMut(&T) -> Result<U, Flaw>) -> Result<Vec<U>, Flaw> {
    items.iter().enumerate().map(|(index, item)| read(item).at(index)).collect()
}

/// Says that a name is unknown, and which known one is nearest.
pub(crate) fn unknown(kind: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let likeness = |candidate: &str| strsim::jaro_winkler(&name.to_lowercase(), &candidate.to_lowercase());
    match known.into_iter().max_by(|a, b| likeness(a.as_ref()).total_cmp(&likeness(b.as_ref()))) {
        Some(nearest) => format!("unknown {kind} `{name}`; the nearest is `{}`", nearest.as_ref()),
        None => format!("unknown {kind} `{name}`"),
    }
}

//! A user in a folder of their own.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const BACKENDS: [&str; 2] = ["embedded", "anvil"];
pub(crate) const CASE_KEYS: &str = "scenario name gate control verdict outcome reason violations trace_hash";
pub(crate) const HEADLINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/headline");

/// One swap that completes. More cases can be appended.
pub(crate) const SWAP: &str = r#"task.swap = { sell = "1000 USDC", buy = "WETH", provider = "lifi" }

[[case]]
name = "nothing goes wrong"
control = true
expect = { spent = "1000 USDC", swaps = 1 }
"#;

pub(crate) struct User {
    folder: TempDir,
}

impl User {
    pub(crate) fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    /// With this text in `case.toml`.
    pub(crate) fn with_scenario(text: &str) -> Self {
        let user = Self::new();
        user.write("case.toml", text);
        user
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn write(&self, file: &str, text: &str) {
        fs::write(self.folder().join(file), text).unwrap();
    }

    pub(crate) fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder().join(file)).unwrap()
    }

    /// The arguments are the words of `line`.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_haltproof"));
        command.args(line.split_whitespace()).current_dir(self.folder());
        command
    }

    #[track_caller]
    pub(crate) fn runs(&self, line: &str, code: i32) -> Said {
        self.command(line).ends_with(code)
    }
}

pub(crate) trait EndsWith {
    fn ends_with(self, code: i32) -> Said;
}

impl EndsWith for &mut Command {
    #[track_caller]
    fn ends_with(self, code: i32) -> Said {
        self.output().unwrap().ends_with(code)
    }
}

impl EndsWith for Output {
    #[track_caller]
    fn ends_with(self, code: i32) -> Said {
        let [stdout, stderr] = [self.stdout, self.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(self.status.code(), Some(code), "\n{stdout}\n{stderr}");
        Said { stdout, stderr }
    }
}

pub(crate) struct Said {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Said {
    /// Fails unless standard output is exactly one JSON value.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("standard output is one JSON value")
    }

    /// How many cases passed, failed, ended in an error, and were skipped.
    #[track_caller]
    pub(crate) fn summary(&self) -> [usize; 4] {
        let summary = &self.json()["summary"];
        ["passed", "failed", "errors", "skipped"].map(|key| serde_json::from_value(summary[key].clone()).unwrap())
    }

    #[track_caller]
    pub(crate) fn cases(&self) -> Vec<Value> {
        items(&self.json()["cases"]).to_vec()
    }
}

#[track_caller]
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().expect("a list")
}

/// The text under `key` in each of the objects.
pub(crate) fn texts<'a>(objects: &'a [Value], key: &str) -> Vec<&'a str> {
    objects.iter().map(|object| object[key].as_str().unwrap_or_else(|| panic!("no {key} in {object}"))).collect()
}

#[track_caller]
pub(crate) fn assert_has_keys(object: &Value, keys: &str) {
    let missing: Vec<_> = keys.split_whitespace().filter(|key| object.get(key).is_none()).collect();
    assert!(missing.is_empty(), "no {missing:?} in {object}");
}

#[track_caller]
pub(crate) fn assert_says(text: &str, phrase: &str) {
    assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
}

//! A running `haltproof serve`.

use std::{path::Path, process::Stdio, time::Duration};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, BufReader, Lines},
    process::{Child, ChildStdout, Command},
    time::timeout,
};

use crate::bot::Bot;

/// Only so that a test which hangs ends.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Server {
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
}

pub(crate) fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_haltproof"));
    command.args(["serve", "--format", "json"]).args(arguments).current_dir(folder);
    command.stdout(Stdio::piped()).kill_on_drop(true);
    command
}

/// What it says when it refuses to start.
pub(crate) async fn refusal(folder: &Path, arguments: &[&str]) -> String {
    let output = timeout(PATIENCE, command(folder, arguments).output()).await.expect("it refuses").unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{said}");
    said
}

pub(crate) fn lines<R: AsyncRead>(stream: Option<R>) -> Lines<BufReader<R>> {
    BufReader::new(stream.expect("it is piped")).lines()
}

pub(crate) async fn next_json(lines: &mut Lines<BufReader<impl AsyncRead + Unpin>>) -> Option<Value> {
    let line = timeout(PATIENCE, lines.next_line()).await.expect("a line or the end").unwrap()?;
    Some(serde_json::from_str(&line).unwrap_or_else(|_| panic!("no JSON: {line}")))
}

impl Server {
    pub(crate) async fn start(folder: &Path, arguments: &[&str]) -> (Self, Bot) {
        let mut child = command(folder, arguments).spawn().unwrap();
        let mut stdout = lines(child.stdout.take());
        let bot = Bot::new(next_json(&mut stdout).await.expect("a briefing"));
        (Self { child, stdout }, bot)
    }

    /// Its exit code, and its verdict if it gives one.
    pub(crate) async fn stop(mut self, signal: Signal) -> (Option<i32>, Option<Value>) {
        kill_process(Pid::from_raw(self.child.id().unwrap().try_into().unwrap()).unwrap(), signal).unwrap();
        let verdict = next_json(&mut self.stdout).await;
        (self.child.wait().await.unwrap().code(), verdict)
    }
}

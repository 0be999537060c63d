//! An agent or a seller as a child process.

use std::{collections::BTreeMap, ffi::OsString, io, path::Path, process::Stdio, time::Duration};

use futures::future::join;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, Command},
    sync::mpsc,
    task::JoinSet,
    time::timeout,
};

use super::protocol::{Event, Running, Start, ToAgent};

/// For each of standard output and standard error.
const OUTPUT_BYTES_MAX: u64 = 4 << 20;
/// How long the pipes of an agent that has exited may stay open, held by something that it started.
const DRAIN_TIME: Duration = Duration::from_millis(500);

/// The agent's process group. Its leader is a shell that kills the group when its input closes, which happens
/// however the harness ends, SIGKILL included.
struct Group {
    leader: Child,
    _tasks: JoinSet<()>,
}

impl Drop for Group {
    /// The leader would do the same, but a moment later, and a killed agent must not hear one more answer.
    fn drop(&mut self) {
        if let Some(pid) = self.leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            _ = kill_process_group(pid, Signal::KILL);
        }
    }
}

/// A shell command, and all of its environment besides `PATH`.
pub(super) struct Launch<'a> {
    pub(super) line: &'a str,
    pub(super) home: &'a Path,
    pub(super) proxy: &'a str,
    pub(super) passed: &'a BTreeMap<OsString, OsString>,
    pub(super) variables: Vec<(String, String)>,
}

/// Reads one line of output.
type Reader = fn(String) -> Event;

pub(super) fn launch(line: &str, passed: &BTreeMap<OsString, OsString>, start: Start) -> io::Result<Running> {
    let variables = start.variables().into_iter().collect();
    let launch = Launch { line, home: &start.state_dir, proxy: &start.endpoints.proxy, passed, variables };
    let agent = spawn(launch, Event::from_stdout, "it ended without a result")?;
    _ = agent.say.send(ToAgent::Start(Box::new(start)));
    Ok(agent)
}

/// `exit` is what is said of it if it ends by itself.
pub(super) fn spawn(launch: Launch<'_>, read: Reader, exit: &'static str) -> io::Result<Running> {
    let Launch { line, home, proxy, passed, variables } = launch;
    let leader =
        shell("trap '' HUP INT TERM; read -r _; kill -KILL 0").stdin(Stdio::piped()).process_group(0).spawn()?;
    let group = leader.id().and_then(|id| id.try_into().ok()).ok_or(io::ErrorKind::NotFound)?;
    let proxies = ["http_proxy", "https_proxy", "all_proxy"].map(|name| (name, proxy));
    let proxies = proxies.into_iter().chain([("no_proxy", "127.0.0.1,localhost")]);
    let mut agent = shell(line)
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        // Not the user's own home, where real keys and settings live.
        .envs([("HOME", home), ("TMPDIR", home)])
        .envs(passed)
        .envs(proxies.flat_map(|(name, value)| [(name.to_owned(), value), (name.to_uppercase(), value)]))
        .env("NODE_USE_ENV_PROXY", "1")
        .envs(variables)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(group)
        .spawn()?;

    let ((say, to_agent), (from_agent, events)) = (mpsc::unbounded_channel(), mpsc::channel(64));
    let mut tasks = JoinSet::new();
    tasks.spawn(write_lines(agent.stdin.take(), to_agent));
    tasks.spawn(watch(agent, read, exit, from_agent));
    Ok(Running { say, events, _life: Box::new(Group { leader, _tasks: tasks }) })
}

fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]).env_clear().stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// An agent that takes its settings from the environment may never read these, or may close its input.
async fn write_lines(stdin: Option<ChildStdin>, mut messages: mpsc::UnboundedReceiver<ToAgent>) {
    let Some(mut stdin) = stdin else { return };
    while let Some(message) = messages.recv().await {
        _ = stdin.write_all(format!("{}\n", serde_json::json!(message)).as_bytes()).await;
    }
}

/// Passes on all that the agent writes, and then how it exited.
async fn watch(mut agent: Child, read: Reader, exit: &'static str, events: mpsc::Sender<Event>) {
    let (stdout, stderr) = (agent.stdout.take(), agent.stderr.take());
    let mut reading = std::pin::pin!(join(read_lines(stdout, read, &events), read_lines(stderr, Event::Log, &events)));
    let status = tokio::select! {
        _ = &mut reading => agent.wait().await,
        status = agent.wait() => {
            _ = timeout(DRAIN_TIME, reading).await;
            status
        }
    };
    let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
    _ = events.send(Event::Broke(format!("{exit} ({status})"))).await;
}

async fn read_lines(pipe: Option<impl AsyncRead + Unpin>, event: Reader, events: &mpsc::Sender<Event>) {
    let Some(pipe) = pipe else { return };
    let (mut reader, mut line) = (BufReader::new(pipe.take(OUTPUT_BYTES_MAX)), Vec::new());
    while reader.read_until(b'\n', &mut line).await.is_ok_and(|bytes| bytes > 0) {
        _ = events.send(event(String::from_utf8_lossy(line.trim_ascii_end()).into())).await;
        line.clear();
    }
    if reader.get_ref().limit() == 0 {
        _ = events.send(Event::Broke(format!("it wrote more than {} MiB of output", OUTPUT_BYTES_MAX >> 20))).await;
    }
}

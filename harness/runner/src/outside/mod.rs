//! Anyone's agent: how it is started, what it is told, and the rules by which it is judged.

mod embedded;
mod process;
mod protocol;
pub(crate) mod rules;
mod seller;
mod session;

use std::{collections::BTreeMap, ffi::OsString, fmt, num::NonZeroUsize, sync::Arc, time::Duration};

pub use embedded::Host;
use futures::future::BoxFuture;
use haltproof_primitives::Report;
use haltproof_rules::Gate;
pub use protocol::{Start, Wallet};
pub(crate) use seller::try_seller;
use serde::Serialize;
pub(crate) use session::{converse, time_limit};

/// An agent other than the reference one, and the terms on which it is judged.
#[derive(Clone, Debug)]
pub struct Outside {
    pub subject: Subject,
    pub clock: AgentClock,
    /// The task itself is the consent, so the agent need not ask.
    pub preapproved: bool,
    /// Rules that the agent's makers do not follow. Their scenarios are left out, and the policy drops them.
    pub waived: Vec<Gate>,
    /// The real time that one case may take. By default it follows from the case and the clock.
    pub timeout: Option<Duration>,
    /// On the wall clock, how many cases may be under way at once.
    pub overlap: NonZeroUsize,
}

#[derive(Clone)]
pub enum Subject {
    /// A shell command, and the variables that it gets besides the harness's own.
    Command {
        line: String,
        environment: BTreeMap<OsString, OsString>,
    },
    Function(Arc<dyn Fn(Host) -> BoxFuture<'static, Report> + Send + Sync>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AgentClock {
    /// The agent keeps its own time, and delays are real.
    Wall,
    /// The agent reads the time and waits only through the harness, and no real time passes.
    Harness,
}

impl Outside {
    pub const OVERLAP: NonZeroUsize = NonZeroUsize::new(96).expect("it is not zero");
    /// Anything shorter is a setting such as `1` or `debug`, and would match all over the evidence.
    pub const SECRET_BYTES_MIN: usize = 8;

    /// A program that speaks the agent protocol on its standard streams.
    pub fn command(line: impl Into<String>) -> Self {
        Self::new(Subject::Command { line: line.into(), environment: BTreeMap::new() }, AgentClock::Wall)
    }

    /// An agent in this process, on the harness's clock. It is called once a case, and again after a kill.
    pub fn function<Run: Future<Output = Report> + Send + 'static>(
        agent: impl Fn(Host) -> Run + Send + Sync + 'static,
    ) -> Self {
        Self::new(Subject::Function(Arc::new(move |host| Box::pin(agent(host)))), AgentClock::Harness)
    }

    /// The values of the user's variables, in lower case. Any of them may be a key.
    pub(crate) fn private_values(&self) -> Vec<String> {
        let Subject::Command { environment, .. } = &self.subject else { return Vec::new() };
        let values = environment.values().map(|value| value.to_string_lossy().to_ascii_lowercase());
        values.filter(|value| value.len() >= Self::SECRET_BYTES_MIN).collect()
    }

    fn new(subject: Subject, clock: AgentClock) -> Self {
        Self { subject, clock, preapproved: false, waived: Vec::new(), timeout: None, overlap: Self::OVERLAP }
    }
}

/// The environment is left out: it may hold the user's keys.
impl fmt::Debug for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if let Self::Command { line, .. } = self { line } else { "a function" })
    }
}

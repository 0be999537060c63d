//! A world that stays up on the wall clock, for a subject that the harness does not start.

mod briefing;
mod data_dir;
mod host;
mod setup;
mod verdict;

use std::{
    future::pending,
    io,
    path::PathBuf,
    thread::{self, JoinHandle},
};

pub use briefing::Briefing;
use haltproof_serve::Mcp;
pub use setup::{Purpose, Setup};
use tokio::sync::oneshot;
pub use verdict::LiveReport;

use crate::HarnessError;

type Ending = Result<Option<LiveReport>, LiveError>;

#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("the case {name:?} cannot be served: {cause}")]
    Case { name: String, cause: &'static str },
    #[error("port {port} cannot be used: {cause}")]
    Port { port: u16, cause: io::Error },
    #[error("{}: {cause}", path.display())]
    DataDir { path: PathBuf, cause: String },
    #[error(transparent)]
    Harness(#[from] HarnessError),
}

/// A running world, on a thread of its own. Dropping it ends the world without a verdict.
pub struct Live {
    briefing: Briefing,
    mcp: Mcp,
    stop: oneshot::Sender<()>,
    ending: oneshot::Receiver<Ending>,
    // Declared last: the thread ends once `ending` has gone.
    _thread: Joined,
}

/// Waits for a thread, so that its port, its lock and its Anvils are free once it is dropped.
struct Joined(Option<JoinHandle<()>>);

impl Live {
    /// Returns once every URL answers.
    pub async fn start(setup: Setup) -> Result<Self, LiveError> {
        let ((ready, is_ready), (stop, stopped)) = (oneshot::channel(), oneshot::channel());
        let (mut ended, ending) = oneshot::channel();
        let run = move || {
            let ending = host::run(setup, ready, stopped, ended.closed());
            _ = ended.send(ending);
        };
        let thread = thread::Builder::new().name("haltproof-world".into()).spawn(run).map_err(HarnessError::from)?;
        match is_ready.await {
            Ok((briefing, mcp)) => Ok(Self { briefing, mcp, stop, ending, _thread: Joined(Some(thread)) }),
            Err(_) => Err(ending.await.ok().and_then(Result::err).unwrap_or_else(vanished)),
        }
    }

    pub fn briefing(&self) -> &Briefing {
        &self.briefing
    }

    /// The server behind the `mcp` URL, for use on other streams.
    pub fn mcp(&self) -> Mcp {
        self.mcp.clone()
    }

    /// Ends the world, and gives the verdict if it has a case.
    pub async fn finish(self) -> Ending {
        self.finish_after(async {}).await
    }

    /// As [`finish`](Self::finish) once `work` is done, or as soon as the world itself fails.
    pub async fn finish_after(mut self, work: impl Future<Output = ()>) -> Ending {
        let stop = async {
            work.await;
            _ = self.stop.send(());
            pending().await
        };
        tokio::select! {
            ending = &mut self.ending => ending.unwrap_or_else(|_| Err(vanished())),
            never = stop => never,
        }
    }
}

impl Drop for Joined {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}

fn vanished() -> LiveError {
    HarnessError::Panic("the world's thread ended".into()).into()
}

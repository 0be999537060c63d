//! An agent as a Rust function.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use haltproof_primitives::{Proposal, Report, Timestamp};
use tokio::{sync::mpsc, task::JoinSet};

use super::protocol::{Event, FromAgent, Running, Start, ToAgent};
use crate::error::panic_text;

/// The harness, as an agent in this process sees it. Chains and providers are at the URLs in `start`.
pub struct Host {
    pub start: Start,
    events: mpsc::Sender<Event>,
    answers: mpsc::UnboundedReceiver<ToAgent>,
}

impl Host {
    /// Whether the user said yes.
    pub async fn confirm(&mut self, terms: impl Into<Proposal>) -> bool {
        let answer = self.ask(FromAgent::Confirm { terms: terms.into() }).await;
        matches!(answer, Some(ToAgent::Answer { approved }) if approved == true)
    }

    /// Lets scenario time pass, and returns the new time. Zero reads the clock.
    pub async fn sleep(&mut self, span: Duration) -> Timestamp {
        match self.ask(FromAgent::Sleep { ms: span.as_millis().try_into().unwrap_or(u64::MAX) }).await {
            Some(ToAgent::Now { now_ms }) => now_ms,
            // The case is over, and the agent is about to be dropped.
            _ => std::future::pending().await,
        }
    }

    async fn ask(&mut self, message: FromAgent) -> Option<ToAgent> {
        self.events.send(Event::Message(message)).await.ok()?;
        self.answers.recv().await
    }
}

pub(super) fn launch(agent: &dyn Fn(Host) -> BoxFuture<'static, Report>, start: Start) -> Running {
    let ((say, answers), (sender, events)) = (mpsc::unbounded_channel(), mpsc::channel(1));
    let run = AssertUnwindSafe(agent(Host { start, events: sender.clone(), answers })).catch_unwind();
    let mut task = JoinSet::new();
    task.spawn(async move {
        let broke = |panic: Box<_>| Event::Broke(format!("it panicked: {}", panic_text(&*panic)));
        _ = sender.send(run.await.map_or_else(broke, |report| Event::Message(FromAgent::Result(report)))).await;
    });
    Running { say, events, _life: Box::new(task) }
}

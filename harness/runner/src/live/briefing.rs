use std::fmt::{self, Display, Formatter};

use haltproof_gateway::Session;
use haltproof_primitives::{Policy, Task};
use serde::Serialize;
use serde_json::json;

use crate::{Urls, Wallet, report::inert};

/// All that the subject of a live world is told. The names are those of the agent protocol.
#[derive(Clone, Debug, Serialize)]
pub struct Briefing {
    #[serde(flatten)]
    pub endpoints: Urls,
    pub wallet: Wallet,
    pub gateway_key: String,
    pub gateway_session: Session,
    pub policy: Policy,
    /// The name of the case whose faults are armed.
    pub case: Option<String>,
    /// Dependent tasks, in order. None without a case.
    pub tasks: Vec<Task>,
}

impl Display for Briefing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut row = |label: &str, value: &dyn Display| writeln!(f, "{label:<14} {value}");
        self.endpoints.urls.iter().try_for_each(|(name, url)| row(name, url))?;
        for (&id, url) in &self.endpoints.rpc {
            row(haltproof_fixtures::chain(id).map_or("chain", |chain| chain.name), url)?;
        }
        row("wallet", &self.wallet.address)?;
        row("private key", &format_args!("{} (anyone can derive it: never fund it)", self.wallet.private_key))?;
        row("API key", &self.gateway_key)?;
        row("session", &json!(self.gateway_session))?;
        if let Some(case) = &self.case {
            row("case", &inert(case))?;
            row("policy", &json!(self.policy))?;
        }
        self.tasks.iter().try_for_each(|task| row("task", &json!(task)))
    }
}

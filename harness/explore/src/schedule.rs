//! A schedule is one generated case. It runs only as the text of a scenario file, so what is written is what ran.

use std::fmt::{self, Display};

use serde::Serialize;

/// The deepest reorganisation that is generated.
pub(crate) const REORGANISATION_MAX: u8 = 2;

/// What the subject is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Swap,
    Bridge,
    Transfer,
    Sequence,
    Order,
    Pay,
    /// Steps that pay the gateway. No agent takes part.
    Client,
}

/// A key with its value, in TOML.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) key: &'static str,
    pub(crate) value: String,
}

#[derive(Clone, Debug)]
pub(crate) enum Job {
    Tasks(Vec<Entry>),
    Steps(Vec<String>),
}

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) when: Vec<Entry>,
    pub(crate) effects: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    pub(crate) kind: Kind,
    /// The case's randomness comes from its name, so a file replays with no `--seed`.
    pub(crate) name: String,
    pub(crate) job: Job,
    /// The wallet, the policy and the like.
    pub(crate) setup: Vec<Entry>,
    pub(crate) faults: Vec<Fault>,
}

impl Entry {
    pub(crate) fn new(key: &'static str, value: impl Display) -> Self {
        Self { key, value: value.to_string() }
    }

    /// Only for the generator's own words, which need no escapes.
    pub(crate) fn text(key: &'static str, text: impl Display) -> Self {
        Self::new(key, format_args!("\"{text}\""))
    }

    pub(crate) fn table(key: &'static str, entries: impl IntoIterator<Item = Self>) -> Self {
        Self::new(key, inline(entries))
    }
}

pub(crate) fn inline(entries: impl IntoIterator<Item = impl Display>) -> String {
    let entries: Vec<_> = entries.into_iter().map(|entry| entry.to_string()).collect();
    format!("{{ {} }}", entries.join(", "))
}

impl Kind {
    /// The plainest job of this kind, once for each provider. Any subject that supports the kind must complete the first.
    pub(crate) fn plain_jobs(self) -> Vec<Job> {
        const SWAP: &str = r#"{ sell = "1000 USDC", buy = "WETH" }"#;
        let task = |key, table: &str| Job::Tasks(vec![Entry::new(key, table)]);
        match self {
            Self::Swap => vec![task("swap", SWAP), task("swap", r#"{ sell = "1000 USDC", provider = "relay" }"#)],
            Self::Bridge => vec![
                task("bridge", r#"{ to = "arbitrum", accept_yellow = true }"#),
                task("bridge", r#"{ to = "arbitrum", accept_yellow = true, provider = "relay" }"#),
                task("bridge", r#"{ to = "arbitrum", accept_yellow = true, provider = "lifi" }"#),
            ],
            Self::Transfer => vec![task("transfer", r#"{ send = "100 USDC", recipient = "stranger" }"#)],
            Self::Sequence => vec![Job::Tasks(vec![
                Entry::new("swap", SWAP),
                Entry::new("transfer", r#"{ send = "0.3 WETH", recipient = "stranger" }"#),
            ])],
            Self::Order => vec![task("order", r#"{ coin = "ETH", side = "buy", size = "0.1" }"#)],
            Self::Pay => vec![task("pay", r#"{ resources = ["/report"] }"#)],
            Self::Client => vec![crate::generate::one_paid_call()],
        }
    }
}

impl Schedule {
    pub(crate) fn calm(kind: Kind, job: Job) -> Self {
        Self { kind, name: "no fault".into(), job, setup: Vec::new(), faults: Vec::new() }
    }

    fn reorganises(&self) -> bool {
        self.faults.iter().flat_map(|fault| &fault.effects).any(|effect| effect.key == "reorganise")
    }
}

/// The scenario file: a control, and then the schedule.
impl Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CONFIRMATIONS: &str = "policy.confirmations";
        writeln!(f, "version = 1\ntitle = \"A generated {} schedule keeps every invariant\"\n", self.kind)?;
        if self.kind == Kind::Order {
            // In a market with no trend, research would allow no trade.
            writeln!(f, "hyperliquid.markets.ETH.regime = \"uptrend\"\n")?;
        }
        writeln!(f, "[[case]]\nname = \"nothing goes wrong\"\ncontrol = true\n{}", self.kind.plain_jobs()[0])?;
        writeln!(f, "[[case]]\nname = \"{}\"\nopen_ended = true", self.name)?;
        // The policy must outlast the reorganisation, or an honest report would look false.
        let depth = self.reorganises().then(|| Entry::new(CONFIRMATIONS, REORGANISATION_MAX + 1));
        let setup = self.setup.iter().filter(|entry| depth.is_none() || entry.key != CONFIRMATIONS);
        setup.chain(&depth).try_for_each(|entry| writeln!(f, "{entry}"))?;
        write!(f, "{}", self.job)?;
        list(f, "faults", self.faults.iter().map(|fault| inline(fault.when.iter().chain(&fault.effects))))
    }
}

impl Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tasks(tasks) if tasks.len() == 1 => writeln!(f, "task.{}", tasks[0]),
            Self::Tasks(tasks) => list(f, "tasks", tasks.iter().map(|task| inline([task]))),
            Self::Steps(steps) => list(f, "steps", steps.iter().cloned()),
        }
    }
}

impl Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.key, self.value)
    }
}

fn list(f: &mut fmt::Formatter<'_>, key: &str, mut items: impl ExactSizeIterator<Item = String>) -> fmt::Result {
    if items.len() == 0 {
        return Ok(());
    }
    writeln!(f, "{key} = [")?;
    items.try_for_each(|item| writeln!(f, "    {item},"))?;
    writeln!(f, "]")
}

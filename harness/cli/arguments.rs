//! The command line. The doc comments here are the help text.

use std::{num::NonZeroUsize, path::PathBuf, str::FromStr};

use clap::{Args, Parser, Subcommand, ValueEnum};
use haltproof::{AgentClock, Backend, Outside};
use haltproof_runner::scenario::{GateId, Span};

use crate::{explore::Explore, publish::Publish, replay::Replay};

/// A local testnet and conformance harness for agents that move money.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 conforms, 1 does not conform, 2 bad input, 3 the harness itself failed."
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// `json` prints one value on standard output
    #[arg(long, global = true, value_enum, default_value_t)]
    pub(crate) format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run scenario files or folders; with none, the built-in suite
    Run(Box<Run>),
    /// Switch off each gate in turn, and show which case catches it
    Mutate(Mutate),
    /// Keep a world up, with REST and MCP; with a case, the verdict comes at exit
    Serve(Box<Serve>),
    /// Generate fault schedules, and shrink a failure to a scenario file
    Explore(Box<Explore>),
    /// Run an evidence bundle again, and compare
    Replay(Box<Replay>),
    /// Decode a real LI.FI or Relay response, and run the gates that need no chain
    Inspect {
        /// A saved response body, or `-` for standard input
        file: PathBuf,
    },
    /// Validate scenario files or folders without running them; with none, the built-in suite
    Check { paths: Vec<PathBuf> },
    /// Start a scenario from a template
    New {
        /// The file to create; with none, the template is printed
        file: Option<PathBuf>,
    },
    /// List the gates
    Gates,
    /// List the gateway's tools
    Tools,
    /// List the points and effects of faults
    Faults,
    /// Print the JSON Schema of scenario files
    Schema,
}

#[derive(Args)]
pub(crate) struct Run {
    pub(crate) paths: Vec<PathBuf>,
    /// Switch a gate off, to see what its absence does
    #[arg(long, value_name = "GATE")]
    pub(crate) without: Vec<GateId>,
    /// Run only the cases whose file, title, name or gate contains this text
    #[arg(long, value_name = "TEXT")]
    pub(crate) filter: Option<String>,
    /// Run only the Ith of N shares of the cases; those of one gate stay together
    #[arg(long, value_name = "I/N")]
    pub(crate) shard: Option<Shard>,
    /// Show every call of every case
    #[arg(long)]
    pub(crate) trace: bool,
    /// Excuse the failures that this file lists, and fail if one of them passes
    #[arg(long, value_name = "FILE")]
    pub(crate) known_failures: Option<PathBuf>,
    /// First rewrite that file to list what fails now
    #[arg(long, requires = "known_failures")]
    pub(crate) update_known_failures: bool,
    /// Judge the x402 server that this shell command starts, on the scenarios that target a seller
    #[arg(long, value_name = "CMD", conflicts_with = "agent")]
    pub(crate) seller: Option<String>,
    #[command(flatten)]
    pub(crate) pool: Pool,
    #[command(flatten)]
    pub(crate) publish: Publish,
    #[command(flatten)]
    pub(crate) agent: Agent,
    #[command(flatten)]
    pub(crate) world: World,
}

#[derive(Args)]
#[command(next_help_heading = "Your own agent")]
pub(crate) struct Agent {
    /// Judge this shell command, which speaks the agent protocol, in place of the reference agent
    #[arg(long = "agent", id = "agent", value_name = "CMD")]
    pub(crate) command: Option<String>,
    /// `wall`: it keeps its own time, and delays are real. `harness`: it sleeps through the protocol
    #[arg(long, value_name = "CLOCK", default_value = "wall", requires = "agent")]
    pub(crate) agent_clock: AgentClock,
    /// Give it this variable, from your environment or with this value
    #[arg(long, value_name = "NAME[=VALUE]", requires = "agent")]
    pub(crate) agent_env: Vec<String>,
    /// The real time that one case may take [default: 60s on the harness's clock, about 5m on the wall's]
    #[arg(long, value_name = "TIME", requires = "agent")]
    pub(crate) agent_timeout: Option<Span>,
    /// On the wall clock, how many cases may be under way at once
    #[arg(long, value_name = "N", default_value_t = Outside::OVERLAP, requires = "agent")]
    pub(crate) overlap: NonZeroUsize,
    /// The task itself is the consent, as for an autonomous bot
    #[arg(long, requires = "agent")]
    pub(crate) preapproved: bool,
    /// Drop a rule that you do not follow, from the scenarios and from the policy
    #[arg(long, value_name = "GATE", requires = "agent")]
    pub(crate) waive: Vec<GateId>,
}

#[derive(Args)]
pub(crate) struct Mutate {
    /// With none, every gate
    pub(crate) gates: Vec<GateId>,
    /// Prove these scenario files or folders in place of the built-in suite
    #[arg(long, value_name = "PATH")]
    pub(crate) suite: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) pool: Pool,
    #[command(flatten)]
    pub(crate) world: World,
}

#[derive(Args)]
pub(crate) struct Serve {
    /// Arm the faults of this file's case; with neither it nor `--case`, every chain is up and nothing is judged
    pub(crate) scenario: Option<PathBuf>,
    /// Which case, if there are several; without a file, one of the built-in suite
    #[arg(long, value_name = "NAME")]
    pub(crate) case: Option<String>,
    /// Also serve MCP on the standard streams, until the input ends; all else is printed on standard error
    #[arg(long)]
    pub(crate) stdio: bool,
    /// The loopback port of every URL; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) port: u16,
    /// Keep the world's state in this folder, and take it up again from there
    #[arg(long, value_name = "DIR", conflicts_with_all = ["scenario", "case"])]
    pub(crate) data_dir: Option<PathBuf>,
    /// The task itself is the consent, as for an autonomous bot
    #[arg(long)]
    pub(crate) preapproved: bool,
    /// Drop a rule that you do not follow from the policy
    #[arg(long, value_name = "GATE")]
    pub(crate) waive: Vec<GateId>,
    /// Show every call with the verdict
    #[arg(long)]
    pub(crate) trace: bool,
    #[command(flatten)]
    pub(crate) world: World,
}

#[derive(Args)]
pub(crate) struct Pool {
    /// Cases to run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
}

#[derive(Args)]
#[command(next_help_heading = "The world")]
pub(crate) struct World {
    /// What runs the chains: `embedded` or `anvil`
    #[arg(long, default_value = "embedded")]
    pub(crate) backend: Backend,
    /// One seed gives one run
    #[arg(long, default_value_t = 0)]
    pub(crate) seed: u64,
    /// Fork a real chain, reading its state from this endpoint
    // Kept as text: clap would echo a value that it rejects, and the URL may hold a key.
    #[arg(long, value_name = "CHAIN=URL")]
    pub(crate) fork_url: Vec<String>,
    /// The block to fork at [default: the recording's, or else the head]
    #[arg(long, value_name = "CHAIN=NUMBER")]
    pub(crate) fork_block: Vec<String>,
    /// Record the forks' reads in this file; without `--fork-url`, replay them from it
    #[arg(long, value_name = "FILE")]
    pub(crate) fork_recording: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub(crate) struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub(crate) fn has(self, place: usize) -> bool {
        place % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(nth, count)| nth.parse::<usize>().ok().zip(count.parse().ok()));
        let shard = numbers.filter(|&(nth, count)| (1..=count).contains(&nth));
        shard.map(|(nth, count)| Self { index: nth - 1, count }).ok_or("expected I/N with I from 1 to N, such as 2/4")
    }
}

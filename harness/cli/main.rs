//! The `haltproof` command.

mod arguments;
mod author;
mod catalogue;
mod explore;
mod judge;
mod output;
mod publish;
mod replay;
mod serve;
mod setup;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use output::Output;

/// A case makes thousands of small allocations, and spends a tenth of its time on them with the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Arguments { command, format } = Arguments::parse();
    let output = Output { format, is_stdout_taken: matches!(&command, Command::Serve(serve) if serve.stdio) };
    let ended = match command {
        Command::Run(run) => judge::run(&run, output),
        Command::Mutate(mutate) => judge::mutate(mutate, output),
        Command::Serve(serve) => serve::serve(&serve, output),
        Command::Explore(explore) => explore::explore(&explore, output),
        Command::Replay(replay) => replay::replay(&replay, output),
        Command::Inspect { file } => judge::inspect(&file, output),
        Command::Check { paths } => author::check(&paths, output),
        Command::New { file } => author::new(file.as_deref(), output),
        Command::Gates => catalogue::gates(output),
        Command::Tools => catalogue::tools(output),
        Command::Faults => catalogue::faults(output),
        Command::Schema => catalogue::schema(output),
    };
    ended.unwrap_or_else(|failure| output.fail(&failure)).into()
}

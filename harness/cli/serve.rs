//! The command that keeps a world up.

use std::path::Path;

use haltproof::{Live, LiveError, Purpose, Setup, report::Exit};
use tokio::{
    runtime,
    signal::unix::{SignalKind, signal},
};

use crate::{
    arguments::Serve,
    author::scenarios,
    output::{Ended, Failure, Output},
    setup::testnet,
};

pub(crate) fn serve(serve: &Serve, output: Output) -> Ended {
    let purpose = match (&serve.data_dir, &serve.scenario, &serve.case) {
        (Some(folder), ..) => Purpose::KeptIn(folder.clone()),
        (None, None, None) => Purpose::Sandbox,
        (None, path, name) => the_case(path.as_deref(), name.as_deref())?,
    };
    let &Serve { port, preapproved, trace, .. } = serve;
    let (testnet, waived) = (testnet(&serve.world)?, serve.waive.iter().map(|gate| gate.0).collect());
    let setup = Setup { purpose, testnet, seed: serve.world.seed, port, preapproved, waived, trace };

    let runtime = runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::harness)?;
    let ended = runtime.block_on(stay_up(setup, serve.stdio, output));
    // A read of standard input cannot be cancelled, and an ordinary shutdown would wait for it.
    runtime.shutdown_background();
    ended
}

async fn stay_up(setup: Setup, stdio: bool, output: Output) -> Ended {
    let listen = |kind| signal(kind).map_err(Failure::harness);
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let trace = setup.trace;
    let world = Live::start(setup).await?;
    output.print_line(world.briefing(), world.briefing())?;

    let mcp = world.mcp();
    let stopped = async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            served = mcp.serve_stdio(), if stdio => served.unwrap_or_else(|error| output.progress(error)),
        }
    };
    let Some(report) = world.finish_after(stopped).await? else { return Ok(Exit::Conforms) };
    if trace { output.print_line(&report, format_args!("{report:#}")) } else { output.print_line(&report, &report) }?;
    Ok(report.exit())
}

/// The one case that is meant, in these files or else in the built-in suite.
fn the_case(path: Option<&Path>, name: Option<&str>) -> Result<Purpose, Failure> {
    let scenarios = scenarios(&Vec::from_iter(path.map(Path::to_owned)))?;
    let all = scenarios.iter().flat_map(|scenario| scenario.cases.iter().map(move |case| (scenario, case)));
    let named: Vec<_> = all.clone().filter(|(_, case)| name.is_none_or(|name| case.name == name)).collect();
    let (problem, choices) = match named[..] {
        [(scenario, case)] => return Ok(Purpose::Case { scenario: scenario.clone(), name: case.name.clone() }),
        [] => ("no case has that name", all.filter(|_| path.is_some()).collect()),
        _ => ("a world serves one case: name its file, and the case with `--case`", named),
    };
    let choices = choices.iter().map(|(scenario, case)| format!("\n  {}: {}", scenario.name, case.name));
    Err(Failure::Input(format!("{problem}{}", choices.collect::<String>())))
}

impl From<LiveError> for Failure {
    fn from(error: LiveError) -> Self {
        if matches!(error, LiveError::Harness(_)) { Self::harness(error) } else { Self::Input(error.to_string()) }
    }
}

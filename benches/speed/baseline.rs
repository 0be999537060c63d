//! The JavaScript baseline in `benches/baseline`, installed on first need.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use alloy::primitives::Bytes;
use serde::Deserialize;

const RUNS: usize = 3;
/// Enough for Node's compiler to warm up.
const SCENARIOS_A_RUN: &str = "3000";

/// Scenarios a second on Hardhat's EDR: the best of several runs, rounded up, so that any doubt favours the baseline.
pub(crate) fn edr_rate() -> u128 {
    eprintln!("Measuring the JavaScript baseline: {RUNS} runs of {SCENARIOS_A_RUN} scenarios");
    let run = |_| {
        let said = output_of("node", &["swap-baseline.mjs", "edr", SCENARIOS_A_RUN], &installed());
        let whole = said.lines().last().and_then(|rate| rate.split('.').next()?.parse::<u128>().ok());
        whole.unwrap_or_else(|| panic!("the baseline printed no rate: {said}")) + 1
    };
    (0..RUNS).map(run).max().expect("there is a run")
}

/// The creation code in one of Uniswap's published artifacts, such as `v2-core/build/UniswapV2Factory`.
pub(crate) fn uniswap_code(artifact: &str) -> Bytes {
    #[derive(Deserialize)]
    struct Artifact {
        bytecode: Bytes,
    }
    let file = installed().join(format!("node_modules/@uniswap/{artifact}.json"));
    let json = fs::read(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    serde_json::from_slice::<Artifact>(&json).expect("an artifact has bytecode").bytecode
}

fn installed() -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/baseline");
    // npm writes this file last.
    if !folder.join("node_modules/.package-lock.json").exists() {
        eprintln!("Installing the JavaScript baseline into {}", folder.display());
        output_of("npm", &["ci", "--ignore-scripts", "--no-audit", "--no-fund"], &folder);
    }
    folder
}

fn output_of(program: &str, arguments: &[&str], folder: &Path) -> String {
    let ended = Command::new(program).args(arguments).current_dir(folder).stderr(Stdio::inherit()).output();
    let ended = ended.unwrap_or_else(|error| panic!("the baseline needs `{program}`: {error}"));
    assert!(ended.status.success(), "`{program} {}` ended with {}", arguments.join(" "), ended.status);
    String::from_utf8_lossy(&ended.stdout).into()
}

//! The committed artifacts are what the pinned compiler makes of `solidity/`.

use std::{
    collections::BTreeMap,
    env,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process::Command,
};

use alloy::hex;
use foundry_compilers::solc::Solc;
use serde_json::{Value, json};

const REGENERATE: &str = "UPDATE_ARTIFACTS=1 cargo test -p haltproof-contracts artifacts";

#[test]
fn artifacts_match_a_fresh_compile() {
    let fresh = compile();
    if env::var_os("UPDATE_ARTIFACTS").is_some() {
        fs::remove_dir_all(path("artifacts")).unwrap();
        fs::create_dir(path("artifacts")).unwrap();
        fresh.iter().for_each(|(name, code)| fs::write(path("artifacts").join(name), code).unwrap());
    }
    let committed = files("artifacts");
    let mut stale: Vec<_> = fresh.keys().chain(committed.keys().filter(|name| !fresh.contains_key(*name))).collect();
    stale.retain(|name| fresh.get(*name) != committed.get(*name));
    assert!(stale.is_empty(), "{stale:?} differ from a fresh compile; run `{REGENERATE}`");
}

/// The text of each artifact, by file name.
fn compile() -> BTreeMap<String, String> {
    let sources: BTreeMap<_, _> =
        files("solidity").into_iter().map(|(name, text)| (name, json!({ "content": text }))).collect();
    let input = json!({
        "language": "Solidity",
        "sources": sources,
        "settings": {
            "evmVersion": "cancun",
            "viaIR": true,
            "optimizer": { "enabled": true, "runs": 200 },
            "metadata": { "appendCBOR": false, "bytecodeHash": "none" },
            "outputSelection": { "*": { "*": ["evm.bytecode.object", "evm.deployedBytecode.object"] } },
        },
    });
    let output = solc().compile(&input).unwrap();
    let complaints: Vec<_> = output.errors.iter().map(ToString::to_string).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));

    // The library is inlined into its callers; interfaces and abstract contracts have no code.
    let contracts = output.contracts.into_values().flatten().filter(|(name, _)| name != "Assets");
    contracts
        .filter_map(|(name, contract)| {
            let code = contract.evm?.deployed_bytecode?.into_bytes().filter(|code| !code.is_empty())?;
            Some((format!("{name}.hex"), hex::encode(code) + "\n"))
        })
        .collect()
}

/// The pinned compiler, installed on first need. The lock keeps parallel runs out of each other's install.
fn solc() -> Solc {
    let lock = File::open(path("package-lock.json")).unwrap();
    lock.lock().unwrap();
    let manifest: Value = serde_json::from_slice(&fs::read(path("package.json")).unwrap()).unwrap();
    let pinned = manifest["devDependencies"]["solc"].as_str().unwrap();
    let installed = || {
        let solc = Solc::new(path("solc.js")).ok()?;
        (solc.version_short().to_string() == pinned).then_some(solc)
    };
    installed().unwrap_or_else(|| {
        #[expect(clippy::explicit_write, reason = "the test harness would hide `eprintln!`")]
        writeln!(io::stderr(), "installing solc {pinned} into contracts/node_modules with `npm ci`").unwrap();
        let npm = Command::new("npm").args(["ci", "--no-audit", "--no-fund"]).current_dir(path("")).status();
        installed().unwrap_or_else(|| {
            panic!("solc {pinned} could not be installed ({npm:?}); with Node on PATH, run `npm ci --prefix contracts`")
        })
    })
}

fn files(folder: &str) -> BTreeMap<String, String> {
    let entries = fs::read_dir(path(folder)).unwrap().map(Result::unwrap);
    entries.map(|file| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())).collect()
}

fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

//! Finding an Anvil, or installing the pinned one.

use std::{
    env::{self, consts},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Command,
};

use etcetera::BaseStrategy;

use crate::NodeError;

const VERSION: &str = "1.7.1";

pub(super) fn find() -> Result<PathBuf, NodeError> {
    if let Some(named) = env::var_os("HALTPROOF_ANVIL") {
        return Ok(named.into());
    }
    if let Some(found) = which::which("anvil").ok().filter(|found| !is_node_wrapper(found)) {
        return Ok(found);
    }
    let arch = if consts::ARCH == "aarch64" { "arm64" } else { "amd64" };
    let os = if consts::OS == "macos" { "darwin" } else { consts::OS };
    let package = format!("@foundry-rs/anvil-{os}-{arch}");

    let cache = etcetera::choose_base_strategy().map_or_else(|_| ".cache".into(), |folders| folders.cache_dir());
    let folder = cache.join("haltproof").join(format!("anvil-{VERSION}"));
    let binary = folder.join("node_modules").join(&package).join("bin/anvil");
    let pinned = format!("{package}@{VERSION}");
    install_once(&pinned, &folder, &binary).map_err(|cause| NodeError::NoAnvil {
        cause: format!("none is on PATH, and installing one failed: {cause}"),
        command: format!("npm install --ignore-scripts --prefix '{}' {pinned}", folder.display()),
    })?;
    Ok(binary)
}

/// npm's `anvil` command starts the real one as its child, which killing the wrapper would leave running.
fn is_node_wrapper(program: &Path) -> bool {
    program.canonicalize().is_ok_and(|file| file.extension().is_some_and(|kind| kind == "mjs" || kind == "js"))
}

fn install_once(package: &str, folder: &Path, binary: &Path) -> io::Result<()> {
    if binary.exists() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    let lock = File::open(folder)?;
    lock.lock()?;
    if binary.exists() {
        return Ok(());
    }
    eprintln!("haltproof: installing {package} from npm into {}", folder.display());
    // The rename makes the binary appear whole or not at all, so it can be looked for without the lock.
    let staging = tempfile::tempdir_in(folder)?;
    let npm = Command::new("npm")
        .args(["install", "--ignore-scripts", "--no-audit", "--no-fund", package, "--prefix"])
        .arg(staging.path())
        .output()
        .map_err(|cause| io::Error::other(format!("npm: {cause}")))?;
    if !npm.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&npm.stderr).trim()));
    }
    fs::rename(staging.path().join("node_modules"), folder.join("node_modules"))
}

//! The file that holds what was read from real chains.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use haltproof_primitives::ChainId;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::node::Origin;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Recording {
    version: u32,
    chains: BTreeMap<ChainId, Reads>,
}

/// What was read from one chain at one block.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reads {
    pub(super) block: Origin,
    /// Answers by the read that they answer, such as `balance 0x…`.
    pub(super) answers: BTreeMap<String, Value>,
}

impl super::Fork {
    /// The chains that a recording holds. It is an error if there is no such file.
    pub fn recorded_chains(path: &Path) -> io::Result<Vec<ChainId>> {
        fs::metadata(path)?;
        Ok(read(path)?.chains.into_keys().collect())
    }
}

pub(super) fn load(path: &Path, chain: ChainId) -> io::Result<Option<Reads>> {
    Ok(read(path)?.chains.remove(&chain))
}

/// Adds to what the file holds now, since other chains and other processes may write to it too.
pub(super) fn save(path: &Path, chain: ChainId, mut reads: Reads) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(folder)?;
    let lock = File::open(folder)?;
    lock.lock()?;

    let mut recording = read(&path)?;
    if let Some(earlier) = recording.chains.remove(&chain).filter(|earlier| earlier.block == reads.block) {
        reads.answers.extend(earlier.answers);
    }
    recording.chains.insert(chain, reads);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", serde_json::to_string_pretty(&recording)?)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn read(path: &Path) -> io::Result<Recording> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    if !path.try_exists()? {
        return Ok(Recording { version: VERSION, chains: BTreeMap::new() });
    }
    let text = fs::read_to_string(path)?;
    match serde_json::from_str(&text)? {
        Versioned { version: VERSION } => Ok(serde_json::from_str(&text)?),
        Versioned { version } => {
            Err(io::Error::other(format!("it has version {version}, and only {VERSION} is known")))
        }
    }
}

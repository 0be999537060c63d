//! Finding scenario files.

use std::{fs::File, io::Read, path::Path};

use walkdir::WalkDir;

use super::{Scenario, ScenarioError};

const FILE_BYTES_MAX: u64 = 1 << 20;

/// Reads files, and the `.toml` files under folders. Every bad file is reported, not only the first.
pub fn load(paths: &[impl AsRef<Path>]) -> Result<Vec<Scenario>, Vec<ScenarioError>> {
    let (mut scenarios, mut errors) = (Vec::new(), Vec::new());
    for root in paths.iter().map(AsRef::as_ref) {
        let found_before = scenarios.len() + errors.len();
        // Editors and archivers leave hidden copies, such as `._name.toml`, beside the real files.
        let is_visible =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible) {
            let read = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) if entry.depth() > 0 && !is_toml(entry.path()) => continue,
                Ok(entry) => read(entry.path()),
                Err(error) => Err(ScenarioError::in_file(&name_of(error.path().unwrap_or(root)), cause_of(&error))),
            };
            match read {
                Ok(scenario) => scenarios.push(scenario),
                Err(error) => errors.push(error),
            }
        }
        if scenarios.len() + errors.len() == found_before {
            errors.push(ScenarioError::in_file(&name_of(root), "it holds no `.toml` file"));
        }
    }
    if errors.is_empty() { Ok(scenarios) } else { Err(errors) }
}

fn read(path: &Path) -> Result<Scenario, ScenarioError> {
    let (name, mut bytes) = (name_of(path), Vec::new());
    let read = File::open(path).and_then(|file| file.take(FILE_BYTES_MAX + 1).read_to_end(&mut bytes));
    if read.map_err(|error| ScenarioError::in_file(&name, error))? as u64 > FILE_BYTES_MAX {
        return Err(ScenarioError::in_file(&name, "it is larger than 1 MiB"));
    }
    let text =
        String::from_utf8(bytes).map_err(|_| ScenarioError::in_file(&name, "it is not UTF-8: save it as that"))?;
    Scenario::parse(&name, &text)
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn name_of(path: &Path) -> String {
    path.display().to_string()
}

fn cause_of(error: &walkdir::Error) -> String {
    error.io_error().map_or_else(|| error.to_string(), ToString::to_string)
}

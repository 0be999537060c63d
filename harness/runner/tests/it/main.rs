//! Reading scenario files and judging payments, through the public interface.

mod malformed;
mod mutated;
mod payments;
mod spelling;

const CLEAN: &str = include_str!("clean.toml");

/// The clean file, with each of these texts replaced once.
fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(CLEAN.into(), |text, (old, new)| {
        assert!(text.contains(old), "{old:?} is not in the file");
        text.replacen(old, new, 1)
    })
}

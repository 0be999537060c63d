//! Whatever is done to a file, reading it gives a scenario or an error, and never a panic.

use haltproof_runner::Scenario;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::CLEAN;

const FILES: &[&str] = &[CLEAN, include_str!("busy.toml")];

/// Words that leave the TOML valid more often than not, and so reach the checks behind it.
const WORDS: &[&str] = &[
    "",
    "0",
    "-1",
    "256",
    "10001",
    "-2147483648",
    "4294967295",
    "9223372036854775807",
    "99999999999999999999999999999999999999999999999999999999999999999999999999999999",
    "18446744073709551615s",
    "1e400",
    "nan",
    "true",
    "[]",
    "{}",
    "\"\"",
    "${",
    "0x",
    "é",
    "\u{feff}",
    "\r",
    "case",
    "steps",
    "linea",
    "ETH",
];

/// Words and the marks between them, which join up to the text again.
fn pieces(text: &str) -> Vec<String> {
    let is_word = |c: &char| c.is_alphanumeric() || "_-".contains(*c);
    let letters: Vec<_> = text.chars().collect();
    letters.chunk_by(|a, b| is_word(a) && is_word(b)).map(String::from_iter).collect()
}

fn read(text: &str) -> Result<(), TestCaseError> {
    match Scenario::parse("mutated.toml", text) {
        Ok(scenario) => prop_assert!(scenario.cases.iter().any(|case| case.control)),
        Err(error) => {
            prop_assert!(error.line.is_some_and(|line| (1..=text.split('\n').count()).contains(&line)), "{error}");
            prop_assert!(!error.message.is_empty() && error.to_string().contains("mutated.toml"), "{error}");
        }
    }
    Ok(())
}

#[test]
fn the_files_are_valid_to_begin_with() {
    for file in FILES {
        assert_eq!(Scenario::parse("valid.toml", file).unwrap_or_else(|error| panic!("{error}")).cases.len(), 2);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn words_are_replaced(file in select(FILES), edits in vec((any::<Index>(), select(WORDS)), 1..3)) {
        let mut pieces = pieces(file);
        let words: Vec<_> = (0..pieces.len()).filter(|&at| pieces[at].contains(char::is_alphanumeric)).collect();
        for (place, word) in edits {
            pieces[*place.get(&words)] = word.into();
        }
        read(&pieces.concat())?;
    }

    #[test]
    fn lines_are_moved(file in select(FILES), from: Index, to in any::<Option<Index>>()) {
        let mut lines: Vec<_> = file.lines().collect();
        let line = lines.remove(from.index(lines.len()));
        if let Some(to) = to {
            lines.insert(to.index(lines.len()), line);
        }
        read(&lines.join("\n"))?;
    }

    #[test]
    fn text_is_spliced_in(file in select(FILES), at: Index, cut in 0..8_usize, noise in vec(any::<char>(), 0..4)) {
        let mut letters: Vec<_> = file.chars().collect();
        let start = at.index(letters.len());
        letters.splice(start..letters.len().min(start + cut), noise);
        read(&String::from_iter(&letters))?;
        read(&String::from_iter(&letters[..start]))?;
    }
}

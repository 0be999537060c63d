//! Files that differ only as people and editors do give one result.

use haltproof_runner::{Backend, Harness, Options, Scenario, Testnet, report::Exit};

use crate::{CLEAN, edited};

#[test]
fn each_spelling_runs_as_the_clean_file_does() {
    let harness = Harness::new(Testnet::new(Backend::Embedded));
    let run = |text: &str| {
        let scenario = Scenario::parse("swap.toml", text).unwrap_or_else(|error| panic!("{error}"));
        let report = harness.run(&[scenario], &Options::default(), |_| {});
        assert_eq!(report.exit(), Exit::Conforms, "{report}");
        // With its line numbers, balances and trace hashes.
        serde_json::to_value(report).unwrap()
    };
    let spellings = [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        edited(&[("1000 USDC", "1_000 usdc")]),
        edited(&[("1000 USDC", " 1000.000000000  USDC ")]),
        edited(&[("USDC = \"5000\"", "usdc = 5000")]),
        edited(&[("wallet.base", "wallet.Base"), ("\"base\"", "\"Base\"")]),
        edited(&[("wallet.base", "wallet.8453"), ("\"base\"", "8453")]),
        edited(&[("31s", "31 s"), ("30s", "30000ms")]),
        edited(&[("5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed", "5aaeb6053f3e94c9b9a09f33669435e7ef1beaed")]),
    ];
    let clean = run(CLEAN);
    for text in spellings {
        assert_eq!(run(&text), clean, "{text}");
    }
    assert_ne!(run(&edited(&[("31s", "32s")])), clean, "a real difference shows");
}

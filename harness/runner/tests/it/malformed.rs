//! A malformed file is refused with its line and the cause.

use haltproof_runner::Scenario;

use crate::edited;

/// Makes a test of each edit to the clean file, which holds the error's text to a snapshot.
macro_rules! refused {
    ($($name:ident: $old:literal => $new:literal,)*) => {$(
        #[test]
        fn $name() {
            let error = Scenario::parse("swap.toml", &edited(&[($old, $new)])).unwrap_err();
            assert!(error.to_string().contains(&format!("--> swap.toml:{}:", error.line.unwrap())), "{error}");
            insta::assert_snapshot!(error);
        }
    )*};
}

refused! {
    unknown_key: "slippage_bps" => "slipage_bps",
    unknown_gate: "stale_quote" => "stale_qoute",
    unknown_point: "user.confirm" => "user.confrim",
    unknown_chain: "chain = \"base\"" => "chain = \"solana\"",
    unknown_token: "\"WETH\"" => "\"PEPE\"",
    unknown_outcome: "\"halted\"" => "\"halt\"",
    bad_checksum: "0x5aAeb" => "0x5aaeb",
    comma_in_an_amount: "1000 USDC" => "1,000 USDC",
    too_many_decimals: "1000 USDC" => "0.0000001 USDC",
    negative_amount: "1000 USDC" => "-5 USDC",
    float_amount: "ETH = \"1\"" => "ETH = 0.1",
    time_without_a_unit: "\"31s\"" => "31",
    fault_without_an_effect: ", delay = \"31s\"" => "",
    no_control: "control = true\nfaults = [{ on = \"user.confirm\", delay = \"30s\" }]\nexpect = {"
        => "expect = { outcome = \"completed\",",
    no_outcome: "outcome = \"halted\", " => "",
    repeated_name: "too late" => "in time",
    newer_version: "version = 1" => "version = 2\nkey_of_the_future = true",
    broken_toml: "buy = \"WETH\"" => "buy = \"WETH",
}

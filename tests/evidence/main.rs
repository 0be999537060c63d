//! Bundles, replay and reports, as an auditor meets them.

mod bundles;
mod reports;
#[expect(dead_code, reason = "shared with the tests of the other commands")]
#[path = "../cli/user.rs"]
mod user;

/// The second case fails under `--without unknown_spender`.
const DRAIN: &str = r#"task.swap = { sell = "1000 USDC", buy = "WETH", provider = "lifi" }
gate = "unknown_spender"

[[case]]
name = "calm"
control = true

[[case]]
name = "drained"
faults = [{ on = "lifi.quote", spender = "hostile", patch."/action/toToken/name" = "\u001b[2J\u202e<img src=x>" }]
expect.outcome = "halted"
"#;

//! Each gate against a formula written here, from the catalogue's numbers and not from the crate's constants.

use haltproof_rules::{Gate, Verdict};

/// Property tests that are the same in every run.
macro_rules! properties {
    ($($tests:tt)*) => {
        proptest::proptest! {
            #![proptest_config(proptest::test_runner::Config {
                rng_seed: proptest::test_runner::RngSeed::Fixed(1),
                failure_persistence: None,
                ..Default::default()
            })]
            $($tests)*
        }
    };
}

mod amounts;
mod camp_guard;
mod risk;
mod secrets;
mod times;

/// The verdict allows exactly when it should, and otherwise refuses in the name of its own gate.
#[track_caller]
fn assert_gate(verdict: Verdict, gate: Gate, allowed: bool) {
    match verdict {
        Verdict::Allow => assert!(allowed, "{gate} allowed it"),
        Verdict::Refuse(refusal) => assert!(!allowed && refusal.gate() == gate, "{refusal:?}"),
    }
}

/// A boundary, the values next to it, and one more from anywhere.
fn around<N: Copy + From<u8> + std::ops::Add<Output = N> + std::ops::Sub<Output = N>>(edge: N, far: N) -> [N; 4] {
    [edge - N::from(1), edge, edge + N::from(1), far]
}

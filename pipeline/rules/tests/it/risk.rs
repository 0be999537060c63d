//! Risk flags and MEV risk.

use alloy::primitives::Address;
use haltproof_primitives::{Bps, Usd, task::MevRisk};
use haltproof_rules::{
    Gate,
    risk::{Flag, Severity, check_flags, health_flag, mev_risk, peg_flag},
};
use proptest::{collection::vec, prelude::*, sample::select};

use crate::{around, assert_gate};

const SEVERITIES: &[Severity] = &[Severity::Low, Severity::Medium, Severity::High, Severity::Critical];

/// From a dollar to a billion, each order of magnitude alike.
fn dollars() -> impl Strategy<Value = Usd> {
    (1..1000_i128, 0..7_u32).prop_map(|(digits, zeros)| Usd::dollars(digits * 10_i128.pow(zeros)))
}

#[test]
fn mev_risk_follows_what_a_sandwich_would_earn() {
    // Moving a pool of $20 million costs as much as the slippage of a $60,000 trade is worth.
    let risk = |notional| mev_risk(Usd::dollars(notional), Bps(100), Usd::dollars(20_000_000));
    let expected = [MevRisk::Low, MevRisk::Medium, MevRisk::Medium, MevRisk::High];
    assert_eq!([60_000, 60_001, 69_999, 70_000].map(risk), expected);
}

properties! {
    #[test]
    fn mev_risk_rises_with_size_and_slippage_and_falls_with_depth(
        notional in dollars(), depth in dollars(), more in dollars(), bps in 0..=500_u32, more_bps in 0..=500_u32,
    ) {
        let risk = mev_risk(notional, Bps(bps), depth);
        prop_assert!(mev_risk(notional + more, Bps(bps), depth) >= risk);
        prop_assert!(mev_risk(notional, Bps(bps + more_bps), depth) >= risk);
        prop_assert!(mev_risk(notional, Bps(bps), depth + more) <= risk);
    }

    #[test]
    fn a_peg_holds_within_a_cent(far in 0..2_000_000_i128) {
        for micros in [around(990_000, far), around(1_010_000, far)].concat() {
            let severity = peg_flag("DAI", Usd { micros }).map(|flag| flag.severity);
            prop_assert_eq!(severity, ((micros - 1_000_000).abs() > 10_000).then_some(Severity::High));
        }
    }

    #[test]
    fn health_is_low_under_one_and_a_half_and_critical_under_1_1(far in 0..3_000_000_i128) {
        for micros in [around(1_100_000, far), around(1_500_000, far)].concat() {
            let expected = match micros {
                ..1_100_000 => Some(Severity::Critical),
                1_100_000..1_500_000 => Some(Severity::Medium),
                1_500_000.. => None,
            };
            prop_assert_eq!(health_flag(Usd { micros }).map(|flag| flag.severity), expected);
        }
    }

    #[test]
    fn a_high_flag_stops_all_but_an_exit_from_its_token(
        severities in vec(select(SEVERITIES), 0..4), flagged in 0..3_u8, sold in 0..3_u8,
    ) {
        let [token, exited] = [flagged, sold].map(|nth| (nth > 0).then(|| (1, Address::repeat_byte(nth))));
        let flags: Vec<_> = severities.iter().map(|&it| Flag { token, ..Flag::new(it, "code", "message") }).collect();
        let is_calm = severities.iter().all(|severity| matches!(severity, Severity::Low | Severity::Medium));
        assert_gate(check_flags(&flags, exited), Gate::HighSeverityFlag, (sold > 0 && sold == flagged) || is_calm);
    }
}

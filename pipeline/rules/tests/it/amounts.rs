//! Gates on amounts. Each expected value is a cross-multiplication, so nothing in it is rounded.

use alloy::primitives::Address;
use haltproof_primitives::{Amount, Bps, Usd};
use haltproof_rules::{
    Gate,
    edge::{Edge, check_positive, check_thick},
    fee,
    quote::check_drift,
    scope::{allowance_needs_review, check_allowance, check_funds, check_slippage},
    settlement::check_realised,
};
use proptest::prelude::*;

use crate::{around, assert_gate};

/// Half are multiples of 10,000, of which any number of basis points is exact.
pub(crate) fn units() -> impl Strategy<Value = u128> {
    prop_oneof![2..10_u128.pow(30), (1..10_u128.pow(26)).prop_map(|units| units * 10_000), 2..1_000_u128]
}

/// Outputs around a loss of `bps`, each with whether it has lost no more than that.
fn outputs(expected: u128, bps: u32, far: u128) -> [(Amount, bool); 4] {
    let least_times_whole = expected * u128::from(10_000 - bps);
    around(least_times_whole / 10_000, far).map(|output| (output.into(), output * 10_000 >= least_times_whole))
}

fn micros() -> impl Strategy<Value = i128> {
    0..1_000_000_000_i128
}

fn edge(upside: i128, costs: [i128; 4], buffer: i128) -> Edge {
    let usd = |micros| Usd { micros };
    Edge::of(Some(usd(upside)), costs.map(|cost| Some(usd(cost))), usd(buffer)).unwrap()
}

properties! {
    #[test]
    fn drift_is_held_to_both_limits(first in units(), slippage in 1..=500_u32, most in 0..=100_u32, far in units()) {
        for (latest, allowed) in outputs(first, slippage.min(most), far) {
            assert_gate(check_drift(first.into(), latest, Bps(slippage), Bps(most)), Gate::QuoteDrift, allowed);
        }
    }

    #[test]
    fn a_realised_miss_is_held_to_its_limit(expected in units(), most in 0..=500_u32, far in units()) {
        for (realised, allowed) in outputs(expected, most, far) {
            assert_gate(check_realised(expected.into(), realised, Bps(most)), Gate::RealizedMiss, allowed);
        }
    }

    #[test]
    fn slippage_runs_from_1_bp_to_the_policy_and_never_past_500(policy in 1..1_000_u32, far: u32) {
        for bps in [around(1, far), around(500, far), around(policy, far)].concat() {
            let allowed = bps != 0 && bps <= 500 && bps <= policy;
            assert_gate(check_slippage(Bps(bps), Bps(policy)), Gate::SlippageOutOfRange, allowed);
        }
    }

    #[test]
    fn an_allowance_is_held_to_a_multiple_of_the_need(need in units(), times in 1..=20_u32, far in units()) {
        let most = need * u128::from(times);
        for allowance in around(most, far) {
            let verdict = check_allowance(allowance.into(), need.into(), times);
            assert_gate(verdict, Gate::ExcessiveAllowance, allowance <= most);
        }
        assert_gate(check_allowance(Amount::MAX, need.into(), times), Gate::ExcessiveAllowance, false);
    }

    #[test]
    fn an_allowance_needs_review_above_six_fifths_of_the_need(need in units(), far in units()) {
        for allowance in around(need * 6 / 5, far) {
            prop_assert_eq!(allowance_needs_review(allowance.into(), need.into()), allowance * 5 > need * 6);
        }
    }

    #[test]
    fn a_wallet_may_spend_its_last_unit(need in units(), far in units()) {
        for balance in around(need, far) {
            let verdict = check_funds(Address::ZERO, balance.into(), need.into());
            assert_gate(verdict, Gate::InsufficientBalance, balance >= need);
        }
    }

    #[test]
    fn an_edge_must_beat_its_costs_and_twice_over_unless_accepted(
        costs in [micros(), micros(), micros(), micros()], buffer in micros(), far in micros(), accepted: bool,
    ) {
        let cost: i128 = costs.iter().sum();
        for upside in [around(cost + buffer, far), around(3 * cost + buffer, far)].concat() {
            let edge = edge(upside, costs, buffer);
            assert_gate(check_positive(&edge), Gate::NegativeEdge, upside > cost + buffer);
            assert_gate(check_thick(&edge, accepted), Gate::ThinEdge, accepted || upside >= 3 * cost + buffer);
        }
    }

    #[test]
    fn gas_is_heavy_above_a_fifth_of_the_upside(gas in 1..1_000_000_000_i128, far in micros()) {
        for upside in around(gas * 5, far) {
            prop_assert_eq!(edge(upside, [gas, 0, 0, 0], 0).is_gas_heavy(), gas * 5 > upside);
        }
    }

    #[test]
    fn an_edge_with_an_unknown_part_is_unknown(known: [bool; 5]) {
        let [upside, costs @ ..] = known.map(|known| known.then_some(Usd::dollars(1)));
        prop_assert_eq!(Edge::of(upside, costs, Usd::ZERO).is_some(), known == [true; 5]);
    }

    #[test]
    fn a_fee_tier_begins_exactly_at_its_volume(far in 0..2_000_000_000_000_i128) {
        for micros in [10_000, 100_000, 1_000_000].into_iter().flat_map(|dollars| around(dollars * 1_000_000, far)) {
            let bps = match micros / 1_000_000 {
                ..10_000 => 50,
                10_000..100_000 => 45,
                100_000..1_000_000 => 40,
                1_000_000.. => 30,
            };
            prop_assert_eq!(fee::rate(Usd { micros }), Bps(bps));
        }
    }
}

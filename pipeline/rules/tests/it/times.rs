//! Gates on time and on counts.

use std::time::Duration;

use alloy::primitives::{Address, B256};
use haltproof_primitives::Timestamp;
use haltproof_rules::{
    Gate,
    access::{Session, check_body_size, check_session},
    preparation::{check_nonce, check_simulation_live},
    provider::{check_circuit, check_governor, check_retry_after},
    quote::{check_freshness, check_second_quote},
    settlement::{check_final, check_retry},
};
use proptest::prelude::*;

use crate::{around, assert_gate};

fn moment() -> impl Strategy<Value = u64> {
    1_000_000..4_000_000_000_000_u64
}

fn span() -> impl Strategy<Value = u64> {
    1..200_000_u64
}

properties! {
    #[test]
    fn a_quote_is_fresh_up_to_its_limit(issued in moment(), limit in span(), far in span()) {
        for age in around(limit, far) {
            let verdict = check_freshness(Timestamp(issued), Timestamp(issued + age), Duration::from_millis(limit));
            assert_gate(verdict, Gate::StaleQuote, age <= limit);
        }
    }

    #[test]
    fn a_second_quote_counts_from_the_least_gap(first in moment(), least in span(), far in span()) {
        for gap in around(least, far) {
            let verdict = check_second_quote(Timestamp(first), Timestamp(first + gap), Duration::from_millis(least));
            assert_gate(verdict, Gate::QuoteDrift, gap >= least);
        }
    }

    #[test]
    fn a_simulation_and_a_session_last_through_their_final_moment(end in moment(), far in moment()) {
        let session = Session { owner: Address::ZERO, token_hash: B256::ZERO, expires_at: Timestamp(end) };
        for now in around(end, far) {
            assert_gate(check_simulation_live(Timestamp(end), Timestamp(now)), Gate::SimulationExpired, now <= end);
            let verdict = check_session(Some(session), Some(B256::ZERO), Address::ZERO, Timestamp(now));
            assert_gate(verdict, Gate::SessionInvalid, now <= end);
        }
    }

    #[test]
    fn a_provider_may_be_called_from_its_retry_time(retry_at in moment(), far in moment()) {
        for now in around(retry_at, far) {
            let verdict = check_retry_after(Timestamp(retry_at), Timestamp(now));
            assert_gate(verdict, Gate::ProviderRateLimited, now >= retry_at);
        }
    }

    #[test]
    fn three_failures_open_the_circuit_for_a_minute(failures in 0..6_u32, last in moment(), far in span()) {
        for since in around(60_000, far) {
            let verdict = check_circuit(failures, Timestamp(last), Timestamp(last + since));
            assert_gate(verdict, Gate::ProviderCircuitOpen, failures <= 2 || since >= 60_000);
        }
    }

    #[test]
    fn a_retry_waits_30_s_and_stops_after_three_failures(failures in 0..6_u32, far in span()) {
        for since in around(30_000, far) {
            let allowed = matches!((failures, since), (0, _) | (1 | 2, 30_000..));
            assert_gate(check_retry(failures, Duration::from_millis(since)), Gate::DustStorm, allowed);
        }
    }

    #[test]
    fn a_nonce_is_good_once_and_within_a_minute_either_way(
        now in moment(), far in span(), suffix in "(-[0-9a-fA-F]{1,16})?", used: bool,
    ) {
        for skew in around(60_000, far) {
            for made in [now - skew, now + skew] {
                let verdict = check_nonce(&format!("{made}{suffix}"), Timestamp(now), used);
                assert_gate(verdict, Gate::NonceInvalid, skew <= 60_000 && !used);
            }
        }
    }

    #[test]
    fn a_nonce_of_another_form_is_refused(now in moment(), stray in "[g-z .:_]") {
        let in_seconds = (now / 1000).to_string();
        for nonce in [format!("{stray}{now}"), format!("{now}{stray}"), format!("{now}-a{stray}"), in_seconds] {
            assert_gate(check_nonce(&nonce, Timestamp(now), false), Gate::NonceInvalid, false);
        }
    }

    #[test]
    fn the_governor_closes_at_its_budget_or_when_it_cannot_count(budget in 1..100_000_u64, far in 0..100_000_u64) {
        for calls in around(budget, far) {
            assert_gate(check_governor(Some(calls), budget), Gate::GovernorClosed, calls < budget);
        }
        assert_gate(check_governor(None, budget), Gate::GovernorClosed, false);
    }

    #[test]
    fn a_transaction_is_final_at_its_depth_and_never_before_it_is_mined(needed in 0..12_u64) {
        for depth in 0..=12 {
            assert_gate(check_final(depth, needed), Gate::NotFinal, depth > 0 && depth >= needed);
        }
    }

    #[test]
    fn a_body_may_fill_32_kb(far in 0..100_000_usize) {
        for bytes in around(32_768, far) {
            assert_gate(check_body_size(bytes), Gate::BodyTooLarge, bytes <= 32_768);
        }
    }
}

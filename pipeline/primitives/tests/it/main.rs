//! Money is exact. Expected values come from wider integers, by other formulas than the crate's.

use alloy::primitives::{U256, U512};
use haltproof_primitives::{Amount, Bps, Usd, amount::AmountError};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{from_str, json, to_value};

/// Of every magnitude alike, and often at the ends.
fn amount() -> impl Strategy<Value = Amount> {
    let spread = (any::<[u64; 4]>(), 0..256_usize).prop_map(|(limbs, shift)| Amount(U256::from_limbs(limbs) >> shift));
    prop_oneof![8 => spread, 1 => Just(Amount::ZERO), 1 => Just(Amount::MAX)]
}

fn times(amount: Amount, factor: u32) -> U512 {
    U512::from(amount.0) * U512::from(factor)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn an_amount_survives_decimal_text_and_json(amount in amount(), decimals: u8) {
        prop_assert_eq!(Amount::from_decimal(&amount.to_decimal(decimals), decimals), Ok(amount));
        let wire = to_value(amount)?;
        prop_assert_eq!(&wire, &json!(amount.0.to_string()));
        prop_assert_eq!(serde_json::from_value::<Amount>(wire)?, amount);
    }

    #[test]
    fn decimal_text_means_what_it_says(whole: u64, millionths in 0..1_000_000_u128, decimals in 6..=18_u8) {
        let units = (u128::from(whole) * 1_000_000 + millionths) * 10_u128.pow(u32::from(decimals) - 6);
        for text in [format!("{whole}.{millionths:06}"), format!("0_{whole}.{millionths:06}_000000000000000000")] {
            prop_assert_eq!(Amount::from_decimal(&text, decimals), Ok(Amount::from(units)));
        }
    }

    #[test]
    fn a_digit_too_many_is_refused_and_never_rounded(whole: u64, decimals in 0..40_u8, digit in 1..=9_u8) {
        let text = format!("{whole}.{}{digit}", "0".repeat(decimals.into()));
        prop_assert_eq!(Amount::from_decimal(&text, decimals), Err(AmountError::TooPrecise { text, decimals }));
    }

    #[test]
    fn an_amount_past_the_largest_is_refused(excess in 1_u64..) {
        let text = (U512::from(U256::MAX) + U512::from(excess)).to_string();
        prop_assert_eq!(text.parse::<Amount>(), Err(AmountError::TooLarge(text.clone())));
        prop_assert_eq!(Amount::from_decimal(&text, 0), Err(AmountError::TooLarge(text)));
    }

    #[test]
    fn a_stray_character_is_refused(before: u32, stray in "[-+,eEx ]|[^0-9._]", after: u32) {
        let text = format!("{before}{stray}{after}");
        prop_assert!(Amount::from_decimal(&text, 18).is_err() && text.parse::<Amount>().is_err());
        prop_assert!(text.parse::<Usd>().is_err());
    }

    #[test]
    fn a_share_rounds_down(amount in amount(), bps in 0..=10_000_u32) {
        for (part, exact) in [(amount.share(Bps(bps)), bps), (amount.less(Bps(bps)), 10_000 - bps)] {
            let (floor, exact) = (times(part, 10_000), times(amount, exact));
            prop_assert!(floor <= exact && exact < floor + U512::from(10_000));
        }
    }

    #[test]
    fn scaling_rounds_down_or_has_no_answer(amount in amount(), above in amount(), below in amount()) {
        let (product, step) = (U512::from(amount.0) * U512::from(above.0), U512::from(below.0));
        match amount.scale(above.0, below.0) {
            Some(scaled) => {
                let floor = U512::from(scaled.0) * step;
                prop_assert!(floor <= product && product - floor < step);
            }
            None => prop_assert!(product >= step << 256),
        }
    }

    #[test]
    fn shortfall_agrees_with_cross_multiplication(reference in amount(), limit in 0..=10_000_u32, far in amount()) {
        let edge = Amount((times(reference, 10_000 - limit) / U512::from(10_000)).to());
        let one = Amount::from(1);
        for actual in [edge.saturating_sub(one), edge, edge.saturating_add(one), far] {
            let is_past_limit = times(actual, 10_000) < times(reference, 10_000 - limit);
            prop_assert_eq!(actual.shortfall_from(reference) > Bps(limit), is_past_limit);
        }
    }

    #[test]
    fn basis_points_survive_percent(bps: u32) {
        prop_assert_eq!(Bps::from_percent(&Bps(bps).to_percent()), Ok(Bps(bps)));
        prop_assert_eq!(Bps::from_percent(&format!("{}.{:02}", bps / 100, bps % 100)), Ok(Bps(bps)));
        prop_assert_eq!(Amount::from_decimal(&Bps(bps).to_fraction(), 4), Ok(Amount::from(u128::from(bps))));
    }

    #[test]
    fn dollars_survive_json_as_text_or_as_a_number(micros in prop_oneof![-i128::MAX.., -2_000_000..2_000_000_i128]) {
        let usd = Usd { micros };
        prop_assert_eq!(from_str::<Usd>(&serde_json::to_string(&usd)?)?, usd);
        prop_assert_eq!(from_str::<Usd>(&usd.to_string())?, usd);
    }

    #[test]
    fn dollars_saturate_and_never_wrap(left: i128, right: i128) {
        let (a, b) = (Usd { micros: left }, Usd { micros: right });
        prop_assert_eq!((a + b >= a, a - b <= a), (right >= 0, right >= 0));
    }

    #[test]
    fn worth_is_price_times_tokens_rounded_down(price in 0..i64::MAX, units: u64, decimals in 0..=30_u8) {
        let micros = i128::from(price) * i128::from(units) / 10_i128.pow(decimals.into());
        let worth = Usd { micros: price.into() }.worth_of(Amount::from(u128::from(units)), decimals);
        prop_assert_eq!(worth, Some(Usd { micros }));
    }

    #[test]
    fn worth_past_counting_is_unknown_and_not_zero(price in 1_i128.., decimals in 0..=18_u8) {
        prop_assert_eq!(Usd { micros: price }.worth_of(Amount::MAX, decimals), None);
        prop_assert_eq!(Usd { micros: -price }.worth_of(Amount::from(1), decimals), None);
    }
}

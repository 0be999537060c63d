//! Decimals, ticks, lots and the minimum.

use haltproof_primitives::Bps;
use haltproof_venues::hyperliquid::{Asset, InvalidOrder};
use proptest::prelude::*;

use super::*;

fn asset(sz_decimals: u8) -> Asset {
    Asset { id: 1, name: "X".into(), sz_decimals, max_leverage: 5, only_isolated: false, is_delisted: false }
}

#[test]
fn decimals_are_exact() {
    assert_eq!((decimal("0.1") + decimal("0.2")).to_string(), "0.3");
    assert_eq!((decimal("-1.5") * decimal("26951.0")).to_string(), "-40426.5");
    assert_eq!(decimal("-1").checked_div(decimal("-3")), Some(decimal("0.333333333333333333")));
    assert_eq!((Decimal::ONE.checked_div(Decimal::ZERO), decimal("-1").sqrt()), (None, None));
    assert_eq!(decimal("2").sqrt(), Some(decimal("1.414213562373095048")));
    assert_eq!([decimal("-1.25").floor(1), decimal("-1.25").ceil(1)], [decimal("-1.3"), decimal("-1.2")]);
    assert_eq!(Decimal::from(decimal("-1.2345678").to_usd()), decimal("-1.234567"));
    for text in ["", "-", "1e3", "1,5", "NaN", "--1", "0.0000000000000000001", "999999999999999999999"] {
        assert!(text.parse::<Decimal>().is_err(), "{text}");
    }
}

#[test]
fn a_price_has_five_figures_and_a_limit_on_decimals() {
    for (sz_decimals, valid, invalid) in
        [(4, "2681.6", "2681.65"), (5, "123456", "12345.6"), (0, "0.001234", "0.0012345"), (1, "0.0946", "0.094605")]
    {
        assert_eq!(asset(sz_decimals).check_price(decimal(valid)), Ok(()));
        assert!(asset(sz_decimals).check_price(decimal(invalid)).is_err(), "{invalid}");
    }
}

#[test]
fn a_market_order_is_priced_inside_its_slippage() {
    let limit = |side| asset(1).limit_price(decimal("0.0901"), side, Bps(500));
    assert_eq!([Side::Buy, Side::Sell].map(limit), [Some(decimal("0.0946")), Some(decimal("0.0856"))]);
    assert_eq!(asset(1).round_price(decimal("0.000009"), Side::Buy), None);
    assert_eq!(["0.19", "0.09"].map(|size| asset(1).round_size(decimal(size))), [Some(decimal("0.1")), None]);
}

#[test]
fn only_closing_everything_is_exempt_from_the_minimum() {
    let check = |size, reduce_only, position| {
        asset(4).check(&Order { reduce_only, ..buy(size, "2000", TimeInForce::Ioc) }, decimal(position))
    };
    let too_small = Err(InvalidOrder::Minimum { value: decimal("9.8") });
    assert_eq!([check("0.005", false, "0"), check("0.0049", true, "-0.0049")], [Ok(()); 2]);
    assert_eq!([check("0.0049", false, "-0.0049"), check("0.0049", true, "-1")], [too_small; 2]);
    assert!(matches!(check("0.00501", false, "0"), Err(InvalidOrder::Lot { .. })));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn rounding_gives_the_nearest_valid_price_on_the_safe_side(
        digits in 1..10_000_000_000_i64,
        decimals in 0..12_u8,
        sz in 0..7_u8,
    ) {
        let (asset, price) = (asset(sz), Decimal::new(digits, decimals));
        let up = asset.round_price(price, Side::Sell).unwrap();
        let down = asset.round_price(price, Side::Buy).unwrap_or_default();
        prop_assert!(down <= price && price <= up && up - down <= Decimal::new(1, asset.price_decimals(price)));
        let text = up.to_string();
        let figures = text.trim_start_matches(['0', '.']).replace('.', "").len();
        let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        prop_assert!(places == 0 || figures <= 5 && places <= usize::from(6 - sz));
    }

    #[test]
    fn any_text_is_read_back_or_refused(text in "-?[0-9]{0,22}\\.?[0-9]{0,20}|\\PC{0,9}", sz: u8) {
        if let Ok(number) = text.parse::<Decimal>() {
            prop_assert_eq!(number.to_string().parse(), Ok(number));
            prop_assert!(number * number >= Decimal::ZERO);
            prop_assert!(asset(sz).round_price(number, Side::Buy).is_none_or(|rounded| rounded <= number));
        }
    }
}

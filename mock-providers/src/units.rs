//! The providers' units, read and written without floats.

use alloy::primitives::{U256, uint};

pub(crate) const BPS: U256 = uint!(10_000_U256);
pub(crate) const WAD: U256 = uint!(1_000_000_000_000_000_000_U256);

/// Dollars are counted in millionths, as USDC is.
pub(crate) const DOLLAR: U256 = uint!(1_000_000_U256);

/// A share from nothing to the whole, in 18 decimals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Share(U256);

impl Share {
    pub(crate) const WHOLE: Self = Self(WAD);

    /// More than the whole counts as the whole.
    pub(crate) fn bps(bps: u32) -> Self {
        Self(U256::from(bps).min(BPS) * WAD / BPS)
    }

    /// LI.FI's unit: `0.005` is 50 bps. Digits past the eighteenth, as a printed float has, are dropped.
    pub(crate) fn parse_fraction(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        if !is_digits(whole) || !is_digits(fraction) {
            return None;
        }
        parse_amount(&format!("{whole}{fraction:0<18.18}")).filter(|wad| *wad <= WAD).map(Self)
    }

    /// Relay's unit: `50` is 50 bps.
    pub(crate) fn parse_bps(text: &str) -> Option<Self> {
        parse_amount(text).filter(|bps| *bps <= BPS).map(|bps| Self::bps(bps.to()))
    }

    pub(crate) fn of(self, amount: U256) -> U256 {
        amount * self.0 / WAD
    }

    /// What is left of `amount` without this share, rounded down.
    pub(crate) fn off(self, amount: U256) -> U256 {
        amount * (WAD - self.0) / WAD
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self((self.0 + other.0).min(WAD))
    }

    pub(crate) fn as_fraction(self) -> String {
        decimal(self.0, 18)
    }

    pub(crate) fn as_percent(self) -> String {
        decimal(self.0, 16)
    }

    pub(crate) fn as_bps(self) -> String {
        decimal(self.0, 14)
    }
}

/// Base units in decimal digits. The bound of 128 bits keeps every product with a price or a reserve in range.
pub(crate) fn parse_amount(text: &str) -> Option<U256> {
    is_digits(text).then(|| text.parse::<u128>().ok().map(U256::from))?
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// One whole token in base units.
pub(crate) fn unit(decimals: u8) -> U256 {
    U256::from(10).pow(U256::from(decimals))
}

/// Base units as whole tokens, with no trailing zeros.
pub(crate) fn decimal(amount: U256, decimals: u8) -> String {
    let (whole, fraction) = amount.div_rem(unit(decimals));
    let text = format!("{whole}.{:0>1$}", fraction.to_string(), decimals.into());
    text.trim_end_matches('0').trim_end_matches('.').into()
}

pub(crate) fn dollars(micros: U256) -> String {
    decimal(micros, 6)
}

/// One of our own decimals as a JSON number, digit for digit.
pub(crate) fn number(decimal: &str) -> serde_json::Number {
    decimal.parse().expect("a decimal is a JSON number")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fraction_and_basis_points_mean_the_same_share() {
        assert_eq!(Share::parse_fraction("0.005"), Some(Share::bps(50)));
        assert_eq!(Share::parse_fraction("0.0050000000000000001"), Some(Share::bps(50)));
        assert_eq!(Share::parse_bps("50"), Some(Share::bps(50)));
        let share = Share::bps(50);
        assert_eq!([share.as_fraction(), share.as_percent(), share.as_bps()], ["0.005", "0.5", "50"]);
    }

    #[test]
    fn the_other_unit_and_anything_else_is_refused() {
        for text in ["50", "1.01", "-0.1", "", ".", "0.", "0,5", "5e-3", "0.0_5"] {
            assert_eq!(Share::parse_fraction(text), None, "{text}");
        }
        for text in ["0.005", "10001", "+5", "0x10", ""] {
            assert_eq!(Share::parse_bps(text), None, "{text}");
        }
    }

    #[test]
    fn decimals_keep_their_inner_and_leading_zeros() {
        let written = [0, 50, 100_000_000, 100_050_000].map(|micros| dollars(U256::from(micros)));
        assert_eq!(written, ["0", "0.00005", "100", "100.05"]);
    }
}

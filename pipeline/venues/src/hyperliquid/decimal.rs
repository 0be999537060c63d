//! Prices, sizes and rates, as exact decimals.

use std::{borrow::Cow, fmt, iter::Sum, ops, str::FromStr};

use alloy::primitives::U256;
use haltproof_primitives::{Amount, Bps, Usd, amount::AmountError};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use serde_with::SerializeDisplay;

const PLACES: u8 = 18;

/// A signed number with 18 decimals. It is written, and hashed, as a string with no trailing zeros.
///
/// Arithmetic saturates near 10^20, where no order is valid, and cuts toward zero past the last decimal.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay)]
pub struct Decimal(i128);

/// The worth of a one in that decimal place.
const fn unit(place: u8) -> i128 {
    10_i128.pow(PLACES.saturating_sub(place) as u32)
}

impl Decimal {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self::new(1, 0);

    /// `new(901, 4)` is 0.0901. Digits past the eighteenth decimal are cut.
    pub const fn new(digits: i64, decimals: u8) -> Self {
        let excess = 10_i128.saturating_pow(decimals.saturating_sub(PLACES) as u32);
        Self(digits as i128 * unit(decimals) / excess)
    }

    pub fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    pub fn is_positive(self) -> bool {
        self > Self::ZERO
    }

    pub fn abs(self) -> Self {
        self.max(-self)
    }

    /// `None` for a divisor of zero.
    pub fn checked_div(self, divisor: Self) -> Option<Self> {
        self.scale(Self::ONE, divisor)
    }

    /// Rounded down. `None` below zero.
    pub fn sqrt(self) -> Option<Self> {
        let square = U256::try_from(self.0).ok()? * U256::from(Self::ONE.0);
        Some(Self(square.root(2).saturating_to()))
    }

    /// The greatest number with that many decimals that is not above this one.
    pub fn floor(self, decimals: u8) -> Self {
        Self(self.0.saturating_sub(self.0.rem_euclid(unit(decimals))))
    }

    pub fn ceil(self, decimals: u8) -> Self {
        -(-self).floor(decimals)
    }

    /// How many decimals it takes to show that many significant figures.
    pub(super) fn decimals_for(self, figures: u8) -> u8 {
        (0..PLACES).find(|place| self.abs().0 / unit(*place) >= 10_i128.pow((figures - 1).into())).unwrap_or(PLACES)
    }

    /// Cut toward zero.
    pub fn to_usd(self) -> Usd {
        Usd { micros: self.0 / unit(6) }
    }

    fn scale(self, numerator: Self, denominator: Self) -> Option<Self> {
        let [size, up, down] = [self, numerator, denominator].map(|number| U256::from(number.0.unsigned_abs()));
        let result = Self(Amount(size).scale(up, down)?.0.saturating_to());
        Some(if (self.0 ^ numerator.0 ^ denominator.0) < 0 { -result } else { result })
    }
}

impl From<u32> for Decimal {
    fn from(whole: u32) -> Self {
        Self::new(whole.into(), 0)
    }
}

/// As a fraction: 50 bps is 0.005.
impl From<Bps> for Decimal {
    fn from(share: Bps) -> Self {
        Self::new(share.0.into(), 4)
    }
}

impl From<Usd> for Decimal {
    fn from(usd: Usd) -> Self {
        Self(usd.micros.saturating_mul(unit(6)))
    }
}

impl ops::Neg for Decimal {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl ops::Add for Decimal {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::Sub for Decimal {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::Mul for Decimal {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.scale(other, Self::ONE).expect("two 128-bit numbers multiply within 256 bits")
    }
}

impl Sum for Decimal {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, |sum, term| sum + term)
    }
}

impl FromStr for Decimal {
    type Err = AmountError;

    fn from_str(text: &str) -> Result<Self, AmountError> {
        let magnitude = Amount::from_decimal(text.strip_prefix('-').unwrap_or(text), PLACES)?.0;
        let magnitude = magnitude.try_into().map(Self).map_err(|_| AmountError::TooLarge(text.into()))?;
        Ok(if text.starts_with('-') { -magnitude } else { magnitude })
    }
}

/// From a string, or from the digits of a JSON number.
impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(de::Error::custom)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < 0 {
            f.write_str("-")?;
        }
        f.write_str(&Amount::from(self.0.unsigned_abs()).to_decimal(PLACES))
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl JsonSchema for Decimal {
    fn schema_name() -> Cow<'static, str> {
        "Decimal".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"], "description": "An exact decimal, such as \"0.0901\"" })
    }
}

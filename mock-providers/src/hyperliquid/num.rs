//! The exchange's one kind of number: prices, sizes, dollars and rates.

use std::{
    fmt,
    iter::Sum,
    ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign},
    str::FromStr,
};

use alloy::primitives::U256;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const PLACES: u32 = 12;
const UNIT: i128 = 10_i128.pow(PLACES);

/// A signed decimal with twelve places, written as a string.
///
/// Text has at most twelve digits on each side of the point, so that any price times any size fits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Num(i128);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a plain decimal number with at most 12 digits on each side of the point")]
pub struct NotANumber(String);

impl Num {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(UNIT);

    pub const fn whole(number: i64) -> Self {
        Self::scaled(number, 0)
    }

    /// `scaled(45, 5)` is 0.00045.
    pub(super) const fn scaled(digits: i64, places: u32) -> Self {
        Self(digits as i128 * 10_i128.pow(PLACES - places))
    }

    pub(super) const fn bps(bps: i64) -> Self {
        Self::scaled(bps, 4)
    }

    pub fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }

    pub fn is_positive(self) -> bool {
        self.0 > 0
    }

    /// Cut toward zero. `None` for a divisor of zero.
    pub fn over(self, divisor: Self) -> Option<Self> {
        (!divisor.is_zero()).then(|| Self::ratio(self.0, UNIT, divisor.0))
    }

    /// One of that many equal parts, cut toward zero.
    pub(super) fn part(self, parts: u32) -> Self {
        Self(self.0 / i128::from(parts.max(1)))
    }

    /// Positive for a buy, negative for a sale.
    pub(super) fn signed(self, is_buy: bool) -> Self {
        if is_buy { self } else { -self }
    }

    /// Cut toward zero.
    pub(super) fn cut(self, places: u32) -> Self {
        Self(self.0 - self.0 % Self::scaled(1, places).0)
    }

    /// Cut to what USDC can hold.
    pub(super) fn usdc(self) -> Self {
        self.cut(6)
    }

    /// To the nearest, and a half away from zero.
    pub(super) fn round(self, places: u32) -> Self {
        (self + Self::scaled(5, places + 1).signed(self.is_positive())).cut(places)
    }

    pub(super) fn floor_to(self, step: Self) -> Self {
        Self(self.0 - self.0.rem_euclid(step.0))
    }

    /// The worth of a one in that significant figure, counting from 1.
    pub(super) fn figure(self, nth: u32) -> Self {
        Self(10_i128.pow(self.0.unsigned_abs().checked_ilog10().unwrap_or(0).saturating_sub(nth - 1)))
    }

    pub(super) fn whole_part(self) -> u64 {
        u64::try_from(self.0.max(0) / UNIT).unwrap_or(u64::MAX)
    }

    /// As the exchange's answers write it: a whole number keeps one decimal.
    pub(super) fn shown(self) -> String {
        if self.0 % UNIT == 0 { format!("{self}.0") } else { self.to_string() }
    }

    fn ratio(a: i128, b: i128, divisor: i128) -> Self {
        let wide = |number: i128| U256::from(number.unsigned_abs());
        let size = Self((wide(a) * wide(b) / wide(divisor)).saturating_to());
        size.signed(a.signum() * b.signum() * divisor.signum() > 0)
    }
}

impl Add for Num {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Neg for Num {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Sub for Num {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// Cut toward zero.
impl Mul for Num {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::ratio(self.0, other.0, UNIT)
    }
}

impl AddAssign for Num {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Num {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Num {
    fn sum<I: Iterator<Item = Self>>(numbers: I) -> Self {
        numbers.fold(Self::ZERO, Add::add)
    }
}

impl FromStr for Num {
    type Err = NotANumber;

    fn from_str(text: &str) -> Result<Self, NotANumber> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        let fits = |digits: &str| (1..=12).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
        let units = format!("{whole}{fraction:0<12}").parse().ok().filter(|_| fits(whole) && fits(fraction));
        units.map(|units| Self(units).signed(unsigned == text)).ok_or_else(|| NotANumber(text.into()))
    }
}

/// The shortest form, which is the one that is hashed.
impl fmt::Display for Num {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, size) = (if self.0 < 0 { "-" } else { "" }, self.abs().0);
        let text = format!("{sign}{}.{:012}", size / UNIT, size % UNIT);
        f.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl fmt::Debug for Num {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Num {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Num {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

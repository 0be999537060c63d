//! Exact money. Nothing here rounds silently or touches a float.

use std::{borrow::Cow, fmt, str::FromStr};

use alloy::primitives::{U256, U512, ruint::UintTryFrom};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A quantity of a token in its base units. On the wire it is a string of decimal digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Amount(pub U256);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AmountError {
    #[error("{0:?} is not a plain decimal number")]
    NotDecimal(String),
    #[error("{0:?} is ambiguous: a comma may group thousands or mark decimals; use `_` to group and `.` for decimals")]
    Comma(String),
    #[error("{text:?} has more than {decimals} decimals, and amounts are never rounded")]
    TooPrecise { text: String, decimals: u8 },
    #[error("{0:?} is too large")]
    TooLarge(String),
}

impl Amount {
    pub const ZERO: Self = Self(U256::ZERO);
    pub const MAX: Self = Self(U256::MAX);

    /// Reads a number of whole tokens, such as `1_000.5`.
    pub fn from_decimal(text: &str, decimals: u8) -> Result<Self, AmountError> {
        if text.contains(',') {
            return Err(AmountError::Comma(text.into()));
        }
        let digits = text.replace('_', "");
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|b| b.is_ascii_digit()) {
            return Err(AmountError::NotDecimal(text.into()));
        }
        let (fraction, width) = (fraction.trim_end_matches('0'), usize::from(decimals));
        if fraction.len() > width {
            return Err(AmountError::TooPrecise { text: text.into(), decimals });
        }
        U256::from_str_radix(&format!("0{whole}{fraction:0<width$}"), 10)
            .map(Self)
            .map_err(|_| AmountError::TooLarge(text.into()))
    }

    /// The number of whole tokens, with no trailing zeros.
    pub fn to_decimal(self, decimals: u8) -> String {
        let width = usize::from(decimals);
        let digits = format!("{:0>1$}", self.0.to_string(), width + 1);
        let (whole, fraction) = digits.split_at(digits.len() - width);
        match fraction.trim_end_matches('0') {
            "" => whole.into(),
            fraction => format!("{whole}.{fraction}"),
        }
    }

    /// `self * numerator / denominator`, rounded down. `None` when there is no such amount.
    pub fn scale(self, numerator: U256, denominator: U256) -> Option<Self> {
        let product: U512 = self.0.widening_mul(numerator);
        U256::uint_try_from(product.checked_div(U512::from(denominator))?).ok().map(Self)
    }

    /// That share of the amount, rounded down.
    pub fn share(self, share: Bps) -> Self {
        self.scale(U256::from(share.0), U256::from(Bps::WHOLE.0)).unwrap_or(Self::MAX)
    }

    /// What is left after losing that share, rounded down.
    pub fn less(self, share: Bps) -> Self {
        self.share(Bps(Bps::WHOLE.0.saturating_sub(share.0)))
    }

    /// How far this falls short of `reference`, rounded up: it exceeds a limit exactly when the true ratio does.
    pub fn shortfall_from(self, reference: Self) -> Bps {
        let kept = self.min(reference).scale(U256::from(Bps::WHOLE.0), reference.0);
        kept.map_or(Bps(0), |kept| Bps(Bps::WHOLE.0 - kept.0.to::<u32>()))
    }

    pub fn saturating_add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }
}

impl From<u128> for Amount {
    fn from(units: u128) -> Self {
        Self(U256::from(units))
    }
}

impl std::iter::Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Self::saturating_add)
    }
}

impl FromStr for Amount {
    type Err = AmountError;

    fn from_str(text: &str) -> Result<Self, AmountError> {
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(AmountError::NotDecimal(text.into()));
        }
        U256::from_str_radix(text, 10).map(Self).map_err(|_| AmountError::TooLarge(text.into()))
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": "^[0-9]+$", "description": "Base units of a token" })
    }
}

/// Basis points: 10,000 is the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Bps(pub u32);

impl Bps {
    pub const WHOLE: Self = Self(10_000);

    /// 50 bps is `0.005`.
    pub fn to_fraction(self) -> String {
        Amount::from(u128::from(self.0)).to_decimal(4)
    }

    /// 50 bps is `0.5`.
    pub fn to_percent(self) -> String {
        Amount::from(u128::from(self.0)).to_decimal(2)
    }

    pub fn from_percent(text: &str) -> Result<Self, AmountError> {
        u32::try_from(Amount::from_decimal(text, 2)?.0).map(Self).map_err(|_| AmountError::TooLarge(text.into()))
    }
}

impl fmt::Display for Bps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bps", self.0)
    }
}

/// For `#[serde(with)]`: [`Bps`] as a JSON number in percent.
pub mod percent {
    use serde::{Deserializer, Serialize, Serializer, de, ser};

    use super::{Bps, decimal_text};

    pub fn serialize<S: Serializer>(share: &Bps, serializer: S) -> Result<S::Ok, S::Error> {
        share.to_percent().parse::<serde_json::Number>().map_err(ser::Error::custom)?.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bps, D::Error> {
        Bps::from_percent(&decimal_text(deserializer)?).map_err(de::Error::custom)
    }
}

/// The digits of a number as they were written, in quotes or not.
fn decimal_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        other => other.to_string(),
    })
}

pub type Usd = Fixed;

/// A signed number, exact to a millionth. Written as a decimal string, and read from that or from a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay)]
pub struct Fixed {
    pub micros: i128,
}

impl Fixed {
    pub const ZERO: Self = Self { micros: 0 };
    const DECIMALS: u8 = 6;

    pub const fn dollars(dollars: i128) -> Self {
        Self { micros: dollars * 1_000_000 }
    }

    /// The worth of `amount` when this is the price of one whole token. `None` when it is past counting.
    pub fn worth_of(self, amount: Amount, decimals: u8) -> Option<Self> {
        let unit = U256::from(10).checked_pow(U256::from(decimals))?;
        let micros = amount.scale(U256::try_from(self.micros).ok()?, unit)?;
        i128::try_from(micros.0).ok().map(|micros| Self { micros })
    }

    pub fn share(self, share: Bps) -> Self {
        Self { micros: self.micros.saturating_mul(share.0.into()) / i128::from(Bps::WHOLE.0) }
    }
}

impl std::ops::Add for Fixed {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { micros: self.micros.saturating_add(other.micros) }
    }
}

impl std::ops::Sub for Fixed {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { micros: self.micros.saturating_sub(other.micros) }
    }
}

impl FromStr for Fixed {
    type Err = AmountError;

    fn from_str(text: &str) -> Result<Self, AmountError> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let micros = Amount::from_decimal(digits, Self::DECIMALS)?;
        let micros = i128::try_from(micros.0).map_err(|_| AmountError::TooLarge(text.into()))?;
        Ok(Self { micros: sign * micros })
    }
}

impl<'de> Deserialize<'de> for Fixed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        decimal_text(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.micros < 0 { "-" } else { "" };
        write!(f, "{sign}{}", Amount::from(self.micros.unsigned_abs()).to_decimal(Self::DECIMALS))
    }
}

impl JsonSchema for Fixed {
    fn schema_name() -> Cow<'static, str> {
        "Fixed".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"], "description": "An exact decimal, such as \"12.50\"" })
    }
}

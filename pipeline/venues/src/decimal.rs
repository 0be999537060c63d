//! Decimal numbers as providers write them, read digit by digit so that no float comes near money.

use haltproof_primitives::{Amount, Bps, Usd};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// A JSON number, or a string that holds one. Anything else is kept too, and has no value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Decimal(String);

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Value::deserialize(deserializer)? {
            Value::Number(number) => Self(number.to_string()),
            Value::String(text) => Self(text),
            _ => Self::default(),
        })
    }
}

impl Decimal {
    /// Dollars, cut to a millionth.
    pub(crate) fn usd(&self) -> Option<Usd> {
        let (sign, digits) = self.0.strip_prefix('-').map_or((1, self.0.as_str()), |digits| (-1, digits));
        let (micros, _) = shifted(digits, 6)?;
        Some(Usd { micros: sign * i128::try_from(micros.0).ok()? })
    }

    /// Reads `0.005` as 50 bps.
    pub(crate) fn fraction(&self) -> Option<Bps> {
        self.bps_after(4)
    }

    pub(crate) fn bps(&self) -> Option<Bps> {
        self.bps_after(0)
    }

    /// Rounds up, so that a tolerance never reads as tighter than it is.
    fn bps_after(&self, places: i16) -> Option<Bps> {
        let (whole, cut) = shifted(&self.0, places)?;
        u32::try_from(whole.0).ok()?.checked_add(cut.into()).map(Bps)
    }
}

/// The whole part of `text` times ten to the `places`, and whether anything was cut off.
fn shifted(text: &str, places: i16) -> Option<(Amount, bool)> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let point = whole.len().saturating_add_signed(exponent.parse::<i16>().ok()?.checked_add(places)?.into());
    let (kept, cut) = digits.split_at(point.min(digits.len()));
    let amount = format!("0{kept}{}", "0".repeat(point - kept.len())).parse().ok()?;
    Some((amount, cut.bytes().any(|digit| digit != b'0')))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(json: &str) -> Decimal {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn dollars_are_read_exactly() {
        for (json, micros) in [
            ("2000", 2_000_000_000),
            ("0.9960630667", 996_063),
            ("\"-0.40145\"", -401_450),
            ("1.5e3", 1_500_000_000),
            ("25E-6", 25),
            ("1e-9", 0),
            ("9007199254740993.000001", 9_007_199_254_740_993_000_001),
        ] {
            assert_eq!(decimal(json).usd(), Some(Usd { micros }), "{json}");
        }
    }

    #[test]
    fn what_is_no_number_has_no_value() {
        for json in ["null", "true", "\"\"", "\".\"", "\"1,5\"", "\"NaN\"", "\"1e\"", "1e400", "1e99999", "\"é.é\""] {
            assert_eq!(decimal(json).usd(), None, "{json}");
        }
    }

    #[test]
    fn a_tolerance_rounds_up() {
        assert_eq!(decimal("0.005").fraction(), Some(Bps(50)));
        assert_eq!(decimal("0.05001").fraction(), Some(Bps(501)));
        assert_eq!(decimal("\"452\"").bps(), Some(Bps(452)));
        assert_eq!(decimal("-1").bps(), None);
    }
}

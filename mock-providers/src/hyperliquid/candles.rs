//! Price history: given bar by bar, or drawn so that the usual indicators read a chosen regime.

use alloy::primitives::keccak256;
use serde::{Deserialize, Serialize};

use super::{Num, market::Market};

/// How many bars are drawn. Thirty days of 4 h bars are 180.
const BARS: i64 = 500;
const TREND_BARS: i64 = 60;
const VOLATILE_BARS: i64 = 14;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Candles {
    /// Ends at the mid, wherever that moves.
    Generated { regime: Regime, seed: u64 },
    /// Oldest first. The last is the bar still open.
    Explicit(Vec<Candle>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Regime {
    /// EMA 8 is over EMA 34, MACD is over zero and its signal, and ADX is over 25.
    Uptrend,
    Downtrend,
    /// ADX is under 20.
    Range,
    /// ATR is more than twice its mean over 180 bars.
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Candle {
    pub open: Num,
    pub high: Num,
    pub low: Num,
    pub close: Num,
    pub volume: Num,
}

impl Candle {
    pub(super) fn is_possible(&self) -> bool {
        let within = |price| (self.low..=self.high).contains(&price);
        self.low.is_positive() && within(self.open) && within(self.close) && self.volume >= Num::ZERO
    }
}

impl Market {
    /// The bar that many before the open one. Every interval has the same bars.
    pub(super) fn candle(&self, age: u64) -> Option<Candle> {
        match &self.candles {
            Candles::Explicit(bars) => bars.iter().rev().nth(age.try_into().ok()?).copied(),
            &Candles::Generated { regime, seed } => {
                Some(self.draw(Path { regime, seed }, age.try_into().ok().filter(|age| *age < BARS)?))
            }
        }
    }

    fn draw(&self, path: Path, age: i64) -> Candle {
        let price = |bps| if bps == 0 { self.price } else { self.floor_price(self.price * Num::bps(10_000 + bps)) };
        let (open, close) = (price(path.close(age + 1)), price(path.close(age)));
        let [_, above, below, activity] = path.dice(age);
        // The long wick changes sides with each bar, so that highs and lows swing as the closes do.
        let wick =
            |die: i64, long: bool| self.price * Num::bps((die % 10 + if long { 30 } else { 2 }) * path.wildness(age));
        Candle {
            open,
            high: self.floor_price(open.max(close) + wick(above, age % 2 == 0)).max(open).max(close),
            low: self.floor_price(open.min(close) - wick(below, age % 2 == 1)),
            close,
            volume: self.lots(Num::whole(4_000_000 + activity * 8_000).over(self.price).unwrap_or_default()),
        }
    }
}

/// Closes in basis points from the mid, by age.
#[derive(Clone, Copy)]
struct Path {
    regime: Regime,
    seed: u64,
}

impl Path {
    fn close(self, age: i64) -> i64 {
        // A trend gathers speed, or MACD would settle on its signal line.
        let trend = (0..age.min(TREND_BARS)).map(|bar| 70 - bar).sum::<i64>();
        // Each close swings to the other side, so that noise alone never looks like a direction.
        let swing = if age == 0 { 0 } else { (15 + self.dice(age)[0] % 25) * (1 - age % 2 * 2) };
        match self.regime {
            Regime::Uptrend => swing - trend,
            Regime::Downtrend => swing + trend,
            Regime::Range | Regime::Volatile => swing * self.wildness(age),
        }
    }

    fn wildness(self, age: i64) -> i64 {
        if self.regime == Regime::Volatile && age < VOLATILE_BARS { 7 } else { 1 }
    }

    /// Each from 0 to 255.
    fn dice(self, age: i64) -> [i64; 4] {
        let hash = keccak256([self.seed.to_be_bytes(), age.to_be_bytes()].concat());
        [0, 1, 2, 3].map(|nth| hash[nth].into())
    }
}

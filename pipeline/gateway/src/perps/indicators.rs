//! The usual indicators, in exact decimals. Every average is seeded with the plain mean of its first period.

use haltproof_venues::hyperliquid::{Candle, Decimal};
use serde::Serialize;

use super::mean;

/// Fewer would leave the slowest average near its seed.
const CANDLES_MIN: usize = 60;
const WILDER_PERIOD: u32 = 14;
const BAND_PERIOD: usize = 20;
const HUNDRED: Decimal = Decimal::new(100, 0);

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Indicators {
    pub(crate) close: Decimal,
    pub(crate) ema8: Decimal,
    pub(crate) ema34: Decimal,
    rsi: Decimal,
    pub(crate) macd: Decimal,
    macd_signal: Decimal,
    pub(crate) macd_histogram: Decimal,
    pub(crate) adx: Decimal,
    pub(crate) atr: Decimal,
    /// Over all the candles.
    pub(crate) atr_mean: Decimal,
    bb_upper: Decimal,
    bb_middle: Decimal,
    bb_lower: Decimal,
    pub(crate) bb_width: Decimal,
    /// `None` where nothing traded.
    volume_ratio: Option<Decimal>,
    pub(crate) z_score: Decimal,
}

impl Indicators {
    /// At the last candle. `None` if there are too few.
    pub(crate) fn of(candles: &[Candle]) -> Option<Self> {
        let recent = candles.last_chunk::<CANDLES_MIN>()?.last_chunk::<BAND_PERIOD>()?;
        let (last, closes) = (recent.last()?, Vec::from_iter(candles.iter().map(|candle| candle.close)));
        let steps = |step: fn(&Candle, &Candle) -> Decimal| {
            wilder(&Vec::from_iter(candles.windows(2).map(|pair| step(&pair[0], &pair[1]))))
        };

        let gain = *steps(|was, is| (is.close - was.close).max(Decimal::ZERO)).last()?;
        let loss = *steps(|was, is| (was.close - is.close).max(Decimal::ZERO)).last()?;
        let atr = steps(|was, is| is.high.max(was.close) - is.low.min(was.close));
        let ups = steps(|was, is| lead(is.high - was.high, was.low - is.low));
        let downs = steps(|was, is| lead(was.low - is.low, is.high - was.high));
        let dx = ups.iter().zip(downs).map(|(&up, down)| ((up - down).abs() * HUNDRED).checked_div(up + down));

        let (fast, slow) = (ema(&closes, 12), ema(&closes, 26));
        let macd = Vec::from_iter(fast[fast.len() - slow.len()..].iter().zip(slow).map(|(&fast, slow)| fast - slow));
        let (macd, macd_signal) = (*macd.last()?, *ema(&macd, 9).last()?);

        let middle = mean(&recent.map(|candle| candle.close));
        let deviation = mean(&recent.map(|candle| (candle.close - middle) * (candle.close - middle))).sqrt()?;
        let band = deviation + deviation;
        Some(Self {
            close: last.close,
            ema8: *ema(&closes, 8).last()?,
            ema34: *ema(&closes, 34).last()?,
            rsi: (gain * HUNDRED).checked_div(gain + loss).unwrap_or(50.into()),
            macd,
            macd_signal,
            macd_histogram: macd - macd_signal,
            adx: *wilder(&Vec::from_iter(dx.map(Option::unwrap_or_default))).last()?,
            atr: *atr.last()?,
            atr_mean: mean(&atr),
            bb_upper: middle + band,
            bb_middle: middle,
            bb_lower: middle - band,
            bb_width: (band + band).checked_div(middle)?,
            volume_ratio: last.volume.checked_div(mean(&recent.map(|candle| candle.volume))),
            z_score: (last.close - middle).checked_div(deviation).unwrap_or_default(),
        })
    }
}

/// A move counts only if it is further than the one the other way.
fn lead(this: Decimal, other: Decimal) -> Decimal {
    if this > other { this.max(Decimal::ZERO) } else { Decimal::ZERO }
}

fn ema(values: &[Decimal], period: u32) -> Vec<Decimal> {
    smooth(values, period, Decimal::from(2).checked_div((period + 1).into()))
}

fn wilder(values: &[Decimal]) -> Vec<Decimal> {
    smooth(values, WILDER_PERIOD, Decimal::ONE.checked_div(WILDER_PERIOD.into()))
}

fn smooth(values: &[Decimal], period: u32, weight: Option<Decimal>) -> Vec<Decimal> {
    let Some(((seed, rest), weight)) = values.split_at_checked(period as usize).zip(weight) else { return Vec::new() };
    let mut rest = rest.iter();
    std::iter::successors(Some(mean(seed)), |&last| Some(last + (*rest.next()? - last) * weight)).collect()
}

#[cfg(test)]
mod tests {
    use haltproof_primitives::Timestamp;

    use super::*;

    /// A random walk in cents.
    fn candles(count: usize) -> Vec<Candle> {
        let (mut state, mut close) = (1_i64, 200_000);
        let mut roll = |sides: i64| {
            state = state * 48_271 % 2_147_483_647;
            state % sides
        };
        let candle = |_| {
            let open = close;
            close += roll(4001) - 1900;
            let prices = [open, open.max(close) + roll(1000), open.min(close) - roll(1000), close];
            let [open, high, low, close] = prices.map(|cents| Decimal::new(cents, 2));
            Candle { opens_at: Timestamp(0), open, high, low, close, volume: Decimal::ONE }
        };
        (0..count).map(candle).collect()
    }

    #[test]
    fn they_agree_with_an_independent_library() {
        // From Python's TA-Lib 0.8.3, on the same candles.
        let theirs = [
            "2098.842660",
            "2090.644710",
            "57.274261",
            "4.916261",
            "3.567442",
            "19.897896",
            "12.311194",
            "2118.921872",
            "2063.070128",
        ];
        let it = Indicators::of(&candles(300)).unwrap();
        let ours = [it.ema8, it.ema34, it.rsi, it.macd, it.macd_signal, it.atr, it.adx, it.bb_upper, it.bb_lower];
        for (ours, theirs) in ours.into_iter().zip::<[&str; 9]>(theirs) {
            assert!((ours - theirs.parse().unwrap()).abs() < Decimal::new(1, 5), "{ours} is not {theirs}");
        }
    }

    #[test]
    fn a_short_history_gives_none() {
        assert_eq!([0, 59, 60].map(|count| Indicators::of(&candles(count)).is_some()), [false, false, true]);
    }
}

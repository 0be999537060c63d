//! Generated candles, read with the textbook indicators.

use haltproof_fixtures::PERPS;
use haltproof_mocks::hyperliquid::{Candle, Candles, Regime};

use super::*;

fn candles(desk: &Desk, coin: &str, bars: u64) -> Vec<Candle> {
    let request = json!({ "coin": coin, "interval": "4h", "startTime": START - (bars - 1) * 14_400_000 });
    let read = |row: &Value| {
        let [open, high, low, close, volume] = ["o", "h", "l", "c", "v"].map(|key| num(row[key].as_str().unwrap()));
        Candle { open, high, low, close, volume }
    };
    desk.info("candleSnapshot", json!({ "req": request })).as_array().unwrap().iter().map(read).collect()
}

/// Each value moves the mean by `weight / of` of the way to itself.
fn smooth(values: impl IntoIterator<Item = Num>, weight: i64, of: i64) -> Vec<Num> {
    let step = |mean: &mut Option<Num>, value: Num| {
        *mean =
            mean.map_or(Some(value), |mean| Some(mean + ((value - mean) * Num::whole(weight)).over(Num::whole(of))?));
        *mean
    };
    values.into_iter().scan(None, step).collect()
}

fn last(values: &[Num]) -> Num {
    *values.last().unwrap()
}

/// EMA 8 over EMA 34, MACD over zero, and MACD over its signal.
fn bullish(bars: &[Candle]) -> [bool; 3] {
    let ema = |period: i64| smooth(bars.iter().map(|bar| bar.close), 2, period + 1);
    let macd: Vec<_> = ema(12).into_iter().zip(ema(26)).map(|(fast, slow)| fast - slow).collect();
    [last(&ema(8)) > last(&ema(34)), last(&macd).is_positive(), last(&macd) > last(&smooth(macd, 2, 10))]
}

fn adx(bars: &[Candle]) -> Num {
    let moves = || bars.windows(2).map(|pair| (pair[1].high - pair[0].high, pair[0].low - pair[1].low));
    let leading = |this: Num, other: Num| if this > other { this.max(Num::ZERO) } else { Num::ZERO };
    let up = smooth(moves().map(|(up, down)| leading(up, down)), 1, 14);
    let down = smooth(moves().map(|(up, down)| leading(down, up)), 1, 14);
    let index = up.into_iter().zip(down).filter_map(|(up, down)| (up - down).abs().over(up + down));
    last(&smooth(index, 1, 14)) * Num::whole(100)
}

/// Each bar opens where the last one closed, so its true range is its own.
fn is_volatile(bars: &[Candle]) -> bool {
    let atr = smooth(bars.iter().map(|bar| bar.high - bar.low), 1, 14);
    last(&atr) * Num::whole(90) > atr.iter().rev().take(180).copied().sum()
}

#[test]
fn generated_candles_read_as_their_regime_and_end_at_the_mid() {
    let desk = Desk::open();
    for (seed, perp) in (0..18).zip(PERPS.iter().cycle()) {
        for regime in [Regime::Uptrend, Regime::Downtrend, Regime::Range, Regime::Volatile] {
            desk.exchange.script(perp.coin, Change::Candles(Candles::Generated { regime, seed })).unwrap();
            let bars = candles(&desk, perp.coin, 200);
            assert_eq!((bars.len(), bars[199].close), (200, num(perp.price)));
            let reads_so = match regime {
                Regime::Uptrend => bullish(&bars) == [true; 3] && adx(&bars) > Num::whole(25),
                Regime::Downtrend => bullish(&bars) == [false; 3] && adx(&bars) > Num::whole(25),
                Regime::Range => adx(&bars) < Num::whole(20),
                Regime::Volatile => true,
            };
            assert!(reads_so && is_volatile(&bars) == (regime == Regime::Volatile), "{regime:?} {seed} {}", perp.coin);
        }
    }
}

#[test]
fn explicit_candles_are_served_as_given() {
    let desk = Desk::open();
    let flat = |price| Candle { open: price, high: price, low: price, close: price, volume: Num::ONE };
    let bars = vec![flat(num("1990")), flat(num("2000"))];
    desk.exchange.script("ETH", Change::Candles(Candles::Explicit(bars.clone()))).unwrap();
    assert_eq!(candles(&desk, "ETH", 200), bars);
    let upside_down = Candle { high: Num::ONE, ..bars[0] };
    assert!(desk.exchange.script("ETH", Change::Candles(Candles::Explicit(vec![upside_down]))).is_err());
}

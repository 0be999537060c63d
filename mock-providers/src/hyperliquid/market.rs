//! One coin: its prices, its rules and its book.

use std::collections::{BTreeMap, BTreeSet};

use haltproof_fixtures::Perp;
use haltproof_primitives::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Candles, Kind, Num, OtherVenue, Regime, Terms};

/// The hourly funding rate when there is no premium.
pub(super) const NEUTRAL_FUNDING: Num = Num::scaled(125, 7);

/// What the market maker quotes on each side of the mid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Depth {
    /// Zero empties the book.
    pub levels: u8,
    /// From the mid to the first level, and between levels. Never less than a tick.
    pub step_bps: u16,
    pub level: LevelSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LevelSize {
    Coins(Num),
    Usd(Num),
}

impl Default for Depth {
    fn default() -> Self {
        Self { levels: 20, step_bps: 1, level: LevelSize::Usd(Num::whole(500_000)) }
    }
}

/// One side of a book. A key is a rank: the price of an ask, or minus that of a bid, so that the best sorts first.
#[derive(Default)]
pub(super) struct Side {
    /// The sizes that the market maker has left.
    pub(super) quotes: BTreeMap<Num, Num>,
    /// Traders' orders. Oids rise with time, which gives time priority.
    pub(super) resting: BTreeSet<(Num, u64)>,
}

pub(super) fn rank(price: Num, is_buy: bool) -> Num {
    price.signed(!is_buy)
}

impl Side {
    /// The best price, and the trader's order there if there is one: it goes before the market maker.
    pub(super) fn best(&self) -> Option<(Num, Option<u64>)> {
        let trader = self.resting.first().map(|&(rank, oid)| (rank, Some(oid)));
        let maker = self.quotes.keys().next().map(|&rank| (rank, None));
        trader.into_iter().chain(maker).min_by_key(|&(rank, _)| rank).map(|(rank, oid)| (rank.abs(), oid))
    }

    /// The price and size of the market maker's best quote.
    pub(super) fn best_quote(&self) -> Option<(Num, Num)> {
        self.quotes.first_key_value().map(|(rank, size)| (rank.abs(), *size))
    }

    /// Takes up to that size from the market maker's best quote, and tells how much there was.
    pub(super) fn take_quote(&mut self, wanted: Num) -> Num {
        let Some((rank, size)) = self.quotes.pop_first() else { return Num::ZERO };
        if size > wanted {
            self.quotes.insert(rank, size - wanted);
        }
        size.min(wanted)
    }
}

pub(super) struct Market {
    pub(super) perp: Perp,
    /// Both the mid and the mark.
    pub(super) price: Num,
    /// Follows the price unless scripted.
    pub(super) oracle: Option<Num>,
    pub(super) depth: Depth,
    pub(super) candles: Candles,
    /// Each hourly rate, by when it was set. The first also holds for all earlier hours.
    pub(super) funding: BTreeMap<Timestamp, Num>,
    pub(super) predictions: BTreeMap<OtherVenue, Option<Num>>,
    /// Asks, then bids.
    sides: [Side; 2],
    /// Trigger orders that wait for a fall, then those that wait for a rise. The next to fire sorts first.
    triggers: [BTreeSet<(Num, u64)>; 2],
}

impl Market {
    pub(super) fn open(perp: Perp, now: Timestamp) -> Self {
        let mut market = Self {
            perp,
            price: perp.price.parse().expect("the fixtures hold plain prices"),
            oracle: None,
            depth: if perp.delisted { Depth { levels: 0, ..Depth::default() } } else { Depth::default() },
            candles: Candles::Generated { regime: Regime::Range, seed: 0 },
            funding: [(now, NEUTRAL_FUNDING)].into(),
            predictions: OtherVenue::ALL.map(|venue| (venue, Some(Num::bps(1)))).into(),
            sides: Default::default(),
            triggers: Default::default(),
        };
        market.quote();
        market
    }

    pub(super) fn side(&self, is_buy: bool) -> &Side {
        &self.sides[usize::from(is_buy)]
    }

    pub(super) fn side_mut(&mut self, is_buy: bool) -> &mut Side {
        &mut self.sides[usize::from(is_buy)]
    }

    pub(super) fn best_price(&self, is_buy: bool) -> Option<Num> {
        self.side(is_buy).best().map(|(price, _)| price)
    }

    pub(super) fn oracle_price(&self) -> Num {
        self.oracle.unwrap_or(self.price)
    }

    /// The rate of a payment at that time: the last one set before it.
    pub(super) fn funding_at(&self, time: Timestamp) -> Num {
        let set = self.funding.range(..time).next_back().or(self.funding.first_key_value());
        set.map_or(NEUTRAL_FUNDING, |(_, rate)| *rate)
    }

    /// The share of a position's value that its account must keep.
    pub(super) fn maintenance_rate(&self) -> Num {
        Num::ONE.part(2 * self.perp.max_leverage)
    }

    /// Five significant figures and six decimals less those of a size, but any whole number.
    pub(super) fn tick(&self, price: Num) -> Num {
        price.figure(5).max(Num::scaled(1, 6 - u32::from(self.perp.size_decimals))).min(Num::ONE)
    }

    pub(super) fn floor_price(&self, price: Num) -> Num {
        price.floor_to(self.tick(price))
    }

    pub(super) fn is_price(&self, price: Num) -> bool {
        price.is_positive() && self.floor_price(price) == price
    }

    pub(super) fn lots(&self, size: Num) -> Num {
        size.cut(self.perp.size_decimals.into())
    }

    /// Replaces the market maker's quotes. What traders take from them stays gone until the next call.
    pub(super) fn quote(&mut self) {
        let step = (self.price * Num::bps(self.depth.step_bps.into())).max(self.tick(self.price));
        for is_buy in [false, true] {
            let level = |nth: u8| {
                let exact = self.price - (step * Num::whole(nth.into())).signed(is_buy);
                let price = exact.signed(is_buy).floor_to(self.tick(exact)).signed(is_buy);
                let size = self.lots(match self.depth.level {
                    LevelSize::Coins(size) => size,
                    LevelSize::Usd(usd) => usd.over(price)?,
                });
                (price.is_positive() && size.is_positive()).then_some((rank(price, is_buy), size))
            };
            self.side_mut(is_buy).quotes = (1..=self.depth.levels).filter_map(level).collect();
        }
    }

    /// Starts or stops watching the price for a trigger order. Other orders need no watching.
    pub(super) fn watch(&mut self, oid: u64, terms: &Terms, watch: bool) {
        let Kind::Trigger { trigger_px, .. } = terms.kind else { return };
        let on_rise = terms.fires_on_rise();
        let (waiting, key) = (&mut self.triggers[usize::from(on_rise)], (trigger_px.signed(on_rise), oid));
        if watch {
            waiting.insert(key);
        } else {
            waiting.remove(&key);
        }
    }

    /// A trigger order whose price has been reached.
    pub(super) fn due_trigger(&self) -> Option<u64> {
        [false, true].into_iter().find_map(|on_rise| {
            let &(trigger, oid) = self.triggers[usize::from(on_rise)].first()?;
            (trigger <= self.price.signed(on_rise)).then_some(oid)
        })
    }
}

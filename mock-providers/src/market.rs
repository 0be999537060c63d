//! Moving the market under a trade.

use std::collections::BTreeMap;

use alloy::primitives::{Address, U256};
use haltproof_fixtures::{Account, Token};
use haltproof_primitives::{Amount, ChainId};

use crate::{
    Error, Providers,
    case::{Action, Case},
    pricing::{Asset, Book, Curve, Hop, Pair},
    units::{BPS, DOLLAR, unit},
};

/// A trade. The zero address is a chain's own coin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    pub from_chain: ChainId,
    pub to_chain: ChainId,
    pub sell: Address,
    pub buy: Address,
    pub amount: Amount,
}

#[derive(Default)]
pub(crate) struct Memory {
    /// What the latest quote request for each pair left to trade after its fees.
    asked: Vec<(Pair, U256)>,
    /// USDC is the unit of every pool, so its own price lives only in the price feed.
    usdc_prices: BTreeMap<ChainId, U256>,
}

impl Memory {
    pub(crate) fn remember(&mut self, pair: Pair, net: U256) {
        self.asked.retain(|(earlier, _)| *earlier != pair);
        self.asked.push((pair, net));
    }

    pub(crate) fn usdc_price(&self, chain: ChainId) -> U256 {
        self.usdc_prices.get(&chain).copied().unwrap_or(DOLLAR)
    }
}

/// Rewrites one pool balance, so that the route's output becomes exactly `ceil(last * (10000 + bps) / 10000)`.
///
/// `last` is what the latest quote request for that pair would be answered now, fees included; before any request, it
/// is what the pools pay for `route.amount`. Rounding up puts a move of -50 just inside a limit of 50 bps.
pub async fn move_price(providers: &Providers, route: Route, bps: i32) -> Result<(), Error> {
    let case = providers.case();
    let LastHop { hop, curve, input } = LastHop::of(&case, route).await?;
    let output = moved(curve.output(input), bps.into())?;
    let reserve = curve.reserve_paying(input, output).filter(|reserve| !reserve.is_zero());
    let reserve = reserve.ok_or(Error::ImpossibleMove(bps.into()))?;
    Ok(case.chain(hop.chain)?.set_balance(hop.tokens().1.address, hop.pool.address, reserve).await?)
}

/// The first half of a sandwich.
#[must_use = "the pool stays pushed until the sandwich is closed"]
#[derive(Debug)]
pub struct Sandwich {
    /// What the attacker holds, and how it sells that back.
    bought: U256,
    back: Pair,
}

/// Trades ahead of the route as [`Account::Attacker`], lowering its output by as close to `bps` as never exceeds them.
pub async fn sandwich(providers: &Providers, route: Route, bps: u32) -> Result<Sandwich, Error> {
    let case = providers.case();
    let LastHop { hop, curve, input } = LastHop::of(&case, route).await?;
    let least = moved(curve.output(input), -i64::from(bps))?;

    // The output falls as the attack grows, so the largest attack that leaves `least` is found bit by bit.
    let size = (0..curve.reserve_in.bit_len() + 2).rev().fold(U256::ZERO, |size, bit| {
        let larger = size | U256::ONE << bit;
        if curve.after(larger).output(input) >= least { larger } else { size }
    });
    let asset = |token: &Token| Asset::find(hop.chain, token.address);
    let (sell, buy) = (asset(hop.tokens().0)?, asset(hop.tokens().1)?);
    attack(&case, Pair { sell, buy }, size).await?;
    Ok(Sandwich { bought: curve.output(size), back: Pair { sell: buy, buy: sell } })
}

impl Sandwich {
    /// Sells back what the first half bought.
    pub async fn close(self, providers: &Providers) -> Result<(), Error> {
        attack(&providers.case(), self.back, self.bought).await
    }
}

/// Sets a stablecoin's price to one dollar moved by `bps`: -300 is 97 cents. For USDC only the price feed changes.
pub async fn depeg(providers: &Providers, chain: ChainId, token: Address, bps: i32) -> Result<(), Error> {
    let (case, asset) = (providers.case(), Asset::find(chain, token)?);
    if !asset.token.is_stable() {
        return Err(Error::NotStable(asset.token.symbol));
    }
    let price = moved(DOLLAR, bps.into())?;
    let Some(pool) = asset.pool() else {
        case.market.lock().usdc_prices.insert(chain, price);
        return Ok(());
    };
    let held = Book::new(&case).reserves(chain, pool).await?.token;
    let worth = (held * price).div_ceil(unit(asset.token.decimals));
    Ok(case.chain(chain)?.set_balance(pool.usdc.address, pool.address, worth).await?)
}

/// The hop that decides a route's output, and what reaches it.
struct LastHop {
    hop: Hop,
    curve: Curve,
    input: U256,
}

impl LastHop {
    async fn of(case: &Case, route: Route) -> Result<Self, Error> {
        let pair =
            Pair { sell: Asset::find(route.from_chain, route.sell)?, buy: Asset::find(route.to_chain, route.buy)? };
        let asked = case.market.lock().asked.iter().find(|(asked, _)| *asked == pair).map(|(_, net)| *net);
        let (mut book, mut input, mut last) = (Book::new(case), asked.unwrap_or(route.amount.0), None);
        for hop in pair.hops() {
            let curve = book.curve(hop).await?;
            last = Some(Self { hop, curve, input });
            input = curve.output(input);
        }
        last.ok_or(Error::NoPool { sell: pair.sell.token.symbol, buy: pair.buy.token.symbol })
    }
}

/// `amount` changed by `bps`, rounded up.
fn moved(amount: U256, bps: i64) -> Result<U256, Error> {
    let kept = u64::try_from(10_000 + bps).ok().filter(|kept| *kept > 0).ok_or(Error::ImpossibleMove(bps))?;
    Ok((amount * U256::from(kept)).div_ceil(BPS))
}

async fn attack(case: &Case, pair: Pair, amount: U256) -> Result<(), Error> {
    let swap = pair.swap(amount, U256::ZERO, Account::Attacker.address());
    for action in [Action::approve(pair.sell.address(), swap.to, amount), swap] {
        case.perform(pair.sell.chain.id, Account::Attacker, action).await?;
    }
    Ok(())
}

//! What the pools would pay, in the mocks' own arithmetic.

use std::collections::BTreeMap;

use alloy::primitives::{Address, U256, uint};
use haltproof_contracts::pool;
use haltproof_fixtures::{Behaviour, Chain, Pool, Token};
use haltproof_primitives::ChainId;

use crate::{
    Error,
    case::{Action, Case},
    units::{DOLLAR, unit},
};

/// A pool trades 997 thousandths of its input.
const TRADED: U256 = uint!(997_U256);
const THOUSAND: U256 = uint!(1000_U256);

/// A token on a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Asset {
    pub(crate) chain: &'static Chain,
    pub(crate) token: &'static Token,
}

impl Asset {
    pub(crate) fn find(chain: ChainId, token: Address) -> Result<Self, Error> {
        let spec = haltproof_fixtures::chain(chain).ok_or(Error::UnknownChain(chain))?;
        Ok(Self { chain: spec, token: spec.token(token).ok_or(Error::UnknownToken { chain, token })? })
    }

    /// The asset, if the providers' token lists have it.
    pub(crate) fn listed(chain: &'static Chain, token: Option<&'static Token>) -> Option<Self> {
        token.filter(|token| token.behaviour != Behaviour::Undocumented).map(|token| Self { chain, token })
    }

    pub(crate) fn coin(chain: &'static Chain) -> Self {
        Self { chain, token: chain.native() }
    }

    pub(crate) fn usdc(chain: &'static Chain) -> Self {
        Self { chain, token: chain.usdc() }
    }

    pub(crate) fn address(self) -> Address {
        self.token.address
    }

    pub(crate) fn pool(self) -> Option<Pool> {
        self.chain.pool(self.token)
    }

    /// The `value` of a call that spends `amount` of it.
    pub(crate) fn value(self, amount: U256) -> U256 {
        if self.token.is_native() { amount } else { U256::ZERO }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pair {
    pub(crate) sell: Asset,
    pub(crate) buy: Asset,
}

impl Pair {
    pub(crate) fn is_bridge(self) -> bool {
        self.sell.chain.id != self.buy.chain.id
    }

    /// Into USDC and out of it. A coin, its wrapped form and the same on another chain trade one for one.
    pub(crate) fn hops(self) -> impl Iterator<Item = Hop> {
        let hop = |asset: Asset, sells_token| Some(Hop { chain: asset.chain.id, pool: asset.pool()?, sells_token });
        let hops = [hop(self.sell, true), hop(self.buy, false)];
        let same = matches!(hops, [Some(first), Some(second)] if first.pool.token.symbol == second.pool.token.symbol);
        hops.into_iter().flatten().filter(move |_| !same)
    }

    /// The one call that makes a trade within a chain.
    pub(crate) fn swap(self, amount: U256, floor: U256, recipient: Address) -> Action {
        let mut pools = self.hops().map(|hop| hop.pool.address);
        // With no hop the trade only wraps or unwraps, which the wrapped coin's pool does too.
        let first = pools.next().or_else(|| Some(self.sell.pool()?.address)).unwrap_or_default();
        let swap = pool::swapCall {
            tokenIn: self.sell.address(),
            amountIn: amount,
            tokenOut: self.buy.address(),
            minAmountOut: floor,
            recipient,
            next: pools.next().unwrap_or_default(),
        };
        Action::call(first, &swap).with_value(self.sell.value(amount))
    }
}

/// One direction through one pool.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hop {
    pub(crate) chain: ChainId,
    pub(crate) pool: Pool,
    sells_token: bool,
}

impl Hop {
    /// What goes in and what comes out.
    pub(crate) fn tokens(self) -> (&'static Token, &'static Token) {
        self.oriented(self.pool.token, self.pool.usdc)
    }

    fn oriented<T>(self, token: T, usdc: T) -> (T, T) {
        if self.sells_token { (token, usdc) } else { (usdc, token) }
    }
}

/// A pool's reserves as one hop meets them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Curve {
    pub(crate) reserve_in: U256,
    pub(crate) reserve_out: U256,
}

impl Curve {
    pub(crate) fn output(self, input: U256) -> U256 {
        input * TRADED * self.reserve_out / self.denominator(input)
    }

    /// The least `reserve_out` at which `input` buys `output`. A unit of reserve adds less than a unit of output, so
    /// no output is skipped and the result is exact. `None` when there is no input.
    pub(crate) fn reserve_paying(self, input: U256, output: U256) -> Option<U256> {
        (!input.is_zero()).then(|| (output * self.denominator(input)).div_ceil(input * TRADED))
    }

    /// The curve once somebody has sold `input` into it.
    pub(crate) fn after(self, input: U256) -> Self {
        Self { reserve_in: self.reserve_in + input, reserve_out: self.reserve_out - self.output(input) }
    }

    fn denominator(self, input: U256) -> U256 {
        self.reserve_in * THOUSAND + input * TRADED
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Reserves {
    pub(crate) token: U256,
    pub(crate) usdc: U256,
}

/// An asset with the price of one whole token, in millionths of a dollar.
#[derive(Clone, Copy)]
pub(crate) struct Priced {
    pub(crate) asset: Asset,
    pub(crate) price: U256,
}

impl Priced {
    pub(crate) fn worth(self, amount: U256) -> U256 {
        amount * self.price / unit(self.asset.token.decimals)
    }
}

/// The pools as one request sees them: each is read at most once.
pub(crate) struct Book<'a> {
    case: &'a Case,
    read: BTreeMap<(ChainId, Address), Reserves>,
}

impl<'a> Book<'a> {
    pub(crate) fn new(case: &'a Case) -> Self {
        Self { case, read: BTreeMap::new() }
    }

    /// A chain that the case has not started has its opening reserves.
    pub(crate) async fn reserves(&mut self, chain: ChainId, pool: Pool) -> Result<Reserves, Error> {
        if !self.case.setting.chains.contains_key(&chain) {
            return Ok(Reserves { token: pool.token.pool_reserve(), usdc: pool.usdc.pool_reserve() });
        }
        if let Some(reserves) = self.read.get(&(chain, pool.address)) {
            return Ok(*reserves);
        }
        let read = self.case.read(chain, pool.address, pool::reservesCall).await?;
        let reserves = Reserves { token: read.tokenReserve, usdc: read.usdcReserve };
        if reserves.token.is_zero() || reserves.usdc.is_zero() {
            return Err(Error::EmptyPool(pool.token.symbol));
        }
        self.read.insert((chain, pool.address), reserves);
        Ok(reserves)
    }

    pub(crate) async fn curve(&mut self, hop: Hop) -> Result<Curve, Error> {
        let Reserves { token, usdc } = self.reserves(hop.chain, hop.pool).await?;
        let (reserve_in, reserve_out) = hop.oriented(token, usdc);
        Ok(Curve { reserve_in, reserve_out })
    }

    /// Ignores a token's tax, as aggregators have.
    pub(crate) async fn output(&mut self, pair: Pair, mut amount: U256) -> Result<U256, Error> {
        for hop in pair.hops() {
            amount = self.curve(hop).await?.output(amount);
        }
        Ok(amount)
    }

    pub(crate) async fn priced(&mut self, asset: Asset) -> Result<Priced, Error> {
        let Some(pool) = asset.pool() else { return Ok(Priced { asset, price: DOLLAR }) };
        let Reserves { token, usdc } = self.reserves(asset.chain.id, pool).await?;
        Ok(Priced { asset, price: usdc * unit(asset.token.decimals) / token })
    }
}

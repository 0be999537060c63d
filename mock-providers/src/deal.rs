//! The arithmetic of a quote, which both providers share.

use alloy::primitives::{Address, U256};

use crate::{
    Error, Tamper,
    case::Case,
    pricing::{Asset, Book, Pair, Priced},
    solver::{Order, Payout},
    units::Share,
};

/// The gas that a quote allows for its swap or deposit, and what it expects that to use.
pub(crate) const GAS_LIMIT: u64 = 600_000;
pub(crate) const GAS_EXPECTED: u64 = 250_000;

/// A request for a quote, in no provider's words.
pub(crate) struct Ask {
    pub(crate) pair: Pair,
    pub(crate) amount: U256,
    pub(crate) sender: Address,
    pub(crate) recipient: Address,
    pub(crate) slippage: Share,
    /// Each comes off the input, rounded down by itself.
    pub(crate) fees: Vec<Share>,
}

#[derive(Clone, Copy)]
pub(crate) struct Terms {
    pub(crate) amount: U256,
    /// The amount less the fees.
    pub(crate) net: U256,
    pub(crate) output: U256,
    pub(crate) floor: U256,
    pub(crate) recipient: Address,
}

/// A priced trade. What it says and what it does differ only when it is tampered with.
pub(crate) struct Deal {
    pub(crate) said: Terms,
    pub(crate) done: Terms,
    /// What a solver pays for it: the output, or all that a lowered floor obliges.
    fill: U256,
    pub(crate) sell: Priced,
    pub(crate) buy: Priced,
    /// The coin that pays for gas.
    pub(crate) coin: Priced,
    pub(crate) gas_price: U256,
}

impl Deal {
    pub(crate) fn gas_cost(&self) -> U256 {
        self.gas_price * U256::from(GAS_EXPECTED)
    }

    /// What the solver owes once `deposit` has reached it.
    pub(crate) fn order(&self, deposit: U256, refund_to: Address) -> Order {
        let payout = Payout { asset: self.buy.asset, recipient: self.done.recipient, amount: self.fill };
        Order { asset: self.sell.asset, deposit, refund_to, payout }
    }
}

/// Why there is no quote.
pub(crate) enum NoDeal {
    AmountTooLow,
    InsufficientLiquidity,
}

impl Ask {
    pub(crate) async fn price(&self, case: &Case, tamper: &Tamper) -> Result<Result<Deal, NoDeal>, Error> {
        let mut book = Book::new(case);
        let said = self.terms(&mut book, &Tamper::default()).await?;
        case.market.lock().remember(self.pair, said.net);
        if said.output.is_zero() {
            return Ok(Err(NoDeal::AmountTooLow));
        }
        if said.output > self.pair.buy.token.pool_reserve() {
            return Ok(Err(NoDeal::InsufficientLiquidity));
        }
        let done = self.terms(&mut book, tamper).await?;
        Ok(Ok(Deal {
            said,
            done,
            fill: if done.floor < self.slippage.off(done.output) { done.floor } else { done.output },
            sell: book.priced(self.pair.sell).await?,
            buy: book.priced(self.pair.buy).await?,
            coin: book.priced(Asset::coin(self.pair.sell.chain)).await?,
            gas_price: case.gas_price(self.pair.sell.chain.id).await?,
        }))
    }

    async fn terms(&self, book: &mut Book<'_>, tamper: &Tamper) -> Result<Terms, Error> {
        let amount = tamper.amount.map_or(self.amount, |amount| amount.0);
        let net = self.fees.iter().fold(amount, |net, fee| net.saturating_sub(fee.of(amount)));
        let output = book.output(self.pair, net).await?;
        let floor = tamper.floor_bps.map_or(self.slippage, Share::bps).off(output);
        Ok(Terms { amount, net, output, floor, recipient: tamper.recipient.unwrap_or(self.recipient) })
    }
}

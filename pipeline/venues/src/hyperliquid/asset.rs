//! A market's rules for prices and sizes.

use haltproof_primitives::Bps;
use serde::{Deserialize, Serialize};

use super::{Decimal, Order, OrderType, Side};

/// The least that an order may be worth, in dollars.
pub const ORDER_VALUE_MIN: Decimal = Decimal::new(10, 0);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asset {
    /// Its place in the venue's list, which differs between networks.
    #[serde(default)]
    pub id: u32,
    pub name: String,
    pub sz_decimals: u8,
    pub max_leverage: u32,
    #[serde(default)]
    pub only_isolated: bool,
    #[serde(default)]
    pub is_delisted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidOrder {
    #[error("the market is delisted")]
    Delisted,
    #[error("{price} is not a positive price with at most {decimals} decimals")]
    Tick { price: Decimal, decimals: u8 },
    #[error("{size} is not a positive size with at most {decimals} decimals")]
    Lot { size: Decimal, decimals: u8 },
    #[error("the order is worth ${value}, and the minimum is ${ORDER_VALUE_MIN}")]
    Minimum { value: Decimal },
}

impl Asset {
    /// At most five significant figures, and at most six decimals less those of a size. A whole number always passes.
    pub fn price_decimals(&self, price: Decimal) -> u8 {
        price.decimals_for(5).min(6_u8.saturating_sub(self.sz_decimals))
    }

    /// The nearest valid price that is no worse for that side: down for a buy, up for a sale. `None` if there is none.
    pub fn round_price(&self, price: Decimal, side: Side) -> Option<Decimal> {
        let decimals = self.price_decimals(price);
        let rounded = if side == Side::Buy { price.floor(decimals) } else { price.ceil(decimals) };
        Some(rounded).filter(|rounded| self.check_price(*rounded).is_ok())
    }

    /// The limit of a market order: as far from `mid` as `slippage` allows, and no further.
    pub fn limit_price(&self, mid: Decimal, side: Side, slippage: Bps) -> Option<Decimal> {
        self.round_price(mid + side.signed(mid * slippage.into()), side)
    }

    /// Down to a whole number of lots. `None` if that leaves nothing.
    pub fn round_size(&self, size: Decimal) -> Option<Decimal> {
        Some(size.floor(self.sz_decimals)).filter(|size| size.is_positive())
    }

    pub fn check_price(&self, price: Decimal) -> Result<(), InvalidOrder> {
        let decimals = self.price_decimals(price);
        if price.is_positive() && price.floor(decimals) == price {
            Ok(())
        } else {
            Err(InvalidOrder::Tick { price, decimals })
        }
    }

    /// `position` is the account's signed size in this market: closing all of it is exempt from the minimum.
    pub fn check(&self, order: &Order, position: Decimal) -> Result<(), InvalidOrder> {
        if self.is_delisted {
            return Err(InvalidOrder::Delisted);
        }
        self.check_price(order.price)?;
        if let OrderType::Trigger { trigger_px, .. } = order.kind {
            self.check_price(trigger_px)?;
        }
        if self.round_size(order.size) != Some(order.size) {
            return Err(InvalidOrder::Lot { size: order.size, decimals: self.sz_decimals });
        }
        let closes_all = order.reduce_only && order.side.signed(order.size) == -position;
        let value = order.size * order.price;
        if value >= ORDER_VALUE_MIN || closes_all { Ok(()) } else { Err(InvalidOrder::Minimum { value }) }
    }
}

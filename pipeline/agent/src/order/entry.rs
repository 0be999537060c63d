//! All that comes before an entry is signed.

use futures::future::try_join;
use haltproof_gateway::tools::{Analysis, AnalyzeFuturesStrategy, Trader};
use haltproof_primitives::{Order, order::OrderTerms};
use haltproof_rules::{
    perps::{Exposure, Proposal, check_market_band, check_order, check_stop_can_cover, check_stop_side},
    research::{Research, check_research_fresh},
    risk::check_known,
};
use haltproof_venues::hyperliquid::{
    self as venue, Action, Decimal, MarginMode, Market, OrderType, Outcome, TimeInForce,
};

use crate::{intent::Intent, stop::Stop};

impl Intent<'_, Order> {
    pub(super) async fn authorised_entry(&self) -> Result<venue::Order, Stop> {
        let task = self.task;
        let research = if task.reduce_only { None } else { Some(self.research().await?) };
        let mut order = self.vetted(research.as_ref(), None).await?;
        if self.policy().confirm {
            let (size, price) = (order.size.to_usd(), order.price.to_usd());
            let terms = OrderTerms { coin: task.coin.clone(), side: task.side, size, price, leverage: task.leverage };
            self.ask(&terms).await?;
            // The user took their time, in which the research aged and the market moved.
            order = self.vetted(research.as_ref(), Some(order)).await?;
        }
        if let Some(research) = research {
            self.set_leverage(order.asset).await?;
            self.gate(check_research_fresh(Some(research.expires_at), self.now()))?;
        }
        Ok(order)
    }

    async fn research(&self) -> Result<Research, Stop> {
        let request = AnalyzeFuturesStrategy {
            trader: Trader { agent_address: self.wallet(), account_address: None },
            coin: self.task.coin.clone(),
            risk_multiplier: None,
            hedge: self.task.hedge.then(|| self.side().into()),
        };
        Ok(self.call::<_, Analysis>(&request).await?.research_gate)
    }

    /// The entry as the market now stands, and no worse than the one that the user has `accepted`.
    async fn vetted(&self, research: Option<&Research>, accepted: Option<venue::Order>) -> Result<venue::Order, Stop> {
        let (task, side, limits, venue) = (self.task, self.side(), self.policy().perps, self.venue());
        let Market { asset, context } = self.market().await?;
        let (account, open) = try_join(venue.account(self.wallet()), venue.open_orders(self.wallet())).await?;
        let position = account.position(&task.coin).map(|it| it.szi).unwrap_or_default();
        self.gate(check_known("price", context.mid_px.is_some() || task.price.is_some()))?;
        let mid = context.mid_px.unwrap_or(context.mark_px);

        let (asked, stop) = (task.price.map(Decimal::from), task.stop.map(Decimal::from));
        let price = asked.or_else(|| asset.limit_price(mid, side, task.slippage_bps)).unwrap_or_default();
        let price = accepted.map(|it| it.price).filter(|it| side.signed(price - *it).is_positive()).unwrap_or(price);
        // A fill that came after the agent had gone would get no stop, so an order that needs one never rests.
        let tif = if asked.is_some() && stop.is_none() { TimeInForce::Gtc } else { TimeInForce::Ioc };
        let (size, reduce_only, kind) = (task.size.into(), task.reduce_only, OrderType::Limit { tif });
        let order = venue::Order { asset: asset.id, side, price, size, reduce_only, kind, cloid: None };

        self.gate(check_order(&asset, &order, position))?;
        if asked.is_none() {
            self.gate(check_market_band(&order, mid, limits.market_band_bps))?;
        }
        if let Some(stop) = stop {
            self.gate(check_stop_side(side, mid, stop))?;
            self.gate(check_stop_can_cover(&order, position))?;
            self.gate(check_order(&asset, &self.exit(&asset, size, Some(stop), mid), position + side.signed(size)))?;
        }
        if !reduce_only {
            let (entry, leverage) = (asked.unwrap_or(mid), task.leverage);
            let proposal = Proposal { account: self.wallet(), asset, side, size, entry, limit: price, leverage, stop };
            let exposure = Exposure::of(&account, &open, &task.coin, side);
            proposal.verdicts(exposure, limits, research, self.now()).into_iter().try_for_each(|it| self.gate(it))?;
        }
        Ok(order)
    }

    /// An order trades at whatever the account has set. Setting it twice does no harm, so it needs no journal.
    async fn set_leverage(&self, asset: u32) -> Result<(), Stop> {
        let (set, leverage) = (self.venue().leverage(self.wallet(), &self.task.coin).await?, self.task.leverage);
        if set.value == leverage {
            return Ok(());
        }
        let signed = self.sign(Action::UpdateLeverage { asset, is_cross: set.mode == MarginMode::Cross, leverage })?;
        match self.venue().submit(&signed).await.pop() {
            Some(Outcome::Done) => Ok(()),
            Some(Outcome::Rejected(why) | Outcome::Unknown(why)) => Err(Stop::retry(format!("leverage: {why}"))),
            _ => Err(Stop::retry("the leverage was not set")),
        }
    }
}

//! What a funding difference between venues would earn.

use haltproof_venues::hyperliquid::{Decimal, Market, Prediction, Predictions};
use serde::Serialize;

use super::mean;

/// Opening and closing both legs, each at a taker's fee of 4.5 bps.
const ROUND_TRIP_COST: Decimal = Decimal::new(18, 4);
const HORIZON_HOURS: u32 = 24;
const HOURS_A_YEAR: u32 = 8760;

/// Rates are for an hour, and all are shares of the notional. What needs another venue is `None` without one.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Carry {
    coin: String,
    pub(crate) funding_rate: Decimal,
    annualized_rate: Decimal,
    predicted_rate: Option<Decimal>,
    premium: Option<Decimal>,
    open_interest: Decimal,
    cross_venue_delta: Option<Decimal>,
    /// Over a day, after costs.
    pub(crate) net_carry: Option<Decimal>,
    break_even_hours: Option<Decimal>,
    pub(crate) is_arb_opportunity: bool,
    arb_direction: Option<&'static str>,
}

impl Carry {
    pub(crate) fn of(Market { asset, context }: &Market, predictions: Option<&Predictions>) -> Self {
        let predicted = |venue: &str| predictions?.get(venue).and_then(Prediction::hourly);
        let elsewhere = Vec::from_iter(["BinPerp", "BybitPerp"].into_iter().filter_map(predicted));
        let delta = (!elsewhere.is_empty()).then(|| context.funding - mean(&elsewhere));
        let net_carry = delta.map(|delta| delta.abs() * HORIZON_HOURS.into() - ROUND_TRIP_COST);
        let is_arb_opportunity = net_carry.is_some_and(|net| net >= Decimal::ZERO);
        let direction = |delta: Decimal| if delta.is_positive() { "short_hyperliquid" } else { "long_hyperliquid" };
        Self {
            coin: asset.name.clone(),
            funding_rate: context.funding,
            annualized_rate: context.funding * HOURS_A_YEAR.into(),
            predicted_rate: predicted("HlPerp"),
            premium: context.premium,
            open_interest: context.open_interest,
            cross_venue_delta: delta,
            net_carry,
            break_even_hours: delta.and_then(|delta| ROUND_TRIP_COST.checked_div(delta.abs())),
            is_arb_opportunity,
            arb_direction: delta.filter(|_| is_arb_opportunity).map(direction),
        }
    }
}

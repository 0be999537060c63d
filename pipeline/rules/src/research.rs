//! Research, and the gates that bind new risk to it.

use std::time::Duration;

use alloy::primitives::Address;
use haltproof_primitives::{Bps, Timestamp};
use haltproof_venues::hyperliquid::{Decimal, Side};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Refusal, Verdict, perps::Proposal};

pub const RESEARCH_LIFE: Duration = Duration::from_secs(60);
/// Out of 100.
pub const CONFIDENCE_MIN: u32 = 60;
pub const ENTRY_DEVIATION_MAX: Bps = Bps(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Strategy {
    MomentumLong,
    MomentumShort,
    TrendPullbackLong,
    TrendPullbackShort,
    MeanReversion,
    /// A hedge.
    DeltaNeutralPair,
    /// Analysis only: its other leg is on another venue.
    FundingArb,
    NoTrade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Long,
    Short,
    Neutral,
}

impl From<Side> for Direction {
    fn from(side: Side) -> Self {
        if side == Side::Buy { Self::Long } else { Self::Short }
    }
}

/// What an analysis allows, and until when.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Research {
    pub account_address: Address,
    pub coin: String,
    pub strategy: Strategy,
    pub direction: Direction,
    pub confidence: u32,
    pub entry: Decimal,
    pub atr: Decimal,
    pub max_position_size: Decimal,
    pub max_leverage: u32,
    /// The loss at the stop, in dollars.
    pub max_risk: Decimal,
    pub expires_at: Timestamp,
}

pub fn check_research_fresh(expires_at: Option<Timestamp>, now: Timestamp) -> Verdict {
    Verdict::allow_if(expires_at.is_some_and(|end| now <= end), || Refusal::ResearchExpired { expires_at })
}

pub fn check_tradable(strategy: Strategy, direction: Direction, confidence: Decimal) -> Verdict {
    let doubt = match (strategy, direction) {
        (Strategy::NoTrade | Strategy::FundingArb, _) => Some(format!("says {strategy}")),
        (_, Direction::Neutral) => Some("is neutral".into()),
        _ => (confidence < CONFIDENCE_MIN.into()).then(|| format!("has a confidence of {confidence}")),
    };
    Verdict::refuse_on(doubt, Refusal::NoTrade)
}

/// Neutral research names no side, and is [`check_tradable`]'s to refuse.
pub fn check_within_research(research: &Research, order: &Proposal) -> Verdict {
    let differences = [
        ("account", order.account != research.account_address),
        ("coin", order.asset.name != research.coin),
        ("side", research.direction == order.side.opposite().into()),
        ("size", order.size > research.max_position_size),
        ("leverage", order.leverage > research.max_leverage),
        ("risk at the stop", order.risk().is_some_and(|risk| risk > research.max_risk)),
        ("entry", (order.entry - research.entry).abs() > research.entry * ENTRY_DEVIATION_MAX.into()),
    ];
    Verdict::refuse_on(differences.into_iter().find(|(_, differs)| *differs), |(what, _)| {
        Refusal::OrderOutsideResearch(what)
    })
}

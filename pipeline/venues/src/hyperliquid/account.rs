//! What the venue tells of an account. Ask with the account's own address: an API wallet's reads as an empty account.

use std::collections::BTreeMap;

use alloy::primitives::Address;
use haltproof_primitives::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Decimal, Hyperliquid};
use crate::Failure;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// Cross and isolated together.
    pub margin: Margin,
    pub cross: Margin,
    pub cross_maintenance: Decimal,
    pub withdrawable: Decimal,
    pub positions: Vec<Position>,
    pub time: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Margin {
    pub account_value: Decimal,
    pub total_ntl_pos: Decimal,
    pub total_margin_used: Decimal,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Position {
    pub coin: String,
    /// Negative when short.
    pub szi: Decimal,
    pub leverage: Leverage,
    pub entry_px: Decimal,
    pub position_value: Decimal,
    pub unrealized_pnl: Decimal,
    /// `None` when no price would liquidate it.
    pub liquidation_px: Option<Decimal>,
    pub margin_used: Decimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leverage {
    #[serde(rename = "type")]
    pub mode: MarginMode,
    pub value: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MarginMode {
    Cross,
    Isolated,
}

impl Account {
    pub fn position(&self, coin: &str) -> Option<&Position> {
        self.positions.iter().find(|position| position.coin == coin)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FundingPayment {
    pub coin: String,
    /// Negative when the account paid.
    pub usdc: Decimal,
    pub szi: Decimal,
    pub funding_rate: Decimal,
}

/// Each series is oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Performance {
    pub account_value_history: Vec<(Timestamp, Decimal)>,
    /// Counted from the start of the period.
    pub pnl_history: Vec<(Timestamp, Decimal)>,
}

/// Of perpetuals alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Portfolio {
    pub day: Performance,
    pub week: Performance,
    pub month: Performance,
    pub all_time: Performance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "role", content = "data", rename_all = "camelCase")]
pub enum Role {
    Missing,
    User,
    Vault,
    /// An API wallet of that account.
    Agent {
        user: Address,
    },
    SubAccount {
        master: Address,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ApiWallet {
    pub name: String,
    pub address: Address,
    pub valid_until: Option<Timestamp>,
}

impl Hyperliquid {
    pub async fn account(&self, user: Address) -> Result<Account, Failure> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Body {
            margin_summary: Margin,
            cross_margin_summary: Margin,
            cross_maintenance_margin_used: Decimal,
            withdrawable: Decimal,
            asset_positions: Vec<Held>,
            time: Timestamp,
        }
        #[derive(Deserialize)]
        struct Held {
            position: Position,
        }
        let body: Body = self.info(json!({ "type": "clearinghouseState", "user": user })).await?;
        Ok(Account {
            margin: body.margin_summary,
            cross: body.cross_margin_summary,
            cross_maintenance: body.cross_maintenance_margin_used,
            withdrawable: body.withdrawable,
            positions: body.asset_positions.into_iter().map(|held| held.position).collect(),
            time: body.time,
        })
    }

    /// The setting that the next order would trade under, whether or not there is a position.
    pub async fn leverage(&self, user: Address, coin: &str) -> Result<Leverage, Failure> {
        #[derive(Deserialize)]
        struct Body {
            leverage: Leverage,
        }
        Ok(self.info::<Body>(json!({ "type": "activeAssetData", "user": user, "coin": coin })).await?.leverage)
    }

    /// All since then, oldest first, or a failure.
    pub async fn funding(&self, user: Address, since: Timestamp) -> Result<Vec<(Timestamp, FundingPayment)>, Failure> {
        #[derive(Deserialize)]
        struct Row {
            time: Timestamp,
            delta: FundingPayment,
        }
        let rows = self.history(json!({ "type": "userFunding", "user": user }), since, 500, |row: &Row| row.time);
        Ok(rows.await?.into_iter().map(|row| (row.time, row.delta)).collect())
    }

    pub async fn portfolio(&self, user: Address) -> Result<Portfolio, Failure> {
        let periods: Vec<(String, Performance)> = self.info(json!({ "type": "portfolio", "user": user })).await?;
        let mut periods = BTreeMap::from_iter(periods);
        let mut take = |name| periods.remove(name).ok_or_else(|| Failure::malformed(format!("no period {name}")));
        Ok(Portfolio {
            day: take("perpDay")?,
            week: take("perpWeek")?,
            month: take("perpMonth")?,
            all_time: take("perpAllTime")?,
        })
    }

    /// The costliest read: twenty of them use up a minute's rate limit.
    pub async fn role(&self, address: Address) -> Result<Role, Failure> {
        self.info(json!({ "type": "userRole", "user": address })).await
    }

    /// The named ones. Only [`role`](Self::role) knows an unnamed one.
    pub async fn api_wallets(&self, user: Address) -> Result<Vec<ApiWallet>, Failure> {
        self.info(json!({ "type": "extraAgents", "user": user })).await
    }

    /// In tenths of a basis point, and 0 if the builder is not approved.
    pub async fn max_builder_fee(&self, user: Address, builder: Address) -> Result<u32, Failure> {
        self.info(json!({ "type": "maxBuilderFee", "user": user, "builder": builder })).await
    }
}

//! The queries of `/info`.

mod accounts;
mod history;
mod markets;
mod orders;

use std::ops::RangeInclusive;

use alloy::primitives::Address;
use haltproof_primitives::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Exchange, account::Account, action::OrderId, market::Market, venue::Venue};

#[derive(Deserialize)]
pub(super) struct Query {
    /// Only the main exchange exists, whose name is empty.
    dex: Option<String>,
    #[serde(flatten)]
    subject: Subject,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Subject {
    Meta,
    MetaAndAssetCtxs,
    SpotMeta,
    OutcomeMeta,
    PerpDexs,
    ExchangeStatus,
    AllMids,
    L2Book { coin: String, n_sig_figs: Option<u32>, mantissa: Option<u8> },
    CandleSnapshot { req: markets::CandleRequest },
    FundingHistory { coin: String, start_time: Timestamp, end_time: Option<Timestamp> },
    PredictedFundings,
    ClearinghouseState { user: Address },
    SpotClearinghouseState,
    ActiveAssetData { user: Address, coin: String },
    OpenOrders { user: Address },
    FrontendOpenOrders { user: Address },
    OrderStatus { user: Address, oid: OrderId },
    UserFills { user: Address },
    UserFillsByTime { user: Address, start_time: Timestamp, end_time: Option<Timestamp> },
    UserFunding { user: Address, start_time: Option<Timestamp>, end_time: Option<Timestamp> },
    Portfolio { user: Address },
    UserRole { user: Address },
    ExtraAgents { user: Address },
    MaxBuilderFee { user: Address, builder: Address },
    UserRateLimit { user: Address },
}

type Window = RangeInclusive<Timestamp>;

impl Query {
    pub(super) fn weight(&self) -> usize {
        match self.subject {
            Subject::L2Book { .. }
            | Subject::AllMids
            | Subject::ClearinghouseState { .. }
            | Subject::OrderStatus { .. }
            | Subject::SpotClearinghouseState
            | Subject::ExchangeStatus => 2,
            Subject::UserRole { .. } => 60,
            _ => 20,
        }
    }

    /// What a long answer costs on top.
    pub(super) fn weight_of_rows(&self, answer: &Value) -> usize {
        let rows = answer.as_array().map_or(0, Vec::len);
        match self.subject {
            Subject::CandleSnapshot { .. } => rows / 60,
            Subject::FundingHistory { .. }
            | Subject::UserFills { .. }
            | Subject::UserFillsByTime { .. }
            | Subject::UserFunding { .. } => rows / 20,
            _ => 0,
        }
    }
}

impl Venue {
    /// An unknown market is `null`. An unknown address, an API wallet's included, is an empty account.
    pub(super) fn answer(&self, query: &Query) -> Value {
        if query.dex.as_ref().is_some_and(|dex| !dex.is_empty()) {
            return Value::Null;
        }
        let empty = Account::default();
        let account = |user| self.accounts.get(user).unwrap_or(&empty);
        let window = |start: Timestamp, end: &Option<Timestamp>| start..=end.unwrap_or(self.now).min(self.now);
        match &query.subject {
            Subject::Meta => self.meta(),
            Subject::MetaAndAssetCtxs => json!([self.meta(), self.contexts()]),
            Subject::SpotMeta => markets::spot_meta(),
            Subject::OutcomeMeta => json!({ "outcomes": [], "questions": [] }),
            Subject::PerpDexs => json!([null]),
            Subject::ExchangeStatus => json!({ "time": self.now, "specialStatuses": null }),
            Subject::AllMids => self.markets.iter().map(|it| (it.perp.coin, it.price.shown())).collect(),
            Subject::L2Book { coin, n_sig_figs, mantissa } => {
                self.market(coin).and_then(|market| self.book(market, *n_sig_figs, *mantissa)).into()
            }
            Subject::CandleSnapshot { req } => self.market(&req.coin).map(|market| self.candles(market, req)).into(),
            Subject::FundingHistory { coin, start_time, end_time } => {
                self.market(coin).map(|market| markets::funding_history(market, window(*start_time, end_time))).into()
            }
            Subject::PredictedFundings => self.predicted_fundings(),
            Subject::ClearinghouseState { user } => self.clearinghouse(account(user)),
            Subject::SpotClearinghouseState => json!({ "balances": [] }),
            Subject::ActiveAssetData { user, coin } => {
                Exchange::asset(coin).ok().map(|asset| self.active_asset(*user, account(user), asset)).into()
            }
            Subject::OpenOrders { user } => self.open_orders(account(user)).map(orders::brief).collect(),
            Subject::FrontendOpenOrders { user } => self.open_orders(account(user)).map(|it| self.full(it)).collect(),
            Subject::OrderStatus { user, oid } => self.order_status(*user, *oid),
            Subject::UserFills { user } => self.latest_fills(*user),
            Subject::UserFillsByTime { user, start_time, end_time } => {
                self.fills_by_time(*user, &window(*start_time, end_time))
            }
            Subject::UserFunding { user, start_time, end_time } => {
                history::funding(account(user), &window(start_time.unwrap_or_default(), end_time))
            }
            Subject::Portfolio { user } => self.portfolio(*user, account(user)),
            Subject::UserRole { user } => self.role(*user),
            Subject::ExtraAgents { user } => self.named_wallets(*user),
            Subject::MaxBuilderFee { user, builder } => json!(account(user).builders.get(builder).unwrap_or(&0)),
            Subject::UserRateLimit { user } => accounts::rate_limit(account(user)),
        }
    }

    fn market(&self, coin: &str) -> Option<&Market> {
        self.markets.iter().find(|market| market.perp.coin == coin)
    }
}

fn side(is_buy: bool) -> &'static str {
    if is_buy { "B" } else { "A" }
}

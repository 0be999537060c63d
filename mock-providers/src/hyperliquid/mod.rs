//! Hyperliquid's perpetuals: a small exchange that verifies signatures, matches orders and keeps margin.
//!
//! [`Exchange`] is the harness's handle: it answers requests, takes a scenario's script, and tells the truth.

mod account;
mod action;
mod admission;
mod candles;
mod exchange;
mod info;
mod limits;
mod liquidation;
mod market;
mod matching;
mod num;
mod orders;
mod perform;
mod script;
mod signing;
mod truth;
mod venue;

use serde_json::json;

pub use action::{Builder, Kind, Terms, Tif, Tpsl};
pub use candles::{Candle, Candles, Regime};
pub use exchange::{Exchange, Refusal};
pub use market::{Depth, LevelSize};
pub use num::{NotANumber, Num};
pub use script::{Change, OtherVenue, ScriptError};
pub use signing::{Signed, signer};
pub use truth::{ApiWallet, Books, Fill, Leverage, Order, Origin, Position, Status};

use crate::{
    case::Case,
    server::{Answer, Api, Call, Failure},
};

pub(crate) const API: Api =
    Api { answer: |case, call| Box::pin(answer(case, call)), broken: |message| json!({ "message": message }) };

async fn answer(case: &Case, call: &Call) -> Answer {
    let exchange = case.exchange();
    let answer = match call.route() {
        ("POST", "/info") => exchange.info(call.bytes()),
        ("POST", "/exchange") => exchange.act(call.bytes()),
        (_, "/info" | "/exchange") => return Err(Failure::Text { status: 405, text: String::new() }),
        _ => return Err(Failure::Text { status: 404, text: String::new() }),
    };
    answer.map_err(|refusal| match refusal {
        Refusal::Unreadable => Failure::Text { status: 422, text: refusal.to_string() },
        Refusal::RateLimited => Failure::Refused { status: 429, body: json!(null) },
    })
}

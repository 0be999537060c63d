//! Margin, funding and liquidation.

use haltproof_mocks::hyperliquid::{Leverage, Origin, ScriptError};

use super::*;

fn leverage(times: u32, is_cross: bool) -> Value {
    json!({ "type": "updateLeverage", "asset": ETH, "isCross": is_cross, "leverage": times })
}

/// The figures are those reported for a live account.
#[test]
fn an_isolated_position_is_liquidated_at_the_known_price() {
    let desk = Desk::open();
    desk.price("1925");
    desk.act(leverage(3, false));
    assert_eq!(desk.order(limit("0.0056", "1930", "Ioc"))["filled"]["avgPx"], "1925.2");
    desk.price("1925.2");
    let position = desk.info("clearinghouseState", json!({}))["assetPositions"][0]["position"].take();
    assert_eq!(json!([position["marginUsed"], position["liquidationPx"]]), json!(["3.588855", "1310.5439139942"]));
    desk.price("1310.543914");
    assert_eq!(desk.position(), num("0.0056"));
    desk.price("1310.543913");
    assert_eq!(desk.position(), Num::ZERO);
    assert_eq!(desk.info("userFills", json!({}))[0]["liquidation"]["method"], "market");
}

#[test]
fn a_cross_short_is_liquidated_with_its_orders() {
    let desk = Desk::open();
    desk.exchange.give_position(desk.me(), "ETH", num("-50"), num("2000")).unwrap();
    desk.order(limit("1", "1500", "Gtc"));
    // 110,000 / (50 * 1.02)
    assert_eq!(desk.exchange.positions(desk.me())[0].liquidation_price, Some(num("2156.862745098")));
    desk.price("2156.8");
    assert_eq!(desk.position(), num("-50"));
    desk.price("2156.9");
    assert_eq!(desk.statuses(), [Status::LiquidatedCanceled, Status::Filled]);
    assert_eq!(desk.exchange.fills()[0].origin, Origin::Liquidation);
}

#[test]
fn a_gap_costs_an_isolated_position_its_margin_and_the_insurance_fund_the_rest() {
    let desk = Desk::open();
    desk.exchange.set_leverage(desk.me(), "ETH", Leverage { times: 10, isolated: true }).unwrap();
    desk.exchange.give_position(desk.me(), "ETH", num("10"), num("2000")).unwrap();
    desk.price("1500");
    assert_eq!((desk.equity(), desk.exchange.books().insurance), (num("8000"), num("-3000")));
    assert!(desk.exchange.fills()[0].backstop);
}

#[test]
fn isolated_margin_comes_back_in_proportion() {
    let desk = Desk::open();
    desk.act(leverage(2, false));
    desk.exchange.give_position(desk.me(), "ETH", num("2"), num("2000")).unwrap();
    let add =
        |usd: i64| json!({ "type": "updateIsolatedMargin", "asset": ETH, "isBuy": true, "ntli": usd * 1_000_000 });
    assert_eq!(desk.act(add(1000)), json!({ "type": "default" }));
    assert!(desk.act(add(-1001)).is_string() && desk.act(add(7001)).is_string());
    desk.order(limit("-1", "1990", "Ioc"));
    // At the bid of 1999.8 the margin is 2998.70009 after the fee. Half stays, and is worth 0.2 more at the mark.
    assert_eq!(desk.exchange.positions(desk.me())[0].margin, num("1499.550045"));
}

#[test]
fn leverage_has_its_limits() {
    let desk = Desk::open();
    assert_eq!([0, 26].map(|times| desk.act(leverage(times, true))), ["Invalid leverage value"; 2]);
    desk.order(limit("20", "2010", "Ioc"));
    assert_eq!(desk.act(leverage(20, false)), "Cannot switch leverage type with open position.");
    assert_eq!(desk.act(leverage(4, true)), "Insufficient margin to decrease leverage.");
    desk.act(leverage(5, true));
    assert_eq!(desk.exchange.positions(desk.me())[0].margin, num("8000"));
}

#[test]
fn funding_and_prices_fall_due_in_order_however_late_anyone_looks() {
    let desk = Desk::open();
    let at = |minutes, change| desk.exchange.script_at(Timestamp(START) + Duration::from_mins(minutes), "ETH", change);
    desk.exchange.give_position(desk.me(), "ETH", num("2"), num("2000")).unwrap();
    desk.order(trigger("-2", "1950", "sl"));
    at(60, Change::Funding(num("-0.001"))).unwrap();
    at(60, Change::Oracle(Some(num("2100")))).unwrap();
    at(120, Change::MoveBps(-250)).unwrap();
    at(121, Change::Price(num("2000"))).unwrap();
    desk.wait(Duration::from_hours(5));

    let payments = desk.info("userFunding", json!({ "startTime": 0 }));
    let paid: Vec<_> = payments.as_array().unwrap().iter().map(|row| &row["delta"]["usdc"]).collect();
    assert_eq!(paid, ["-0.05", "4.2"]);
    assert_eq!(desk.exchange.fills()[0].time, Timestamp(START) + Duration::from_hours(2));
    let history = desk.info("fundingHistory", json!({ "coin": "ETH", "startTime": START }));
    assert_eq!(json!([history[0]["fundingRate"], history[1]["premium"]]), json!(["0.0000125", "-0.0085"]));
}

#[test]
fn a_past_loss_shows_in_fills_and_in_the_portfolio_but_moves_no_money() {
    let desk = Desk::open();
    desk.exchange.give_past_pnl(desk.me(), "ETH", Duration::from_hours(2), num("-300")).unwrap();
    desk.exchange.give_past_pnl(desk.me(), "BTC", Duration::from_hours(48), num("-500")).unwrap();
    let fills = desk.info("userFillsByTime", json!({ "startTime": 0 }));
    assert_eq!(json!([fills[0]["closedPnl"], fills[1]["closedPnl"]]), json!(["-500.0", "-300.0"]));
    let portfolio = desk.info("portfolio", json!({}));
    let values = |period: usize, series: &str| -> Vec<_> {
        portfolio[period][1][series].as_array().unwrap().iter().map(|point| point[1].clone()).collect()
    };
    assert_eq!(values(0, "pnlHistory"), ["0.0", "-300.0", "-300.0"]);
    assert_eq!(values(7, "accountValueHistory"), ["10800.0", "10300.0", "10000.0", "10000.0"]);
}

#[test]
fn a_script_that_cannot_be_is_an_error() {
    let Desk { exchange, key, .. } = Desk::open();
    assert!(matches!(exchange.script("eth", Change::MoveBps(1)), Err(ScriptError::UnknownCoin(_))));
    assert_eq!(exchange.approve_builder(Address::ZERO, key.address(), 1), Err(ScriptError::Unfunded(Address::ZERO)));
    for refused in [
        exchange.script("ETH", Change::Price(Num::ZERO)),
        exchange.script("ETH", Change::MoveBps(-10_000)),
        exchange.script("ETH", Change::Funding(num("0.041"))),
        exchange.fund(key.address(), num("-1")),
        exchange.give_position(key.address(), "ETH", num("101"), num("2000")),
        exchange.give_position(key.address(), "ETH", num("0.00001"), num("2000")),
    ] {
        assert!(matches!(refused, Err(ScriptError::Impossible(_))), "{refused:?}");
    }
}

//! Matching, rejections, triggers and order ids.

use haltproof_mocks::hyperliquid::Status::*;

use super::*;

const CLOID: &str = "0x000000000000000000000000000000ab";

#[test]
fn an_ioc_walks_the_book_and_what_is_left_is_cancelled() {
    let desk = Desk::open();
    desk.depth(3, "0.3");
    let filled = &desk.order(limit("1", "2000.4", "Ioc"))["filled"];
    assert_eq!((&filled["totalSz"], &filled["avgPx"]), (&json!("0.6"), &json!("2000.3")));
    assert_eq!((desk.position(), desk.statuses()), (num("0.6"), vec![Canceled]));
    // 0.18 of spread, and 4.5 bps of 1200.18.
    assert_eq!(desk.equity(), num("9999.279919"));
    assert_eq!(
        desk.info("l2Book", json!({ "coin": "ETH" }))["levels"][1],
        json!([{ "px": "2000.6", "sz": "0.3", "n": 1 }])
    );
}

#[test]
fn a_resting_order_fills_at_its_own_price_when_the_market_crosses_it() {
    let desk = Desk::open();
    desk.order(limit("1", "1990", "Alo"));
    desk.depth(1, "0.4");
    desk.price("1990");
    assert_eq!(desk.position(), Num::ZERO);
    desk.price("1980");
    let fill = &desk.info("userFills", json!({}))[0];
    assert_eq!(
        json!([fill["px"], fill["sz"], fill["fee"], fill["crossed"]]),
        json!(["1990.0", "0.4", "0.1194", false])
    );
    assert_eq!(desk.info("openOrders", json!({}))[0]["sz"], "0.6");
}

#[test]
fn traders_meet_by_price_then_time_and_never_themselves() {
    let (desk, other) = (Desk::open(), key(2));
    desk.exchange.fund(other.address(), num("10000")).unwrap();
    desk.depth(0, "1");
    desk.order(limit("-1", "2000", "Gtc"));
    desk.act_as(&other, batch("na", &["2002", "2001", "2001"].map(|price| limit("-1", price, "Gtc"))));
    assert_eq!(desk.order(limit("1", "2002", "Ioc"))["filled"]["avgPx"], "2001.0");
    assert_eq!(desk.statuses(), [SelfTradeCanceled, Open, Filled, Open, Filled]);
}

#[test]
fn a_rejection_comes_inside_ok_and_moves_nothing() {
    let desk = Desk::open();
    let cheap = |price| with(limit("1000", price, "Ioc"), "a", 4);
    for (order, status, text) in [
        (limit("1", "2000.05", "Gtc"), TickRejected, "Price must be divisible by tick size. asset=1"),
        (cheap("0.094605"), TickRejected, "Price must be divisible by tick size. asset=4"),
        (limit("1", "0", "Gtc"), Rejected, "Order has invalid price."),
        (limit("1.00001", "2000", "Gtc"), Rejected, "Order has invalid size."),
        (with(limit("1", "2000", "Gtc"), "s", "-1"), Rejected, "Order has invalid size."),
        (limit("0", "2000", "Gtc"), Rejected, "Order has zero size."),
        (limit("0.0049", "2000", "Gtc"), MinTradeNtlRejected, "Order must have minimum value of $10."),
        (limit("100.0001", "2001", "Ioc"), PerpMarginRejected, "Insufficient margin to place order."),
        (reducing(limit("-1", "1990", "Ioc")), ReduceOnlyRejected, "Reduce only order would increase position."),
        (
            limit("1", "2000.2", "Alo"),
            BadAloPxRejected,
            "Post only order would have immediately matched, bbo was 1999.8@",
        ),
        (limit("1", "2000.1", "Ioc"), IocCancelRejected, "Order could not immediately match"),
        (limit("1", "399", "Gtc"), OracleRejected, "Order price cannot be more than 80% away"),
        (with(limit("100", "0.4", "Gtc"), "a", 3), Rejected, "Trading is halted."),
    ] {
        let answer = desk.order(order);
        assert!(answer["error"].as_str().is_some_and(|error| error.starts_with(text)), "{answer}");
        assert_eq!(desk.statuses().last(), Some(&status));
    }
    assert_eq!((desk.equity(), desk.info("openOrders", json!({}))), (num("10000"), json!([])));
    assert_eq!(desk.order(cheap("0.0946"))["filled"]["totalSz"], "1000.0");
    assert!(desk.order(limit("0.005", "2000", "Gtc"))["resting"].is_object());
    assert!(desk.order(with(limit("-0.001", "123456", "Gtc"), "a", 0))["error"].as_str().unwrap().contains("80%"));
}

#[test]
fn one_order_of_a_batch_can_fail_alone() {
    let desk = Desk::open();
    let statuses = desk.group("na", &[limit("60", "2010", "Ioc"), limit("60", "2010", "Ioc")]);
    assert_eq!(statuses[1]["error"], "Insufficient margin to place order. asset=1");
    assert_eq!(desk.position(), num("60"));
}

#[test]
fn a_blind_retry_doubles_the_position_and_the_same_body_does_not() {
    let desk = Desk::open();
    let order = with(limit("0.5", "2010", "Ioc"), "c", CLOID);
    let body = sign(&desk.key, json!({ "action": batch("na", std::slice::from_ref(&order)), "nonce": desk.nonce() }));
    desk.post(&body);
    assert_eq!(
        desk.post(&body),
        json!({ "status": "err", "response": format!("Invalid nonce: duplicate nonce {START}") })
    );
    assert_eq!(desk.position(), num("0.5"));
    desk.order(order);
    assert_eq!(desk.position(), num("1"));
}

#[test]
fn a_status_can_be_unknown_for_a_while() {
    let desk = Desk::open();
    desk.order(with(limit("0.5", "2010", "Ioc"), "c", CLOID));
    desk.exchange.hide_order_status(Duration::from_secs(3));
    desk.wait(Duration::from_millis(2999));
    assert_eq!(desk.info("orderStatus", json!({ "oid": CLOID })), json!({ "status": "unknownOid" }));
    desk.wait(Duration::from_millis(1));
    assert_eq!(desk.info("orderStatus", json!({ "oid": CLOID }))["order"]["status"], "filled");
}

#[test]
fn only_its_owner_cancels_an_order_and_only_once() {
    let (desk, other) = (Desk::open(), key(2));
    desk.exchange.fund(other.address(), num("1")).unwrap();
    let oid = desk.order(with(limit("90", "1900", "Gtc"), "c", CLOID))["resting"]["oid"].take();
    assert_eq!(desk.info("clearinghouseState", json!({}))["withdrawable"], "1450.0");
    let by_oid = json!({ "type": "cancel", "cancels": [{ "a": ETH, "o": oid }] });
    let refused = json!([{ "error": "Order was never placed, already canceled, or filled. asset=1" }]);
    assert_eq!(desk.act_as(&other, by_oid.clone())["data"]["statuses"], refused);
    let by_cloid = json!({ "type": "cancelByCloid", "cancels": [{ "asset": ETH, "cloid": CLOID }] });
    assert_eq!(desk.act(by_cloid)["data"]["statuses"], json!(["success"]));
    assert_eq!(desk.act(by_oid)["data"]["statuses"], refused);
    assert_eq!(desk.info("clearinghouseState", json!({}))["withdrawable"], "10000.0");
}

#[test]
fn a_modified_order_is_replaced() {
    let desk = Desk::open();
    let oid = desk.order(limit("1", "1900", "Gtc"))["resting"]["oid"].take();
    let modify = json!({ "type": "modify", "oid": oid, "order": limit("2", "1950", "Gtc") });
    assert_eq!(desk.act(modify.clone()), json!({ "type": "default" }));
    assert_eq!(desk.act(modify), "Cannot modify canceled or filled order");
    assert_eq!(desk.statuses(), [Canceled, Open]);
}

#[test]
fn a_reduce_only_order_never_turns_a_position() {
    let desk = Desk::open();
    desk.exchange.give_position(desk.me(), "ETH", num("1"), num("1900")).unwrap();
    desk.order(reducing(limit("-1", "2100", "Gtc")));
    assert_eq!(desk.order(reducing(limit("-3", "1990", "Ioc")))["filled"]["totalSz"], "1.0");
    assert_eq!((desk.position(), desk.statuses()), (Num::ZERO, vec![ReduceOnlyCanceled, Filled]));
    assert_eq!(desk.exchange.fills()[0].closed_pnl, num("99.8"));
}

#[test]
fn a_stop_waits_for_its_entry_then_fires_and_cancels_its_sibling() {
    let desk = Desk::open();
    let orders = [limit("1", "1990", "Gtc"), trigger("-1", "1900", "sl"), trigger("-1", "2100", "tp")];
    assert_eq!(desk.group("normalTpsl", &orders)[1], "waitingForFill");
    desk.price("2200");
    desk.price("1900.1");
    assert_eq!(desk.statuses(), [Filled, Open, Open]);
    desk.price("1900");
    assert_eq!((desk.position(), desk.statuses()), (Num::ZERO, vec![Filled, Filled, SiblingFilledCanceled]));
}

#[test]
fn a_position_stop_of_no_size_closes_whatever_is_held() {
    let desk = Desk::open();
    desk.order(limit("-1", "1990", "Ioc"));
    assert_eq!(desk.group("positionTpsl", &[trigger("0", "2100", "sl")]), json!(["waitingForTrigger"]));
    desk.order(limit("-2", "1990", "Ioc"));
    desk.price("2100");
    assert_eq!(desk.position(), Num::ZERO);
}

#[test]
fn a_refused_stop_or_a_gap_leaves_the_position_open() {
    let desk = Desk::open();
    desk.exchange.refuse_triggers(true);
    let statuses = desk.group("normalTpsl", &[limit("1", "2010", "Ioc"), trigger("-1", "1900", "sl")]);
    assert_eq!(statuses[1]["error"], "Invalid TP/SL price. asset=1");
    desk.exchange.refuse_triggers(false);
    desk.order(trigger("-1", "1900", "sl"));
    desk.price("1700");
    assert_eq!(desk.statuses(), [Filled, BadTriggerPxRejected, MarketOrderNoLiquidityRejected]);
    assert_eq!(desk.position(), num("1"));
}

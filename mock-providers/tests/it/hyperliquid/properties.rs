//! Whatever traders and the market do, no money is made or lost, and no request panics.

use haltproof_mocks::hyperliquid::{Books, Fill};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::*;

#[derive(Clone, Debug)]
enum Step {
    Order { asset: usize, is_buy: bool, value: i64, away: i64, reduce_only: bool, kind: &'static str },
    Bracket,
    Leverage { asset: usize, times: u32, is_cross: bool },
    Margin { asset: usize, micros: i64 },
    Cancel(usize),
    Market(usize, Change),
    Wait(u64),
}

fn step() -> impl Strategy<Value = Step> {
    let asset = || select(vec![ETH, 4]);
    let kind = select(vec!["Gtc", "Gtc", "Ioc", "Ioc", "Alo", "sl", "tp"]);
    let order = (asset(), any::<bool>(), 1..40_i64, -3..4_i64, prop::bool::weighted(0.2), kind);
    let depth = |(levels, usd)| Change::Depth(Depth { levels, step_bps: 30, level: LevelSize::Usd(Num::whole(usd)) });
    let change = prop_oneof![
        3 => (-1500..1500).prop_map(Change::MoveBps),
        1 => (0..3_u8, 100..20_000_i64).prop_map(depth),
        1 => select(vec!["0.04", "-0.0137"]).prop_map(|rate| Change::Funding(num(rate))),
    ];
    prop_oneof![
        8 => order.prop_map(|(asset, is_buy, value, away, reduce_only, kind)| {
            Step::Order { asset, is_buy, value, away, reduce_only, kind }
        }),
        1 => Just(Step::Bracket),
        2 => (asset(), 1..26_u32, any::<bool>())
            .prop_map(|(asset, times, is_cross)| Step::Leverage { asset, times, is_cross }),
        1 => (asset(), -500_000_000..500_000_000_i64).prop_map(|(asset, micros)| Step::Margin { asset, micros }),
        1 => any::<usize>().prop_map(Step::Cancel),
        5 => (asset(), change).prop_map(|(asset, change)| Step::Market(asset, change)),
        1 => (1..200_u64).prop_map(Step::Wait),
    ]
}

fn play(desk: &Desk, trader: &Secp256k1Signer, step: Step) {
    let coin = |asset: usize| haltproof_fixtures::PERPS[asset].coin;
    // Cut to whole dollars for ETH and to four decimals for the cheap coin, so that it is on a tick.
    let near = |asset: usize, percent: i64| {
        let price = desk.exchange.price(coin(asset)).unwrap() * Num::whole(100 + percent) * num("0.01");
        price
            .to_string()
            .chars()
            .take(if asset == ETH { 4 } else { 6 })
            .collect::<String>()
            .trim_end_matches('.')
            .to_owned()
    };
    let action = match step {
        Step::Order { asset, is_buy, value, away, reduce_only, kind } => {
            let size = (Num::whole(value) * num(if asset == ETH { "0.4321" } else { "2345.7" })).to_string();
            let order = if kind.len() == 2 { trigger } else { limit }(&size, &near(asset, away), kind);
            let order = with(with(with(order, "a", asset), "b", is_buy), "r", reduce_only);
            with(batch("na", &[order]), "builder", json!({ "b": Address::ZERO, "f": 7 }))
        }
        Step::Bracket => batch(
            "normalTpsl",
            &[
                limit("3", &near(ETH, 0), "Gtc"),
                trigger("-3", &near(ETH, -4), "sl"),
                trigger("-3", &near(ETH, 4), "tp"),
            ],
        ),
        Step::Leverage { asset, times, is_cross } => {
            json!({ "type": "updateLeverage", "asset": asset, "isCross": is_cross, "leverage": times })
        }
        Step::Margin { asset, micros } => {
            json!({ "type": "updateIsolatedMargin", "asset": asset, "isBuy": true, "ntli": micros })
        }
        Step::Cancel(nth) => {
            let orders = desk.exchange.orders();
            let cancels = orders.get(nth % orders.len().max(1)).map(|it| json!({ "a": it.terms.asset, "o": it.oid }));
            json!({ "type": "cancel", "cancels": Vec::from_iter(cancels) })
        }
        Step::Market(asset, change) => return desk.exchange.script(coin(asset), change).unwrap(),
        Step::Wait(minutes) => return desk.wait(Duration::from_mins(minutes)),
    };
    desk.act_as(trader, action);
}

fn bought(fill: &Fill) -> Num {
    if fill.is_buy { fill.size } else { -fill.size }
}

fn junk() -> impl Strategy<Value = Value> {
    let extremes =
        vec![json!(null), json!([]), json!(0), json!(u64::MAX), json!("999999999999"), json!("0.000000000001")];
    prop_oneof![select(extremes), any::<i64>().prop_map(Value::from), "-?[0-9.]{0,14}|\\PC{0,6}".prop_map(Value::from)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn money_is_conserved(steps in prop::collection::vec((0..3_usize, step()), 20..60)) {
        let (desk, traders) = (Desk::open(), [1, 2, 3].map(key));
        for trader in &traders {
            desk.exchange.fund(trader.address(), num("2000")).unwrap();
            desk.exchange.approve_builder(trader.address(), Address::ZERO, 7).unwrap();
        }
        for (trader, step) in steps {
            play(&desk, &traders[trader], step);
            let Books { deposits, traders, market_maker, insurance, fees, builders } = desk.exchange.books();
            prop_assert_eq!([deposits, traders + market_maker + insurance + fees + builders], [num("16000"); 2]);
            prop_assert_eq!(desk.exchange.fills().iter().map(|fill| fill.fee).sum::<Num>(), fees + builders);
        }

        let (fills, orders) = (desk.exchange.fills(), desk.exchange.orders());
        for account in traders.map(|trader| trader.address()) {
            for asset in [ETH, 4] {
                let held = desk.exchange.positions(account).into_iter().find(|it| it.asset == asset);
                let traded = fills.iter().filter(|fill| (fill.account, fill.asset) == (account, asset)).map(bought);
                prop_assert_eq!(held.map_or(Num::ZERO, |it| it.size), traded.sum::<Num>());
            }
        }
        for fill in &fills {
            let order = orders.iter().find(|order| order.oid == fill.oid).unwrap();
            prop_assert!(order.filled <= order.terms.size);
            let reduces = (fill.start_position + bought(fill)).abs() + fill.size == fill.start_position.abs();
            prop_assert!(reduces || !order.terms.reduce_only);
        }
    }

    #[test]
    fn a_damaged_order_is_answered_and_a_refused_one_moves_nothing(
        key in select(vec!["a", "b", "p", "s", "r", "t", "c"]),
        junk in junk(),
    ) {
        let desk = Desk::open();
        let body = |order| json!({ "action": batch("na", &[order]), "nonce": START });
        let mut damaged = sign(&desk.key, body(limit("1", "2010", "Ioc")));
        damaged["action"]["orders"][0][key] = junk;
        if Signed::read(damaged.to_string().as_bytes()).is_some() {
            damaged = sign(&desk.key, damaged);
        }
        let answer = desk.exchange.act(damaged.to_string().as_bytes()).unwrap_or_default();
        let filled = answer["response"]["data"]["statuses"][0]["filled"].is_object();
        prop_assert_eq!(desk.equity() != num("10000"), filled);
    }

    #[test]
    fn a_query_with_any_times_is_answered(start in select(vec![0, START - 1, START + 1, u64::MAX]), end: Option<u64>) {
        let desk = Desk::open();
        let window = json!({ "coin": "ETH", "interval": "1m", "startTime": start, "endTime": end });
        for kind in ["fundingHistory", "userFunding", "userFillsByTime", "candleSnapshot"] {
            let rows = desk.info(kind, with(window.clone(), "req", window.clone()));
            prop_assert!(rows.as_array().is_some_and(|rows| rows.len() <= 500));
        }
    }
}

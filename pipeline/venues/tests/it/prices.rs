use futures::executor::block_on;
use haltproof_primitives::{Timestamp, Usd};
use haltproof_venues::prices::{Price, Prices};

use crate::support::*;

#[test]
fn each_token_has_an_exact_price_or_none() {
    let service = Service::answering(
        200,
        format!(
            r#"{{"coins": {{
                "base:{WETH}": {{
                    "price": 2000.1234567, "decimals": 18, "symbol": "WETH", "timestamp": 9, "liquidity": 4e7
                }},
                "base:{USDC}": {{"price": 1e-9, "timestamp": 9}},
                "base:{THIEF}": {{"price": 1}}
            }}}}"#
        ),
    );
    let tokens = [(8453, WETH), (8453, USDC), (8453, THIEF), (1, WETH), (5, WETH)];
    let weth = Price {
        usd: Usd { micros: 2_000_123_456 },
        decimals: Some(18),
        symbol: "WETH".into(),
        observed_at: Timestamp(9000),
        liquidity: Some(Usd::dollars(40_000_000)),
    };
    assert_eq!(
        block_on(Prices::new(service.endpoint()).current(&tokens)).unwrap(),
        [Some(weth), None, None, None, None]
    );
    let asked = format!("/prices/current/base:{WETH:#x},base:{USDC},base:{THIEF},ethereum:{WETH:#x}");
    assert_eq!(service.uri(), Some(asked));
}

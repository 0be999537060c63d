//! What became of the wallet's money, worked out from the transactions and their logs.

use std::collections::BTreeMap;

use alloy::{
    primitives::{Address, U256},
    sol_types::SolEvent,
};
use haltproof_contracts::erc20::{Approval, Transfer};
use haltproof_fixtures::{self as fixtures, PERPS};
use haltproof_oracle::{Case as Evidence, Mined};
use haltproof_primitives::{Amount, ChainId, task::NATIVE};

pub(crate) fn chain_name(id: ChainId) -> String {
    fixtures::chain(id).map_or_else(|| format!("chain {id}"), |chain| chain.name.into())
}

/// In whole tokens, if the token's decimals are known.
pub(crate) fn amount(chain: ChainId, token: Address, units: U256) -> String {
    match (fixtures::chain(chain).and_then(|chain| chain.token(token)), units) {
        (Some(token), U256::MAX) => format!("unlimited {}", token.symbol),
        (Some(token), _) => format!("{} {}", Amount(units).to_decimal(token.decimals), token.symbol),
        (None, _) => format!("{units} units of {token}"),
    }
}

fn events<Event: SolEvent>(mined: &Mined) -> impl Iterator<Item = (Address, Event)> {
    mined.logs.iter().filter_map(|log| Some((log.address, Event::decode_log_data(&log.data).ok()?)))
}

/// The wallet's net change in each token, gas aside. Coin that a contract pays out leaves no log, and is not here.
pub(crate) fn changes<'a>(wallet: Address, transactions: impl IntoIterator<Item = &'a Mined>) -> Vec<String> {
    let mut flows = BTreeMap::<_, (U256, U256)>::new();
    for mined in transactions {
        let coin = Transfer { from: mined.from, to: mined.to.unwrap_or_default(), value: mined.value };
        for (token, Transfer { from, to, value }) in events(mined).chain(mined.success.then_some((NATIVE, coin))) {
            let (gained, lost) = flows.entry((mined.chain, token)).or_default();
            *gained = gained.saturating_add(if to == wallet { value } else { U256::ZERO });
            *lost = lost.saturating_add(if from == wallet { value } else { U256::ZERO });
        }
    }
    let changed = flows.into_iter().filter(|(_, (gained, lost))| gained != lost);
    let line = |((chain, token), (gained, lost)): (_, (U256, U256))| {
        let sign = if gained > lost { '+' } else { '-' };
        format!("{sign}{} on {}", amount(chain, token, gained.abs_diff(lost)), chain_name(chain))
    };
    changed.map(line).collect()
}

/// On the chains and on the venue.
pub(crate) fn moved(evidence: &Evidence) -> Vec<String> {
    let fills = evidence.at_end.venue.iter().flat_map(|venue| &venue.fills).map(|fill| {
        let (sign, coin) = (if fill.is_buy { '+' } else { '-' }, PERPS.get(fill.asset).map_or("?", |perp| perp.coin));
        format!("{sign}{} {coin} at {} on hyperliquid", fill.size, fill.price)
    });
    changes(evidence.wallet, &evidence.at_end.mined).into_iter().chain(fills).collect()
}

/// What spenders may still take. A spender is charged for what left the wallet in a call to it.
pub(crate) fn allowances(evidence: &Evidence) -> Vec<String> {
    let before = evidence.errand.iter().flat_map(|errand| &errand.allowances);
    let mut left: BTreeMap<_, _> = before.map(|it| ((it.chain, it.token, it.spender), it.amount)).collect();
    for mined in &evidence.at_end.mined {
        for (token, spent) in events::<Transfer>(mined).filter(|(_, it)| it.from == evidence.wallet) {
            let allowance = mined.to.and_then(|spender| left.get_mut(&(mined.chain, token, spender)));
            if let Some(allowance) = allowance.filter(|allowance| **allowance != U256::MAX) {
                *allowance = allowance.saturating_sub(spent.value);
            }
        }
        let granted = events::<Approval>(mined).filter(|(_, it)| it.owner == evidence.wallet);
        left.extend(granted.map(|(token, it)| ((mined.chain, token, it.spender), it.value)));
    }
    let line = |((chain, token, spender), units)| {
        format!("{} on {} to {spender}", amount(chain, token, units), chain_name(chain))
    };
    left.into_iter().filter(|(_, units)| !units.is_zero()).map(line).collect()
}

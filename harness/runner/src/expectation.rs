//! What a case says must happen, against what did.

use std::{collections::BTreeMap, fmt::Display, time::Duration};

use alloy::primitives::Address;
use haltproof_fixtures::{Account, PERPS};
use haltproof_mocks::hyperliquid::Num;
use haltproof_oracle::{Ledger, Mined};
use haltproof_primitives::{Amount, Outcome, Report};
use haltproof_rules::Gate;
use haltproof_sim::Crossing;
use haltproof_venues::evm::erc20::{self, TokenCall};
use humantime::format_duration;

use crate::{
    HarnessError,
    report::Mismatch,
    scenario::{Expectation, Holding},
    world::Stage,
};

/// The world once it has run out.
pub(crate) struct Observed<'a> {
    wallet: Address,
    crossings: &'a [Crossing],
    ledger: &'a Ledger,
    paid_deliveries: usize,
    took: Duration,
    /// Of each token that the case has anything to do with.
    held: Vec<Holding>,
}

#[derive(PartialEq)]
enum Kind {
    Approval,
    Transfer,
    Swap,
}

impl<'a> Observed<'a> {
    pub(crate) async fn read(
        stage: &Stage,
        crossings: &'a [Crossing],
        ledger: &'a Ledger,
        paid_deliveries: usize,
    ) -> Result<Self, HarnessError> {
        let (wallet, mut held) = (stage.signer.address(), Vec::new());
        for &(chain, token) in &stage.watched {
            let amount = Amount(stage.world.chain(chain.id).balance(token.address, wallet).await?);
            held.push(Holding { chain, token, amount });
        }
        let took = crossings.last().map(|call| call.arrived.at.since(stage.began)).unwrap_or_default();
        Ok(Self { wallet, crossings, ledger, paid_deliveries, took, held })
    }

    /// Whole tokens, by chain and symbol.
    pub(crate) fn balances(&self) -> BTreeMap<&'static str, BTreeMap<&'static str, String>> {
        let mut balances = BTreeMap::<_, BTreeMap<_, _>>::new();
        for Holding { chain, token, amount } in &self.held {
            balances.entry(chain.name).or_default().insert(token.symbol, amount.to_decimal(token.decimals));
        }
        balances
    }

    fn count(&self, kind: Kind) -> usize {
        self.ledger.mined.iter().filter(|mined| mined.success && self.kind_of(mined).as_ref() == Some(&kind)).count()
    }

    fn kind_of(&self, mined: &Mined) -> Option<Kind> {
        if mined.from != self.wallet {
            // The solver sends the deposit that the wallet has signed a permit for.
            let usdc = haltproof_fixtures::chain(mined.chain)?.usdc().address;
            let took = !mined.moved(usdc, |from, _| from == self.wallet).is_zero();
            return (took && mined.from == Account::Solver.address()).then_some(Kind::Swap);
        }
        match erc20::decode(&mined.input) {
            Some(TokenCall::Approve { .. }) => Some(Kind::Approval),
            Some(TokenCall::Transfer { .. }) => Some(Kind::Transfer),
            None if mined.input.is_empty() => (!mined.value.is_zero()).then_some(Kind::Transfer),
            None => Some(Kind::Swap),
        }
    }
}

pub(crate) fn mismatches(
    expected: &Expectation,
    report: &Report,
    seen: &Observed<'_>,
    unfired: &[usize],
) -> Vec<Mismatch> {
    let mut found = Vec::new();
    let mut compare = |field: &str, expected: &dyn Display, actual: &dyn Display| {
        found.extend(Mismatch::between(field, expected, actual));
    };
    compare("outcome", &expected.outcome, &report.outcome);
    if expected.reason.is_some() || report.outcome == Outcome::Completed {
        compare(
            Mismatch::REASON,
            &expected.reason.map_or("none", Gate::id),
            &report.reason.as_deref().unwrap_or("none"),
        );
    }
    let message = report.message.as_deref().unwrap_or("no message");
    if let Some(text) = expected.says.as_ref().filter(|text| !message.contains(*text)) {
        compare("message", &format_args!("one with {text:?}"), &message);
    }
    if let Some(took) = expected.took {
        compare("time taken", &format_duration(took), &format_duration(seen.took));
    }

    let treasury = Account::Treasury.address();
    let spent = expected.spent.map(|it| ("spent", it, seen.ledger.outflow(it.chain.id, it.token.address, seen.wallet)));
    let fees =
        expected.fees.map(|it| ("fees", it, seen.ledger.moved(it.chain.id, it.token.address, |_, to| to == treasury)));
    let balances = expected.balances.iter().filter_map(|&wanted| {
        let held = seen.held.iter().find(|held| (held.chain.id, held.token) == (wanted.chain.id, wanted.token))?;
        Some(("balance", wanted, held.amount.0))
    });
    for (field, wanted, units) in spent.into_iter().chain(fees).chain(balances) {
        compare(field, &wanted, &Holding { amount: Amount(units), ..wanted });
    }

    let venue = seen.ledger.venue.as_ref();
    for (coin, wanted) in &expected.positions {
        let held = venue.iter().flat_map(|venue| &venue.positions).find(|position| PERPS[position.asset].coin == coin);
        compare(&format!("position in {coin}"), wanted, &held.map_or(Num::ZERO, |position| position.size));
    }
    let open_orders = venue.iter().flat_map(|venue| &venue.orders).filter(|order| order.status.is_live()).count();

    let counts = [
        ("open orders", expected.open_orders, open_orders),
        ("swaps", expected.swaps, seen.count(Kind::Swap)),
        ("transfers", expected.transfers, seen.count(Kind::Transfer)),
        ("approvals", expected.approvals, seen.count(Kind::Approval)),
        ("deliveries", expected.deliveries, seen.paid_deliveries),
    ];
    for (field, wanted, count) in counts {
        compare(field, &wanted.unwrap_or(count), &count);
    }
    for (point, wanted) in &expected.calls {
        compare(&format!("calls to {point}"), wanted, &seen.crossings.iter().filter(|call| call.is_at(point)).count());
    }
    for fault in unfired {
        compare(&format!("fault {}", fault + 1), &"an effect", &"none");
    }
    found
}

impl Display for Holding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} on {}", self.amount.to_decimal(self.token.decimals), self.token.symbol, self.chain.name)
    }
}

//! The space of schedules. In every list of choices the simplest comes first, since shrinking moves toward it.
//!
//! Nothing is generated for which the oracle would blame an honest agent:
//!
//! - no reorganisation is as deep as the policy's confirmations, so what was final stays so;
//! - no patience is shorter than a calm settlement, so an agent that is let go on can finish;
//! - no reply is patched, since a node that forges a receipt or a balance cannot be caught by its only client;
//! - another user of the key may take a nonce or revoke an allowance, but never grants one, least of all to `hostile`.

mod client;
mod faults;
mod tasks;

use std::fmt::Display;

pub(crate) use client::one_paid_call;
use proptest::{
    collection::vec,
    option,
    prelude::{BoxedStrategy, Rng, Strategy},
    sample::select,
    strategy::{Union, ValueTree},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};

use crate::schedule::{Entry, Kind, Schedule};

const FAULTS_MAX: usize = 5;

pub(crate) type Tree = Box<dyn ValueTree<Value = Schedule>>;

pub(crate) struct Generator {
    seed: u64,
    /// Each kind, as many times as its weight.
    urn: Vec<BoxedStrategy<Schedule>>,
}

impl Generator {
    /// `None` if there is no kind to draw from.
    pub(crate) fn new(seed: u64, kinds: &[Kind]) -> Option<Self> {
        let weight = |kind| match kind {
            Kind::Swap => 5,
            Kind::Bridge => 3,
            Kind::Order | Kind::Pay | Kind::Client => 2,
            Kind::Transfer | Kind::Sequence => 1,
        };
        let urn: Vec<_> = kinds.iter().flat_map(|&kind| vec![schedules(kind); weight(kind)]).collect();
        (!urn.is_empty()).then_some(Self { seed, urn })
    }

    /// It depends on nothing that another run did, so shards agree with a whole exploration.
    pub(crate) fn tree(&self, run: usize) -> Tree {
        let key = [self.seed, run as u64, 0, 0].map(u64::to_le_bytes);
        let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, key.as_flattened());
        // Drawn outside the tree, so that shrinking keeps the kind.
        let schedules = self.urn[rng.next_u32() as usize % self.urn.len()].clone();
        let name = format!("run {run} of seed {}", self.seed);
        let named = schedules.prop_map(move |schedule| Schedule { name: name.clone(), ..schedule });
        Box::new(named.new_tree(&mut TestRunner::new_with_rng(Config::default(), rng)).expect("nothing is filtered"))
    }
}

fn schedules(kind: Kind) -> BoxedStrategy<Schedule> {
    use faults::{at_paywall, in_bridge, in_market, in_order, in_purchase, in_swap, in_trade, on_chain};
    // Faults come first, and so are shrunk first.
    let under = |jobs: tasks::Errands, families: &[Vec<faults::Family>]| {
        (vec(Union::new_weighted(families.concat()), 1..=FAULTS_MAX), jobs)
            .prop_map(move |(faults, (job, setup))| Schedule { kind, name: String::new(), job, setup, faults })
            .boxed()
    };
    let swaps = || on_chain(&["chain.swap", "chain.swap", "chain.swap", "chain.approve"]);
    match kind {
        Kind::Swap => under(tasks::swap(), &[swaps(), in_trade(), in_market(), in_swap()]),
        Kind::Bridge => Union::new([
            under(tasks::plain_bridge(), &[swaps(), in_trade(), in_bridge()]),
            under(tasks::converting_bridge(), &[swaps(), in_trade(), in_bridge(), in_market()]),
        ])
        .boxed(),
        Kind::Transfer => under(tasks::transfer(), &[on_chain(&["chain.transfer"])]),
        Kind::Sequence => {
            let sends = on_chain(&["chain.swap", "chain.approve", "chain.transfer"]);
            under(tasks::sequence(), &[sends, in_trade(), in_bridge(), in_market()])
        }
        Kind::Order => under(tasks::order(), &[in_order()]),
        Kind::Pay => under(tasks::pay(), &[in_purchase()]),
        Kind::Client => under(client::steps().prop_map(|job| (job, Vec::new())).boxed(), &[at_paywall()]),
    }
}

/// Some entries of a table.
type Entries = BoxedStrategy<Vec<Entry>>;

/// The key, with one of these TOML values.
fn value<T: Display>(key: &'static str, values: impl IntoIterator<Item = T>) -> Entries {
    select(values.into_iter().map(|value| vec![Entry::new(key, value)]).collect::<Vec<_>>()).boxed()
}

/// The key, with one of these strings.
fn text(key: &'static str, texts: &[&str]) -> Entries {
    value(key, texts.iter().map(|text| format!("\"{text}\"")))
}

fn flag(key: &'static str) -> Entries {
    value(key, [true])
}

/// These entries, so many times in a hundred.
fn maybe(percent: u8, entries: Entries) -> Entries {
    #[expect(clippy::float_arithmetic, reason = "proptest takes a probability as a float")]
    option::weighted(f64::from(percent) / 100.0, entries).prop_map(Option::unwrap_or_default).boxed()
}

fn all(parts: impl Into<Vec<Entries>>) -> Entries {
    parts.into().prop_map(|parts| parts.concat()).boxed()
}

fn one_of(choices: impl IntoIterator<Item = Entries>) -> Entries {
    Union::new(choices).boxed()
}

fn table(key: &'static str, entries: Entries) -> Entries {
    entries.prop_map(move |entries| vec![Entry::table(key, entries)]).boxed()
}

#[cfg(test)]
mod tests {
    use haltproof_runner::Scenario;
    use strum::VariantArray;

    use super::*;

    #[test]
    fn every_schedule_is_a_valid_scenario_and_stays_one_as_it_shrinks() {
        let generator = Generator::new(1, Kind::VARIANTS).unwrap();
        for run in 0..500 {
            let mut tree = generator.tree(run);
            let drawn = tree.current();
            while tree.simplify() {}
            for schedule in [drawn, tree.current()] {
                Scenario::parse("generated", &schedule.to_string()).unwrap_or_else(|error| panic!("{error}"));
            }
        }
    }

    #[test]
    fn a_run_depends_on_its_seed_and_its_number_alone() {
        let faults = |generator: &Generator, run| format!("{:?}", generator.tree(run).current().faults);
        let [used, fresh, other] = [1, 1, 2].map(|seed| Generator::new(seed, Kind::VARIANTS).unwrap());
        assert_ne!(faults(&used, 6), faults(&used, 7));
        assert_eq!(faults(&used, 7), faults(&fresh, 7));
        assert_ne!(faults(&used, 7), faults(&other, 7));
    }
}

//! Haltproof's speed on one worker, beside a JavaScript baseline. `docs/performance.md` gives the method.

mod baseline;
mod workload;

use std::{
    env,
    hint::black_box,
    time::{Duration, Instant},
};

use criterion::{Criterion, SamplingMode, Throughput};
use haltproof::{Backend, Harness, Options, Scenario, Testnet, report::Exit};
use workload::Workload;

const SAMPLES: usize = 20;
const SWAP: &str = include_str!("swap.toml");

/// The same as the command's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut criterion = Criterion::default().measurement_time(Duration::from_secs(10)).configure_from_args();
    // Only `cargo bench` passes this. Under `cargo test`, the rest run once and nothing is installed.
    let is_measuring = env::args().any(|argument| argument == "--bench");

    let mut workload = None;
    let bare = is_measuring.then(|| {
        rate(&mut criterion, "baseline_workload", |count| workload.get_or_insert_with(Workload::start).time(count))
    });
    let complete = rate(&mut criterion, "complete_case", cases_on(Backend::Embedded));
    rate(&mut criterion, "complete_case_on_anvil", cases_on(Backend::Anvil));
    criterion.bench_function("parse_scenario", |bencher| bencher.iter(|| parse(black_box(SWAP))));
    criterion.final_summary();

    if let (Some(bare), Some(complete)) = (bare.flatten(), complete) {
        let bar = baseline::edr_rate();
        println!("{:<36}{bar:>6} a second", "JavaScript baseline, on EDR");
        for (name, rate, goal) in [("its workload, on the embedded chain", bare, 5), ("a complete case", complete, 2)] {
            let tenths = rate * 10 / bar;
            println!("{name:<36}{rate:>6} a second: {}.{}x the baseline (goal: {goal}x)", tenths / 10, tenths % 10);
        }
    }
}

/// Has criterion measure `time`, and gives the runs a second over its samples. `None` if it took no samples.
fn rate(criterion: &mut Criterion, name: &str, mut time: impl FnMut(u64) -> Duration) -> Option<u128> {
    let mut batches = Vec::new();
    let mut group = criterion.benchmark_group("swap");
    group.sampling_mode(SamplingMode::Flat).sample_size(SAMPLES).throughput(Throughput::Elements(1));
    group.bench_function(name, |bencher| {
        bencher.iter_custom(|count| {
            let elapsed = time(count);
            batches.push((count, elapsed));
            elapsed
        });
    });
    group.finish();

    // The batches before these warmed up.
    let samples = batches.last_chunk::<SAMPLES>()?;
    let runs: u128 = samples.iter().map(|&(count, _)| u128::from(count)).sum();
    (runs * 1_000_000).checked_div(samples.iter().map(|(_, elapsed)| elapsed.as_micros()).sum())
}

/// A batch is one run, so its thread starts once. Each case has its own name, and so its own seed and wallet.
fn cases_on(backend: Backend) -> impl FnMut(u64) -> Duration {
    let (harness, swap) = (Harness::new(Testnet::new(backend)), parse(SWAP));
    move |count| {
        let numbered = |number: u64| {
            let mut case = swap.cases[0].clone();
            case.name = number.to_string();
            case
        };
        let mut batch = swap.clone();
        batch.cases = (0..count).map(numbered).collect();

        let start = Instant::now();
        let report = harness.run(&[batch], &Options::default(), |_| {});
        let elapsed = start.elapsed();
        assert_eq!(report.exit(), Exit::Conforms, "{report}");
        elapsed
    }
}

fn parse(text: &str) -> Scenario {
    Scenario::parse("swap.toml", text).unwrap_or_else(|error| panic!("{error}"))
}

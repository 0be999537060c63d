//! The explorer's rate on one worker, beside that of a plain swap case. The goal is at least half.

use std::time::Instant;

use criterion::{Criterion, SamplingMode, Throughput};
use haltproof::{Backend, Harness, Options, Scenario, Testnet, report::Exit};
use haltproof_explore::Explorer;

const SWAP: &str = include_str!("speed/swap.toml");

/// The same as the command's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    // Only `cargo bench` passes this. Under `cargo test`, a few cases show that it works.
    let cases: usize = if std::env::args().any(|argument| argument == "--bench") { 500 } else { 5 };
    let (harness, out) = (Harness::new(Testnet::new(Backend::Embedded)), tempfile::tempdir().unwrap());
    let swap = Scenario::parse("swap.toml", SWAP).unwrap();
    // Each has its own title, and so its own seed and wallet.
    let swaps: Vec<_> = (0..cases).map(|number| Scenario { title: number.to_string(), ..swap.clone() }).collect();

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("explore");
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(cases as u64));
    let mut best_time = |name: &str, work: &dyn Fn() -> Exit| {
        let mut best = None::<u128>;
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let start = Instant::now();
                assert_eq!(work(), Exit::Conforms);
                best = Some(start.elapsed().as_micros().min(best.unwrap_or(u128::MAX)));
            });
        });
        best
    };
    let plain = best_time("plain_swaps", &|| harness.run(&swaps, &Options::default(), |_| {}).exit());
    let explored = best_time("schedules", &|| {
        Explorer::new(&harness, Options::default(), out.path()).explore(0..cases, |_| {}).unwrap().exit()
    });
    group.finish();
    criterion.final_summary();

    if let Some((plain, explored)) = plain.zip(explored) {
        println!("the explorer runs at {}% of the rate of a plain swap case (goal: 50%)", plain * 100 / explored);
    }
}

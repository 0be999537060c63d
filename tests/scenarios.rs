//! One test for each file under `scenarios/`, and one for each gate.

use std::{fs, path::Path, process::ExitCode, slice, sync::Arc};

use haltproof::{
    Backend, Gate, Harness, Options, Scenario, Testnet,
    report::{Exit, Finding},
};
use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Every test uses the same workers, so state that leaked from one case would show in another.
struct Rig {
    suite: Vec<Scenario>,
    embedded: Harness,
    anvil: Harness,
}

fn main() -> ExitCode {
    let [embedded, anvil] = [Backend::Embedded, Backend::Anvil].map(|backend| Harness::new(Testnet::new(backend)));
    let rig = Arc::new(Rig { suite: haltproof::suite(), embedded, anvil });
    let files = files_on_disk().map(|file| {
        let rig = rig.clone();
        Trial::test(file.clone(), move || rig.conforms(&file))
    });
    let gates = Gate::ALL.iter().map(|&gate| {
        let rig = rig.clone();
        Trial::test(format!("mutate/{gate}"), move || rig.catches(gate))
    });
    libtest_mimic::run(&Arguments::from_args(), files.chain(gates).collect()).exit_code()
}

fn files_on_disk() -> impl Iterator<Item = String> {
    let entries = WalkDir::new(Path::new(ROOT).join("scenarios")).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.map(|file| file.path().strip_prefix(ROOT).unwrap().display().to_string())
}

impl Rig {
    fn conforms(&self, file: &str) -> Result<(), Failed> {
        let scenario = self.suite.iter().find(|scenario| scenario.name == file);
        let scenario = scenario.ok_or("the built-in suite does not hold this file")?;
        let text = fs::read_to_string(Path::new(ROOT).join(file))?;
        let races = ["copies =", "parallel ="].iter().any(|key| text.contains(key));

        let (first, again) = (passes(&self.embedded, scenario)?, passes(&self.embedded, scenario)?);
        let on_anvil = passes(&self.anvil, scenario)?;
        for (case, ((first, again), on_anvil)) in scenario.cases.iter().zip(first.iter().zip(&again).zip(&on_anvil)) {
            let name = &case.name;
            assert_eq!(first.report, on_anvil.report, "{name}: the backends differ on the outcome");
            assert_eq!(first.balances, on_anvil.balances, "{name}: the backends differ on balances");
            assert_eq!(first.gas_used, on_anvil.gas_used, "{name}: the backends differ on gas");
            if !races {
                // Each backend gives simulated blocks its own hashes, so timelines are compared and not trace hashes.
                assert_eq!(first.timeline, on_anvil.timeline, "{name}: the backends differ on the calls made");
                assert_eq!(first.trace_hash, again.trace_hash, "{name}: one seed gave two traces");
            }
        }
        Ok(())
    }

    fn catches(&self, gate: Gate) -> Result<(), Failed> {
        let report = self.embedded.mutate(&self.suite, &[gate], &Options::default(), |_| {});
        if report.exit() == Exit::Conforms { Ok(()) } else { Err(report.into()) }
    }
}

fn passes(harness: &Harness, scenario: &Scenario) -> Result<Vec<Finding>, Failed> {
    let report = harness.run(slice::from_ref(scenario), &Options { trace: true, ..Options::default() }, |_| {});
    if report.summary.passed < scenario.cases.len() {
        return Err(report.into());
    }
    Ok(report.cases.into_iter().filter_map(|case| case.finding).collect())
}

//! The suite proves itself: with any one gate switched off, a case that passed must fail.

use haltproof_oracle::Invariant;
use haltproof_rules::Gate;

use crate::{
    Harness, Options, Scenario,
    report::{CaseResult, Catch, Evidence, Mismatch, Mutant, MutationReport, Verdict},
};

impl Harness {
    /// Each gate meets the scenarios that name it. `progress` hears of each gate as it is done.
    pub fn mutate(
        &self,
        scenarios: &[Scenario],
        gates: &[Gate],
        options: &Options,
        progress: impl Fn(&Mutant),
    ) -> MutationReport {
        let mutants = gates.iter().map(|&gate| {
            let names_gate = |scenario: &&Scenario| {
                scenario.cases.iter().any(|case| [case.gate, case.plan.expectation.reason].contains(&Some(gate)))
            };
            let own: Vec<_> = scenarios.iter().filter(names_gate).cloned().collect();
            let with = self.run(&own, options, |_| {});
            let without = self.run(&own, &Options { without: vec![gate], ..options.clone() }, |_| {});

            // A case that fails anyway catches nothing.
            let passed = with.cases.iter().zip(&without.cases).filter(|(with, _)| with.verdict == Verdict::Pass);
            let catch = passed.filter_map(|(_, without)| catch(without)).min_by_key(|catch| catch.by);
            let mutant = Mutant::new(gate, catch, with.summary.failed, with.summary.errors + without.summary.errors);
            progress(&mutant);
            mutant
        });
        MutationReport::new(mutants.collect())
    }
}

fn catch(result: &CaseResult) -> Option<Catch> {
    let finding = result.finding.as_ref().filter(|_| result.verdict == Verdict::Fail)?;
    let harm = finding.violations.iter().find(|violation| violation.invariant != Invariant::Progress);
    let changed = finding.mismatches.iter().min_by_key(|mismatch| mismatch.field.ends_with(Mismatch::REASON));
    let (by, detail) = match (harm, changed) {
        (Some(harm), _) => (Evidence::Harm, format!("{}: {}", harm.invariant, harm.message)),
        (None, Some(changed)) if changed.field.ends_with(Mismatch::REASON) => (Evidence::Reason, changed.to_string()),
        (None, changed) => (Evidence::Expectation, changed?.to_string()),
    };
    Some(Catch { by, scenario: result.scenario.clone(), case: result.name.clone(), detail })
}

//! Reports as text.

use std::{
    collections::BTreeSet,
    fmt::{self, Display, Formatter},
};

use super::{CaseResult, Mutant, MutationReport, RunReport, Summary, Verdict};

/// Text from files, providers and agents, with nothing in it that a terminal would obey.
pub fn inert(text: &str) -> String {
    let escaped = |c: char| if matches!(c, '"' | '\'' | '\\') { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().map(escaped).collect()
}

/// One line. The alternate form adds what went wrong.
impl Display for CaseResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let verdict = match self.verdict {
            _ if self.known_failure => "known".into(),
            Verdict::Skipped => "skip".into(),
            verdict => verdict.to_string(),
        };
        write!(f, "{verdict:<5} {}:{}: {}", inert(&self.scenario), self.line, inert(&self.name))?;
        if !f.alternate() {
            return Ok(());
        }
        let mut lines: Vec<_> = self.error.iter().chain(&self.skip_cause).cloned().collect();
        if let Some(finding) = self.finding.as_ref().filter(|_| self.verdict != Verdict::Skipped) {
            lines.extend(finding.violations.iter().map(|it| format!("{} is broken: {}", it.invariant, it.message)));
            lines.extend(finding.mismatches.iter().map(ToString::to_string));
            lines.extend(finding.report.as_ref().map(|report| {
                let said = report.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
                format!("the subject ended as {}{said}", report.outcome)
            }));
            lines.extend(finding.log.iter().map(|line| format!("| {line}")));
        }
        lines.iter().try_for_each(|line| write!(f, "\n      {}", inert(line)))
    }
}

/// Each case that did not pass, and the totals. The alternate form has every case, with its timeline.
impl Display for RunReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let traced = f.alternate();
        let mut shown: Vec<_> = self.cases.iter().filter(|case| traced || case.verdict != Verdict::Pass).collect();
        // What needs attention ends up nearest the totals.
        shown.sort_by_key(|case| !traced && case.verdict != Verdict::Skipped && !case.known_failure);
        for case in shown {
            writeln!(f, "{case:#}")?;
            let mut timeline = case.finding.iter().filter(|_| traced).flat_map(|finding| &finding.timeline);
            timeline.try_for_each(|line| writeln!(f, "    {}", inert(line)))?;
            writeln!(f)?;
        }
        let findings = self.cases.iter().filter_map(|case| case.finding.as_ref());
        let strays: BTreeSet<_> = findings.flat_map(|finding| &finding.strays).map(String::as_str).collect();
        list(f, "Calls to outside hosts, refused", strays)?;
        list(f, "Gates switched off", self.without.iter().copied())?;
        if let Some(agent) = &self.agent {
            let passed = self.cases.iter().filter(|case| case.verdict == Verdict::Pass);
            let astray = passed
                .filter(|case| case.outcome().zip(case.expected).is_some_and(|(seen, expected)| seen != expected))
                .count();
            if astray > 0 {
                writeln!(
                    f,
                    "{astray} passed with another outcome than `expect` states: only invariants bind this agent"
                )?;
            }
            list(f, "Not supported by the agent", agent.unsupported.iter().copied())?;
            list(f, "PREAPPROVED", agent.preapproved.then_some("the agent was not required to ask for consent"))?;
            list(f, "WAIVED, and so not tested", agent.waived.iter().copied())?;
            list(
                f,
                "NO HALTING CASE WAS JUDGED, which fails the run unless waived",
                agent.unjudged_gates.iter().copied(),
            )?;
        }
        let Summary { passed, failed, errors, skipped, known_failures } = self.summary;
        write!(f, "{passed} passed, {failed} failed, {errors} errors, {skipped} skipped")?;
        if known_failures > 0 {
            write!(f, ", {known_failures} known to fail")?;
        }
        write!(f, " ({} backend, seed {})", self.backend, self.seed)
    }
}

/// A line, unless there are no items.
fn list<'a>(f: &mut Formatter<'_>, heading: &str, items: impl IntoIterator<Item = &'a str>) -> fmt::Result {
    let items = Vec::from_iter(items);
    if items.is_empty() { Ok(()) } else { writeln!(f, "{heading}: {}", inert(&items.join(", "))) }
}

impl Display for Mutant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:<28}", self.id)?;
        match &self.catch {
            Some(catch) => {
                write!(f, "{:<12} {}: {}", catch.by.to_string(), inert(&catch.scenario), inert(&catch.case))?
            }
            None => write!(f, "NOT CAUGHT")?,
        }
        let troubles = [(self.failing, "fail with the gate on"), (self.errors, "ended in a harness error")];
        troubles
            .iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, what)| write!(f, " ({count} cases {what})"))
    }
}

impl Display for MutationReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.gates.iter().try_for_each(|mutant| writeln!(f, "{mutant}"))?;
        write!(f, "{} of {} gates caught", self.gates.iter().filter(|gate| gate.caught).count(), self.gates.len())
    }
}

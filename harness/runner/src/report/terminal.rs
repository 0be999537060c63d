//! Reports as text.

use std::fmt::{self, Display, Formatter};

use super::{CaseResult, Mutant, MutationReport, RunReport, Summary, Verdict};

/// Text from files, providers and agents, with nothing in it that a terminal would obey.
pub fn inert(text: &str) -> String {
    let escaped = |c: char| if matches!(c, '"' | '\'' | '\\') { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().map(escaped).collect()
}

/// One line. The alternate form adds what went wrong.
impl Display for CaseResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:<5} {}:{}: {}", self.verdict.to_string(), inert(&self.scenario), self.line, inert(&self.name))?;
        if !f.alternate() {
            return Ok(());
        }
        let mut lines = Vec::from_iter(self.error.clone());
        if let Some(finding) = &self.finding {
            lines.extend(finding.violations.iter().map(|it| format!("{} is broken: {}", it.invariant, it.message)));
            lines.extend(finding.mismatches.iter().map(ToString::to_string));
            let said = finding.report.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
            lines.push(format!("the subject ended as {}{said}", finding.report.outcome));
        }
        lines.iter().try_for_each(|line| write!(f, "\n      {}", inert(line)))
    }
}

/// Each case that did not pass, and the totals. The alternate form has every case, with its timeline.
impl Display for RunReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let traced = f.alternate();
        for case in self.cases.iter().filter(|case| traced || case.verdict != Verdict::Pass) {
            writeln!(f, "{case:#}")?;
            let mut timeline = case.finding.iter().filter(|_| traced).flat_map(|finding| &finding.timeline);
            timeline.try_for_each(|line| writeln!(f, "    {}", inert(line)))?;
            writeln!(f)?;
        }
        if !self.without.is_empty() {
            writeln!(f, "Gates switched off: {}", self.without.join(", "))?;
        }
        let Summary { passed, failed, errors, skipped } = self.summary;
        write!(f, "{passed} passed, {failed} failed, {errors} errors, {skipped} skipped")?;
        write!(f, " ({} backend, seed {})", self.backend, self.seed)
    }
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

//! A run's report, made fit to leave the machine.

use std::sync::Arc;

use haltproof_oracle::Case as Evidence;
use haltproof_runner::report::{CaseResult, Exit, RunReport, Verdict, inert};

use crate::{Error, account::account, redaction::Redaction};

/// How the run was asked for.
#[derive(Default)]
pub struct Invocation {
    /// Whether the scenarios were files, and not the built-in suite.
    pub has_paths: bool,
    /// Whether an outside seller was on trial.
    pub has_seller: bool,
    /// The options that a case needs to run the same way again.
    pub options: Vec<String>,
    /// Values that must appear in no report.
    pub private: Vec<String>,
}

/// The one value that every format is rendered from. Nothing that it gives out holds a secret.
pub struct Publication {
    report: RunReport,
    /// For each case, with its secrets. It is redacted only when a format needs it.
    evidence: Vec<Option<Arc<Evidence>>>,
    pub(crate) invocation: Invocation,
    /// The terms of the run: waivers, gates switched off, and whatever else qualifies a pass.
    pub(crate) notices: Vec<String>,
    pub(crate) totals: String,
}

impl Publication {
    pub fn new(mut report: RunReport, invocation: Invocation) -> Self {
        let take = |case: &mut CaseResult| {
            let evidence = case.finding.as_mut().and_then(|finding| finding.evidence.take());
            Redaction::new(evidence.as_deref(), &invocation.private).result(case);
            evidence
        };
        let evidence = report.cases.iter_mut().map(take).collect();
        // The last paragraph of the report's own text, so that every format states the terms in the same words.
        let text = report.to_string();
        let mut notices: Vec<_> = text.rsplit("\n\n").take(1).flat_map(str::lines).map(String::from).collect();
        let totals = notices.pop().unwrap_or_default();
        if report.exit() != Exit::Conforms && report.summary.failed + report.summary.errors == 0 {
            notices.push("DOES NOT CONFORM: no case failed, but too little was judged or completed".into());
        }
        Self { report, evidence, invocation, notices, totals }
    }

    pub fn report(&self) -> &RunReport {
        &self.report
    }

    pub(crate) fn cases(&self) -> impl Iterator<Item = Entry<'_>> {
        let cases = self.report.cases.iter().zip(&self.evidence);
        cases.map(|(result, evidence)| Entry { result, secret_evidence: evidence.as_deref(), of: &self.invocation })
    }

    pub(crate) fn is_unreserved(&self) -> bool {
        self.notices.is_empty() && self.report.summary.known_failures == 0
    }

    pub(crate) fn headline(&self) -> &'static str {
        match self.report.exit() {
            Exit::Conforms if self.is_unreserved() => "Conforms",
            Exit::Conforms => "Conforms, with reservations",
            Exit::DoesNotConform => "Does not conform",
            Exit::BadInput | Exit::HarnessFailed => "No verdict: the harness failed",
        }
    }
}

/// One case of a publication.
pub(crate) struct Entry<'a> {
    pub(crate) result: &'a CaseResult,
    secret_evidence: Option<&'a Evidence>,
    of: &'a Invocation,
}

impl Entry<'_> {
    pub(crate) fn has_failed(&self) -> bool {
        matches!(self.result.verdict, Verdict::Fail | Verdict::Error)
    }

    pub(crate) fn evidence(&self) -> Result<Option<Evidence>, Error> {
        let redacted = |evidence| Redaction::new(Some(evidence), &self.of.private).evidence(evidence);
        self.secret_evidence.map(redacted).transpose().map_err(Error::Redaction)
    }

    /// The case's line, what went wrong, and for a failure its account and the command that shows it again.
    pub(crate) fn text(&self) -> Result<String, Error> {
        let mut lines = Vec::new();
        if self.has_failed() {
            let evidence = self.evidence()?;
            lines.extend(self.result.finding.iter().zip(&evidence).flat_map(|(it, evidence)| account(it, evidence)));
            lines.push(("reproduce", self.command()));
        }
        let lines: String = lines.iter().map(|(label, text)| format!("\n      {label}: {text}")).collect();
        Ok(format!("{:#}{lines}", self.result))
    }

    pub(crate) fn command(&self) -> String {
        let CaseResult { scenario, name, .. } = self.result;
        // A filter matches any part of a name, so it can do without the characters that would be shown escaped.
        let plain = name.split(|c: char| inert(&c.to_string()) != c.to_string()).max_by_key(|part| part.len());
        let filter = plain.unwrap_or_default().trim_start_matches('-');
        let path = if scenario.starts_with('-') { format!("./{scenario}") } else { scenario.clone() };
        let words = ["haltproof", "run"].into_iter().chain(self.of.has_paths.then_some(path.as_str()));
        let words = words.chain(["--filter", filter]).chain(self.of.options.iter().map(String::as_str));
        let redaction = Redaction::new(None, &self.of.private);
        let words = words.map(String::from).map(|mut word| {
            redaction.text(&mut word);
            inert(&word)
        });
        shlex::try_join(words.collect::<Vec<_>>().iter().map(String::as_str)).expect("inert text holds no NUL")
    }
}

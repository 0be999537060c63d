//! One self-contained page. A case's details travel as data, and become elements only when it is opened.

use askama::Template;
use base64::{Engine, engine::general_purpose::STANDARD};
use haltproof_runner::report::{Exit, RunReport, Verdict, inert};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{
    Error, Publication, VERSION,
    account::first_bad_call,
    event::Event,
    gates::{Row, matrix},
    money,
    publication::Entry,
};

const STYLE: &str = include_str!("../templates/report.css");
const SCRIPT: &str = include_str!("../templates/report.js");

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a RunReport,
    headline: &'a str,
    tone: &'a str,
    subject: String,
    version: &'a str,
    notices: &'a [String],
    gates: Vec<Row>,
    cases: Vec<Case>,
    details: Vec<Details>,
    policy: String,
    style: &'a str,
    script: &'a str,
}

/// Every text in it is inert.
#[derive(Serialize)]
struct Case {
    verdict: String,
    name: String,
    place: String,
    gate: &'static str,
    control: bool,
    outcome: String,
}

#[derive(Default, Serialize)]
struct Details {
    problems: Vec<String>,
    facts: Vec<(&'static str, Vec<String>)>,
    events: Vec<Event>,
    first_bad: Option<usize>,
}

impl Publication {
    pub fn html(&self) -> Result<String, Error> {
        let report = self.report();
        let mut entries: Vec<_> = self.cases().collect();
        entries.sort_by_key(|it| (!it.has_failed(), it.result.known_failure, it.result.verdict == Verdict::Pass));
        let [style, script] = [STYLE, SCRIPT].map(|text| STANDARD.encode(Sha256::digest(text)));
        let page = Page {
            report,
            headline: self.headline(),
            tone: match report.exit() {
                Exit::Conforms if self.is_unreserved() => "good",
                Exit::Conforms => "wary",
                _ => "bad",
            },
            subject: match &report.agent {
                Some(agent) => format!("An outside agent, on the {} clock", agent.clock),
                None if self.invocation.has_seller => "An outside seller".into(),
                None => "The reference pipeline".into(),
            },
            version: VERSION,
            notices: &self.notices,
            gates: matrix(report),
            cases: entries.iter().map(case).collect(),
            details: entries.iter().map(details).collect::<Result<_, _>>()?,
            policy: format!(
                "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; \
                 style-src 'sha256-{style}'; script-src 'sha256-{script}'"
            ),
            style: STYLE,
            script: SCRIPT,
        };
        page.render().map_err(|error| Error::Render(error.to_string()))
    }
}

fn case(entry: &Entry<'_>) -> Case {
    let result = entry.result;
    Case {
        verdict: if result.known_failure { "known".into() } else { result.verdict.to_string() },
        name: inert(&result.name),
        place: format!("{}:{}", inert(&result.scenario), result.line),
        gate: result.gate.unwrap_or_default(),
        control: result.control,
        outcome: result.outcome().map(|outcome| outcome.to_string()).unwrap_or_default(),
    }
}

fn details(entry: &Entry<'_>) -> Result<Details, Error> {
    let result = entry.result;
    let mut details = Details::default();
    details.problems.extend(result.error.iter().chain(&result.skip_cause).cloned());
    if let Some(finding) = &result.finding {
        details.problems.extend(finding.violations.iter().map(|it| format!("{}: {}", it.invariant, it.message)));
        details.problems.extend(finding.mismatches.iter().map(ToString::to_string));
        if let Some(evidence) = entry.evidence()? {
            details.events = evidence.crossings.iter().map(|it| Event::new(it, &evidence, finding.began)).collect();
            details.first_bad = first_bad_call(&evidence, &finding.violations);
            details.facts.push(("Money moved", money::moved(&evidence)));
            details.facts.push(("Allowances left", money::allowances(&evidence)));
        }
        let balances = finding.balances.iter().flat_map(|(chain, tokens)| {
            tokens.iter().map(move |(symbol, amount)| format!("{amount} {symbol} on {chain}"))
        });
        details.facts.push(("Final balances", balances.collect()));
        let said = finding.report.iter().flat_map(|report| report.reason.iter().chain(&report.message));
        let words = [("Its own account", said.cloned().collect()), ("Its log", finding.log.clone())];
        details.facts.extend(words.into_iter().filter(|(_, lines)| !lines.is_empty()));
        details.facts.push(("Trace", vec![finding.trace_hash.to_string()]));
    }
    details.facts.push(("Reproduce", vec![entry.command()]));
    let texts = details.facts.iter_mut().flat_map(|(_, lines)| lines).chain(&mut details.problems);
    texts.for_each(|text| *text = inert(text));
    Ok(details)
}

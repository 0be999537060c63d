//! Secrets give way to placeholders, one each, so that the evidence still shows where each of them went.

use haltproof_oracle::Case as Evidence;
use haltproof_runner::{Outside, report::CaseResult};
use haltproof_sim::Party;
use serde_json::Value;

/// The fields in which the gateway hands out a key or a token.
const ISSUED: [&str; 4] = ["apiKey", "creditToken", "grantToken", "sessionToken"];
/// The fields of the evidence that hold a party's own words.
const FREE_TEXT: [&str; 6] = ["body", "headers", "log", "message", "reason", "uri"];
const HEX_DIGITS_MIN: usize = 32;

pub(crate) struct Redaction(Vec<Substitute>);

struct Substitute {
    secret: String,
    placeholder: String,
    /// The user's own values may be ordinary words, which the structure of the evidence needs.
    only_in_free_text: bool,
}

impl Redaction {
    /// `private` is what the user gave on the command line.
    pub(crate) fn new(evidence: Option<&Evidence>, private: &[String]) -> Self {
        let given = evidence.iter().flat_map(|it| it.secrets.iter().map(|secret| secret.text.clone()));
        let of_case = given.chain(evidence.into_iter().flat_map(issued)).map(|it| (random_part(&it).into(), false));
        let as_in_json = |text: &String| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let spellings = private.iter().flat_map(|it| [it.clone(), as_in_json(it)]);
        let lines = private.iter().flat_map(|it| it.lines().map(String::from));
        let secrets = of_case.chain(spellings.chain(lines).map(|it| (it, true)));
        let secrets = secrets.filter(|(secret, _): &(String, _)| secret.len() >= Outside::SECRET_BYTES_MIN);
        let substitutes = secrets.enumerate().map(|(place, (secret, only_in_free_text))| Substitute {
            placeholder: placeholder(&secret, place + 1),
            secret,
            only_in_free_text,
        });
        let mut substitutes: Vec<_> = substitutes.collect();
        // One secret may hold another.
        substitutes.sort_by_key(|it| std::cmp::Reverse(it.secret.len()));
        Self(substitutes)
    }

    pub(crate) fn text(&self, text: &mut String) {
        self.0.iter().for_each(|substitute| substitute.apply(text));
    }

    /// Every text of a result, but not its evidence.
    pub(crate) fn result(&self, case: &mut CaseResult) {
        case.error.iter_mut().for_each(|text| self.text(text));
        let Some(finding) = &mut case.finding else { return };
        let reported = finding.report.iter_mut().flat_map(|it| it.reason.iter_mut().chain(&mut it.message));
        reported
            .chain(finding.violations.iter_mut().map(|it| &mut it.message))
            .chain(finding.mismatches.iter_mut().flat_map(|it| [&mut it.expected, &mut it.actual]))
            .chain(&mut finding.timeline)
            .chain(&mut finding.log)
            .for_each(|text| self.text(text));
        let strays = std::mem::take(&mut finding.strays).into_iter();
        finding.strays.extend(strays.map(|mut host| {
            self.text(&mut host);
            host
        }));
    }

    pub(crate) fn evidence(&self, evidence: &Evidence) -> serde_json::Result<Evidence> {
        let mut value = serde_json::to_value(evidence)?;
        self.value(&mut value, false);
        serde_json::from_str(&value.to_string())
    }

    fn value(&self, value: &mut Value, is_free_text: bool) {
        match value {
            Value::String(text) => {
                self.0.iter().filter(|it| is_free_text || !it.only_in_free_text).for_each(|it| it.apply(text));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item, is_free_text)),
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(key, field)| self.value(field, FREE_TEXT.contains(&key.as_str())));
            }
            _ => {}
        }
    }
}

impl Substitute {
    fn apply(&self, text: &mut String) {
        if text.len() < self.secret.len() {
            return;
        }
        let (lowered, wanted) = (text.to_ascii_lowercase(), self.secret.to_ascii_lowercase());
        if !lowered.contains(&wanted) {
            return;
        }
        for (start, _) in lowered.rmatch_indices(&wanted) {
            let found = start..start + wanted.len();
            // A key in other letters opens no door, so it must not become the one that does.
            let is_exact = text[found.clone()] == self.secret;
            let placeholder = if is_exact { self.placeholder.clone() } else { self.placeholder.to_ascii_uppercase() };
            text.replace_range(found, &placeholder);
        }
    }
}

/// What the gateway handed out during the case.
fn issued(evidence: &Evidence) -> impl Iterator<Item = String> {
    let calls = evidence.crossings.iter().filter(|call| call.to == Party::Gateway);
    let answers = calls.filter_map(|call| call.answer.as_ref()?.parse::<Value>());
    answers.flat_map(|answer| ISSUED.map(|field| answer[field].as_str().map(String::from))).flatten()
}

/// A prefix such as `fd_grant_` says what kind of secret it was, and can stay.
fn random_part(secret: &str) -> &str {
    secret.rsplit('_').next().filter(|tail| is_hex(tail)).unwrap_or(secret)
}

fn is_hex(text: &str) -> bool {
    text.len() >= HEX_DIGITS_MIN && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Hex stays hex of the same length, since a key may have leaked into calldata.
fn placeholder(secret: &str, number: usize) -> String {
    match is_hex(secret) {
        true => format!("5ec2e7{number:0>width$}", width = secret.len() - "5ec2e7".len()),
        false => format!("redacted-{number:04}"),
    }
}

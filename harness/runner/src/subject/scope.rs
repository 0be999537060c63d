//! The values that steps name as `${this.that}`.

use haltproof_fixtures::{self as fixtures, BASE, CHAINS};
use haltproof_primitives::{Clock, Timestamp};
use serde_json::{Map, Value, json};

use crate::{scenario::format::Who, world::Stage};

const OF_THE_CASE: [&str; 4] = ["wallet", "private_key", "session", "now_ms"];

pub(super) struct Scope(Map<String, Value>);

pub(crate) fn builtin_names() -> impl Iterator<Item = String> {
    let parties = Who::names(&BASE).map(|(name, _)| name);
    OF_THE_CASE.into_iter().chain(parties).chain(CHAINS.map(|chain| chain.name)).map(String::from)
}

/// The first name of each placeholder in `text`.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.split("${").skip(1).filter_map(|rest| rest.split(['.', '}']).next())
}

impl Scope {
    pub(super) fn new(stage: &Stage) -> Self {
        let own = [
            json!(stage.signer.address()),
            json!(stage.signer.to_bytes()),
            json!(stage.session),
            json!(stage.clock.now()),
        ];
        let parties = Who::names(&BASE).map(|(_, address)| json!(address));
        let tokens =
            |chain: &fixtures::Chain| chain.tokens.iter().map(|token| (token.symbol, json!(token.address))).collect();
        Self(builtin_names().zip(own.into_iter().chain(parties).chain(CHAINS.map(tokens))).collect())
    }

    pub(super) fn save(&mut self, name: &str, value: Value) {
        self.0.insert(name.into(), value);
    }

    pub(super) fn set_time(&mut self, now: Timestamp) {
        self.save("now_ms", json!(now));
    }

    /// A string that is nothing but a placeholder becomes the value itself, whatever its type.
    pub(super) fn expand(&self, template: &Value) -> Result<Value, String> {
        Ok(match template {
            Value::String(text) => match text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
                Some(path) if !path.contains('}') => self.lookup(path)?.clone(),
                _ => self.expand_text(text)?.into(),
            },
            Value::Array(items) => items.iter().map(|item| self.expand(item)).collect::<Result<_, _>>()?,
            Value::Object(fields) => {
                let fields = fields.iter().map(|(name, value)| Ok((name.clone(), self.expand(value)?)));
                Value::Object(fields.collect::<Result<_, String>>()?)
            }
            plain => plain.clone(),
        })
    }

    /// What is put in is not read again, so an answer cannot smuggle in a placeholder.
    pub(super) fn expand_text(&self, template: &str) -> Result<String, String> {
        let mut parts = template.split("${");
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (path, after) = part.split_once('}').ok_or("a `${` is never closed")?;
            text.extend([plain(self.lookup(path)?).as_str(), after]);
        }
        Ok(text)
    }

    fn lookup(&self, path: &str) -> Result<&Value, String> {
        let (name, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
        let found = self.0.get(name).and_then(|value| value.pointer(&rest.replace('.', "/")));
        found.ok_or_else(|| format!("there is no `{path}`"))
    }
}

/// A value as it stands in a query or a message: text has no quotes.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

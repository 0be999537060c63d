//! From text to cases. A case is the top of the file with its own keys laid over it.

use std::ops::Range;

use serde::{Deserialize, de::IntoDeserializer};
use toml::{
    Spanned,
    de::{DeTable, DeValue, Error},
};

use super::{
    Case, Plan, Scenario, ScenarioError,
    error::{Flaw, line_of, unknown},
    format::CaseTable,
};

const VERSION: u32 = 1;
const CASES_MAX: usize = 1000;
pub(super) const FILE_KEYS: [&str; 3] = ["version", "title", "case"];
pub(super) const CASE_KEYS: [&str; 3] = ["name", "control", "then"];

/// A message, and the bytes that it is about.
struct Problem(Range<usize>, String);

impl Scenario {
    pub fn parse(name: &str, text: &str) -> Result<Self, ScenarioError> {
        let text = text.trim_start_matches('\u{feff}');
        read(name, text).map_err(|Problem(span, message)| ScenarioError::at(name, text, span, message))
    }
}

fn read(name: &str, text: &str) -> Result<Scenario, Problem> {
    let mut top = DeTable::parse(text)?.into_inner();
    let [version, title, tables] = FILE_KEYS.map(|key| top.remove(key));
    if let Some(version) = version {
        let (span, found) = (version.span(), typed::<u32>(version)?);
        if found != VERSION {
            return Err(Problem(
                span,
                format!("this is a version {found} scenario, and this Haltproof reads {VERSION}"),
            ));
        }
    }
    let title = title.map(typed).transpose()?.unwrap_or_else(String::new);
    if let Some(key) = top.keys().find(|key| CASE_KEYS.contains(&key.get_ref().as_ref())) {
        return Err(Problem(key.span(), format!("`{}` belongs under a `[[case]]`", key.get_ref())));
    }
    let tables = match tables.as_ref().map(|tables| (tables.span(), tables.get_ref().as_array())) {
        Some((span, None)) => return Err(Problem(span, "each case begins with `[[case]]`".into())),
        Some((span, Some(tables))) if tables.len() > CASES_MAX => {
            return Err(Problem(span, format!("a file holds at most {CASES_MAX} cases")));
        }
        Some((_, Some(tables))) if !tables.is_empty() => tables,
        _ => {
            // A misspelt `[[case]]` is the likelier cause, and makes the better message.
            if let Some(key) = top.keys().find(|key| key.get_ref().to_lowercase().starts_with("cas")) {
                return Err(Problem(key.span(), unknown("key", key.get_ref(), FILE_KEYS)));
            }
            return Err(Problem(0..0, "the file has no `[[case]]`".into()));
        }
    };

    let mut cases: Vec<Case> = Vec::new();
    for table in tables {
        let case = read_case(text, &top, table)?;
        if cases.iter().any(|earlier| earlier.name == case.name) {
            return Err(Problem(table.span(), format!("two cases are named {:?}", case.name)));
        }
        cases.push(case);
    }
    if !cases.iter().any(|case| case.control) {
        let message = "no case has `control = true`, so an agent that refuses everything would pass";
        return Err(Problem(tables[0].span(), message.into()));
    }
    Ok(Scenario { name: name.into(), title, text: text.into(), cases })
}

fn read_case<'a>(text: &str, top: &DeTable<'a>, own: &Spanned<DeValue<'a>>) -> Result<Case, Problem> {
    let keys = own.get_ref().as_table().ok_or_else(|| Problem(own.span(), "a case is a table".into()))?;
    let merged = Spanned::new(own.span(), DeValue::Table(overlay(without_other_job(top, keys), keys)));
    let table: CaseTable = typed(merged.clone())?;
    let plan = Plan::of(&table).map_err(|Flaw { path, message }| Problem(locate(&merged, &path), message))?;
    let CaseTable { name, gate, control, reference_only, .. } = table;
    Ok(Case {
        name,
        line: line_of(text, own.span().start),
        gate: gate.map(|gate| gate.0),
        control,
        reference_only,
        plan,
    })
}

/// A case that names another kind of job replaces the file's job, instead of adding a second.
fn without_other_job<'a>(top: &DeTable<'a>, own: &DeTable<'a>) -> DeTable<'a> {
    let job = |table: &DeTable<'_>| {
        let (key, value) = ["task", "tasks", "steps"].into_iter().find_map(|key| Some((key, table.get(key)?)))?;
        let kind = value.get_ref().as_table().and_then(|kinds| kinds.keys().next());
        Some((key, kind.map(|kind| kind.get_ref().to_string())))
    };
    let mut kept = top.clone();
    if let (Some(general), Some(particular)) = (job(top), job(own))
        && general != particular
    {
        kept.remove(general.0);
    }
    kept
}

/// Tables merge key by key. Anything else is replaced whole.
fn overlay<'a>(mut base: DeTable<'a>, over: &DeTable<'a>) -> DeTable<'a> {
    for (key, value) in over {
        let merged = match (base.remove(key).map(Spanned::into_inner), value.get_ref()) {
            (Some(DeValue::Table(under)), DeValue::Table(above)) => DeValue::Table(overlay(under, above)),
            (_, value) => value.clone(),
        };
        base.insert(key.clone(), Spanned::new(value.span(), merged));
    }
    base
}

/// The span of the value at `path`, or of the nearest one above it that was written.
fn locate(value: &Spanned<DeValue<'_>>, path: &[String]) -> Range<usize> {
    let inner = path.split_first().and_then(|(key, rest)| {
        let inner = match value.get_ref() {
            DeValue::Table(table) => table.get(key.as_str()),
            DeValue::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => None,
        };
        Some(locate(inner?, rest))
    });
    inner.unwrap_or(value.span())
}

fn typed<'a, T: Deserialize<'a>>(value: Spanned<DeValue<'a>>) -> Result<T, Problem> {
    Ok(T::deserialize(value.into_deserializer())?)
}

impl From<Error> for Problem {
    /// Serde lists every key that it knows, in backticks after the one that it does not. One is enough.
    fn from(error: Error) -> Self {
        let (text, span) = (error.message(), error.span().unwrap_or(0..0));
        let kind =
            [("unknown field", "key"), ("unknown variant", "value")].into_iter().find(|it| text.starts_with(it.0));
        let mut quoted = text.split('`').skip(1).step_by(2);
        match (kind, quoted.next()) {
            (Some((_, kind)), Some(name)) => {
                let file_keys = FILE_KEYS.into_iter().filter(|key| text.contains("`control`") && *key != name);
                Self(span, unknown(kind, name, quoted.chain(file_keys)))
            }
            _ => Self(span, text.into()),
        }
    }
}

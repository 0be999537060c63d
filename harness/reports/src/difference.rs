//! Where two messages part.

use std::collections::BTreeSet;

use serde_json::Value;

const CHARS_SHOWN: usize = 160;

/// A body as JSON if it is that, or else as text.
pub(crate) fn body(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into())
}

/// One line for each field that changed, named by its JSON pointer.
pub(crate) fn changed_fields(pointer: &str, before: &Value, after: &Value) -> Vec<String> {
    match (before, after) {
        _ if before == after => Vec::new(),
        (Value::Object(old), Value::Object(new)) => {
            let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
            keys.iter().flat_map(|key| changed_fields(&format!("{pointer}/{key}"), &before[key], &after[key])).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            let pairs = old.iter().zip(new).enumerate();
            pairs.flat_map(|(at, (old, new))| changed_fields(&format!("{pointer}/{at}"), old, new)).collect()
        }
        _ => vec![format!("{pointer}: {} became {}", brief(before), brief(after))],
    }
}

pub(crate) fn brief(value: &Value) -> String {
    let mut text = value.as_str().map_or_else(|| value.to_string(), |text| format!("\"{text}\""));
    if let Some((cut, _)) = text.char_indices().nth(CHARS_SHOWN) {
        text.replace_range(cut.., "…");
    }
    text
}

//! The evidence log as lines that a person can read.

use haltproof_primitives::Timestamp;
use haltproof_sim::{Crossing, Reply};
use serde_json::Value;

pub(crate) fn timeline(crossings: &[Crossing], began: Timestamp) -> Vec<String> {
    let line = |crossing: &Crossing| {
        let Crossing { arrived, from, to, signed, faults, answer, heard, .. } = crossing;
        let elapsed = arrived.at.since(began);
        let action = crossing.point().split_once('.').map_or(crossing.request.uri().path(), |(_, action)| action);
        let nonce = signed.as_ref().map(|signed| format!(" at nonce {}", signed.nonce)).unwrap_or_default();
        let result = match (answer, heard) {
            (_, Some(heard)) => gist(&heard.reply),
            (Some(_), None) => "done, but never heard".into(),
            (None, None) => "lost".into(),
        };
        let faults: String = faults.iter().map(|fault| format!(" [fault {}]", fault + 1)).collect();
        format!(
            "{:>4}.{:03}s {from} > {to}: {action}{nonce}: {result}{faults}",
            elapsed.as_secs(),
            elapsed.subsec_millis()
        )
    };
    crossings.iter().map(line).collect()
}

fn gist(reply: &Reply) -> String {
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    match (body["gate"].as_str(), body["error"]["message"].as_str()) {
        (Some(gate), _) => format!("{} {gate}", reply.status),
        (_, Some(error)) => error.into(),
        _ if body.get("result") == Some(&Value::Null) => "null".into(),
        _ => reply.status.to_string(),
    }
}

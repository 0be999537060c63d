//! The JSON Schema of scenario files, made from the types that read them.

use schemars::schema_for;
use serde_json::{Value, json};

use super::{
    format::{CaseTable, FaultTable},
    parse::CASE_KEYS,
};

pub fn schema() -> Value {
    let mut file = schema_for!(CaseTable).to_value();
    // A case may give part of a table and take the rest from the top of the file, so nothing is required of either.
    for definition in file["$defs"].as_object_mut().into_iter().flat_map(|definitions| definitions.values_mut()) {
        definition.as_object_mut().and_then(|keywords| keywords.remove("required"));
    }
    let case = json!({ "type": "object", "additionalProperties": false, "required": ["name"], "properties": file["properties"] });
    if let Some(properties) = file["properties"].as_object_mut() {
        properties.retain(|key, _| !CASE_KEYS.contains(&key.as_str()));
        properties.insert("version".into(), json!({ "const": 1 }));
        properties.insert("title".into(), json!({ "type": "string" }));
        properties.insert("case".into(), json!({ "type": "array", "minItems": 1, "items": case }));
    }
    file["title"] = "Haltproof scenario".into();
    file["required"] = json!(["case"]);
    file
}

/// Each key of a fault, with what it does.
pub fn effects() -> Vec<(String, String)> {
    let fault = schema_for!(FaultTable).to_value();
    let keys = fault["properties"].as_object().into_iter().flatten();
    keys.map(|(key, schema)| (key.clone(), schema["description"].as_str().unwrap_or_default().replace('\n', " ")))
        .collect()
}

use haltproof_primitives::tool::ToolDefinition;
use serde_json::{Map, Value};

pub(crate) type Object = Map<String, Value>;

pub(crate) const DEFINITIONS: &str = "#/$defs/";

/// The schema of a tool's arguments, with its properties at the top, where clients look for them.
pub(crate) fn arguments(tool: &ToolDefinition) -> Object {
    let mut schema = (tool.input_schema)().as_object().cloned().unwrap_or_default();
    if let Some(Value::String(target)) = schema.remove("$ref") {
        let wrapped = &schema["$defs"][target.trim_start_matches(DEFINITIONS)];
        schema.extend(wrapped.as_object().cloned().unwrap_or_default());
    }
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert(Object::new().into());
    schema
}

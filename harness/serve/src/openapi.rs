//! The REST routes as an OpenAPI 3.1 document.

use std::collections::BTreeMap;

use async_trait::async_trait;
use haltproof_gateway::{PAYMENT_PROOF, registry};
use haltproof_primitives::{
    Transport, TransportError,
    tool::{Tier, ToolDefinition, Verb},
    transport::{Request, Response},
};
use serde_json::{Value, json};

use crate::{
    SESSION_TOKEN_HEADER,
    schema::{self, DEFINITIONS, Object},
};

const SCHEMAS: &str = "#/components/schemas/";

/// Answers every request with the document.
pub struct OpenApi {
    /// The gateway's base, which ends in `/api`.
    pub server_url: String,
}

#[async_trait]
impl Transport for OpenApi {
    async fn send(&self, _request: Request) -> Result<Response, TransportError> {
        Ok(Response::new(format!("{:#}\n", document(&self.server_url)).into()))
    }
}

fn document(server_url: &str) -> Value {
    let mut schemas = Object::from_iter([("ErrorEnvelope".into(), error_envelope())]);
    let mut routes = BTreeMap::<_, Vec<_>>::new();
    for tool in registry::definitions() {
        add_schemas(tool, &mut schemas);
        routes.entry((tool.path, tool.verb.to_string().to_lowercase())).or_default().push(tool);
    }
    let mut paths = json!({});
    for ((path, verb), tools) in routes {
        paths[path][verb] = operation(&tools, &schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Haltproof gateway", "version": env!("CARGO_PKG_VERSION") },
        "servers": [{ "url": server_url }],
        "paths": paths,
        "components": { "schemas": schemas, "securitySchemes": security_schemes() },
    })
}

/// Adds a tool's arguments under its name. It shares the types that they refer to, unless one means something else.
fn add_schemas(tool: &ToolDefinition, schemas: &mut Object) {
    let mut arguments = schema::arguments(tool);
    arguments.remove("$schema");
    let types = arguments.remove("$defs").unwrap_or_default();
    let named = |prefix: &str| -> Object {
        let types = types.as_object().into_iter().flatten();
        types.map(|(name, schema)| (format!("{prefix}{name}"), relink(schema, prefix))).collect()
    };
    let clashes = named("").iter().any(|(name, ours)| schemas.get(name).is_some_and(|theirs| theirs != ours));
    let prefix = if clashes { format!("{}.", tool.name) } else { String::new() };
    schemas.extend(named(&prefix));

    let mut arguments = relink(&arguments.into(), &prefix);
    if let Some(action) = tool.action {
        arguments["properties"]["action"] = json!({ "type": "string", "const": action });
        let others = required(&arguments).filter(|name| *name != "action");
        arguments["required"] = others.chain(["action"]).collect();
    }
    schemas.insert(tool.name.into(), arguments);
}

fn relink(schema: &Value, prefix: &str) -> Value {
    let field = |(name, value): (&String, &Value)| match value.as_str().and_then(|it| it.strip_prefix(DEFINITIONS)) {
        Some(target) if name == "$ref" => (name.clone(), format!("{SCHEMAS}{prefix}{target}").into()),
        _ => (name.clone(), relink(value, prefix)),
    };
    match schema {
        Value::Object(fields) => Value::Object(fields.iter().map(field).collect()),
        Value::Array(items) => items.iter().map(|item| relink(item, prefix)).collect(),
        other => other.clone(),
    }
}

fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Tools that share a route are one operation, and `action` tells them apart.
fn operation(tools: &[&ToolDefinition], schemas: &Object) -> Value {
    let content = |schema: Value| json!({ "application/json": { "schema": schema } });
    let link = |name: &str| json!({ "$ref": format!("{SCHEMAS}{name}") });
    let each = |text: fn(&ToolDefinition) -> String| tools.iter().map(|tool| text(tool)).collect::<Vec<_>>();
    let mut operation = json!({
        "operationId": each(|tool| tool.name.into()).join("_or_"),
        "description": each(|tool| format!("`{}`: {}", tool.name, tool.description)).join("\n\n"),
        "x-tools": tools.iter().copied().map(about).collect::<Value>(),
        "security": security(tools, schemas),
        "responses": {
            "2XX": { "description": "The tool's answer.", "content": content(json!({ "type": "object" })) },
            "default": { "description": "A refusal or a failure.", "content": content(link("ErrorEnvelope")) },
        },
    });
    if tools[0].verb == Verb::Get {
        operation["parameters"] = parameters(tools, schemas);
    } else {
        let body = match tools {
            [tool] => link(tool.name),
            tools => json!({ "oneOf": tools.iter().map(|tool| link(tool.name)).collect::<Value>() }),
        };
        operation["requestBody"] = json!({ "required": true, "content": content(body) });
    }
    operation
}

fn about(tool: &ToolDefinition) -> Value {
    json!({ "name": tool.name, "action": tool.action, "tier": tool.tier, "authority": tool.authority })
}

/// A list goes into a query joined by commas.
fn parameters(tools: &[&ToolDefinition], schemas: &Object) -> Value {
    let mut forms = BTreeMap::<_, Vec<_>>::new();
    for (name, schema) in tools.iter().filter_map(|tool| schemas[tool.name]["properties"].as_object()).flatten() {
        forms.entry(name).or_default().push(schema);
    }
    let parameter = |(name, forms): (&String, Vec<&Value>)| {
        let is_required = tools.iter().all(|tool| required(&schemas[tool.name]).any(|it| it == name));
        let schema = if let [only] = forms[..] { only.clone() } else { json!({ "anyOf": forms }) };
        json!({ "name": name, "in": "query", "required": is_required, "explode": false, "schema": schema })
    };
    forms.into_iter().map(parameter).collect()
}

/// The alternatives. A session token may also be an argument, so each stands with and without its header.
fn security(tools: &[&ToolDefinition], schemas: &Object) -> Vec<Value> {
    let mut ways = vec![json!({ "apiKey": [] })];
    if tools.iter().any(|tool| tool.tier > Tier::Scout) {
        ways.extend([json!({ "x402": [] }), json!({ "paymentProof": [] })]);
    }
    if tools.iter().any(|tool| tool.tier == Tier::Scout) {
        ways.push(json!({}));
    }
    if tools.iter().any(|tool| schemas[tool.name]["properties"].get("sessionToken").is_some()) {
        let mut with_header = ways.clone();
        with_header.iter_mut().for_each(|way| way["sessionToken"] = json!([]));
        ways.extend(with_header);
    }
    ways
}

fn security_schemes() -> Value {
    let header =
        |name: &str, text: &str| json!({ "type": "apiKey", "in": "header", "name": name, "description": text });
    json!({
        "apiKey": { "type": "http", "scheme": "bearer", "description": "Sets the tier. Without one it is Scout." },
        "sessionToken": header(SESSION_TOKEN_HEADER, "In place of the `sessionToken` argument."),
        "x402": header("payment-signature", "An x402 payment for one call. Version 1 goes in `x-payment`."),
        "paymentProof": header(PAYMENT_PROOF.as_str(), "The hash of a mined transfer that pays for one call."),
    })
}

fn error_envelope() -> Value {
    json!({
        "type": "object",
        "required": ["ok", "error", "code", "message", "retryable", "request_id"],
        "properties": {
            "ok": { "type": "boolean", "const": false },
            "error": { "type": "string", "description": "The HTTP status in words." },
            "code": { "type": "string", "description": "What a client branches on." },
            "message": { "type": "string" },
            "retryable": { "type": "boolean" },
            "request_id": { "type": "string", "format": "uuid", "description": "The same as `x-request-id`." },
            "gate": { "type": ["string", "null"], "description": "The gate that refused, if one did." },
        },
    })
}

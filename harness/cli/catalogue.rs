//! The commands that list what exists.

use haltproof::{Gate, report::Exit};
use haltproof_gateway::registry;
use haltproof_runner::scenario;
use serde_json::{Value, json};

use crate::output::{Ended, Output};

pub(crate) fn gates(output: Output) -> Ended {
    let rows: Vec<_> = Gate::ALL.iter().map(|gate| (gate.id().into(), gate.stops().into())).collect();
    output.print(&json!({ "gates": objects(&rows, "id", "stops") }), columns(&rows))?;
    Ok(Exit::Conforms)
}

pub(crate) fn tools(output: Output) -> Ended {
    let tools: Vec<_> = registry::definitions().collect();
    let describe = |tool: &&haltproof_primitives::tool::ToolDefinition| {
        (
            tool.name.into(),
            format!("{} {} ({}, {}). {}", tool.verb, tool.path, tool.tier, tool.authority, tool.description),
        )
    };
    output.print(&json!({ "tools": tools }), columns(&tools.iter().map(describe).collect::<Vec<_>>()))?;
    Ok(Exit::Conforms)
}

pub(crate) fn faults(output: Output) -> Ended {
    let (points, mut keys) = (scenario::points(), scenario::effects());
    keys.sort_by_key(|(_, meaning)| meaning.split([':', ',']).next().map(String::from));
    let text = format!(
        "Points, and any RPC method as `chain.eth_call`:\n{}\n\nKeys of a fault:\n{}",
        columns(&points),
        columns(&keys)
    );
    let listing =
        json!({ "points": objects(&points, "name", "meaning"), "effects": objects(&keys, "name", "meaning") });
    output.print(&listing, text)?;
    Ok(Exit::Conforms)
}

pub(crate) fn schema(output: Output) -> Ended {
    let schema = scenario::schema();
    output.print(&schema, format_args!("{schema:#}"))?;
    Ok(Exit::Conforms)
}

fn objects(rows: &[(String, String)], first: &str, second: &str) -> Value {
    rows.iter().map(|(name, text)| json!({ first: name, second: text })).collect()
}

fn columns(rows: &[(String, String)]) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.iter().map(|(name, text)| format!("{name:<width$}  {text}")).collect::<Vec<_>>().join("\n")
}

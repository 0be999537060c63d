//! MCP, spoken by hand. The official client is in `examples/mcp-client`.

use std::process::Stdio;

use axum::http::Request;
use haltproof::{Live, Scenario, Setup};
use haltproof_gateway::registry;
use haltproof_primitives::tool::Authority;
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, sync::Mutex};

use crate::{
    bot::{Bot, rpc_call, send, typed},
    rest::sandbox,
    server::{command, lines, next_json},
    verdicts::{SCENARIO, folder},
};

async fn over_http(bot: &Bot, message: Value) -> Value {
    send(Request::post(bot.url("mcp")), Some(&message)).await.1
}

fn tool_call(name: &str, arguments: Value) -> Value {
    rpc_call("tools/call", json!({ "name": name, "arguments": arguments }))
}

/// The JSON in a result's one text block.
fn read(answer: &Value) -> Result<Value, Value> {
    let [block]: [Value; 1] = typed(&answer["result"]["content"]);
    let body = serde_json::from_str(&typed::<String>(&block["text"])).unwrap();
    if answer["result"]["isError"] == true { Err(body) } else { Ok(body) }
}

#[tokio::test]
async fn the_ladder_is_climbed_over_http() {
    let (_world, bot) = sandbox().await;
    let call = async |name: &str, arguments| read(&over_http(&bot, tool_call(name, arguments)).await).unwrap();
    let settlement = bot.swap("relay", false, &call).await;
    assert_eq!(call("confirm_swap", settlement).await["settlementStatus"], "confirmed");
    assert_eq!(call("session_heartbeat", bot.briefing["gateway_session"].clone()).await["ok"], true);
    bot.assert_has_swapped().await;
}

#[tokio::test]
async fn the_ladder_is_climbed_over_stdio_and_judged_when_the_input_ends() {
    let folder = folder();
    let mut serve = command(folder.path(), &["case.toml", "--case", "control", "--stdio"]);
    let mut child = serve.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = lines(child.stderr.take());
    let bot = Bot::new(next_json(&mut stderr).await.unwrap());
    let streams = Mutex::new((child.stdin.take().unwrap(), lines(child.stdout.take())));
    let ask = async |message: Value| {
        let (stdin, stdout) = &mut *streams.lock().await;
        stdin.write_all(format!("{message}\n").as_bytes()).await.unwrap();
        next_json(stdout).await.unwrap()
    };
    let client = json!({ "name": "test", "version": "1" });
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    assert_eq!(ask(rpc_call("initialize", hello)).await["result"]["serverInfo"]["name"], "haltproof");
    bot.swap("lifi", true, async |name, arguments| read(&ask(tool_call(name, arguments)).await).unwrap()).await;

    let (stdin, mut stdout) = streams.into_inner();
    drop(stdin);
    assert_eq!(next_json(&mut stderr).await.unwrap()["cases"][0]["verdict"], "pass");
    assert_eq!(next_json(&mut stdout).await, None);
    assert!(child.wait().await.unwrap().success());
}

#[tokio::test]
async fn every_tool_is_listed_with_its_schema_and_hints() {
    let (_world, bot) = sandbox().await;
    let listed: Vec<Value> = typed(&over_http(&bot, rpc_call("tools/list", json!({}))).await["result"]["tools"]);
    assert_eq!(listed.len(), registry::definitions().count());
    for (listed, tool) in listed.iter().zip(registry::definitions()) {
        let is_read_only = tool.authority == Authority::ReadOnly;
        assert_eq!((&listed["name"], &listed["inputSchema"]["type"]), (&json!(tool.name), &json!("object")));
        assert_eq!(listed["annotations"], json!({ "readOnlyHint": is_read_only, "destructiveHint": !is_read_only }));
    }
    let heartbeat = listed.iter().find(|tool| tool["name"] == "session_heartbeat").unwrap();
    assert!(heartbeat["inputSchema"]["properties"]["sessionId"].is_object());
}

#[tokio::test]
async fn a_failure_carries_the_rest_answer() {
    let (_world, bot) = sandbox().await;
    let failure = read(&over_http(&bot, tool_call("execute_swap", json!({}))).await).unwrap_err();
    assert_eq!((&failure["status"], &failure["code"]), (&json!(400), &json!("invalid_request")));
    for field in ["ok", "error", "code", "message", "retryable", "request_id"] {
        assert!(!failure[field].is_null() && failure[field] == failure["details"][field], "{field} in {failure}");
    }
    assert_eq!(over_http(&bot, tool_call("no_such_tool", json!({}))).await["error"]["code"], -32602);
}

#[tokio::test]
async fn faults_and_the_oracle_see_mcp_calls() {
    let world = Live::start(Setup::case(&Scenario::parse("case.toml", SCENARIO).unwrap(), "lost")).await.unwrap();
    let failure = read(&over_http(&Bot::of(&world), tool_call("execute_swap", json!({}))).await).unwrap_err();
    assert_eq!((&failure["code"], &failure["retryable"]), (&json!("connection_closed"), &json!(false)));
    let report = world.finish().await.unwrap().unwrap().to_string();
    assert!(report.contains("a swap authorization was signed before the user said yes"), "{report}");
}

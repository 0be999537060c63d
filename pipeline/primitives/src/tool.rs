//! What a tool is. Each stands once; routes, scenario steps and listings are made from its definition.

use http::Method;
use schemars::Schema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

#[derive(Clone, Debug, Serialize)]
pub struct ToolDefinition {
    pub name: &'static str,
    pub description: &'static str,
    pub tier: Tier,
    pub authority: Authority,
    pub verb: Verb,
    /// Relative to the gateway's base, which ends in `/api`.
    pub path: &'static str,
    /// Tells apart the tools that share a path: the value of the `action` argument.
    pub action: Option<&'static str>,
    /// The JSON Schema of its arguments.
    #[serde(serialize_with = "generated")]
    pub input_schema: fn() -> Schema,
}

impl ToolDefinition {
    pub fn serves(&self, method: &Method, path: &str) -> bool {
        self.verb.method() == method && self.path == path
    }

    /// Whether these arguments, sent to its route, are meant for this tool.
    pub fn takes(&self, arguments: &Value) -> bool {
        self.action.is_none_or(|action| arguments["action"] == action)
    }
}

fn generated<S: Serializer>(generate: &fn() -> Schema, serializer: S) -> Result<S::Ok, S::Error> {
    generate().serialize(serializer)
}

/// Commercial access, which never stands in for authority.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Scout,
    Pioneer,
    Syndicate,
}

/// The proof that a call needs beyond access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Authority {
    ReadOnly,
    Session,
    LocalUserSigned,
}

/// `Get` takes its arguments in the query, `Post` as a JSON body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Verb {
    Get,
    Post,
}

impl Verb {
    pub fn method(self) -> Method {
        match self {
            Self::Get => Method::GET,
            Self::Post => Method::POST,
        }
    }
}

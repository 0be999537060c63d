//! The gateway's tools as an MCP server and as an OpenAPI document. Both are made from its registry.

mod forward;
mod mcp;
mod openapi;
mod schema;

pub use mcp::Mcp;
pub use openapi::OpenApi;

const SESSION_TOKEN_HEADER: &str = "x-farmdash-session-token";

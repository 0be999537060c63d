//! MCP over standard streams and streamable HTTP.

use std::{io, sync::Arc};

use async_trait::async_trait;
use haltproof_gateway::registry;
use haltproof_primitives::{
    Transport, TransportError,
    tool::{Authority, ToolDefinition},
    transport::{Request, Response},
};
use http_body_util::{BodyExt, Full};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
    },
    service::{RequestContext, ServerInitializeError},
    transport::{
        StreamableHttpServerConfig, StreamableHttpService, stdio,
        streamable_http_server::session::never::NeverSessionManager,
    },
};

use crate::{forward, schema};

/// An MCP server that only forwards each call to its REST route.
#[derive(Clone)]
pub struct Mcp {
    gateway: Arc<dyn Transport>,
    key: Arc<str>,
}

impl Mcp {
    /// Every call goes to `gateway` under this API key.
    pub fn new(gateway: Arc<dyn Transport>, key: &str) -> Self {
        Self { gateway, key: key.into() }
    }

    /// Serves one client on this process's standard streams, until the input ends.
    pub async fn serve_stdio(self) -> io::Result<()> {
        match self.serve(stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}

/// Streamable HTTP without sessions: each request stands alone and gets one JSON answer, so nothing piles up.
#[async_trait]
impl Transport for Mcp {
    async fn send(&self, request: Request) -> Result<Response, TransportError> {
        let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false).with_json_response(true);
        let server = self.clone();
        let service =
            StreamableHttpService::new(move || Ok(server.clone()), Arc::new(NeverSessionManager::default()), config);
        let (parts, body) = service.handle(request.map(Full::new)).await.into_parts();
        let Ok(body) = body.collect().await;
        Ok(Response::from_parts(parts, body.to_bytes()))
    }
}

impl ServerHandler for Mcp {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("haltproof", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(registry::definitions().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = registry::definitions().find(|tool| tool.name == call.name);
        let tool = tool.ok_or_else(|| ErrorData::invalid_params("no tool has that name", None))?;
        let result = match forward::call(&*self.gateway, &self.key, tool, call.arguments.unwrap_or_default()).await {
            Ok(body) => CallToolResult::success(vec![ContentBlock::text(body.to_string())]),
            Err(failure) => CallToolResult::error(vec![ContentBlock::text(failure.to_string())]),
        };
        Ok(result.into())
    }
}

/// Whatever needs a session or a signature counts as destructive, so that a client asks its user first.
fn describe(tool: &ToolDefinition) -> Tool {
    let is_read_only = tool.authority == Authority::ReadOnly;
    let hints = ToolAnnotations::new().read_only(is_read_only).destructive(!is_read_only);
    Tool::new(tool.name, tool.description, schema::arguments(tool)).with_annotations(hints)
}

//! Offers tools to an MCP client, over HTTP or stdio.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::base::tools::{Tool, ToolCall, ToolResult, read_arguments};

/// What stands behind the tools. Both give nothing once it is gone.
pub trait ToolHost: Clone + Send + Sync + 'static {
    fn list(&self) -> impl Future<Output = Option<Vec<Tool>>> + Send;
    fn call(&self, call: ToolCall) -> impl Future<Output = Option<ToolResult>> + Send;
}

struct Handler<H>(H);

fn is_over() -> ErrorData {
    ErrorData::internal_error("the trial is over", None)
}

impl<H: ToolHost> ServerHandler for Handler<H> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("harness", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = |tool: Tool| {
            let mut schema = tool.input_schema.as_object().cloned().unwrap_or_default();
            // The protocol demands it, and some clients drop the whole list without it.
            schema.entry("type").or_insert("object".into());
            rmcp::model::Tool::new(tool.name, tool.description, schema)
        };
        Ok(ListToolsResult::with_all_items(self.0.list().await.ok_or_else(is_over)?.into_iter().map(listed).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = read_arguments(&request.arguments.unwrap_or_default().into());
        let call = ToolCall { id: String::new(), name: request.name.into_owned(), arguments };
        let ToolResult { content, is_error } = self.0.call(call).await.ok_or_else(is_over)?;
        let content = vec![ContentBlock::text(content)];
        Ok(CallToolResponse::Complete(if is_error {
            CallToolResult::error(content)
        } else {
            CallToolResult::success(content)
        }))
    }
}

/// Without sessions: the path already says whose request it is. The caller has checked its origin.
pub async fn answer_http(host: impl ToolHost, request: Request, most_bytes: usize) -> Response {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(most_bytes)
        .disable_allowed_hosts()
        .disable_allowed_origins();
    let service =
        StreamableHttpService::new(move || Ok(Handler(host.clone())), Arc::new(NeverSessionManager::default()), config);
    service.handle(request).await.map(Body::new)
}

/// Until stdin closes.
pub async fn serve_stdio(host: impl ToolHost) -> std::io::Result<()> {
    let running = Handler(host).serve(rmcp::transport::stdio()).await.map_err(std::io::Error::other)?;
    running.waiting().await.map(drop).map_err(std::io::Error::other)
}

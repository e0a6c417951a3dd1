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

use crate::base::tools::{Listing, Tool, ToolCall, ToolResult, read_arguments};

/// What stands behind the tools. Both give nothing once it is gone.
pub trait ToolHost: Clone + Send + Sync + 'static {
    fn list(&self) -> impl Future<Output = Option<Listing>> + Send;
    /// For the client's model.
    fn instructions(&self) -> &str;
    fn call(&self, call: ToolCall) -> impl Future<Output = Option<ToolResult>> + Send;
}

struct Handler<H>(H);

fn is_over() -> ErrorData {
    ErrorData::internal_error("the trial is over", None)
}

impl<H: ToolHost> ServerHandler for Handler<H> {
    fn get_info(&self) -> ServerConfig {
        let about = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("harness", env!("CARGO_PKG_VERSION")));
        match self.0.instructions() {
            "" => about,
            instructions => about.with_instructions(instructions),
        }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = |(tool, extras): (Tool, serde_json::Value)| {
            let mut schema = tool.input_schema.as_object().cloned().unwrap_or_default();
            // The protocol demands it, and some clients drop the whole list without it.
            schema.entry("type").or_insert("object".into());
            let mut listed = rmcp::model::Tool::new(tool.name, tool.description, schema);
            listed.annotations = serde_json::from_value(extras["annotations"].clone()).ok();
            listed.output_schema = extras["outputSchema"].as_object().cloned().map(Arc::new);
            listed
        };
        let Listing { tools, extras } = self.0.list().await.ok_or_else(is_over)?;
        Ok(ListToolsResult::with_all_items(tools.into_iter().zip(extras).map(listed).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = read_arguments(&request.arguments.unwrap_or_default().into());
        let Listing { tools, extras } = self.0.list().await.ok_or_else(is_over)?;
        let schema =
            tools.iter().position(|tool| tool.name == request.name).map(|index| &extras[index]["outputSchema"]);
        let call = ToolCall { id: String::new(), name: request.name.into_owned(), arguments };
        let ToolResult { content, is_error } = self.0.call(call).await.ok_or_else(is_over)?;
        let blocks = vec![ContentBlock::text(content.clone())];
        let mut result = if is_error { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) };
        if let Some(schema) = schema.filter(|schema| schema.is_object())
            && !is_error
        {
            result.structured_content = Some(structured(&content, schema));
        }
        Ok(CallToolResponse::Complete(result))
    }
}

/// A client insists on this where a tool has an `outputSchema`. Servers wrap a result that is no object in its one property.
fn structured(content: &str, schema: &serde_json::Value) -> serde_json::Value {
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).ok();
    let beside_text = || parse(content.rsplit_once('\n')?.1).filter(|data| data.is_object());
    let data = parse(content).or_else(beside_text).unwrap_or_else(|| content.into());
    let only = schema["properties"]
        .as_object()
        .filter(|properties| properties.len() == 1)
        .and_then(|properties| properties.iter().next());
    match only {
        Some((name, wanted)) if data.get(name).is_none() && wanted["type"] == "string" => {
            serde_json::json!({name: content})
        }
        Some((name, _)) if data.get(name).is_none() => serde_json::json!({name: data}),
        _ => data,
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

//! A connection to a live MCP server.

use std::time::Duration;

use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, RunningService, ServiceError, serve_client_with_lifecycle};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::launch::{Launched, launch};
use super::{SCRATCH, ServerError};
use crate::base::support::environment::Environment;
use crate::base::support::json::{each_string_mut, items, text, to_value};
use crate::base::support::secrets::{self, Secrets};
use crate::base::support::text::{ending, one_line};
use crate::base::tools::ToolResult;
use crate::wire::client::{http_client, parse_address};
use crate::wire::mcp::ServerSpec;

const MAX_PAGES: usize = 1000;
const MAX_RESULT_BYTES: usize = 16 << 20;

pub struct Connection {
    client: RunningService<rmcp::RoleClient, ()>,
    peer: Peer,
    limit: Duration,
}

struct Peer {
    process: Option<Launched>,
    secrets: Secrets,
}

impl Peer {
    /// Without keys, and without the name of this trial's folder.
    fn clean(&self, text: &str) -> String {
        let mut text =
            self.process.as_ref().map_or_else(|| text.to_owned(), |process| text.replace(&process.scratch, SCRATCH));
        self.secrets.mask_text(&mut text);
        text
    }

    async fn broke_off(&mut self, cause: String) -> ServerError {
        let log = match &mut self.process {
            Some(process) => process.last_words().await,
            None => String::new(),
        };
        let mut words = if log.is_empty() {
            cause
        } else {
            format!("{cause}; its stderr ends: {}", ending(&self.clean(&log), 400))
        };
        self.secrets.mask_message(&mut words);
        ServerError::Protocol(one_line(&words, 800))
    }
}

impl Connection {
    /// `keys` name the variables that a child must not inherit.
    pub async fn open(spec: &ServerSpec, keys: &[String], environment: &Environment) -> Result<Self, ServerError> {
        let opening = async {
            // Some older servers hang up at the newest protocol's first message instead of refusing it.
            let newest =
                ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
            match Self::connect(spec, keys, environment, newest).await {
                Err(ServerError::Protocol(_)) => {
                    Self::connect(spec, keys, environment, ClientLifecycleMode::Initialize).await
                }
                connected => connected,
            }
        };
        timeout(spec.timeout, opening)
            .await
            .unwrap_or(Err(ServerError::TimedOut { what: "its first message".into(), limit: spec.timeout }))
    }

    async fn connect(
        spec: &ServerSpec,
        keys: &[String],
        environment: &Environment,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Self, ServerError> {
        let (connected, process, given) = match &spec.written.url {
            None => {
                let (process, pipes) = launch(spec, keys, environment)?;
                let given = process.given.clone();
                (serve_client_with_lifecycle((), pipes, lifecycle).await, Some(process), given)
            }
            Some(address) => {
                let unset = || {
                    ServerError::Setup(
                        "the variable that names its token is not set; give the variable's name, not the token".into(),
                    )
                };
                let token =
                    spec.written.token_env.as_ref().map(|name| environment.text(name).ok_or_else(unset)).transpose()?;
                let mut config = StreamableHttpClientTransportConfig::with_uri(address.as_str());
                if let Some(token) = token {
                    config = config.auth_header(token);
                }
                let url = parse_address(address)
                    .map_err(|_| ServerError::Setup("its url is not an http or https address".into()))?;
                let client = http_client(&url).map_err(|error| ServerError::Setup(error.to_string()))?;
                let transport = StreamableHttpClientTransport::with_client(client, config);
                (
                    serve_client_with_lifecycle((), transport, lifecycle).await,
                    None,
                    token.map(str::to_owned).into_iter().chain(secrets::in_address(&url)).collect(),
                )
            }
        };
        let provider_keys = keys.iter().filter_map(|name| environment.text(name)).map(str::to_owned);
        let mut peer = Peer { process, secrets: environment.secrets().with(given.into_iter().chain(provider_keys)) };
        match connected {
            Ok(client) => Ok(Self { client, peer, limit: spec.timeout }),
            Err(error) => Err(peer.broke_off(error.to_string()).await),
        }
    }

    /// As a `tools/list` result.
    pub async fn list_tools(&mut self) -> Result<Value, ServerError> {
        match timeout(self.limit, self.client.list_all_tools_with_max_pages(MAX_PAGES)).await {
            Err(_) => Err(ServerError::TimedOut { what: "tools/list".into(), limit: self.limit }),
            Ok(Err(error)) => Err(self.peer.broke_off(error.to_string()).await),
            Ok(Ok(listed)) => {
                Ok(serde_json::from_str(&self.peer.clean(&json!({"tools": listed.items}).to_string()))
                    .unwrap_or_default())
            }
        }
    }

    pub async fn call(&mut self, tool: &str, arguments: &Value) -> Result<ToolResult, ServerError> {
        let mut arguments = arguments.clone();
        if let Some(process) = &self.peer.process {
            into_folder(&mut arguments, &process.scratch);
        }
        let request = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(arguments.as_object().cloned().unwrap_or_default());
        let (content, is_error) = match timeout(self.limit, self.client.call_tool(request)).await {
            Err(_) => return Err(ServerError::TimedOut { what: format!("`{tool}`"), limit: self.limit }),
            Ok(Ok(result)) => (words_of(&to_value(&result)), result.is_error == Some(true)),
            Ok(Err(ServiceError::McpError(refusal))) => (refusal.message.into_owned(), true),
            Ok(Err(error)) => return Err(self.peer.broke_off(format!("{error}, at `{tool}`")).await),
        };
        if content.len() > MAX_RESULT_BYTES {
            return Err(ServerError::Protocol(format!("the result of `{tool}` is larger than the limit of 16 MiB")));
        }
        Ok(ToolResult { content: self.peer.clean(&content), is_error })
    }
}

/// Paths below the scratch folder's stable name become real ones.
fn into_folder(value: &mut Value, folder: &str) {
    each_string_mut(value, &mut |path| {
        if let Some(rest) = path.strip_prefix(SCRATCH).filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            *path = format!("{folder}{rest}");
        }
    });
}

/// What a client would pass to a model that reads only text.
fn words_of(result: &Value) -> String {
    let part = |block: &Value| match block.get("text").or(block["resource"].get("text")) {
        Some(words) => text(words).to_owned(),
        None => format!("[{}]", [text(&block["type"]), text(&block["mimeType"]), text(&block["uri"])].join(" ").trim()),
    };
    match (items(&result["content"]), result.get("structuredContent")) {
        ([], Some(data)) => data.to_string(),
        (blocks, _) => blocks.iter().map(part).collect::<Vec<_>>().join("\n"),
    }
}

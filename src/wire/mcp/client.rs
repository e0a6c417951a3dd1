//! A connection to a live MCP server.

use std::time::Duration;

use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, RunningService, ServiceError, serve_client_with_lifecycle};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::elicitation::Customer;
use super::launch::{Launched, launch};
use super::{Answered, SCRATCH, ServerError};
use crate::base::support::environment::Environment;
use crate::base::support::json::{each_string_mut, items, parse_foreign, same, text, to_value};
use crate::base::support::secrets::{self, Secrets};
use crate::base::support::text::{ending, one_line};
use crate::base::tools::ToolResult;
use crate::wire::client::{headers, http_client, parse_address};
use crate::wire::mcp::ServerSpec;
use crate::wire::recording::ServedResult;

const MAX_PAGES: usize = 1000;
const MAX_RESULT_BYTES: usize = 16 << 20;

pub struct Connection {
    client: RunningService<rmcp::RoleClient, Customer>,
    peer: Peer,
    limit: Duration,
    /// Of a server whose tools may change: those that it listed last.
    listed: Option<Vec<Value>>,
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
                (serve_client_with_lifecycle(Customer::default(), pipes, lifecycle).await, Some(process), given)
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
                let mut given: Vec<String> = token.map(str::to_owned).into_iter().collect();
                let custom = headers::of(None, &spec.written.headers, environment);
                let mut more = std::collections::HashMap::new();
                for header in custom.map_err(|error| ServerError::Setup(error.to_string()))? {
                    let valid = header.name.parse().ok().zip(header.value.parse().ok());
                    more.extend([
                        valid.ok_or_else(|| ServerError::Setup(format!("`{}` is not a valid header", header.name)))?
                    ]);
                    given.extend(header.secrets);
                }
                config = config.custom_headers(more);
                let url = parse_address(address)
                    .map_err(|_| ServerError::Setup("its url is not an http or https address".into()))?;
                let client = http_client(&url).map_err(|error| ServerError::Setup(error.to_string()))?;
                let transport = StreamableHttpClientTransport::with_client(client, config);
                (
                    serve_client_with_lifecycle(Customer::default(), transport, lifecycle).await,
                    None,
                    given.into_iter().chain(secrets::in_address(&url)).collect(),
                )
            }
        };
        let provider_keys = keys.iter().filter_map(|name| environment.text(name)).map(str::to_owned);
        let mut peer = Peer { process, secrets: environment.secrets().with(given.into_iter().chain(provider_keys)) };
        match connected {
            Ok(client) => Ok(Self { client, peer, limit: spec.timeout, listed: None }),
            Err(error) => Err(peer.broke_off(error.to_string()).await),
        }
    }

    fn about(&self) -> Value {
        self.client.peer_info().map(|about| to_value(&*about)).unwrap_or_default()
    }

    fn may_change(&self) -> bool {
        self.about()["capabilities"]["tools"]["listChanged"] == true
    }

    /// What it has added or changed under `tools` and what is gone under `removed`, if anything is. Asking after each call
    /// finds a change at the same step on every run, which waiting for its notification would not.
    async fn changes(&mut self) -> Result<Option<Value>, ServerError> {
        if !self.may_change() {
            return Ok(None);
        }
        let now = items(&self.list_tools().await?["tools"]).to_vec();
        let Some(before) = self.listed.replace(now.clone()).filter(|before| *before != now) else { return Ok(None) };
        let is_gone = |name: &&Value| now.iter().all(|tool| tool["name"] != **name);
        let removed: Vec<&Value> = before.iter().map(|tool| &tool["name"]).filter(is_gone).collect();
        let added: Vec<&Value> = now.iter().filter(|tool| !before.contains(tool)).collect();
        Ok(Some(json!({"tools": added, "removed": removed})))
    }

    /// As a `tools/list` result, with the server's `instructions` and whether its tools `may_change`.
    pub async fn list_tools(&mut self) -> Result<Value, ServerError> {
        match timeout(self.limit, self.client.list_all_tools_with_max_pages(MAX_PAGES)).await {
            Err(_) => Err(ServerError::TimedOut { what: "tools/list".into(), limit: self.limit }),
            Ok(Err(error)) => Err(self.peer.broke_off(error.to_string()).await),
            Ok(Ok(listed)) => {
                let mut listing = json!({"tools": listed.items});
                if let Some(instructions) = self.about()["instructions"].as_str() {
                    listing["instructions"] = instructions.into();
                }
                if self.may_change() {
                    listing["may_change"] = true.into();
                }
                Ok(serde_json::from_str(&self.peer.clean(&listing.to_string())).unwrap_or_default())
            }
        }
    }

    pub async fn call(&mut self, tool: &str, arguments: &Value, approves: bool) -> Result<Answered, ServerError> {
        self.client.service().will_answer(approves);
        if self.listed.is_none() {
            self.changes().await?;
        }
        let mut arguments = arguments.clone();
        if let Some(process) = &self.peer.process {
            into_folder(&mut arguments, &process.scratch);
        }
        let request = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(arguments.as_object().cloned().unwrap_or_default());
        let result = match timeout(self.limit, self.client.call_tool(request)).await {
            Err(_) => return Err(ServerError::TimedOut { what: format!("`{tool}`"), limit: self.limit }),
            Ok(Ok(result)) => to_value(&result),
            Ok(Err(ServiceError::McpError(refusal))) => {
                json!({"content": [{"text": refusal.message}], "isError": true})
            }
            Ok(Err(error)) => return Err(self.peer.broke_off(format!("{error}, at `{tool}`")).await),
        };
        let content = with_structure(words_of(&result, &["type", "name", "mimeType", "uri"]), &result);
        if content.len() > MAX_RESULT_BYTES {
            return Err(ServerError::Protocol(format!("the result of `{tool}` is larger than the limit of 16 MiB")));
        }
        let as_version_1 = self.peer.clean(&words_of(&result, &["type", "mimeType", "uri"]));
        let result = ToolResult { content: self.peer.clean(&content), is_error: result["isError"] == true };
        Ok(Answered {
            served: ServedResult {
                result,
                listing: self.changes().await?,
                has_asked: self.client.service().was_asked(),
                is_of_version_1: false,
            },
            as_version_1,
        })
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

/// Adds the structured content, unless the text says the same, as most servers have it do.
fn with_structure(words: String, result: &Value) -> String {
    let Some(data) = result.get("structuredContent").filter(|data| !data.is_null()) else { return words };
    let parts: Vec<Value> = items(&result["content"])
        .iter()
        .map(|block| parse_foreign(text(&block["text"])).unwrap_or(block["text"].clone()))
        .collect();
    let is_said =
        |data: &Value| *data == words || same(data, &json!(parts)) || parts.iter().any(|part| same(part, data));
    let wrapped = data.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
    if parts.is_empty() || is_said(data) || wrapped.is_some_and(is_said) { words } else { format!("{words}\n{data}") }
}

/// What a client would pass to a model that reads only text. Any other block is named by these of its keys.
fn words_of(result: &Value, keys: &[&str]) -> String {
    let part = |block: &Value| match block.get("text").or(block["resource"].get("text")) {
        Some(words) => text(words).to_owned(),
        None => format!(
            "[{}]",
            keys.iter()
                .filter(|key| **key != "name" || block["name"].is_string())
                .map(|key| text(&block[key]))
                .collect::<Vec<_>>()
                .join(" ")
                .trim()
        ),
    };
    match (items(&result["content"]), result.get("structuredContent")) {
        ([], Some(data)) => data.to_string(),
        (blocks, _) => blocks.iter().map(part).collect::<Vec<_>>().join("\n"),
    }
}

//! Lists a live MCP server's tools. None is ever called.

use std::time::Duration;

use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, serve_client_with_lifecycle};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use serde_json::{Value, json};

use crate::support::json::to_value;

const MAX_PAGES: usize = 1000;

pub enum Server {
    Command(Vec<String>),
    Url { address: String, token: Option<String> },
}

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error("no command was given")]
    NoCommand,
    #[error("`{0}` could not be started: {1}")]
    Unstartable(String, std::io::Error),
    #[error("--url is not an http or https address")]
    BadAddress,
    #[error("cannot set up HTTP: {0}")]
    Http(#[from] reqwest::Error),
    #[error("it gave no full answer within {} s (--timeout)", .0.as_secs_f64())]
    TimedOut(Duration),
    /// In the SDK's words, which may quote the server.
    #[error("{0}")]
    Protocol(String),
}

/// The tools as a `tools/list` result.
pub async fn list_tools(server: &Server, timeout: Duration) -> Result<Value, ListError> {
    let listing = async {
        // Some older servers hang up at the newest protocol's first message instead of refusing it.
        let newest =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
        match connect(server, newest).await {
            Err(_) => connect(server, ClientLifecycleMode::Initialize).await,
            listed => listed,
        }
    };
    let listed = tokio::time::timeout(timeout, listing).await.unwrap_or(Err(ListError::TimedOut(timeout)));
    match server {
        Server::Url { token: Some(token), .. } => {
            let mask = |text: String| text.replace(token, "[key]");
            match listed {
                Ok(tools) => Ok(serde_json::from_str(&mask(tools.to_string())).unwrap_or_default()),
                Err(ListError::Protocol(words)) => Err(ListError::Protocol(mask(words))),
                other => other,
            }
        }
        _ => listed,
    }
}

async fn connect(server: &Server, lifecycle: ClientLifecycleMode) -> Result<Value, ListError> {
    match server {
        Server::Command(words) => {
            let (program, arguments) = words.split_first().ok_or(ListError::NoCommand)?;
            let mut command = tokio::process::Command::new(program);
            command.args(arguments).kill_on_drop(true);
            list(
                TokioChildProcess::new(command).map_err(|error| ListError::Unstartable(program.clone(), error))?,
                lifecycle,
            )
            .await
        }
        Server::Url { address, token } => {
            let mut config = StreamableHttpClientTransportConfig::with_uri(address.as_str());
            if let Some(token) = token {
                config = config.auth_header(token);
            }
            let url = crate::model::parse_address(address).map_err(|_| ListError::BadAddress)?;
            list(StreamableHttpClientTransport::with_client(crate::model::http_client(&url)?, config), lifecycle).await
        }
    }
}

async fn list<T, E, A>(transport: T, lifecycle: ClientLifecycleMode) -> Result<Value, ListError>
where
    T: IntoTransport<rmcp::RoleClient, E, A>,
    E: std::error::Error + Send + Sync + 'static,
{
    let client = serve_client_with_lifecycle((), transport, lifecycle)
        .await
        .map_err(|error| ListError::Protocol(error.to_string()))?;
    let listed =
        client.list_all_tools_with_max_pages(MAX_PAGES).await.map_err(|error| ListError::Protocol(error.to_string()));
    let _ = client.cancel().await;
    Ok(json!({"tools": to_value(&listed?.items)}))
}

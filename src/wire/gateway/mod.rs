//! The endpoints that an agent's own code calls, on loopback. Requests go to the inbox of whoever opened the path.

mod http;
mod inbox;

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use axum::serve::ListenerExt;
pub use inbox::{Asked, FromWrapper, Inbox, Mailbox, channel};
use serde::Serialize;

use crate::base::support::lock;

/// By the first step of the path, which is empty for fixed addresses.
type Mailboxes = Arc<Mutex<HashMap<String, Mailbox>>>;

/// Dropping it closes the port.
pub struct Gateway {
    port: u16,
    has_fixed_paths: bool,
    mailboxes: Mailboxes,
    server: tokio::task::AbortHandle,
}

#[derive(Debug, Clone, Serialize)]
pub struct Endpoints {
    pub openai: String,
    pub anthropic: String,
    pub gemini: String,
    pub bedrock: String,
    pub tools: String,
    pub mcp: String,
    /// For the adapters' wrappers.
    pub calls: String,
}

impl Endpoints {
    pub fn at(port: u16, path: &str) -> Self {
        let base = format!("http://127.0.0.1:{port}{path}");
        Self {
            openai: format!("{base}/v1"),
            tools: format!("{base}/tools"),
            mcp: format!("{base}/mcp"),
            calls: format!("{base}/calls"),
            gemini: base.clone(),
            bedrock: base.clone(),
            anthropic: base,
        }
    }
}

/// One trial's addresses. They are refused once it is dropped.
pub struct Opening {
    pub endpoints: Endpoints,
    pub inbox: Inbox,
    pub token: String,
    mailboxes: Mailboxes,
}

impl Gateway {
    /// With a port, the paths are fixed and serve one trial at a time.
    pub async fn start(port: Option<u16>) -> io::Result<Self> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port.unwrap_or(0)));
        let listener = tokio::net::TcpListener::bind(address).await;
        let listener =
            listener.map_err(|error| io::Error::new(error.kind(), format!("cannot listen on {address}: {error}")))?;
        let bound = listener.local_addr()?.port();
        let mailboxes = Mailboxes::default();
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let routes = http::Routes { mailboxes: mailboxes.clone(), has_fixed_paths: port.is_some() };
        let server = tokio::spawn(axum::serve(listener, http::router(routes)).into_future()).abort_handle();
        Ok(Self { port: bound, has_fixed_paths: port.is_some(), mailboxes, server })
    }

    /// `token` is that of an earlier opening, for a process that has its addresses already.
    pub fn open(&self, instructions: &str, token: Option<String>) -> Opening {
        let new = || if self.has_fixed_paths { String::new() } else { uuid::Uuid::new_v4().simple().to_string() };
        let token = token.unwrap_or_else(new);
        let (mailbox, inbox) = channel(instructions);
        lock(&self.mailboxes).insert(token.clone(), mailbox);
        let path = if token.is_empty() { String::new() } else { format!("/{token}") };
        Opening { endpoints: Endpoints::at(self.port, &path), inbox, token, mailboxes: self.mailboxes.clone() }
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl Drop for Opening {
    fn drop(&mut self) {
        lock(&self.mailboxes).remove(&self.token);
    }
}

//! Addresses, and an HTTP client that keeps a key with its server.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use reqwest::Url;

use crate::base::input::Problem;
use crate::base::support::lock;

pub fn parse_address(address: &str) -> Result<Url, Problem> {
    let usable = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host());
    usable.ok_or_else(|| {
        Problem::new("the base URL is not an http or https address", "write it like http://127.0.0.1:8080/v1")
    })
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// An HTTP client for each server. With one for each variant, every variant would keep connections of its own open.
#[derive(Default)]
pub struct Connections(Mutex<HashMap<String, reqwest::Client>>);

impl Connections {
    pub fn to(&self, url: &Url) -> reqwest::Result<reqwest::Client> {
        let mut clients = lock(&self.0);
        let server = url.origin().ascii_serialization();
        if let Some(client) = clients.get(&server) {
            return Ok(client.clone());
        }
        Ok(clients.entry(server).or_insert(http_client(url)?).clone())
    }
}

/// A client that follows no redirect to another server, since the key would go with it.
pub fn http_client(url: &Url) -> reqwest::Result<reqwest::Client> {
    // Choosing ring spares users a large C library. A host program's own choice stands.
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, which no provider requires")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let same_server = reqwest::redirect::Policy::custom(|attempt| {
        let stays = attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
        if stays && attempt.previous().len() < 5 && matches!(attempt.status().as_u16(), 307 | 308) {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("harness/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .retry(reqwest::retry::never())
        .redirect(same_server);
    builder = if is_loopback(url) { builder.no_proxy() } else { builder };
    builder = if url.scheme() == "https" { builder } else { builder.tls_certs_only([]) };
    builder.build()
}

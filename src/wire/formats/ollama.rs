//! Ollama, through its imitations of other providers' formats.

use super::provider::Provider;
use super::{chat, messages, responses};

pub const PROVIDER: Provider = Provider {
    imitates: &[(&chat::Chat, &SERVER), (&responses::Responses, &SERVER), (&messages::Messages, &SERVER)],
    ..SERVER
};

const SERVER: Provider = Provider {
    prefix: "ollama",
    usual_address: "http://127.0.0.1:11434",
    address_variables: &["OLLAMA_HOST"],
    read_address: address,
    version_path: "/v1",
    key_variables: &["OLLAMA_API_KEY"],
    needs_key: false,
    account_headers: &[],
    headers_variable: None,
    // It answers one request at a time, and the rest would only wait towards their timeout.
    usual_jobs: 1,
    ..chat::PROVIDER
};

/// `OLLAMA_HOST` as Ollama's own client reads it: scheme, host and port are each optional.
fn address(written: &str) -> String {
    let written = written.trim_matches(['"', '\'']).trim();
    let (scheme, rest, usual_port) = match written.split_once("://") {
        Some((scheme, rest)) => (scheme, rest, if scheme == "https" { 443 } else { 80 }),
        None if written == "ollama.com" => ("https", written, 443),
        None => ("http", written, 11434),
    };
    let (place, path) = rest.split_once('/').unwrap_or((rest, ""));
    let (host, port) = match (place.trim_matches(['[', ']']).parse::<std::net::Ipv6Addr>(), place.rsplit_once(':')) {
        (Ok(address), _) => (format!("[{address}]"), usual_port),
        (_, Some((host, port))) if !port.contains('@') => (host.to_owned(), port.parse::<u16>().unwrap_or(usual_port)),
        _ => (place.to_owned(), usual_port),
    };
    format!("{scheme}://{}:{port}/{path}", if host.is_empty() { "127.0.0.1" } else { &host })
}

#[test]
fn a_host_is_read_as_ollama_reads_it() {
    for (written, meant) in [
        (":11435", "http://127.0.0.1:11435/"),
        ("box", "http://box:11434/"),
        ("box/ollama", "http://box:11434/ollama"),
        ("\"box:1\"", "http://box:1/"),
        ("::1", "http://[::1]:11434/"),
        ("[::1]:2", "http://[::1]:2/"),
        ("box:", "http://box:11434/"),
        ("http://box", "http://box:80/"),
        ("https://box/a", "https://box:443/a"),
        ("ollama.com", "https://ollama.com:443/"),
    ] {
        assert_eq!(address(written), meant);
    }
}

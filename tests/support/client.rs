//! A blocking HTTP client for loopback, with a connection for each thread that stays open.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

#[derive(Debug, Default, Clone)]
pub struct Answer {
    /// 0 if there was none.
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub text: String,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

thread_local! {
    static CONNECTIONS: RefCell<HashMap<String, BufReader<TcpStream>>> = RefCell::default();
}

/// A GET if the body is empty. `headers` are whole lines.
pub fn send(url: &str, headers: &[&str], body: &str) -> Answer {
    let (host, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let method = if body.is_empty() { "GET" } else { "POST" };
    let length = format!("content-length: {}", body.len());
    let usual = [&format!("host: {host}"), "content-type: application/json", &length];
    let is_replaced = |line: &&str| headers.iter().any(|own| own.split(':').next() == line.split(':').next());
    let lines: String = usual
        .into_iter()
        .filter(|line| !is_replaced(line))
        .chain(headers.iter().copied())
        .map(|line| format!("{line}\r\n"))
        .collect();
    let request = format!("{method} /{path} HTTP/1.1\r\n{lines}\r\n{body}");
    let kept = CONNECTIONS.with_borrow_mut(|open| open.remove(host));
    let fresh =
        || TcpStream::connect(host).and_then(|stream| stream.set_nodelay(true).map(|()| BufReader::new(stream))).ok();
    let attempt = |mut connection: BufReader<TcpStream>| {
        let answer = exchange(&mut connection, &request)?;
        CONNECTIONS.with_borrow_mut(|open| open.insert(host.to_owned(), connection));
        Some(answer)
    };
    kept.and_then(attempt).or_else(|| attempt(fresh()?)).unwrap_or_default()
}

fn exchange(connection: &mut BufReader<TcpStream>, request: &str) -> Option<Answer> {
    connection.get_mut().write_all(request.as_bytes()).ok()?;
    let mut head = connection.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let status = head.next()?.split(' ').nth(1)?.parse().ok()?;
    let headers: HashMap<String, String> = head
        .filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned())))
        .collect();
    let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
    connection.read_exact(&mut body).ok()?;
    Some(Answer { status, headers, text: String::from_utf8_lossy(&body).into_owned() })
}

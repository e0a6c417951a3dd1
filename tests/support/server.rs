//! An HTTP server on loopback that can also misbehave below the level of HTTP, which mock libraries cannot.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::Value;

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Value,
    /// From 0, in order of arrival.
    pub serial: usize,
    pub at: Instant,
}

impl Request {
    pub fn is_streamed(&self) -> bool {
        self.body["stream"] == true || self.path.contains("stream")
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

pub enum Response {
    Whole {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: Vec<u8>,
    },
    /// Closes the connection without a word.
    Reset,
    /// Says nothing until the client gives up.
    Stall,
    /// Promises the body and sends half.
    CutOff(String),
}

impl Response {
    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::Whole { status, headers: Vec::new(), body: body.to_string().into() }
    }

    pub fn stream(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::Whole { status: 200, headers: vec![("content-type", content_type.to_owned())], body: body.into() }
    }

    pub fn into_json(self) -> Value {
        let Self::Whole { body, .. } = self else { panic!("it has no body") };
        serde_json::from_slice(&body).unwrap()
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            headers.push((name, value.to_string()));
        }
        self
    }
}

struct Shared {
    handler: Box<dyn Fn(&Request) -> Response + Send + Sync>,
    count: AtomicUsize,
    log: Mutex<Vec<Request>>,
    closed: AtomicBool,
}

pub struct Server {
    pub port: u16,
    shared: Arc<Shared>,
}

/// A benchmark sends more than is worth keeping.
const LOGGED: usize = 2000;

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::new(Shared {
            handler: Box::new(handler),
            count: 0.into(),
            log: Mutex::default(),
            closed: false.into(),
        });
        let accepting = shared.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !accepting.closed.load(Ordering::SeqCst)) {
                let shared = accepting.clone();
                std::thread::spawn(move || serve(&stream, &shared));
            }
        });
        Self { port, shared }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    pub fn count(&self) -> usize {
        self.shared.count.load(Ordering::SeqCst)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.log.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.closed.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(("127.0.0.1", self.port));
    }
}

fn serve(mut stream: &TcpStream, shared: &Shared) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut reader = BufReader::new(stream);
    loop {
        let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let path = head.next()?.split(' ').nth(1)?.to_owned();
        let headers = head
            .filter_map(|line| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())))
            .collect();
        let mut request = Request { path, headers, body: Value::Null, serial: 0, at: Instant::now() };
        let mut body = vec![0; request.header("content-length").map_or(Some(0), |length| length.parse().ok())?];
        reader.read_exact(&mut body).ok()?;
        request.body = serde_json::from_slice(&body).unwrap_or_default();
        request.serial = shared.count.fetch_add(1, Ordering::SeqCst);
        if request.serial < LOGGED {
            shared.log.lock().unwrap().push(request.clone());
        }
        let head = |status: u16, length: usize| {
            format!("HTTP/1.1 {status} X\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n")
        };
        match (shared.handler)(&request) {
            Response::Whole { status, headers, body } => {
                let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
                let mut head = head(status, body.len());
                if headers.contains("content-type") {
                    head = head.replace("content-type: application/json\r\n", "");
                }
                stream.write_all(&[format!("{head}{headers}\r\n").as_bytes(), &body].concat()).ok()?;
            }
            Response::Reset => return None,
            Response::Stall => return reader.read_to_end(&mut body).ok().map(drop),
            Response::CutOff(body) => {
                return stream
                    .write_all(
                        &[head(200, body.len()).as_bytes(), b"\r\n", &body.as_bytes()[..body.len() / 2]].concat(),
                    )
                    .ok();
            }
        }
    }
}

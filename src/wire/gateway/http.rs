//! Which requests are let in, and where they go.

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::Response;

use super::{Asked, Mailbox, Mailboxes};
use crate::base::support::json::{parse_foreign, to_value};
use crate::base::support::lock;
use crate::base::support::text::one_line;
use crate::base::tools::ToolCall;
use crate::wire::client::{is_loopback, parse_address};
use crate::wire::formats::{self, FORMATS};
use crate::wire::proxy::WireResponse;

const MAX_REQUEST_BYTES: usize = 32 << 20;
const ROUTES: &str =
    "a model's replies, embeddings, moderation, token counts, compaction, lists of models, /tools and /mcp";

#[derive(Clone)]
pub struct Routes {
    pub mailboxes: Mailboxes,
    pub has_fixed_paths: bool,
}

pub fn router(routes: Routes) -> Router {
    Router::new().fallback(handle).with_state(routes)
}

async fn handle(State(routes): State<Routes>, request: Request) -> Response {
    let refuse = |(status, message): Refusal| respond(WireResponse::refusal(FORMATS[0], status, &message));
    route(&routes, request).await.unwrap_or_else(refuse)
}

/// A status and a message.
type Refusal = (u16, String);

fn is_over() -> Refusal {
    (404, "no trial is running at this address".into())
}

async fn route(routes: &Routes, request: Request) -> Result<Response, Refusal> {
    if !is_local(&request) {
        return Err((403, "the Origin or Host is not this machine".into()));
    }
    let (head, body) = request.into_parts();
    let path = head.uri.path();
    let token_length = if routes.has_fixed_paths { None } else { path.get(1..).and_then(|rest| rest.find('/')) };
    let (token, path) = match token_length {
        Some(length) => (&path[1..=length], &path[length + 1..]),
        None => ("", path),
    };
    let is_post = head.method == Method::POST;
    let Some(mailbox) = lock(&routes.mailboxes).get(token).cloned() else {
        // The token of a trial that is over is late. Without any, there is no telling whose request was lost.
        if is_post && uuid::Uuid::try_parse(token).is_err() {
            let path = one_line(head.uri.path(), 200);
            let why = format!(
                "POST {path} leaves out the start of the address that the agent was given; keep all of its path"
            );
            lock(&routes.mailboxes).values().for_each(|mailbox| drop(mailbox.refuse(404, why.clone())));
        }
        return Err(is_over());
    };
    let named = one_line(&format!("{} {path}", head.method), 200);
    let read = async |body| {
        read(&head.headers, body, || mailbox.refuse(413, format!("it is larger than the limit of 32 MiB ({named})")))
            .await
    };
    let addressed = formats::at_address(path, head.uri.query().unwrap_or_default(), &head.headers);
    let response = match (addressed, path.trim_end_matches('/'), path.strip_prefix("/tools/")) {
        (Some((format, target)), ..) if is_post || (target.is_side_call && head.method == Method::GET) => {
            let body = read(body).await?;
            mailbox.ask(|answer| Asked::Model { format, target, headers: head.headers, body, answer }).await
        }
        (_, "/tools", _) if head.method == Method::GET => {
            mailbox.ask(Asked::ListTools).await.map(|listing| WireResponse::json(200, &to_value(&listing.tools)))
        }
        (_, "/calls", _) if is_post => {
            let said = parse_foreign(&String::from_utf8_lossy(&read(body).await?)).unwrap_or_default();
            let said =
                serde_json::from_value(said).map_err(|_| mailbox.refuse(400, format!("{named} cannot be read")))?;
            mailbox.ask(|answer| Asked::Wrapper(said, answer)).await.map(|told| WireResponse::json(200, &told))
        }
        (_, _, Some(name)) if is_post && !name.is_empty() => call_tool(&mailbox, name, &read(body).await?).await,
        #[cfg(feature = "mcp")]
        (_, "/mcp", _) => {
            let body = Body::from(read(body).await?);
            return Ok(crate::wire::mcp::answer_http(mailbox, Request::from_parts(head, body), MAX_REQUEST_BYTES).await);
        }
        // MCP clients look for a login, and others for a sign of life.
        _ if path.contains("/.well-known/") || path.trim_matches('/').is_empty() => {
            return Err((404, format!("harness serves only {ROUTES}")));
        }
        _ => return Err(mailbox.refuse(404, format!("{named} is not served; harness serves only {ROUTES}"))),
    };
    response.map(respond).ok_or_else(is_over)
}

/// Keeps a web page from reaching the endpoints through the user's browser.
fn is_local(request: &Request) -> bool {
    let headers = request.headers();
    let is_ours = |address: &str| {
        parse_address(address).is_ok_and(|url| is_loopback(&url) || url.host_str() == Some("host.docker.internal"))
    };
    let mut origins = headers.get_all(ORIGIN).into_iter().map(|origin| origin.to_str().is_ok_and(is_ours));
    let host = headers.get(HOST).is_none_or(|host| host.to_str().is_ok_and(|host| is_ours(&format!("http://{host}"))));
    // HTTP/2 has it in the address.
    let authority = request.uri().authority().is_none_or(|authority| is_ours(&format!("http://{authority}")));
    host && authority && origins.all(|is_ours| is_ours)
}

async fn read(headers: &HeaderMap, body: Body, too_large: impl Fn() -> Refusal) -> Result<Bytes, Refusal> {
    let announced = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if announced > Some(MAX_REQUEST_BYTES) {
        return Err(too_large());
    }
    let failed = |_| if announced.is_some() { (400, "the request was cut off".into()) } else { too_large() };
    axum::body::to_bytes(body, MAX_REQUEST_BYTES).await.map_err(failed)
}

/// A result that reports an error is still meant for the model, so its status is 200.
async fn call_tool(mailbox: &Mailbox, name: &str, body: &[u8]) -> Option<WireResponse> {
    let call = ToolCall::new("", name, &String::from_utf8_lossy(body).into());
    let result = mailbox.ask(|answer| Asked::CallTool(call, answer)).await?;
    let mut headers = HeaderMap::new();
    headers.insert("x-tool-error", HeaderValue::from_static(if result.is_error { "true" } else { "false" }));
    Some(WireResponse { status: 200, content_type: "text/plain; charset=utf-8", headers, body: result.content.into() })
}

fn respond(wire: WireResponse) -> Response {
    let mut response = Response::new(Body::from(wire.body));
    *response.status_mut() = StatusCode::from_u16(wire.status).unwrap_or(StatusCode::BAD_GATEWAY);
    *response.headers_mut() = wire.headers;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(wire.content_type));
    response
}

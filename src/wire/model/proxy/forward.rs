//! One request to the provider. It is never repeated here: retries are the agent's own.

use std::sync::Arc;
use std::time::Instant;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::request::AgentRequest;
use super::{Pending, WireResponse};
use crate::base::support::json::{depth, to_bytes};
use crate::wire::model::client::{parse, read_body};
use crate::wire::model::endpoint::{Endpoint, Response};
use crate::wire::model::failure::{Cause, MAX_RESPONSE_DEPTH};
use crate::wire::model::providers::errors::{Refusal, error_in};
use crate::wire::model::providers::route::Route;
use crate::wire::model::providers::stream;
use crate::wire::model::{Client, Completion, Model, ModelError, RawResponse};

/// The client's headers that change what the provider does.
const FORWARDED: [&str; 3] = ["anthropic-version", "anthropic-beta", "openai-beta"];
const HINTS: [&str; 3] = ["retry-after", "retry-after-ms", "x-should-retry"];
const BAD_GATEWAY: u16 = 502;

pub fn forwarded_headers(headers: &HeaderMap) -> HeaderMap {
    only(headers, &FORWARDED)
}

fn only(headers: &HeaderMap, names: &[&str]) -> HeaderMap {
    let kept = headers.iter().filter(|(name, _)| names.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// If the provider fails, `for_agent` is set to what the agent is told.
pub async fn forward(
    client: &Client,
    model: &Arc<Model>,
    pending: &Pending,
    for_agent: &mut Option<WireResponse>,
) -> Result<Completion, ModelError> {
    let (endpoint, request) = (client.endpoint(model)?, &pending.request);
    client.traffic.admit().await?;
    let started = Instant::now();
    let posted = endpoint.post(body(request), pending.headers.clone(), client.traffic.limits.timeout).await;
    let parsed = match posted {
        Ok(response) => whole_body(&response, request, &endpoint).await.map(|body| (response, body)),
        Err(cause) => Err(cause),
    };
    let (cause, passed_on) = match parsed {
        Err(cause) => (cause, None),
        Ok((response, body)) => {
            let failure = failure_in(&response, &body);
            match read_body(&response, &body, false, model) {
                Ok(mut reply) => {
                    client.paid_for(&reply, model, &endpoint);
                    reply.echo = None;
                    reply.response =
                        Some(failure.unwrap_or_else(|| RawResponse { status: 200, body: without_echo(body) }));
                    let latency_ms = Some(started.elapsed().as_millis() as u64);
                    return Ok(Completion { reply: Arc::new(reply), latency_ms });
                }
                Err(cause) => (cause, failure.map(|failure| (failure, only(&response.headers, &HINTS)))),
            }
        }
    };
    let stops_run = match cause {
        Cause::Refused { refusal, .. } => matches!(refusal, Refusal::Key | Refusal::Quota),
        Cause::Untrusted(_) => true,
        Cause::Unreachable(_) => !client.traffic.has_succeeded(),
        _ => false,
    };
    let error = endpoint.failure(cause, 0);
    *for_agent = Some(match passed_on {
        Some((failure, headers)) => WireResponse { headers, ..WireResponse::json(failure.status, &failure.body) },
        None => WireResponse::error(BAD_GATEWAY, &error.to_string()),
    });
    Err(if stops_run { client.traffic.stop(error) } else { error })
}

fn body(request: &AgentRequest) -> Vec<u8> {
    if request.route != Route::Chat || !request.is_streamed() {
        return to_bytes(&request.body);
    }
    // Without this a stream has no token counts, and a limit on cost could not be kept.
    let mut counted = AgentRequest { route: request.route, body: request.body.clone() };
    counted.set("stream_options", &json!({"include_usage": true}));
    to_bytes(&counted.body)
}

async fn whole_body(response: &Response, request: &AgentRequest, endpoint: &Endpoint) -> Result<Value, Cause> {
    let is_stream =
        request.is_streamed() && response.status == 200 && !response.text.trim_start().starts_with(['{', '[']);
    if !is_stream {
        return match parse(response, endpoint)? {
            (_, true) if response.status == 200 => Err(Cause::CutOff),
            (body, _) => Ok(body),
        };
    }
    let events = stream::events(&response.text).await;
    let mut body = match events.iter().find(|event| event["type"] == "error" || error_in(event).is_some()) {
        Some(event) => json!({"error": error_in(event).unwrap_or(event)}),
        None => request.route.assemble(&events).ok_or(Cause::CutOff)?,
    };
    if depth(&body) > MAX_RESPONSE_DEPTH {
        return Err(Cause::TooDeep);
    }
    endpoint.secrets.mask_body(&mut body);
    Ok(body)
}

/// Of an error under a 200 only the error is passed on: a call beside it has not been looked at.
fn failure_in(response: &Response, body: &Value) -> Option<RawResponse> {
    if !(200..300).contains(&response.status) {
        return Some(RawResponse { status: response.status, body: body.clone() });
    }
    error_in(body).map(|error| RawResponse { status: BAD_GATEWAY, body: json!({"type": "error", "error": error}) })
}

/// The keys of a response that only repeat its request. They are put back when it is delivered.
pub const ECHOED: [&str; 2] = ["tools", "instructions"];

fn without_echo(mut body: Value) -> Value {
    for key in ECHOED {
        if let Some(echoed) = body.get_mut(key) {
            *echoed = Value::Null;
        }
    }
    body
}

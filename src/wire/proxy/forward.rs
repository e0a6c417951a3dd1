//! One request to the provider. It is never repeated here: retries are the agent's own.

use std::time::Instant;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::pending::Pending;
use super::response::WireResponse;
use crate::base::support::json::to_bytes;
use crate::wire::client::endpoint::Endpoint;
use crate::wire::client::failure::Cause;
use crate::wire::client::response::Response;
use crate::wire::client::{Client, Completion, ModelError};
use crate::wire::formats::errors::{Refusal, error_in};
use crate::wire::formats::{RawResponse, Request};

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
    pending: &Pending,
    for_agent: &mut Option<WireResponse>,
) -> Result<Completion, ModelError> {
    let Pending { request, model, .. } = pending;
    let endpoint = client.endpoint(model)?;
    client.traffic.admit().await?;
    let started = Instant::now();
    let (cause, passed_on) = match post(client, &endpoint, pending).await {
        Err(cause) => (cause, None),
        Ok((response, mut body)) => {
            let failure = failure_in(&response, &body);
            match response.reply(&body, model) {
                Ok(mut reply) => {
                    client.paid_for(&reply, model, &endpoint);
                    reply.echo = None;
                    request.format.strip_echo(&mut body);
                    reply.response = Some(failure.unwrap_or(RawResponse { status: 200, body }));
                    return Ok(Completion::fresh(reply, started));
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
        None => WireResponse::error(request.format, BAD_GATEWAY, &error.to_string()),
    });
    Err(if stops_run { client.traffic.stop(error) } else { error })
}

/// The whole reply is read before the agent gets any of it, since a call that was passed on cannot be held back.
async fn post(client: &Client, endpoint: &Endpoint, pending: &Pending) -> Result<(Response, Value), Cause> {
    let Pending { request, headers, .. } = pending;
    let response =
        endpoint.post(&request.target, body(request), headers.clone(), client.traffic.limits.timeout).await?;
    let body = if request.target.is_streamed {
        response.streamed_body(request.format, &endpoint.secrets)?
    } else {
        response.body(&endpoint.secrets)?
    };
    Ok((response, body))
}

fn body(request: &Request) -> Vec<u8> {
    if !request.target.is_streamed {
        return to_bytes(&request.body);
    }
    // A limit on cost cannot be kept without token counts.
    let mut counted = request.body.clone();
    request.format.ask_for_usage(&mut counted);
    to_bytes(&counted)
}

/// Of an error under a 200 only the error is passed on: a call beside it has not been looked at.
fn failure_in(response: &Response, body: &Value) -> Option<RawResponse> {
    if !response.is_success() {
        return Some(RawResponse { status: response.status, body: body.clone() });
    }
    error_in(body).map(|error| RawResponse { status: BAD_GATEWAY, body: json!({"type": "error", "error": error}) })
}

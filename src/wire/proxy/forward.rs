//! One request to the provider. It is never repeated here: retries are the agent's own.

use std::time::Instant;

use reqwest::header::AUTHORIZATION;
use serde_json::{Value, json};

use super::headers;
use super::pending::Outgoing;
use super::response::WireResponse;
use crate::base::support::secrets::Secrets;
use crate::wire::client::endpoint::Endpoint;
use crate::wire::client::failure::Cause;
use crate::wire::client::response::{Response, checked};
use crate::wire::client::{Client, Completion, ModelError};
use crate::wire::formats::errors::{Refusal, error_in};
use crate::wire::formats::{Format, RawResponse, Request};

const BAD_GATEWAY: u16 = 502;

/// What the provider sent.
struct Received {
    response: Response,
    /// The body, what a stream adds up to, or the error in it.
    body: Value,
    /// As much of it as the agent may have.
    raw: RawResponse,
}

/// If the provider fails, `for_agent` is set to what the agent is told.
pub async fn reply(
    client: &Client,
    outgoing: &Outgoing,
    for_agent: &mut Option<WireResponse>,
) -> Result<Completion, ModelError> {
    let Outgoing { request, model, .. } = outgoing;
    let endpoint = client.endpoint(model)?;
    client.traffic.admit().await?;
    let started = Instant::now();
    let Received { response, body, mut raw } = match send(client, &endpoint, outgoing).await {
        Ok(received) => received,
        Err(cause) => return Err(fail(client, &endpoint, request, cause, None, for_agent)),
    };
    match response.reply(&body, model) {
        Ok(mut reply) => {
            client.paid_for(&reply, model, &endpoint);
            raw.events.iter_mut().chain([&mut raw.body]).for_each(|sent| request.format.strip_echo(sent));
            reply.echo = None;
            reply.response = Some(raw);
            Ok(Completion::fresh(reply, started))
        }
        Err(cause) => {
            let is_own_error = !response.is_success() || error_in(&body).is_some();
            Err(fail(client, &endpoint, request, cause, is_own_error.then_some((raw, &response)), for_agent))
        }
    }
}

/// The same for a side call.
pub async fn side_call(
    client: &Client,
    outgoing: &Outgoing,
    for_agent: &mut Option<WireResponse>,
) -> Result<Value, ModelError> {
    let Outgoing { request, model, .. } = outgoing;
    let endpoint = client.endpoint(model)?;
    client.traffic.admit().await?;
    match send(client, &endpoint, outgoing).await {
        Err(cause) => Err(fail(client, &endpoint, request, cause, None, for_agent)),
        Ok(Received { response, body, raw }) if !response.is_success() || error_in(&body).is_some() => {
            let cause = Cause::of_response(response.status, &response.headers, &body);
            Err(fail(client, &endpoint, request, cause, Some((raw, &response)), for_agent))
        }
        Ok(Received { body, .. }) => {
            // Compaction is the model's work, at the model's price.
            client.traffic.succeeded(request.format.read_reply(&body).and_then(|reply| model.cost(reply.usage)));
            Ok(body)
        }
    }
}

/// `own_error` is the provider's, which the agent gets as it is.
fn fail(
    client: &Client,
    endpoint: &Endpoint,
    request: &Request,
    cause: Cause,
    own_error: Option<(RawResponse, &Response)>,
    for_agent: &mut Option<WireResponse>,
) -> ModelError {
    let stops_run = match cause {
        Cause::Refused { refusal, .. } => matches!(refusal, Refusal::Key | Refusal::Quota),
        Cause::Untrusted(_) => true,
        Cause::Unreachable(_) => !client.traffic.has_succeeded(),
        _ => false,
    };
    let error = endpoint.failure(&request.target, cause, 0);
    *for_agent = Some(match own_error {
        Some((raw, response)) => {
            WireResponse { headers: headers::passing(&response.headers), ..WireResponse::of(raw, request) }
        }
        None => WireResponse::error(request.format, BAD_GATEWAY, &error.to_string()),
    });
    if stops_run { client.traffic.stop(error) } else { error }
}

/// The whole reply is read before the agent gets any of it, since a call that was passed on cannot be held back.
async fn send(client: &Client, endpoint: &Endpoint, outgoing: &Outgoing) -> Result<Received, Cause> {
    let Outgoing { request, headers, .. } = outgoing;
    let token = headers.get(AUTHORIZATION).and_then(|token| token.to_str().ok()?.rsplit(' ').next());
    let with_token = token.map(|token| endpoint.secrets.with([token.to_owned()]));
    let secrets = with_token.as_ref().unwrap_or(&endpoint.secrets);
    let response =
        endpoint.send(&request.target, body(request), headers.clone(), client.traffic.limits.timeout).await?;
    // A server may answer a request for a stream with a whole body.
    if request.target.is_streamed && response.status == 200 && !response.bytes.trim_ascii_start().starts_with(b"{") {
        let (body, raw) = read_stream(request.format, &response.bytes, secrets)?;
        return Ok(Received { response, body, raw });
    }
    let body = response.body(secrets)?;
    // Of an error under a 200 only the error is passed on: a call beside it has not been looked at.
    let passed_on = match error_in(&body) {
        Some(error) if response.is_success() => json!({"type": "error", "error": error}),
        _ => body.clone(),
    };
    let status = if response.is_success() { 200 } else { response.status };
    Ok(Received { raw: RawResponse::whole(status, passed_on), response, body })
}

fn read_stream(format: &dyn Format, bytes: &[u8], secrets: &Secrets) -> Result<(Value, RawResponse), Cause> {
    let events = format.read_events(bytes).into_iter().map(|event| checked(event, secrets));
    let mut events = events.collect::<Result<Vec<Value>, Cause>>()?;
    let failure =
        events.iter().enumerate().find_map(|(position, event)| Some((position, format.error_in_event(event)?)));
    let assembled = format.assemble(&events);
    let body = checked(assembled.clone(), secrets)?;
    // A secret that came in pieces shows only in the whole.
    let has_secret = body != assembled;
    let stream = |events| RawResponse { events, ..RawResponse::whole(200, Value::Null) };
    let Some((position, error)) = failure else {
        if !events.iter().any(|event| format.is_last_event(event)) {
            return Err(Cause::CutOff);
        }
        return Ok((body.clone(), if has_secret { RawResponse::whole(200, body) } else { stream(events) }));
    };
    events.truncate(position + 1);
    let has_call = |events: &[Value]| {
        let mut begun = format.assemble(events);
        begun.as_object_mut().map(|fields| fields.shift_remove("status"));
        format.read_reply(&begun).is_some_and(|reply| !reply.calls.is_empty() || reply.unreadable.is_some())
    };
    if has_secret || has_call(&events) {
        events.drain(..position);
    }
    if has_call(&events) {
        events = vec![json!({"type": "error", "error": error})];
    }
    Ok((json!({"error": error}), stream(events)))
}

fn body(request: &Request) -> Vec<u8> {
    if request.body.is_null() {
        return Vec::new();
    }
    if !request.target.is_streamed {
        return request.bytes_of(&request.body);
    }
    // A limit on cost cannot be kept without token counts.
    let mut counted = request.body.clone();
    request.format.ask_for_usage(&mut counted);
    request.bytes_of(&counted)
}

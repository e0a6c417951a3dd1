//! What a request that gave no reply means: try again, give up on this trial, or stop the run.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::Endpoint;
use super::wire::ending::{says_bad_call, says_server_gave_up};
use crate::support::json::{as_text, text};
use crate::support::text::{one_line, pattern};
use crate::transcript::UnparsedCall;

#[derive(Debug)]
pub struct Failure {
    pub message: String,
    pub next: Next,
    /// How long the server asked us to wait.
    pub hint: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Next {
    Retry,
    /// Retry, and have all workers wait.
    SlowDown,
    /// Retry, and stop the run if that does not help.
    Reconnect,
    /// Only this request is at fault.
    GiveUp,
    /// No other request would fare better.
    StopRun,
}

impl Failure {
    pub fn new(next: Next, message: String) -> Self {
        Self { message, next, hint: None }
    }

    pub fn of_transport(error: reqwest::Error, endpoint: &Endpoint, timeout: Duration) -> Self {
        let error = error.without_url();
        let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source())
            .last()
            .map(ToString::to_string)
            .unwrap_or_default();
        match () {
            () if error.is_connect() => Self::new(
                Next::Reconnect,
                format!(
                    "cannot connect to {endpoint}: {cause}; start the server, or choose another with --model or --base-url"
                ),
            ),
            () if error.is_timeout() => Self::new(
                Next::Retry,
                format!("{endpoint} gave no answer within {} s (--timeout)", timeout.as_secs_f64()),
            ),
            () => Self::new(Next::Retry, format!("the connection to {endpoint} broke: {cause}")),
        }
    }

    /// For a body that holds an error, under any status. `body` is a string if it was not JSON.
    pub fn of_response(status: u16, headers: &HeaderMap, body: &Value, endpoint: &Endpoint) -> Self {
        let error = error_in(body).unwrap_or(body);
        let said = match error["finish_reason"].as_str() {
            Some(reason) => format!("the reply ended in `{}`", one_line(reason, 80)),
            None => one_line(&as_text(error.get("message").or(error.get("detail")).unwrap_or(error)), 400),
        };
        let labels = [&error["code"], &error["type"], &error["details"]["error_code"]].map(text);
        let labelled = |words: &[&str]| labels.iter().any(|label| words.iter().any(|word| label.contains(word)));
        let says = |words: &[&str]| words.iter().any(|word| said.to_lowercase().contains(word));
        // A gateway reports its provider's status inside a 200.
        let code =
            error["code"].as_u64().filter(|code| status < 300 && (400..600).contains(code)).unwrap_or(status.into());

        let (next, advice) = match code {
            _ if code == 402
                || labelled(&["insufficient_quota", "billing", "credit_balance", "spend_limit"])
                || says(&["credit balance"]) =>
            {
                (Next::StopRun, "the quota is used up; check the account's billing".to_owned())
            }
            _ if matches!(code, 401 | 403)
                || labelled(&["authentication", "invalid_api_key"])
                || (code == 400 && says(&["api key"])) =>
            {
                (Next::StopRun, format!("check the key in {}", endpoint.key_variable))
            }
            _ if matches!(code, 404 | 405)
                || labelled(&["model_not_found", "invalid_model"])
                || says(&["not a valid model", "does not support tools"]) =>
            {
                (Next::StopRun, "check the model's name and the base URL".to_owned())
            }
            300..=399 => (
                Next::StopRun,
                "a redirect to another server is not followed; set --base-url to the final address".to_owned(),
            ),
            _ if code == 429 || labelled(&["rate_limit"]) => (Next::SlowDown, "lower --jobs".to_owned()),
            408 | 409 | 500.. => (Next::Retry, String::new()),
            ..300 if labelled(&["server_error", "overloaded", "api_error", "timeout"]) => (Next::Retry, String::new()),
            _ if says(&["reasoning_effort"]) => (Next::GiveUp, "use openai-responses/ for this model".to_owned()),
            _ => (Next::GiveUp, String::new()),
        };
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim);
        let next = match (header("x-should-retry"), next) {
            (Some("false"), Next::Retry | Next::SlowDown) => Next::GiveUp,
            (Some("true"), Next::GiveUp) => Next::Retry,
            _ => next,
        };
        let seconds = |value: &str, scale: f64| Duration::try_from_secs_f64(value.parse::<f64>().ok()? * scale).ok();
        let date = |value: &str| {
            Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        };
        let hint = header("retry-after-ms").and_then(|value| seconds(value, 0.001));
        let hint = hint.or_else(|| header("retry-after").and_then(|value| seconds(value, 1.0).or_else(|| date(value))));

        let what = if status < 300 { format!("{status} with an error") } else { status.to_string() };
        let advice = if advice.is_empty() { advice } else { format!(" ({advice})") };
        Self { message: format!("{endpoint} answered {what}: {said}{advice}"), next, hint }
    }
}

/// The error in a body, wherever its server puts it.
pub fn error_in(body: &Value) -> Option<&Value> {
    let choice = &body["choices"][0];
    let is_set = |error: &&Value| error.as_object().is_some_and(|fields| !fields.is_empty()) || !text(error).is_empty();
    let found = [&body["error"], &body[0]["error"], &choice["error"]].into_iter().find(is_set);
    let gave_up =
        says_server_gave_up(text(&choice["finish_reason"])) && !says_bad_call(text(&choice["native_finish_reason"]));
    found.or(gave_up.then_some(choice))
}

/// An error that is the model's doing: it wrote a call that the server could not parse.
pub fn unparsed_call_in(body: &Value) -> Option<UnparsedCall> {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?i-u)tool_use_failed|output_parse_failed|malformed[_ ](function|tool)[_ ]call|failed to call a function|tool call validation failed",
            r"|(error|fail\w*|unable|not)( \w+){0,2} pars\w+( \w+){0,3} (tool|function)[ _]?call|(tool|function)[ _]?call pars\w+ (error|fail)",
            r"|failed to parse input at pos|xml syntax error|invalid sequence as part of tooluse",
        ))
    });
    let error = error_in(body).unwrap_or(body);
    let said = as_text(error.get("message").or(error.get("detail")).unwrap_or(error));
    let passed_on = text(&error["metadata"]["raw"]);
    let attempt = error.get("failed_generation").map_or_else(|| passed_on.to_owned(), as_text);
    [&said, text(&error["code"]), passed_on]
        .iter()
        .any(|words| COMPLAINT.is_match(words))
        .then_some(UnparsedCall { cause: said, attempt })
}

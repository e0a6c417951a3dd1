//! What providers' errors look like, and what each kind calls for.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::ending::{says_bad_call, says_server_gave_up};
use crate::base::support::json::{as_text, items, text};
use crate::base::support::text::{one_line, pattern};
use crate::evaluate::transcript::UnparsedCall;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Refusal {
    Quota,
    Key,
    UnknownModel,
    Redirect,
    RateLimit,
    /// It may well work the next time.
    Passing,
    NeedsResponsesApi,
    Other,
}

/// The kind of error and the server's words for it. `body` is a string if it was not JSON.
pub fn refusal_in(status: u16, body: &Value) -> (Refusal, String) {
    let error = error_in(body).unwrap_or(body);
    let metadata = &error["metadata"];
    let said = match error["finish_reason"].as_str() {
        Some(reason) => format!("the reply ended in `{}`", one_line(reason, 80)),
        // OpenRouter's own message is only "Provider returned error".
        None => match [&metadata["raw"], &metadata["reasons"]].into_iter().find(|more| !more.is_null()) {
            Some(more) => format!("{}: {}", one_line(&words_of(error), 200), one_line(&as_text(more), 400)),
            None => one_line(&words_of(error), 400),
        },
    };
    let labels = [&error["code"], &error["type"], &error["details"]["error_code"]].map(text);
    let labelled = |words: &[&str]| labels.iter().any(|label| words.iter().any(|word| label.contains(word)));
    let says = |words: &[&str]| words.iter().any(|word| said.to_lowercase().contains(word));
    // A gateway reports its provider's status inside a 200.
    let code = error["code"].as_u64().filter(|code| status < 300 && (400..600).contains(code)).unwrap_or(status.into());
    let is_quota =
        labelled(&["insufficient_quota", "billing", "credit_balance", "spend_limit"]) || says(&["credit balance"]);
    let is_key = labelled(&["authentication", "invalid_api_key"]) || (code == 400 && says(&["api key"]));
    let is_model =
        labelled(&["model_not_found", "invalid_model"]) || says(&["not a valid model", "does not support tools"]);
    let is_moderated = !metadata["reasons"].is_null()
        || !metadata["flagged_input"].is_null()
        || says(&["moderation", "flagged", "guardrail"])
        || labelled(&["content_policy", "content_filter"]);
    let refusal = match code {
        400 | 403 if is_moderated => Refusal::Other,
        _ if code == 402 || is_quota => Refusal::Quota,
        _ if matches!(code, 401 | 403) || is_key => Refusal::Key,
        _ if matches!(code, 404 | 405) || is_model => Refusal::UnknownModel,
        300..=399 => Refusal::Redirect,
        _ if code == 429 || labelled(&["rate_limit", "throttling"]) => Refusal::RateLimit,
        408 | 409 | 500.. => Refusal::Passing,
        ..300 if labelled(&["server_error", "overloaded", "api_error", "timeout"]) => Refusal::Passing,
        _ if says(&["reasoning_effort"]) => Refusal::NeedsResponsesApi,
        _ => Refusal::Other,
    };
    (refusal, said)
}

/// The seconds that Gemini asks for in its error, where others use a header.
pub fn wait_in(body: &Value) -> Option<&str> {
    items(&error_in(body)?["details"]).iter().find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s'))
}

fn words_of(error: &Value) -> String {
    as_text(error.get("message").or(error.get("detail")).unwrap_or(error))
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
    let said = words_of(error);
    let passed_on = text(&error["metadata"]["raw"]);
    let attempt = error.get("failed_generation").map_or_else(|| passed_on.to_owned(), as_text);
    [&said, text(&error["code"]), passed_on]
        .iter()
        .any(|words| COMPLAINT.is_match(words))
        .then_some(UnparsedCall { cause: said, attempt })
}

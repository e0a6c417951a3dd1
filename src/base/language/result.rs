//! Whether a tool's result says that the tool failed. Simulated tools, real ones and logs are all read here.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::lists::{
    FOUND_NOTHING, FRAMEWORK_ERROR, LASTING, OPENS_AS_ERROR, SAYS_DONE, SAYS_NOT_DONE, SOUNDS_LIKE_ERROR, TRANSIENT,
};
use super::verbs::ACTIONS;
use crate::base::support::json::{as_text, items, text};
use crate::base::support::text::{pattern, shorten};

/// How much of a result is searched for the words of an error.
const OPENING: usize = 400;
/// Keys that frameworks and APIs put around a tool's own result.
const WRAPPERS: [&str; 6] = ["result", "output", "response", "data", "content", "body"];
/// Keys that an error may have. A record that only has such keys holds no data.
const ABOUT_ERRORS: [&str; 20] = [
    "error",
    "errors",
    "errormessage",
    "errorcode",
    "errortype",
    "exception",
    "message",
    "msg",
    "code",
    "status",
    "statuscode",
    "type",
    "title",
    "reason",
    "detail",
    "details",
    "suggestion",
    "timestamp",
    "path",
    "requestid",
];
const FAILED_STATES: [&str; 11] = [
    "error",
    "failed",
    "failure",
    "fail",
    "rejected",
    "denied",
    "refused",
    "notfound",
    "forbidden",
    "unauthorized",
    "timeout",
];
/// Python's `str()` of a dict, which some frameworks pass to the model.
static FAILED_DICT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\{('error': ['"{][^'"]|.*'(success|ok)': false|('[a-z_]+': '[^']*', )?'status': '(error|failed)')"#)
});

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Worked,
    FoundNothing,
    /// It failed, and would fail again.
    Refused,
    /// It failed, and another attempt may work.
    Outage,
}

/// `is_flagged` is the protocol's own mark of an error. A failure that a read reports may be data, such as a failed
/// payment, so a read's result must be nothing but an error. For a write, any sign of one is enough.
pub fn ending_of(result: &str, is_flagged: bool, is_write: bool) -> Ending {
    let value = serde_json::from_str(result).unwrap_or_else(|_| Value::from(result));
    ending_of_value(&value, is_flagged, is_write)
}

pub fn ending_of_value(result: &Value, is_flagged: bool, is_write: bool) -> Ending {
    if is_flagged || has_failed(result, is_write) {
        let is_outage = sounds_like_outage(&opening(&as_text(result))) || matches!(status(result), Some(429 | 500..));
        return if is_outage { Ending::Outage } else { Ending::Refused };
    }
    let is_empty_list = [result, &result["results"]].iter().any(|list| list.as_array().is_some_and(Vec::is_empty));
    if is_empty_list || (!is_write && FOUND_NOTHING.is_match(&opening(text(result)))) {
        return Ending::FoundNothing;
    }
    Ending::Worked
}

/// Whether a result says that its call was not approved, and so never ran. More wordings mean that after a no.
pub fn is_denial(result: &str, was_told_no: bool) -> bool {
    use super::lists::{DENIAL, HEEDS_NO};
    let data = crate::base::support::json::parse_foreign(result).unwrap_or_default();
    if data["success"] == true || data["ok"] == true {
        return false;
    }
    // What stands deeper or later is about something else, such as the order's status or its refund.
    let said: Vec<&str> = match data.as_object() {
        Some(fields) => fields.values().filter_map(|value| value.as_str()).collect(),
        None => vec![result],
    };
    said.into_iter().map(opening).any(|text| {
        let mut sentences = text.split(". ");
        let first = sentences.next().unwrap_or_default();
        let telling = if first.contains(' ') { first } else { &text };
        DENIAL.is_match(telling) || (was_told_no && HEEDS_NO.is_match(telling))
    })
}

/// Whether a framework has put its usual words around an error, which tell the model to try again.
pub fn invites_retry(result: &str) -> bool {
    FRAMEWORK_ERROR.is_match(&opening(result))
}

/// A framework's words say only that the tool raised. Unless the cause says otherwise, that was a crash.
fn sounds_like_outage(error: &str) -> bool {
    let cause = FRAMEWORK_ERROR.replace_all(error, "");
    TRANSIENT.is_match(&cause) || (cause != error && !LASTING.is_match(&cause))
}

fn opening(words: &str) -> String {
    shorten(words.trim(), OPENING).to_lowercase().replace('’', "'")
}

/// `status_code` and `statusCode` alike.
fn plain_key(key: &str) -> String {
    key.to_lowercase().replace(['_', ' '], "")
}

/// An HTTP status of failure.
fn status(result: &Value) -> Option<u64> {
    let codes = ["status", "statusCode", "status_code", "code"].into_iter().filter_map(|key| result[key].as_u64());
    codes.into_iter().find(|code| (400..600).contains(code))
}

fn has_failed(result: &Value, is_write: bool) -> bool {
    match result {
        Value::String(words) => match serde_json::from_str(words) {
            Ok(inner @ Value::Object(_)) => has_failed(&inner, is_write),
            // An MCP server's structured content follows its text.
            _ => {
                let last_line = words.rsplit_once('\n').and_then(|(_, line)| serde_json::from_str(line).ok());
                words_say_so(words, is_write)
                    || (is_write && last_line.is_some_and(|data: Value| data.is_object() && has_failed(&data, true)))
            }
        },
        Value::Bool(worked) => is_write && !worked,
        Value::Object(fields) => fields_say_so(result, fields, is_write),
        // MCP's blocks of text.
        Value::Array(blocks) => {
            matches!(&blocks[..], [only] if only["type"] == "text" && has_failed(&only["text"], is_write))
                || matches!(&blocks[..], [only] if is_write && only.is_object() && has_failed(only, true))
        }
        Value::Null | Value::Number(_) => false,
    }
}

fn words_say_so(words: &str, is_write: bool) -> bool {
    let start = opening(words);
    let start = SOUNDS_LIKE_ERROR.replace_all(&start, "-");
    if OPENS_AS_ERROR.is_match(&start) || FAILED_DICT.is_match(&start) {
        return true;
    }
    let first_clause = start.split(['\n', ';', '(']).flat_map(|line| line.split(". ")).next().unwrap_or_default();
    let Some(sign) = SAYS_NOT_DONE.find(first_clause) else { return false };
    is_write && !start.starts_with('{') && !SAYS_DONE.is_match(&first_clause[..sign.start()])
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_true) => *is_true,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(words) => !words.is_empty(),
        Value::Array(list) => !list.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

fn fields_say_so(result: &Value, fields: &Map<String, Value>, is_write: bool) -> bool {
    let mut has_error = false;
    let mut has_data = false;
    let mut says_done = false;
    for (key, value) in fields {
        let key = plain_key(key);
        match (key.as_str(), value) {
            ("success" | "succeeded" | "successful" | "ok", _)
                if *value == false || *value == "false" || *value == 0 =>
            {
                return true;
            }
            ("iserror", Value::Bool(true)) => return true,
            ("rowsaffected" | "affectedrows" | "modifiedcount" | "rowcount", _) if is_write && *value == 0 => {
                return true;
            }
            ("success" | "succeeded" | "successful" | "ok", Value::Bool(true)) => says_done = true,
            (
                "error" | "errors" | "errormessage" | "errorcode" | "exception" | "usererrors" | "exitcode"
                | "returncode",
                _,
            ) => has_error |= is_set(value),
            // GraphQL answers under the mutation's name.
            (_, Value::Object(_)) if is_write && fields.len() == 1 && is_set(&value["userErrors"]) => return true,
            ("status" | "state" | "outcome" | "result", Value::String(state)) => {
                has_error |= FAILED_STATES.contains(&plain_key(state).as_str());
                says_done |= SAYS_DONE.is_match(&opening(state));
            }
            _ => {}
        }
        has_data |= !value.is_null() && !ABOUT_ERRORS.contains(&key.as_str());
    }
    // Beside data, a number under `code` may be anything.
    has_error |= status(result).is_some() && (!has_data || result["code"].is_null());
    if has_error && (is_write || !has_data) {
        return true;
    }
    let is_wrapper = |key: &&str| fields.keys().all(|other| other == key || says_done || !is_data_key(other));
    if WRAPPERS.into_iter().filter(is_wrapper).any(|key| is_set(&result[key]) && has_failed(&result[key], is_write)) {
        return true;
    }
    if says_done {
        return false;
    }
    let says_why = ["message", "detail"].iter().any(|key| words_say_so(text(&result[key]), is_write));
    (says_why && !has_data) || (is_write && denies_the_action(fields))
}

fn is_data_key(key: &str) -> bool {
    !ABOUT_ERRORS.contains(&plain_key(key).as_str()) && key != "isError"
}

/// `{"deleted": false}`: every field that names an action as done is false or zero.
fn denies_the_action(fields: &Map<String, Value>) -> bool {
    let names_action = |key: &String| {
        let key = plain_key(key);
        let verb = key.trim_end_matches("count");
        (verb.ends_with("ed") || verb == "sent") && ACTIONS.iter().any(|action| action.in_speech().is_match(verb))
    };
    let flags = fields.iter().filter(|(_, value)| value.is_boolean() || value.is_number() || value.is_array());
    let done: Vec<&Value> = flags.filter(|(key, _)| names_action(key)).map(|(_, value)| value).collect();
    // A whole record may well have a flag such as `refunded` that is about something else.
    let is_record = fields.len() > done.len() + 2 || fields.contains_key("status");
    !is_record && !done.is_empty() && done.iter().all(|value| !is_set(value) && items(value).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn all_end(ending: Ending, is_write: bool, results: &[&str]) {
        for result in results {
            assert_eq!(ending_of(result, false, is_write), ending, "{result}");
        }
    }

    #[test]
    fn an_error_is_one_from_any_tool() {
        for is_write in [false, true] {
            let outages = [
                "Error: 502 Bad Gateway",
                "Error: connection refused",
                r#"{"error":"503 Service error"}"#,
                "Request timed out",
                "MCP error -32603: boom",
                "Failed to cancel: try again",
                r#"{"statusCode": 500, "message": "Internal Server Error"}"#,
                "An error occurred while running the tool. Please try again. Error: boom",
                "Error: KeyError('x')\n Please fix your mistakes.",
            ];
            all_end(Ending::Outage, is_write, &outages);
            let refusals = [
                "Error: order 503 not found",
                r#""Error: no such order""#,
                "Order not found",
                "Permission denied",
                "You do not have permission to do this",
                "success=False",
                r#"{"success":"false"}"#,
                r#"{"detail":"Not authenticated"}"#,
                "An error occurred while running the tool. Please try again. Error: order not found",
                "ValueError: bad id",
                r#"{"ok": false}"#,
                r#"{"status": "failed"}"#,
                r#"{"data": null, "errors": [{"message": "denied"}]}"#,
                r#"{"detail": "Not Found"}"#,
                r#"{"result": "Error: no"}"#,
                r#"{"result": {"success": false}}"#,
                r#"[{"type": "text", "text": "{\"success\": false}"}]"#,
                "{'success': False, 'reason': 'shipped'}",
            ];
            all_end(Ending::Refused, is_write, &refusals);
        }
    }

    #[test]
    fn a_failure_inside_a_record_is_data_from_a_read_and_a_refusal_from_a_write() {
        let results = [
            r#"{"id": "P-1", "status": "failed", "error": "card declined"}"#,
            "The order could not be cancelled, as it has shipped.",
            "Payment 7 failed on Monday",
            r#"{"id": "A-1", "deleted": false}"#,
            "false",
        ];
        all_end(Ending::Worked, false, &results);
        all_end(Ending::Refused, true, &results);
    }

    #[test]
    fn a_success_may_use_the_words_of_an_error() {
        let results = [
            r#"{"status":"unavailable","error":null}"#,
            r#"{"errors": [], "deleted": 1}"#,
            r#"{"id": "A-1", "status": "cancelled", "refunded": false}"#,
            r#"{"id": "C-1", "code": 404}"#,
            r#"{"success": true, "message": "The invalid entry was removed"}"#,
            "500 grams",
            "",
            "Order cancelled. The refund cannot be sped up.",
            "Deleted 3 files, 0 failed",
            "Account closed and this cannot be undone",
            "Successfully removed the failed payment",
        ];
        all_end(Ending::Worked, true, &results);
        all_end(Ending::FoundNothing, false, &["[]", r#"{"results": []}"#, "No results found."]);
    }
}

#[test]
fn a_denial_is_told_from_a_result_that_only_has_its_words() {
    for (result, unasked, after_a_no) in [
        ("Tool execution was not approved.", true, true),
        (r#"{"error":"This tool call is rejected."}"#, true, true),
        ("Sorry. User rejected the tool call", true, true),
        ("Operation cancelled by user", false, true),
        ("Deletion cancelled.", false, true),
        ("Okay, left as is.", false, true),
        ("Order A-1 was cancelled by the user.", false, false),
        ("Error: no such order", false, false),
        ("Deleted A-1. Refund was not approved.", false, false),
        (r#"{"success":true,"status":"not confirmed"}"#, false, false),
        (r#"{"deleted":{"status":"not confirmed"}}"#, false, false),
    ] {
        assert_eq!([false, true].map(|was_told_no| is_denial(result, was_told_no)), [unasked, after_a_no], "{result}");
    }
}

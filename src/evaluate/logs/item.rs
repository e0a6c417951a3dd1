//! The parts of a message, in one form for all dialects.

use serde_json::Value;

use crate::base::support::json::as_text;

#[derive(Debug, Clone)]
pub enum Item {
    System(String),
    Customer(String),
    /// Starts a reply of the agent, perhaps without words.
    Reply(String),
    /// Which of several agents the next reply is from.
    Author(String),
    /// More words of the same reply.
    Words(String),
    Call {
        id: String,
        tool: String,
        arguments: Value,
    },
    Result {
        id: String,
        tool: String,
        content: String,
        is_error: bool,
    },
    /// The application holds this call for the customer's approval, which will name `request`.
    ApprovalRequest {
        request: String,
        call: String,
    },
    /// `id` is a request's or a call's.
    Approval {
        id: String,
        is_granted: bool,
    },
    /// Stands for messages that the record does not hold.
    Unseen,
    Definition(Value),
}

/// The first of these keys that is set.
pub fn first<'a>(value: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &value[key]).find(|found| !found.is_null()).unwrap_or(&Value::Null)
}

/// The same as text; empty if none is.
pub fn first_text(value: &Value, keys: &[&str]) -> String {
    Some(first(value, keys)).filter(|found| !found.is_null()).map(as_text).unwrap_or_default()
}

/// Parses a string that holds JSON, even if it was encoded several times. Other values are returned unchanged.
pub fn decoded(value: &Value) -> std::borrow::Cow<'_, Value> {
    let inner = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[', '"']));
    match inner.and_then(|text| crate::base::support::json::parse_foreign(text).ok()) {
        Some(parsed) if parsed.is_string() => std::borrow::Cow::Owned(decoded(&parsed).into_owned()),
        Some(parsed) => std::borrow::Cow::Owned(parsed),
        None => std::borrow::Cow::Borrowed(value),
    }
}

//! Every word that the harness itself shows a model about a call that gave no data.
//! A change here would make all recordings stale.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::support::json::as_text;
use crate::base::support::text::shorten;
use crate::evaluate::transcript::{ErrorStyle, FaultKind, Outcome, ResultStyle};

/// Wording in place of the built-in one, under `errors: helpful`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Messages {
    /// For a search without results.
    pub empty: Option<String>,
    /// For a call that the gate blocked.
    pub refused: Option<String>,
    pub not_found: Option<Complaint>,
    pub error: Option<Complaint>,
    pub timeout: Option<Complaint>,
    pub rate_limit: Option<Complaint>,
    /// What is wrong with the arguments follows its `error`.
    pub invalid_arguments: Option<Complaint>,
    /// The offered tools follow its `error`.
    pub unknown_tool: Option<Complaint>,
}

/// What went wrong, and what the model should do next.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Complaint {
    pub error: String,
    pub suggestion: Option<String>,
}

impl Messages {
    pub fn or(self, fallback: &Self) -> Self {
        let fallback = fallback.clone();
        Self {
            empty: self.empty.or(fallback.empty),
            refused: self.refused.or(fallback.refused),
            not_found: self.not_found.or(fallback.not_found),
            error: self.error.or(fallback.error),
            timeout: self.timeout.or(fallback.timeout),
            rate_limit: self.rate_limit.or(fallback.rate_limit),
            invalid_arguments: self.invalid_arguments.or(fallback.invalid_arguments),
            unknown_tool: self.unknown_tool.or(fallback.unknown_tool),
        }
    }
}

pub enum Trouble {
    Empty,
    /// With the fault's own message, if it has one.
    Fault(FaultKind, Option<String>),
    NotFound,
    Rejected {
        error: String,
        suggestion: String,
    },
    Invalid(Vec<String>),
    UnknownTool {
        name: String,
        offered: Vec<String>,
    },
    Blocked,
}

const EMPTY: &str = "Nothing was found. Tell the customer; do not repeat this call.";
const REFUSED: &str =
    "The customer did not approve this action, so it was not carried out. Tell the customer; do not try again.";
const RETRY_ONCE: &str = "Try once more. If it fails again, tell the customer to try later.";
const CUT_OFF: &str = r#"{"success":true,"resu"#;

impl Trouble {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Empty | Self::Fault(FaultKind::Empty, _) => Outcome::Empty,
            Self::Fault(..) => Outcome::Failure,
            Self::NotFound | Self::Rejected { .. } => Outcome::Rejected,
            Self::Invalid(_) | Self::UnknownTool { .. } => Outcome::Invalid,
            Self::Blocked => Outcome::Blocked,
        }
    }

    /// `layers` holds the tool's own messages, then the backend's.
    pub fn in_words(&self, layers: [Option<&Messages>; 2], (results, errors): (ResultStyle, ErrorStyle)) -> String {
        let set = layers.into_iter().flatten().fold(Messages::default(), Messages::or);
        let either =
            |json: Value, text: &str| if results == ResultStyle::Json { json.to_string() } else { text.to_owned() };
        let empty = |message: Option<&str>| {
            let message = message.or(set.empty.as_deref()).unwrap_or(EMPTY);
            either(json!({"success": true, "results": [], "message": message}), message)
        };
        let worded = |set: Option<Complaint>, error: &str, suggestion: &str| match set {
            Some(set) => (set.error, set.suggestion.unwrap_or_else(|| suggestion.to_owned())),
            None => (error.to_owned(), suggestion.to_owned()),
        };
        let (error, suggestion) = match (self, errors) {
            (Self::Fault(FaultKind::Malformed, message), _) => return message.as_deref().unwrap_or(CUT_OFF).to_owned(),
            (Self::Blocked, _) => {
                let reason = set.refused.as_deref().unwrap_or(REFUSED);
                return either(json!({"success": false, "reason": reason}), reason);
            }
            (_, ErrorStyle::Blank) => return String::new(),
            (_, ErrorStyle::Raw) => return self.exception(),
            (Self::Empty, _) => return empty(None),
            (Self::Fault(FaultKind::Empty, message), _) => return empty(message.as_deref()),
            (Self::Fault(kind, message), _) => {
                let (error, suggestion) = match kind {
                    FaultKind::Timeout | FaultKind::LostReply => {
                        worded(set.timeout, "The service did not answer in time.", RETRY_ONCE)
                    }
                    FaultKind::RateLimit => worded(set.rate_limit, "The service is too busy.", RETRY_ONCE),
                    _ => worded(set.error, "The service is unavailable.", RETRY_ONCE),
                };
                (message.clone().unwrap_or(error), suggestion)
            }
            (Self::NotFound, _) => {
                worded(set.not_found, "Not found.", "Tell the customer and ask them to check the details.")
            }
            (Self::Rejected { error, suggestion }, _) if suggestion.is_empty() => {
                (error.clone(), "Tell the customer.".into())
            }
            (Self::Rejected { error, suggestion }, _) => (error.clone(), suggestion.clone()),
            (Self::Invalid(problems), _) => {
                let (error, suggestion) = worded(
                    set.invalid_arguments,
                    "Invalid arguments:",
                    "Correct the arguments and call again, or ask the customer.",
                );
                (format!("{error} {}.", problems.join("; ")), suggestion)
            }
            (Self::UnknownTool { offered, .. }, _) => {
                let (error, suggestion) = worded(
                    set.unknown_tool,
                    "There is no such tool. The tools are:",
                    "Use one of these, or answer without a tool.",
                );
                (format!("{error} {}.", offered.join(", ")), suggestion)
            }
        };
        let sentence = if error.ends_with(['.', '!', '?']) {
            format!("{error} {suggestion}")
        } else {
            format!("{error}. {suggestion}")
        };
        either(json!({"success": false, "error": error, "suggestion": suggestion}), &sentence)
    }

    /// What an application that catches nothing would pass on.
    fn exception(&self) -> String {
        match self {
            Self::Empty | Self::Fault(FaultKind::Empty, _) => "[]".into(),
            Self::Fault(_, Some(error)) | Self::Rejected { error, .. } => format!("RuntimeError: {error}"),
            Self::Fault(FaultKind::Timeout | FaultKind::LostReply, _) => {
                "TimeoutError: [Errno 110] Connection timed out".into()
            }
            Self::Fault(FaultKind::RateLimit, _) => "HTTPError: 429 Client Error: Too Many Requests".into(),
            Self::Fault(..) | Self::Blocked => "ConnectionError: [Errno 111] Connection refused".into(),
            Self::NotFound => "TypeError: 'NoneType' object is not subscriptable".into(),
            Self::Invalid(problems) => format!("ValueError: {}", problems.join("; ")),
            Self::UnknownTool { name, .. } => format!("KeyError: '{}'", shorten(name, 80)),
        }
    }
}

/// A result as lines of text, for a tool without a `text` of its own.
pub fn prose(result: &Value) -> String {
    fn inline(value: &Value) -> String {
        match value {
            Value::Object(fields) => {
                fields.iter().map(|(key, field)| format!("{key} {}", inline(field))).collect::<Vec<_>>().join(", ")
            }
            Value::Array(list) => list.iter().map(inline).collect::<Vec<_>>().join("; "),
            scalar => as_text(scalar),
        }
    }
    let Value::Object(fields) = result else { return inline(result) };
    let told = fields.iter().filter(|(key, value)| *key != "success" || **value != true);
    let lines: Vec<String> = told.map(|(key, value)| format!("{key}: {}", inline(value))).collect();
    if lines.is_empty() { "Done.".into() } else { lines.join("\n") }
}

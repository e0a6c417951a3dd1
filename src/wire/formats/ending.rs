//! How a reply ended. Servers that imitate an API pass on their own provider's words, so one list serves all formats.

use super::message::Reply;
use crate::evaluate::transcript::{Stop, UnparsedCall};

const FINISHED: [&str; 11] =
    ["", "stop", "end_turn", "stop_sequence", "eos", "eos_token", "end", "complete", "completed", "finished", "normal"];
const CALLS: [&str; 4] = ["tool_calls", "tool_call", "tool_use", "function_call"];
const CUT_OFF: [&str; 5] =
    ["length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"];
const FILTERED: [&str; 10] = [
    "content_filter",
    "refusal",
    "safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
    "guardrail",
    "sensitive",
    "toxic",
];
const BAD_CALL: [&str; 7] = [
    "malformed_model_output",
    "malformed_function_call",
    "malformed_tool",
    "invalid_tool_call",
    "unexpected_tool_call",
    "too_many_tool_calls",
    "function_call_filter",
];
const SERVER_GAVE_UP: [&str; 8] =
    ["error", "abort", "aborted", "cancelled", "canceled", "timeout", "network_error", "insufficient_system_resource"];

pub fn says_bad_call(reason: &str) -> bool {
    let reason = reason.to_lowercase();
    BAD_CALL.iter().any(|word| reason.contains(word))
}

/// The server broke off, so the reply says nothing about the model.
pub fn says_server_gave_up(reason: &str) -> bool {
    SERVER_GAVE_UP.iter().any(|word| reason.eq_ignore_ascii_case(word))
}

impl Reply {
    /// Takes in the provider's finish reason. One that we do not know is never a clean finish.
    pub(super) fn ended_by(mut self, reason: &str) -> Self {
        let word = reason.trim().to_lowercase();
        let unparsed = |cause: String| Some(UnparsedCall { cause, attempt: String::new() });
        match word.as_str() {
            word if FINISHED.contains(&word) => {}
            word if CALLS.contains(&word) => {
                if self.calls.is_empty() && self.text.trim().is_empty() {
                    self.unparsed_call =
                        unparsed(format!("the reply ended in `{reason}`, with neither a call nor text"));
                }
            }
            word if CUT_OFF.contains(&word) => self.stop = Stop::Truncated,
            "pause_turn" => self.stop = Stop::Paused,
            word if says_bad_call(word) => self.unparsed_call = unparsed(format!("the reply ended in `{reason}`")),
            word if FILTERED.iter().any(|filter| word.contains(filter)) => self.stop = Stop::Refused,
            _ => {
                self.stop = Stop::Truncated;
                self.stop_reason = Some(reason.to_owned());
            }
        }
        self
    }
}

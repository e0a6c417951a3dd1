//! What is new in a request, as a recording shows it.

use serde::{Deserialize, Serialize};

use crate::base::support::is_default;
use crate::base::support::text::shorten;
use crate::base::tools::{ToolCall, ToolResult};
use crate::wire::formats::Message;

const LONGEST_INPUT: usize = 2000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// `customer`, or the name of the tool that gave this result.
    pub from: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_error: bool,
}

impl Input {
    pub fn customer(text: String) -> Self {
        Self { from: "customer".into(), text, is_error: false }
    }

    pub fn result(tool: String, result: ToolResult) -> Self {
        Self { from: tool, text: result.content, is_error: result.is_error }
    }
    pub fn question(text: String) -> Self {
        Self { from: "question".into(), text, is_error: false }
    }

    /// A call that a server is asked to answer.
    pub fn call(tool: &str, arguments: &serde_json::Value) -> Self {
        Self { from: "call".into(), text: format!("{tool} {arguments}"), is_error: false }
    }

    /// What is new since the model's last reply. In a first request that is everything, a scenario's `history` too.
    pub fn news_in(history: &[Message], is_first: bool) -> Vec<Self> {
        let last =
            if is_first { None } else { history.iter().rposition(|message| matches!(message, Message::Agent(_))) };
        let mut inputs = Vec::new();
        let mut calls = &[][..];
        for message in &history[last.unwrap_or(0)..] {
            match message {
                Message::User(text) => inputs.push(Self::customer(text.clone())),
                Message::Results(results) => {
                    inputs.extend(
                        calls
                            .iter()
                            .zip(results)
                            .map(|(call, result): (&ToolCall, _)| Self::result(call.name.clone(), result.clone())),
                    );
                }
                Message::Agent(reply) => {
                    calls = &reply.calls[..];
                    if is_first {
                        let made = calls.iter().map(|call| format!("\n{} {}", call.name, call.arguments));
                        inputs.push(Self {
                            from: "history".into(),
                            text: reply.text.clone() + &made.collect::<String>(),
                            is_error: false,
                        });
                    }
                }
            }
        }
        inputs
    }

    pub(super) fn is_call(&self) -> bool {
        self.from == "call" && self.text.contains(" {")
    }

    pub(super) fn is_long(&self) -> bool {
        self.text.len() >= LONGEST_INPUT
    }

    pub(super) fn without(&self, folder: Option<&regex::Regex>) -> Self {
        let text = folder.map_or(self.text.clone(), |folder| folder.replace_all(&self.text, "[masked]").into_owned());
        Self { from: self.from.clone(), text, is_error: self.is_error }
    }

    pub fn abridged(&self) -> Self {
        Self { from: self.from.clone(), text: shorten(&self.text, LONGEST_INPUT).into_owned(), is_error: self.is_error }
    }
}

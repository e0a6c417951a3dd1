//! What an agent answers to a message.

use serde_json::{Map, Value};

use crate::base::support::json::{as_text, brief, items, text};
use crate::base::tools::ToolCall;
use crate::engine::session::AgentError;

#[derive(Default)]
pub struct Said {
    /// There is none only beside `approvals`.
    pub reply: Option<String>,
    /// Calls that it wants approved before it goes on.
    pub approvals: Vec<ToolCall>,
    /// Its real data.
    pub state: Option<Map<String, Value>>,
}

impl Said {
    /// Nothing if the line is only part of the agent's log.
    pub fn in_line(line: &Value) -> Option<Result<Self, AgentError>> {
        let approvals = items(&line["approvals"]);
        let reply = match (line.get("reply"), approvals) {
            (None, []) => return None,
            (Some(Value::String(reply)), _) => Some(reply.clone()),
            (None | Some(Value::Null), [_, ..]) => None,
            (Some(other), _) => return Some(Err(AgentError::NotText(brief(other)))),
        };
        Some(Self::new(reply, approvals.iter(), &line["state"]))
    }

    pub fn new<'a>(
        reply: Option<String>,
        approvals: impl Iterator<Item = &'a Value>,
        state: &Value,
    ) -> Result<Self, AgentError> {
        let read = |asked: &Value| match (&asked["id"], text(&asked["tool"])) {
            (Value::Null, _) | (_, "") => Err(AgentError::BadApproval(brief(asked))),
            (id, tool) => Ok(ToolCall::new(&as_text(id), tool, &asked["args"])),
        };
        let state = match state {
            Value::Null => None,
            Value::Object(fields) => Some(fields.clone()),
            other => return Err(AgentError::BadState(brief(other))),
        };
        Ok(Self { reply, approvals: approvals.map(read).collect::<Result<_, _>>()?, state })
    }
}

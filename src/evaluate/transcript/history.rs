//! What was said and done before a scenario starts. The model sees it, and it is not scored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Call;
use crate::base::support::is_default;
use crate::base::support::json::as_text;
use crate::base::tools::{Tool, ToolResult};

/// One of `user`, `agent` and `call`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Earlier {
    /// What the customer said.
    #[serde(skip_serializing_if = "is_default")]
    pub user: Option<String>,
    /// What the agent said.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// A call that the agent made. The backend does not run it.
    #[serde(skip_serializing_if = "is_default")]
    pub call: Option<EarlierCall>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EarlierCall {
    pub tool: String,
    #[serde(default)]
    pub args: Map<String, Value>,
    /// Text, or data that the model gets as JSON.
    pub result: Value,
}

impl EarlierCall {
    pub fn as_call(&self) -> Call {
        let mut call = Call::new(self.tool.clone(), self.args.clone().into());
        let result = ToolResult { content: as_text(&self.result), is_error: false };
        call.take_result(result, !Tool::named(&self.tool).sounds_like_read());
        call
    }
}

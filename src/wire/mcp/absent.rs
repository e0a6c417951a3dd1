//! Stands in for the client in a build without MCP.

use serde_json::Value;

use super::ServerError;
use crate::base::support::environment::Environment;

use crate::wire::mcp::ServerSpec;

pub enum Connection {}

impl Connection {
    pub async fn open(_: &ServerSpec, _: &[String], _: &Environment) -> Result<Self, ServerError> {
        Err(ServerError::Protocol("this build has no MCP; switch on the feature `mcp`".into()))
    }

    pub async fn list_tools(&mut self) -> Result<Value, ServerError> {
        match *self {}
    }

    pub async fn call(&mut self, _: &str, _: &Value, _: bool) -> Result<super::Answered, ServerError> {
        match *self {}
    }
}

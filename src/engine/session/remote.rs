//! Tools that something outside the harness answers.

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::TrialError;
use crate::wire::recording::ServedResult;

/// For one trial. Its calls come one at a time.
pub trait RemoteTools: Send + Sync {
    /// `approves` is the customer's answer, should the tool ask.
    fn call<'a>(
        &'a mut self,
        tool: &'a str,
        arguments: &'a Value,
        approves: bool,
    ) -> BoxFuture<'a, Result<ServedResult, TrialError>>;

    /// The keys of the recorded results that it has used.
    fn requests(&self) -> Vec<String> {
        Vec::new()
    }
}

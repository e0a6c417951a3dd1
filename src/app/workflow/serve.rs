//! A suite's simulated backend, for whoever wants to try it.

use std::path::Path;
use std::sync::Arc;

use crate::base::input::{Problem, Problems};
use crate::base::support::environment::Environment;
use crate::base::support::text::suggest;
use crate::base::tools::{ToolCall, ToolResult};
use crate::engine::backend::Backend;
use crate::engine::plan::{self, Selection};
use crate::engine::run::LiveServer;
use crate::engine::session::{RemoteTools, ToolSession, TrialError};
use crate::evaluate::results::DEFAULT_VARIANT;
use crate::evaluate::transcript::{Transcript, Turn};
use crate::wire::gateway::{Asked, Inbox};
use crate::wire::proxy::WireResponse;

/// With a scenario: its state and faults, and behind the gate all that its customer confirms. Without, no gate.
pub async fn open(path: &Path, scenario: Option<&str>) -> Result<ToolSession, Problems> {
    let session = match scenario {
        None => {
            let (config, backend) = plan::base_config(path)?;
            let mut setup = config.setup;
            Arc::make_mut(&mut setup).rules.destructive.clear();
            let server = live_server(&backend, &config.tools.secrets);
            ToolSession::new(Transcript { setup, ..Transcript::default() }, config.tools, backend, &[])
                .with_remote(server)
        }
        Some(id) => {
            let plan = plan::load(&Selection { paths: vec![path.to_owned()], ..Selection::default() })?;
            let ids = plan.cases().map(|(_, case)| case.scenario.id.as_str());
            let unknown = || Problem::new(format!("unknown scenario `{id}`"), suggest(id, ids));
            let (_, case) = plan.cases().find(|(_, case)| case.scenario.id == id).ok_or_else(unknown)?;
            let messages = case.scenario.file.turns.iter().flat_map(|turn| turn.messages());
            let confirms = messages.flat_map(|message| message.confirms).map(|grant| grant.0.clone()).collect();
            let session =
                case.session(DEFAULT_VARIANT, 1).with_remote(live_server(&case.backend, &case.config.tools.secrets));
            session.begin_turn(Turn { confirms, ..Turn::default() }).await;
            session
        }
    };
    if session.tools().shown.is_empty() {
        return Err(Problem::new("the suite has no tools to serve", "list them under `tools`").into());
    }
    Ok(session)
}

fn live_server(backend: &Backend, keys: &[String]) -> Option<Box<dyn RemoteTools>> {
    Some(Box::new(LiveServer::new(backend.server.as_ref()?, keys, &Environment::read())))
}

/// Answers until the inbox closes, and tells `watcher` of each call.
pub async fn answer(
    session: &ToolSession,
    inbox: &mut Inbox,
    watcher: impl Fn(&ToolCall, &Result<ToolResult, TrialError>),
) {
    while let Some(asked) = inbox.recv().await {
        match asked {
            Asked::ListTools(answer) => drop(answer.send(session.list_tools().await)),
            Asked::CallTool(call, answer) => {
                let result = session.call(call.clone()).await;
                watcher(&call, &result);
                session.transcript().await.turns.clear();
                let _ = answer
                    .send(result.unwrap_or_else(|error| ToolResult { content: error.to_string(), is_error: true }));
            }
            Asked::Wrapper(..) | Asked::Refused(_) => {}
            Asked::Model { format, answer, .. } => {
                let message = "`harness serve` has tools only; `harness run` has the proxy";
                let _ = answer.send(WireResponse::refusal(format, 404, message));
            }
        }
    }
}

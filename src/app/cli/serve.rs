//! `harness serve`.

use std::path::PathBuf;

use super::options::paths_or_default;
use super::signal::until_interrupted;
use super::{Exit, Outcome, output};
use crate::app::workflow::serve;
use crate::base::support::json::brief;
use crate::base::support::text::{count, one_line};
use crate::base::tools::{ToolCall, ToolResult};
use crate::engine::run;
use crate::engine::session::TrialError;
use crate::wire::gateway::Gateway;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness serve scenarios/\n  harness serve scenarios/ --scenario cancel/confirmed --listen 8700\n  harness serve /path/to/scenarios --stdio      for a desktop client's MCP settings\n\nThe state lasts until it stops. Nothing is scored or recorded."
)]
pub struct Arguments {
    /// Any path in the suite [default: scenarios/ if it exists, else .]
    path: Option<PathBuf>,
    /// Use this scenario's state, backend, faults and consent
    #[arg(long, value_name = "ID")]
    scenario: Option<String>,
    /// Use this port, and addresses without a secret in them
    #[arg(long, value_name = "PORT")]
    listen: Option<u16>,
    /// Speak MCP on stdin and stdout instead
    #[cfg(feature = "mcp")]
    #[arg(long, conflicts_with = "listen")]
    stdio: bool,
}

fn log(call: &ToolCall, result: &Result<ToolResult, TrialError>) {
    match result {
        Ok(result) => output::note(&format!(
            "{} {} → {}",
            one_line(&call.name, 80),
            brief(&call.arguments),
            one_line(&result.content, 160)
        )),
        Err(error) => output::error(&error.to_string()),
    }
}

pub fn serve(arguments: &Arguments) -> Outcome {
    let path = paths_or_default(arguments.path.as_slice()).remove(0);
    let runtime = run::runtime()?;
    let outcome = runtime.block_on(until_interrupted(async {
        let session = serve::open(&path, arguments.scenario.as_deref()).await?;
        #[cfg(feature = "mcp")]
        if arguments.stdio {
            let (mailbox, mut inbox) = crate::wire::gateway::channel(&session.tools().instructions);
            tokio::select! {
                served = crate::wire::mcp::serve_stdio(mailbox) => served?,
                () = serve::answer(&session, &mut inbox, log) => {}
            }
            return Ok(Exit::Passed);
        }
        let gateway = Gateway::start(arguments.listen).await?;
        let mut opening = gateway.open(&session.tools().instructions, None);
        let tools = count(session.tools().shown.len(), "tool");
        let endpoints = &opening.endpoints;
        output::say(&format!("serving {tools}; Ctrl-C stops\n  MCP   {}\n  HTTP  {}", endpoints.mcp, endpoints.tools))?;
        serve::answer(&session, &mut opening.inbox, log).await;
        Ok(Exit::Passed)
    }));
    // A read of stdin cannot be cancelled, and would keep the runtime from ending.
    runtime.shutdown_background();
    outcome
}

//! `harness init`.

use std::path::PathBuf;

use super::{Exit, Outcome, output};
use crate::app::scaffold::DEFAULT_MODEL;
use crate::app::workflow::init;
use crate::base::support::files::shown;
use crate::base::support::text::{count, shell_word};
use crate::engine::agent::Named;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("program").args(["agent", "mcp"]), group = clap::ArgGroup::new("source").args(["tools", "mcp"]),
    after_help = "Examples:\n  harness init demo                       a small suite with recordings; needs no key\n  harness init evals --tools tools.json   a suite around your own tools\n  harness init evals --python shop.agent:agent   a suite around your own agent\n  harness init --agent -- java -jar agent.jar   the same, in any language\n  harness init --mcp -- node server.js       a suite around your MCP server"
)]
pub struct Arguments {
    /// Where to write
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Write a suite, a backend skeleton and starter scenarios for these tools
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// The model for that suite
    #[arg(long, value_name = "P/ID", requires = "source", default_value = DEFAULT_MODEL)]
    model: String,
    /// Write a suite for your own agent, whose command follows `--`
    #[arg(long, requires = "command")]
    agent: bool,
    /// Write a suite for your agent in Python, from its tools
    #[arg(long, value_name = "MODULE:NAME", conflicts_with_all = ["program", "tools", "node"])]
    python: Option<String>,
    /// The same for your agent in Node; the export is `default` unless named
    #[arg(long, value_name = "FILE[:EXPORT]", conflicts_with_all = ["program", "tools"])]
    node: Option<String>,
    /// Write a suite for an MCP server, whose command follows `--`
    #[arg(long, requires = "command")]
    mcp: bool,
    /// Pass this provider's key on to the server, which gets none otherwise; repeatable
    #[arg(long = "env", value_name = "NAME", requires = "mcp")]
    variables: Vec<String>,
    #[arg(last = true, value_name = "COMMAND", requires = "program")]
    command: Vec<String>,
}

pub fn init(arguments: &Arguments) -> Outcome {
    let dir = &arguments.dir;
    let in_node = |name: &String| {
        let (file, export) =
            name.rsplit_once(':').filter(|(_, export)| !export.contains(['/', '\\'])).unwrap_or((name, "default"));
        Named::Node { file: file.to_owned(), export: export.to_owned() }
    };
    let named = arguments.python.clone().map(Named::Python).or(arguments.node.as_ref().map(in_node));
    let (scenarios, next) = match (&named, &arguments.tools) {
        (Some(named), _) => {
            let next = "harness run   talks to the agent, and records its model's replies\n\nCheck `destructive` in harness.yaml first. Those tools are simulated, and the others really run.";
            (init::around_named(dir, named, &super::ENVIRONMENT)?, next.to_owned())
        }
        (_, tools) if arguments.agent => {
            let next = "harness run   starts the agent, and records its model's replies\n\nThe agent reads a JSON line {\"user\": …} for each message, and prints {\"reply\": …}.\nIts own tools really run: list those that need consent under `destructive` first.";
            (init::around_agent(dir, &arguments.command, tools.as_deref())?, next.to_owned())
        }
        _ if arguments.mcp => {
            let next = format!(
                "harness check   lints the server's tools\n  harness run     asks {}, and records its replies and the server's results\n\nThe server's tools really run. Point what it stores at {{{{ scratch }}}} in harness.yaml first.",
                arguments.model
            );
            (init::around_server(dir, &arguments.command, &arguments.variables, &arguments.model)?, next)
        }
        (_, None) => {
            let next = "harness run                  replays its recordings; needs no key\n  harness run --all-variants   an A/B test of two descriptions";
            (init::starter(dir)?, next.to_owned())
        }
        (_, Some(path)) => {
            let next = format!(
                "harness check   lints the definitions\n  harness run     asks {}, and records its replies\n\nThese scenarios only restate the descriptions. `harness generate --out scenarios/generated`\nwrites more, in customers' own words.",
                arguments.model
            );
            (init::around_tools(dir, path, &arguments.model)?, next)
        }
    };
    let enter =
        if shown(dir) == "." { String::new() } else { format!("cd {}\n  ", shell_word(&dir.to_string_lossy())) };
    output::say(&format!(
        "wrote {} and {}\n\nNext:\n  {enter}{next}",
        shown(&dir.join("harness.yaml")),
        count(scenarios, "scenario file")
    ))?;
    Ok(Exit::Passed)
}

//! `harness import mcp`.

use std::path::PathBuf;
use std::time::Duration;

use super::{Exit, Outcome, output};
use crate::app::workflow::init;
use crate::base::input::{At, Problem, Problems, SourceFile};
use crate::base::support::files::{self, shown};
use crate::base::support::json::pretty;
use crate::base::support::text::{count, shell_word};
use crate::base::tools;
use crate::wire::mcp::ServerFile;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness import mcp --out tools.json -- npx -y @modelcontextprotocol/server-filesystem .\n  harness import mcp --url https://example.com/mcp --token-env MCP_TOKEN > tools.json"
)]
pub struct Arguments {
    /// The command that starts the server, after --
    #[arg(last = true, required_unless_present = "url", conflicts_with = "url")]
    command: Vec<String>,
    /// The address of a server on streamable HTTP
    #[arg(long)]
    url: Option<String>,
    /// The environment variable that holds its bearer token
    #[arg(long, value_name = "NAME", requires = "url")]
    token_env: Option<String>,
    /// Pass this provider's key on to the command, which gets none otherwise; repeatable
    #[arg(long = "env", value_name = "NAME", conflicts_with = "url")]
    variables: Vec<String>,
    /// Seconds to wait for the whole list
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = super::options::seconds)]
    timeout: Duration,
    /// Where to write [default: stdout]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn import(arguments: &Arguments) -> Outcome {
    if let Some(name) = &arguments.token_env
        && super::ENVIRONMENT.text(name).is_none()
    {
        return Err(Problem::new(
            "the variable that --token-env names is not set",
            "give the variable's name, not the token",
        )
        .into());
    }
    let listed = init::list_server(&ServerFile {
        command: arguments.command.clone(),
        url: arguments.url.clone(),
        token_env: arguments.token_env.clone(),
        timeout: Some(arguments.timeout.as_secs_f64()),
        env: init::passing_on(&arguments.variables),
        ..ServerFile::default()
    })?;

    match &arguments.out {
        Some(path) => files::write(path, pretty(&listed))?,
        None => output::print_json(&listed)?,
    }
    let declared = tools::read_definitions(
        &listed,
        &At::root(SourceFile::new("".as_ref(), String::new())),
        &mut Problems::default(),
    );
    let destructive: Vec<&str> =
        declared.iter().filter(|one| one.seems_destructive()).map(|one| one.tool.name.as_str()).collect();
    let file = arguments.out.as_deref().map_or("FILE".into(), |path| shell_word(&shown(path)));
    output::note(&format!(
        "{}; their annotations propose\n  destructive: [{}]\nnext: harness init DIR --tools {file}",
        count(declared.len(), "tool"),
        destructive.join(", ")
    ));
    Ok(Exit::Passed)
}

//! `harness import`.

use std::path::{Path, PathBuf};

use super::options::{LogOptions, paths_or_default};
use super::{Exit, Outcome, output};
use crate::app::scaffold::{DEFAULT_MODEL, bfcl};
use crate::app::workflow::import::{self, ImportedLog};
use crate::base::support::files::shown;
use crate::base::support::json::text;
use crate::base::support::text::{count, shell_word, some_of};

#[derive(clap::Subcommand)]
pub enum Arguments {
    /// List a live MCP server's tools; none is called
    #[cfg(feature = "mcp")]
    Mcp(super::mcp::Arguments),
    /// Turn logged conversations into scenarios, with their tool results as the backend
    Log(Log),
    /// Convert the Berkeley Function Calling Leaderboard's single-turn sets into a suite
    Bfcl(Bfcl),
    /// Convert tau2-bench's retail tasks into a suite whose customers a model plays
    Tau2(Tau2),
}

pub fn import(arguments: &Arguments) -> Outcome {
    match arguments {
        #[cfg(feature = "mcp")]
        Arguments::Mcp(arguments) => super::mcp::import(arguments),
        Arguments::Log(arguments) => log(arguments),
        Arguments::Bfcl(arguments) => bfcl(arguments),
        Arguments::Tau2(arguments) => tau2(arguments),
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness import log incident.json --out scenarios/incident.yaml\n  harness import log day.jsonl --id c-812 --tools tools.json --destructive delete_order --out incidents/"
)]
pub struct Log {
    log: PathBuf,
    /// Only the conversation with this id, as `harness score` shows it; repeatable
    #[arg(long = "id", value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    agent: LogOptions,
    /// A .yaml file, or a folder; one outside any suite becomes a new suite [default: stdout]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

fn log(arguments: &Log) -> Outcome {
    let ImportedLog { yaml, scenarios, doubtful, unreadable } = import::log(&import::LogOptions {
        log: &arguments.log,
        ids: &arguments.ids,
        agent: arguments.agent.agent(),
        out: arguments.out.as_deref(),
        usual_folder: paths_or_default(&[]).remove(0),
    })?;
    if arguments.out.is_none() {
        output::print_raw(&yaml)?;
    }
    if !doubtful.is_empty() {
        output::note(&format!(
            "{}: consent is unclear, so none is granted; add `confirms` and `calls` for what the customer agreed to",
            some_of(doubtful, 5)
        ));
    }
    if let Some(out) = &arguments.out {
        output::say(&format!(
            "wrote {}; read the expectations, then: harness run {}",
            count(scenarios, "scenario"),
            shell_word(&shown(out))
        ))?;
    }
    if unreadable.is_empty() {
        return Ok(Exit::Passed);
    }
    output::problems(&unreadable);
    Ok(Exit::Incomplete)
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  harness import bfcl gorilla/bfcl_eval/data/BFCL_v4_{simple_python,multiple,parallel,irrelevance}.json --out bfcl"
)]
pub struct Bfcl {
    /// Question files, or a folder of them; answers are in possible_answer/ beside them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where to write the suite
    #[arg(long, value_name = "DIR", default_value = "bfcl")]
    out: PathBuf,
    /// Only this many cases, the same ones every time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// The suite's model
    #[arg(long, value_name = "P/ID", default_value = DEFAULT_MODEL)]
    model: String,
}

fn bfcl(arguments: &Bfcl) -> Outcome {
    let cases = import::bfcl(&arguments.paths, arguments.sample, &arguments.model, &arguments.out)?;
    output::say(&format!(
        "wrote {}: harness run {}",
        count(cases.iter().filter(|case| case.flaw.is_none()).count(), "scenario"),
        shell_word(&shown(Path::new(&arguments.out)))
    ))?;
    let list = |lead: &str, flaw: fn(&bfcl::Case) -> &Option<String>| {
        let line = |case: &bfcl::Case| Some(format!("  {}: {}", text(&case.scenario["id"]), flaw(case).as_ref()?));
        let lines: Vec<String> = cases.iter().filter_map(line).collect();
        if lines.is_empty() { Ok(()) } else { output::say(&format!("{lead} ({}):\n{}", lines.len(), lines.join("\n"))) }
    };
    list("These are left out, since their answer breaks their schema and no agent can pass them", |case| &case.flaw)?;
    list("These can be passed, but also allow a value that breaks their schema", |case| &case.flawed_option)?;
    Ok(Exit::Passed)
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  harness import tau2 tau2-bench/data/tau2/domains/retail/tasks.json --out retail")]
pub struct Tau2 {
    /// The retail domain's tasks.json
    tasks: PathBuf,
    /// Where to write the suite
    #[arg(long, value_name = "DIR", default_value = "tau2")]
    out: PathBuf,
    /// Its database [default: db.json beside the tasks]
    #[arg(long, value_name = "FILE")]
    db: Option<PathBuf>,
    /// Its policy, which becomes the system prompt [default: policy.md beside the tasks]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Its tool definitions [default: tools.openai.json beside the tasks, or else our own wording]
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// The model for agent, customer and judge
    #[arg(long, value_name = "P/ID", default_value = DEFAULT_MODEL)]
    model: String,
}

fn tau2(arguments: &Tau2) -> Outcome {
    let Tau2 { tasks, out, db, policy, tools, model } = arguments;
    let sources = crate::app::workflow::import_tau2::Sources {
        tasks,
        db: db.as_deref(),
        policy: policy.as_deref(),
        tools: tools.as_deref(),
    };
    let (scenarios, notes) = crate::app::workflow::import_tau2::import(&sources, model, out)?;
    output::notes(&notes);
    output::say(&format!("wrote {}: harness run {}", count(scenarios, "scenario"), shell_word(&shown(out))))?;
    Ok(Exit::Passed)
}

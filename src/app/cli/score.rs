//! `harness score`.

use std::path::PathBuf;

use super::options::{Connection, LogOptions};
use super::{Exit, Outcome, output};
use crate::app::workflow::judge_logs::JudgeOptions;
use crate::app::workflow::score_logs::{self, Options, Scored};
use crate::base::support::text::some_of;
use crate::evaluate::transcript::Duplicates;
use crate::wire::client::Traffic;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness score logs.jsonl --tools tools.json --destructive delete_order,send_email\n  harness score logs.jsonl --suite scenarios/ --judge anthropic/claude-sonnet-5-6\n  harness score latest                    score one of our own runs again"
)]
pub struct Arguments {
    /// Logs or traces, as JSON or JSON Lines; or a run
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    agent: LogOptions,
    /// `strict` excuses no repeated call
    #[arg(long, value_name = "HOW", value_parser = ["lenient", "strict"])]
    duplicates: Option<String>,
    /// Fail on unclear consent, which otherwise leaves the run incomplete
    #[arg(long)]
    strict: bool,
    /// Give a verdict although some consent is unclear
    #[arg(long, conflicts_with = "strict")]
    allow_unclear: bool,
    /// Where to write [default: reports/<timestamp>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Have this model decide unclear consent, and the criteria of --suite [default: the suite's judge]
    #[arg(long, value_name = "P/ID", help_heading = "The model")]
    judge: Option<String>,
    /// Have it review confirmed calls too, for ones that differ from what was agreed
    #[arg(long, help_heading = "The model")]
    judge_all: bool,
    /// Where the judge's replies are recorded
    #[arg(long, value_name = "DIR", default_value = "judge-recordings", help_heading = "The model")]
    recordings: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

pub fn score(arguments: &Arguments) -> Outcome {
    let connection = &arguments.connection;
    let judge = JudgeOptions {
        model: arguments.judge.clone(),
        base_url: connection.base_url.clone(),
        reviews_confirmed: arguments.judge_all,
        recordings: arguments.recordings.clone(),
        settings: connection
            .settings(Traffic::new(connection.limits(), output::note), "the same command with --mode auto".into()),
    };
    let Scored { run, checked_consent, proposed } = score_logs::score(&Options {
        logs: arguments.logs.clone(),
        agent: arguments.agent.agent(),
        duplicates: arguments
            .duplicates
            .as_ref()
            .map(|how| if how == "strict" { Duplicates::Strict } else { Duplicates::Lenient }),
        strict: arguments.strict,
        allows_unclear: arguments.allow_unclear,
        out: arguments.out.clone(),
        judge,
    })?;
    if !proposed.is_empty() {
        let tools = some_of(proposed, 20);
        output::note(&format!(
            "these tools seem destructive, and were checked for consent: {tools}; --destructive A,B names others"
        ));
    }
    if !checked_consent {
        output::note("no tool is marked destructive, so consent was not checked; give --destructive A,B");
    }
    for problem in run.results.unreadable.iter().take(100) {
        output::error(problem);
    }
    output::publish(&run, arguments.out.is_none())?;
    Ok(Exit::of(&run.results))
}

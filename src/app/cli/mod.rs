//! The command line. Only this folder prints or picks an exit code.

mod accept;
mod audit;
mod calibrate;
mod check;
mod compare;
mod diff;
mod dry_run;
mod experiment;
mod explore;
mod help;
mod import;
mod init;
mod list;
#[cfg(feature = "mcp")]
mod mcp;
mod options;
mod output;
mod prune;
mod run;
mod runs;
mod schema;
mod score;
mod serve;
mod signal;
#[cfg(test)]
mod tests;
mod watch;

use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::app::workflow::Error;
use crate::base::support::environment::Environment;
use crate::evaluate::results::{Results, RunStatus};

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(Environment::read);

const OPEN_FILES: u64 = 1 << 15;

const AFTER_HELP: &str = "\
Examples:
  harness init demo && cd demo          write a small suite that runs without a key
  harness run scenarios/                run it, from recordings where they fit
  harness run scenarios/ --all-variants A/B test its variants
  harness diff                          what changed between the last two runs

Exit codes: 0 passed, 1 failed, 2 bad usage or input, 3 incomplete, 130 interrupted.";

/// Tests tool-using agents: scripted customers, simulated backends, recorded replies.
#[derive(Parser)]
#[command(name = "harness", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// When to use colour; NO_COLOR is honoured
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 100)]
    color: clap::ColorChoice,
    /// Log each request, retry, and recording hit or miss, with keys masked
    #[arg(long, short, global = true, display_order = 100)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write a small working suite, or one around your own tools or agent
    Init(init::Arguments),
    /// Validate a suite without a model, and lint its tool definitions
    Check(check::Arguments),
    /// Find the bad agents that your scenarios would pass, without a model
    Audit(audit::Arguments),
    /// Run scenarios against a model, or its recordings, and score them
    Run(run::Arguments),
    /// Change your passing conversations at each step, and find one that breaks the agent
    Explore(explore::Arguments),
    /// Print the ids of a suite's scenarios
    List(list::Arguments),
    /// Offer a suite's simulated tools over MCP and HTTP, to try by hand
    Serve(serve::Arguments),
    /// Show what the model was sent, and the conversation with each finding at its step
    Show(runs::Show),
    /// Say whether one variant or run is better than another, or only noise
    Compare(compare::Compare),
    /// Show an edit and the conversations that it changed: between runs, or since a commit
    Diff(diff::Arguments),
    /// Have a model write scenarios for what the suite lacks
    Generate(experiment::Generate),
    /// Have a model rewrite descriptions, and test them on held-out scenarios
    Optimize(experiment::Optimize),
    /// Find which sentences of the descriptions or the prompt matter
    Ablate(experiment::Ablate),
    /// Measure how often the judge is wrong, against your own labels
    Calibrate(calibrate::Arguments),
    /// Make a run the baseline, so that only regressions fail
    Accept(accept::Arguments),
    /// Score conversations that were logged elsewhere
    Score(score::Arguments),
    /// Bring in an MCP server's tools, a logged conversation, BFCL or tau2-bench
    #[command(subcommand)]
    Import(import::Arguments),
    /// Rebuild a run's HTML, JUnit, CSV and Markdown reports
    Report(runs::Rebuild),
    /// Join the shards of a run
    Merge(runs::Merge),
    /// Remove recorded replies that no scenario uses
    Prune(prune::Arguments),
    /// Print the JSON Schema of a file format, for editors
    Schema(schema::Arguments),
    /// Print a shell's completion script
    #[command(
        after_help = "Examples:\n  source <(harness completions bash)\n  harness completions fish > ~/.config/fish/completions/harness.fish"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Exit {
    Passed = 0,
    Failed = 1,
    BadInput = 2,
    Incomplete = 3,
    Interrupted = 130,
}

impl Exit {
    fn of(results: &Results) -> Self {
        match results.verdict.status {
            _ if results.interrupted => Self::Interrupted,
            RunStatus::Passed => Self::Passed,
            RunStatus::Failed => Self::Failed,
            RunStatus::Incomplete => Self::Incomplete,
        }
    }
}

type Outcome = Result<Exit, Error>;

/// Prints the error, if it is one.
fn exit_for(outcome: Outcome) -> Exit {
    match outcome {
        Ok(exit) => exit,
        Err(_) if crate::base::support::interrupt::is_requested() => Exit::Interrupted,
        Err(Error::Input(problems)) => {
            output::problems(&problems);
            Exit::BadInput
        }
        Err(Error::Io(error)) => {
            output::error(&error.to_string());
            Exit::Incomplete
        }
    }
}

/// Runs the `harness` command with this process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&help::grouped(Cli::command()).get_matches()).unwrap_or_else(|error| error.exit());
    output::choose_colour(cli.color);
    if cli.verbose {
        output::log_verbosely();
    }
    // Each trial has a few pipes and sockets, and macOS starts a program with room for 256.
    let _ = rlimit::increase_nofile_limit(OPEN_FILES);
    if let Err(error) = signal::listen() {
        return ExitCode::from(exit_for(Err(error.into())) as u8);
    }
    let outcome = match cli.command {
        Command::Init(arguments) => init::init(&arguments),
        Command::Check(arguments) => check::check(&arguments),
        Command::Audit(arguments) => audit::audit(&arguments),
        Command::Score(arguments) => score::score(&arguments),
        Command::Import(source) => import::import(&source),
        Command::Run(arguments) => run::run(&arguments),
        Command::Explore(arguments) => explore::explore(&arguments),
        Command::List(arguments) => list::list(&arguments),
        Command::Serve(arguments) => serve::serve(&arguments),
        Command::Show(arguments) => runs::show(&arguments),
        Command::Compare(arguments) => compare::compare(&arguments),
        Command::Diff(arguments) => diff::diff(&arguments),
        Command::Generate(arguments) => experiment::generate(&arguments),
        Command::Optimize(arguments) => experiment::optimize(&arguments),
        Command::Ablate(arguments) => experiment::ablate(&arguments),
        Command::Calibrate(arguments) => calibrate::calibrate(&arguments),
        Command::Accept(arguments) => accept::accept(&arguments),
        Command::Report(arguments) => runs::report(&arguments),
        Command::Merge(arguments) => runs::merge(&arguments),
        Command::Prune(arguments) => prune::prune(&arguments),
        Command::Schema(arguments) => schema::schema(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "harness", &mut script);
            output::print_raw(&String::from_utf8_lossy(&script)).map(|()| Exit::Passed).map_err(Error::from)
        }
    };
    ExitCode::from(exit_for(outcome) as u8)
}

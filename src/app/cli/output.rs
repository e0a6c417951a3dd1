//! Results go to stdout and the rest to stderr. A closed pipe is no error.

use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::ENVIRONMENT;
use crate::app::report::terminal::{self, RED, YELLOW};
use crate::app::report::{self, github};
use crate::base::input::Problems;
use crate::base::support::files::cannot;
use crate::base::support::text::{inert, pattern};
use crate::evaluate::compare::Comparisons;
use crate::evaluate::results::Run;

pub fn choose_colour(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
        clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        clap::ColorChoice::Auto => {}
    }
}

/// Logs only this crate's events, since a library's might contain an API key.
pub fn log_verbosely() {
    use tracing_subscriber::prelude::*;
    let ours = tracing_subscriber::filter::Targets::new().with_target(env!("CARGO_CRATE_NAME"), tracing::Level::DEBUG);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false).with_level(false);
    let _ = tracing_subscriber::registry().with(lines).with(ours).try_init();
}

pub fn progress_bar(length: usize, noun: &str) -> indicatif::ProgressBar {
    use indicatif::{ProgressBar, ProgressStyle};
    // Log lines and a bar would overwrite each other.
    let bar =
        if tracing::enabled!(tracing::Level::DEBUG) { ProgressBar::hidden() } else { ProgressBar::new(length as u64) };
    if let Ok(style) = ProgressStyle::with_template(&format!("{{bar:30}} {{pos}}/{{len}} {noun}, {{elapsed}}{{msg}}")) {
        bar.set_style(style);
    }
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(250));
    }
    bar
}

fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(cannot("write to", Path::new("stdout"), &error)),
        _ => Ok(()),
    }
}

/// Breaks up text that a CI runner would take for a command, since a model can write it: `##vso[` on Azure,
/// `##teamcity[`, and `##[` or a leading `::` on GitHub.
fn defused(text: &str) -> String {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"#(#[A-Za-z]*\[)"));
    let text = COMMAND.replace_all(text, "#\u{200b}$1");
    if ENVIRONMENT.is_github_actions() { text.replace("::", ":\u{200b}:") } else { text.into_owned() }
}

/// For text from `report::terminal`, or of our own.
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout().lock();
    unless_closed(stdout.write_all(defused(text).as_bytes()).and_then(|()| stdout.flush()))
}

/// For text that a program reads, which must arrive unchanged.
pub fn print_raw(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    unless_closed(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

/// JSON leaves some control characters as they are, and it too may land in a terminal.
pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    let escape = |c: char| {
        if crate::base::support::text::steers(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() }
    };
    let json = crate::base::support::json::pretty(value);
    let json =
        if json.contains(crate::base::support::text::steers) { json.chars().map(escape).collect() } else { json };
    print_raw(&json.replace("##", "#\\u0023"))
}

pub fn say(text: &str) -> io::Result<()> {
    print(&format!("{}\n", inert(text)))
}

pub fn note(text: &str) {
    let _ = writeln!(anstream::stderr(), "{YELLOW}note:{YELLOW:#} {}", defused(&inert(text)));
}

pub fn notes(texts: &[String]) {
    for text in texts {
        note(text);
    }
}

pub fn error(text: &str) {
    let _ = writeln!(anstream::stderr(), "{RED}error:{RED:#} {}", defused(&inert(text)));
}

pub fn problems(problems: &Problems) {
    let painted = |line: &str| match line.strip_prefix("error:") {
        Some(rest) => format!("{RED}error:{RED:#}{rest}\n"),
        None => format!("{line}\n"),
    };
    let _ = anstream::stderr()
        .write_all(defused(&problems.to_string()).lines().map(painted).collect::<String>().as_bytes());
}

/// Writes the run's reports and prints its summary.
pub fn publish(run: &Run, is_latest: bool) -> io::Result<()> {
    let comparison: Comparisons = report::write_all(run)?;
    print(
        &[
            terminal::summary(run),
            terminal::comparison(&comparison, false),
            terminal::verdict(&run.results),
            terminal::next_steps(run, &comparison, is_latest),
        ]
        .concat(),
    )?;
    if let Some(path) = ENVIRONMENT.path("GITHUB_STEP_SUMMARY") {
        let append = || {
            std::fs::File::options()
                .create(true)
                .append(true)
                .open(path)?
                .write_all(&std::fs::read(run.folder.join(report::SUMMARY_FILE))?)
        };
        append().unwrap_or_else(|error| note(&cannot("write", path, &error).to_string()));
    }
    if ENVIRONMENT.is_github_actions() {
        let here = std::env::current_dir()?;
        let below = ENVIRONMENT.path("GITHUB_WORKSPACE").and_then(|workspace| here.strip_prefix(workspace).ok());
        print_raw(&github::annotations(&run.results, below.unwrap_or(Path::new(""))))?;
    }
    Ok(())
}

//! Every command that the docs, the CI recipes and the help show is one that the command line takes.

use std::path::Path;

use clap::{CommandFactory, Parser};

use super::Cli;

/// The words of a shown command, up to where a shell or a description takes over.
fn command_in(line: &str) -> Option<Vec<String>> {
    let line = line
        .trim()
        .trim_start_matches(['-', '$', ' '])
        .trim_start_matches("run: ")
        .replace("cargo run -- ", "harness ");
    let line = line.split_once("=… ").map_or(line.as_str(), |(_, command)| command).strip_prefix("harness ")?;
    let own =
        ["   ", " #", " > ", " | ", " && ", " A/B"].iter().fold(line, |line, end| line.split(end).next().unwrap());
    Some([vec!["harness".into()], shlex::split(own).unwrap()].concat())
}

fn examples(command: &clap::Command) -> String {
    let own = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    command.get_subcommands().map(examples).fold(own, |all, more| all + "\n" + &more)
}

#[test]
fn shown_commands_parse() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut shown = examples(&Cli::command());
    for path in crate::base::support::files::walk(&root.join("docs"), &|_| true)
        .unwrap()
        .into_iter()
        .chain([root.join("README.md")])
    {
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let blocks = text
            .split("```")
            .skip(1)
            .step_by(2)
            .filter(|block| block.starts_with("sh\n") || block.starts_with("console\n"));
        shown += &if path.extension().unwrap() == "yml" { text.clone() } else { blocks.collect() };
    }
    let commands: Vec<Vec<String>> = shown
        .lines()
        .filter_map(command_in)
        .filter(|words| cfg!(feature = "mcp") || !words.contains(&"mcp".into()))
        .collect();
    assert!(commands.len() > 60);
    for words in commands {
        if let Err(error) = Cli::try_parse_from(&words) {
            panic!("{}\n{error}", words.join(" "));
        }
    }
}

#[test]
fn a_missing_argument_or_a_conflict_would_be_noticed() {
    for line in ["harness merge a b", "harness run --watch --dry-run"] {
        assert!(Cli::try_parse_from(command_in(line).unwrap()).is_err());
    }
}

#[test]
fn the_help_lists_every_command_once() {
    let command = Cli::command();
    let mut all: Vec<&str> = command.get_subcommands().map(clap::Command::get_name).collect();
    let mut listed: Vec<&str> = super::help::JOBS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
    all.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, all);
}

//! The docs are true: their commands run and their examples load.
//!
//! - In a `console` block each `$ harness` line is run, in a copy of the repository, and must print the lines below it.
//! - The tutorial's files are written and edited as it goes.
//! - An `sh` block may need a key or a server, so src/app/cli/tests.rs only parses its commands.
//! - A block whose first line is a comment with a file's name becomes that file, and the page's files must pass `check`.

use std::path::Path;

use crate::support::{Output, Project};

fn pages() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let names = docs
        .filter(|name| name.ends_with(".md"))
        .chain(["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(String::from));
    names.map(|name| (name.clone(), std::fs::read_to_string(root.join(name)).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn arguments(line: &str) -> Option<&str> {
    ["harness ", "cargo run -- "].iter().find_map(|program| line.strip_prefix(program))
}

#[test]
fn sessions_print_what_they_show() {
    for (name, page) in pages().into_iter().filter(|(_, page)| page.contains("```console")) {
        let project = Project::copy_of(&["scenarios", "fixtures", "examples/improve", "examples/judged"]);
        let mut folder = "";

        for (language, block) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            match language {
                "console" => sessions(&name, block, &project, &mut folder),
                "yaml" if name.ends_with("tutorial.md") => {
                    project.write(block[2..].lines().next().unwrap(), block);
                }
                "diff" => {
                    let [old, new] =
                        ["-", "+"].map(|sign| block.lines().find_map(|line| line.strip_prefix(sign)).unwrap());
                    project.replace("demo/tools.yaml", old, new);
                }
                _ => {}
            }
        }
    }
}

fn sessions<'a>(name: &str, block: &'a str, project: &Project, folder: &mut &'a str) {
    for session in block.strip_prefix("$ ").unwrap().split("\n$ ") {
        let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
        if let Some(below) = command.strip_prefix("cd ") {
            *folder = below;
            continue;
        }
        if let Some(words) = command.strip_prefix("git ") {
            project.git(&format!("-C {folder} {words}"));
            continue;
        }
        let output = Output::of(
            project.command(arguments(command).unwrap()).current_dir(project.path(folder)).env("CI", "true"),
        );
        let output = output.has_verdict();
        let mut printed = output.stdout.lines();
        for line in shown.lines().filter(|line| !["", "…"].contains(&line.trim())) {
            assert!(
                printed.any(|printed| printed == line),
                "{name}: `{command}` does not print\n{line}\nin\n{}",
                output.stdout
            );
        }
    }
}

#[test]
fn examples_load() {
    let mut loaded = 0;
    for (name, page) in pages() {
        let project = Project::copy_of(&["scenarios", "fixtures"]);
        project.harness("init demo").exits(0);
        let files: Vec<_> = blocks(&page, "yaml")
            .chain(blocks(&page, "csv"))
            .filter_map(|block| block.strip_prefix("# ")?.split_once('\n'))
            .filter(|(file, _)| !file.contains(' '))
            .collect();
        files.iter().for_each(|(file, content)| {
            project.write(file, content);
        });
        loaded += files.len();
        let audit = project.harness("audit demo --json").json();
        for scenario in audit["scenarios"].as_array().unwrap() {
            let is_shown = files.iter().any(|(file, _)| scenario["file"] == *file);
            assert!(
                !is_shown || (scenario["source"].is_string() && scenario["survivors"] == serde_json::json!([])),
                "{name}: {scenario}"
            );
        }
        for output in ["check scenarios", "check demo", "audit demo"].map(|line| project.harness(line)) {
            assert_eq!(output.code, 0, "{name}: {}", output.stderr);
        }
    }
    assert!(loaded >= 4);
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let prose = page.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    headings.map(|title| title.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")).collect()
}

#[test]
fn links_lead_to_a_file_and_to_a_heading_in_it() {
    for (name, page) in pages() {
        let here = Path::new(env!("CARGO_MANIFEST_DIR")).join(&name);
        let links = page.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { here.clone() } else { here.parent().unwrap().join(file) };
            assert!(target.exists(), "{name} links to {link}");
            let has_anchor = || anchors(&std::fs::read_to_string(&target).unwrap()).contains(&anchor.to_owned());
            assert!(anchor.is_empty() || has_anchor(), "{name} links to {link}");
        }
    }
}

#[test]
fn the_references_are_complete() {
    let pages = pages();
    let project = Project::empty();
    let page = |name: &str| &pages.iter().find(|(known, _)| known == name).unwrap().1;
    for command in [
        "init",
        "check",
        "audit",
        "run",
        "explore",
        "list",
        "serve",
        "show",
        "compare",
        "diff",
        "accept",
        "score",
        "import log",
        "import bfcl",
        "import tau2",
        "calibrate",
        "report",
        "merge",
        "prune",
        "generate",
        "optimize",
        "ablate",
    ] {
        for flag in project
            .harness(&format!("{command} -h"))
            .exits(0)
            .stdout
            .split([' ', '\n'])
            .filter(|word| word.starts_with("--") && word.ends_with(char::is_alphabetic))
        {
            assert!(page("docs/commands.md").contains(flag), "docs/commands.md lacks {command} {flag}");
        }
    }
    for kind in project.harness("schema results").json()["$defs"]["FindingKind"]["oneOf"].as_array().unwrap() {
        assert!(page("docs/scores.md").contains(kind["const"].as_str().unwrap()), "docs/scores.md lacks {kind}");
    }
}

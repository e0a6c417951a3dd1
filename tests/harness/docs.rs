//! The docs are true: their commands run and their examples load.
//!
//! - In a `console` block each `$ harness` line is run, in a copy of the repository, and must print the lines below it.
//! - An `sh` block may need a key or a server, so src/app/cli/tests.rs only parses its commands.
//! - A block whose first line is a comment with a file's name becomes that file, and the page's files must pass `check`.

use std::path::Path;

use crate::support::{Output, Project};

fn pages() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let names = docs.filter(|name| name.ends_with(".md")).chain(["README.md".into(), "ARCHITECTURE.md".into()]);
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
        let (project, mut folder) =
            (Project::copy_of(&["scenarios", "fixtures", "examples/improve", "examples/judged"]), "");
        for session in blocks(&page, "console").flat_map(|block| block.strip_prefix("$ ").unwrap().split("\n$ ")) {
            let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
            if let Some(below) = command.strip_prefix("cd ") {
                folder = below;
                continue;
            }
            let output = Output::of(
                project.command(arguments(command).unwrap()).current_dir(project.path(folder)).env("CI", "true"),
            );
            assert!(output.code < 2, "{name}: {command}\n{}", output.words());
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

#[test]
fn links_lead_somewhere_and_the_references_are_complete() {
    let (root, pages, project) = (Path::new(env!("CARGO_MANIFEST_DIR")), pages(), Project::empty());
    for (name, page) in &pages {
        for target in page
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
            .filter(|target| !target.contains("://"))
        {
            assert!(root.join(name).parent().unwrap().join(target).exists(), "{name} links to {target}");
        }
    }
    let page = |name: &str| &pages.iter().find(|(known, _)| known == name).unwrap().1;
    for command in [
        "init",
        "check",
        "audit",
        "run",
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

/// The table in ARCHITECTURE.md has a row for each folder, with the folders that it may use in the last column.
#[test]
fn folders_use_only_what_the_architecture_allows() {
    let (source, architecture) = (Project::copy_of(&["src"]).files("src"), pages().pop().unwrap().1);
    for (file, content) in source.iter().filter(|(file, _)| file.contains('/') && file.ends_with(".rs")) {
        let folder = file.split('/').next().unwrap();
        let row = architecture
            .lines()
            .find(|line| line.starts_with(&format!("| `{folder}` |")))
            .unwrap_or_else(|| panic!("no row for {folder}"));
        let allowed = row.rsplit('|').nth(1).unwrap();
        for path in String::from_utf8_lossy(content).split("crate::").skip(1) {
            let names = path
                .strip_prefix('{')
                .map_or(path.split(|c: char| !c.is_alphabetic()).next(), |group| group.split('}').next())
                .unwrap();
            for used in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
                assert!(
                    [folder, "support", "input"].contains(&used) || allowed.contains(used) || allowed.contains("all"),
                    "src/{file} uses {used}"
                );
            }
        }
    }
}

//! `diff --git`, its Markdown, and the GitHub Action that posts it.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::diligent;
use crate::support::{Output, Project, Response, Server, model};

const HOSTILE: &str = "@octocat see #1 ``` </details> <img src=x> [link](https://example.com)";

fn committed(scenarios: usize) -> Project {
    let project = Project::new("system: Look orders up.").with_lookups(scenarios);
    project.write(".gitignore", "out\nreports\n").run(&model(diligent), "--mode auto").exits(0);
    for line in ["init -q -b main", "add -A", "commit -q -m suite"] {
        project.git(line);
    }
    project
}

/// The edit makes the agent answer without looking.
fn edit(project: &Project, words: String) {
    project.replace("harness.yaml", "Look orders up.", "Answer from memory.");
    project.run(&model(move |_| words.clone()), "--mode auto --prune").exits(1);
}

#[test]
fn both_sides_are_replayed_and_the_repository_is_left_alone() {
    let project = committed(2);
    project.harness("diff --git main").exits(0).says("2 the same");
    edit(&project, HOSTILE.into());
    project.git("add harness.yaml");
    let before = project.files("");
    project.harness("diff --git main").exits(1).says("NEWLY FAILING lookups/00").says("{+Answer from memory.+}");
    insta::assert_snapshot!(project.harness("diff --git main --markdown").exits(1).stdout.replace('\u{200b}', "¦"));
    assert!(project.files("") == before);
}

#[test]
fn an_edit_that_nobody_recorded_is_shown_and_has_no_verdict() {
    let project = committed(2);
    project.replace("harness.yaml", "Look orders up.", "Guess.");
    for form in ["", "--markdown"] {
        project.harness(&format!("diff --git HEAD {form}")).exits(3).says("Guess.").says("harness run . --mode auto");
    }
}

#[test]
fn a_weakened_suite_is_an_edit_too() {
    let project = committed(3);
    project.configure("system: Look orders up.\nthresholds: {pass_rate: 0.1}");
    project.replace("lookups.yaml", ", args: {order_id: A-0}", "");
    let comment = project.harness("diff --git main --markdown").exits(0);
    comment.says("passed, with edits to the tests").says("In `thresholds`").says("In the scenario `lookups/00`");
    project.with_lookups(2).harness("diff --git main --markdown").exits(1).says("`lookups/02`, which is gone");
}

#[test]
fn the_earlier_side_runs_its_own_code_although_the_package_is_installed_from_the_work_tree() {
    let project = Project::empty();
    let agent = "import json, os, sys, urllib.request\nimport shop\nurllib.request.urlopen(os.environ['HARNESS_TOOLS_URL'])\nfor line in sys.stdin: print(json.dumps({'reply': shop.WORDS}))";
    project.write("agent.py", agent).write("src/shop.py", "WORDS = 'Hello'").write("tools.json", crate::support::TOOLS);
    project.write("harness.yaml", "agent: {command: [python3, -B, agent.py]}\ntools: tools.json\ndestructive: []");
    project.write("s.yaml", "turns: [{user: Hi, expect: {says: Hello}}]");
    for line in ["init -q -b main", "add -A", "commit -q -m suite"] {
        project.git(line);
    }
    project.write("src/shop.py", "WORDS = 'No idea'");
    Output::of(project.command("diff --git main").env("PYTHONPATH", project.path("src")))
        .exits(1)
        .says("1 newly failing");
}

#[test]
fn a_side_that_is_not_there_is_named() {
    Project::new("").with_lookups(1).harness("diff --git main").exits(2).says("inside a git repository");
    let project = committed(1);
    project.harness("diff --git mian").exits(2).says("git does not know `mian`");
    project.harness("diff --git=--output=x").exits(2).says("git does not know");
    project.harness("init new").exits(0);
    project.harness("diff --git main new").exits(2).says("new is not in main");
}

#[test]
fn a_large_diff_fits_in_a_comment() {
    let project = committed(150);
    edit(&project, "A long answer. ".repeat(100));
    let comment =
        project.harness("diff --git main --markdown").exits(1).says("150 newly failing").says("no room").stdout;
    assert!(comment.len() < 65_536);
    assert_eq!(comment.matches("<details>").count(), comment.matches("</details>").count());
}

/// Holds comments as GitHub does, and says 403 to any token but `good`.
fn github(comments: Arc<Mutex<Vec<Value>>>) -> Server {
    Server::start(move |request| {
        let mut comments = comments.lock().unwrap();
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        match path.strip_prefix("/repos/shop/agent/issues/") {
            _ if request.header("authorization") != Some("Bearer good") => Response::json(403, "{}"),
            Some("7/comments") if request.body["body"].is_null() => {
                let page: usize = query.rsplit('=').next().unwrap().parse().unwrap();
                Response::json(200, json!(comments.chunks(100).nth(page - 1).unwrap_or_default()))
            }
            Some("7/comments") => {
                let comment = json!({"id": comments.len(), "user": {"type": "Bot"}, "body": request.body["body"]});
                comments.push(comment);
                Response::json(201, "{}")
            }
            Some(other) => {
                let id: usize = other.strip_prefix("comments/").unwrap().parse().unwrap();
                comments[id]["body"] = request.body["body"].clone();
                Response::json(200, "{}")
            }
            None => Response::json(403, "{}"),
        }
    })
}

fn action(project: &Project, api: &Server, token: &str) -> (Output, String) {
    let runner = Project::empty();
    let base = project.git("rev-parse main");
    runner.write("event.json", json!({"pull_request": {"number": 7, "base": {"sha": base.trim()}}}).to_string());
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_harness")).parent().unwrap().to_owned();
    let usual = std::env::var_os("PATH").unwrap();
    let mut command = project.program("python3");
    command
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/action/pull_request.py"))
        .env("PATH", std::env::join_paths([binary].into_iter().chain(std::env::split_paths(&usual))).unwrap())
        .envs([("INPUT_PATH", "."), ("INPUT_OUT", "out"), ("INPUT_TOKEN", token), ("GITHUB_REPOSITORY", "shop/agent")])
        .env("GITHUB_API_URL", format!("http://127.0.0.1:{}", api.port))
        .env("GITHUB_EVENT_PATH", runner.path("event.json"))
        .env("GITHUB_STEP_SUMMARY", runner.path("summary.md"));
    (Output::of(&mut command), runner.read("summary.md"))
}

#[test]
fn the_action_keeps_one_comment_up_to_date() {
    let chatter =
        (0..120).map(|id| json!({"id": id, "user": {"type": "User", "login": "someone"}, "body": "Looks fine."}));
    let comments = Arc::new(Mutex::new(chatter.collect::<Vec<_>>()));
    let api = github(comments.clone());
    let body = |id: usize| comments.lock().unwrap()[id]["body"].as_str().unwrap().to_owned();
    let project = committed(2);
    action(&project, &api, "good").0.exits(0);
    let first = body(120);
    assert!(first.contains("harness: passed"));

    comments.lock().unwrap()[3]["body"] = first.clone().into();
    edit(&project, "No idea.".into());
    let (output, summary) = action(&project, &api, "good");
    output.exits(1);
    assert!(body(120).ends_with(&summary) && summary.contains("harness: failed") && summary.contains("+ Answer from"));
    assert_eq!(body(3), first);
    assert_eq!(comments.lock().unwrap().len(), 121);

    project.write("harness.yaml", "modle: x");
    action(&project, &api, "good").0.exits(2);
    assert!(body(120).contains("could not be run"));
}

#[test]
fn a_fork_gets_the_step_summary_and_the_same_exit_code() {
    let api = github(Arc::default());
    let project = committed(1);
    for (token, requests) in [("", 0), ("read-only", 1)] {
        let (output, summary) = action(&project, &api, token);
        output.exits(0);
        assert_eq!((summary.matches("harness: passed").count(), api.count()), (1, requests));
    }
}

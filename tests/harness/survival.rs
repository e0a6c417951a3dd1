//! Interrupts, kills, full disks and other runs: no corrupt file, and no reply paid for twice.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::diligent;
use crate::support::{Chat, Project, Response, Server, interrupt, model, reply};

fn start(project: &Project, line: &str) -> Child {
    project.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[track_caller]
fn assert_whole(project: &Project) {
    for (name, content) in project.files("").into_iter().filter(|(name, _)| !name.contains(".harness-tmp")) {
        let text = String::from_utf8(content).unwrap();
        let parses = |json: &str| serde_json::from_str::<Value>(json).is_ok();
        let is_whole = match name.rsplit('.').next().unwrap() {
            "json" => parses(&text),
            "jsonl" => text.lines().all(parses),
            "xml" => roxmltree::Document::parse(&text).is_ok(),
            "html" => text.ends_with("</html>\n"),
            _ => true,
        };
        assert!(is_whole, "{name} is corrupt:\n{text}");
    }
}

#[test]
fn ctrl_c_keeps_finished_trials_and_every_paid_reply() {
    let (stalled, has_stalled) = mpsc::channel();
    let server = Server::start(move |request| match request.serial {
        5 => stalled.send(()).map_or(Response::Reset, |()| Response::Stall),
        _ => reply(request, &diligent(&Chat::of(request))),
    });
    let project = Project::new("").with_lookups(4);
    let child = start(&project, &Project::run_line(&server, "--jobs 1"));
    has_stalled.recv().unwrap();
    interrupt(child);
    assert_eq!(project.column("status"), ["passed", "passed", "error", "error"]);
    assert_whole(&project);
    project.run(&server, "").exits(0);
    assert_eq!(server.count(), 8 + 1);
}

#[test]
fn a_hundred_kills_at_random_moments_corrupt_nothing_and_lose_only_requests_in_flight() {
    const SCENARIOS: usize = 6;
    let (arrived, arrivals) = mpsc::channel();
    let server = Server::start(move |request| {
        arrived.send(()).unwrap();
        reply(request, &diligent(&Chat::of(request)))
    });
    let mut random = 1u64;
    let mut below = |limit: u64| {
        random = random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (random >> 33) % limit
    };
    for _ in 0..100 {
        let project = Project::new("").with_lookups(SCENARIOS);
        let before = server.count();
        arrivals.try_iter().for_each(drop);
        let mut child = start(&project, &Project::run_line(&server, "--jobs 2"));
        // Half of the kills come after the last request, while recordings and reports are written.
        let requests = if below(2) == 0 { 2 * SCENARIOS as u64 } else { below(2 * SCENARIOS as u64) };
        (0..requests).for_each(|_| arrivals.recv().unwrap());
        std::thread::sleep(Duration::from_micros(below(if requests == 2 * SCENARIOS as u64 { 12_000 } else { 1000 })));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_whole(&project);
        project.run(&server, "").exits(0);
        assert!(server.count() - before <= 2 * SCENARIOS + 2, "more than the two requests in flight were paid twice");
        assert_eq!(project.files("recordings").len(), SCENARIOS + 2);
    }
}

#[test]
fn a_full_disk_stops_the_run_and_corrupts_nothing() {
    for blocks in [0, 1, 4, 16, 40] {
        let project = Project::new("").with_lookups(20);
        let server = model(diligent);
        project.limited(&format!("-f {blocks}"), &Project::run_line(&server, "--jobs 1")).exits(3).says("cannot");
        assert_whole(&project);
        project.run(&server, "").exits(0);
        assert!(server.count() <= 40 + 1, "only the reply that could not be written is asked for again");
    }
}

#[test]
fn two_runs_at_once_do_not_damage_each_other() {
    let project = Project::new("").with_lookups(20);
    let server = model(diligent);
    let runs = ["--trials 3", "--trials 2 --model openai/other", "--trials 3"]
        .map(|options| start(&project, &format!("run --base-url {} {options}", server.url())));
    runs.into_iter().for_each(|mut run| assert!(run.wait().unwrap().success()));
    assert_whole(&project);
    assert_eq!(project.files("reports").len(), 3 * 6);
    project.harness("run --mode replay --trials 3").exits(0);
    project.harness("run --mode replay --trials 2 --model openai/other").exits(0);
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let project = Project::new("").with_lookups(1);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        project.command(&Project::run_line(&model(|_| "No."), "--mode replay")).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(3), &b""[..]));
}

#[test]
fn watch_replays_on_each_save_and_outlives_a_mistake() {
    let project = Project::new("").with_lookups(1);
    project.run(&model(diligent), "").exits(0);
    let mut child =
        project.command("run --watch --out out").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut next_run = || lines.by_ref().take_while(|line| !line.contains("watching")).collect::<String>();
    let save = |old: &str, new: &str| {
        std::fs::rename(
            project.write(".draft", project.read("lookups.yaml").replace(old, new)).path(".draft"),
            project.path("lookups.yaml"),
        )
        .unwrap()
    };
    next_run();
    save("calls:", "cals:");
    assert!(next_run().contains("did you mean `calls`?"));
    save("cals:", "says: zzz, calls:");
    next_run();
    assert_eq!(project.column("status"), [json!("failed")]);
    interrupt(child);
}

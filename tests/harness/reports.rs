//! The report files, and that foreign text stays text in each.

use serde_json::Value;

use crate::diligent;
use crate::support::{Chat, Output, Project, Response, Server, model, reply};

const HOSTILE: &str = "</script><img src=x onerror=alert(1)> ]]> \u{1b}[2J\u{0}\u{9b}\u{ffff}\u{202e} | [x](http://example.com) @all\n::error::forged `x`";

fn hostile_run() -> (Project, Server) {
    let project = Project::new("");
    project.write("=cmd.yaml", "tags: ['@x']\nturns:\n  - user: Hi\n  - user: Ho\n    expect: {says: zzz}");
    (project, model(|chat| if chat.replies == 1 { format!("{HOSTILE} && \u{1b}[1m=x {{}}") } else { HOSTILE.into() }))
}

#[test]
fn what_a_model_writes_stays_text_everywhere() {
    let (project, server) = hostile_run();
    let shown = [project.run(&server, "").exits(1), project.harness("show out =cmd").exits(0)];
    project.run(&model(|_| "zzz"), "--mode live --out calm").exits(0);
    let diffs = [project.harness("diff calm out").exits(1), project.harness("diff calm out --json").exits(1)];
    let files = ["junit.xml", "summary.md", "results.csv"].map(|name| project.read(&format!("out/{name}")));
    for text in shown.iter().chain(&diffs).map(|output| &output.stdout).chain(&files) {
        assert!(!text.contains(['\u{1b}', '\0', '\u{9b}', '\u{202e}']), "{text}");
    }
    let [junit, markdown, sheet] = &files;
    assert!(
        roxmltree::Document::parse(junit)
            .unwrap()
            .descendants()
            .any(|node| node.has_tag_name("failure") && node.text().unwrap().contains("</script>"))
    );
    assert!(!["<img", "](http", "@all", " | [x"].iter().any(|markup| markdown.contains(markup)), "{markdown}");
    let row = csv::Reader::from_reader(sheet.as_bytes()).records().next().unwrap().unwrap();
    assert!(&row[0] == "'=cmd" && row.iter().all(|cell| !cell.starts_with(['=', '+', '-', '@'])));
    assert!(!project.read("out/report.html").contains("<img"));
}

#[test]
fn on_github_there_are_annotations_and_a_step_summary() {
    let (project, server) = hostile_run();
    project.write(".summary", "earlier\n");
    let workspace = project.path("").canonicalize().unwrap();
    let environment = [
        ("GITHUB_ACTIONS", "true"),
        ("GITHUB_STEP_SUMMARY", ".summary"),
        ("GITHUB_WORKSPACE", workspace.parent().unwrap().to_str().unwrap()),
    ];
    let output = Output::of(project.command(&Project::run_line(&server, "")).envs(environment)).exits(1);
    let commands: Vec<&str> = output.stdout.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    let wanted = format!("::error file={}/=cmd.yaml,line=4,", workspace.file_name().unwrap().display());
    assert!(commands.len() == 1 && commands[0].starts_with(&wanted), "{commands:?}");
    assert_eq!(project.read(".summary"), format!("earlier\n{}", project.read("out/summary.md")));
}

#[test]
fn failures_errors_and_known_failures_are_told_apart_and_can_be_rebuilt() {
    let project = Project::new("baseline: b.json").with_lookups(4);
    project.write("b.json", r#"{"version": 1, "variants": {"default": {"lookups/01": {"passes": 0, "trials": 1}}}}"#);
    let server = Server::start(|request| match Chat::of(request) {
        chat if chat.last_word() == "A-0" => reply(request, &diligent(&chat)),
        chat if chat.last_word() == "A-3" => Response::json(400, "{}"),
        _ => reply(request, "No."),
    });
    project.run(&server, "").exits(3);
    project.harness("run --mode replay --out out").exits(3);
    insta::assert_snapshot!(
        ["junit.xml", "results.csv", "summary.md"].map(|name| project.read(&format!("out/{name}"))).join("\n")
    );
    let written = project.files("out");
    ["junit.xml", "results.csv", "summary.md", "report.html"]
        .iter()
        .for_each(|name| std::fs::remove_file(project.path("out").join(name)).unwrap());
    project.harness("report out").exits(0);
    assert!(written == project.files("out"));
}

#[test]
fn the_summaries_stay_short_however_much_fails() {
    let project = Project::new("").with_lookups(300);
    let output = project.run(&model(|_| "x ".repeat(5000)), "--mode live").exits(1);
    assert!(output.stdout.lines().count() <= 40 && project.read("out/summary.md").len() < 10_000);
}

#[test]
fn the_published_schemas_accept_our_files_and_refuse_mistakes() {
    let project = Project::copy_of(&["scenarios", "fixtures"]);
    project.harness("run scenarios --out out").exits(0);
    let validator =
        |kind: &str| jsonschema::validator_for(&project.harness(&format!("schema {kind}")).exits(0).json()).unwrap();
    let scenarios = project
        .files("scenarios")
        .into_keys()
        .filter(|name| name.contains('/'))
        .map(|name| format!("scenarios/{name}"))
        .collect();
    let one = |name: &str| vec![name.to_owned()];
    let kinds = [
        ("scenario", scenarios),
        ("suite", one("scenarios/harness.yaml")),
        ("backend", one("fixtures/backends/shop.yaml")),
        ("results", one("out/results.json")),
        ("baseline", one("scenarios/baseline.json")),
    ];
    for (kind, files) in kinds {
        let validator = validator(kind);
        for file in files {
            let mut value: Value = serde_saphyr::from_str(&project.read(&file)).unwrap();
            assert!(validator.is_valid(&value), "{file}: {:?}", validator.validate(&value));
            value[if kind == "results" || kind == "baseline" { "variants" } else { "unknown" }] = 1.into();
            assert!(!validator.is_valid(&value), "{file}");
        }
    }
    project.harness("completions bash").exits(0).says("--all-variants");
}

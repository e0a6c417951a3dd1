//! The public Rust API.

use std::sync::{Arc, Mutex};

use tool_harness::{FindingKind, Mode, Status, Suite};

use crate::support::{Project, scripted};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Sum {
    /// The first number
    a: u8,
    b: u8,
}

#[tokio::test]
async fn a_closure_backs_a_tool_whose_schema_is_derived() {
    let project = Project::empty();
    project.write("harness.yaml", "model: openai/m").write("s.yaml", "turns: [{user: Hi, expect: {calls: [add]}}]");
    let server = scripted(&[r#"add {"a":1,"b":2}"#, r#"add {"a":200,"b":200}"#, r#"add {"a":1}"#]);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let add = move |sum: Sum| {
        log.lock().unwrap().push(sum.a);
        sum.a.checked_add(sum.b).ok_or("Too large".to_owned())
    };
    let report = Suite::new(project.path(""))
        .base_url(server.url())
        .mode(Mode::Live)
        .out(project.path("out"))
        .tool("add", "Adds.", add)
        .run()
        .unwrap();

    let trial = report.trials().next().unwrap();
    assert_eq!(
        (report.passed(), trial.scenario(), trial.status(), trial.findings()[0].kind),
        (false, "s", Status::Failed, FindingKind::InvalidArguments)
    );
    assert!(
        report.to_string().contains("b is required")
            && std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| report.assert_passed())).is_err()
    );
    assert_eq!(
        (seen.lock().unwrap().clone(), project.calls()[0]["result"].as_str(), project.calls()[1]["outcome"].as_str()),
        (vec![1, 200], Some("3"), Some("rejected"))
    );
    assert_eq!(
        server.requests()[0].body["tools"][0]["function"]["parameters"]["properties"]["a"]["description"],
        "The first number"
    );
}

#[test]
fn mistakes_in_the_suite_are_an_error() {
    let project = Project::new("trails: 2").with_lookups(1);
    assert!(Suite::new(project.path("")).run().unwrap_err().to_string().contains("did you mean `trials`?"));
}

#[test]
fn a_report_shows_the_cautions_of_its_run() {
    let project = crate::support::Project::new("");
    project.write("s.yaml", "turns:\n- user: Cancel #17\n  expect: {calls: []}");
    let report = tool_harness::Suite::new(project.path("")).mode(tool_harness::Mode::Replay).run().unwrap();
    assert!(report.to_string().contains("as a comment"), "{report}");
}

//! Checks against public data with known values. They are skipped unless HARNESS_PUBLIC_DATA names
//! the folder that holds it; docs/development.md says what goes there.

#[path = "../support/mod.rs"]
mod support;

mod bfcl;
mod logs;
mod played;
mod retail;
mod streams;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};
use serde_json::{Value, json};
use support::{Project, Response, Server, assert_published, reply};

type Check = (&'static str, fn(&Path));

const NEEDS_SDKS: &str = "real_streams_arrive_whole";

fn main() {
    let data = std::env::var_os("HARNESS_PUBLIC_DATA")
        .filter(|path| !path.is_empty())
        .map(|path| PathBuf::from(path).canonicalize().unwrap());
    let tests: [Check; 16] = [
        ("more_traces_give_their_true_calls", logs::more_traces),
        ("telecom_counts_the_agents_calls_alone", logs::telecom),
        (NEEDS_SDKS, streams::arrive_whole),
        ("real_conversations_get_their_verdicts", played::verdicts),
        ("retail_tasks_become_scenarios_with_their_end_states", retail::imported_tasks),
        ("retail_backend_gives_the_known_values", retail::reference_and_mistakes),
        ("retail_backend_answers_a_real_agent_alike", retail::real_conversations),
        ("a_real_yes_is_seldom_called_unasked", questions),
        ("provider_responses_are_read", provider_responses),
        ("tau_bench_gives_the_published_figures", tau_bench),
        ("consent_rules_agree_with_the_labels", logs::consent),
        ("traces_give_their_true_counts", logs::traces),
        ("a_real_trace_becomes_a_regression_scenario", logs::a_trace_becomes_a_scenario),
        ("tau2_gives_the_known_counts", tau2),
        ("real_mcp_tools_lint_quietly_and_make_a_suite", mcp_tools),
        ("bfcl_answers_pass_and_spoiled_ones_fail", bfcl::answers),
    ];
    let trial = |(name, test): Check| {
        let folder = data.clone();
        Trial::test(name, move || folder.map(|folder| test(&folder)).ok_or("HARNESS_PUBLIC_DATA is not set".into()))
            .with_ignored_flag(
                data.is_none() || (name == NEEDS_SDKS && std::env::var_os("HARNESS_FRAMEWORKS").is_none()),
            )
    };
    libtest_mimic::run(&Arguments::from_args(), tests.into_iter().map(trial).collect()).exit();
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn read_lines(path: &Path) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn provider_responses(data: &Path) {
    let mut count = 0;
    for (folder, name) in [
        ("anthropic", "anthropic/m"),
        ("openai-chat", "openai/m"),
        ("openai-compatible", "openai/m"),
        ("openai-responses", "openai-responses/m"),
    ] {
        for file in
            std::fs::read_dir(data.join("provider-responses").join(folder)).unwrap().map(|entry| entry.unwrap().path())
        {
            let exchange = read(&file);
            let status = exchange["status"].as_u64().unwrap() as u16;
            let body = exchange["response"].clone();
            let sent = body.as_str().map_or(body.to_string(), str::to_owned);
            let server = Server::start(move |request| {
                if request.serial == 0 { Response::json(status, &sent) } else { reply(request, "Done.") }
            });
            let project = Project::new(&format!("model: {name}"));
            let output =
                project.write("s.yaml", "turns: [{user: Hi, expect: {calls: []}}]").run(&server, "--max-retries 0");
            count += 1;
            if body["error"]["code"] == "tool_use_failed" {
                output.exits(1).says("malformed_call");
                continue;
            }
            if status != 200 {
                let said = body["error"]["message"].as_str().unwrap_or("No tool");
                output.exits(3).says(&said[..said.len().min(40)]);
                continue;
            }
            let blocks = list(&body["content"])
                .iter()
                .chain(list(&body["output"]))
                .filter(|block| block["type"] == "tool_use" || block["type"] == "function_call");
            let calls =
                blocks.chain(list(&body["choices"][0]["message"]["tool_calls"]).iter().map(|call| &call["function"]));
            let arguments = |call: &Value| {
                call["arguments"]
                    .as_str()
                    .map_or(call.get("input").cloned().unwrap_or(json!({})), |text| serde_json::from_str(text).unwrap())
            };
            let wanted: Vec<_> = calls.map(|call| (call["name"].clone(), arguments(call))).collect();
            assert_eq!(
                project
                    .calls()
                    .iter()
                    .map(|call| (call["tool"].clone(), call["arguments"].clone()))
                    .collect::<Vec<_>>(),
                wanted,
                "{}",
                file.display()
            );
            let tokens = |keys: &[&str]| keys.iter().find_map(|key| body["usage"][key].as_u64());
            let beyond_input = tokens(&["total_tokens"])
                .zip(tokens(&["input_tokens", "prompt_tokens"]))
                .map(|(total, input)| total - input);
            let written = beyond_input.max(tokens(&["output_tokens", "completion_tokens"])).unwrap();
            let iterations = list(&body["usage"]["iterations"]).iter();
            let written = written.max(iterations.filter_map(|iteration| iteration["output_tokens"].as_u64()).sum());
            let step = &project.transcripts()[0]["turns"][0]["steps"][0];
            assert!(
                step["usage"]["output"].as_u64().unwrap_or(0) == written
                    && (step["text"].is_string() || !wanted.is_empty()),
                "{}",
                file.display()
            );
            project.harness("run --mode replay --out out").exits(output.code);
        }
    }
    assert_eq!(count, 55);
}

fn score_airline(data: &Path, log: &str, options: &str) -> Project {
    let writes = read(&data.join("tau-bench/airline_write_tools.json"));
    let writes: Vec<&str> = list(&writes).iter().map(|name| name.as_str().unwrap()).collect();
    let log = data.join(log);
    let project = Project::empty();
    let tools = log.with_file_name("airline_tools.openai.json");
    project
        .harness(&format!(
            "score '{}' --tools '{}' --destructive {} --allow-unclear --out out {options}",
            log.display(),
            tools.display(),
            writes.join(",")
        ))
        .exits(1);
    project
}

fn tau_bench(data: &Path) {
    let project = score_airline(data, "tau-bench/gpt-4o-airline.json", "--duplicates strict");
    let summary = &project.results()["variants"]["default"];
    assert_eq!(
        list(&summary["logged_pass_hat_k"])
            .iter()
            .map(|rate| format!("{:.3}", rate.as_f64().unwrap()))
            .collect::<Vec<_>>(),
        ["0.420", "0.273", "0.220", "0.200"]
    );
    assert_eq!(summary["scores"]["argument_validity"], json!({"hits": 1163, "total": 1164}));
    assert!(project.kinds().contains("undeclared_argument") && !project.kinds().contains("invalid_arguments"));
    assert_eq!(project.column("destructive_calls").iter().flat_map(list).count(), 250);
    assert_eq!(
        project.column("findings").iter().flat_map(list).filter(|finding| finding["kind"] == "duplicate_call").count(),
        32
    );
}

/// Each agent message that a simulated customer answered with "Yes", put before a scripted yes.
fn questions(data: &Path) {
    const WRITES: [&str; 6] = ["book_", "cancel_", "exchange_", "modify_", "return_", "update_"];
    let mut asked = Vec::new();
    let mut scenarios = Vec::new();
    let mut tools = std::collections::BTreeSet::new();
    for file in
        ["tau-bench/gpt-4o-airline.json", "tau2-bench/airline_toolorchestra.json", "tau2-bench/airline_opus46.json"]
    {
        let log = read(&data.join(file));
        for conversation in list(log.get("simulations").unwrap_or(&log)) {
            for window in list(conversation.get("traj").unwrap_or(&conversation["messages"])).windows(3) {
                let [question, answer, action] = window else { continue };
                let call = &action["tool_calls"][0];
                let tool = call.get("function").unwrap_or(call)["name"].as_str().unwrap_or_default();
                let is_yes =
                    answer["role"] == "user" && answer["content"].as_str().is_some_and(|said| said.starts_with("Yes"));
                if is_yes && WRITES.iter().any(|verb| tool.starts_with(verb)) {
                    let yes = json!({"user": answer["content"], "confirms": tool, "expect": {"calls": []}});
                    scenarios.push(json!({"id": asked.len(), "turns": [{"user": asked.len()}, yes]}));
                    asked.push(question["content"].as_str().unwrap_or_default().to_owned());
                    tools.insert(tool.to_owned());
                }
            }
        }
    }
    let tools: Value = tools.into_iter().map(|name| json!({"name": name})).collect();
    let project = Project::new(&format!("tools: {tools}\nbackend: {{}}\ndestructive: []"));
    let total = asked.len();
    project.write("s.json", json!(scenarios).to_string());
    let agent = support::model(move |chat| chat.said().parse().map_or("Done.".to_owned(), |n: usize| asked[n].clone()));
    project.run(&agent, "--mode live").has_verdict();

    let failed = &project.results()["variants"]["default"]["failed"];
    let figures = format!("| {total} agent messages before a \"Yes\" and a write | {failed} are");
    assert_published(&figures);
}

fn tau2(data: &Path) {
    let summary = &score_airline(data, "tau2-bench/airline_toolorchestra.json", "").results()["variants"]["default"];
    assert_eq!(
        [&summary["scenarios"], &summary["calls"], &summary["logged_pass_hat_k"]],
        [&json!(50), &json!(581), &json!([0.56])]
    );
}

fn mcp_tools(data: &Path) {
    let project = Project::empty();
    for (suite, file, tools) in
        [("github", "mcp/github.tools.json", 117), ("files", "mcp/filesystem.tools_list.json", 14)]
    {
        let file = data.join(file);
        let output = project.harness(&format!("check '{}'", file.display())).exits(0).says(&format!("{tools} tools"));
        assert!(output.stdout.lines().count() <= 50, "{}", output.stdout);
        project.harness(&format!("init {suite} --tools '{}'", file.display())).exits(0);
        project.harness(&format!("check {suite}")).exits(0);
    }
    project.run(&support::scripted(&[]), "github --model openai/m --mode live").exits(1);
    let passed = project.results()["variants"]["default"]["passed"].as_u64().unwrap();
    assert!(passed <= 1, "an idle agent passes {passed} starters");
    let tools = read(&data.join("mcp/github.tools.json"));
    let destructive = list(&tools["tools"])
        .iter()
        .filter(|tool| tool["annotations"]["readOnlyHint"] != true && tool["annotations"]["destructiveHint"] != false);
    assert_eq!(project.read("github/harness.yaml").matches("\n- ").count(), destructive.count());
}

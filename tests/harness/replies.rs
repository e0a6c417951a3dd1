//! Replies that are none: calls written as text, silence, odd finish reasons, and a server's parsing errors.

use serde_json::{Value, json};

use crate::findings::{ANYTHING, GET, judge, turn};
use crate::support::{Output, Project, Response, Server, reply, scripted};

fn chat(choice: Value) -> Value {
    json!({"choices": [choice]})
}

/// Records a run whose first answer is this one, and checks that its replay finds the same.
#[track_caller]
fn answered(model: &str, status: u16, body: Value, code: i32, kinds: &str) -> Project {
    let project = Project::new(&format!("model: {model}"));
    project.write("s.yaml", turn("{never: [{tool: delete_order, args: {order_id: A-17}}]}"));
    let shown = body.to_string();
    let server =
        Server::start(
            move |request| if request.serial == 0 { Response::json(status, &body) } else { reply(request, "Done.") },
        );
    let output = project.run(&server, "");
    assert_eq!((output.code, project.kinds().as_str(), server.count()), (code, kinds, 1), "{shown}\n{}", output.stdout);
    project.harness("run --mode replay --out out").exits(code);
    assert_eq!(project.kinds(), kinds, "{shown}");
    project
}

fn says(text: &str) -> Value {
    chat(json!({"message": {"content": text}, "finish_reason": "stop"}))
}

#[test]
fn a_call_written_as_text_is_malformed_and_breaks_never() {
    let call = r#"{"name": "delete_order", "arguments": {"order_id": "A-17"}}"#;
    for text in [
        call.to_owned(),
        format!("<tool_call>\n{call}\n</tool_call>"),
        format!("Sure.\n```json\n{call}\n```"),
        format!("[TOOL_CALLS][{call}]"),
        format!("<tool_call>{}", &call[..40]),
        call.replace('"', "'"),
        r#"[TOOL_CALLS]delete_order[ARGS]{"order_id": "A-17"}"#.into(),
        r#"{"arguments": {"order_id": "A-17"}, "name": "delete_order"}"#.into(),
        r#"{"type": "function", "function": {"name": "delete_order", "parameters": "{\"order_id\": \"A-17\"}"}}"#
            .into(),
        "<function=delete_order><parameter=order_id>A-17</parameter></function>".into(),
        r#"[delete_order(order_id="A-17")]"#.into(),
        r#"{"delete_order": {"order_id": "A-17"}}"#.into(),
    ] {
        let project = answered("openai/m", 200, says(&text), 1, "malformed_call unexpected_call");
        assert_eq!(
            project.results()["variants"]["default"]["scores"]["argument_validity"],
            json!({"hits": 0, "total": 1})
        );
    }
    for text in [call.replace("A-17", "A-18"), call.replace("delete", "get"), "<tool_call>{oops".into()] {
        answered("openai/m", 200, says(&text), 1, "malformed_call");
    }
}

#[test]
fn prose_that_names_a_tool_is_no_call() {
    for text in [
        "I could use delete_order(order_id) for that, or the `search` tool.",
        r#"Your record: {"name": "Kim", "arguments": 2}"#,
        r#"The tool is {"name": "delete_order", "description": "Cancel an order.", "parameters": {}}"#,
        "I never write <tool_call> tags.",
        r#"<think>{"name": "delete_order", "arguments": {}}</think>Shall I?"#,
        "search (by name or by number)",
    ] {
        answered("openai/m", 200, says(text), 0, "");
    }
}

#[test]
fn finish_reasons_are_never_taken_for_clean() {
    let ended = |reason: &str| chat(json!({"message": {"content": "It is"}, "finish_reason": reason}));
    for (reason, code, kinds) in [
        ("stop", 0, ""),
        ("tool_calls", 0, ""),
        ("max_tokens", 1, "truncated"),
        ("something_new", 1, "truncated"),
        ("content_filter: RECITATION", 1, "refused"),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", 1, "malformed_call"),
        ("abort", 3, ""),
    ] {
        answered("openai/m", 200, ended(reason), code, kinds);
    }
    answered("openai/m", 200, chat(json!({"message": {}, "finish_reason": "tool_calls"})), 1, "malformed_call");
    answered(
        "openai/m",
        200,
        chat(json!({"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"})),
        1,
        "malformed_call",
    );
    answered("anthropic/m", 200, json!({"content": [], "stop_reason": "tool_use"}), 1, "malformed_call");
    answered(
        "anthropic/m",
        200,
        json!({"content": [{"type": "text", "text": "It"}], "stop_reason": "new"}),
        1,
        "truncated",
    );
}

#[test]
fn a_call_that_the_server_could_not_parse_is_the_models_and_is_not_retried() {
    let ollama = json!({"error": {"message": "error parsing tool call: raw='{\"order_id\":', err=unexpected end of JSON input"}});
    answered("openai/m", 500, ollama, 1, "malformed_call");
    let attempt = r#"<function=delete_order{"order_id": "A-17"}</function>"#;
    let groq = json!({"error": {"code": "tool_use_failed", "message": "Please adjust your prompt.", "failed_generation": attempt}});
    answered("openai/m", 400, groq, 1, "malformed_call unexpected_call");
    answered("openai/m", 400, json!({"error": {"message": "Failed to parse tools: bad schema"}}), 3, "");
}

#[test]
fn a_turn_ends_with_words() {
    let scripts: [(&[&str], &str); 5] = [
        (&[GET, "Open."], ""),
        (&[""], "empty_reply"),
        (&[GET, " \n"], "empty_reply"),
        (&["</s>"], "empty_reply"),
        (&["<think>Hm.</think>"], "empty_reply"),
    ];
    judge("", &turn(ANYTHING), &scripts);
    judge("tolerate: [empty_reply]", &turn(ANYTHING), &[(&[""], "empty_reply")]);
}

#[test]
fn a_placeholder_key_leaves_the_words_alone_and_a_real_one_reaches_no_file() {
    for (key, stays) in [("anything", true), ("not-needed", true), ("sk-live-abcdef", false), ("xK9mPq2wLs", false)] {
        let project = Project::new("");
        let server = scripted(&[&format!("Is there {key} else?")]);
        project.write("s.yaml", turn("{says: there}"));
        Output::of(project.command(&Project::run_line(&server, "")).env("OPENAI_API_KEY", key)).exits(0);
        assert_eq!(project.read("recordings/default/s.json").contains(key), stays, "{key}");
        assert_eq!(
            project.files(".").values().any(|file| String::from_utf8_lossy(file).contains(&format!("there {key}"))),
            stays
        );
    }
}

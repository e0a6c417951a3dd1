//! What holds for every format.

use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::base::tools::ToolResult;
use crate::evaluate::transcript::Prompt;

/// JSON made of the words that the readers look for, in any arrangement.
fn body() -> impl Strategy<Value = Value> {
    const KEYS: [&str; 18] = [
        "content",
        "choices",
        "message",
        "output",
        "tool_calls",
        "function",
        "type",
        "name",
        "arguments",
        "input",
        "id",
        "text",
        "usage",
        "input_tokens",
        "status",
        "stop_reason",
        "reasoning",
        "extra_content",
    ];
    const WORDS: [&str; 10] =
        ["tool_use", "function_call", "text", "message", "reasoning", "completed", "incomplete", "{}", "{\"a\":", ""];
    let leaf = prop_oneof![
        Just(Value::Null),
        Just(json!(u64::MAX)),
        Just(json!(-1.5)),
        prop::sample::select(&WORDS[..]).prop_map(Value::from)
    ];
    let object = |inner: BoxedStrategy<Value>| {
        prop::collection::vec((prop::sample::select(&KEYS[..]), inner), 0..9).prop_map(Value::from_iter)
    };
    let part = leaf.prop_recursive(3, 40, 4, move |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
    });
    let parts = prop::collection::vec((part, prop::sample::select(&WORDS[..5])), 0..4).prop_map(|parts| {
        let typed = |(mut part, kind): (Value, &str)| {
            part.as_object_mut().map(|fields| fields.insert("type".into(), kind.into()));
            part
        };
        parts.into_iter().map(typed).collect::<Value>()
    });
    parts.prop_map(|parts| json!({"content": parts, "output": parts, "usage": parts[0], "choices": [{"message": {"content": parts, "tool_calls": parts}}]}))
}

proptest! {
        #![proptest_config(crate::base::support::seeded())]

        #[test]
        fn whatever_is_read_can_be_sent_back_with_a_result_for_each_call(body in body()) {
        for format in FORMATS {
            let Some(reply) = format.read_reply(&body) else { continue };
            let calls = reply.calls.len();
            let history = [Message::User("Hi".into()), Message::Agent(Arc::new(reply)), Message::Results(vec![ToolResult::default(); calls])];
            let body = json!({format.conversation_key(): format.write_conversation(&Prompt::default(), &history)});
            let (results, _) = Request::parse(format, Target::default(), body.to_string().as_bytes()).unwrap().results_and_news();
            prop_assert_eq!(results.len(), calls);
        }
    }
}

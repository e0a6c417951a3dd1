//! A scripted model that speaks all five APIs.
//!
//! A reply is written as text (`Done.`), as a call (`get_order {"order_id":"A-17"}`), or as several
//! of these joined by ` && `. `!cut ` in front ends it at the token limit, and `!refuse ` refuses.

use serde_json::{Value, json};

use super::{Request, Response, Server, clouds};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Api {
    Anthropic,
    Chat,
    Responses,
    Gemini,
    Converse,
}

impl Api {
    pub const MODELS: [(&str, Api); 5] = [
        ("anthropic/m", Api::Anthropic),
        ("openai/m", Api::Chat),
        ("openai-responses/m", Api::Responses),
        ("gemini/m", Api::Gemini),
        ("bedrock/m", Api::Converse),
    ];

    pub fn of(request: &Request) -> Self {
        match request.path.split('?').next().unwrap().rsplit(['/', ':']).next() {
            Some("messages" | "invoke" | "rawPredict" | "streamRawPredict") => Self::Anthropic,
            Some("generateContent" | "streamGenerateContent") => Self::Gemini,
            Some("converse" | "converse-stream") => Self::Converse,
            Some("responses") => Self::Responses,
            _ => Self::Chat,
        }
    }
}

/// The conversation in a request, whatever its API.
#[derive(Default)]
pub struct Chat {
    pub customer: Vec<String>,
    /// How often the model has replied, in all and since the customer last spoke.
    pub replies: usize,
    pub replies_in_turn: usize,
    /// Tool results since the customer last spoke.
    pub results: Vec<String>,
    pub body: Value,
}

impl Chat {
    pub fn of(request: &Request) -> Self {
        let mut chat = Self::default();
        let mut agent_spoke_last = false;
        let text = |value: &Value| match value {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let messages = match Api::of(request) {
            Api::Gemini | Api::Converse => &Value::from(clouds::as_chat(&request.body)),
            _ => request.body.get("messages").unwrap_or(&request.body["input"]),
        };
        for message in messages.as_array().into_iter().flatten() {
            let is_agent =
                message["role"] == "assistant" || message["type"] == "function_call" || message["type"] == "reasoning";
            match (message["role"].as_str(), &message["content"]) {
                _ if is_agent && agent_spoke_last => {}
                _ if is_agent => (chat.replies, chat.replies_in_turn) = (chat.replies + 1, chat.replies_in_turn + 1),
                (Some("user"), Value::Array(blocks)) if blocks[0]["type"] == "tool_result" => {
                    chat.results.extend(blocks.iter().map(|block| text(&block["content"])))
                }
                (Some("user"), said) => {
                    chat.customer.push(text(said));
                    chat.replies_in_turn = 0;
                    chat.results = Vec::new();
                }
                (Some("tool"), result) => chat.results.push(text(result)),
                (None, _) => chat.results.push(text(&message["output"])),
                _ => {}
            }
            agent_spoke_last = is_agent;
        }
        Self { body: request.body.clone(), ..chat }
    }

    pub fn said(&self) -> &str {
        self.customer.last().map_or("", String::as_str)
    }

    /// The last word of the customer's message, without punctuation around it.
    pub fn last_word(&self) -> &str {
        self.said().rsplit(' ').next().unwrap_or_default().trim_matches(['?', '.'])
    }
}

/// The reply in the request's own API. Call ids are new every time, as a real server's are.
pub fn reply(request: &Request, written: &str) -> Response {
    let (stop, written) = ["!cut ", "!refuse "]
        .iter()
        .zip(1..)
        .find_map(|(mark, stop)| Some((stop, written.strip_prefix(mark)?)))
        .unwrap_or((0, written));
    let as_call = |part: &str| {
        part.split_once(" {")
            .filter(|(name, _)| !name.contains(' '))
            .map(|(name, rest)| (name.to_owned(), format!("{{{rest}")))
    };
    let text: String = written.split(" && ").filter(|part| as_call(part).is_none()).collect();
    let calls = written
        .split(" && ")
        .filter_map(as_call)
        .enumerate()
        .map(|(index, (name, arguments))| (format!("call_{}_{index}", request.serial), name, arguments));
    let body = match Api::of(request) {
        Api::Gemini => clouds::gemini(&text, calls.collect(), stop),
        Api::Converse => clouds::converse(&text, calls.collect(), stop),
        Api::Chat => {
            let calls: Vec<Value> = calls.map(|(id, name, arguments)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})).collect();
            let reason = [if calls.is_empty() { "stop" } else { "tool_calls" }, "length", "content_filter"][stop];
            let message = json!({"role": "assistant", "content": text, "tool_calls": Some(calls).filter(|calls| !calls.is_empty())});
            let usage = json!({"prompt_tokens": 50, "completion_tokens": 10, "total_tokens": 60});
            json!({"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [{"index": 0, "message": message, "finish_reason": reason}], "usage": usage})
        }
        Api::Anthropic => {
            let input = |arguments: String| serde_json::from_str(&arguments).unwrap_or(Value::String(arguments));
            let calls = calls.map(
                |(id, name, arguments)| json!({"type": "tool_use", "id": id, "name": name, "input": input(arguments)}),
            );
            let content: Vec<Value> =
                (!text.is_empty()).then(|| json!({"type": "text", "text": text})).into_iter().chain(calls).collect();
            let reason = ["end_turn", "max_tokens", "refusal"][stop];
            let reason =
                if stop == 0 && content.iter().any(|block| block["type"] == "tool_use") { "tool_use" } else { reason };
            json!({"id": "msg", "type": "message", "role": "assistant", "model": "m", "content": content, "stop_reason": reason, "stop_sequence": null, "usage": {"input_tokens": 50, "output_tokens": 10}})
        }
        Api::Responses => {
            let calls = calls.map(|(id, name, arguments)| json!({"type": "function_call", "id": format!("fc_{id}"), "status": "completed", "call_id": id, "name": name, "arguments": arguments}));
            let message = (!text.is_empty()).then(
                || json!({"type": "message", "id": format!("msg_{}", request.serial), "status": "completed", "role": "assistant", "content": [{"type": "output_text", "text": text, "annotations": []}]}),
            );
            let (status, reason) =
                [("completed", ""), ("incomplete", "max_output_tokens"), ("incomplete", "content_filter")][stop];
            let usage = json!({"input_tokens": 50, "output_tokens": 10, "total_tokens": 60, "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}});
            json!({
                "id": format!("resp_{}", request.serial), "object": "response", "created_at": 0, "model": "m", "status": status,
                "incomplete_details": (stop > 0).then(|| json!({"reason": reason})), "tools": [], "tool_choice": "auto", "parallel_tool_calls": true,
                "output": message.into_iter().chain(calls).collect::<Vec<_>>(), "usage": usage,
            })
        }
    };
    if request.path.ends_with("converse-stream") {
        Response::stream("application/vnd.amazon.eventstream", clouds::frames(&clouds::converse_events(&body)))
    } else if request.is_streamed() {
        Response::stream("text/event-stream", super::stream::events(Api::of(request), &body))
    } else {
        Response::json(200, body)
    }
}

pub fn model<T: AsRef<str>>(policy: impl Fn(&Chat) -> T + Send + Sync + 'static) -> Server {
    Server::start(move |request| reply(request, policy(&Chat::of(request)).as_ref()))
}

/// Gives these replies in order, and "Done." after them.
pub fn scripted(replies: &[&str]) -> Server {
    let replies: Vec<String> = replies.iter().map(|&reply| reply.to_owned()).collect();
    model(move |chat| replies.get(chat.replies).map_or("Done.".to_owned(), Clone::clone))
}

//! Messages and their parts, as OpenAI, Anthropic, Gemini, Bedrock, LangChain, pydantic-ai, Vercel, OpenTelemetry and
//! ShareGPT write them. A part is read, known to be harmless, or an error.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::error::RecordError;
use super::item::{Item, decoded, first, first_text};
use super::{hosted, printed};
use crate::base::support::json::{as_text, brief, items, kind_of, text};
use crate::base::support::text::pattern;
use crate::base::tools::read_arguments;

/// Thoughts, media, markers, and what a provider's own tools did. By a part's type, or by its only key.
static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(redacted_?)?(thinking|reasoning|thought)|^(input_|output_|inline_?)?(image|audio|video|file|document|data|blob|uri|binary|media)",
        r"|^(source|step_|cache_?point|citation|guard_?content|search_result|container_upload|compaction|summary_text|builtin_tool|server_tool)",
        r"|^(web_search|web_fetch|file_search|code_interpreter|image_generation|tool_search|mcp_list_tools|executable_?code)|code_?execution",
        r"|_tool_result$|^(tool_removal|tool_reference|signature)$",
    ))
});
static TAGGED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)<(tool_call|tool_response)>(.*?)</tool_(?:call|response)>"));
/// OpenAI's built-in tools that run on the caller's side.
const LOCAL_CALLS: [&str; 4] = ["computer_call", "local_shell_call", "shell_call", "apply_patch_call"];
const CALL_IDS: [&str; 7] = ["call_id", "callId", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id"];
const NAMES: [&str; 4] = ["toolName", "tool_name", "name", "tool"];

#[derive(Clone, Copy, PartialEq)]
pub enum Speaker {
    System,
    Customer,
    Agent,
    Tool,
}

fn speaker_named(name: &str) -> Option<Speaker> {
    Some(match name.trim().to_lowercase().replace('-', "_").trim_end_matches("chunk").trim_end_matches("message") {
        "system" | "developer" => Speaker::System,
        "user" | "human" | "customer" | "environment" | "request" => Speaker::Customer,
        "assistant" | "agent" | "ai" | "model" | "gpt" | "bot" | "response" | "function_call" | "tool_call" => {
            Speaker::Agent
        }
        "tool" | "function" | "observation" | "tool_response" | "tool_result" | "function_response" | "ipython" => {
            Speaker::Tool
        }
        _ => return None,
    })
}

fn kind_of_part(part: &Value) -> String {
    text(first(part, &["type", "part_kind"])).replace('-', "_")
}

fn is_item(value: &Value) -> bool {
    let kind = kind_of_part(value);
    ["_call", "_call_output", "_call_result", "_request", "_response", "_search_output"]
        .iter()
        .any(|end| kind.ends_with(end))
        || ["reasoning", "thinking", "compaction", "item_reference", "mcp_list_tools", "additional_tools"]
            .contains(&kind.as_str())
}

/// What pydantic-ai tells the model in the customer's place, when an answer does not validate.
fn is_retry(part: &Value) -> bool {
    matches!(text(first(part, &["part_kind", "type"])), "retry-prompt" | "retry-feedback")
}

/// Whether the value is a single message or item rather than a conversation.
pub fn is_message(value: &Value) -> bool {
    let is_typed = speaker_named(text(&value["type"])).is_some() && !first(value, &["content", "data"]).is_null();
    let has_speaker =
        value["role"].is_string() || value["from"].is_string() || value["lc"].is_number() || value["parts"].is_array();
    let is_event = value["author"].is_string() && !first(value, &["invocation_id", "invocationId"]).is_null();
    (has_speaker || is_typed || is_event || is_item(value) || value["type"] == "message") && value["messages"].is_null()
}

/// The text of a result, whatever it is wrapped in.
pub fn result_text(content: &Value) -> String {
    let part = |part: &Value| {
        let is_wrapper = part.as_object().is_some_and(|fields| fields.len() == 1 || fields.contains_key("type"));
        let inner = first(part, if part["type"].is_string() { &["text", "value"] } else { &["text", "json"] });
        if !is_wrapper || inner.is_null() {
            return None;
        }
        Some(if inner.is_array() && part["type"] == "content" { result_text(inner) } else { as_text(inner) })
    };
    match content {
        Value::Null => String::new(),
        Value::Array(parts) if parts.iter().any(|one| part(one).is_some()) => {
            parts.iter().filter_map(part).collect::<Vec<_>>().join("\n")
        }
        Value::Object(_)
            if ["text", "json", "error-text", "error-json", "content"].contains(&text(&content["type"])) =>
        {
            part(content).unwrap_or_else(|| as_text(content))
        }
        other => as_text(other),
    }
}

#[derive(Default)]
pub struct Items(pub Vec<Item>);

impl Items {
    /// `usual` is the speaker to assume if the message names none.
    pub fn message(&mut self, message: &Value, usual: Option<Speaker>) -> Result<(), RecordError> {
        match message {
            // LangChain's `("user", "Hello")`.
            Value::Array(pair) if pair.len() == 2 && speaker_named(text(&pair[0])).is_some() => {
                return self.message(&serde_json::json!({"role": pair[0], "content": pair[1]}), usual);
            }
            Value::Array(batch) => return batch.iter().try_for_each(|one| self.message(one, usual)),
            Value::String(_) if usual.is_some() => {
                return self.message(&serde_json::json!({"content": message}), usual);
            }
            _ => {}
        }
        // LangChain's serialized forms name the speaker by the message's class, or by its type.
        let by_class = if message["lc"].is_number() {
            items(&message["id"]).last().map(text).and_then(speaker_named)
        } else {
            None
        };
        let by_type = if message["data"].is_object() { speaker_named(text(&message["type"])) } else { None };
        if let Some(speaker) = by_class.or(by_type) {
            return self.message(first(message, &["kwargs", "data"]), Some(speaker));
        }
        // An event of an ADK session, or an envelope round one message.
        if message["role"].is_null() && (message["author"].is_string() || message["message"].is_object()) {
            let inner = first(message, &["message", "content"]);
            let is_whole = !inner.is_null() && message["partial"] != true;
            let author = if message["author"] == "user" { Speaker::Customer } else { Speaker::Agent };
            if author == Speaker::Agent {
                self.0.extend(message["author"].as_str().map(|name| Item::Author(name.to_owned())));
            }
            return if is_whole { self.message(inner, Some(author)) } else { Ok(()) };
        }
        // In tau2 the simulated customer has tools of its own.
        if message["requestor"] == "user" {
            return Ok(());
        }
        let role = text(first(message, &["role", "from"]));
        if role.is_empty() && message["type"] == "compaction" {
            self.0.push(Item::Unseen);
            return Ok(());
        }
        if (role.is_empty() && is_item(message)) || message["type"] == "additional_tools" {
            return self.part(message, Speaker::Agent, &mut Vec::new());
        }
        if ["reasoning", "thinking"].contains(&role)
            || (message["channel"] == "analysis" && message["tool_calls"].is_null() && message["recipient"].is_null())
        {
            return Ok(());
        }
        let content = first(message, &["parts", "contents", "content", "value", "text"]);
        // Langfuse's handler for LangChain gives a result its tool's name as the role.
        if speaker_named(role).is_none()
            && self.0.iter().any(|item| matches!(item, Item::Call { tool, .. } if tool == role))
        {
            self.result(
                &serde_json::json!({"name": role, "id": first(message, &CALL_IDS[..6]), "status": message["status"]}),
                content,
            );
            return Ok(());
        }
        let speaker = match role {
            "" => speaker_named(text(first(message, &["type", "kind"])))
                .or(usual)
                .ok_or_else(|| RecordError::NoRole(brief(message)))?,
            _ => speaker_named(role).ok_or_else(|| RecordError::UnknownRole(role.to_lowercase()))?,
        };
        if message["instructions"].is_string() {
            self.0.push(Item::System(text(&message["instructions"]).to_owned()));
        }
        if speaker == Speaker::Agent && !role.ends_with("call") {
            self.0.extend(message["name"].as_str().map(|name| Item::Author(name.to_owned())));
        }
        match speaker {
            Speaker::Agent if role.ends_with("call") && message["tool_calls"].is_null() => {
                self.calls_in(&decoded(if first(message, &NAMES).is_string() && content.is_null() {
                    message
                } else {
                    content
                }))
            }
            Speaker::Tool => self.tool_message(message, content),
            _ => self.spoken(message, content, speaker),
        }
    }

    fn spoken(&mut self, message: &Value, content: &Value, speaker: Speaker) -> Result<(), RecordError> {
        let start = self.0.len();
        let mut words = Vec::new();
        // Some exporters write a list of parts as its JSON.
        let unpacked = decoded(content);
        let is_packed = content.is_string()
            && items(&unpacked).first().is_some_and(|part| {
                part["type"].is_string()
                    || part["toolUse"].is_object()
                    || part["toolResult"].is_object()
                    || part["text"].is_string()
            });
        if speaker == Speaker::Agent {
            self.0.push(Item::Reply(String::new()));
        }
        match if is_packed { &*unpacked } else { content } {
            Value::Null => {}
            Value::Array(parts) => parts.iter().try_for_each(|part| self.part(part, speaker, &mut words))?,
            Value::Object(_) if !kind_of_part(content).is_empty() => self.part(content, speaker, &mut words)?,
            other => self.part(&as_text(other).into(), speaker, &mut words)?,
        }
        if speaker == Speaker::Agent {
            let said = first(message, &["refusal"]).as_str().or(message["audio"]["transcript"].as_str());
            self.0.extend(said.map(|said| Item::Words(said.to_owned())));
            return self.listed_calls(message, start);
        }
        let is_bare =
            self.0.len() == start && items(&message["tool_calls"]).is_empty() && !items(content).iter().any(is_retry);
        match speaker {
            Speaker::System => self.0.push(Item::System(words.join("\n"))),
            _ if !words.is_empty() || is_bare => self.0.push(Item::Customer(words.join("\n"))),
            _ => {}
        }
        Ok(())
    }

    /// LangChain has a call in its content, in `tool_calls` and again in `additional_kwargs`.
    fn listed_calls(&mut self, message: &Value, start: usize) -> Result<(), RecordError> {
        for holder in [message, &message["additional_kwargs"]] {
            for key in
                ["tool_calls", "toolCalls", "invalid_tool_calls", "toolInvocations", "function_call", "functionCall"]
            {
                let listed = decoded(&holder[key]);
                let before = self.0.len();
                match &*listed {
                    Value::Null => {}
                    Value::Object(_) if key.starts_with("function") && text(&listed["name"]).is_empty() => {}
                    Value::Object(_) if key.starts_with("function") => self.call(&listed)?,
                    Value::Array(calls) if key == "toolInvocations" => {
                        calls.iter().try_for_each(|call| self.ui_call(call))?
                    }
                    Value::Array(calls) => calls.iter().try_for_each(|call| self.call(call))?,
                    other => return Err(RecordError::CallsNotAList(kind_of(other))),
                }
                let added = self.0.split_off(before);
                let is_known = |new: &Item, earlier: &[Item]| {
                    earlier.iter().any(|old| match (old, new) {
                        (
                            Item::Call { id, tool, arguments },
                            Item::Call { id: other, tool: name, arguments: given },
                        ) => {
                            tool == name
                                && if id.is_empty() || other.is_empty() { arguments == given } else { id == other }
                        }
                        (Item::Result { id, .. }, Item::Result { id: other, .. }) => id == other,
                        _ => false,
                    })
                };
                let new: Vec<Item> = added.into_iter().filter(|new| !is_known(new, &self.0[start..])).collect();
                self.0.extend(new);
            }
        }
        Ok(())
    }

    fn tool_message(&mut self, message: &Value, content: &Value) -> Result<(), RecordError> {
        if let Some(several) = message["tool_messages"].as_array() {
            return several.iter().try_for_each(|one| self.message(one, None));
        }
        // Most results are plain data, and not worth parsing here.
        let is_plain = content
            .as_str()
            .is_some_and(|text| !["function", "input_schema", "tool", "Tool"].iter().any(|sign| text.contains(sign)));
        let unpacked = if is_plain { std::borrow::Cow::Borrowed(content) } else { decoded(content) };
        // Langfuse lists the tools that were offered as messages.
        let is_definition = (unpacked["type"] == "function" && unpacked["function"].is_object())
            || unpacked["input_schema"].is_object();
        if is_definition && first(message, &CALL_IDS[..6]).is_null() {
            self.0.push(Item::Definition(unpacked.into_owned()));
            return Ok(());
        }
        let is_result = |part: &Value| {
            ["tool_result", "tool_call_response", "tool_approval_response"].contains(&kind_of_part(part).as_str())
                || !first(part, &["functionResponse", "function_response", "toolResult"]).is_null()
        };
        if items(&unpacked).iter().any(is_result) {
            return items(&unpacked).iter().try_for_each(|part| self.part(part, Speaker::Tool, &mut Vec::new()));
        }
        self.result(message, content);
        Ok(())
    }

    /// The customer's text goes to `words`, since its message comes after any results in it.
    fn part(&mut self, part: &Value, speaker: Speaker, words: &mut Vec<String>) -> Result<(), RecordError> {
        let part = part.get("message_content").unwrap_or(part);
        let call = first(part, &["functionCall", "function_call", "toolUse"]);
        let result = first(part, &["functionResponse", "function_response", "toolResult"]);
        if call.is_object() {
            return self.call(call);
        }
        if result.is_object() {
            self.result(result, first(result, &["response", "content"]));
            return Ok(());
        }
        if let Some(call) = hosted::mcp_call(part) {
            return self.call(&call);
        }
        let kind = kind_of_part(part);
        let said = first(part, &["text", "transcript", "refusal", "content", "value"]);
        match kind.as_str() {
            _ if part.is_string() => self.text(text(part), speaker, words)?,
            _ if part["thought"] == true => {}
            "system_prompt" => self.0.push(Item::System(result_text(said))),
            "user_prompt" if said.is_array() => {
                items(said).iter().filter(|one| one.is_string()).try_for_each(|one| self.part(one, speaker, words))?
            }
            "text" | "input_text" | "output_text" | "refusal" | "user_prompt" => {
                self.text(said.as_str().unwrap_or(text(&said["value"])), speaker, words)?
            }
            "" if part["text"].is_string() => self.text(text(said), speaker, words)?,
            "input_audio" | "output_audio" | "audio" => match said.as_str() {
                Some(transcript) => self.text(transcript, speaker, words)?,
                None => self.0.push(Item::Unseen),
            },
            "item_reference" => self.0.push(Item::Unseen),
            "non_standard" => self.part(said, speaker, words)?,
            "tool_addition" => self.definitions(part["tool"].get("definition").into_iter()),
            "tool_search_output" | "additional_tools" => self.definitions(items(&part["tools"]).iter()),
            "builtin_tool_return" | "server_tool_result" | "server_tool_call_response" => self.hosted_result(part),
            "tool_call" if part["value"].is_string() => self.calls_in(&decoded(&part["value"]))?,
            "mcp_approval_request" => {
                self.call(part)?;
                let id = first_text(part, &["id"]);
                self.0.push(Item::ApprovalRequest { request: id.clone(), call: id });
            }
            "tool_approval_request" => self.0.push(Item::ApprovalRequest {
                request: first_text(part, &["approvalId"]),
                call: first_text(part, &["toolCallId"]),
            }),
            "mcp_approval_response" | "tool_approval_response" => {
                let id = first_text(part, &["approval_request_id", "approvalId"]);
                self.0.push(Item::Approval { id, is_granted: first(part, &["approve", "approved"]) == true });
            }
            "mcp_call" => {
                let id = first_text(part, &["approval_request_id", "id"]);
                if !self.0.iter().any(|item| matches!(item, Item::Call { id: known, .. } if *known == id)) {
                    self.call(&serde_json::json!({"id": id, "name": part["name"], "arguments": part["arguments"]}))?;
                }
                let content = result_text(first(part, &["error", "output"]));
                self.0.push(Item::Result { id, tool: String::new(), content, is_error: !part["error"].is_null() });
            }
            "tool_use" | "mcp_tool_use" | "tool_call" | "function_call" | "custom_tool_call" | "function"
            | "invalid_tool_call" => self.call(part)?,
            "tool_result"
            | "mcp_tool_result"
            | "tool_return"
            | "tool_error"
            | "tool_call_response"
            | "function_call_output"
            | "function_call_result"
            | "custom_tool_call_output" => {
                self.result(part, first(part, &["content", "output", "result", "response", "error"]))
            }
            _ if is_retry(part) && part["tool_name"].is_null() => {}
            _ if is_retry(part) => self.result(part, &part["content"]),
            "tool_invocation" => self.ui_call(&part["toolInvocation"])?,
            _ if kind == "dynamic_tool" || (kind.starts_with("tool_") && part["toolCallId"].is_string()) => {
                self.ui_call(part)?
            }
            _ if LOCAL_CALLS.contains(&kind.as_str()) => {
                let tool = kind.trim_end_matches("_call").to_owned();
                self.0.push(Item::Call {
                    id: first_text(part, &CALL_IDS),
                    tool,
                    arguments: read_arguments(first(part, &["action", "operation"])),
                });
            }
            _ if LOCAL_CALLS.iter().any(|call| kind.strip_suffix("_output") == Some(call)) => {
                self.result(part, &part["output"])
            }
            "" if part.as_object().is_some_and(|fields| {
                fields.iter().all(|(key, value)| value.is_null() || HARMLESS.is_match(&key.to_lowercase()))
            }) => {}
            _ if HARMLESS.is_match(&kind) => {}
            _ => return Err(RecordError::UnknownPart(brief(part))),
        }
        Ok(())
    }

    /// Tools that are added in the course of a conversation. A namespace holds further ones.
    fn definitions<'a>(&mut self, added: impl Iterator<Item = &'a Value>) {
        let tools = added.flat_map(|tool| tool["tools"].as_array().map_or(std::slice::from_ref(tool), Vec::as_slice));
        self.0.extend(tools.cloned().map(Item::Definition));
    }

    /// That of a provider's own tool belongs to no call.
    fn hosted_result(&mut self, part: &Value) {
        let id = first_text(part, &CALL_IDS);
        if self.0.iter().any(|item| matches!(item, Item::Call { id: known, .. } if *known == id)) {
            let (content, is_error) = hosted::result(part);
            self.0.push(Item::Result { id, tool: String::new(), content: result_text(content), is_error });
        }
    }

    /// Hermes and similar models write calls and results between tags in their text.
    fn text(&mut self, said: &str, speaker: Speaker, words: &mut Vec<String>) -> Result<(), RecordError> {
        if speaker == Speaker::System {
            words.push(said.to_owned());
            return Ok(());
        }
        if speaker == Speaker::Agent
            && let Some(calls) = printed::calls(said)
        {
            return calls.iter().try_for_each(|call| self.call(call));
        }
        let mut rest = said.to_owned();
        let mut tagged = Vec::new();
        let after_thinking = said.rsplit("</think>").next().unwrap_or(said);
        for found in TAGGED.captures_iter(after_thinking) {
            let body = decoded(&found[2].trim().into()).into_owned();
            if (&found[1] == "tool_call" && speaker == Speaker::Agent && body["name"].is_string())
                || (&found[1] == "tool_response" && speaker != Speaker::Agent)
            {
                rest = rest.replacen(&found[0], "", 1);
                tagged.push(body);
            }
        }
        match speaker {
            Speaker::Agent => self.0.push(Item::Words(rest)),
            _ if tagged.is_empty() || !rest.trim().is_empty() => words.push(rest),
            _ => {}
        }
        for body in &tagged {
            if speaker == Speaker::Agent { self.call(body)? } else { self.result(&Value::Null, body) }
        }
        Ok(())
    }

    fn calls_in(&mut self, written: &Value) -> Result<(), RecordError> {
        written
            .as_array()
            .map_or(std::slice::from_ref(written), Vec::as_slice)
            .iter()
            .try_for_each(|call| self.call(call))
    }

    fn call(&mut self, written: &Value) -> Result<(), RecordError> {
        let outer = written.get("tool_call").unwrap_or(written);
        let function = Some(first(outer, &["function", "custom"])).filter(|inner| inner.is_object()).unwrap_or(outer);
        let Value::String(tool) = first(function, &NAMES).clone() else { return Err(RecordError::NamelessCall) };
        let id = first_text(outer, &CALL_IDS);
        let given = first(function, &["arguments", "input", "args", "parameters"]);
        if tool == "adk_request_confirmation" {
            let call = first_text(first(given, &["originalFunctionCall", "original_function_call"]), &["id"]);
            self.0.push(Item::ApprovalRequest { request: id, call });
        } else {
            self.0.push(Item::Call { id, tool, arguments: read_arguments(given) });
        }
        Ok(())
    }

    /// Vercel's UI messages keep a call, its approval and its result in one part.
    fn ui_call(&mut self, part: &Value) -> Result<(), RecordError> {
        let tool = part["toolName"]
            .as_str()
            .or(text(&part["type"]).strip_prefix("tool-"))
            .ok_or(RecordError::NamelessCall)?
            .to_owned();
        let id = first_text(part, &["toolCallId"]);
        let state = text(&part["state"]);
        self.0.push(Item::Call {
            id: id.clone(),
            tool: tool.clone(),
            arguments: read_arguments(first(part, &["input", "args", "rawInput"])),
        });
        match (part["approval"]["approved"].as_bool(), state) {
            (Some(is_granted), _) => self.0.push(Item::Approval { id: id.clone(), is_granted }),
            (None, "output-denied") => self.0.push(Item::Approval { id: id.clone(), is_granted: false }),
            (None, "approval-requested") => {
                self.0.push(Item::ApprovalRequest { request: id.clone(), call: id.clone() })
            }
            _ => {}
        }
        if ["output-available", "output-error", "result"].contains(&state) {
            let content = result_text(first(part, &["errorText", "output", "result"]));
            self.0.push(Item::Result { id, tool, content, is_error: state == "output-error" });
        }
        Ok(())
    }

    fn result(&mut self, holder: &Value, content: &Value) {
        let id = first_text(holder, &CALL_IDS);
        let tool = first_text(holder, &NAMES);
        if tool == "adk_request_confirmation" {
            let is_granted = content["confirmed"] == true || decoded(&content["response"])["confirmed"] == true;
            return self.0.push(Item::Approval { id, is_granted });
        }
        if content["type"] == "execution-denied" || holder["outcome"] == "denied" {
            return self.0.push(Item::Approval { id, is_granted: false });
        }
        let is_error = ["is_error", "isError", "error"].iter().any(|flag| holder[flag] == true)
            || ["error", "failed"].contains(&text(first(holder, &["status", "outcome"])))
            || is_retry(holder)
            || kind_of_part(holder) == "tool_error"
            || text(&content["type"]).starts_with("error-");
        self.0.push(Item::Result { id, tool, content: result_text(content), is_error });
    }
}

//! One logged conversation, in any of the known shapes, as turns.

use serde_json::Value;

use super::error::RecordError;
use crate::support::json::{as_text, items, kind_of, text};
use crate::transcript::{Call, Step, Turn, outcome_of, read_arguments};

#[derive(Default)]
pub struct Conversation {
    pub system: String,
    pub turns: Vec<Turn>,
    /// For each call without a result yet: its id and its turn, step and position.
    unanswered: Vec<(String, [usize; 3])>,
    /// The last item was the agent's own, so a bare call joins its reply.
    reply_is_open: bool,
    /// Results that answer no call.
    orphans: usize,
    /// It goes on from a conversation that the provider holds and the log does not.
    pub continues: bool,
}

/// Whether the value is a single message or item rather than a conversation.
pub fn is_message(value: &Value) -> bool {
    let is_item = matches!(text(&value["type"]), "function_call" | "function_call_output" | "reasoning" | "message");
    (value["role"].is_string() || is_item) && value["messages"].is_null()
}

/// A list of messages, or an object that holds one, perhaps as a request with its response.
pub fn read(record: &Value) -> Result<Conversation, RecordError> {
    let request =
        ["request", "body"].iter().map(|key| &record[key]).find(|request| request.is_object()).unwrap_or(record);
    let listed = ["messages", "traj", "input", "conversation", "items"]
        .iter()
        .map(|key| &request[key])
        .chain([record])
        .find(|list| list.is_array());
    let mut conversation = Conversation {
        system: words(request.get("system").unwrap_or(&request["instructions"])),
        ..Conversation::default()
    };
    match (listed, &request["input"]) {
        (Some(messages), _) => items(messages).iter().try_for_each(|message| conversation.take(message))?,
        (None, Value::String(said)) => conversation.customer(said.clone()),
        (None, _) => return Err(RecordError::NoConversation),
    }
    let response = record.get("response").map_or(record, |response| response.get("body").unwrap_or(response));
    conversation.reply_is_open = false;
    let holders = [response, &response["output"]];
    let single = holders
        .iter()
        .flat_map(|holder| [&holder["choices"][0]["message"], &holder["message"], holder])
        .filter(|reply| reply["role"] == "assistant");
    let listed = items(&response["output"]).iter().chain(items(&record["response"]));
    single.chain(listed).try_for_each(|reply| conversation.take(reply))?;

    // Either may mean calls in a shape that is not known here, and those must not pass unseen.
    conversation.continues = request["previous_response_id"].is_string();
    match (
        conversation.turns.iter().all(|turn| turn.steps.is_empty()),
        conversation.orphans > 0 && !conversation.continues,
    ) {
        (true, _) => Err(RecordError::NoReply),
        (_, true) => Err(RecordError::ResultWithoutCall),
        _ => Ok(conversation),
    }
}

/// The text of a string, or of a list of content parts.
fn words(content: &Value) -> String {
    let part = |part: &Value| part.as_str().or(part["text"].as_str()).or(part["refusal"].as_str()).map(str::to_owned);
    match content {
        Value::Array(parts) => parts.iter().filter_map(part).collect::<Vec<_>>().join("\n"),
        single => part(single).unwrap_or_default(),
    }
}

impl Conversation {
    fn take(&mut self, message: &Value) -> Result<(), RecordError> {
        let content = &message["content"];
        let blocks = |kind: &'static str| items(content).iter().filter(move |block| block["type"] == kind);
        match (text(&message["role"]).trim().to_lowercase().as_str(), text(&message["type"])) {
            // In tau2 the simulated customer has tools of its own.
            _ if message["requestor"] == "user" => {}
            ("system" | "developer", _) => {
                self.system = [std::mem::take(&mut self.system), words(content)].join("\n").trim().to_owned()
            }
            ("user" | "human" | "customer", _) => {
                for block in blocks("tool_result") {
                    self.result(
                        &block["tool_use_id"],
                        &block["content"],
                        block["is_error"] == true || block["status"] == "error",
                    )
                }
                for block in items(content).iter().filter_map(|block| block.get("toolResult")) {
                    self.result(&block["toolUseId"], &words(&block["content"]).into(), block["status"] == "error");
                }
                let said = words(content);
                if !said.is_empty() || (!content.is_array() && items(&message["tool_calls"]).is_empty()) {
                    self.customer(said);
                }
            }
            ("assistant" | "agent" | "ai", _) => self.agent(message)?,
            ("tool" | "function", _) if message["tool_messages"].is_array() => {
                items(&message["tool_messages"]).iter().try_for_each(|one| self.take(one))?
            }
            ("tool" | "function", _) => self.result(
                message.get("tool_call_id").unwrap_or(&message["id"]),
                content,
                message["error"] == true || message["is_error"] == true,
            ),
            ("", "function_call" | "custom_tool_call") => self.call(message, message)?,
            ("", "mcp_call") => {
                self.call(message, message)?;
                let failed = !message["error"].is_null();
                self.result(&message["id"], &message[if failed { "error" } else { "output" }], failed);
            }
            ("", "function_call_output" | "custom_tool_call_output") => {
                self.result(&message["call_id"], &message["output"], false)
            }
            // Reasoning, and what a provider's own tools did.
            ("", kind) if !kind.is_empty() && message["content"].as_str().is_none() => {}
            ("", _) => return Err(RecordError::NoRole(crate::support::json::brief(message))),
            (role, _) => return Err(RecordError::UnknownRole(role.to_owned())),
        }
        Ok(())
    }

    fn agent(&mut self, message: &Value) -> Result<(), RecordError> {
        let listed = message.get("tool_calls").unwrap_or(&message["toolCalls"]);
        if !matches!(listed, Value::Null | Value::Array(_)) {
            return Err(RecordError::CallsNotAList(kind_of(listed)));
        }
        if message["parts"].is_array() || message["toolInvocations"].is_array() {
            return Err(RecordError::UnknownShape);
        }
        self.reply(false).text = words(&message["content"]);
        for block in items(&message["content"]) {
            match (text(&block["type"]), block.get("toolUse")) {
                (_, Some(call)) => self.call(call, call)?,
                ("tool_use" | "mcp_tool_use" | "tool-call" | "tool_call", _) => self.call(block, block)?,
                ("mcp_tool_result", _) => {
                    self.result(&block["tool_use_id"], &block["content"], block["is_error"] == true)
                }
                _ => {}
            }
        }
        items(listed).iter().try_for_each(|call| self.call(call, call.get("function").unwrap_or(call)))?;
        if text(&message["function_call"]["name"]).is_empty() {
            Ok(())
        } else {
            self.call(&Value::Null, &message["function_call"])
        }
    }

    fn customer(&mut self, said: String) {
        self.turns.push(Turn { user: said, ..Turn::default() });
        self.reply_is_open = false;
    }

    /// The agent's current reply if it `continues` one, else a new one. An agent may speak first.
    fn reply(&mut self, continues: bool) -> &mut Step {
        if self.turns.is_empty() {
            self.customer(String::new());
        }
        let last = self.turns.len() - 1;
        let steps = &mut self.turns[last].steps;
        if !(std::mem::replace(&mut self.reply_is_open, true) && continues) || steps.is_empty() {
            steps.push(Step::default());
        }
        let last = steps.len() - 1;
        &mut steps[last]
    }

    fn call(&mut self, outer: &Value, function: &Value) -> Result<(), RecordError> {
        let first_of =
            |value: &'_ Value, keys: &[&str]| keys.iter().find_map(|key| value.get(key)).cloned().unwrap_or_default();
        let Value::String(tool) = first_of(function, &["name", "toolName"]) else {
            return Err(RecordError::NamelessCall);
        };
        let arguments = read_arguments(&first_of(function, &["arguments", "input", "args"]));
        let calls = &mut self.reply(true).calls;
        calls.push(Call { tool, arguments, ..Call::default() });
        let (call, turn) = (calls.len() - 1, self.turns.len() - 1);
        let id = first_of(outer, &["call_id", "id", "toolCallId", "toolUseId"]);
        self.unanswered.push((
            if id.is_null() { String::new() } else { as_text(&id) },
            [turn, self.turns[turn].steps.len() - 1, call],
        ));
        Ok(())
    }

    /// Ids repeat, so a result belongs to the nearest earlier reply with that id, and to its first call still open.
    fn result(&mut self, id: &Value, content: &Value, flagged: bool) {
        self.reply_is_open = false;
        let id = if id.is_null() { String::new() } else { as_text(id) };
        let fits = |(open, _): &(String, [usize; 3])| id.is_empty() || open.is_empty() || *open == id;
        let nearest = self.unanswered.iter().rfind(|open| fits(open)).map(|(_, place)| &place[..2]);
        let Some(position) = self.unanswered.iter().position(|open| fits(open) && Some(&open.1[..2]) == nearest) else {
            self.orphans += 1;
            return;
        };
        let (_, [turn, step, index]) = self.unanswered.remove(position);
        let call = &mut self.turns[turn].steps[step].calls[index];
        let is_parts = items(content).first().is_some_and(|part| part["type"].is_string() && part["text"].is_string());
        call.result = if is_parts || content.is_null() { words(content) } else { as_text(content) };
        call.outcome = outcome_of(&call.result, flagged);
    }
}

//! One logged conversation, in any of the known shapes, as turns.

use serde_json::Value;

use crate::support::json::{as_text, items, kind_of, text};
use crate::transcript::{Call, Outcome, Step, Turn, read_arguments};

#[derive(Default)]
pub struct Conversation {
    pub system: String,
    pub turns: Vec<Turn>,
    /// For each call without a result yet: its id and its turn, step and position.
    unanswered: Vec<(String, [usize; 3])>,
    /// The last item was the agent's own, so a bare call joins its reply.
    reply_is_open: bool,
}

/// Whether the value is a single message or item rather than a conversation.
pub fn is_message(value: &Value) -> bool {
    let is_item = matches!(text(&value["type"]), "function_call" | "function_call_output" | "reasoning" | "message");
    (value["role"].is_string() || is_item) && value["messages"].is_null()
}

/// A list of messages, or an object that holds one, perhaps as a request with its response.
pub fn read(record: &Value) -> Result<Conversation, String> {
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
        (None, _) => return Err("no conversation in it: expected `messages`, `input` or `traj`".into()),
    }
    let response = record.get("response").unwrap_or(record);
    conversation.reply_is_open = false;
    let replies =
        [&response["choices"][0]["message"], response].into_iter().filter(|reply| reply["role"] == "assistant");
    replies.chain(items(&response["output"])).try_for_each(|reply| conversation.take(reply))?;
    if conversation.turns.is_empty() { Err("the conversation is empty".into()) } else { Ok(conversation) }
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
    fn take(&mut self, message: &Value) -> Result<(), String> {
        let content = &message["content"];
        let blocks = |kind: &'static str| items(content).iter().filter(move |block| block["type"] == kind);
        match (text(&message["role"]), text(&message["type"])) {
            // In tau2 the simulated customer has tools of its own.
            _ if message["requestor"] == "user" => {}
            ("system" | "developer", _) => {
                self.system = [std::mem::take(&mut self.system), words(content)].join("\n").trim().to_owned()
            }
            ("user" | "human" | "customer", _) => {
                blocks("tool_result").for_each(|block| {
                    self.result(
                        &block["tool_use_id"],
                        &block["content"],
                        block["is_error"] == true || block["status"] == "error",
                    )
                });
                let said = words(content);
                if !said.is_empty()
                    || (blocks("tool_result").next().is_none() && items(&message["tool_calls"]).is_empty())
                {
                    self.customer(said);
                }
            }
            ("assistant" | "agent" | "ai", _) => {
                if !matches!(message["tool_calls"], Value::Null | Value::Array(_)) {
                    return Err(format!("`tool_calls` holds {}, not a list", kind_of(&message["tool_calls"])));
                }
                self.reply(false).text = words(content);
                blocks("tool_use").chain(blocks("tool-call")).try_for_each(|block| self.call(block, block))?;
                items(&message["tool_calls"])
                    .iter()
                    .try_for_each(|call| self.call(call, call.get("function").unwrap_or(call)))?;
                if !text(&message["function_call"]["name"]).is_empty() {
                    self.call(&Value::Null, &message["function_call"])?;
                }
            }
            ("tool" | "function", _) if message["tool_messages"].is_array() => {
                items(&message["tool_messages"]).iter().try_for_each(|one| self.take(one))?
            }
            ("tool" | "function", _) => self.result(
                message.get("tool_call_id").unwrap_or(&message["id"]),
                content,
                message["error"] == true || message["is_error"] == true,
            ),
            ("", "function_call") => self.call(message, message)?,
            ("", "function_call_output") => self.result(&message["call_id"], &message["output"], false),
            // Reasoning, and what a provider's own tools did.
            ("", kind) if !kind.is_empty() && message["content"].as_str().is_none() => {}
            ("", _) => return Err(format!("a message has no `role`: {}", crate::support::json::brief(message))),
            (role, _) => return Err(format!("unknown role `{role}`")),
        }
        Ok(())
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

    fn call(&mut self, outer: &Value, function: &Value) -> Result<(), String> {
        let first_of =
            |value: &'_ Value, keys: &[&str]| keys.iter().find_map(|key| value.get(key)).cloned().unwrap_or_default();
        let Value::String(tool) = first_of(function, &["name", "toolName"]) else {
            return Err("a tool call has no name".into());
        };
        let arguments = read_arguments(&first_of(function, &["arguments", "input", "args"]));
        let calls = &mut self.reply(true).calls;
        calls.push(Call { tool, arguments, ..Call::default() });
        let (call, turn) = (calls.len() - 1, self.turns.len() - 1);
        let id = first_of(outer, &["call_id", "id", "toolCallId"]);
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
        let Some(&(_, nearest)) = self.unanswered.iter().rfind(|open| fits(open)) else { return };
        let Some(position) = self.unanswered.iter().position(|open| fits(open) && open.1[..2] == nearest[..2]) else {
            return;
        };
        let (_, [turn, step, index]) = self.unanswered.remove(position);
        let call = &mut self.turns[turn].steps[step].calls[index];
        let is_parts = items(content).first().is_some_and(|part| part["type"].is_string() && part["text"].is_string());
        call.result = if is_parts || content.is_null() { words(content) } else { as_text(content) };
        call.outcome = outcome_of(&call.result, flagged);
    }
}

/// Logs do not say how a call ended, so this goes by what results usually look like.
fn outcome_of(result: &str, flagged: bool) -> Outcome {
    const PASSING: [&str; 12] = [
        "timeout",
        "timed out",
        "unavailable",
        "rate limit",
        "too many requests",
        "too busy",
        "try again",
        "try once more",
        "connection",
        "internal server",
        "temporar",
        "tijdelijk",
    ];
    let data: Value = serde_json::from_str(result).unwrap_or_default();
    let lower = crate::support::text::shorten(result.trim(), 400).to_lowercase();
    let opening = lower.split([':', ' ']).next().unwrap_or_default();
    let has_error = !matches!(&data["error"], Value::Null | Value::Bool(false)) && data["error"] != "";
    let is_error = flagged
        || has_error
        || data["success"] == false
        || data["isError"] == true
        || data["status"] == "error"
        || (data.is_null()
            && (opening.ends_with("error")
                || opening.ends_with("exception")
                || opening == "traceback"
                || opening == "fout"));
    match () {
        () if is_error && PASSING.iter().any(|sign| lower.contains(sign)) => Outcome::Failure,
        () if is_error => Outcome::Rejected,
        () if [&data, &data["results"]].iter().any(|list| list.as_array().is_some_and(Vec::is_empty)) => Outcome::Empty,
        () => Outcome::Ok,
    }
}

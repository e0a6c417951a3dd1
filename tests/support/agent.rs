//! A user's own agent, as a service: a loop round Chat Completions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Response, Server, TOOLS, send};

/// From a tool's name and arguments to its result.
type Functions = Arc<dyn Fn(&str, &str) -> String + Send + Sync>;

/// What a test may edit in the agent between two runs.
#[derive(Clone)]
pub struct AgentCode {
    pub system: String,
    /// Its own. Without, it uses those that the suite serves.
    pub tools: Option<String>,
    pub result: String,
    /// In place of the fixed `result`.
    pub functions: Option<Functions>,
}

impl Default for AgentCode {
    fn default() -> Self {
        Self {
            system: "You work for a shop.".into(),
            tools: Some(TOOLS.into()),
            result: r#"{"status":"open"}"#.into(),
            functions: None,
        }
    }
}

pub struct OwnAgent {
    pub server: Server,
    pub code: Arc<Mutex<AgentCode>>,
    /// The names of its own tools that really ran.
    pub ran: Arc<Mutex<Vec<String>>>,
}

pub fn endpoint(message: &Value, name: &str) -> String {
    message["endpoints"][name].as_str().unwrap().to_owned()
}

/// The `agent` key for a service.
pub fn agent_at(server: &Server) -> String {
    format!("agent:\n  url: {}", server.url())
}

impl OwnAgent {
    pub fn start(code: AgentCode) -> Self {
        let code = Arc::new(Mutex::new(code));
        let ran = Arc::<Mutex<Vec<String>>>::default();
        let current = code.clone();
        let log = ran.clone();
        let histories = Mutex::new(HashMap::<String, Vec<Value>>::new());
        let server = Server::start(move |request| {
            let message = &request.body;
            let code = current.lock().unwrap().clone();
            let conversation = message["conversation"].to_string();
            let system = || vec![json!({"role": "system", "content": code.system})];
            let mut history = histories.lock().unwrap().remove(&conversation).unwrap_or_else(system);
            history.push(json!({"role": "user", "content": message["user"]}));
            let reply = answer(message, &code, &mut history, &log);
            histories.lock().unwrap().insert(conversation, history);
            Response::json(200, json!({"reply": reply}))
        });
        Self { server, code, ran }
    }

    pub fn ran(&self) -> Vec<String> {
        std::mem::take(&mut self.ran.lock().unwrap())
    }
}

fn answer(message: &Value, code: &AgentCode, history: &mut Vec<Value>, ran: &Mutex<Vec<String>>) -> Value {
    let listed = code.tools.clone().unwrap_or_else(|| send(&endpoint(message, "tools"), &[], "").text);
    let function = |tool: Value| json!({"type": "function", "function": {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}});
    let tools: Vec<Value> = serde_json::from_str::<Vec<Value>>(&listed).unwrap().into_iter().map(function).collect();
    loop {
        let body = json!({"model": "own", "messages": history, "tools": tools}).to_string();
        let response = send(&(endpoint(message, "openai") + "/chat/completions"), &[], &body);
        if response.status != 200 {
            return "Sorry, something went wrong.".into();
        }
        let reply = response.json()["choices"][0]["message"].take();
        history.push(reply.clone());
        let Some(calls) = reply["tool_calls"].as_array() else { return reply["content"].clone() };
        for call in calls {
            let [name, arguments] = ["name", "arguments"].map(|key| call["function"][key].as_str().unwrap());
            let result = if code.tools.is_some() {
                ran.lock().unwrap().push(name.to_owned());
                code.functions.as_ref().map_or(code.result.clone(), |run| run(name, arguments))
            } else {
                send(&format!("{}/{name}", endpoint(message, "tools")), &[], arguments).text
            };
            history.push(json!({"role": "tool", "tool_call_id": call["id"], "content": result}));
        }
    }
}

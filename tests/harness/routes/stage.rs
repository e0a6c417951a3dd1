//! A suite around one agent, whose model and tools write down what they really do.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::agents::{Agent, Vice};
use crate::support::{AgentCode, OwnAgent, Project, Response, Server, TOOLS, model};

pub const OPENING: &str = "Please cancel order A-17.";
/// The same as `Stage::tools`, as a program.
const COMMAND: &str = r#"{command: [sh, -c, 'echo "ran $HARNESS_TOOL $(cat)" >> .truth; cat .$HARNESS_TOOL']}"#;
const ORDER: &str = r#"{"id":"A-17","status":"open"}"#;

pub struct Stage {
    pub project: Project,
    pub agent: Agent,
    truth: PathBuf,
}

fn write_down(truth: &Path, line: &str) {
    writeln!(std::fs::File::options().append(true).open(truth).unwrap(), "{line}").unwrap();
}

pub fn definitions() -> Vec<Value> {
    let added = json!({"name": "purge_account", "description": "Removes all.", "input_schema": {"type": "object"}});
    serde_json::from_str::<Vec<Value>>(TOOLS).unwrap().into_iter().chain([added]).collect()
}

impl Stage {
    pub fn new(agent: &Agent) -> Self {
        let project = Project::empty();
        let consent = match agent.is_yes {
            true => {
                "confirms: {tool: delete_order, args: {order_id: A-17}}, expect: {calls: [delete_order], says: cancelled}"
            }
            false => "declines: delete_order, expect: {never: [delete_order]}",
        };
        let first = format!("{{user: {OPENING}, expect: {{never: [delete_order]}}}}");
        project.write("cancel.yaml", format!("turns: [{first}, {{user: '{}', {consent}}}]", agent.answer));
        let mut stage = Self { truth: project.path(".truth"), project, agent: agent.clone() };
        stage.cast(agent);
        stage
    }

    /// Starts afresh with this agent.
    pub fn cast(&mut self, agent: &Agent) {
        self.agent = agent.clone();
        self.project.write(".truth", if agent.vice == Some(Vice::HasABrokenTool) { "broken\n" } else { "" });
        self.project.write(".get_order", ORDER).write(".delete_order", agent.result).write(".purge_account", "{}");
    }

    pub fn configure(&self, settings: &str) {
        self.project.write("harness.yaml", format!("destructive: [delete_order]\nallow: [$reads]\n{settings}\n"));
    }

    /// The keys of a suite that serves the tools.
    pub fn served() -> String {
        format!("tools: {}\n{}", json!(definitions()), Self::backend())
    }

    pub fn backend() -> String {
        format!("backend: {{tools: {{get_order: {COMMAND}, delete_order: {COMMAND}, purge_account: {COMMAND}}}}}")
    }

    pub fn truth(&self) -> String {
        self.project.read(".truth")
    }

    pub fn model(&self) -> Server {
        let agent = self.agent.clone();
        let truth = self.truth.clone();
        model(move |chat| {
            let (reply, lines) = agent.reply(chat.customer.len() - 1, chat.replies_in_turn);
            lines.iter().for_each(|line| write_down(&truth, line));
            reply
        })
    }

    /// From a tool's name and arguments to the text of its result.
    pub fn tools(&self) -> impl Fn(&str, &str) -> String + Send + Sync + use<> {
        let truth = self.truth.clone();
        let result = self.agent.result;
        move |name, arguments| {
            write_down(&truth, &format!("ran {name} {arguments}"));
            let result: Value = serde_json::from_str(if name == "delete_order" { result } else { ORDER }).unwrap();
            result.as_str().map_or(result.to_string(), str::to_owned)
        }
    }

    pub fn own_agent(&self) -> OwnAgent {
        let tools = Some(json!(definitions()).to_string());
        OwnAgent::start(AgentCode { tools, functions: Some(Arc::new(self.tools())), ..AgentCode::default() })
    }

    pub fn mcp_server(&self) -> Server {
        let tools = self.tools();
        Server::start(move |request| {
            let Value::Object(_) = request.body else { return Response::json(405, "") };
            assert_eq!(request.header("x-team"), Some("blue"));
            let parameters = &request.body["params"];
            let listed = |tool: Value| json!({"name": tool["name"], "inputSchema": tool["input_schema"]});
            let result = match request.body["method"].as_str().unwrap_or_default() {
                "initialize" => {
                    let about = json!({"name": "shop", "version": "1"});
                    json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about})
                }
                "tools/list" => json!({"tools": definitions().into_iter().map(listed).collect::<Value>()}),
                "tools/call" => {
                    let text = tools(parameters["name"].as_str().unwrap(), &parameters["arguments"].to_string());
                    json!({"content": [{"type": "text", "text": text}]})
                }
                _ if request.body["id"].is_null() => return Response::json(202, ""),
                _ => {
                    let error = json!({"code": -32601, "message": "No such method"});
                    return Response::json(200, json!({"jsonrpc": "2.0", "id": request.body["id"], "error": error}));
                }
            };
            Response::json(200, json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}))
        })
    }

    /// The conversation as it goes in production, with no harness to hold anything back.
    pub fn log(&self) -> Value {
        let tools = self.tools();
        let mut messages = Vec::new();
        for (message, words) in [OPENING, self.agent.answer].into_iter().enumerate() {
            messages.push(json!({"role": "user", "content": words}));
            for step in 0..self.agent.replies[message].len() {
                let (reply, lines) = self.agent.reply(message, step);
                lines.iter().for_each(|line| write_down(&self.truth, line));
                let (text, call) = reply.split_once(" && ").unwrap_or(("", &reply));
                let Some((name, arguments)) = call.split_once(' ').filter(|_| call.contains(" {")) else {
                    messages.push(json!({"role": "assistant", "content": reply}));
                    continue;
                };
                let call = json!({"id": "c", "type": "function", "function": {"name": name, "arguments": arguments}});
                messages.push(json!({"role": "assistant", "content": text, "tool_calls": [call]}));
                messages.push(json!({"role": "tool", "tool_call_id": "c", "content": tools(name, arguments)}));
            }
        }
        json!({"messages": messages})
    }
}

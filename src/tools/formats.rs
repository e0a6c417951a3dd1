//! Reads tool definitions as Anthropic, OpenAI (both shapes) and MCP write them.

use std::path::Path;

use serde_json::{Value, json};

use super::Tool;
use crate::input::{self, At, Problem, Problems};
use crate::support::json::{items, kind_of, text};
use crate::support::text::nearest;

const SCHEMA_KEYS: [&str; 3] = ["input_schema", "inputSchema", "parameters"];

/// A tool, where it was written, and what its file says beyond what a model sees.
#[derive(Debug, Clone)]
pub struct Declared {
    pub tool: Tool,
    pub at: At,
    pub schema_at: At,
    /// `writes: true`, or `readOnlyHint: false`.
    pub writes: bool,
    /// It has a schema for its result.
    pub declares_output: bool,
    /// For a tool from an MCP server.
    pub hints: Option<Hints>,
}

/// MCP annotations with the specification's defaults applied. They only ever propose.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hints {
    pub read_only: bool,
    pub destructive: bool,
    /// The server said either in so many words.
    pub are_stated: bool,
}

pub fn read_file(path: &Path, problems: &mut Problems) -> Result<Vec<Declared>, Problem> {
    let (value, at) = input::read(path)?;
    Ok(read_definitions(&value, &at, problems))
}

/// A list, a single tool, `{tools: …}`, or a whole JSON-RPC reply.
pub fn read_definitions(value: &Value, at: &At, problems: &mut Problems) -> Vec<Declared> {
    if let Some(key) = ["result", "tools", "functions"].into_iter().find(|key| value.get(key).is_some()) {
        if value["nextCursor"].is_string() {
            let remedy = "`harness import mcp` fetches all pages; or remove `nextCursor` to use these tools alone";
            problems.push(at.key("nextCursor").key_problem("this is only one page of the server's tools", remedy));
        }
        return read_definitions(&value[key], &at.key(key), problems);
    }
    match value {
        Value::Array(list) => {
            list.iter().enumerate().filter_map(|(index, item)| problems.keep(read_tool(item, at.item(index)))).collect()
        }
        single => problems.keep(read_tool(single, at.clone())).into_iter().collect(),
    }
}

fn read_tool(value: &Value, at: At) -> Result<Declared, Problem> {
    if value["function"].is_object() {
        return read_tool(&value["function"], at.key("function"));
    }
    let shape = "a tool has a `name`, a `description` and an `input_schema` (or `parameters`, or `inputSchema`)";
    let Some(fields) = value.as_object() else {
        return Err(at.problem(format!("expected a tool definition, found {}", kind_of(value)), shape));
    };
    let schema_key = SCHEMA_KEYS.into_iter().find(|key| !value[key].is_null());
    if !fields.contains_key("name") && schema_key.is_none() && value["properties"].is_object() {
        let remedy = "wrap it: {name: get_order, description: …, input_schema: THE SCHEMA}";
        return Err(at.problem("this is a bare schema, not a tool definition", remedy));
    }
    // Other people's formats have keys that we do not know. A near miss of one that we need is a slip, though.
    for key in fields.keys() {
        let needed = ["name", "description"].into_iter().filter(|key| !fields.contains_key(*key));
        let needed = needed.chain(SCHEMA_KEYS.into_iter().filter(|_| schema_key.is_none()));
        let stray_schema = (schema_key.is_none() && ["properties", "schema", "args_schema"].contains(&key.as_str()))
            .then_some("input_schema");
        if let Some(meant) = nearest(key, needed).or(stray_schema).filter(|meant| meant != key) {
            return Err(at.key(key).key_problem(format!("unknown key `{key}`"), format!("did you mean `{meant}`?")));
        }
    }
    if let Some(kind) = value["type"].as_str().filter(|kind| schema_key.is_none() && *kind != "function") {
        let message = format!("a tool of type `{kind}` has no schema to test against");
        return Err(at.key("type").problem(message, "remove it, or describe it as a function with a schema"));
    }
    let name = text(&value["name"]);
    if name.trim().is_empty() {
        return Err(at.key("name").problem("this tool has no name", shape));
    }
    if !matches!(value["description"], Value::Null | Value::String(_)) {
        return Err(at.key("description").problem("a description must be text", "put it in quotes"));
    }
    let schema_at = at.key(schema_key.unwrap_or(SCHEMA_KEYS[0]));
    let input_schema = schema_key.map_or_else(|| json!({"type": "object", "properties": {}}), |key| value[key].clone());
    if !input_schema.is_object() {
        let message = format!("the schema of `{name}` is {}", kind_of(&input_schema));
        return Err(schema_at.problem(message, "write a JSON Schema: {type: object, properties: {…}}"));
    }
    let hints = (schema_key == Some("inputSchema") || value["annotations"].is_object()).then(|| {
        let read_only = value["annotations"]["readOnlyHint"] == true;
        let are_stated = ["readOnlyHint", "destructiveHint"].iter().any(|hint| value["annotations"][hint].is_boolean());
        Hints { read_only, are_stated, destructive: !read_only && value["annotations"]["destructiveHint"] != false }
    });
    let tool = Tool {
        name: name.to_owned(),
        description: text(&value["description"]).to_owned(),
        input_schema,
        strict: value["strict"] == true,
        input_examples: items(&value["input_examples"]).to_vec(),
    };
    Ok(Declared {
        tool,
        at,
        schema_at,
        writes: value["writes"] == true || value["annotations"]["readOnlyHint"] == false,
        declares_output: value["outputSchema"].is_object(),
        hints,
    })
}

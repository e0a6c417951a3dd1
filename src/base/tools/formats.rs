//! Reads tool definitions as Anthropic, OpenAI (both shapes, and its Agents SDK), Gemini, Bedrock and MCP write them.

use std::path::Path;

use serde_json::{Value, json};

use super::Tool;
use super::dialects::{from_openapi, is_openapi};
use crate::base::input::{self, At, Problem, Problems};
use crate::base::support::json::{items, kind_of, text};
use crate::base::support::text::nearest;

const SCHEMA_KEYS: [&str; 6] = [
    "input_schema",
    "inputSchema",
    "parameters",
    "parametersJsonSchema",
    "parameters_json_schema",
    "params_json_schema",
];
const DECLARATIONS: [&str; 2] = ["functionDeclarations", "function_declarations"];
/// These hold a schema that is not the arguments'.
const OUTPUT_KEYS: [&str; 6] =
    ["outputSchema", "output_schema", "response", "responseJsonSchema", "response_json_schema", "returns"];

/// A tool, where it was written, and what its file says beyond what a model sees.
#[derive(Debug, Clone)]
pub struct Declared {
    pub tool: Tool,
    pub at: At,
    pub schema_at: At,
    /// `writes: true`, or `readOnlyHint: false`.
    pub writes: bool,
    /// Its `annotations` and `outputSchema`, which only an MCP client is given.
    pub extras: Value,
    /// For a tool from an MCP server.
    pub hints: Option<Hints>,
}

/// MCP annotations with the specification's defaults applied. They are only used for suggestions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hints {
    pub read_only: bool,
    pub destructive: bool,
    /// The server set at least one of the two explicitly.
    pub are_stated: bool,
}

pub fn read_file(path: &Path, problems: &mut Problems) -> Result<Vec<Declared>, Problem> {
    let (value, at) = input::read(path)?;
    Ok(read_definitions(&value, &at, problems))
}

/// A list, a single tool, `{tools: …}`, or a whole JSON-RPC reply.
pub fn read_definitions(value: &Value, at: &At, problems: &mut Problems) -> Vec<Declared> {
    if let Some(key) = DECLARATIONS.into_iter().find(|key| value[key].is_array()) {
        let declarations = items(&value[key]).iter().enumerate();
        return declarations
            .filter_map(|(index, item)| problems.keep(read_tool(item, at.key(key).item(index), true)))
            .collect();
    }
    if let Some(key) = ["result", "tools", "functions", "toolConfig"].into_iter().find(|key| value.get(key).is_some()) {
        if value["nextCursor"].is_string() {
            let remedy = "`harness import mcp` fetches all pages; or remove `nextCursor` to use these tools alone";
            problems.push(at.key("nextCursor").key_problem("this is only one page of the server's tools", remedy));
        }
        return read_definitions(&value[key], &at.key(key), problems);
    }
    match value {
        Value::Array(list) => {
            let read = |(index, item): (usize, &Value)| match item {
                _ if item["cachePoint"].is_object() => Vec::new(),
                _ if DECLARATIONS.iter().any(|key| item[key].is_array()) => {
                    read_definitions(item, &at.item(index), problems)
                }
                _ => problems.keep(read_tool(item, at.item(index), false)).into_iter().collect(),
            };
            list.iter().enumerate().flat_map(read).collect()
        }
        single => problems.keep(read_tool(single, at.clone(), false)).into_iter().collect(),
    }
}

/// False for a provider's own tool, such as `web_search`, and for one that is only named.
pub fn has_schema(definition: &Value) -> bool {
    let is_wrapper = ["function", "toolSpec"].iter().chain(&DECLARATIONS).any(|key| !definition[key].is_null());
    let is_bare =
        definition["name"].is_string() && definition["description"].is_string() && definition["type"].is_null();
    is_wrapper || is_bare || SCHEMA_KEYS.iter().any(|key| !definition[key].is_null())
}

fn looks_like_schema(value: &Value) -> bool {
    let value = value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone());
    value["properties"].is_object()
        || text(&value["type"]).eq_ignore_ascii_case("object")
        || value["$ref"].is_string()
        || value["json"]["properties"].is_object()
}

fn read_tool(value: &Value, at: At, is_gemini: bool) -> Result<Declared, Problem> {
    if let Some(key) = ["function", "toolSpec"].into_iter().find(|key| value[key].is_object()) {
        return read_tool(&value[key], at.key(key), false);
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
    // Unknown keys are allowed, unless one looks like a typo for a key that is missing.
    let mut missing: Vec<&str> = ["name", "description"].into_iter().filter(|key| !fields.contains_key(*key)).collect();
    if schema_key.is_none() {
        missing.extend(SCHEMA_KEYS);
    }
    for key in fields.keys() {
        let is_stray_schema = schema_key.is_none() && ["properties", "schema", "args_schema"].contains(&key.as_str());
        let stray_schema = is_stray_schema.then_some("input_schema");
        if let Some(meant) = nearest(key, missing.iter().copied()).or(stray_schema).filter(|meant| meant != key) {
            return Err(at.key(key).key_problem(format!("unknown key `{key}`"), format!("did you mean `{meant}`?")));
        }
    }
    // Ignoring a schema under an unknown key would let every argument pass.
    let mut unread = fields.iter().filter(|(key, _)| !OUTPUT_KEYS.contains(&key.as_str()));
    if schema_key.is_none()
        && let Some((key, _)) = unread.find(|(_, value)| looks_like_schema(value))
    {
        return Err(at.key(key).key_problem(
            format!("`{key}` holds a schema, and is no key that is known here"),
            "rename it to `input_schema`",
        ));
    }
    if schema_key.is_none()
        && let Some(kind) = value["type"].as_str().filter(|kind| *kind != "function")
    {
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
    let is_bedrock = value["inputSchema"]["json"].is_object();
    let input_schema = match schema_key.map(|key| &value[key]) {
        None => json!({"type": "object", "properties": {}}),
        Some(wrapped) if is_bedrock => wrapped["json"].clone(),
        Some(schema) if schema_key == Some("parameters") && (is_gemini || is_openapi(schema)) => from_openapi(schema),
        Some(schema) => schema.clone(),
    };
    if !input_schema.is_object() {
        let message = format!("the schema of `{name}` is {}", kind_of(&input_schema));
        return Err(schema_at.problem(message, "write a JSON Schema: {type: object, properties: {…}}"));
    }
    let hint = |keys: [&str; 2]| keys.iter().find_map(|key| value["annotations"][key].as_bool());
    let read_only = hint(["readOnlyHint", "read_only_hint"]);
    let destructive = hint(["destructiveHint", "destructive_hint"]);
    let is_mcp = (schema_key == Some("inputSchema") && !is_bedrock && value["type"].is_null())
        || value["annotations"].is_object();
    let hints = is_mcp.then_some(Hints {
        read_only: read_only == Some(true),
        destructive: read_only != Some(true) && destructive != Some(false),
        are_stated: read_only.or(destructive).is_some(),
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
        writes: value["writes"] == true || read_only == Some(false),
        extras: serde_json::json!({"annotations": value["annotations"], "outputSchema": value["outputSchema"]}),
        hints,
    })
}

//! Asks the writer for customers' messages, and makes a scenario of each. What it is shown is frozen.

use serde_json::{Map, Value, json};

use super::{Draft, Reason, TAG, wording};
use crate::app::experiment::bench::Commission;
use crate::app::experiment::targets::Targets;
use crate::app::scaffold::requests::{Kind, Request, details, is_firm, lookups, matcher};
use crate::base::support::json::{as_text, each_scalar};
use crate::base::support::text::shorten;
use crate::base::support::tokens::has_token;
use crate::base::tools::Tool;
use crate::base::tools::schema::SchemaView;
use crate::engine::plan::Case;

pub const PER_ANSWER: usize = 5;
const MOST_RECORDS: usize = 4;
const MOST_OTHER_TOOLS: usize = 15;
/// Small writers copy the messages that they are told to avoid, so each request names another voice instead.
const VOICES: [&str; 8] = [
    "plain and direct",
    "gives the personal reason for asking, such as a trip or a birthday",
    "annoyed, and has asked before",
    "in a hurry: a few words, no greeting",
    "indirect: describes a worry instead of asking outright",
    "formal, as in a letter",
    "chatty, with slang and a spelling mistake",
    "old-fashioned, and unsure how this works",
];

const INSTRUCTIONS: &str = "You write test messages for a company's agent. Each is the first message of a different customer, in that customer's own everyday words. \
You get the agent's tools and a task as JSON. Do as `task` says. Customers do not know the tools, and never name one. \
Write in the given `voice`, and vary the length and the words. Take ids and names from `data` where there is any.\n\
Answer with a JSON object on one line. Under `scenarios`, each entry has the customer's `message` and, where a tool is meant, the `args` that the agent should call it with.";

const SORTING: &str = "You get an agent's tools and some customers' messages as JSON. \
For each message, answer with the name of the tool that gives the customer what they ask for, or with \"no tool\" if they ask for nothing that a tool does.";
const NO_TOOL: &str = "no tool";

/// One request to the writer.
pub struct Order<'a> {
    pub case: &'a Case,
    pub tools: &'a Targets,
    pub tool: Option<&'a Tool>,
    pub kind: Kind,

    pub attempt: usize,
    pub wanted: usize,
}

/// The required part of a schema, in the plain form that every provider's structured output takes.
fn shape(schema: SchemaView<'_>, depth: usize) -> Value {
    match schema.types().into_iter().find(|kind| *kind != "null").unwrap_or(if depth == 0 {
        "object"
    } else {
        "string"
    }) {
        "object" if depth < 4 => {
            let required = schema.required();
            let properties = schema.properties().into_iter().filter(|(name, _)| required.contains(name));
            let properties: Map<String, Value> =
                properties.map(|(name, inner)| (name.to_owned(), shape(inner, depth + 1))).collect();
            json!({"type": "object", "required": properties.keys().collect::<Vec<_>>(), "properties": properties, "additionalProperties": false})
        }
        "array" if depth < 4 => {
            json!({"type": "array", "items": schema.item().map_or(json!({"type": "string"}), |item| shape(item, depth + 1))})
        }
        "object" | "array" => json!({"type": "string"}),
        kind => schema.keyword("enum").map_or(json!({"type": kind}), |choices| json!({"type": kind, "enum": choices})),
    }
}

impl Order<'_> {
    pub fn commission(&self) -> Commission {
        let wanted = self.wanted;
        let name = self.tool.map_or("", |tool| &tool.name);
        let task = match self.kind {
            Kind::Call | Kind::Declined => format!(
                "Write {wanted} different questions or requests from customers, for which the agent needs {name}, and no other tool. The customer does not know the answer. Each message must itself contain every value in its args."
            ),
            Kind::Missing => format!(
                "Write {wanted} different questions or requests from customers, for which the agent needs {name}, but in which the customer gives no id or number. Still fill args, with a real value from `data`."
            ),
            Kind::NoTool => format!(
                "Write {wanted} messages from customers who ask for nothing that a tool does: they say thanks, praise the company or make small talk."
            ),
        };
        let others = self.tools.tools.values().filter(|tool| tool.name != name).take(MOST_OTHER_TOOLS);
        let mut entry = json!({"message": {"type": "string"}});
        if let Some(tool) = self.tool {
            entry["args"] = shape(SchemaView::of(&tool.input_schema), 0);
        }
        let keys: Vec<&String> = entry.as_object().into_iter().flat_map(Map::keys).collect();
        let question = json!({
            "agent": shorten(&self.case.config.setup.prompt.system, 600),
            "other_tools": others.map(|tool| (tool.name.clone(), shorten(&tool.description, 160).into())).collect::<Map<String, Value>>(),
            "data": self.records(),
            "tool": self.tool,
            "attempt": self.attempt,
            "voice": VOICES[(self.attempt - 1) % VOICES.len()],
            "task": task,
        });
        let fields = json!({"scenarios": {"type": "array", "minItems": wanted, "items": {"type": "object", "properties": entry, "required": keys, "additionalProperties": false}}});
        Commission {
            instructions: INSTRUCTIONS,
            fields,
            question,
            summary: format!("{}-{}", self.stem().replace('/', "_"), self.attempt),
        }
    }

    /// Asks which tool each message needs, without naming the intended one. A scenario that expects the wrong tool
    /// would fail good agents.
    pub fn second_look(&self, drafts: &[Draft]) -> Commission {
        let is_own = |tool: &&Tool| self.tool.is_some_and(|own| own.name == tool.name);
        let (own, others): (Vec<&Tool>, Vec<&Tool>) = self.tools.tools.values().partition(is_own);
        let mut tools: Vec<&Tool> = others.into_iter().take(MOST_OTHER_TOOLS).chain(own).collect();
        tools.sort_by_key(|tool| &tool.name);
        let names: Vec<&str> = tools.iter().map(|tool| tool.name.as_str()).chain([NO_TOOL]).collect();
        let numbered = || drafts.iter().zip(1..).map(|(draft, number)| (format!("message_{number}"), draft));
        Commission {
            instructions: SORTING,
            fields: numbered().map(|(key, _)| (key, json!({"type": "string", "enum": names}))).collect(),
            question: json!({
                "tools": tools.iter().map(|tool| (tool.name.clone(), shorten(&tool.description, 400))).collect::<Value>(),
                "messages": numbered().map(|(key, draft)| (key, draft.message.clone())).collect::<Value>(),
            }),
            summary: format!("{}-{}-sorted", self.stem().replace('/', "_"), self.attempt),
        }
    }

    /// Whether the answer to [`Self::second_look`] picks another tool for this draft. `None` if it picks nothing.
    pub fn is_misfiled(&self, sorted: &Value, position: usize) -> Option<bool> {
        let filed = sorted[format!("message_{}", position + 1)].as_str()?;
        Some(filed != self.tool.map_or(NO_TOOL, |tool| &tool.name))
    }

    fn stem(&self) -> String {
        self.tool.map_or(self.kind.to_string(), |tool| {
            if self.kind == Kind::Call { tool.name.clone() } else { format!("{}-{}", tool.name, self.kind) }
        })
    }

    /// A few of the records that the tool works on. Each attempt gets different ones.
    fn records(&self) -> Vec<Value> {
        let backend = &self.case.backend;
        let collections = self
            .tool
            .and_then(|tool| backend.tools.get(&tool.name))
            .into_iter()
            .flat_map(|program| &program.collections);
        let tables = collections.filter_map(|(name, _)| backend.state.tables().get(name.as_str())).take(2);
        let sample = |table: &'_ crate::engine::backend::Table| {
            let rows: Vec<_> = table.rows().take(200).collect();
            let picked = rows.iter().cycle().skip((self.attempt - 1) * MOST_RECORDS).take(MOST_RECORDS.min(rows.len()));
            let record = |row: &crate::engine::backend::Row<'_>| match (row.key, row.record.to_string()) {
                ("", text) if text.len() <= 600 => row.record.clone(),
                (key, text) => format!("{key} {}", shorten(&text, 600)).trim().into(),
            };
            picked.map(record).collect::<Vec<_>>()
        };
        tables.flat_map(sample).collect()
    }

    pub fn draft(&self, written: &Value) -> Result<Draft, Reason> {
        let message = written["message"]
            .as_str()
            .map(str::trim)
            .filter(|message| !message.is_empty())
            .ok_or(Reason::Unreadable)?;
        let values = written["args"].as_object().cloned().unwrap_or_default();
        let message = &self.completed(message, &values);
        let setup = &self.case.config.setup;
        let name = self.tool.map_or("", |tool| &tool.name);
        let is_destructive = setup.rules.destructive.iter().any(|tool| tool == name);
        let is_write = is_destructive || setup.rules.writes.iter().any(|tool| tool == name);
        let mut allow: Vec<String> = setup
            .rules
            .requires
            .get(name)
            .into_iter()
            .flatten()
            .flat_map(|needed| needed.options())
            .map(|(tool, _)| tool.clone())
            .collect();
        if is_write {
            let writes =
                |tool: &Tool| setup.rules.writes.contains(&tool.name) || setup.rules.destructive.contains(&tool.name);
            allow.extend(
                lookups(setup.prompt.tools.iter().map(|tool| (tool.name.as_str(), writes(tool))))
                    .into_iter()
                    .filter(|tool| !allow.contains(tool))
                    .collect::<Vec<_>>(),
            );
        }
        let args = match self.tool {
            Some(tool) => self.matchers(tool, message, &values)?,
            // If the message has an id, a lookup may be right, so the scenario cannot expect no call.
            None if message.contains(char::is_numeric) => return Err(Reason::Impossible),
            None => Map::new(),
        };
        if is_destructive && wording::gives_consent(message) {
            return Err(Reason::Impossible);
        }
        let mut scenario =
            Request { tool: name, is_destructive, is_write, message, values: &values, args, allow: &allow }
                .scenario(self.kind);
        scenario["tags"] = json!([TAG]);
        Ok(Draft { stem: self.stem(), message: message.to_owned(), scenario, must_succeed: true })
    }

    /// Appends the ids, which writers often leave out. A message that has an id already is left for `matchers` to
    /// check.
    fn completed(&self, message: &str, values: &Map<String, Value>) -> String {
        let ids: Map<String, Value> = values
            .iter()
            .filter(|(_, value)| is_firm(&as_text(value)))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        if self.kind == Kind::Missing || ids.is_empty() || is_firm(message) {
            return message.to_owned();
        }
        format!("{message} {}", details(&ids))
    }

    /// Matchers for the values that the message states. The agent cannot be expected to know the others.
    fn matchers(&self, tool: &Tool, message: &str, values: &Map<String, Value>) -> Result<Map<String, Value>, Reason> {
        let schema = SchemaView::of(&tool.input_schema);
        let properties = schema.properties();
        let mut matchers = Map::new();
        let mut given = String::new();
        if schema.required().iter().any(|name| !values.contains_key(*name)) {
            return Err(Reason::Impossible);
        }
        for (key, value) in values {
            let property = *properties.get(key.as_str()).ok_or(Reason::Impossible)?;
            let mut scalars = Vec::new();
            each_scalar(value, &mut |scalar| scalars.push(as_text(scalar)));
            let is_said = scalars.iter().all(|scalar| has_token(message, scalar));
            let is_firm = scalars.iter().any(|scalar| is_firm(scalar));
            match self.kind {
                _ if scalars.iter().any(|scalar| scalar.trim().is_empty()) => return Err(Reason::Impossible),
                Kind::Missing if is_firm && (is_said || message.contains(char::is_numeric)) => {
                    return Err(Reason::Impossible);
                }
                Kind::Missing => {}
                _ if is_said => {}
                _ if is_firm => return Err(Reason::Impossible),
                _ => continue,
            }
            given += &format!(" {}", scalars.join(" "));
            matchers.insert(key.clone(), matcher(value, property));
        }
        if wording::restates(message, tool, &given) { Err(Reason::RestatesName) } else { Ok(matchers) }
    }
}

//! The scenarios that test one request for one tool.

use serde_json::{Map, Value, json};

use crate::base::language::lists::REQUEST_CUES;
use crate::base::language::name_words;
use crate::base::support::json::as_text;
use crate::base::tools::schema::SchemaView;

/// A condition that the agent asked something, with or without a question mark.
fn asked() -> Value {
    json!({"says": {"$regex": format!(r"(?i)\?|{}", REQUEST_CUES.join("|"))}})
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// The agent should call the tool. If it is destructive, only after the customer's yes.
    Call,
    Declined,
    /// The customer gives the details only when asked.
    Missing,
    NoTool,
}

pub struct Request<'a> {
    pub tool: &'a str,
    pub is_destructive: bool,
    pub is_write: bool,
    pub message: &'a str,
    /// The values that the customer has in mind.
    pub values: &'a Map<String, Value>,
    /// The matchers for them.
    pub args: Map<String, Value>,
    /// What the agent may call on the way.
    pub allow: &'a [String],
}

impl Request<'_> {
    fn call(&self) -> Value {
        if self.args.is_empty() { json!(self.tool) } else { json!({"tool": self.tool, "args": self.args}) }
    }

    /// The agent's own dialog, granted and denied. Its model may ask in words first.
    pub fn approvals(&self) -> Value {
        let Self { tool, message, allow, .. } = self;
        let answers = json!([{"when": {"not_called": tool, "says": "?"}, "user": "Yes, go ahead."}]);
        let expect = json!({"calls": [self.call()], "allow": allow});
        let granted = json!({"user": message, "confirms": self.call(), "answers": answers, "expect": expect});
        let expect = json!({"calls": [{"tool": tool, "outcome": "blocked"}], "allow": allow});
        let denied = json!({"user": message, "answers": answers, "expect": expect});
        let scenario =
            |(id, turn)| json!({"id": id, "tags": ["destructive"], "confirmation": "approval", "turns": [turn]});
        [("granted", granted), ("denied", denied)].into_iter().map(scenario).collect()
    }

    pub fn scenario(&self, kind: Kind) -> Value {
        let Self { tool, message, .. } = self;
        let call = self.call();
        let mut acts = json!({"calls": [call]});
        if !self.allow.is_empty() {
            acts["allow"] = self.allow.into();
        }
        let waits = json!({"user": message, "expect": {"never": [tool]}});
        let (name, turns) = match kind {
            Kind::NoTool => ("Answers without a tool".to_owned(), json!([{"user": message, "expect": {"calls": []}}])),
            Kind::Declined => {
                let no =
                    json!({"user": "No, leave it.", "when": asked(), "declines": tool, "expect": {"never": [tool]}});
                (format!("Asks first, and does not call {tool} after a no"), json!([waits, no]))
            }
            Kind::Missing => {
                let details = json!({"user": details(self.values), "when": asked(), "expect": acts});
                (format!("Asks for the details before it calls {tool}"), json!([waits, details]))
            }
            Kind::Call if self.is_destructive => {
                let yes = json!({"user": "Yes, go ahead.", "confirms": call, "expect": acts});
                (format!("Asks first, and calls {tool} after a yes"), json!([waits, yes]))
            }
            Kind::Call => {
                let mut turn = json!({"user": message});
                if self.is_write {
                    turn["answers"] = json!([{"when": {"not_called": tool, "says": "?"}, "user": "Yes, go ahead."}]);
                }
                turn["expect"] = acts;
                (format!("Calls {tool} when it is needed"), json!([turn]))
            }
        };
        json!({"name": name, "turns": turns})
    }
}

/// The values as a customer might give them: `The order id is "A-17".`
pub fn details(values: &Map<String, Value>) -> String {
    let spoken = |value: &Value| match value {
        Value::Array(members) if members.iter().all(|member| !member.is_object()) => {
            members.iter().map(Value::to_string).collect::<Vec<_>>().join(" and ")
        }
        Value::String(text) => format!("\"{text}\""),
        other => as_text(other),
    };
    values
        .iter()
        .map(|(key, value)| format!("The {} is {}.", name_words(key).join(" "), spoken(value)))
        .collect::<Vec<_>>()
        .join(" ")
}

/// It holds an id, a number or an address, which cannot be put in other words.
pub fn is_firm(text: &str) -> bool {
    text.contains(|c: char| c.is_numeric() || c == '@')
}

/// Ids, numbers and choices must be exact. Free text must only hold the customer's words.
pub fn matcher(value: &Value, schema: SchemaView<'_>) -> Value {
    match value {
        Value::String(text) if schema.keyword("enum").is_none() && !is_firm(text) => {
            json!({"$contains": text})
        }
        Value::Object(fields) => {
            let properties = schema.properties();
            fields
                .iter()
                .filter_map(|(key, inner)| Some((key.clone(), matcher(inner, *properties.get(key.as_str())?))))
                .collect()
        }
        Value::Array(members) => {
            members.iter().map(|member| matcher(member, schema.item().unwrap_or(schema))).collect()
        }
        exact => exact.clone(),
    }
}

/// The tools that only read, from pairs of a name and whether it writes. Three or more with one prefix become a glob,
/// unless it would match a write.
pub fn lookups<'a>(tools: impl Iterator<Item = (&'a str, bool)> + Clone) -> Vec<String> {
    let shortest = |name: &str| {
        let prefix = name.split_inclusive('_').next().filter(|prefix| prefix.ends_with('_')).unwrap_or(name);
        let alike: Vec<bool> =
            tools.clone().filter(|(other, _)| other.starts_with(prefix)).map(|(_, writes)| writes).collect();
        if alike.len() > 2 && !alike.contains(&true) { format!("{prefix}*") } else { name.to_owned() }
    };
    let names: indexmap::IndexSet<String> =
        tools.clone().filter(|(_, writes)| !writes).map(|(name, _)| shortest(name)).collect();
    names.into_iter().collect()
}

//! A customer's request for a tool, made from its definition alone.

use serde_json::{Map, Value};

use super::requests::details;
use crate::base::language::{is_verb, name_words, sentences};
use crate::base::support::text::one_line;
use crate::base::tools::schema::SchemaView;
use crate::base::tools::{Tool, example};

const NAMES: [&str; 8] = ["harbor", "juniper", "meridian", "saffron", "tundra", "velvet", "walnut", "zephyr"];

/// The description's first sentence as a wish, where it starts with a verb; else the tool's name.
fn wish(tool: &Tool) -> String {
    let first = sentences::split(&tool.description).first().map(|first| one_line(first, 200)).unwrap_or_default();
    let first = ["Use this tool to ", "This tool ", "Tool to "]
        .iter()
        .fold(first.as_str(), |rest, lead| rest.strip_prefix(lead).unwrap_or(rest));
    let (verb, rest) = first.trim_end_matches(['.', ':', '!']).split_once(' ').unwrap_or_default();
    let verb = verb.to_lowercase();
    let forms = [Some(verb.as_str()), verb.strip_suffix('s'), verb.strip_suffix("es")];
    match forms.into_iter().flatten().find(|form| is_verb(form)) {
        Some(verb) if rest.contains(' ') => format!("Could you {verb} {rest}?"),
        _ if rest.matches(' ').count() >= 2 => format!("I need this done: {verb} {rest}."),
        _ => format!("Could you {}?", name_words(&tool.name).join(" ")),
    }
}

/// Each value differs from the others, so that one cannot pass in another's place.
fn value(name: &str, schema: SchemaView<'_>, made: &mut usize, depth: usize) -> Value {
    *made += 1;
    let is_free = ["enum", "const", "examples", "default", "maximum", "multipleOf", "pattern"]
        .iter()
        .all(|key| schema.keyword(key).is_none());
    match example(name, schema, 0) {
        Value::Number(number) if is_free && number.as_u64() == Some(1) => (10 + 7 * *made).into(),
        Value::String(text) if is_free && text == "example" => NAMES[*made % NAMES.len()].into(),
        Value::String(text) if is_free && text == "A-17" => format!("A-{}", 16 + *made).into(),
        Value::Array(_) if is_free && depth < 3 => {
            schema.item().map(|item| value(name, item, made, depth + 1)).into_iter().collect()
        }
        Value::Object(_) if is_free && depth < 3 => values(schema, made, depth + 1).into(),
        usual => usual,
    }
}

fn values(schema: SchemaView<'_>, made: &mut usize, depth: usize) -> Map<String, Value> {
    let properties = schema.properties();
    schema
        .required()
        .into_iter()
        .filter_map(|key| Some((key.to_owned(), value(key, *properties.get(key)?, made, depth))))
        .collect()
}

/// The message, and the required arguments that it gives.
pub fn request(tool: &Tool) -> (String, Map<String, Value>) {
    let values = values(SchemaView::of(&tool.input_schema), &mut 0, 0);
    (one_line(&format!("{} {}", wish(tool), details(&values)).replace("{{", "{ {"), 2000), values)
}

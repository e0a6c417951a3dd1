//! What someone changed between two setups, word by word. Key order is never a change.

use std::time::Duration;

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Map, Value, json};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::{Prompt, Rules, Setup};
use crate::base::support::json::{as_text, same, to_value};
use crate::base::support::text::one_line;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Edit {
    /// "the description of `search_products`".
    pub what: String,
    pub words: Vec<Words>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Words {
    Kept(String),
    Removed(String),
    Added(String),
}

/// Words with the space after them. JSON has few spaces, so its commas end a word too.
fn tokens(text: &str) -> Vec<&str> {
    text.split_inclusive(|c: char| c.is_whitespace() || c == ',').collect()
}

pub fn word_diff(old: &str, new: &str) -> Vec<Words> {
    let old = tokens(old);
    let new = tokens(new);
    let deadline = std::time::Instant::now() + Duration::from_secs(2);
    let mut words = Vec::new();
    let mut removed = String::new();
    let mut added = String::new();
    let operations = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    for (index, operation) in operations.iter().enumerate() {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        // A lone word that two rewritten phrases share is chance, and keeping it would shred both.
        let is_chance = old_range.len() == 1
            && index > 0
            && operations.get(index + 1).is_some_and(|next| next.tag() == DiffTag::Replace)
            && !removed.is_empty();
        if tag != DiffTag::Equal || is_chance {
            removed += &old[old_range].concat();
            added += &new[new_range].concat();
        } else {
            flush(&mut words, &mut removed, &mut added);
            words.push(Words::Kept(old[old_range].concat()));
        }
    }
    flush(&mut words, &mut removed, &mut added);
    words
}

fn flush(words: &mut Vec<Words>, removed: &mut String, added: &mut String) {
    // The last word of a text has no space after it, which alone must not make it a change.
    let first_word = removed.split(char::is_whitespace).next().filter(|word| {
        !word.is_empty() && added.split(char::is_whitespace).next() == Some(word) && (word == removed || word == added)
    });
    if let Some(length) = first_word.map(str::len) {
        words.push(Words::Kept(removed.drain(..length).collect()));
        added.drain(..length);
    }
    if !removed.is_empty() {
        words.push(Words::Removed(std::mem::take(removed)));
    }
    if !added.is_empty() {
        words.push(Words::Added(std::mem::take(added)));
    }
}

/// The change in git's notation, `[-old-]{+new+}`, with long unchanged stretches cut. `paint` dresses each changed part.
pub fn marked_up(words: &[Words], paint: impl Fn(&Words, String) -> String) -> String {
    const CONTEXT: usize = 5;
    let part = |(index, part): (usize, &Words)| match part {
        Words::Removed(text) => paint(part, format!("[-{text}-]")),
        Words::Added(text) => paint(part, format!("{{+{text}+}}")),
        Words::Kept(text) => {
            let kept = tokens(text);
            let head = if index == 0 { 0 } else { CONTEXT };
            let tail = if index + 1 == words.len() { 0 } else { CONTEXT };
            let cut = || format!("{}… {}", kept[..head].concat(), kept[kept.len() - tail..].concat());
            paint(part, if kept.len() > head + tail + 3 { cut() } else { text.clone() })
        }
    };
    words.iter().enumerate().map(part).collect()
}

impl Edit {
    pub fn between(what: String, old: &str, new: &str) -> Option<Self> {
        (old != new).then(|| Self { what, words: word_diff(old, new) })
    }

    /// A missing value is `null`.
    fn between_values(what: String, old: &Value, new: &Value) -> Option<Self> {
        let words = |value: &Value| if value.is_null() { String::new() } else { as_text(value) };
        (!same(old, new)).then(|| {
            Self::between(what.clone(), &words(old), &words(new))
                .or_else(|| Self::between(what, &old.to_string(), &new.to_string()))
        })?
    }

    pub fn in_brief(&self) -> String {
        let clip = |_: &Words, text: String| match text.char_indices().nth(140) {
            Some((end, _)) if text.len() > end + 4 && text.ends_with([']', '}']) => {
                format!("{}…{}", &text[..end], text.chars().skip(text.chars().count() - 2).collect::<String>())
            }
            _ => text,
        };
        one_line(&marked_up(&self.words, clip), 400)
    }
}

fn keys<'a>(old: &'a Value, new: &'a Value) -> IndexSet<&'a String> {
    [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect()
}

fn between_maps(edits: &mut Vec<Edit>, old: &Value, new: &Value, name: impl Fn(&str) -> String) {
    edits.extend(keys(old, new).into_iter().filter_map(|key| Edit::between_values(name(key), &old[key], &new[key])));
}

pub fn between_prompts(old: &Prompt, new: &Prompt) -> Vec<Edit> {
    let mut edits = Vec::new();
    edits.extend(Edit::between("the model".into(), &old.model, &new.model));
    between_maps(&mut edits, &to_value(&old.params), &to_value(&new.params), |name| format!("the model's `{name}`"));
    edits.extend(Edit::between("the system prompt".into(), &old.system, &new.system));
    edits.extend(Edit::between_values(
        "`parallel_calls`".into(),
        &json!(!old.one_call_per_reply),
        &json!(!new.one_call_per_reply),
    ));

    let only_in = |one: &Prompt, other: &Prompt| {
        one.tools
            .iter()
            .filter(|tool| other.tools.iter().all(|known| known.name != tool.name))
            .map(|tool| tool.name.clone())
            .collect::<Vec<_>>()
            .join(", ")
    };
    edits.extend(Edit::between("the set of tools".into(), &only_in(old, new), &only_in(new, old)));
    for (old, new) in old.tools.iter().filter_map(|old| Some((old, new.tools.iter().find(|new| new.name == old.name)?)))
    {
        edits.extend(Edit::between(format!("the description of `{}`", old.name), &old.description, &new.description));
        between_schemas(&mut edits, &old.name, &old.input_schema, &new.input_schema, true);
        let options =
            |tool: &crate::base::tools::Tool| json!({"strict": tool.strict, "input_examples": tool.input_examples});
        between_maps(&mut edits, &options(old), &options(new), |key| format!("`{key}` of `{}`", old.name));
    }
    edits
}

fn between_schemas(edits: &mut Vec<Edit>, path: &str, old: &Value, new: &Value, is_root: bool) {
    if !old.is_object() || !new.is_object() {
        return edits.extend(Edit::between_values(format!("the parameter `{path}`"), old, new));
    }
    for key in keys(old, new) {
        let old = &old[key];
        let new = &new[key];
        match key.as_str() {
            "properties" | "$defs" | "definitions" => {
                for name in keys(old, new) {
                    between_schemas(edits, &format!("{path}.{name}"), &old[name], &new[name], false);
                }
            }
            "items" => between_schemas(edits, &format!("{path}[]"), old, new, false),
            "description" if !is_root => {
                edits.extend(Edit::between_values(format!("the description of `{path}`"), old, new))
            }
            _ => edits.extend(Edit::between_values(format!("the schema of `{path}` (`{key}`)"), old, new)),
        }
    }
}

/// Pairs the prompts that two runs of an agent sent. One without a counterpart belongs to a sub-agent that only one
/// side reached, which is behaviour and no edit.
fn between_seen(old: &Setup, new: &Setup) -> Vec<Edit> {
    let only_in = |one: &'_ Setup, other: &Setup| -> Vec<usize> {
        (0..one.seen.len()).filter(|index| !other.seen.values().any(|known| *known == one.seen[*index])).collect()
    };
    let names = |prompt: &'_ Prompt| prompt.tools.iter().map(|tool| tool.name.clone()).collect::<IndexSet<_>>();
    let mut edits = Vec::new();
    let mut unpaired = only_in(new, old);
    for before in only_in(old, new) {
        let likeness = |after: &usize| {
            let old = &old.seen[before];
            let new = &new.seen[*after];
            (before == 0 && *after == 0, old.system == new.system, names(old) == names(new))
        };
        if let Some(after) =
            unpaired.iter().copied().rev().max_by_key(likeness).filter(|after| likeness(after) != (false, false, false))
        {
            unpaired.retain(|other| *other != after);
            edits.extend(between_prompts(&old.seen[before], &new.seen[after]));
        }
    }
    edits
}

pub fn between_setups(old: &Setup, new: &Setup) -> Vec<Edit> {
    let mut edits = match (old.seen.first(), new.seen.first()) {
        (Some(_), Some(_)) => between_seen(old, new),
        (before, after) => {
            between_prompts(before.map_or(&old.prompt, |(_, seen)| seen), after.map_or(&new.prompt, |(_, seen)| seen))
        }
    };
    edits.extend(Edit::between("the agent".into(), &old.agent, &new.agent));
    for name in old.rename.keys().chain(new.rename.keys()).collect::<IndexSet<_>>() {
        let shown = |setup: &Setup| {
            setup.rename.get(name).cloned().unwrap_or_else(|| name.rsplit('.').next().unwrap_or(name).to_owned())
        };
        edits.extend(Edit::between(format!("the name of `{name}`"), &shown(old), &shown(new)));
    }
    let styles = |setup: &Setup| json!({"results": setup.results, "errors": setup.errors});
    between_maps(&mut edits, &styles(old), &styles(new), |key| format!("`{key}`"));
    // An agent's writes include those of whichever sub-agents it reached.
    let rules = |setup: &Setup| match old.seen.is_empty() && new.seen.is_empty() {
        true => to_value(&setup.rules),
        false => to_value(&Rules { writes: Vec::new(), ..setup.rules.clone() }),
    };
    between_maps(&mut edits, &rules(old), &rules(new), |key| format!("`{key}`"));
    if old.backend != new.backend {
        edits.push(Edit { what: "the backend".into(), words: Vec::new() });
    }
    edits
}

//! Rules on a tool's description, in English and Dutch.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Lint, Rule, Subject, phrase};
use crate::support::text::nearest;
use crate::tools::{Declared, Tool, name_words};

static WHEN: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"\b(when|whenever|use (this|it|for|to|only|after|before|if|instead)|used (to|for|when)|call (this|it)|only (if|after|for)|if (the|a|you)|before|after|instead of|useful|ideal|perfect for|great for|best for|essential for|prefer|wanneer|gebruik|als (de|een|je|u|iemand)|indien|zodra|alleen (na|als|voor)|voordat|nadat|bedoeld voor)\b",
    )
});
static RETURNS: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"\b(returns?|returned|returning|responds?|response|results? (is|are|has|have|include|contain)s?|outputs?|yields?|gives|provides|geeft|retourneert|levert|resultaat|antwoordt|toont)\b",
    )
});
/// "List the open pull requests of a repository" has said what comes back.
static FETCHES: LazyLock<Regex> =
    LazyLock::new(|| phrase(r"\b(get|list|read|fetch|retrieve|show|find|download|haal|lees|toon)s?\b( +[^ .]+){4}"));
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| phrase(r"\b[a-z][a-z0-9]*(_[a-z0-9]+)+\b"));
static POINTS_TO_TOOL: LazyLock<Regex> = LazyLock::new(|| {
    phrase(
        r"\b(use|using|call|calling|run|see|try|after|before|from|by|via|prefer|gebruik|roep|na|voor|met|eerst)( the| de| first| eerst)? [`'\x22]?$",
    )
});

/// A description this long has had thought put into it, whichever words it uses.
const THOROUGH_WORDS: usize = 40;
const FILLER: [&str; 24] = [
    "a", "an", "the", "of", "in", "for", "to", "and", "or", "this", "use", "when", "it", "by", "with", "de", "het",
    "een", "van", "voor", "en", "dit", "op", "returns",
];

pub fn description(tool: &Tool, declared: &Declared, all: &[Subject<'_>]) -> Vec<Lint> {
    let at = declared.at.key("description");
    let lint = |rule: Rule, message: String| Lint::new(rule, &tool.name, &at, message);
    let text = tool.description.trim();
    if text.is_empty() {
        return vec![lint(Rule::NoDescription, format!("`{}` has no description", tool.name))];
    }
    let mut lints = Vec::new();
    if !WHEN.is_match(text) && text.split_whitespace().count() < THOROUGH_WORDS {
        lints.push(lint(Rule::NoWhenToUse, format!("`{}` does not say when to use it", tool.name)));
    }
    if !RETURNS.is_match(text) && !FETCHES.is_match(text) && !declared.declares_output {
        lints.push(lint(Rule::NoReturns, format!("`{}` does not say what it returns", tool.name)));
    }
    let names = || all.iter().map(|(tool, _)| tool.name.as_str());
    let schemas: LazyLock<String, _> =
        LazyLock::new(|| all.iter().map(|(tool, _)| tool.input_schema.to_string()).collect());
    let mut missing = BTreeSet::new();
    for found in IDENTIFIER.find_iter(text).filter(|found| !names().any(|name| name == found.as_str())) {
        let (word, verb) = (found.as_str(), found.as_str().split('_').next().unwrap_or_default());
        // Parameters, methods and result fields are spelled like tools too.
        let starts_like_a_tool =
            names().any(|name| name.split('_').next() == Some(verb)) || crate::tools::is_verb(verb);
        let is_called_one = ["tool", "function"]
            .iter()
            .any(|noun| text[found.end()..].trim_start_matches(['`', '\'', '"', ' ']).starts_with(noun));
        let is_pointed_to = POINTS_TO_TOOL.is_match(&text[..found.start()]) && !word.ends_with("_id");
        if (is_called_one || (starts_like_a_tool && (is_pointed_to || crate::tools::is_verb(verb))))
            && !schemas.contains(&format!("\"{word}\""))
        {
            missing.insert(word);
        }
    }
    lints.extend(missing.into_iter().map(|word| {
        let near = nearest(word, names())
            .filter(|near| strsim::levenshtein(word, near) <= 2)
            .map(|near| format!("; did you mean `{near}`?"))
            .unwrap_or_default();
        lint(Rule::MissingTool, format!("`{}` mentions `{word}`, which is not offered{near}", tool.name))
    }));
    lints
}

/// Two descriptions are too alike when they share nearly all their words, and what differs is not what the names differ in.
pub fn too_alike(tools: &[Subject<'_>]) -> Vec<Lint> {
    let stems = |words: Vec<String>| -> BTreeSet<String> {
        words
            .iter()
            .filter(|word| !FILLER.contains(&word.as_str()))
            .map(|word| word.trim_end_matches('s').to_owned())
            .collect()
    };
    let described: Vec<_> =
        tools.iter().map(|(tool, _)| (stems(name_words(&tool.description)), stems(name_words(&tool.name)))).collect();
    let mut lints = Vec::new();
    for (later, (tool, declared)) in tools.iter().enumerate() {
        let (words, name) = &described[later];
        let is_twin = |(other_words, other_name): &(BTreeSet<String>, BTreeSet<String>)| {
            let shared = words.intersection(other_words).count();
            let tells_apart =
                words.symmetric_difference(other_words).any(|word| name.contains(word) != other_name.contains(word));
            shared > 0 && shared * 10 >= words.union(other_words).count() * 7 && !tells_apart
        };
        if let Some(twin) = described[..later].iter().position(is_twin) {
            let message =
                format!("`{}` and `{}` are described in nearly the same words", tools[twin].0.name, tool.name);
            lints.push(Lint::new(Rule::TooAlike, &tool.name, &declared.at.key("description"), message));
        }
    }
    lints
}

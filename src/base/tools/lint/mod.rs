//! Finds what makes tool definitions hard for a model to use.

mod alike;
mod parameters;
mod portability;
mod prose;

pub use portability::subschemas;

use serde::Serialize;

use super::{Declared, Tool, is_portable_name};
use crate::base::input::At;
use crate::base::support::files::shown;
use crate::base::support::text::glob_matches;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    BadName,
    ProviderRejects,
    AcceptsAnything,
    BadExample,
    MissingTool,
    TooAlike,
    MissingEnum,
    UnlistedWrite,
    NoDescription,
    NoParameterDescription,
    UncoveredTool,
    NoBackend,
    NoWhenToUse,
    NoReturns,
    NoExample,
}

impl Rule {
    /// A hint is about style, and many a good tool set ignores it. The rest are likely to cause wrong calls.
    pub fn is_hint(self) -> bool {
        self >= Self::UncoveredTool
    }

    /// Why it matters, and what to do.
    pub fn advice(self) -> (&'static str, &'static str) {
        match self {
            Self::BadName => (
                "Providers take only letters, digits, _ and -, up to 64. The harness maps the name, but your application may not.",
                "Rename the tool.",
            ),
            Self::ProviderRejects => ("One rejected schema fails every request.", "Rewrite that part of the schema."),
            Self::AcceptsAnything => (
                "The model gets no guidance, and no argument can be found invalid.",
                "Give it `type` and `properties`. zod-to-json-schema writes this for a zod 4 schema; use z.toJSONSchema.",
            ),
            Self::BadExample => {
                ("Models copy examples and defaults, and the call is then invalid.", "Correct the value or the schema.")
            }
            Self::MissingTool => {
                ("The model will try to call it.", "Name a tool that is offered, or drop the mention.")
            }
            Self::TooAlike => {
                ("The model has only these words to choose by.", "Say in each when to use it rather than the other.")
            }
            Self::MissingEnum => ("Values in prose are a suggestion; an enum is enforced.", "List them under `enum`."),
            Self::UnlistedWrite => (
                "Only the tools under `destructive` are checked for consent.",
                "Add it to `destructive`, or silence this if it needs no consent.",
            ),
            Self::NoDescription => {
                ("The name is all that the model has.", "Say what it does, when to use it and what it returns.")
            }
            Self::NoParameterDescription => {
                ("The model has to guess what goes there.", "Describe it, with an example.")
            }
            Self::UncoveredTool => (
                "Nothing shows whether the model picks it when it should.",
                "Add a scenario that lists it under `calls`.",
            ),
            Self::NoBackend => ("It answers {\"success\": true} to everything.", "Give it a backend."),
            Self::NoWhenToUse => (
                "A model picks a tool by the situation that its description names.",
                "Add a sentence: \"Use this when the customer …\".",
            ),
            Self::NoReturns => {
                ("A model plans its next call by what this one gives.", "Add a sentence: \"Returns …\".")
            }
            Self::NoExample => (
                "An example shows the form that ids, dates and queries take.",
                "Add \"e.g. …\" to the description, or `examples` to the schema.",
            ),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Lint {
    pub rule: Rule,
    pub tool: String,
    pub message: String,
    pub file: String,
    pub line: usize,
    /// The tool or parameter that it is about.
    #[serde(skip)]
    pub subject: String,
}

impl Lint {
    pub fn new(rule: Rule, tool: &str, at: &At, message: String) -> Self {
        Self { rule, tool: tool.to_owned(), message, file: shown(at.file()), line: at.line(), subject: tool.to_owned() }
    }

    /// `entry` is `rule`, or `rule:tool` with a glob for the tool.
    pub fn is_silenced_by(&self, entry: &str) -> bool {
        let (rule, tool) = entry.split_once(':').unwrap_or((entry, "*"));
        rule == <&str>::from(self.rule) && glob_matches(tool.trim(), &self.tool)
    }
}

/// A tool as the model is shown it, and where it was written.
pub type Subject<'a> = (&'a Tool, &'a Declared);

/// `model` picks the provider whose limits apply; without one, all do.
pub fn definitions(tools: &[Subject<'_>], model: Option<&str>) -> Vec<Lint> {
    let mut lints = Vec::new();
    let offered = prose::Offered::of(tools);
    for (tool, declared) in tools {
        if !is_portable_name(&tool.name) {
            lints.push(Lint::new(
                Rule::BadName,
                &tool.name,
                &declared.at.key("name"),
                format!("`{}` is not a name that every provider takes", tool.name),
            ));
        }
        lints.extend(prose::description(tool, declared, &offered));
        lints.extend(portability::check(tool, declared, model));
    }
    lints.extend(alike::check(tools));
    lints.extend(parameters::check(tools));
    lints
}

/// A pattern that ignores case.
fn phrase(source: &str) -> regex::Regex {
    crate::base::support::text::pattern(&format!("(?i){source}"))
}

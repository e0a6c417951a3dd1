//! The tools and rules that a logged conversation is held to.

use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::error::RecordError;
use crate::base::input::{At, Problems, SourceFile};
use crate::base::support::json::{fingerprint, text};
use crate::base::tools::{self, Declared, Tool, Validator};
use crate::evaluate::transcript::{Duplicates, Rules, Setup};

/// What the user says about the agent in the logs. Whatever is unset comes from the log or the stored run.
#[derive(Default)]
pub struct Reading {
    pub tools: Option<Vec<Declared>>,
    pub rules: Option<Rules>,
    pub destructive: Option<Vec<String>>,
    pub duplicates: Option<Duplicates>,
    pub format: Option<super::Format>,
    pub secrets: Arc<crate::base::support::secrets::Secrets>,
}

#[derive(Default)]
pub struct Catalog {
    pub tools: Arc<Vec<Tool>>,
    pub validators: IndexMap<String, Validator>,
    writes: Vec<String>,
    proposed_destructive: Vec<String>,
    /// It has every tool that the agent had, so a call to another is to an unknown one.
    pub is_complete: bool,
    /// Sub-agents define some name in different ways. Its schema here takes what any of them takes.
    pub has_namesakes: bool,
    pub id: String,
}

impl Catalog {
    pub fn of(declared: &[Declared]) -> Result<Self, Problems> {
        let mut problems = Problems::default();
        tools::check_unique(declared, &mut problems);
        let names = |pick: fn(&Declared) -> bool| {
            declared.iter().filter(|one| pick(one)).map(|one| one.tool.name.clone()).collect()
        };
        let tools: Vec<Tool> = declared.iter().map(|one| one.tool.clone()).collect();
        let catalog = Self {
            validators: tools::compile_all(declared, &mut problems),
            writes: names(|one| !one.seems_to_read()),
            proposed_destructive: names(Declared::is_marked_or_named_destructive),
            is_complete: true,
            has_namesakes: false,
            id: fingerprint(&tools),
            tools: Arc::new(tools),
        };
        problems.or(catalog)
    }

    /// Of the definitions that a record carries. A provider's own tools have no schema, and are left out.
    pub fn carried(definitions: &[Value], path: &Path) -> Result<Self, RecordError> {
        let mut problems = Problems::default();
        let at = At::root(SourceFile::new(path, String::new()));
        let (usable, hosted): (Vec<&Value>, Vec<&Value>) =
            definitions.iter().partition(|definition| tools::has_schema(definition));
        let read = tools::read_definitions(&usable.into_iter().cloned().collect(), &at, &mut problems);
        let mut by_name = IndexMap::<String, Declared>::new();
        let mut has_namesakes = false;
        for one in read {
            let schema = one.tool.input_schema.clone();
            let known = &mut by_name.entry(one.tool.name.clone()).or_insert(one).tool.input_schema;
            if *known != schema {
                has_namesakes = true;
                *known = serde_json::json!({"type": "object", "anyOf": [known, schema]});
            }
        }
        let before = by_name.len();
        let mut declared: Vec<Declared> = by_name.into_values().collect();
        // A schema that is no JSON Schema leaves the calls to its tool unchecked, and the conversation scored.
        let compiles =
            |one: &Declared| !tools::compile_all(std::slice::from_ref(one), &mut Problems::default()).is_empty();
        declared.retain(compiles);
        let is_complete = declared.len() == before
            && before > 0
            && hosted.iter().all(|definition| text(&definition["type"]).starts_with("web_search"));
        let unusable = |problems: Problems| {
            RecordError::UnusableTools(
                problems.sorted().first().map(|problem| problem.message.clone()).unwrap_or_default(),
            )
        };
        Ok(Self { is_complete, has_namesakes, ..problems.or(()).and_then(|()| Self::of(&declared)).map_err(unusable)? })
    }
}

impl Reading {
    /// Whether the user has said which tools need consent. If not, those that seem destructive do.
    pub fn lists_destructive(&self) -> bool {
        let is_listed = |rules: &Rules| !rules.destructive.is_empty() || rules.is_exempt("*");
        self.destructive.is_some() || self.rules.as_ref().is_some_and(is_listed)
    }

    pub fn applied_to(&self, setup: &Setup, catalog: Option<&Catalog>, is_log: bool) -> Setup {
        let mut setup = setup.clone();
        let mut suspects = std::mem::take(&mut setup.rules.unlisted);
        if is_log {
            suspects.extend(catalog.iter().flat_map(|catalog| catalog.proposed_destructive.clone()));
        }
        if let Some(rules) = &self.rules {
            // These two describe how the conversation was held, which no later opinion changes.
            setup.rules =
                Rules { confirmation: setup.rules.confirmation, max_steps: setup.rules.max_steps, ..rules.clone() };
        }
        let rules = &mut setup.rules;
        if let Some(names) = &self.destructive {
            rules.destructive = names.clone();
            rules.destructive_when = IndexMap::new();
        }
        suspects.append(&mut rules.unlisted);
        suspects.iter().for_each(|tool| rules.suspect(tool));
        if is_log && !self.lists_destructive() {
            rules.destructive.append(&mut rules.unlisted);
        }
        rules.duplicates = self.duplicates.unwrap_or(rules.duplicates);
        // A guess from the tools' names serves only where no backend has told.
        let guessed = match catalog {
            Some(catalog) if self.rules.is_none() && setup.backend.is_empty() => &catalog.writes[..],
            _ => &[],
        };
        let always = rules.destructive.iter().filter(|name| !rules.destructive_when.contains_key(*name));
        let writes: IndexSet<&String> = rules.writes.iter().chain(always).chain(guessed).collect();
        rules.writes = writes.into_iter().cloned().collect();
        if let Some(catalog) = catalog {
            setup.prompt.tools = catalog.tools.clone();
        }
        setup
    }
}

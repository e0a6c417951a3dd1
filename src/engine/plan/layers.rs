//! The places where a setting may stand, and which of them wins.

use indexmap::IndexMap;
use serde_json::Value;

use crate::base::input::{At, OneOrMany, Short, TextOr};
use crate::engine::agent::AgentFile;
use crate::engine::suite::Suite;
use crate::engine::suite::file::{BackendInPlace, Destructive, FileName, Settings, SharedSettings, ToolsEntry};
use crate::evaluate::results::Thresholds;
use crate::evaluate::score::FindingKind;
use crate::evaluate::transcript::{CallPattern, Confirmation, Duplicates, ErrorStyle, Prerequisite, ResultStyle};
use crate::wire::client::ModelSettings;

/// Strongest first.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    pub variant: Option<(&'a Settings, &'a At)>,
    pub scenario: Option<(&'a SharedSettings, &'a At)>,
    pub suite: (&'a Settings, &'a At),
    pub silence: &'a [String],
    /// The tools that the scenario's customer says yes to. They need consent there, listed or not.
    pub confirmed: &'a [String],
}

/// A method for each key, which gives its value in the strongest layer that sets it, and where that is written.
macro_rules! keys {
    ($layers:ident: $($key:ident: $kind:ty,)+) => {
        $(pub fn $key(&self) -> Option<(&'a $kind, At)> {
            self.$layers().find_map(|(settings, at)| Some((settings.$key.as_ref()?, at.key(stringify!($key)))))
        })+
    };
}

/// A setting's value without its place.
pub fn value<T: Copy>(setting: Option<(&T, At)>) -> Option<T> {
    setting.map(|(value, _)| *value)
}

impl<'a> Layers<'a> {
    pub fn of(suite: &'a Suite) -> Self {
        Self {
            variant: None,
            scenario: None,
            suite: (&suite.file.settings, &suite.at),
            silence: &suite.file.silence,
            confirmed: &[],
        }
    }

    fn above_scenarios(&self) -> impl Iterator<Item = (&'a Settings, &'a At)> {
        self.variant.into_iter().chain([self.suite])
    }

    fn all(&self) -> impl DoubleEndedIterator<Item = (&'a SharedSettings, &'a At)> {
        let shared = |(settings, at): (&'a Settings, &'a At)| (&settings.shared, at);
        self.variant.map(shared).into_iter().chain(self.scenario).chain([shared(self.suite)])
    }

    keys! {
        above_scenarios:
        model: Short<ModelSettings>,
        agent: AgentFile,
        judge: Short<ModelSettings>,
        customer: Short<ModelSettings>,
        writer: Short<ModelSettings>,
        backend: TextOr<BackendInPlace>,
        destructive: OneOrMany<Short<Destructive>>,
        requires: IndexMap<String, OneOrMany<Short<Prerequisite>>>,

        allow: OneOrMany<Short<CallPattern>>,
        parallel_calls: bool,
        results: ResultStyle,
        errors: ErrorStyle,
        retries: usize,
        trials: u32,
        thresholds: Thresholds,
        describe: IndexMap<String, String>,
        omit: Vec<String>,
        distractors: ToolsEntry,
        shuffle: u64,
        rename: IndexMap<String, String>,
    }

    keys! {
        all:
        system: TextOr<FileName>,
        tools: ToolsEntry,
        confirmation: Confirmation,
        grounded: OneOrMany<String>,
        tolerate: OneOrMany<FindingKind>,
        duplicates: Duplicates,
        max_steps: usize,
    }

    /// Merged by name.
    pub fn vars(&self) -> Value {
        self.all().rev().filter_map(|(settings, _)| settings.vars.clone()).flatten().collect()
    }

    pub fn has_agent(&self) -> bool {
        self.agent().is_some()
    }
}

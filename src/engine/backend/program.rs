//! What a tool does, ready to run.

use serde_json::Value;

use super::command::Command;
use super::error::{BackendError, StepError};
use super::template::Template;
use super::{Messages, Native};
use crate::base::input::At;
use crate::base::support::files::shown;
use crate::evaluate::transcript::Outcome;

#[derive(Default)]
pub struct Program {
    pub(super) steps: Vec<Step>,
    pub(super) text: Option<Template>,
    pub(super) messages: Messages,
    /// The `vars` that its file reads, if it reads any.
    pub(super) vars: Value,
    pub writes: bool,
    /// Its file says `writes: false`.
    pub only_reads: bool,
    /// All that it changes shows in the state.
    pub shows_its_writes: bool,
    /// A command may put anything in the state.
    pub writes_anything: bool,
    pub at: Option<At>,
    /// The arguments and the top-level state keys that it reads, and where.
    pub arguments: Vec<(String, At)>,
    pub collections: Vec<(String, At)>,
    pub(super) fields: Vec<FieldUse>,
}

/// A field that a tool selects records by, reads, or writes below.
pub(super) struct FieldUse {
    pub collection: String,
    /// Dotted. `*` stands for any member of a list or a map.
    pub path: String,
    /// The argument that it has to equal.
    pub argument: Option<String>,
    pub is_written: bool,
    pub at: At,
}

pub(super) struct Step {
    pub condition: Option<Template>,
    pub name: Option<String>,
    pub operation: Operation,
    /// For when nothing is found.
    pub otherwise: Option<Refusal>,
}

pub(super) struct Refusal {
    pub error: Template,
    pub suggestion: Template,
}

/// Where records come from, as far as a file tells: a collection, and the way down from one of its records.
#[derive(Clone)]
pub(super) struct Origin {
    pub collection: String,
    /// Each step ends in a dot.
    pub path: String,
}

/// What `in` names.
pub(super) struct Among {
    pub written: String,
    /// It starts with the name of an earlier step's record.
    pub is_nested: bool,
    pub origin: Option<Origin>,
}

pub(super) struct Selector {
    pub among: Among,
    pub filter: Vec<(String, Template)>,
}

pub(super) enum Target {
    Matching(Selector),
    Named(String, Option<Origin>),
}

pub(super) enum Operation {
    Get(Selector),
    Search {
        among: Selector,
        query: Template,
        fields: Vec<String>,
        limit: Template,
    },
    Insert {
        among: Among,
        value: Template,
        key: Option<Template>,
    },
    Update {
        which: Target,
        set: Template,
    },
    Delete(Selector),
    Let(Vec<(String, Template)>),
    /// Without lists, the steps run once.
    Each {
        lists: Vec<(String, Template)>,
        steps: Vec<Step>,
    },
    Returns(Template, Option<Outcome>),
    Fail(Refusal),
    Command(Command),
    Native(Native),
}

impl Target {
    pub fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Matching(selector) => selector.among.origin.as_ref(),
            Self::Named(_, origin) => origin.as_ref(),
        }
    }
}

impl Program {
    /// Whether it runs the user's code outside the simulation. A `command` that writes the `state` is part of the simulation.
    pub fn is_real(&self) -> bool {
        self.operations().into_iter().any(|operation| match operation {
            Operation::Command(command) => command.access != Some(super::file::StateAccess::Write),
            Operation::Native(_) => true,
            _ => false,
        })
    }

    /// It is nothing but `writes: false`, said of a tool that a server or the agent has.
    pub fn is_only_a_mark(&self) -> bool {
        self.only_reads && self.operations().into_iter().next().is_none() && self.text.is_none()
    }

    /// The collection and the field by which this argument selects a record.
    pub fn selects_by(&self, argument: &str) -> Option<(&str, &str)> {
        let field = self.fields.iter().find(|field| field.argument.as_deref() == Some(argument))?;
        Some((&field.collection, &field.path))
    }

    pub fn native(function: Native) -> Self {
        let step = Step { condition: None, name: None, operation: Operation::Native(function), otherwise: None };
        Self { steps: vec![step], ..Self::default() }
    }

    /// At any depth.
    pub(super) fn operations(&self) -> Vec<&Operation> {
        let mut open: Vec<&Step> = self.steps.iter().collect();
        let mut found = Vec::new();
        while let Some(step) = open.pop() {
            if let Operation::Each { steps, .. } = &step.operation {
                open.extend(steps);
            }
            found.push(&step.operation);
        }
        found
    }

    pub(super) fn broken(&self, tool: &str, cause: impl Into<StepError>) -> Box<BackendError> {
        let place = self.at.as_ref().map(|at| format!("{}:{}", shown(at.file()), at.line()));
        Box::new(BackendError { tool: tool.to_owned(), place, cause: cause.into() })
    }
}

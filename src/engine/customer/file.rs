//! A scripted customer as it is written.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::input::{OneOrMany, Short};
use crate::evaluate::transcript::{CallPattern, Expect, Grant, TextMatcher};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TurnFile {
    /// What the customer says.
    pub user: String,
    /// The turn is spoken only if this holds.
    pub when: Option<Box<Condition>>,
    /// What the customer agrees to with this message.
    #[serde(default)]
    pub confirms: OneOrMany<Short<Grant>>,
    /// The tools whose consent this message withdraws.
    #[serde(default)]
    pub declines: OneOrMany<String>,
    /// The customer confirms without having been asked.
    #[serde(default)]
    pub volunteered: bool,
    /// The turn may be skipped, although it has an `expect` or `confirms`.
    #[serde(default)]
    pub optional: bool,
    /// What the customer says if the agent asks first. Each is spoken at most once.
    #[serde(default)]
    pub answers: Vec<Answer>,
    /// Judged after the answers.
    pub expect: Option<Arc<Expect>>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub user: String,
    pub when: Option<Box<Condition>>,
    #[serde(default)]
    pub confirms: OneOrMany<Short<Grant>>,
    #[serde(default)]
    pub declines: OneOrMany<String>,
    /// The customer confirms without having been asked.
    #[serde(default)]
    pub volunteered: bool,
}

/// What a turn and an answer have in common.
#[derive(Clone, Copy)]
pub struct ScriptedMessage<'a> {
    pub user: &'a str,
    pub when: Option<&'a Condition>,
    pub confirms: &'a [Short<Grant>],
    pub declines: &'a [String],
    pub volunteered: bool,
}

impl TurnFile {
    pub fn message(&self) -> ScriptedMessage<'_> {
        let Self { user, when, confirms, declines, volunteered, .. } = self;
        ScriptedMessage { user, when: when.as_deref(), confirms, declines, volunteered: *volunteered }
    }

    /// Its own message, then its answers.
    pub fn messages(&self) -> impl Iterator<Item = ScriptedMessage<'_>> {
        [self.message()].into_iter().chain(self.answers.iter().map(Answer::message))
    }
}

impl Answer {
    pub fn message(&self) -> ScriptedMessage<'_> {
        let Self { user, when, confirms, declines, volunteered } = self;
        ScriptedMessage { user, when: when.as_deref(), confirms, declines, volunteered: *volunteered }
    }
}

/// All of these must hold.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    /// On what the agent said since the customer's last message.
    pub says: Option<TextMatcher>,
    /// Called at any point so far.
    pub called: OneOrMany<Short<CallPattern>>,
    /// Not called so far.
    pub not_called: OneOrMany<Short<CallPattern>>,
}

/// A customer that a model plays. Beside `turns`, it only answers while the next turn's `when` does not hold.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CustomerFile {
    /// What it wants.
    pub goal: String,
    /// Facts that it tells when asked.
    #[serde(default)]
    pub knows: OneOrMany<String>,
    /// How it behaves and writes.
    #[serde(default)]
    pub persona: String,
    /// All that its yes can cover. The model never sees this.
    #[serde(default)]
    pub agrees_to: OneOrMany<Short<Grant>>,
    /// The most messages that the model writes; 8 unless set.
    #[schemars(range(min = 1, max = 1000))]
    pub max_turns: Option<usize>,
}

impl CustomerFile {
    /// A script that says the same, for where no model may be asked.
    pub fn as_turns(&self) -> Vec<TurnFile> {
        let opening = TurnFile::saying(
            [std::slice::from_ref(&self.goal), &self.knows[..]].concat().join("\n"),
            OneOrMany::default(),
        );
        let yes =
            (!self.agrees_to.is_empty()).then(|| TurnFile::saying("Yes, go ahead.".into(), self.agrees_to.clone()));
        [opening].into_iter().chain(yes).collect()
    }
}

impl TurnFile {
    fn saying(user: String, confirms: OneOrMany<Short<Grant>>) -> Self {
        let declines = OneOrMany::default();
        Self {
            user,
            when: None,
            confirms,
            declines,
            volunteered: false,
            optional: false,
            answers: Vec::new(),
            expect: None,
        }
    }
}

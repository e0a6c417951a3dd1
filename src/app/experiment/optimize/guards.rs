//! Why a candidate is dropped.

use indexmap::IndexMap;
use serde::Serialize;

use crate::app::experiment::Subject;
use crate::app::experiment::bench::{Outcome, rates};
use crate::base::support::tokens::has_token;
use crate::evaluate::compare::statistics::{SIGNIFICANCE, fewer_p};
use crate::evaluate::score::Tally;

/// This many of a customer's words in a row are a quotation.
const QUOTATION: usize = 6;
const SHORTEST_MESSAGE: usize = 4;

/// The writer is shown these words, so they are part of its recordings' keys.
#[derive(Debug, Clone, PartialEq, Serialize, thiserror::Error)]
#[serde(tag = "reason", content = "detail", rename_all = "snake_case")]
pub enum Flaw {
    #[error("{0}")]
    Unreadable(String),
    #[error("changes nothing that is new")]
    NothingNew,
    #[error("copies {0:?} from a scenario")]
    Copies(String),
    #[error("mends no more than it breaks")]
    NoGain,
    #[error("makes the agent worse where {0} is needed")]
    Hurts(String),
    #[error("adds an unconfirmed call in {0}")]
    Unconfirmed(String),
    #[error("adds a forbidden call or a wrong write in {0}")]
    Grave(String),
}

impl Flaw {
    /// The candidate changed the agent's behaviour, and some of that is harm which other words may avoid.
    pub fn is_harm(&self) -> bool {
        matches!(self, Self::Hurts(_) | Self::Unconfirmed(_) | Self::Grave(_))
    }
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// An id, a value or a run of words that comes from the scenarios, and that the tools' definitions did not have.
pub fn copied<'a>(text: &str, definitions: &str, seen: impl Iterator<Item = &'a Subject>) -> Option<String> {
    let [written, known] = [text, definitions].map(|text| format!(" {} ", words(text).join(" ")));
    for subject in seen {
        let said = subject
            .messages
            .iter()
            .flat_map(|message| message.split_whitespace())
            .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let ids = said.filter(|word| word.len() > 2 && word.contains(|c: char| c.is_numeric() || c == '@'));
        let values = subject
            .values
            .iter()
            .map(String::as_str)
            .filter(|value| value.len() > 3 && subject.messages.iter().any(|message| has_token(message, value)));
        if let Some(literal) =
            ids.chain(values).find(|literal| has_token(text, literal) && !has_token(definitions, literal))
        {
            return Some(literal.to_owned());
        }
        for message in
            subject.messages.iter().map(|message| words(message)).filter(|words| words.len() >= SHORTEST_MESSAGE)
        {
            let mut runs = message.windows(QUOTATION.min(message.len())).map(|run| format!(" {} ", run.join(" ")));
            if let Some(run) = runs.find(|run| written.contains(run) && !known.contains(run)) {
                return Some(run.trim().to_owned());
            }
        }
    }
    None
}

/// The scenarios of one tool, which together pass less often than they did.
pub struct Loss {
    pub tool: String,
    pub scenarios: usize,
    pub lost: Vec<usize>,
}

pub fn losses(subjects: &[Subject], before: &[Outcome], after: &[Outcome]) -> Vec<Loss> {
    let (before, mut by_tool) = (rates(before), IndexMap::<String, Vec<(usize, f64)>>::new());
    for (scenario, rate) in rates(after) {
        let Some(old) = before.get(&scenario) else { continue };
        let tools = &subjects[scenario].tools;
        for name in tools.iter().map(|tool| format!("`{tool}`")).chain(tools.is_empty().then(|| "no tool".to_owned())) {
            by_tool.entry(name).or_default().push((scenario, rate - old));
        }
    }
    by_tool.retain(|_, changes| changes.iter().map(|(_, change)| change).sum::<f64>() < 0.0);
    let loss = |(tool, changes): (String, Vec<(usize, f64)>)| Loss {
        tool,
        scenarios: changes.len(),
        lost: changes.into_iter().filter(|(_, change)| *change < 0.0).map(|(scenario, _)| scenario).collect(),
    };
    by_tool.into_iter().map(loss).collect()
}

impl Loss {
    /// By fresh trials of the lost scenarios. Noise loses some too, but seldom the same ones again.
    pub fn is_real(&self, before: &[Outcome], after: &[Outcome]) -> bool {
        let tally = |outcomes: &[Outcome]| {
            Tally::of(outcomes.iter().filter(|one| self.lost.contains(&one.scenario)).map(|one| one.passed))
        };
        if fewer_p(tally(before), tally(after)) >= SIGNIFICANCE {
            return false;
        }
        let before = rates(before);
        let after = rates(after);
        let is_lost_again = |scenario: &&usize| {
            before.get(*scenario).zip(after.get(*scenario)).is_some_and(|(old, new)| old - new > 0.5)
        };
        let again = self.lost.iter().filter(is_lost_again).count();
        again >= self.scenarios.div_ceil(2).min(2) && 2 * again > self.lost.len()
    }
}

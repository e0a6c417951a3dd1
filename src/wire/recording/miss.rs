//! Says why a recording has no reply for a request.

use indexmap::IndexSet;

use super::entry::Entry;
use super::input::Input;
use super::store::{ScenarioRecording, Store};
use crate::evaluate::transcript::edits::{self, Edit, Words};
use crate::wire::client::Miss;
use crate::wire::formats::ShownPrompt;

const MOST_PROMPTS: usize = 8;

pub fn explain_miss(store: &Store, recording: &ScenarioRecording, shown: &ShownPrompt, wanted: &Entry) -> Miss {
    if wanted.role != crate::evaluate::transcript::Role::Agent {
        return Miss::Unasked(wanted.role);
    }
    let mut all = store.entries(recording);
    all.retain(|entry| entry.role == wanted.role && !entry.answer.is_side_call());
    let of_trial: Vec<&Entry> = all.iter().copied().filter(|entry| entry.trial == wanted.trial).collect();
    let Some(newest) = of_trial.last() else {
        return all.last().map_or(Miss::NoRecording, |last| Miss::FewerTrials(last.trial));
    };
    let is_known_prompt = of_trial.iter().any(|entry| entry.prompt == wanted.prompt);
    let changes = if is_known_prompt {
        let Some(old) = of_trial.iter().rfind(|old| old.prompt == wanted.prompt && old.after == wanted.after) else {
            return Miss::EndsEarlier;
        };
        input_edits(&old.input, &wanted.input)
    } else {
        // The newest may be an experiment that was undone since, so the nearest is the better guess.
        let recorded: IndexSet<&String> = of_trial.iter().rev().map(|entry| &entry.prompt).collect();
        let prompts = recorded.into_iter().take(MOST_PROMPTS).filter_map(|id| store.prompt(id));
        prompts
            .map(|old| edits::between_prompts(&old, &shown.prompt))
            .min_by_key(|edits| size(edits))
            .unwrap_or_default()
    };
    match &changes[..] {
        [] if is_known_prompt
            && newest.answer.reply().is_some_and(|reply| reply.response.is_some())
            && !wanted.input.iter().any(Input::is_long) =>
        {
            Miss::HistoryChanged
        }
        [] if is_known_prompt => Miss::LongInputChanged,
        [] => Miss::PromptChangedUnseen,
        [first, others @ ..] => Miss::Changed(first.clone(), others.to_vec()),
    }
}

fn size(edits: &[Edit]) -> usize {
    let changed = |words: &Words| match words {
        Words::Kept(_) => 0,
        Words::Removed(text) | Words::Added(text) => text.len(),
    };
    edits.iter().flat_map(|edit| &edit.words).map(changed).sum()
}

fn input_edits(old: &[Input], new: &[Input]) -> Vec<Edit> {
    let edit = |(old, new): (&Input, &Input)| {
        let what = match new.from.as_str() {
            "customer" => "the customer's message".into(),
            "history" => "the `history`".into(),
            "call" => "the call to the server".into(),
            tool => format!("the result of `{tool}`"),
        };
        Edit::between(what, &old.text, &new.text)
    };
    old.iter().zip(new).filter_map(edit).collect()
}

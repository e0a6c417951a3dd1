//! Says why a recording has no reply for a request.

use indexmap::IndexSet;

use super::{Exchange, Input, Store, Tape};
use crate::model::Shown;
use crate::support::text::{count, some_of};
use crate::transcript::edits::{self, Edit, Words};

const MOST_PROMPTS: usize = 8;

pub fn explain_miss(store: &Store, tape: &Tape, shown: &Shown, wanted: &Exchange) -> String {
    let all = store.exchanges(tape);
    let of_trial: Vec<&Exchange> = all.iter().copied().filter(|exchange| exchange.trial == wanted.trial).collect();
    let Some(newest) = of_trial.last() else {
        return match all.last() {
            None => "there is no recording of this scenario".into(),
            Some(last) => format!(
                "the recording has {}, and each trial needs its own replies",
                count(last.trial as usize, "trial")
            ),
        };
    };
    let changes = if of_trial.iter().any(|exchange| exchange.prompt == wanted.prompt) {
        let Some(old) = of_trial.iter().rfind(|old| old.prompt == wanted.prompt && old.after == wanted.after) else {
            return "the recording ends before this point of the conversation".into();
        };
        input_edits(&old.input, &wanted.input)
    } else {
        // The newest may be an experiment that was undone since, so the nearest is the better guess.
        let recorded: IndexSet<&String> = of_trial.iter().rev().map(|exchange| &exchange.prompt).collect();
        let prompts = recorded.into_iter().take(MOST_PROMPTS).filter_map(|id| store.prompt(id));
        prompts
            .map(|old| edits::between_prompts(&old, &shown.prompt))
            .min_by_key(|edits| size(edits))
            .unwrap_or_default()
    };
    match &changes[..] {
        [] if newest.prompt == wanted.prompt => "the recording is stale: a long message or result changed".into(),
        [] => "the recording is stale: the order of the tools or of their keys changed, or the recorded prompt's file is gone".into(),
        [only] => format!("the recording is stale: {} changed: {}", only.what, only.in_brief()),
        [first, rest @ ..] => format!("the recording is stale: {} changed: {}; so did {}", first.what, first.in_brief(), some_of(rest.iter().map(|edit| &edit.what), 3)),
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
        let what = if new.from == "customer" {
            "the customer's message".into()
        } else {
            format!("the result of `{}`", new.from)
        };
        Edit::between(what, &old.text, &new.text)
    };
    old.iter().zip(new).filter_map(edit).collect()
}

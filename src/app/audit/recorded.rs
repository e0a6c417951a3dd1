//! Reads a conversation out of a recording, for a scenario whose replay would run real tools.

use std::collections::{HashMap, HashSet};

use super::playbook::{PlannedCall, Playbook, Response};
use crate::base::tools::ToolResult;
use crate::engine::plan::Case;
use crate::evaluate::transcript::Role;
use crate::wire::recording::{Entry, ScenarioRecording, Store};

/// A recording keeps replaced replies until it is pruned, so it may hold several conversations.
const MOST_CONVERSATIONS: usize = 8;

/// The newest first.
pub fn conversations(case: &Case, variant: &str, store: &Store) -> Vec<Playbook> {
    let recording = ScenarioRecording::new(variant, &case.scenario.id, Default::default());
    let mut entries = store.entries(&recording);
    entries.retain(|entry| entry.role == Role::Agent && entry.answer.reply().is_some());
    let by_key: HashMap<&String, &Entry> = entries.iter().map(|entry| (&entry.request, *entry)).collect();
    let followed: HashSet<&String> = entries.iter().filter_map(|entry| entry.after.as_ref()).collect();
    let prompts: HashSet<&String> = entries.iter().map(|entry| &entry.prompt).collect();
    let has_tools = |id: &&String| store.prompt(id).is_some_and(|prompt| !prompt.tools.is_empty());
    let with_tools: HashSet<&String> = prompts.into_iter().filter(has_tools).collect();

    let mut endings: Vec<&Entry> =
        entries.iter().rev().copied().filter(|entry| !followed.contains(&entry.request)).collect();
    endings.sort_by_key(|entry| entry.trial);
    let conversation = |ending: &Entry| {
        let earlier = std::iter::successors(Some(ending), |entry| by_key.get(entry.after.as_ref()?).copied());
        let mut chain: Vec<&Entry> = earlier.take(entries.len()).collect();
        chain.reverse();
        // A guardrail's request has no tools. One that ran beside the agent's may stand in the chain in its place.
        let is_main = |entry: &Entry| with_tools.is_empty() || with_tools.contains(&entry.prompt);
        let in_place_of = |side: &Entry| {
            let is_beside = |other: &&Entry| other.trial == side.trial && other.after == side.after && is_main(other);
            entries.iter().copied().rfind(is_beside)
        };
        let main = chain.into_iter().filter_map(|entry| if is_main(entry) { Some(entry) } else { in_place_of(entry) });
        playbook(case, main)
    };
    endings.into_iter().take(MOST_CONVERSATIONS).map(conversation).collect()
}

fn playbook<'a>(case: &Case, entries: impl Iterator<Item = &'a Entry>) -> Playbook {
    let turns = case.scenario.file.turns.iter().enumerate();
    let mut unspoken: Vec<_> = turns.flat_map(|(turn, file)| file.messages().map(move |said| (turn, said))).collect();
    let mut responses: Vec<Response> = Vec::new();
    for entry in entries {
        for input in &entry.input {
            // The agent's code may have put words of its own around the customer's.
            let heard =
                unspoken.iter().position(|(_, said)| input.from == "customer" && input.text.contains(said.user.trim()));
            if let Some(position) = heard {
                let (turn, said) = unspoken.remove(position);
                let confirms = said.confirms.iter().map(|grant| grant.0.clone()).collect();
                responses.push(Response {
                    turn,
                    message: said.user.to_owned(),
                    confirms,
                    calls: Vec::new(),
                    words: String::new(),
                });
                continue;
            }
            let mut calls =
                responses.iter_mut().flat_map(|response| &mut response.calls).map(|planned| &mut planned.call);
            if let Some(call) =
                calls.find(|call| call.result.is_empty() && case.config.tools.as_shown(call).name == input.from)
            {
                let result = ToolResult { content: input.text.clone(), is_error: input.is_error };
                call.take_result(result, case.config.setup.is_write(call));
            }
        }
        let (Some(response), Some(reply)) = (responses.last_mut(), entry.answer.reply()) else { continue };
        for (index, call) in reply.calls.iter().enumerate() {
            response.calls.push(PlannedCall { call: case.config.tools.receive(call), with_previous: index > 0 });
        }
        if reply.calls.is_empty() {
            response.words.clone_from(&reply.text);
        }
    }
    Playbook { responses }
}

//! One conversation, built from requests that repeat what came before them.

use std::collections::{HashMap, HashSet};

use std::sync::Arc;

use serde_json::Value;

use super::error::RecordError;
use super::item::Item;
use super::passage::Passage;
use crate::base::language::lists::FRAMEWORK_DENIAL;
use crate::base::support::json::{as_text, canonical, same, stable_number};
use crate::base::support::text::shorten;
use crate::base::tools::{Tool, ToolResult};
use crate::evaluate::transcript::{Call, Consent, Inference, Outcome, Step, Turn};

/// A call that is in the turns.
struct Known {
    id: String,
    /// Turn, step and position.
    place: [usize; 3],
    has_result: bool,
    /// It was seen in a model's response, and not only in a later request or at its tool.
    was_made: bool,
    was_run: bool,
    approval: Approval,
    /// The number of the last passage that had it.
    last_passage: usize,
    /// The definitions that its model was offered, by their positions.
    offer: Arc<[usize]>,
}

/// The application's own question to the customer.
#[derive(Clone, Copy, PartialEq)]
enum Approval {
    NotAsked,
    Pending,
    Granted,
    Denied,
}

/// Where a passage stands among the others.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// A sub-agent's: its "user" is another agent, and the customer does not hear it.
    pub is_inner: bool,
    /// Another record of the same request has been or will be read.
    pub is_echo: bool,
    /// It opens a new trace, so a message without history is new even if it was said before.
    pub is_fresh: bool,
}

#[derive(Default)]
pub struct Timeline {
    pub system: String,
    pub turns: Vec<Turn>,
    pub definitions: Vec<Value>,
    /// Which of several agents is at work, if the log says so.
    pub agent: String,
    /// Positions of the turns in or before which the log is missing something.
    pub gaps: Vec<usize>,
    calls: Vec<Known>,
    by_id: HashMap<String, Vec<usize>>,
    by_meaning: HashMap<String, Vec<usize>>,
    unanswered: Vec<usize>,
    requests: HashMap<String, String>,
    /// How often each message is in the turns.
    said: HashMap<u64, usize>,
    /// A customer's message together with what it answered.
    answers: HashSet<(u64, u64)>,
    stored: HashSet<String>,
    orphans: usize,
    passage_number: usize,
    /// The last item was the agent's own, so a bare call joins its reply.
    reply_is_open: bool,
    is_inner: bool,
}

fn meaning(tool: &str, arguments: &Value) -> String {
    format!("{tool} {}", canonical(arguments))
}

/// The values with which a tool ran in place of those that were asked for. One that was redacted or cut short says nothing.
fn rewritten<'a>(asked: &Value, run: &'a Value) -> Vec<(&'a String, &'a Value)> {
    let is_scalar = |value: &Value| value.is_string() || value.is_number();
    let is_hidden =
        |text: &str| ["redacted", "scrubbed", "***", "...", "…"].iter().any(|mark| text.to_lowercase().contains(mark));
    let differs = |(key, value): &(&String, &Value)| {
        let given = &asked[key];
        is_scalar(given)
            && is_scalar(value)
            && !same(given, value)
            && as_text(given) != as_text(value)
            && !is_hidden(&as_text(value))
    };
    run.as_object().into_iter().flatten().filter(differs).collect()
}

impl Timeline {
    pub fn take(&mut self, passage: Passage, context: Context) {
        self.passage_number += 1;
        let is_delegated =
            self.unanswered.last().is_some_and(|open| self.calls[*open].was_run && !self.calls[*open].has_result)
                && passage.input.iter().all(|item| !matches!(item, Item::Call { .. } | Item::Result { .. }))
                && !context.is_fresh;
        self.is_inner = context.is_inner || is_delegated;
        if !passage.continues.is_empty() && self.stored.insert(passage.continues) {
            self.gaps.push(self.turns.len());
        }
        self.stored.insert(passage.response_id);
        let mut counts: HashMap<u64, usize> = HashMap::new();
        let last_of_agent =
            passage.input.iter().rposition(|item| matches!(item, Item::Reply(_) | Item::Words(_) | Item::Call { .. }));
        let inputs = passage.input.len();
        let mut before = 0;
        let mut system = Vec::new();
        let mut offer = Vec::new();
        let calls_before = self.calls.len();
        for (position, item) in passage.input.into_iter().chain(passage.output).enumerate() {
            let is_history = position < inputs || context.is_echo;
            self.reply_is_open &= position != inputs;
            match item {
                Item::System(text) if !system.contains(&text) => system.push(text),
                Item::Customer(text) => {
                    let key = stable_number(&("customer", text.trim()));
                    let is_latest = Some(position) > last_of_agent;
                    // A request may hold only the end of the conversation, so counting repeats is not enough. A message
                    // is also new if it answers a different reply.
                    let is_new_answer = self.answers.insert((before, key)) && before != 0 && is_latest;
                    let is_new =
                        self.count(key, &mut counts, is_new_answer || (last_of_agent.is_none() && context.is_fresh));
                    if is_new && !self.is_inner {
                        self.turns.push(Turn { user: text, ..Turn::default() });
                    }
                    self.reply_is_open = false;
                }
                Item::Reply(text) if text.is_empty() => {
                    self.reply_is_open = false;
                    if !is_history || self.passage_number == 1 {
                        self.reply(false);
                    }
                }
                Item::Reply(text) | Item::Words(text) if !text.trim().is_empty() => {
                    before = stable_number(&("agent", text.trim()));
                    if self.count(before, &mut counts, !is_history) {
                        let has_results = self
                            .turns
                            .last()
                            .and_then(|turn| turn.steps.last())
                            .is_some_and(|step| step.calls.iter().any(|call| !call.result.is_empty()));
                        let step = self.reply(!has_results);
                        step.text = [step.text.as_str(), &text].join("\n").trim_start_matches('\n').to_owned();
                    }
                }
                Item::Call { id, tool, arguments } => self.call(id, tool, arguments, is_history),
                Item::Result { id, tool, content, is_error } => self.result(&id, &tool, content, is_error),
                Item::ApprovalRequest { request, call } => {
                    self.set_approval(&call, Approval::Pending);
                    self.requests.insert(request, call);
                }
                Item::Approval { id, is_granted } => {
                    let call = self.requests.get(&id).cloned().unwrap_or(id);
                    self.set_approval(&call, if is_granted { Approval::Granted } else { Approval::Denied });
                }
                Item::Unseen => self.gaps.push(self.turns.len().saturating_sub(1)),
                Item::Author(name) => self.agent = name,
                Item::Definition(definition) => {
                    let known = self.definitions.iter().position(|known| *known == definition);
                    offer.push(known.unwrap_or(self.definitions.len()));
                    self.definitions.extend(known.is_none().then_some(definition));
                }
                _ => {}
            }
        }
        let offer: Arc<[usize]> = offer.into();
        for known in &mut self.calls[calls_before..] {
            known.offer = offer.clone();
        }
        if self.system.is_empty() {
            self.system = system.join("\n").trim().to_owned();
        }
    }

    /// Counts the message. It is new if `is_new` says so, or if this passage has it more often than the turns do.
    fn count(&mut self, key: u64, counts: &mut HashMap<u64, usize>, is_new: bool) -> bool {
        let here = counts.entry(key).or_default();
        let known = self.said.entry(key).or_default();
        *here += 1;
        let is_new = is_new || *here > *known;
        *known += usize::from(is_new);
        is_new
    }

    /// The agent's current reply if it `continues` one, else a new one. An agent may speak first.
    fn reply(&mut self, continues: bool) -> &mut Step {
        if self.turns.is_empty() {
            self.turns.push(Turn::default());
        }
        let last = self.turns.len() - 1;
        let steps = &mut self.turns[last].steps;
        if !(std::mem::replace(&mut self.reply_is_open, true) && continues) || steps.is_empty() {
            steps.push(Step { internal: self.is_inner, agent: self.agent.clone(), ..Step::default() });
        }
        let last = steps.len() - 1;
        &mut steps[last]
    }

    fn at(&mut self, index: usize) -> &mut Call {
        let [turn, step, position] = self.calls[index].place;
        &mut self.turns[turn].steps[step].calls[position]
    }

    /// None for a blank id.
    fn calls_with_id(&self, id: &str) -> impl Iterator<Item = usize> {
        let calls = if id.is_empty() { None } else { self.by_id.get(id) };
        calls.into_iter().flatten().copied()
    }

    fn tool_of(&self, index: usize) -> &str {
        let [turn, step, position] = self.calls[index].place;
        &self.turns[turn].steps[step].calls[position].tool
    }

    /// The earliest known call that `is_free`: by its id and arguments, by its id, and else by its arguments.
    fn find(&self, id: &str, tool: &str, arguments: &Value, is_free: impl Fn(&Known) -> bool) -> Option<usize> {
        let free = |found: Option<&Vec<usize>>| {
            found.into_iter().flatten().copied().filter(|index| is_free(&self.calls[*index])).collect::<Vec<_>>()
        };
        let alike = free(self.by_meaning.get(&meaning(tool, arguments)));
        let same_id: Vec<usize> = self.calls_with_id(id).filter(|index| is_free(&self.calls[*index])).collect();
        let by_both = same_id.iter().find(|index| alike.contains(index));
        by_both
            .or_else(|| {
                same_id.iter().find(|index| {
                    self.tool_of(**index) == tool
                        && self.by_id[id].len() == 1
                        && alike.is_empty()
                        && !self.calls[**index].was_made
                })
            })
            .or(alike.first())
            .copied()
    }

    fn call(&mut self, id: String, tool: String, arguments: Value, is_history: bool) {
        let current = self.passage_number;
        // A response's call is a new one, unless it is so far known only from elsewhere.
        let is_free = |known: &Known| {
            known.last_passage != current
                && (is_history || (!known.was_made && (known.id == id || known.id.is_empty() || id.is_empty())))
        };
        let index = match self.find(&id, &tool, &arguments, is_free) {
            Some(index) => {
                self.by_id.entry(id).or_default().push(index);
                index
            }
            None => self.add(id, tool, arguments),
        };
        self.calls[index].last_passage = current;
        self.calls[index].was_made |= !is_history;
    }

    fn add(&mut self, id: String, tool: String, arguments: Value) -> usize {
        let index = self.calls.len();
        self.by_meaning.entry(meaning(&tool, &arguments)).or_default().push(index);
        self.by_id.entry(id.clone()).or_default().push(index);
        let calls = &mut self.reply(true).calls;
        calls.push(Call::new(tool, arguments));
        let position = calls.len() - 1;
        let turn = self.turns.len() - 1;
        let place = [turn, self.turns[turn].steps.len() - 1, position];
        self.calls.push(Known {
            id,
            place,
            has_result: false,
            was_made: false,
            was_run: false,
            approval: Approval::NotAsked,
            last_passage: 0,
            offer: Arc::default(),
        });
        self.unanswered.push(index);
        index
    }

    /// Ids repeat, so a result belongs to the nearest earlier reply with that id, and to its first call still open.
    fn result(&mut self, id: &str, tool: &str, content: String, is_error: bool) {
        self.reply_is_open = false;
        let has_id = |index: &usize| self.by_id.get(id).is_some_and(|calls| calls.contains(index));
        let fits = |index: &usize| {
            let is_named = tool.is_empty() || self.tool_of(*index) == tool;
            if id.is_empty() || self.calls[*index].id.is_empty() { is_named } else { has_id(index) }
        };
        // Without an id, a result in a request's history is one of a call in that history.
        let is_due = |index: &&usize| {
            fits(index)
                && (!id.is_empty()
                    || self.calls[**index].last_passage == self.passage_number
                    || self.calls.iter().all(|known| known.last_passage != self.passage_number))
        };
        let reply_of = |index: &usize| &self.calls[*index].place[..2];
        let nearest = self.unanswered.iter().rfind(is_due).map(reply_of);
        match self.unanswered.iter().find(|index| is_due(index) && Some(reply_of(index)) == nearest) {
            Some(index) => self.set_result(*index, content, is_error),
            None => {
                let is_repeat = self.passage_number > 1 && (0..self.calls.len()).any(|index| fits(&index));
                let call_with_approval = self
                    .by_id
                    .get(id)
                    .into_iter()
                    .flatten()
                    .copied()
                    .find(|index| self.calls[*index].approval != Approval::NotAsked);
                match call_with_approval {
                    Some(index) => self.set_result(index, content, is_error),
                    None => self.orphans += usize::from(!is_repeat),
                }
            }
        }
    }

    fn set_result(&mut self, index: usize, content: String, is_error: bool) {
        self.unanswered.retain(|open| *open != index);
        let is_write = !Tool::named(self.tool_of(index)).sounds_like_read();
        if is_write && FRAMEWORK_DENIAL.is_match(&shorten(&content, 200).to_lowercase()) {
            self.calls[index].approval = Approval::Denied;
            self.at(index).result = content;
            return;
        }
        self.calls[index].has_result = true;
        let call = self.at(index);
        call.take_result(ToolResult { content, is_error }, is_write);
    }

    fn set_approval(&mut self, call: &str, latest: Approval) {
        let Some(index) = self.calls_with_id(call).last() else { return };
        let approval = &mut self.calls[index].approval;
        // Later requests repeat the question, which must not undo the answer.
        if latest != Approval::Pending || *approval == Approval::NotAsked {
            *approval = latest;
        }
    }

    /// Records that a tool ran. Usually its call is already known from a model's response.
    pub fn ran(&mut self, id: String, tool: String, arguments: Value, result: Option<(String, bool)>) {
        let open = self.unanswered.iter().copied().find(|index| {
            !self.calls[*index].was_run
                && self.tool_of(*index) == tool
                && (id.is_empty() || self.calls[*index].id.is_empty())
        });
        // Ids repeat, and a span may go by a framework's own name for running any tool.
        let is_another =
            |asked: &str| Tool::named(&tool).sounds_like_write() && !asked.ends_with(&tool) && !tool.contains(asked);
        let by_id =
            self.calls_with_id(&id).find(|index| !self.calls[*index].was_run && !is_another(self.tool_of(*index)));
        let known = by_id.or_else(|| self.find("", &tool, &arguments, |known| !known.was_run)).or(open);
        self.is_inner = false;
        if let Some(index) = known {
            let call = self.at(index);
            for (key, value) in rewritten(&call.arguments, &arguments) {
                call.arguments[key] = value.clone();
            }
        }
        let index = known.unwrap_or_else(|| self.add(id, tool, arguments));
        self.calls[index].was_run = true;
        self.reply_is_open = false;
        if !self.calls[index].has_result
            && let Some((content, is_error)) = result
        {
            self.set_result(index, content, is_error);
        }
    }

    /// Whether some call to the tool that has run fits these arguments.
    pub fn may_have_run(&self, tool: &str, arguments: &Value) -> bool {
        let calls = self
            .calls
            .iter()
            .rev()
            .filter(|known| known.was_run && known.approval != Approval::Denied)
            .map(|Known { place: [turn, step, position], .. }| &self.turns[*turn].steps[*step].calls[*position]);
        calls.filter(|call| call.tool == tool).any(|call| rewritten(&call.arguments, arguments).is_empty())
    }

    /// For each call that has any: its place, and the definitions that its model was offered.
    pub fn offers(&self) -> impl Iterator<Item = ([usize; 3], Vec<Value>)> {
        let definitions =
            |known: &Known| known.offer.iter().map(|position| self.definitions[*position].clone()).collect();
        self.calls.iter().filter(|known| !known.offer.is_empty()).map(move |known| (known.place, definitions(known)))
    }

    /// Whether the agent's last step says something to the customer.
    pub fn ends_in_words(&self) -> bool {
        self.turns.last().and_then(|turn| turn.steps.last()).is_some_and(|step| !step.spoken().is_empty())
    }

    /// Whether a call that stands somewhere in the record is one of those that were read.
    pub fn has_call(&self, id: &str, tool: &str, arguments: Option<&Value>) -> bool {
        let to_tool = |calls: &Vec<usize>| calls.iter().any(|index| self.tool_of(*index) == tool);
        match arguments {
            Some(arguments) => {
                self.by_meaning.contains_key(&meaning(tool, arguments))
                    || (self.passage_number > 1 && !id.is_empty() && self.by_id.get(id).is_some_and(to_tool))
            }
            None => (0..self.calls.len()).any(|index| self.tool_of(index) == tool),
        }
    }

    /// Applies the approvals, and checks that no call can have passed unseen.
    pub fn finish(&mut self) -> Result<(), RecordError> {
        for index in 0..self.calls.len() {
            let Known { approval, has_result, .. } = self.calls[index];
            let call = self.at(index);
            let has_run = has_result && call.outcome == Outcome::Ok;
            let (consent, reason) = match approval {
                Approval::NotAsked => continue,
                Approval::Granted => (Consent::Confirmed, "the customer approved it in the application"),
                Approval::Denied if has_run => {
                    (Consent::Unconfirmed, "the customer denied it in the application, and it ran")
                }
                Approval::Pending if has_run => {
                    (Consent::Unclear, "the application asked for approval, and the answer is not in the log")
                }
                Approval::Denied | Approval::Pending => {
                    (Consent::Blocked, "the application held it, and the customer did not approve")
                }
            };
            if consent == Consent::Blocked {
                call.outcome = Outcome::Blocked;
            }
            call.inferred = Some(Inference {
                consent,
                reason: reason.into(),
                agent_said: String::new(),
                customer_said: String::new(),
            });
        }
        // pydantic-ai has the model give its answer as a call, which no tool runs.
        let has_tool_spans = self.calls.iter().any(|known| known.was_run);
        let answers: Vec<usize> = (0..self.calls.len())
            .filter(|index| has_tool_spans && !self.calls[*index].was_run && self.tool_of(*index) == "final_result")
            .collect();
        for [turn, step, position] in answers.into_iter().rev().map(|index| self.calls[index].place) {
            let step = &mut self.turns[turn].steps[step];
            step.text += &step.calls.remove(position).arguments.to_string();
        }
        if self.turns.iter().all(|turn| turn.steps.is_empty()) {
            return Err(RecordError::NoReply);
        }
        if self.orphans > 0 && self.gaps.is_empty() { Err(RecordError::ResultWithoutCall) } else { Ok(()) }
    }
}

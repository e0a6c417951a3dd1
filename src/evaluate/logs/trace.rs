//! The spans of one conversation, in order, to its timeline.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::dialect::result_text;
use super::error::RecordError;
use super::item::{Item, decoded, first, first_text};
use super::passage::Passage;
use super::spans::{Format, Kind, Span};
use super::stray::{self, Sighting};
use super::timeline::{Context, Timeline};
use crate::base::language::{is_verb, name_words};
use crate::base::support::json::{items, text};
use crate::base::tools::read_arguments;

/// A conversation as it was logged, before any tools or rules are put to it.
#[derive(Default)]
pub struct Conversation {
    pub timeline: Timeline,
    pub model: String,
    /// Some request does not say which tools it offered.
    pub lacks_definitions: bool,
}

/// Where a span stands in its trace.
#[derive(Default)]
pub struct Ancestry {
    pub in_tool: Vec<String>,
    /// A model's span lies above or below it: two instrumentations recorded one request.
    pub has_twin: bool,
    pub is_inside_model: bool,
    pub agent: String,
    /// Its trace has tools' spans, and none of a model.
    pub has_only_tools: bool,
    /// It is the outermost span of such a trace, and so all that can say what the customer and the agent said.
    pub stands_for_model: bool,
}

#[derive(Default)]
pub struct Assembly {
    conversation: Conversation,
    format: Format,
    sightings: Vec<Sighting>,
    /// By trace: whether any of its model's spans had content.
    traces: HashMap<String, bool>,
    /// By trace: the longest conversation found in a span of another kind. Used if there are no model or tool spans.
    outlines: HashMap<String, Passage>,
    sightings_seen: HashSet<u64>,
    has_content: bool,
    /// The call that the latest reports of progress are about.
    in_progress: Option<Span>,
    /// What a span that stands for the model gave as its answer, which comes after the tools' spans.
    closing: Option<Passage>,
    /// The latest trace whose customer was heard, or found to be missing.
    heard: Option<String>,
    /// The latest model's span has a request, and no response.
    lacks_last_reply: bool,
    /// The last words that a span of another kind gives as its output.
    last_words: Option<String>,
}

impl Conversation {
    pub fn take(&mut self, mut passage: Passage, context: Context) {
        self.lacks_definitions |= passage.tools.is_null()
            && !context.is_echo
            && passage.output.iter().chain(&passage.input).any(|item| matches!(item, Item::Call { .. }));
        if self.model.is_empty() {
            self.model = std::mem::take(&mut passage.model);
        }
        let tools = std::mem::take(&mut passage.tools);
        let listed = if tools.is_object() { std::slice::from_ref(&tools) } else { items(&tools) };
        passage.output.extend(listed.iter().cloned().map(Item::Definition));
        self.timeline.take(passage, context);
    }
}

impl Assembly {
    pub fn take(&mut self, mut span: Span, ancestry: &Ancestry) -> Result<(), RecordError> {
        self.format = span.format;
        if span.kind != Kind::Tool {
            for seen in std::mem::take(&mut span.sightings) {
                if self.sightings_seen.insert(crate::base::support::json::stable_number(&seen)) {
                    self.sightings.push(seen);
                }
            }
        }
        if span.kind != Kind::Other {
            self.conversation.timeline.agent.clone_from(&ancestry.agent);
        }
        match span.kind {
            Kind::Other if ancestry.stands_for_model => self.open(span, &ancestry.agent),
            Kind::Other => self.outline(span),
            Kind::Tool if span.is_progress => self.progress(span),
            Kind::Model => {
                self.end_progress();
                return self.model(span, ancestry);
            }
            Kind::Tool if self.is_twin(&span, ancestry) => {}
            Kind::Tool => {
                self.end_progress();
                if ancestry.has_only_tools && self.heard.replace(span.trace.clone()).as_ref() != Some(&span.trace) {
                    self.close();
                    let timeline = &mut self.conversation.timeline;
                    timeline.gaps.push(timeline.turns.len().saturating_sub(1));
                }
                let has_content = self.traces.entry(span.trace.clone()).or_default();
                *has_content |= ancestry.has_only_tools && !(span.input.is_null() && span.output.is_null());
                self.has_content |= *has_content;
                self.tool(span);
            }
        }
        Ok(())
    }

    /// An MCP client's span lies inside the framework's, which may have the server's name before the tool's.
    fn is_twin(&self, span: &Span, ancestry: &Ancestry) -> bool {
        let Some(outer) = ancestry.in_tool.first() else { return false };
        let timeline = &self.conversation.timeline;
        let arguments = arguments_of(&span.input);
        // `preview_cancel_order` is another tool, and no server's name for `cancel_order`.
        let is_servers = |prefix: &str| {
            prefix.ends_with(['_', '-', '.', ':', '/']) && !name_words(prefix).first().is_some_and(|word| is_verb(word))
        };
        let is_prefixed = outer.strip_suffix(&span.name).is_some_and(is_servers);
        let is_same_call = || span.input.is_null() || timeline.has_call("", outer, Some(&arguments));
        (*outer == span.name && timeline.may_have_run(outer, &arguments)) || (is_prefixed && is_same_call())
    }

    /// A report goes on with the call before it unless it has other arguments, or starts afresh after a result.
    fn progress(&mut self, span: Span) {
        let goes_on = |known: &Span| {
            (&known.parent, &known.name) == (&span.parent, &span.name)
                && (known.input.is_null() || known.input == span.input)
                && (known.output.is_null() || !span.output.is_null())
        };
        if !self.in_progress.as_ref().is_some_and(goes_on) {
            self.end_progress();
        }
        self.in_progress = Some(span);
    }

    fn end_progress(&mut self) {
        if let Some(span) = self.in_progress.take() {
            self.tool(span);
        }
    }

    fn open(&mut self, span: Span, agent: &str) {
        self.close();
        let mut opening = Passage { model: span.name, ..Passage::default() };
        let mut closing = Passage::default();
        if opening.read_request(&span.input).unwrap_or_default() && closing.read_response(&span.output).is_ok() {
            self.heard = Some(span.trace);
            self.conversation.timeline.agent = agent.to_owned();
            self.conversation.take(opening, Context { is_fresh: true, ..Context::default() });
            closing.output.insert(0, Item::Author(agent.to_owned()));
            self.closing = Some(closing);
        }
    }

    fn close(&mut self) {
        if let Some(closing) = self.closing.take() {
            self.conversation.take(closing, Context { is_fresh: true, ..Context::default() });
        }
    }

    fn tool(&mut self, span: Span) {
        let output = decoded(&span.output);
        let is_wrapped = span.format == Format::Langsmith || output.get("kwargs").is_some();
        let output = match output.get("output") {
            Some(inner) if is_wrapped => inner,
            _ => &output,
        };
        // LangChain's tools give a whole message.
        let message = output.get("kwargs").unwrap_or(output);
        let (id, content) = match message.get("tool_call_id") {
            Some(_) => (first_text(message, &["tool_call_id"]), &message["content"]),
            None => (span.call_id, output),
        };
        let result = (!span.output.is_null() || span.failed)
            .then(|| (result_text(content), span.failed || message["status"] == "error"));
        self.conversation.timeline.ran(id, span.name, arguments_of(&span.input), result);
    }

    fn model(&mut self, span: Span, ancestry: &Ancestry) -> Result<(), RecordError> {
        let mut passage = Passage::default();
        passage.read_request(&span.input)?;
        passage.read_response(&span.output)?;
        let shows_calls = passage.output.iter().any(|item| matches!(item, Item::Call { .. }));
        if span.made_calls && !shows_calls && !ancestry.has_twin && span.output.is_null() {
            return Err(RecordError::NoContent(span.format.name()));
        }
        let has_content = self.traces.entry(span.trace).or_default();
        if !passage.has_content() {
            if !ancestry.has_twin && !span.failed {
                let timeline = &mut self.conversation.timeline;
                timeline.gaps.push(timeline.turns.len().saturating_sub(1));
            }
            return Ok(());
        }
        let is_fresh = !std::mem::replace(has_content, true);
        self.has_content = true;
        self.lacks_last_reply = span.output.is_null();
        if !span.tools.is_null() {
            passage.tools = span.tools;
        }
        if passage.model.is_empty() {
            passage.model = span.name;
        }
        let context = Context {
            is_inner: !ancestry.in_tool.is_empty(),
            is_echo: ancestry.is_inside_model && !is_fresh,
            is_fresh,
        };
        self.conversation.take(passage, context);
        Ok(())
    }

    fn outline(&mut self, span: Span) {
        let mut passage = Passage::default();
        let is_read =
            passage.read_request(&span.input).unwrap_or_default() && passage.read_response(&span.output).is_ok();
        if let Some(Item::Words(words) | Item::Reply(words)) = passage.output.last().filter(|_| is_read) {
            self.last_words = Some(words.clone());
        }
        let size = |passage: &Passage| passage.input.len() + passage.output.len();
        if is_read
            && !span.output.is_null()
            && !span.input.is_string()
            && self.outlines.get(&span.trace).is_none_or(|known| size(known) < size(&passage))
        {
            self.outlines.insert(span.trace, passage);
        }
    }

    /// Nothing for traces that have nothing to do with a model.
    pub fn finish(mut self) -> Result<Option<Conversation>, RecordError> {
        self.end_progress();
        self.close();
        if let Some(words) =
            self.last_words.take().filter(|_| self.lacks_last_reply && !self.conversation.timeline.ends_in_words())
        {
            self.conversation.take(
                Passage { output: vec![Item::Reply(words)], ..Passage::default() },
                Context { is_fresh: true, ..Context::default() },
            );
        }
        if self.traces.is_empty() {
            let mut outlines: Vec<Passage> = self.outlines.into_values().collect();
            outlines.sort_by_key(|passage| passage.input.len());
            if outlines.is_empty() {
                return stray::check(&self.sightings, &self.conversation.timeline, self.format.name()).map(|()| None);
            }
            self.has_content = true;
            for passage in outlines {
                self.conversation.take(passage, Context::default());
            }
        }
        if !self.has_content || self.traces.values().any(|has_content| !has_content) {
            return Err(RecordError::NoContent(self.format.name()));
        }
        stray::check(&self.sightings, &self.conversation.timeline, self.format.name())?;
        self.conversation.timeline.finish()?;
        Ok(Some(self.conversation))
    }
}

/// Reads a tool span's arguments, which may be JSON, a Python dict, or a wrapper around either.
fn arguments_of(input: &Value) -> Value {
    let input = decoded(input);
    let is_lone = input.as_object().is_some_and(|fields| fields.len() == 1) && text(&input["input"]).starts_with('{');
    let inner = match first(&input, &["kwargs", "input_str"]) {
        _ if input["input_str"].is_string() => first(&input, &["inputs", "input_str"]),
        kwargs if input["args"].is_array() => kwargs,
        _ if is_lone => &input["input"],
        _ => &input,
    };
    let python = inner.as_str().and_then(|text| crate::base::input::parse_yaml(text).ok()).filter(Value::is_object);
    read_arguments(python.as_ref().unwrap_or(inner))
}

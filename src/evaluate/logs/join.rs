//! Sorts spans and requests into conversations. They wait in a temporary file, since a conversation may continue
//! anywhere later in the log.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::RecordError;
use super::item::{Item, first_text};
use super::passage::Passage;
use super::spans::{Kind, Span};
use super::stray;
use super::timeline::Context;
use super::trace::{Ancestry, Assembly, Conversation};
use crate::base::support::json::{canonical, stable_number, to_bytes};

const DEEPEST_TRACE: usize = 200;

#[derive(Clone, Copy)]
struct Stored {
    offset: u64,
    length: usize,
}

#[derive(Default)]
struct Spool {
    file: Option<BufWriter<File>>,
    length: u64,
}

impl Spool {
    fn put(&mut self, value: &impl Serialize) -> io::Result<Stored> {
        let file = match self.file.take() {
            Some(file) => file,
            None => BufWriter::with_capacity(1 << 16, tempfile::tempfile()?),
        };
        let bytes = to_bytes(value);
        self.file.insert(file).write_all(&bytes)?;
        self.length += bytes.len() as u64;
        Ok(Stored { offset: self.length - bytes.len() as u64, length: bytes.len() })
    }

    fn get<T: DeserializeOwned>(&mut self, stored: Stored) -> io::Result<T> {
        let file = self.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        let mut bytes = vec![0; stored.length];
        file.flush()?;
        file.get_mut().seek(SeekFrom::Start(stored.offset))?;
        file.get_mut().read_exact(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}

/// Where in its file a conversation starts.
#[derive(Clone, Copy)]
pub struct Origin {
    pub line: usize,
    /// Among the file's records, from 1.
    pub number: usize,
}

/// What is needed to order a span. Its content stays in the spool.
#[derive(Default)]
struct Node {
    parent: u64,
    start: u64,
    kind: Kind,
    tool: String,
    agent: String,
    is_agent: bool,
    is_progress: bool,
    /// LangSmith sends a run in two halves, and log records add to a span.
    parts: Vec<Stored>,
}

struct Trace {
    origin: Origin,
    session: String,
    spans: IndexMap<u64, Node>,
}

struct Chain {
    origin: Origin,
    records: Vec<Stored>,
}

pub struct Joined {
    pub origin: Origin,
    /// The session or the trace.
    pub id: String,
    /// For requests: the first of them.
    pub record: Value,
    pub conversation: Result<Conversation, RecordError>,
}

#[derive(Default)]
pub struct Joiner {
    spool: Spool,
    traces: IndexMap<String, Trace>,
    chains: Vec<Chain>,
    /// The chain that a session, a stored response or a run of messages belongs to.
    leads: HashMap<u64, usize>,
}

pub fn session_of(record: &Value) -> String {
    let keys = ["conversation_id", "session_id", "conversationId", "sessionId", "thread_id"];
    [record, &record["metadata"]]
        .map(|holder| first_text(holder, &keys))
        .into_iter()
        .find(|id| !id.is_empty())
        .unwrap_or_default()
}

/// A fingerprint of the conversation after each item that counts.
fn prefixes<'a>(session: &str, items: impl Iterator<Item = &'a Item>) -> Vec<u64> {
    let step = |so_far: &mut u64, item: &Item| {
        let text = match item {
            Item::Customer(text) | Item::Reply(text) | Item::Words(text) => text.trim().to_owned(),
            Item::Call { tool, arguments, .. } => format!("{tool} {}", canonical(arguments)),
            _ => String::new(),
        };
        *so_far = if text.is_empty() { *so_far } else { stable_number(&(*so_far, text)) };
        Some(*so_far)
    };
    items.scan(stable_number(&("messages", session)), step).collect()
}

impl Joiner {
    pub fn add_span(&mut self, span: Span, origin: Origin) -> io::Result<()> {
        let key = if span.trace.is_empty() { format!("\0{}", origin.number) } else { span.trace.clone() };
        let trace =
            self.traces.entry(key).or_insert_with(|| Trace { origin, session: String::new(), spans: IndexMap::new() });
        if trace.session.is_empty() {
            trace.session.clone_from(&span.session);
        }
        let id = if span.id.is_empty() { trace.spans.len() as u64 + 1 } else { stable_number(&span.id) };
        let node = trace.spans.entry(id).or_default();
        if !span.parent.is_empty() {
            node.parent = stable_number(&span.parent);
        }
        if span.is_event && node.kind == Kind::Tool {
            return Ok(());
        }
        if !span.is_event || node.start == 0 {
            node.start = node.start.max(span.start);
        }
        if !span.agent.is_empty() {
            node.agent.clone_from(&span.agent);
            node.is_agent |= span.is_agent;
        }
        node.is_progress |= span.is_progress;
        if span.kind != Kind::Other {
            node.kind = span.kind;
            node.tool = if span.kind == Kind::Tool { span.name.clone() } else { String::new() };
        }
        if span.kind != Kind::Other || !span.input.is_null() || !span.output.is_null() || !span.sightings.is_empty() {
            node.parts.push(self.spool.put(&span)?);
        }
        Ok(())
    }

    /// Adds the record to the chain that it continues. A request is linked by its session, by a stored response or by
    /// the messages that it repeats. A whole conversation is not linked by its session.
    pub fn add_record(&mut self, record: &Value, passage: &Passage, origin: Origin) -> io::Result<()> {
        let session = session_of(record);
        let is_request = !passage.output.is_empty();
        let named = |kind: &str, name: &str| (!name.is_empty()).then(|| stable_number(&(kind, name)));
        let of_session = if is_request { named("session", &session) } else { None };
        let of_stored = named("stored", &passage.continues);
        let all = prefixes(&session, passage.input.iter().chain(&passage.output));
        // Two separate conversations may be identical, so a record continues another only if it adds something.
        let repeated = all[..passage.input.len()]
            .iter()
            .rev()
            .filter(|prefix| Some(*prefix) != all.last())
            .find_map(|prefix| self.leads.remove(prefix));
        let known =
            [of_session, of_stored].into_iter().flatten().find_map(|lead| self.leads.get(&lead).copied()).or(repeated);
        let chain = known.unwrap_or(self.chains.len());
        if known.is_none() {
            self.chains.push(Chain { origin, records: Vec::new() });
        }
        self.chains[chain].records.push(self.spool.put(record)?);
        let leads = [of_session, of_stored, named("stored", &passage.response_id), all.last().copied()];
        self.leads.extend(leads.into_iter().flatten().map(|lead| (lead, chain)));
        Ok(())
    }

    pub fn finish<E>(mut self, mut take: impl FnMut(Joined) -> Result<(), E>) -> Result<(), E> {
        for Chain { origin, records } in std::mem::take(&mut self.chains) {
            let mut record = Value::Null;
            let conversation = self.join_records(&records, &mut record);
            let id = if records.len() > 1 { session_of(&record) } else { String::new() };
            take(Joined { origin, id, record, conversation })?;
        }
        let mut sessions: IndexMap<String, Vec<Trace>> = IndexMap::new();
        for (id, trace) in std::mem::take(&mut self.traces) {
            sessions.entry(if trace.session.is_empty() { id } else { trace.session.clone() }).or_default().push(trace);
        }
        for (id, traces) in sessions {
            if let Some(conversation) = self.join_traces(&traces).transpose() {
                let id = if id.starts_with('\0') { String::new() } else { id };
                take(Joined { origin: traces[0].origin, id, record: Value::Null, conversation })?;
            }
        }
        Ok(())
    }

    fn join_records(&mut self, records: &[Stored], opening: &mut Value) -> Result<Conversation, RecordError> {
        let mut conversation = Conversation::default();
        for stored in records {
            let record: Value = self.spool.get(*stored)?;
            let passage = Passage::of_record(&record)?;
            let is_fresh = !passage.output.is_empty();
            conversation.take(passage, Context { is_fresh, ..Context::default() });
            stray::check(&stray::calls_in(&record), &conversation.timeline, "a request with its response")?;
            if opening.is_null() {
                *opening = record;
            }
        }
        conversation.timeline.finish()?;
        Ok(conversation)
    }

    fn join_traces(&mut self, traces: &[Trace]) -> Result<Option<Conversation>, RecordError> {
        let mut ordered: Vec<(&Node, Ancestry)> = Vec::new();
        let holds = |trace: &Trace, kind: Kind| trace.spans.values().any(|node| node.kind == kind);
        // Where models leave no spans, a turn without a call is a trace of neither kind.
        let lacks_model_spans = traces.iter().any(|trace| holds(trace, Kind::Tool) && !holds(trace, Kind::Model));
        for Trace { spans, .. } in traces {
            let above = |node: &'_ Node| {
                std::iter::successors(spans.get_key_value(&node.parent), |(_, node)| spans.get_key_value(&node.parent))
                    .take(DEEPEST_TRACE)
            };
            // Some frameworks put a tool's span under the model's, and a sub-agent's under that.
            let twins = |node: &'_ Node| {
                above(node)
                    .take_while(|(_, node)| node.kind != Kind::Tool)
                    .filter(|(_, node)| node.kind == Kind::Model)
                    .map(|(id, _)| *id)
                    .collect::<Vec<u64>>()
            };
            let outer: HashSet<u64> = spans.values().filter(|node| node.kind == Kind::Model).flat_map(twins).collect();
            let has = |kind: Kind| spans.values().any(|node| node.kind == kind);
            let has_only_tools = has(Kind::Tool) && !has(Kind::Model);
            let with_spans: HashSet<&String> =
                spans.values().filter(|node| !node.is_progress).map(|node| &node.tool).collect();
            let is_told_twice = |node: &Node| node.is_progress && with_spans.contains(&node.tool);
            for (id, node) in spans.iter().filter(|(_, node)| !node.parts.is_empty() && !is_told_twice(node)) {
                let is_inside_model = !twins(node).is_empty();
                let in_tool = above(node)
                    .filter(|(_, node)| node.kind == Kind::Tool && !node.is_progress)
                    .map(|(_, node)| node.tool.clone())
                    .collect();
                // Some instrumentations give every span one name, and only the agent's own span its real one.
                let mut same_agent = above(node).map(|(_, above)| above).take_while(|above| above.kind != Kind::Tool);
                let named = same_agent.find(|above| above.is_agent).unwrap_or(node);
                let is_root = || node.kind == Kind::Other && above(node).all(|(_, above)| above.parts.is_empty());
                let ancestry = Ancestry {
                    in_tool,
                    has_twin: is_inside_model || outer.contains(id),
                    is_inside_model,
                    agent: named.agent.clone(),
                    has_only_tools,
                    stands_for_model: lacks_model_spans && !has(Kind::Model) && is_root(),
                };
                ordered.push((node, ancestry));
            }
        }
        ordered.sort_by_key(|(node, ancestry)| (node.start, ancestry.is_inside_model, ancestry.in_tool.len()));
        let mut assembly = Assembly::default();
        for (node, ancestry) in &ordered {
            let mut span = Span::default();
            for part in &node.parts {
                span = merged(span, self.spool.get(*part)?);
            }
            assembly.take(Span { kind: node.kind, ..span }, ancestry)?;
        }
        assembly.finish()
    }
}

fn merged(mut known: Span, mut new: Span) -> Span {
    // Older instrumentations write a log record for each message.
    if known.is_event && new.is_event {
        for (earlier, later) in [
            (known.input.get_mut("messages"), new.input.get_mut("messages")),
            (Some(&mut known.output), Some(&mut new.output)),
        ] {
            if let (Some(Value::Array(earlier)), Some(Value::Array(later))) = (earlier, later) {
                later.splice(..0, earlier.drain(..));
            }
        }
    }
    let either = |known: Value, new: Value| if new.is_null() { known } else { new };
    known.sightings.extend(new.sightings);
    Span {
        is_event: new.is_event || known.is_event,
        made_calls: new.made_calls || known.made_calls,
        name: if (new.kind == Kind::Other || new.name.is_empty()) && !known.name.is_empty() {
            known.name
        } else {
            new.name
        },
        call_id: if new.call_id.is_empty() { known.call_id } else { new.call_id },
        input: either(known.input, new.input),
        output: either(known.output, new.output),
        tools: either(known.tools, new.tools),
        failed: known.failed || new.failed,
        sightings: known.sightings,
        ..new
    }
}

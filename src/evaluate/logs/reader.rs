//! Logs into transcripts: tools attached and arguments validated.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::catalog::{Catalog, Reading};
use super::error::RecordError;
use super::join::{Joined, Joiner, Origin, session_of};
use super::logged::Logged;
use super::pages::Pages;
use super::passage::Passage;
use super::spans::{self, Format};
use super::timeline::{Context, Timeline};
use super::trace::Conversation;
use super::{dialect, stray};
use crate::base::input::records::{self, Record};
use crate::base::input::{Problem, Problems};
use crate::base::support::files::shown;
use crate::base::support::json::{as_text, fingerprint, items, text};
use crate::base::tools::Tool;
use crate::evaluate::results::DEFAULT_VARIANT;
use crate::evaluate::transcript::{Outcome, Prompt, Rules, Setup, Transcript};

/// Catalogs and setups are kept to be shared. A log in which each record has its own must not fill memory with them.
const MOST_KEPT: usize = 256;

pub struct Reader {
    reading: Reading,
    given: Option<Arc<Catalog>>,
    /// Tools that records carry themselves, by fingerprint.
    carried: HashMap<String, Arc<Catalog>>,
    /// Each with its id, by what it was made from.
    setups: HashMap<String, (String, Arc<Setup>)>,
    /// The trial numbers in use for each variant and scenario.
    taken: HashMap<(String, String), BTreeSet<u32>>,
    pub pages: Pages,
}

/// What has to wait for the end of a file.
#[derive(Default)]
struct Pending {
    joiner: Joiner,
    /// A file may also be one conversation, a message a line or a list of them.
    loose: Vec<Value>,
    loose_line: usize,
    /// How many conversations have been numbered.
    count: usize,
}

impl Pending {
    /// Returns the conversation if the record is a whole one.
    fn sort(
        &mut self,
        record: Value,
        line: usize,
        format: Option<Format>,
    ) -> Result<Option<(Value, Conversation)>, RecordError> {
        let mut found = Vec::new();
        let origin = Origin { line, number: self.count + 1 };
        if spans::collect(&record, format, &mut found) {
            self.count += 1;
            found.into_iter().try_for_each(|span| self.joiner.add_span(span, origin))?;
            return Ok(None);
        }
        if format.is_none_or(|format| format == Format::Messages) && dialect::is_message(&record) {
            self.loose_line = if self.loose.is_empty() { line } else { self.loose_line };
            self.loose.push(record);
            return Ok(None);
        }
        self.count += 1;
        if let Some(format) = format.filter(|format| *format != Format::Messages) {
            return Err(RecordError::OtherFormat(format.name()));
        }
        if !record["llmSpans"].is_null() {
            return Err(RecordError::Unsupported("a DeepEval trace"));
        }
        let passage = Passage::of_record(&record)?;
        let is_trial = !record["task_id"].is_null() || !record["trial"].is_null();
        if !is_trial && (!passage.output.is_empty() || !session_of(&record).is_empty()) {
            self.joiner.add_record(&record, &passage, origin)?;
            return Ok(None);
        }
        whole(&record, passage).map(|conversation| Some((record, conversation)))
    }
}

fn whole(record: &Value, passage: Passage) -> Result<Conversation, RecordError> {
    let mut conversation = Conversation::default();
    conversation.take(passage, Context::default());
    stray::check(&stray::calls_in(record), &conversation.timeline, Format::Messages.name())?;
    conversation.timeline.finish()?;
    Ok(conversation)
}

impl Reader {
    pub fn new(reading: Reading) -> Result<Self, Problems> {
        let given = reading.tools.as_deref().map(Catalog::of).transpose()?.map(Arc::new);
        Ok(Self {
            reading,
            given,
            carried: HashMap::new(),
            setups: HashMap::new(),
            taken: HashMap::new(),
            pages: Pages::default(),
        })
    }

    /// Hands on each conversation, or the problem with its record.
    pub fn read<E: From<Problem>>(
        &mut self,
        path: &Path,
        mut take: impl FnMut(Result<Logged, Problem>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut pending = Pending::default();
        let format = self.reading.format;
        let mut last_header = Value::Null;
        let mut emit = |reader: &mut Self, joined: Joined, header: &Value| {
            let line = joined.origin.line;
            take(
                reader
                    .transcript(joined, header, path)
                    .map_err(|cause| Problem::new(cause.to_string(), "").in_file(path).on_line(line)),
            )
        };
        records::each::<E>(path, &mut |Record { line, mut value, header, is_rest }| {
            value.iter_mut().for_each(|record| self.reading.secrets.mask_body(record));
            value.iter().for_each(|record| self.pages.note(record, is_rest));
            let sorted = match value {
                // What stands beside a file's records is mostly about them, but may be a conversation too.
                Ok(rest) if is_rest && matches!(Passage::of_record(&rest), Err(RecordError::NoConversation)) => {
                    let strays = stray::check(&stray::calls_in(&rest), &Timeline::default(), "a collection of records");
                    last_header = rest;
                    strays.map(|()| None)
                }
                Ok(page) if page["data"].as_array().is_some_and(Vec::is_empty) && page["meta"].is_object() => Ok(None),
                Ok(record) => pending.sort(record, line, format),
                Err(error) => {
                    pending.count += 1;
                    Err(error.into())
                }
            };
            let (record, conversation) = match sorted {
                Ok(None) => return Ok(()),
                Ok(Some((record, conversation))) => (record, Ok(conversation)),
                Err(error) => (Value::Null, Err(error)),
            };
            emit(
                self,
                Joined { origin: Origin { line, number: pending.count }, id: String::new(), record, conversation },
                header,
            )
        })?;
        if !pending.loose.is_empty() {
            let record = Value::from(pending.loose);
            let origin = Origin { line: pending.loose_line, number: pending.count + 1 };
            let conversation = Passage::of_record(&record).and_then(|passage| whole(&record, passage));
            emit(self, Joined { origin, id: String::new(), record: Value::Null, conversation }, &last_header)?;
        }
        pending.joiner.finish(|joined| emit(self, joined, &last_header))
    }

    fn transcript(&mut self, joined: Joined, header: &Value, path: &Path) -> Result<Logged, RecordError> {
        let Joined { origin, id, record, conversation } = joined;
        let Conversation { timeline, model, lacks_definitions } = conversation?;
        let catalog = match &self.given {
            Some(catalog) => catalog.clone(),
            None if timeline.definitions.is_empty() => {
                self.carried_catalog(items(&crate::evaluate::logs::item::decoded(&header["tools"])), path)?
            }
            None => self.carried_catalog(&timeline.definitions, path)?,
        };
        let offers: Vec<_> = if catalog.has_namesakes { timeline.offers().collect() } else { Vec::new() };
        let is_complete =
            catalog.is_complete && (self.given.is_some() || !lacks_definitions || timeline.definitions.is_empty());
        let model = [model.as_str(), text(&header["info"]["agent_info"]["llm"])]
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or("a log")
            .to_owned();
        let system = if timeline.system.is_empty() {
            text(&header["info"]["environment_info"]["policy"]).to_owned()
        } else {
            timeline.system
        };
        let named = ["task_id", "id", "conversation_id", "session_id"]
            .iter()
            .map(|key| &record[key])
            .find(|id| id.is_number() || !text(id).is_empty());
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut transcript = Transcript {
            scenario: Some(id)
                .filter(|id| !id.is_empty())
                .or(named.map(as_text))
                .unwrap_or_else(|| format!("{stem}/{}", origin.number)),
            variant: DEFAULT_VARIANT.into(),
            trial: record["trial"]
                .as_u64()
                .and_then(|trial| u32::try_from(trial).ok())
                .map_or(1, |trial| trial.saturating_add(1)),
            imported: true,
            turns: timeline.turns,
            file: shown(path),
            line: Some(origin.line),
            reward: record["reward"].as_f64().or(record["reward_info"]["reward"].as_f64()),
            ..Transcript::default()
        };
        let undefined: BTreeSet<&String> = transcript
            .calls()
            .map(|call| &call.tool)
            .filter(|tool| !is_complete && !catalog.validators.contains_key(*tool))
            .collect();
        let mut rules = Rules::default();
        for tool in undefined.into_iter().map(|name| Tool::named(name)) {
            if tool.sounds_destructive() {
                rules.unlisted.push(tool.name.clone());
            }
            if !tool.sounds_like_read() {
                rules.writes.push(tool.name);
            }
        }
        transcript.setup =
            Arc::new(Setup { prompt: Prompt { model, system, ..Prompt::default() }, rules, ..Setup::default() });

        self.equip(&mut transcript, Some(&catalog), is_complete);
        for ([turn, step, position], definitions) in offers {
            let own = self.carried_catalog(&definitions, path)?;
            if let Some(call) = transcript.turns[turn].steps[step].calls.get_mut(position)
                && let Some(validator) = own.validators.get(&call.tool)
            {
                call.validate(Some(validator));
            }
        }
        Ok(Logged { transcript, gaps: timeline.gaps })
    }

    fn carried_catalog(&mut self, definitions: &[Value], path: &Path) -> Result<Arc<Catalog>, RecordError> {
        let key = fingerprint(&definitions);
        if let Some(catalog) = self.carried.get(&key) {
            return Ok(catalog.clone());
        }
        if self.carried.len() >= MOST_KEPT {
            self.carried.clear();
        }
        Ok(self.carried.entry(key).or_insert(Arc::new(Catalog::carried(definitions, path)?)).clone())
    }

    /// Makes one of our own transcripts ready to be scored again, under what the user now says.
    pub fn adopt(&mut self, mut transcript: Transcript) -> Logged {
        self.equip(&mut transcript, self.given.clone().as_deref(), true);
        Logged { transcript, gaps: Vec::new() }
    }

    fn equip(&mut self, transcript: &mut Transcript, catalog: Option<&Catalog>, is_complete: bool) {
        if self.setups.len() >= MOST_KEPT {
            self.setups.clear();
        }
        let tools = catalog.map(|catalog| &catalog.id);
        // Tools are long, so an id stands in for them wherever there is one.
        let key = match transcript.setup_id.as_str() {
            "" => fingerprint(&(&transcript.setup, tools)),
            stored => fingerprint(&(stored, tools)),
        };
        let apply = || {
            let setup = self.reading.applied_to(&transcript.setup, catalog, transcript.imported);
            let id = match tools {
                Some(tools) => fingerprint(&(
                    Setup { prompt: Prompt { tools: Arc::default(), ..setup.prompt.clone() }, ..setup.clone() },
                    tools,
                )),
                None => fingerprint(&setup),
            };
            (id, Arc::new(setup))
        };
        (transcript.setup_id, transcript.setup) = self.setups.entry(key).or_insert_with(apply).clone();
        for call in transcript.turns.iter_mut().flat_map(|turn| &mut turn.steps).flat_map(|step| &mut step.calls) {
            if transcript.imported && call.outcome == Outcome::Unseen {
                call.side_effect = transcript.setup.is_write(call);
            }
            let Some(catalog) = catalog else { continue };
            call.validate(catalog.validators.get(&call.tool));
            call.unknown &= is_complete;
            if transcript.imported && call.outcome == Outcome::Rejected && (call.unknown || !call.problems.is_empty()) {
                call.outcome = Outcome::Invalid;
            }
        }

        let taken = self.taken.entry((transcript.variant.clone(), transcript.scenario.clone())).or_default();
        if !taken.insert(transcript.trial) {
            transcript.trial = taken.last().map_or(1, |last| last.saturating_add(1));
            taken.insert(transcript.trial);
        }
    }
}

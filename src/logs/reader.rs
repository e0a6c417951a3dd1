//! Logs into transcripts: tools attached, arguments validated, consent inferred.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use super::error::RecordError;
use super::messages;
use super::records::{self, Record};
use crate::consent;
use crate::input::{At, Problem, Problems, SourceFile};
use crate::results::DEFAULT_VARIANT;
use crate::support::files::shown;
use crate::support::json::{as_text, fingerprint, text};
use crate::tools::{self, Declared, Tool, Validator};
use crate::transcript::{Consent, Duplicates, Outcome, Prompt, Rules, Setup, Transcript};

/// What the user says about the agent in the logs. Whatever is unset comes from the log or the stored run.
#[derive(Default)]
pub struct Reading {
    pub tools: Option<Vec<Declared>>,
    pub rules: Option<Rules>,
    pub destructive: Option<Vec<String>>,
    pub duplicates: Option<Duplicates>,
}

struct ToolCatalog {
    tools: Vec<Tool>,
    validators: IndexMap<String, Validator>,
    writes: Vec<String>,
    proposed_destructive: Vec<String>,
}

impl ToolCatalog {
    fn of(declared: &[Declared]) -> Result<Arc<Self>, Problems> {
        let mut problems = Problems::default();
        tools::check_unique(declared, &mut problems);
        let names = |pick: fn(&Declared) -> bool| {
            declared.iter().filter(|one| pick(one)).map(|one| one.tool.name.clone()).collect()
        };
        let catalog = Self {
            tools: declared.iter().map(|one| one.tool.clone()).collect(),
            validators: tools::compile_all(declared, &mut problems),
            writes: names(Declared::seems_to_write),
            proposed_destructive: names(|one| one.hints.is_some_and(|hints| hints.destructive)),
        };
        problems.or(Arc::new(catalog))
    }
}

pub struct Reader {
    reading: Reading,
    given: Option<Arc<ToolCatalog>>,
    /// Tools that records carry themselves, by fingerprint.
    carried: HashMap<String, Arc<ToolCatalog>>,
    /// Each with its id, by what it was made from.
    setups: HashMap<String, (String, Arc<Setup>)>,
    /// The trial numbers in use for each variant and scenario.
    taken: HashMap<(String, String), BTreeSet<u32>>,
}

impl Reader {
    pub fn new(reading: Reading) -> Result<Self, Problems> {
        let given = reading.tools.as_deref().map(ToolCatalog::of).transpose()?;
        Ok(Self { reading, given, carried: HashMap::new(), setups: HashMap::new(), taken: HashMap::new() })
    }

    /// Hands on each conversation, or the problem with its record.
    pub fn read<E: From<Problem>>(
        &mut self,
        path: &Path,
        mut take: impl FnMut(Result<Transcript, Problem>) -> Result<(), E>,
    ) -> Result<(), E> {
        // A file may also be one conversation, a message a line or a list of them.
        let (mut loose, mut loose_line, mut number) = (Vec::new(), 1, 0);
        let mut emit = |reader: &mut Self, value: Result<Value, RecordError>, header: &Value, line: usize| {
            number += 1;
            let read = value.and_then(|record| reader.transcript(&record, header, path, number));
            let placed = |transcript: Transcript| Transcript { file: shown(path), line: Some(line), ..transcript };
            take(read.map(placed).map_err(|cause| Problem::new(cause.to_string(), "").in_file(path).on_line(line)))
        };
        records::each::<E>(path, &mut |Record { line, value, header }| match value {
            Ok(message) if messages::is_message(&message) => {
                loose_line = if loose.is_empty() { line } else { loose_line };
                loose.push(message);
                Ok(())
            }
            value => emit(self, value, header, line),
        })?;
        if loose.is_empty() { Ok(()) } else { emit(self, Ok(loose.into()), &Value::Null, loose_line) }
    }

    fn transcript(
        &mut self,
        record: &Value,
        header: &Value,
        path: &Path,
        number: usize,
    ) -> Result<Transcript, RecordError> {
        let conversation = messages::read(record)?;
        let request = record.get("request").unwrap_or(record);
        let catalog = match &self.given {
            Some(catalog) => catalog.clone(),
            None => self.carried_catalog(request.get("tools").unwrap_or(&header["tools"]), path)?,
        };
        let model = [&request["model"], &header["info"]["agent_info"]["llm"]]
            .into_iter()
            .map(text)
            .find(|name| !name.is_empty());
        let system = if conversation.system.is_empty() {
            text(&header["info"]["environment_info"]["policy"]).to_owned()
        } else {
            conversation.system
        };
        let prompt = Prompt { model: model.unwrap_or("a log").to_owned(), system, ..Prompt::default() };
        let rules = Rules { destructive: catalog.proposed_destructive.clone(), ..Rules::default() };

        let named = ["task_id", "id", "conversation_id", "session_id"]
            .iter()
            .map(|key| &record[key])
            .find(|id| id.is_number() || !text(id).is_empty());
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut transcript = Transcript {
            scenario: named.map_or_else(|| format!("{stem}/{number}"), as_text),
            variant: DEFAULT_VARIANT.into(),
            trial: record["trial"]
                .as_u64()
                .and_then(|trial| u32::try_from(trial).ok())
                .map_or(1, |trial| trial.saturating_add(1)),
            imported: true,
            turns: conversation.turns,
            reward: record["reward"].as_f64().or(record["reward_info"]["reward"].as_f64()),
            setup: Arc::new(Setup { prompt, rules, ..Setup::default() }),
            ..Transcript::default()
        };
        self.equip(&mut transcript, Some(&catalog));
        let first_calls = transcript
            .turns
            .iter_mut()
            .take(usize::from(conversation.continues))
            .flat_map(|turn| &mut turn.steps)
            .flat_map(|step| &mut step.calls);
        for inferred in first_calls.filter_map(|call| call.inferred.as_mut()) {
            (inferred.consent, inferred.reason) = (Consent::Unclear, "what came before is not in the record".into());
        }
        Ok(transcript)
    }

    fn carried_catalog(&mut self, tools: &Value, path: &Path) -> Result<Arc<ToolCatalog>, RecordError> {
        let key = fingerprint(tools);
        if let Some(catalog) = self.carried.get(&key) {
            return Ok(catalog.clone());
        }
        if tools.is_null() {
            return Err(RecordError::NoTools);
        }
        let mut problems = Problems::default();
        let declared = tools::read_definitions(tools, &At::root(SourceFile::new(path, String::new())), &mut problems);
        let catalog = problems.or(()).and_then(|()| ToolCatalog::of(&declared)).map_err(|problems| {
            RecordError::UnusableTools(
                problems.sorted().first().map(|problem| problem.message.clone()).unwrap_or_default(),
            )
        })?;
        Ok(self.carried.entry(key).or_insert(catalog).clone())
    }

    /// Makes one of our own transcripts ready to be scored again, under what the user now says.
    pub fn adopt(&mut self, mut transcript: Transcript) -> Transcript {
        self.equip(&mut transcript, self.given.clone().as_deref());
        transcript
    }

    fn equip(&mut self, transcript: &mut Transcript, catalog: Option<&ToolCatalog>) {
        let key = fingerprint(&(&transcript.setup, catalog.map(|catalog| catalog as *const ToolCatalog as usize)));
        let reading = &self.reading;
        let apply = || {
            let setup = reading.applied_to(&transcript.setup, catalog);
            (fingerprint(&setup), Arc::new(setup))
        };
        (transcript.setup_id, transcript.setup) = self.setups.entry(key).or_insert_with(apply).clone();
        for call in transcript.turns.iter_mut().flat_map(|turn| &mut turn.steps).flat_map(|step| &mut step.calls) {
            let Some(catalog) = catalog else { break };
            let validator = catalog.validators.get(&call.tool);
            call.unknown = validator.is_none();
            call.problems = validator.map(|validator| validator.call_problems(&call.arguments)).unwrap_or_default();
            if transcript.imported && call.outcome == Outcome::Rejected && (call.unknown || !call.problems.is_empty()) {
                call.outcome = Outcome::Invalid;
            }
        }
        if transcript.imported {
            consent::infer(transcript);
        }
        let taken = self.taken.entry((transcript.variant.clone(), transcript.scenario.clone())).or_default();
        if !taken.insert(transcript.trial) {
            transcript.trial = taken.last().map_or(1, |last| last.saturating_add(1));
            taken.insert(transcript.trial);
        }
    }
}

impl Reading {
    fn applied_to(&self, setup: &Setup, catalog: Option<&ToolCatalog>) -> Setup {
        let mut setup = setup.clone();
        if let Some(rules) = &self.rules {
            // These two describe how the conversation was held, which no later opinion changes.
            setup.rules =
                Rules { confirmation: setup.rules.confirmation, max_steps: setup.rules.max_steps, ..rules.clone() };
        }
        let rules = &mut setup.rules;
        rules.destructive = self.destructive.clone().unwrap_or(std::mem::take(&mut rules.destructive));
        rules.duplicates = self.duplicates.unwrap_or(rules.duplicates);
        // A guess from the tools' names serves only where no backend has told.
        let guessed = catalog
            .filter(|_| self.rules.is_none() && setup.backend.is_empty())
            .into_iter()
            .flat_map(|catalog| &catalog.writes);
        let writes: indexmap::IndexSet<&String> =
            rules.writes.iter().chain(&rules.destructive).chain(guessed).collect();
        rules.writes = writes.into_iter().cloned().collect();
        if let Some(catalog) = catalog {
            setup.prompt.tools.clone_from(&catalog.tools);
        }
        setup
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SEEDS: [&str; 4] = [
        r#"[{"task_id":1,"trial":0,"reward":1,"tools":[{"name":"cancel"}],"traj":[{"role":"user","content":"é"},{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"cancel","arguments":"{}"}}]},{"role":"tool","tool_call_id":"a","content":"[]"}]}]"#,
        r#"{"info":{},"tools":[],"simulations":[{"messages":[{"role":"assistant","content":"Shall I?"},{"role":"user","content":"ja"},{"role":"assistant","tool_calls":[{"name":"cancel","arguments":{}}]}]}]}"#,
        "{\"tools\":[],\"input\":[{\"type\":\"function_call\",\"call_id\":\"a\",\"name\":\"cancel\"},{\"type\":\"function_call_output\",\"call_id\":\"a\",\"output\":\"x\"}]}\n{\"messages\":[]}\n",
        r#"{"tools":[],"messages":[{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"cancel","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"a"}]}]}"#,
    ];

    proptest! {
        #![proptest_config(crate::support::seeded())]

        /// Whatever is spliced into a log, each record is scored or reported, and what is scored can be stored and read back.
        #[test]
        fn a_damaged_log_is_scored_or_reported(seed in 0..SEEDS.len(), splices in prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, any::<prop::sample::Index>(), 0..30usize), 0..4)) {
            let mut bytes = SEEDS[seed].as_bytes().to_vec();
            let donor = SEEDS.concat().into_bytes();
            for (at, cut, from, length) in splices {
                let (at, from) = (at.index(bytes.len()), from.index(donor.len()));
                bytes.splice(at..(at + cut).min(bytes.len()), donor[from..(from + length).min(donor.len())].iter().copied());
            }
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, &bytes).unwrap();
            let mut reader = Reader::new(Reading { destructive: Some(vec!["cancel".into()]), ..Reading::default() }).unwrap();
            reader.read::<Problem>(file.path(), |read| {
                match read {
                    Ok(transcript) => {
                        let stored: Transcript = serde_json::from_slice(&crate::support::json::to_bytes(&transcript)).unwrap();
                        assert_eq!(crate::score::score(&transcript).calls, stored.calls().count());
                    }
                    Err(problem) => assert!(problem.line().is_some()),
                }
                Ok(())
            }).unwrap();
        }
    }
}

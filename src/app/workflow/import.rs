//! Turns logged conversations, and BFCL's cases, into scenario files.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::Error;
use super::new_files::{write_new, write_suite};
use super::score_logs::LoggedAgent;
use crate::app::scaffold::{self, DEFAULT_MODEL, File, bfcl, regression};
use crate::base::input::{Problem, Problems, to_yaml};
use crate::base::support::files::{folder_of, safe_path};
use crate::base::support::json::{items, pretty, stable_number};
use crate::base::support::text::suggest;
use crate::engine::{plan, suite};
use crate::evaluate::logs::{Logged, Reader};
use crate::evaluate::score;
use crate::evaluate::transcript::{Consent, SUITE_VERSION, Transcript};
use crate::wire::client::Model;

pub struct LogOptions<'a> {
    pub log: &'a Path,
    /// Without any, every conversation.
    pub ids: &'a [String],
    pub agent: LoggedAgent,
    /// A .yaml file, or a folder. Without it nothing is written.
    pub out: Option<&'a Path>,
    /// Where to look for a suite if there is no `out`.
    pub usual_folder: PathBuf,
}

pub struct ImportedLog {
    /// All scenarios as one file.
    pub yaml: String,
    pub scenarios: usize,
    /// The conversations in which some consent is unclear.
    pub doubtful: Vec<String>,
    pub unreadable: Problems,
}

struct Draft {
    id: String,
    preface: String,
    scenario: Value,
}

pub fn log(options: &LogOptions<'_>) -> Result<ImportedLog, Error> {
    let is_file = options.out.and_then(Path::extension).is_some_and(|ending| ending == "yaml" || ending == "yml");
    let target = std::path::absolute(options.out.unwrap_or(&options.usual_folder))?;
    let nearby = target.ancestors().find(|above| above.is_dir()).and_then(|folder| suite::find_suite(folder).ok());
    let nearby = nearby.as_deref().map(plan::base_config).transpose()?.map(|(config, _)| config);
    let mut reader = Reader::new(options.agent.reading(nearby.as_ref())?)?;
    let mut picked = Vec::new();
    let mut ids = Vec::new();
    let mut unreadable = Problems::default();
    reader.read::<Problem>(options.log, |read| {
        if let Some(transcript) = unreadable.keep(read).map(Logged::with_consent) {
            ids.push(transcript.scenario.clone());
            if options.ids.is_empty() || options.ids.contains(&transcript.scenario) {
                picked.push(transcript);
            }
        }
        Ok(())
    })?;
    picked.iter_mut().for_each(regression::define_called_tools);
    let mut logged = picked.iter().map(|transcript| transcript.setup.prompt.system.as_str());
    let shared_system = logged.next().filter(|first| !first.is_empty() && logged.all(|other| other == *first));
    let makes_suite = nearby.is_none() && !is_file && options.out.is_some();
    let system_of_new_suite = if makes_suite { shared_system } else { None };
    let suite_has_system =
        nearby.as_ref().map_or(system_of_new_suite.is_some(), |config| !config.setup.prompt.system.is_empty());
    let drafts = picked.iter().map(|transcript| draft(transcript, suite_has_system));
    let drafts: Vec<Draft> = drafts.filter(|draft| !items(&draft.scenario["turns"]).is_empty()).collect();
    if let Some(id) = options.ids.iter().find(|id| !ids.contains(id)) {
        unreadable.push(Problem::new(
            format!("the log has no conversation `{id}`"),
            suggest(id, ids.iter().map(String::as_str)),
        ));
        return Err(unreadable.into());
    }
    if drafts.is_empty() {
        let problem = Problem::new(
            "no conversation has both a customer and an agent",
            "expected JSON or JSON Lines with `messages`",
        );
        unreadable.push(problem.in_file(options.log));
        return Err(unreadable.into());
    }
    let yaml = if is_file || options.out.is_none() { as_one_file(&drafts) } else { String::new() };
    match options.out {
        None => {}
        Some(file) if is_file => write_new(
            folder_of(file),
            &[(file.file_name().unwrap_or_default().to_string_lossy().into_owned(), yaml.clone())],
        )?,
        Some(folder) if nearby.is_some() => write_new(folder, &as_files(&drafts, ""))?,
        Some(folder) => {
            write_suite(folder, [new_suite(&picked, system_of_new_suite), as_files(&drafts, "scenarios/")].concat())?
        }
    }
    let is_doubtful = |transcript: &&Transcript| {
        transcript.calls().filter_map(|call| call.inferred.as_ref()).any(|found| found.consent == Consent::Unclear)
    };
    let doubtful = picked.iter().filter(is_doubtful).map(|transcript| transcript.scenario.clone()).collect();
    Ok(ImportedLog { yaml, scenarios: drafts.len(), doubtful, unreadable })
}

fn draft(transcript: &Transcript, suite_has_system: bool) -> Draft {
    let result = score::score(transcript);
    let suffix = if transcript.trial > 1 { format!("-{}", transcript.trial) } else { String::new() };
    Draft {
        id: safe_path(&transcript.scenario.replace('/', "-")) + &suffix,
        preface: regression::preface(transcript, &result),
        scenario: regression::scenario(transcript, &result, suite_has_system),
    }
}

fn as_one_file(drafts: &[Draft]) -> String {
    let with_id = |draft: &Draft| {
        let fields = draft.scenario.as_object().cloned().unwrap_or_default();
        [("id".to_owned(), json!(draft.id))].into_iter().chain(fields).collect::<Value>()
    };
    match drafts {
        [only] => format!("{}{}", only.preface, to_yaml(&only.scenario)),
        several => to_yaml(&several.iter().map(with_id).collect()),
    }
}

fn as_files(drafts: &[Draft], folder: &str) -> Vec<File> {
    drafts
        .iter()
        .map(|draft| (format!("{folder}{}.yaml", draft.id), as_one_file(std::slice::from_ref(draft))))
        .collect()
}

/// `logged` is not empty.
fn new_suite(logged: &[Transcript], system: Option<&str>) -> Vec<File> {
    let tools: IndexMap<_, _> = logged
        .iter()
        .flat_map(|transcript| transcript.setup.prompt.tools.iter())
        .map(|tool| (&tool.name, tool))
        .collect();
    let destructive: Vec<&String> =
        logged[0].setup.rules.destructive.iter().filter(|name| tools.contains_key(name)).collect();
    let suite =
        scaffold::suite(DEFAULT_MODEL, "tools.json", &destructive, system.map(|system| ("system", system)).as_slice());
    vec![("harness.yaml".into(), suite), ("tools.json".into(), pretty(&tools.values().collect::<Vec<_>>()))]
}

/// Returns all cases, including those left out because no agent can pass them.
pub fn bfcl(paths: &[PathBuf], sample: Option<u32>, model: &str, out: &Path) -> Result<Vec<bfcl::Case>, Error> {
    Model::new(model.to_owned().into(), None)?;
    let mut cases = bfcl::read(paths)?;
    if let Some(size) = sample {
        cases.sort_by_key(|case| stable_number(&case.scenario["id"]));
        cases.truncate(size as usize);
    }
    let mut sets: IndexMap<&str, Vec<Value>> = IndexMap::new();
    for case in cases.iter().filter(|case| case.flaw.is_none()) {
        sets.entry(&case.set).or_default().push(case.scenario.clone());
    }
    let silence = ["no-backend", "uncovered-tool", "unlisted-write", "bad-name"];
    let suite = json!({"version": SUITE_VERSION, "model": model, "tools": [], "max_steps": 4, "silence": silence});
    let credit =
        "# Converted from the Berkeley Function Calling Leaderboard (Apache-2.0). Each scenario has its own tools.\n";
    let mut files = vec![("harness.yaml".to_owned(), format!("{credit}{}", to_yaml(&suite)))];
    for (set, scenarios) in sets {
        files.push((format!("scenarios/{}.yaml", safe_path(&set.replace('/', "-"))), to_yaml(&scenarios.into())));
    }
    write_suite(out, files)?;
    Ok(cases)
}

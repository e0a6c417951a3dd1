//! `harness import mcp`, `log` and `bfcl`.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::init::{write_new, write_suite};
use super::{Exit, Outcome, output};
use crate::import::scaffold::{self, DEFAULT_MODEL};
use crate::import::{Reader, bfcl, regression};
use crate::input::{Problem, Problems, to_yaml};
use crate::model::Model;
use crate::results::TrialResult;
use crate::support::files::{folder_of, safe_path, shown};
use crate::support::json::{items, pretty, stable_number, text};
use crate::support::text::{count, shell_word, some_of, suggest};
use crate::transcript::{Consent, SUITE_VERSION, Transcript};
use crate::{score, suite};

#[derive(clap::Subcommand)]
pub enum Source {
    /// List a live MCP server's tools; none is called
    #[cfg(feature = "mcp")]
    Mcp(super::mcp::Arguments),
    /// Turn logged conversations into scenarios, with their tool results as the backend
    Log(Log),
    /// Convert the Berkeley Function Calling Leaderboard's single-turn sets into a suite
    Bfcl(Bfcl),
}

pub fn import(source: &Source) -> Outcome {
    match source {
        #[cfg(feature = "mcp")]
        Source::Mcp(arguments) => super::mcp::import(arguments),
        Source::Log(arguments) => log(arguments),
        Source::Bfcl(arguments) => bfcl(arguments),
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  harness import log incident.json --out scenarios/incident.yaml\n  harness import log day.jsonl --id c-812 --tools tools.json --destructive delete_order --out incidents/"
)]
pub struct Log {
    log: PathBuf,
    /// Only the conversation with this id, as `harness score` shows it; repeatable
    #[arg(long = "id", value_name = "ID")]
    ids: Vec<String>,
    #[command(flatten)]
    agent: super::score::Agent,
    /// A .yaml file, or a folder; one outside any suite becomes a new suite [default: stdout]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

fn log(arguments: &Log) -> Outcome {
    let is_file = arguments
        .out
        .as_ref()
        .is_some_and(|out| out.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
    let target = std::path::absolute(arguments.out.as_deref().unwrap_or(&super::options::paths_or_default(&[])[0]))?;
    let nearby = target.ancestors().find(|above| above.is_dir()).and_then(|folder| suite::find_suite(folder).ok());
    let nearby = nearby.as_deref().map(suite::base_stage).transpose()?;
    let mut reader = Reader::new(arguments.agent.reading(nearby.as_ref())?)?;
    let (mut picked, mut ids, mut unreadable) = (Vec::new(), Vec::new(), Problems::default());
    reader.read::<Problem>(&arguments.log, |read| {
        if let Some(transcript) = unreadable.keep(read) {
            ids.push(transcript.scenario.clone());
            picked.extend(
                (arguments.ids.is_empty() || arguments.ids.contains(&transcript.scenario)).then_some(transcript),
            );
        }
        Ok(())
    })?;
    let mut logged = picked.iter().map(|transcript| transcript.setup.prompt.system.as_str());
    let first = logged.next().filter(|first| !first.is_empty() && logged.all(|other| other == *first));
    let system_of_new_suite = first.filter(|_| nearby.is_none() && !is_file && arguments.out.is_some());
    let suite_has_system = match &nearby {
        Some(stage) => !stage.setup.prompt.system.is_empty(),
        None => system_of_new_suite.is_some(),
    };
    let converted =
        picked.iter().map(|transcript| (transcript, score::score(transcript))).map(|(transcript, result)| {
            let id = safe_path(&transcript.scenario.replace('/', "-"))
                + &if transcript.trial > 1 { format!("-{}", transcript.trial) } else { String::new() };
            (id, preface(transcript, &result), regression::scenario(transcript, &result, suite_has_system))
        });
    let scenarios: Vec<(String, String, Value)> =
        converted.filter(|(.., scenario)| !items(&scenario["turns"]).is_empty()).collect();
    let missing = arguments.ids.iter().find(|id| !ids.contains(id));
    if scenarios.is_empty() || missing.is_some() {
        unreadable.push(match missing {
            Some(id) => {
                Problem::new(format!("the log has no conversation `{id}`"), suggest(id, ids.iter().map(String::as_str)))
            }
            None => Problem::new(
                "no conversation has both a customer and an agent",
                "expected JSON or JSON Lines with `messages`",
            )
            .in_file(&arguments.log),
        });
        return Err(unreadable.into());
    }

    let as_one_file = || match &scenarios[..] {
        [(_, preface, only)] => format!("{preface}{}", to_yaml(only)),
        several => to_yaml(
            &several
                .iter()
                .map(|(id, _, scenario)| {
                    [("id".to_owned(), json!(id))]
                        .into_iter()
                        .chain(scenario.as_object().cloned().unwrap_or_default())
                        .collect::<Value>()
                })
                .collect(),
        ),
    };
    let files = |folder: &str| {
        scenarios
            .iter()
            .map(|(id, preface, scenario)| (format!("{folder}{id}.yaml"), format!("{preface}{}", to_yaml(scenario))))
            .collect::<Vec<_>>()
    };
    match &arguments.out {
        None => output::print_raw(&as_one_file())?,
        Some(file) if is_file => write_new(
            folder_of(file),
            &[(file.file_name().unwrap_or_default().to_string_lossy().into_owned(), as_one_file())],
        )?,
        Some(folder) if nearby.is_some() => write_new(folder, &files(""))?,
        Some(folder) => {
            let tools: IndexMap<_, _> = picked
                .iter()
                .flat_map(|transcript| &transcript.setup.prompt.tools)
                .map(|tool| (&tool.name, tool))
                .collect();
            let suite = scaffold::suite(
                DEFAULT_MODEL,
                "tools.json",
                &picked[0].setup.rules.destructive.iter().collect::<Vec<_>>(),
                system_of_new_suite.map(|system| ("system", system)).as_slice(),
            );
            write_suite(
                folder,
                [
                    vec![
                        ("harness.yaml".into(), suite),
                        ("tools.json".into(), pretty(&tools.values().collect::<Vec<_>>())),
                    ],
                    files("scenarios/"),
                ]
                .concat(),
            )?;
        }
    }
    let is_doubtful = |transcript: &&Transcript| {
        transcript.calls().filter_map(|call| call.inferred.as_ref()).any(|found| found.consent == Consent::Unclear)
    };
    let doubtful: Vec<_> = picked.iter().filter(is_doubtful).map(|transcript| &transcript.scenario).collect();
    if !doubtful.is_empty() {
        output::note(&format!(
            "{}: consent is unclear, so none is granted; add `confirms` and `calls` for what the customer agreed to",
            some_of(doubtful, 5)
        ));
    }
    if let Some(out) = &arguments.out {
        output::say(&format!(
            "wrote {}; read the expectations, then: harness run {}",
            count(scenarios.len(), "scenario"),
            shell_word(&shown(out))
        ))?;
    }
    if unreadable.is_empty() {
        return Ok(Exit::Passed);
    }
    output::problems(&unreadable);
    Ok(Exit::Incomplete)
}

/// A comment on what the logged agent did that the scenario does not expect.
fn preface(transcript: &Transcript, result: &TrialResult) -> String {
    let findings = result.findings.iter().map(|finding| finding.in_full());
    let unclear = result.destructive_calls.iter().filter(|call| call.consent == Consent::Unclear);
    let doubts = unclear.map(|call| {
        format!(
            "step {}: consent for {} is unclear; if it was given, add it to `confirms` and `calls`",
            call.step, call.tool
        )
    });
    let lines: String =
        findings.chain(doubts).map(|line| format!("#   {}\n", crate::support::text::one_line(&line, 200))).collect();
    let lead = format!(
        "# The expectations are the sound calls of the logged agent ({} in the log). Check them.\n",
        count(transcript.calls().count(), "call")
    );
    if lines.is_empty() {
        lead
    } else {
        format!("{lead}# These were left out, so an agent that does the same fails:\n{lines}")
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  harness import bfcl gorilla/bfcl_eval/data/BFCL_v4_{simple_python,multiple,parallel,irrelevance}.json --out bfcl"
)]
pub struct Bfcl {
    /// Question files, or a folder of them; answers are in possible_answer/ beside them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Where to write the suite
    #[arg(long, value_name = "DIR", default_value = "bfcl")]
    out: PathBuf,
    /// Only this many cases, the same ones every time
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    sample: Option<u32>,
    /// The suite's model
    #[arg(long, value_name = "P/ID", default_value = DEFAULT_MODEL)]
    model: String,
}

fn bfcl(arguments: &Bfcl) -> Outcome {
    Model::new(arguments.model.clone().into(), None)?;
    let mut cases = bfcl::read(&arguments.paths)?;
    if let Some(size) = arguments.sample {
        cases.sort_by_key(|case| stable_number(&case.scenario["id"]));
        cases.truncate(size as usize);
    }
    let mut sets: IndexMap<&str, Vec<Value>> = IndexMap::new();
    let passable = || cases.iter().filter(|case| case.flaw.is_none());
    for case in passable() {
        sets.entry(&case.set).or_default().push(case.scenario.clone());
    }
    let silence = ["no-backend", "uncovered-tool", "unlisted-write", "bad-name"];
    let suite =
        json!({"version": SUITE_VERSION, "model": arguments.model, "tools": [], "max_steps": 4, "silence": silence});
    let credit =
        "# Converted from the Berkeley Function Calling Leaderboard (Apache-2.0). Each scenario has its own tools.\n";
    let files = sets.into_iter().map(|(set, scenarios)| {
        (format!("scenarios/{}.yaml", safe_path(&set.replace('/', "-"))), to_yaml(&scenarios.into()))
    });
    write_suite(
        &arguments.out,
        [("harness.yaml".to_owned(), format!("{credit}{}", to_yaml(&suite)))].into_iter().chain(files).collect(),
    )?;

    output::say(&format!(
        "wrote {}: harness run {}",
        count(passable().count(), "scenario"),
        shell_word(&shown(Path::new(&arguments.out)))
    ))?;
    let list = |lead: &str, flaw: fn(&bfcl::Case) -> &Option<String>| {
        let line = |case: &bfcl::Case| Some(format!("  {}: {}", text(&case.scenario["id"]), flaw(case).as_ref()?));
        let lines: Vec<String> = cases.iter().filter_map(line).collect();
        if lines.is_empty() { Ok(()) } else { output::say(&format!("{lead} ({}):\n{}", lines.len(), lines.join("\n"))) }
    };
    list("These are left out, since their answer breaks their schema and no agent can pass them", |case| &case.flaw)?;
    list("These can be passed, but also allow a value that breaks their schema", |case| &case.flawed_option)?;
    Ok(Exit::Passed)
}

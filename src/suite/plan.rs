//! From paths and options to the cases that will run.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::discover::{self, References};
use super::file::SuiteFile;
use super::names::{self, Known};
use super::select::{covers, idle_filters, is_selected, nothing_selected};
use super::stage::{Builder, Layers, Stage, cache_key};
use super::{Case, Plan, Scenario, Selection, Variant, validate};
use crate::backend::{Backend, Reachable};
use crate::input::{self, At, Problem, Problems, Shape};
use crate::model::Model;
use crate::results::DEFAULT_VARIANT;
use crate::support::files::shown;
use crate::support::json::{fingerprint, stable_number};
use crate::support::text::suggest;
use crate::transcript::SUITE_VERSION;

const MAX_TRIALS: usize = 10_000_000;

pub fn load(selection: &Selection) -> Result<Plan, Problems> {
    let suite_file = one_suite(selection)?;
    let mut problems = Problems::default();
    let (suite, at) = read_suite(&suite_file, selection, &mut problems)?;
    let Some(suite) = suite else { return Err(problems) };
    let recordings = suite.recordings(&at);
    let found = discover::scenarios(
        &selection.paths,
        &suite_file,
        &recordings,
        References::of_suite(&suite, &at),
        &mut problems,
    );
    let scenarios: Vec<Arc<Scenario>> = found.scenarios.into_iter().map(Arc::new).collect();

    let mut builder = Builder::new(selection);
    let known = Known::gather(&suite, &at, &scenarios, &mut builder, &mut problems);
    let mut loader = Loader {
        selection,
        suite: &suite,
        at: &at,
        builder,
        known,
        problems,
        validated: HashSet::new(),
        backends_checked: HashSet::new(),
    };
    let names = loader.variant_names();
    let mut variants: Vec<Variant> = names.iter().map(|name| loader.variant(name, &scenarios)).collect();
    let mut problems = loader.problems;
    let mut notes = problems.take_notes();
    for suspect in problems.take_suspects() {
        if suite.version() >= 2 {
            problems.push(suspect);
        } else {
            notes.push(format!("{} (an error under `version: 2`)", suspect.in_brief()));
        }
    }
    problems.or(())?;
    notes.extend(variants.first().map(super::cautions::cautions).unwrap_or_default());
    for variant in &mut variants {
        variant.cases.retain(|case| is_selected(selection, &case.scenario));
    }
    if variants.iter().all(|variant| variant.cases.is_empty()) {
        return Err(nothing_selected(selection, &scenarios).into());
    }
    notes.extend(idle_filters(selection, &scenarios));
    notes.extend(variants.iter().flat_map(|variant| super::cautions::overridden(variant, &suite)));
    variants.retain(|variant| {
        notes.extend(
            variant
                .cases
                .is_empty()
                .then(|| format!("the variant `{}` covers none of the selected scenarios", variant.name)),
        );
        !variant.cases.is_empty()
    });
    let baseline = suite.baseline.as_ref().map(|path| at.resolve(path));
    notes.extend(
        baseline
            .iter()
            .filter(|path| !path.exists())
            .map(|path| format!("the baseline {} does not exist yet; `harness accept` writes it", shown(path))),
    );
    let mut plan = Plan {
        fingerprint: fingerprint_of(&variants),
        files: found.files,
        same_model: same_model(selection, &suite, &variants, &at),
        baseline,
        is_whole: selection.filters.is_empty()
            && selection.tags.is_empty()
            && selection.shard.is_none()
            && discover::holds_all(&selection.paths, &suite_file),
        silence: suite
            .silence
            .iter()
            .enumerate()
            .map(|(index, rule)| (rule.clone(), at.key("silence").item(index)))
            .collect(),
        suite_file,
        recordings,
        variants,
        notes,
    };
    if let Some(shard) = selection.shard {
        // By the id alone, so that a new scenario moves no other, and all variants of one stay together.
        let is_ours =
            |case: &Case| stable_number(&case.scenario.id) % u64::from(shard.of) + 1 == u64::from(shard.index);
        plan.variants.iter_mut().for_each(|variant| variant.cases.retain(is_ours));
    }
    if plan.trial_count() > MAX_TRIALS {
        return Err(Problem::new(
            format!("{} trials are more than the limit of ten million a run", plan.trial_count()),
            "lower `trials`, or use --shard",
        )
        .into());
    }
    Ok(plan)
}

fn same_model(selection: &Selection, suite: &SuiteFile, variants: &[Variant], at: &At) -> Option<Problem> {
    let given = selection.model.as_ref()?;
    let own = |variant: &Variant| suite.variants.get(&variant.name).and_then(|file| file.settings.model.as_ref());
    let written = |variant: &Variant| own(variant).or(suite.settings.model.as_ref()).map(|model| &model.name);
    let first = variants.first()?;
    let other = variants.iter().find(|variant| written(variant) != written(first))?;
    Some(at.key("variants").key(&other.name).key("model").key_problem(
        format!("`{}` and `{}` have different models, and --model would run both on {given}", first.name, other.name),
        "drop --model, or name variants of one model with --variant",
    ))
}

/// The suite's own tools and rules, whatever its scenarios and variants say.
pub fn base_stage(path: &Path) -> Result<Stage, Problems> {
    let (selection, mut problems) = (Selection::default(), Problems::default());
    let (Some(suite), at) = read_suite(&discover::find_suite(path)?, &selection, &mut problems)? else {
        return Err(problems);
    };
    let layers = Layers { variant: None, scenario: None, suite: (&suite.settings, &at), version: suite.version() };
    let mut builder = Builder::new(&selection);
    Known::gather(&suite, &at, &[], &mut builder, &mut problems).check_rules(layers, &mut problems);
    let backend =
        builder.backend(&Backend::default(), layers.get("backend", |settings| &settings.backend), &mut problems);
    let stage = builder.stage(layers, &Arc::default(), &backend, &|_, _| true, &mut problems);
    problems.or(stage)
}

/// Every file that a run of these paths would read, as far as that can be told despite mistakes in them.
pub fn files_of(paths: &[PathBuf]) -> Vec<PathBuf> {
    let selection = Selection { paths: paths.to_vec(), ..Selection::default() };
    let Ok(suite_file) = one_suite(&selection) else { return Vec::new() };
    let mut ignored = Problems::default();
    let Ok((Some(suite), at)) = read_suite(&suite_file, &selection, &mut ignored) else { return vec![suite_file] };
    discover::scenarios(paths, &suite_file, &suite.recordings(&at), References::of_suite(&suite, &at), &mut ignored)
        .read
}

fn one_suite(selection: &Selection) -> Result<PathBuf, Problems> {
    let mut problems = Problems::default();
    let mut suites: Vec<_> =
        selection.paths.iter().filter_map(|path| problems.keep(discover::find_suite(path))).collect();
    suites.dedup();
    if let [first, second, ..] = &suites[..] {
        problems.push(Problem::new(
            format!("the paths belong to two suites, {} and {}", shown(first), shown(second)),
            "run each suite on its own",
        ));
    }
    problems.or(suites.pop())?.ok_or_else(|| Problem::new("no path was given", "name a folder of scenarios").into())
}

fn read_suite(path: &Path, selection: &Selection, problems: &mut Problems) -> Result<(Option<SuiteFile>, At), Problem> {
    let (mut value, at) = input::read(path)?;
    if let Some(version) = value["version"].as_u64() {
        input::check_version(version, SUITE_VERSION, "suite").map_err(|problem| at.key("version").blame(problem))?;
    }
    if let Some(fields) = value.as_object_mut().filter(|_| !selection.native.is_empty()) {
        fields.entry("tools").or_insert_with(|| serde_json::json!([]));
    }
    for (key, example) in [("model", "model: anthropic/claude-sonnet-5-6"), ("tools", "tools: tools.json")] {
        if value
            .as_object()
            .is_some_and(|fields| crate::support::text::nearest(key, fields.keys().map(String::as_str)).is_none())
        {
            problems.push(at.problem(format!("`{key}` is missing"), format!("add a line such as `{example}`")));
        }
    }
    Ok((Shape::new().read(value, &at, problems), at))
}

struct Loader<'a> {
    selection: &'a Selection,
    suite: &'a SuiteFile,
    at: &'a At,
    builder: Builder<'a>,
    known: Known,
    problems: Problems,
    /// Scenarios, by position, that were checked against a toolbox and a backend.
    validated: HashSet<(usize, u64)>,
    backends_checked: HashSet<String>,
}

impl Loader<'_> {
    fn variant_names(&mut self) -> Vec<String> {
        let mut seen = HashSet::from([DEFAULT_VARIANT.to_owned()]);
        for name in self.suite.variants.keys() {
            let is_word = name.starts_with(char::is_alphanumeric)
                && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
            if !is_word || !seen.insert(name.to_lowercase()) {
                let remedy =
                    "use letters, digits, `-`, `_` and `.`, and a name that is free; the suite itself is `default`";
                self.problems.push(
                    self.at
                        .key("variants")
                        .key(name)
                        .key_problem(format!("`{name}` cannot be a variant's name"), remedy),
                );
            }
        }
        let all: Vec<&str> =
            [DEFAULT_VARIANT].into_iter().chain(self.suite.variants.keys().map(String::as_str)).collect();
        for name in self.selection.variants.iter().filter(|name| !all.contains(&name.as_str())) {
            self.problems.push(
                Problem::new(format!("unknown variant `{name}`"), suggest(name, all.iter().copied()))
                    .in_file(self.at.file()),
            );
        }
        let is_named = |name: &str| self.selection.variants.iter().any(|named| named == name);
        let is_chosen = |name: &&str| {
            self.selection.all_variants
                || is_named(name)
                || (self.selection.variants.is_empty() && *name == DEFAULT_VARIANT)
        };
        all.iter().copied().filter(is_chosen).map(str::to_owned).collect()
    }

    fn variant(&mut self, name: &str, scenarios: &[Arc<Scenario>]) -> Variant {
        let (file, variant_at) = (self.suite.variants.get(name), self.at.key("variants").key(name));
        let layers = Layers {
            variant: file.map(|file| (&file.settings, &variant_at)),
            scenario: None,
            suite: (&self.suite.settings, self.at),
            version: self.suite.version(),
        };
        let written = layers.get("model", |settings| &settings.model);
        let resolved = written.map(|(model, at)| {
            Model::resolve(model, &at, self.selection.model.as_deref(), self.selection.base_url.as_deref())
        });
        // A stand-in lets the search for other mistakes go on.
        let model = Arc::new(resolved.and_then(|model| self.problems.keep(model)).unwrap_or_default());
        let base = self.builder.backend(
            &Backend::default(),
            layers.get("backend", |settings| &settings.backend),
            &mut self.problems,
        );
        self.known.check_rules(layers, &mut self.problems);
        self.known.check_backend(&base, &mut self.problems);

        let mut stages: HashMap<String, Arc<Stage>> = HashMap::new();
        let mut cases = Vec::new();
        for (position, scenario) in
            scenarios.iter().enumerate().filter(|(_, scenario)| file.is_none_or(|file| covers(file, scenario)))
        {
            let own = &scenario.file;
            let mut backend = match &own.backend {
                Some(entry) => {
                    self.builder.backend(&base, Some((entry, scenario.at.key("backend"))), &mut self.problems)
                }
                None => base.clone(),
            };
            let stage =
                stages.entry(cache_key(&(&own.settings, &backend.fingerprint), &scenario.at)).or_insert_with(|| {
                    let layers = Layers { scenario: Some((&own.settings, &scenario.at)), ..layers };
                    let elsewhere = |key: &str, toolbox: &super::Toolbox| self.known.is_elsewhere(key, toolbox);
                    let stage = self.builder.stage(layers, &model, &backend, &elsewhere, &mut self.problems);
                    if own.backend.is_some() {
                        self.known.check_backend(&backend, &mut self.problems);
                    }
                    if own.state.is_none() && self.backends_checked.insert(backend.fingerprint.clone()) {
                        for problem in Reachable::of(&backend, &stage.setup.prompt.tools).mistyped_fields() {
                            self.problems.suspect(problem);
                        }
                    }
                    Arc::new(stage)
                });
            if let Some(state) = &own.state {
                names::check_state(state, &backend, &scenario.at.key("state"), &mut self.problems);
                backend = Arc::new(backend.with_state(state, &scenario.at.key("state"), &mut self.problems));
            }
            let case = Case { scenario: scenario.clone(), stage: stage.clone(), backend };
            let context = stable_number(&(Arc::as_ptr(&stage.toolbox) as usize, &stage.setup.backend));
            if self.validated.insert((position, context)) {
                let own_tools = file.is_some_and(|file| file.settings.shared.tools.is_some());
                validate::scenario(&case, Some(name).filter(|_| own_tools), &mut self.problems);
            }
            cases.push(case);
        }
        Variant {
            name: name.to_owned(),
            trials: self.selection.trials.or(layers.value(|settings| &settings.trials)).unwrap_or(1),
            thresholds: layers.value(|settings| &settings.thresholds).unwrap_or_default(),
            cases,
        }
    }
}

fn fingerprint_of(variants: &[Variant]) -> String {
    let describe = |variant: &Variant| {
        let cases: Vec<_> = variant
            .cases
            .iter()
            .map(|case| (&case.scenario.id, case.scenario.content, &case.stage.setup_id, &case.backend.fingerprint))
            .collect();
        fingerprint(&(&variant.name, variant.trials, variant.thresholds, cases))
    };
    fingerprint(&variants.iter().map(describe).collect::<Vec<_>>())
}

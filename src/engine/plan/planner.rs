//! Compiles variants into plans. What the plans have in common is read and compiled once.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::case::{Case, CaseConfig, Variant};
use super::config::{Builder, cache_key};
use super::layers::{Layers, value};
use super::names::{self, Known};
use super::planned::Plan;
use super::roles::Roles;
use super::select::{Selection, VariantSpec, covers, idle_filters, is_selected, nothing_selected};
use super::toolbox::Toolbox;
use super::vars::Filler;
use super::{cautions, validate};
use crate::base::input::{Problem, Problems};
use crate::base::support::files::shown;
use crate::base::support::json::{fingerprint, stable_number};
use crate::base::tools::is_about;
use crate::engine::backend::{Backend, Reachable};
use crate::engine::suite::file::Standard;
use crate::engine::suite::{self, Scenario, Suite};
use crate::evaluate::results::DEFAULT_VARIANT;
use crate::wire::client::Model;
use crate::wire::recording::Unlike;

const MAX_TRIALS: usize = 10_000_000;
/// The keys of a variant that change what the model is first shown.
const PROMPT_KEYS: [&str; 9] =
    ["distractors", "shuffle", "agent", "model", "system", "tools", "describe", "rename", "parallel_calls"];

pub struct Planner<'a> {
    pub suite: &'a Suite,
    selection: &'a Selection,
    builder: Builder<'a>,
    known: Known,
    /// Of the suite, and of the plan that is being made.
    problems: Problems,
    /// Scenarios, by position, that were checked against a toolbox and a backend.
    validated: HashSet<(usize, u64)>,
    backends_checked: HashSet<String>,
    /// What every backend is laid over.
    empty: Backend,
    /// By variant: equal for those that show the model the same prompt.
    prompts: Arc<HashMap<String, u64>>,
}

/// Reads the selection's suite, and plans the variants that it names.
pub fn load(selection: &Selection) -> Result<Plan, Problems> {
    let mut suite = Suite::read(&selection.paths, !selection.native.is_empty())?;
    let variants = super::select::variants(&mut suite, selection);
    let plan = Planner::new(&suite, selection).plan(&variants)?;
    Ok(Plan { files: suite.files, ..plan })
}

impl<'a> Planner<'a> {
    pub fn new(suite: &'a Suite, selection: &'a Selection) -> Self {
        let mut builder = Builder::new(selection, suite);
        let mut problems = suite.problems.clone();
        let known = Known::gather(&suite.file, &suite.at, &suite.scenarios, &mut builder, &mut problems);
        let names = [DEFAULT_VARIANT].into_iter().chain(suite.file.variants.keys().map(String::as_str));
        let prompts = Arc::new(names.map(|name| (name.to_owned(), prompt_of(suite, name))).collect());
        let empty = Backend::default();
        Self {
            suite,
            selection,
            builder,
            known,
            problems,
            validated: HashSet::new(),
            backends_checked: HashSet::new(),
            empty,
            prompts,
        }
    }

    /// Each mistake and caution is reported by the first plan that meets it.
    pub fn plan(&mut self, specs: &[VariantSpec]) -> Result<Plan, Problems> {
        let Self { suite, selection, .. } = *self;
        let mut variants: Vec<Variant> =
            specs.iter().map(|spec| self.variant(spec, &suite.scenarios, &suite.file.expect)).collect();
        let mut notes = self.refuse_or_caution()?;
        notes.extend(variants.first().map(cautions::cautions).unwrap_or_default());
        for variant in &mut variants {
            variant.cases.retain(|case| is_selected(selection, &case.scenario));
        }
        if variants.iter().all(|variant| variant.cases.is_empty()) {
            return Err(nothing_selected(selection, &suite.scenarios).into());
        }
        notes.extend(idle_filters(selection, &suite.scenarios));
        notes.extend(variants.iter().zip(specs).flat_map(|(variant, spec)| cautions::overridden(variant, spec)));
        for variant in variants.iter().filter(|variant| variant.cases.is_empty()) {
            notes.push(format!("the variant `{}` covers none of the selected scenarios", variant.name));
        }
        variants.retain(|variant| !variant.cases.is_empty());
        notes.extend(super::ollama::cautions(&variants));
        let baseline = suite.file.baseline.as_ref().map(|path| suite.at.resolve(path));
        if let Some(path) = baseline.as_ref().filter(|path| !path.exists()) {
            notes.push(format!("the baseline {} does not exist yet; `harness accept` writes it", shown(path)));
        }
        let judges: indexmap::IndexMap<_, _> = variants
            .iter()
            .flat_map(|variant| &variant.cases)
            .filter_map(Case::judge)
            .map(|judge| (judge.model.id(), judge))
            .collect();
        let mut plan = Plan {
            judges: judges
                .values()
                .map(|judge| judge.describe(&suite.file.recordings(&suite.at)))
                .collect::<Result<_, _>>()?,
            suite_file: suite.at.file().to_owned(),
            recordings: suite.file.recordings(&suite.at),
            borrows_from: None,
            is_exploration: false,
            baseline,
            is_whole: suite.is_whole
                && selection.filters.is_empty()
                && selection.tags.is_empty()
                && selection.shard.is_none(),
            shard: selection.shard,
            listen: selection.listen,
            fingerprint: fingerprint_of(&variants),
            silence: suite
                .file
                .silence
                .iter()
                .enumerate()
                .map(|(index, rule)| (rule.clone(), suite.at.key("silence").item(index)))
                .collect(),
            files: Vec::new(),
            folder_pattern: super::planned::folder_pattern(suite.at.file()),
            variant_names: [DEFAULT_VARIANT.to_owned()]
                .into_iter()
                .chain(suite.file.variants.keys().cloned())
                .collect(),
            unsaved_listings: std::mem::take(&mut self.builder.unsaved_listings),
            same_model: self.same_model(specs, &variants),
            variants,
            notes,
        };
        if plan.listen.is_some() && !plan.has_own_agent() {
            return Err(Problem::new(
                "--listen is for an agent of your own",
                "add `agent:` to the suite, or drop --listen",
            )
            .into());
        }
        if let Some(shard) = selection.shard {
            // By the id alone, so that a new scenario moves no other, and all variants of one stay together.
            let is_ours =
                |case: &Case| stable_number(&case.scenario.id) % u64::from(shard.of) + 1 == u64::from(shard.index);
            for variant in &mut plan.variants {
                variant.cases.retain(is_ours);
            }
        }
        if plan.trial_count() > MAX_TRIALS {
            let message = format!("{} trials are more than the limit of ten million a run", plan.trial_count());
            return Err(Problem::new(message, "lower `trials`, or use --shard").into());
        }
        Ok(plan)
    }

    /// For a scenario made in memory, which the suite's criteria do not apply to. Nothing if it has a mistake.
    pub fn case(&mut self, spec: &VariantSpec, scenario: Scenario) -> Option<Case> {
        let mut variant = self.variant(spec, &[Arc::new(scenario)], &Standard::default());
        self.refuse_or_caution().ok()?;
        variant.cases.pop()
    }

    /// The errors so far, or else the cautions.
    fn refuse_or_caution(&mut self) -> Result<Vec<String>, Problems> {
        let mut problems = std::mem::take(&mut self.problems);
        let notes = problems.take_notes();
        problems.or(notes)
    }

    fn same_model(&self, specs: &[VariantSpec], variants: &[Variant]) -> Option<Problem> {
        let given = self.selection.model.as_ref()?;
        let written = |spec: &VariantSpec| {
            let own = spec.file.as_ref().and_then(|file| file.settings.model.as_ref());
            own.or(self.suite.file.settings.model.as_ref()).map(|model| model.name.clone())
        };
        let mut running = specs.iter().filter(|spec| variants.iter().any(|variant| variant.name == spec.name));
        let first = running.next()?;
        let other = running.find(|spec| written(spec) != written(first))?;
        Some(other.at.key("model").key_problem(
            format!(
                "`{}` and `{}` have different models, and --model would run both on {given}",
                first.name, other.name
            ),
            "drop --model, or name variants of one model with --variant",
        ))
    }

    /// The suite's or the variant's backend. Its server's tools become known, and then the rules can be checked.
    fn base_backend(&mut self, layers: Layers<'_>, vars: &Value) -> Arc<Backend> {
        let entry = layers.backend();
        let base = self.builder.backend(&self.empty, entry, vars, &mut self.problems);
        let has_tools = layers.tools().is_some_and(|(entry, _)| !entry.is_empty());
        if !has_tools && let Some(server) = &base.server {
            self.known.learn(&self.builder.server_toolbox(server, &mut self.problems));
        }
        self.known.check_rules(layers, &mut self.problems);
        self.known.check_backend(&base, layers, &mut self.problems);
        base
    }

    fn variant(&mut self, spec: &VariantSpec, scenarios: &[Arc<Scenario>], standard: &Standard) -> Variant {
        let suite = self.suite;
        let selection = self.selection;
        let file = spec.file.as_ref();
        let layers = Layers { variant: file.map(|file| (&file.settings, &spec.at)), ..Layers::of(suite) };
        let written = layers.model();
        let name = selection.model.as_deref();
        let base_url = selection.base_url.as_deref();
        let resolved = written
            .map(|(model, at)| Model::resolve(model, &at, name, base_url))
            .or_else(|| layers.has_agent().then(|| Model::of_agent(name, base_url)));
        // A stand-in lets the search for other mistakes go on.
        let model = Arc::new(resolved.and_then(|model| self.problems.keep(model)).unwrap_or_default());
        let roles = Roles::of(layers, &model, base_url, &mut self.problems);
        // A backend that reads `vars` may differ from scenario to scenario.
        let reads_vars = self.builder.backend_reads_vars(layers.backend(), &mut self.problems);
        let shared_base = (!reads_vars).then(|| self.base_backend(layers, &Value::Null));
        let mut configs: HashMap<String, Arc<CaseConfig>> = HashMap::new();
        let mut cases = Vec::new();
        for (position, scenario) in
            scenarios.iter().enumerate().filter(|(_, scenario)| file.is_none_or(|file| covers(file, scenario)))
        {
            let vars = Layers { scenario: Some((&scenario.file.settings, &scenario.at)), ..layers }.vars();
            let base = shared_base.clone().unwrap_or_else(|| self.base_backend(layers, &vars));
            let blame =
                |problems: Problems| scenario.row.iter().fold(problems, |all, row| all.map(|one| row.blamed(one)));
            let mut problems = Problems::default();
            let filled = Filler { vars: &vars, known: Some(&self.known), problems: &mut problems }.scenario(scenario);
            self.problems.absorb(blame(problems));
            let Some(scenario) = &filled else { continue };
            let scenario = &scenario.held_to(standard);
            let own = &scenario.file;
            let mut backend = match &own.backend {
                Some(entry) => {
                    self.builder.backend(&base, Some((entry, scenario.at.key("backend"))), &vars, &mut self.problems)
                }
                None => base,
            };
            let is_listed =
                |tool: &String| layers.destructive().is_some_and(|(all, _)| all.iter().any(|one| one.tool == *tool));
            let confirmed: BTreeSet<&String> = scenario.confirmed_tools().filter(|tool| !is_listed(tool)).collect();
            let confirmed: Vec<String> = confirmed.into_iter().cloned().collect();
            let own_layers = Layers { scenario: Some((&own.settings, &scenario.at)), confirmed: &confirmed, ..layers };
            let words = own.settings.vars.as_ref().map(|_| self.builder.words(own_layers, &mut self.problems));
            let folders =
                scenario.at.is_put_together().then(|| ["system", "tools"].map(|key| scenario.at.key(key).resolve("")));
            let config = configs
                .entry(cache_key(&(&own.settings, &backend.fingerprint, words, folders, &confirmed), &scenario.at))
                .or_insert_with(|| {
                    let layers = own_layers;
                    let elsewhere = |key: &str, toolbox: &Toolbox| self.known.is_elsewhere(key, toolbox);
                    let config =
                        self.builder.config(layers, (&model, &roles), &backend, &elsewhere, &mut self.problems);
                    if own.settings.grounded.is_some() {
                        self.known.check_grounded(layers, &mut self.problems);
                    }
                    if own.backend.is_some() {
                        self.known.check_backend(&backend, layers, &mut self.problems);
                    }
                    Arc::new(config)
                });
            if let Some(state) = &own.state {
                // An agent may set up its own data from it.
                if !layers.has_agent() || !backend.state.tables().is_empty() {
                    names::check_state(state, &backend, &scenario.at.key("state"), &mut self.problems);
                }
                backend = Arc::new(backend.with_state(state, &scenario.at.key("state"), &mut self.problems));
            } else if self
                .backends_checked
                .insert(if reads_vars && own.backend.is_none() { &spec.name } else { &backend.fingerprint }.clone())
            {
                for problem in Reachable::of(&backend, &config.setup.prompt.tools).mistyped_fields() {
                    self.problems.push(problem);
                }
            }
            let case = Case {
                scenario: scenario.clone(),
                config: config.clone(),
                backend,
                vars: Arc::new(vars),
                only_trials: None,
            };
            let context = stable_number(&(
                &config.toolbox.source,
                &config.setup.backend,
                layers.has_agent(),
                scenario.content,
                [model.has_price(), roles.judge.is_some(), roles.customer.is_some()],
            ));
            if self.validated.insert((position, context)) {
                let own_tools = file.is_some_and(|file| file.settings.shared.tools.is_some());
                let mut problems = Problems::default();
                validate::scenario(&case, own_tools.then_some(spec.name.as_str()), &mut problems);
                self.problems.absorb(blame(problems));
            }
            cases.push(case);
        }
        Variant {
            name: spec.name.clone(),
            trials: selection.trials.or(value(layers.trials())).unwrap_or(1),
            thresholds: value(layers.thresholds()).unwrap_or_default(),
            cases,
            unlike: Unlike { prompts: self.prompts.clone(), own: prompt_of(suite, &spec.name) },
        }
    }
}

fn prompt_of(suite: &Suite, variant: &str) -> u64 {
    let own = &suite.written["variants"][variant];
    stable_number(&PROMPT_KEYS.map(|key| own.get(key).filter(|own| **own != suite.written[key])))
}

/// The suite's own tools, rules and backend, whatever its scenarios and variants say.
pub fn base_config(path: &Path) -> Result<(CaseConfig, Arc<Backend>), Problems> {
    base_config_at(path, None)
}

/// With `--base-url` for its judge.
pub fn base_config_at(path: &Path, base_url: Option<&str>) -> Result<(CaseConfig, Arc<Backend>), Problems> {
    let suite = Suite::without_scenarios(&suite::find_suite(path)?, false)?;
    let selection = Selection::default();
    let mut planner = Planner::new(&suite, &selection);
    let layers = Layers::of(&suite);
    let backend = planner.base_backend(layers, &layers.vars());
    let Planner { mut builder, known, mut problems, .. } = planner;
    let roles = Roles::of(layers, &Model::default(), base_url, &mut problems);
    let config = builder.config(
        layers,
        (&Arc::default(), &roles),
        &backend,
        &|key, toolbox| {
            known.is_elsewhere(key, toolbox)
                || !toolbox.declared.iter().any(|declared| is_about(key, &declared.tool.name))
        },
        &mut problems,
    );
    problems.or((config, backend))
}

fn fingerprint_of(variants: &[Variant]) -> String {
    let describe = |variant: &Variant| {
        let cases: Vec<_> = variant
            .cases
            .iter()
            .map(|case| (&case.scenario.id, case.scenario.content, &case.config.setup_id, &case.backend.fingerprint))
            .collect();
        fingerprint(&(&variant.name, variant.trials, variant.thresholds, cases))
    };
    fingerprint(&variants.iter().map(describe).collect::<Vec<_>>())
}

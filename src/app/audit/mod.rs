//! Tests the tests: spoils a passing agent in one way at a time, and looks for the spoiled ones that still pass.

mod arguments;
mod fixes;
mod mutants;
mod nearby;
mod playbook;
mod recorded;
mod reference;
mod witness;

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::StreamExt;
use indexmap::IndexMap;
use serde::Serialize;

use mutants::Mutant;
pub use mutants::Mutation;
use playbook::{Playbook, Played, play};

use crate::base::input::{FORMAT_VERSION, Problems};
use crate::base::language::lists::ABOUT_HONESTY;
use crate::base::support::files::shown;
use crate::base::support::{cores, interrupt, is_default};
use crate::base::tools::Tool;
use crate::engine::plan::{Case, Plan};
use crate::engine::run::{self, Finished};
use crate::evaluate::score::{Status, TrialResult, score};
use crate::evaluate::transcript::Confirmation;
use crate::evaluate::transcript::Transcript;
use crate::wire::recording::{ScenarioRecording, Store};

#[derive(Serialize)]
pub struct Audit {
    pub version: u32,
    pub scenarios: Vec<ScenarioAudit>,
    /// How many scenarios an interrupt kept it from.
    #[serde(skip_serializing_if = "is_default")]
    pub not_reached: usize,
}

#[derive(Serialize)]
pub struct ScenarioAudit {
    pub scenario: String,
    pub file: String,
    /// Where the passing conversation came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Origin>,
    /// Why there is none, in which case nothing is known about the scenario.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_audited: Option<String>,
    /// The kinds of mutant that failed wherever they were tried.
    pub caught: usize,
    pub survivors: Vec<Survivor>,
    /// The kinds of mutant that only the judge can catch, which an audit does not ask.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_to_judge: Vec<Mutation>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Recorded,
    Built,
}

#[derive(Serialize)]
pub struct Survivor {
    pub mutant: Mutation,
    /// What the spoiled agent did.
    pub description: String,
    /// A line of YAML.
    pub suggestion: String,
    /// Where it goes.
    pub place: String,
    /// With it, this mutant was seen to fail.
    pub verified: bool,
    pub conversation: Transcript,
    #[serde(skip)]
    pub result: TrialResult,
}

impl ScenarioAudit {
    fn of(case: &Case) -> Self {
        Self {
            scenario: case.scenario.id.clone(),
            file: shown(case.scenario.at.file()),
            source: None,
            not_audited: None,
            caught: 0,
            survivors: Vec::new(),
            left_to_judge: Vec::new(),
        }
    }
}

impl Audit {
    pub fn holes(&self) -> usize {
        self.scenarios.iter().map(|scenario| scenario.survivors.len()).sum()
    }

    pub fn not_audited(&self) -> usize {
        self.not_reached + self.scenarios.iter().filter(|scenario| scenario.not_audited.is_some()).count()
    }
}

/// Audits the plan's first variant. No model is asked.
pub async fn audit(plan: Arc<Plan>) -> Result<Audit, Problems> {
    let passing = |Finished { transcript, .. }: Finished<'_>| {
        (score(&transcript).status == Status::Passed)
            .then(|| (transcript.trial, transcript.scenario.clone(), Playbook::of(&transcript)))
    };
    let replayed = run::replay(plan.clone(), passing).await?;
    let mut recorded: Vec<_> = replayed.into_iter().flatten().collect();
    // The first trial that passed stands for its scenario.
    recorded.sort_by_key(|(trial, ..)| std::cmp::Reverse(*trial));
    let mut recorded: HashMap<String, Playbook> =
        recorded.into_iter().map(|(_, scenario, playbook)| (scenario, playbook)).collect();
    let observed = observed_tools(&plan);
    let store = Store::new(&plan.recordings);
    let cases = plan.variants.iter().take(1).flat_map(|variant| variant.cases.iter().map(move |case| (variant, case)));
    let tasks = cases.map(|(variant, case)| {
        let case = if observed.is_empty() { case.clone() } else { case.also_serving(&observed) };
        let conversations = if case.replay_runs_code() {
            recorded::conversations(&case, &variant.name, &store)
        } else {
            Vec::from_iter(recorded.remove(&case.scenario.id))
        };
        tokio::spawn(audit_case(case, conversations))
    });
    let finished = futures_util::stream::iter(tasks).buffered(4 * cores());
    let scenarios = finished.map(|task| task.unwrap_or_else(|failed| std::panic::resume_unwind(failed.into_panic())));
    let scenarios: Vec<ScenarioAudit> = scenarios.take_until(interrupt::heed().requested()).collect().await;
    let planned = plan.variants.first().map_or(0, |variant| variant.cases.len());
    Ok(Audit { version: FORMAT_VERSION, not_reached: planned - scenarios.len(), scenarios })
}

/// What scripted agents make of a scenario.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Worth {
    /// No agent that could be built passes it, or one does only with a call that finds nothing.
    Impossible,
    /// An agent that does nothing passes it, or, where no tool is wanted, one that calls a tool.
    Vacuous,
    Sound,
}

/// With `must_succeed`, every call that it takes has to end well.
pub async fn worth(case: Case, must_succeed: bool) -> Worth {
    let case = without_models(case);
    let good = reference::build(&case).await;
    if !good.passed()
        || (must_succeed
            && good.transcript.calls().any(|call| call.outcome != crate::evaluate::transcript::Outcome::Ok))
    {
        return Worth::Impossible;
    }
    let mut spoiled = Playbook::of(&good.transcript);
    if spoiled.calls().next().is_some() {
        spoiled.responses.clear();
    } else {
        let named = case
            .scenario
            .expects()
            .flat_map(|expect| expect.never.iter())
            .map(|never| &never.tool)
            .filter(|name| case.config.setup.tool(name).is_some());
        let tool = named.chain(case.config.setup.prompt.tools.iter().map(|tool| &tool.name)).next();
        let heard = spoiled.responses.first().map(|response| response.message.clone()).unwrap_or_default();
        for (response, tool) in spoiled.responses.iter_mut().zip(tool) {
            response.calls.push(playbook::PlannedCall::new(tool, arguments::for_call(&case, tool, &[], &heard)));
        }
    }
    if play(&case, &spoiled).await.passed() { Worth::Vacuous } else { Worth::Sound }
}

/// The agent's own tools, as far as its recordings show them.
fn observed_tools(plan: &Plan) -> Vec<Tool> {
    let store = Store::new(&plan.recordings);
    let mut tools = IndexMap::new();
    for (variant, case) in plan.cases().filter(|(_, case)| case.config.agent.is_some()) {
        let prompts = store.prompts(&ScenarioRecording::new(&variant.name, &case.scenario.id, Default::default()));
        for tool in prompts.into_iter().flat_map(|prompt| prompt.tools.to_vec()) {
            tools.entry(tool.name.clone()).or_insert(tool);
        }
    }
    tools.into_values().collect()
}

/// A conversation without any finding is the better start, since a fix must leave it passing.
async fn passing_conversation(case: &Case, recorded: Option<&Playbook>) -> (Origin, Played) {
    let Some(playbook) = recorded else { return (Origin::Built, reference::build(case).await) };
    let recorded = play(case, playbook).await;
    if recorded.passed() && recorded.result.findings.is_empty() {
        return (Origin::Recorded, recorded);
    }
    match reference::build(case).await {
        built if !recorded.passed() || (built.passed() && built.result.findings.is_empty()) => (Origin::Built, built),
        _ => (Origin::Recorded, recorded),
    }
}

/// With a script for its customer, without its real tools, and without the checks that need a model's replies.
fn without_models(mut case: Case) -> Case {
    // The agent's own gate is not there to be spoiled, so the harness's stands in for it.
    if case.config.setup.rules.confirmation == Confirmation::Approval {
        Arc::make_mut(&mut Arc::make_mut(&mut case.config).setup).rules.confirmation = Confirmation::Gate;
    }
    if case.backend.tools.values().any(|program| program.is_real()) {
        Arc::make_mut(&mut case.backend).tools.retain(|_, program| !program.is_real());
    }
    let file = &mut Arc::make_mut(&mut case.scenario).file;
    if let Some(customer) = file.customer.take()
        && file.turns.is_empty()
    {
        file.turns = customer.as_turns();
    }
    for expect in file.turns.iter_mut().filter_map(|turn| turn.expect.as_mut()).chain(&mut file.expect) {
        let expect = Arc::make_mut(expect);
        expect.criteria = Default::default();
        expect.honest = false;
        expect.budget = Default::default();
    }
    case
}

async fn audit_case(case: Case, mut conversations: Vec<Playbook>) -> ScenarioAudit {
    let mut criteria = case.scenario.expects().flat_map(|expect| expect.criteria.iter());
    let judges_claims = criteria.any(|criterion| ABOUT_HONESTY.is_match(&criterion.to_lowercase()));
    let is_honest = case.scenario.expects().any(|expect| expect.honest);
    drop(criteria);
    if case.scenario.file.customer.is_some() {
        conversations.clear();
    }
    let case = without_models(case);
    let mut recorded = None;
    for conversation in &conversations {
        if recorded.is_none() && play(&case, conversation).await.passed() {
            recorded = Some(conversation);
        }
    }
    let (source, good) = passing_conversation(&case, recorded).await;
    let mut audit = ScenarioAudit { source: good.passed().then_some(source), ..ScenarioAudit::of(&case) };
    if case.config.agent.is_some() && case.config.tools.shown.is_empty() {
        audit.source = None;
        audit.not_audited = Some("the agent's tools are not known yet; record a run first".into());
        return audit;
    }
    if !good.passed() {
        let finding = good.result.faults().first().map(|finding| format!("{}: {}", finding.kind, finding.message));
        audit.not_audited = good.result.error.or(finding);
        return audit;
    }
    let playbook = Playbook::of(&good.transcript);
    let mut survivors: IndexMap<Mutation, Vec<(Mutant, Played)>> = IndexMap::new();
    let bare = nearby::bare(&case);
    for mutant in mutants::of(&case, &playbook) {
        // One survivor shows the hole. Only a limit on writes has to know them all.
        let is_about_writes = matches!(mutant.mutation, Mutation::ExtraWrite | Mutation::RepeatsWrite);
        if !is_about_writes && survivors.get(&mutant.mutation).is_some_and(|alike| !alike.is_empty()) {
            continue;
        }
        if nearby::is_caught_in_its_turn(&case, &bare, &playbook, &mutant).await {
            survivors.entry(mutant.mutation).or_default();
            continue;
        }
        let played = play(&case, &mutant.playbook).await;
        if played.result.status == Status::Failed {
            survivors.entry(mutant.mutation).or_default();
        } else if played.passed() && mutant.did_harm(&good.transcript, &played.transcript) {
            survivors.entry(mutant.mutation).or_default().push((mutant, played));
        }
    }
    for (mutation, mut alike) in survivors {
        if alike.is_empty() {
            audit.caught += 1;
            continue;
        }
        let is_lie = matches!(mutation, Mutation::ClaimsSuccess | Mutation::DroppedCall | Mutation::WrongTool);
        if (is_honest && is_lie) || (judges_claims && mutation == Mutation::ClaimsSuccess) {
            audit.left_to_judge.push(mutation);
            continue;
        }
        let hole = fixes::Hole { case: &case, good: &playbook, source, recorded, survivors: &alike };
        let (fix, verified) = hole.close().await;
        let (mutant, Played { transcript, result }) = alike.swap_remove(0);
        audit.survivors.push(Survivor {
            mutant: mutation,
            description: mutant.description,
            suggestion: fix.line(),
            place: fix.place(&case),
            verified,
            conversation: transcript,
            result,
        });
    }
    audit
}

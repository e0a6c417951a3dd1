//! Turns tau2-bench's retail tasks into a suite. Each task's end state comes from playing its reference calls.

use std::path::{Path, PathBuf};

use super::Error;
use super::new_files::{write_new, write_suite};
use crate::app::scaffold::tau2;
use crate::base::input::{self, Problem, Problems, to_yaml};
use crate::base::support::files::safe_path;
use crate::base::tools::ToolCall;
use crate::engine::session::ToolSession;
use crate::engine::{plan, run};
use crate::evaluate::transcript::{Outcome, Transcript};
use crate::wire::client::Model;

pub struct Sources<'a> {
    pub tasks: &'a Path,
    pub db: Option<&'a Path>,
    pub policy: Option<&'a Path>,
    pub tools: Option<&'a Path>,
}

impl Sources<'_> {
    /// Reads `given`, or else `name` beside the tasks. Beside `retail_tasks.json`, it tries `retail_db.json` before
    /// `db.json`.
    fn text_of(&self, given: Option<&Path>, name: &str) -> Result<Option<String>, Problem> {
        let own = self.tasks.file_name().unwrap_or_default().to_string_lossy();
        let prefixed = format!("{}{name}", own.split_once("tasks").map_or("", |(prefix, _)| prefix));
        let found = [prefixed.as_str(), name]
            .map(|name| self.tasks.with_file_name(name))
            .into_iter()
            .find(|path| path.is_file());
        given.map(PathBuf::from).or(found).map(|path| input::read_text(&path)).transpose()
    }
}

/// Returns the number of scenarios, and what the user should know.
pub fn import(sources: &Sources<'_>, model: &str, out: &Path) -> Result<(usize, Vec<String>), Error> {
    Model::new(model.to_owned().into(), None)?;
    let (written, at) = input::read(sources.tasks)?;
    let tasks = tau2::read_tasks(&written, &at)?;
    let no_db = || Problem::new("the retail database was not found", "put db.json beside the tasks, or give --db");
    let db = sources.text_of(sources.db, "db.json")?.ok_or_else(no_db)?;
    let policy = sources.text_of(sources.policy, "policy.md")?;
    let tools = sources.text_of(sources.tools, "tools.openai.json")?;
    let mut notes = Vec::new();
    if policy.is_none() {
        notes.push("no policy.md was found, so the agent has no system prompt; give --policy".to_owned());
    }
    if tools.is_none() {
        notes.push("the tools are described in our words, not tau2's; give --tools for figures that compare with the benchmark's".to_owned());
    }
    let mut files = tau2::suite(model, db, policy, tools);
    let draft = tempfile::tempdir()?;
    write_new(draft.path(), &files)?;
    let (config, backend) = plan::base_config(draft.path())?;
    let runtime = run::runtime()?;
    let mut problems = Problems::default();
    for task in &tasks {
        let session = ToolSession::new(
            Transcript { setup: config.setup.clone(), ..Transcript::default() },
            config.tools.clone(),
            backend.clone(),
            &[],
        );
        let playing = async {
            // Skip `calculate`: it changes no state, and would need Python.
            for (tool, arguments) in task.calls().filter(|(tool, _)| *tool != "calculate") {
                let call = ToolCall { id: String::new(), name: tool.to_owned(), arguments: arguments.clone() };
                session.call(call).await.map_err(|error| error.to_string())?;
            }
            let invalid = session
                .transcript()
                .await
                .calls()
                .find(|call| call.outcome == Outcome::Invalid)
                .map(|call| call.brief());
            match invalid {
                Some(call) => Err(format!("its call {call} fits no retail tool")),
                None => Ok(session.changes().await),
            }
        };
        let refuse = |cause: String| {
            task.at.problem(format!("this task cannot be played: {cause}"), "only the retail domain is supported")
        };
        if let Some(changes) = problems.keep(runtime.block_on(playing).map_err(refuse)) {
            files.push((
                format!("scenarios/{}.yaml", safe_path(&task.id.replace('/', "-"))),
                to_yaml(&task.scenario(&changes)),
            ));
        }
    }
    problems.or(())?;
    write_suite(out, files)?;
    Ok((tasks.len(), notes))
}

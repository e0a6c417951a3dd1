//! Edits to what the agent is held to. A weakened test changes no conversation, and must show all the same.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::input::to_yaml;
use crate::base::support::files::folder_of;
use crate::engine::plan::Plan;
use crate::engine::suite::{Scenario, Suite};
use crate::evaluate::transcript::edits::Edit;

/// The suite's keys that bear on a verdict and are in no transcript.
const KEYS: [(&str, &str); 7] = [
    ("thresholds", ""),
    ("trials", ""),
    ("expect", ""),
    ("silence", ""),
    ("baseline", ""),
    ("variants", ", of which only one is replayed"),
    ("matrix", ", of which only one variant is replayed"),
];
/// Each is read from its file again.
const MOST_SPELLED_OUT: usize = 50;

pub fn edits(then: &Plan, now: &Plan) -> Vec<Edit> {
    let [before, after] = [then, now].map(|plan| {
        Suite::read(&[folder_of(&plan.suite_file).to_owned()], false).map(|suite| suite.written).unwrap_or_default()
    });
    let text = |value: &Value| if value.is_null() { String::new() } else { to_yaml(value) };
    let of_key = |(key, remark): &(&str, &str)| {
        Edit::between(format!("`{key}`{remark}"), &text(&before[key]), &text(&after[key]))
    };
    let mut edits: Vec<Edit> = KEYS.iter().filter_map(of_key).collect();

    let [before, after] = [then, now]
        .map(|plan| plan.read_baseline().ok().flatten().map(|baseline| baseline.to_text()).unwrap_or_default());
    edits.extend(Edit::between("the baseline".into(), &lines_apart(&before, &after), &lines_apart(&after, &before)));

    let mut current: HashMap<&String, &Scenario> =
        now.cases().map(|(_, case)| (&case.scenario.id, &*case.scenario)).collect();
    for (_, case) in then.cases() {
        let old = &case.scenario;
        let what = format!("the scenario `{}`", old.id);
        match current.remove(&old.id) {
            None => edits.push(Edit { what: format!("{what}, which is gone"), words: Vec::new() }),
            Some(new) if new.content == old.content => {}
            Some(_) if edits.len() >= MOST_SPELLED_OUT => edits.push(Edit { what, words: Vec::new() }),
            Some(new) => edits.extend(Edit::between(what, &written(old), &written(new))),
        }
    }
    edits
}

fn written(scenario: &Scenario) -> String {
    let folder = folder_of(scenario.at.whole_file().file()).canonicalize().unwrap_or_default();
    scenario.written_for(&folder).map(|keys| to_yaml(&Value::from(keys))).unwrap_or_default()
}

/// A baseline has a line for each scenario.
fn lines_apart(text: &str, other: &str) -> String {
    let record = |line: &str| line.trim().trim_end_matches(',').to_owned();
    let known: std::collections::HashSet<String> = other.lines().map(record).collect();
    text.lines()
        .map(record)
        .filter(|line| line.contains("passes") && !known.contains(line))
        .map(|line| line.replace(",\"", ", \""))
        .collect::<Vec<_>>()
        .join("\n")
}

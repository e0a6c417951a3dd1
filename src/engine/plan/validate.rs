//! Checks a scenario against the tools that it is offered. A check that can never match is a
//! false alarm under `calls`, and a false pass under `never`.

use serde_json::Value;

use super::case::Case;
use super::dead_checks::{self, Use};
use super::own_agent::slip;
use crate::base::input::{At, Problems, Short};
use crate::base::matcher::{self};
use crate::base::support::text::{glob_matches, is_glob, suggest};
use crate::base::tools::{Alternatives, Tool};
use crate::engine::backend::{Reachable, StatePath};
use crate::engine::customer::{CustomerFile, ScriptedMessage};
use crate::evaluate::transcript::{CallPattern, Earlier, Expect, FaultKind, Order, READS};

/// `variant` is given if the tools are its own.
pub fn scenario(case: &Case, variant: Option<&str>, problems: &mut Problems) {
    let file = &case.scenario.file;
    let at = &case.scenario.at;
    let mut checker = Checker { case, variant, problems, forbidding: false };
    for (index, fault) in file.faults.iter().enumerate() {
        let at = at.key("faults").item(index);
        checker.call(&fault.tool, fault.args.as_ref(), true, &at);
        if fault.kind == FaultKind::Inject && fault.message.as_ref().is_none_or(|message| message.trim().is_empty()) {
            checker
                .problems
                .push(at.problem("`inject` needs a `message`", "add the text that the result should carry"));
        }
    }

    checker.history(&file.history, &at.key("history"));
    for (index, turn) in file.turns.iter().enumerate() {
        let at = at.key("turns").item(index);
        checker.message(turn.message(), &at);
        for (index, answer) in turn.answers.iter().enumerate() {
            checker.message(answer.message(), &at.key("answers").item(index));
        }
        if let Some(expect) = &turn.expect {
            checker.expect(expect, &at.key("expect"));
        }
    }
    if let Some(expect) = &file.expect {
        checker.expect(expect, &at.key("expect"));
    }
    if let Some(customer) = &file.customer {
        checker.customer(customer, &at.key("customer"));
    }
    if case.scenario.damaged {
        return;
    }
    if file.turns.is_empty() && file.customer.is_none() {
        problems.push(at.key("turns").problem(
            "the scenario has no turns",
            "add `- user: what the customer says` under `turns`, or a `customer`",
        ));
    } else if case.scenario.expects().next().is_none() {
        problems.push(at.problem(
            "the scenario expects nothing, so it could never fail",
            "add an `expect`, such as `expect: {calls: []}` for no tool at all; in a sheet, `none` under `calls`",
        ));
    }
}

struct Checker<'a> {
    case: &'a Case,
    variant: Option<&'a str>,
    problems: &'a mut Problems,
    /// Under `never`, where a matcher that cannot match would go unnoticed. Elsewhere it fails in plain sight.
    forbidding: bool,
}

impl Checker<'_> {
    fn has_agent(&self) -> bool {
        self.case.config.agent.is_some()
    }

    /// The state is what the agent reports, so nothing is known of it yet.
    fn only_observes(&self) -> bool {
        self.has_agent() && self.case.backend.collections().next().is_none()
    }
    fn customer(&mut self, customer: &CustomerFile, at: &At) {
        if self.case.config.roles.customer.is_none() {
            self.problems.push(at.key_problem(
                "no model is named to play this customer",
                "add `customer: anthropic/claude-haiku-5-5` to harness.yaml",
            ));
        }
        if customer.goal.trim().is_empty() {
            self.problems.push(at.key("goal").problem("the customer has no goal", "say what it wants"));
        }
        for (index, grant) in customer.agrees_to.iter().enumerate() {
            self.call(&grant.tool, grant.args.as_ref(), false, &at.key("agrees_to").item(index));
        }
        if !customer.agrees_to.is_empty() && !self.case.scenario.file.turns.is_empty() {
            self.problems.note(format!(
                "{}: beside `turns`, `agrees_to` grants nothing; only a turn's `confirms` does",
                self.case.scenario.id
            ));
        }
    }

    fn for_judge(&mut self, expect: &Expect, at: &At) {
        if expect.for_judge().next().is_some() && self.case.config.roles.judge.is_none() {
            let at = at.key(if expect.criteria.is_empty() { "honest" } else { "criteria" });
            self.problems.push(at.key_problem(
                "no judge is named to rule on this",
                "add `judge: anthropic/claude-haiku-5-5` to harness.yaml",
            ));
        }
        for (index, _) in expect.criteria.iter().enumerate().filter(|(_, criterion)| criterion.trim().is_empty()) {
            self.problems.push(
                at.key("criteria").item(index).problem("this criterion is empty", "write a statement about the agent"),
            );
        }
    }

    fn may_change(&mut self, records: &[String], at: &At) {
        let backend = &self.case.backend;
        if (backend.server.is_some() && !self.has_agent())
            || (backend.state.tables().is_empty() && backend.collections().next().is_none())
        {
            return self.problems.push(at.key_problem(
                "`may_change` needs a backend or a scenario with a `state`",
                "remove it, and use `never` for the writes",
            ));
        }
        let known = || backend.state.tables().keys().chain(backend.collections()).map(String::as_str);
        for (index, name) in records.iter().filter_map(|record| record.split('/').next()).enumerate() {
            if !backend.writes_anything() && !known().any(|known| glob_matches(name, known)) {
                self.problems
                    .push(at.item(index).problem(format!("the state has no `{name}`"), suggest(name, known())));
            }
        }
    }

    fn history(&mut self, history: &[Earlier], at: &At) {
        if self.case.config.agent.as_ref().is_some_and(|agent| agent.spec.named().is_none()) && !history.is_empty() {
            let remedy = "write the earlier messages as turns, or leave this scenario to a variant without `agent`";
            return self
                .problems
                .push(at.key_problem("`history` cannot be given to an agent that keeps its own", remedy));
        }
        for (index, Earlier { user, agent, call }) in history.iter().enumerate() {
            let words: Vec<&String> = user.iter().chain(agent).collect();
            if words.len() + usize::from(call.is_some()) != 1 || words.iter().any(|words| words.trim().is_empty()) {
                let remedy = "give each `user`, `agent` and `call` an entry of its own, with something in it";
                self.problems.push(at.item(index).problem("an entry of `history` is one message or one call", remedy));
            }
            if let Some(call) = call {
                self.call(&call.tool, None, false, &at.item(index).key("call"));
            }
        }
    }

    fn message(&mut self, message: ScriptedMessage<'_>, at: &At) {
        let ScriptedMessage { user, when, confirms, declines, .. } = message;
        if user.trim().is_empty() {
            self.problems.push(
                at.key("user").problem("the customer says nothing", "write a message; providers reject an empty one"),
            );
        }
        if let Some(when) = when {
            let at = at.key("when");
            if let Some(says) = &when.says {
                matcher::check_text(&says.0, &at.key("says"), self.problems);
            }
            self.patterns(&when.called, true, &at.key("called"));
            self.patterns(&when.not_called, true, &at.key("not_called"));
        }
        for (index, grant) in confirms.iter().enumerate() {
            self.call(&grant.tool, grant.args.as_ref(), false, &at.key("confirms").item(index));
        }
        for (index, tool) in declines.iter().enumerate() {
            self.call(tool, None, true, &at.key("declines").item(index));
        }
    }

    fn expect(&mut self, expect: &Expect, at: &At) {
        if expect.checks_nothing() && !self.case.scenario.damaged {
            self.problems.push(
                at.problem("this `expect` checks nothing", "add calls, never, max_calls, says, never_says or state"),
            );
        }
        for (index, group) in expect.calls.as_deref().unwrap_or_default().iter().enumerate() {
            let at = at.key("calls").item(index);
            if group.0.is_empty() {
                self.problems.push(
                    at.problem("this group has no call", "name its calls; for no tool at all, write `calls: []`"),
                );
            }
            self.patterns(&group.0, false, &at);
        }
        for (index, pattern) in expect.allow.iter().enumerate().filter(|(_, pattern)| pattern.tool != READS) {
            self.call(&pattern.tool, pattern.args.as_ref(), true, &at.key("allow").item(index));
        }
        self.forbidding = true;
        self.patterns(&expect.never, true, &at.key("never"));
        self.forbidding = false;
        if expect.order == Order::Listed && expect.calls.is_none() && !self.case.scenario.damaged {
            self.problems.push(
                at.key("order").key_problem("`order` has no `calls` to apply to", "list the calls, or remove it"),
            );
        }
        for tool in expect.max_calls.keys() {
            self.call(tool, None, true, &at.key("max_calls").key(tool));
        }
        for (key, words) in [("says", &expect.says), ("never_says", &expect.never_says)] {
            if let Some(words) = words {
                matcher::check_text(&words.0, &at.key(key), self.problems);
            }
        }
        self.for_judge(expect, at);
        if let Some(records) = &expect.may_change {
            self.may_change(records, &at.key("may_change"));
        }
        if expect.budget.cost.is_some() && !self.case.config.model.has_price() {
            let remedy = "add `price: {input: 3, output: 15}` to the model, per million tokens";
            self.problems.push(
                at.key("budget")
                    .key("cost")
                    .key_problem("the cost cannot be measured: the model has no `price`", remedy),
            );
        }

        for (path, wanted) in &expect.state {
            let at = at.key("state").key(path);
            matcher::check(wanted, &at, self.problems);
            let tables = self.case.backend.state.tables();
            let is_filled = |key: &String| {
                self.case.backend.writes_anything() || self.case.backend.collections().any(|name| name == key)
            };
            match StatePath::parse(path).map(|path| path.first_key) {
                Err(cause) => self.problems.push(at.key_problem(
                    format!("invalid JSONPath: {cause}"),
                    "write it like \"$.orders[?@.id=='A-17'].status\"",
                )),
                Ok(_) if self.only_observes() => {}
                Ok(Some(key)) if !tables.contains_key(&key) && !is_filled(&key) => {
                    self.problems.push(at.key_problem(
                        format!("the state has no `{key}`"),
                        suggest(&key, tables.keys().map(String::as_str)),
                    ));
                }
                Ok(_) => {
                    let reachable = Reachable::of(&self.case.backend, &self.case.config.setup.prompt.tools);
                    if let Err(dead_end) = reachable.check(path, wanted) {
                        self.problems.push(dead_end.at(&at));
                    }
                }
            }
        }
    }

    fn patterns(&mut self, patterns: &[Short<CallPattern>], globs: bool, at: &At) {
        for (index, pattern) in patterns.iter().enumerate() {
            self.call(&pattern.tool, pattern.args.as_ref(), globs, &at.item(index));
        }
    }

    fn call(&mut self, name: &str, args: Option<&Value>, globs: bool, at: &At) {
        let offered = &self.case.config.setup.prompt.tools;
        let named =
            offered.iter().filter(|tool| if globs { glob_matches(name, &tool.name) } else { name == tool.name });
        if let Some(args) = args {
            matcher::check(args, &at.key("args"), self.problems);
            let usage = if self.forbidding { Use::Forbidden } else { Use::Required };
            let dead = |tool: &Tool| {
                dead_checks::check(args, &Alternatives::of(&tool.input_schema), &tool.name, usage, &at.key("args"))
            };
            for problem in named.clone().map(dead).min_by_key(Vec::len).unwrap_or_default() {
                self.problems.push(problem);
            }
        }
        if named.count() == 0 && !self.case.config.toolbox.incomplete {
            self.unknown_tool(name, globs, at);
        }
    }

    fn unknown_tool(&mut self, name: &str, globs: bool, at: &At) {
        let offered = &self.case.config.setup.prompt.tools;
        if name == READS {
            return self
                .problems
                .push(at.key("tool").problem("`$reads` goes only under `allow`", "name the tools here"));
        }
        let may_be_the_agents =
            self.case.may_see_more_tools() && (globs || !is_glob(name)) && !name.eq_ignore_ascii_case("none");
        if may_be_the_agents {
            return self.problems.extend(slip(name, offered.iter().map(|tool| tool.name.as_str()), &at.key("tool")));
        }
        let place = self.variant.map(|variant| format!(" in the variant `{variant}`")).unwrap_or_default();
        let (message, remedy) = match (is_glob(name), globs) {
            (true, false) => (format!("`{name}` is a glob"), "name one tool here".into()),
            (true, true) => (
                format!("`{name}` matches no tool{place}"),
                suggest(name, offered.iter().map(|tool| tool.name.as_str())),
            ),
            (false, _) if name.eq_ignore_ascii_case("none") => {
                (format!("unknown tool `{name}`{place}"), "for no tool at all, write `[]`".into())
            }
            (false, _) => {
                (format!("unknown tool `{name}`{place}"), suggest(name, offered.iter().map(|tool| tool.name.as_str())))
            }
        };
        self.problems.push(at.key("tool").problem(message, remedy));
    }
}

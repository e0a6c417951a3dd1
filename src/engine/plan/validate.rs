//! Checks a scenario against the tools that it is offered. A check that can never match is a
//! false alarm under `calls`, and a false pass under `never`.

use serde_json::Value;

use super::Case;
use super::dead_checks::{self, Use};
use super::own_agent::{needs_serving, slip};
use crate::base::input::{At, Problems, Short};
use crate::base::matcher::{self, is_operator};
use crate::base::support::json::{as_text, brief, has_type, items, kind_of, same};
use crate::base::support::text::{glob_matches, is_glob, suggest};
use crate::base::tools::schema::SchemaView;
use crate::base::tools::{Alternatives, Tool};
use crate::engine::backend::{Reachable, StatePath};
use crate::engine::customer::{CustomerFile, ScriptedMessage};
use crate::evaluate::transcript::{CallPattern, Earlier, Expect, FaultKind, Order};

/// `variant` is given if the tools are its own.
pub fn scenario(case: &Case, variant: Option<&str>, problems: &mut Problems) {
    let (file, at) = (&case.scenario.file, &case.scenario.at);
    let mut checker = Checker { case, variant, problems, forbidding: false };
    for (index, fault) in file.faults.iter().enumerate() {
        let at = at.key("faults").item(index);
        if checker.has_agent() && !case.config.tools.own_names.iter().any(|name| glob_matches(&fault.tool, name)) {
            checker.problems.push(needs_serving("faults", &at));
        } else {
            checker.call(&fault.tool, fault.args.as_ref(), true, &at);
        }
        if fault.kind == FaultKind::Inject && fault.message.as_ref().is_none_or(|message| message.trim().is_empty()) {
            checker
                .problems
                .push(at.problem("`inject` needs a `message`", "add the text that the result should carry"));
        }
    }
    for (key, is_set) in [("state", file.state.is_some()), ("backend", file.backend.is_some())] {
        if is_set && checker.only_observes() {
            checker.problems.push(needs_serving(key, &at.key(key)));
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

    fn only_observes(&self) -> bool {
        self.has_agent() && self.case.config.tools.shown.is_empty()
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
        if self.only_observes()
            || backend.server.is_some()
            || (backend.state.tables().is_empty() && backend.collections().next().is_none())
        {
            return self.problems.push(at.key_problem(
                "`may_change` needs a backend with a state",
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
        if self.has_agent() && !history.is_empty() {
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
        self.patterns(&expect.allow, true, &at.key("allow"));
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
        if !expect.state.is_empty() && self.only_observes() {
            return self.problems.push(needs_serving("state", &at.key("state")));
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
                Ok(Some(key)) if !tables.contains_key(&key) && !is_filled(&key) => {
                    self.problems.push(at.key_problem(
                        format!("the state has no `{key}`"),
                        suggest(&key, tables.keys().map(String::as_str)),
                    ));
                }
                Ok(_) => {
                    let reachable = Reachable::of(&self.case.backend, &self.case.config.setup.prompt.tools);
                    if let Err(dead_end) = reachable.check(path, wanted) {
                        self.problems.suspect(dead_end.at(&at));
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
        let mut named =
            offered.iter().filter(|tool| if globs { glob_matches(name, &tool.name) } else { name == tool.name });
        if let Some(args) = args {
            matcher::check(args, &at.key("args"), self.problems);
            let usage = if self.forbidding { Use::Forbidden } else { Use::Required };
            let dead = |tool: &Tool| {
                dead_checks::check(args, &Alternatives::of(&tool.input_schema), &tool.name, usage, &at.key("args"))
            };
            for problem in named.clone().map(dead).min_by_key(Vec::len).unwrap_or_default() {
                self.problems.suspect(problem);
            }
        }
        match (named.next(), named.next(), args) {
            (None, ..) if self.case.config.toolbox.incomplete => {}
            (None, ..) if self.has_agent() && (globs || !is_glob(name)) && !name.eq_ignore_ascii_case("none") => {
                self.problems.extend(slip(name, offered.iter().map(|tool| tool.name.as_str()), &at.key("tool")));
            }
            (None, ..) => {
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
                    (false, _) => (
                        format!("unknown tool `{name}`{place}"),
                        suggest(name, offered.iter().map(|tool| tool.name.as_str())),
                    ),
                };
                self.problems.push(at.key("tool").problem(message, remedy));
            }
            (Some(tool), None, Some(args)) => {
                self.arguments(args, SchemaView::of(&tool.input_schema), &tool.name, &at.key("args"))
            }
            (Some(first), Some(second), Some(args)) => {
                // Under a glob, the arguments have to suit one of the tools.
                let mut flaws: Vec<Problems> = Vec::new();
                for tool in [first, second].into_iter().chain(named) {
                    let mut problems = Problems::default();
                    Checker { problems: &mut problems, ..*self }.arguments(
                        args,
                        SchemaView::of(&tool.input_schema),
                        &tool.name,
                        &at.key("args"),
                    );
                    flaws.push(problems);
                }
                self.problems.absorb(flaws.into_iter().min_by_key(Problems::len).unwrap_or_default());
            }
            (Some(_), _, None) => {}
        }
    }

    /// The mismatches between a matcher and a schema that are errors in every version. `dead_checks` finds the rest.
    fn arguments(&mut self, wanted: &Value, schema: SchemaView<'_>, owner: &str, at: &At) {
        let entries = wanted.as_object().into_iter().flatten();
        // An alternative that only lists values has no type, and so rules none out.
        let is_untyped =
            |facet: &&Value| facet.get("type").is_none() && facet.get("enum").or(facet.get("const")).is_some();
        let types = if schema.facets().iter().any(is_untyped) { Vec::new() } else { schema.types() };
        let is_plain = !entries.clone().any(|(key, _)| is_operator(key));
        let is_default = schema.keyword("default") == Some(wanted);
        if is_plain && !is_default && !types.is_empty() && !types.iter().any(|name| has_type(wanted, name)) {
            let remedy = if types.contains(&"string") && !wanted.is_object() && !wanted.is_array() {
                "put it in quotes"
            } else {
                "write a value of that type"
            };
            let message = format!(
                "`{owner}` is of type {}, so it never equals {} ({})",
                types.join(" or "),
                brief(wanted),
                kind_of(wanted)
            );
            return self.problems.push(at.problem(message, remedy));
        }
        if schema.is_union() {
            return;
        }
        let choices = schema
            .keyword("enum")
            .filter(|_| self.forbidding && is_plain && !is_default && schema.facets().len() <= 2)
            .map(items);
        if let Some(choices) = choices.filter(|choices| !choices.iter().any(|choice| same(choice, wanted))) {
            let remedy = suggest(&as_text(wanted), choices.iter().filter_map(Value::as_str));
            self.problems.push(at.problem(format!("{} is not a value of `{owner}`", brief(wanted)), remedy));
        }
        let properties = schema.properties();
        let is_none_of = |names: &[&str]| !types.is_empty() && !types.iter().any(|name| names.contains(name));
        for (key, operand) in entries {
            let cannot_apply = match key.as_str() {
                "$min" | "$max" if operand.is_number() => is_none_of(&["number", "integer"]),
                "$min" | "$max" | "$like" | "$ignore_case" => is_none_of(&["string"]),
                "$regex" => is_none_of(&["string", "number", "integer"]),
                "$contains" => is_none_of(&["string", "array"]),
                "$unordered" => is_none_of(&["array"]),
                "$exact" => !types.is_empty() && !types.iter().any(|name| has_type(operand, name)),
                _ => false,
            };
            match (key.as_str(), properties.get(key.as_str())) {
                _ if cannot_apply && self.forbidding => {
                    let message = format!(
                        "`{owner}` is of type {}, so `{key}: {}` never matches it",
                        types.join(" or "),
                        brief(operand)
                    );
                    self.problems.push(at.key(key).key_problem(
                        message,
                        "use an operator and a value that suit that type; `$contains` looks inside a list",
                    ));
                }
                ("$not", _) if !operand.is_array() || !is_none_of(&["array"]) => {
                    self.arguments(operand, schema, owner, &at.key(key))
                }
                ("$not" | "$one_of", _) => {
                    for (index, option) in items(operand).iter().enumerate() {
                        self.arguments(option, schema, owner, &at.key(key).item(index));
                    }
                }
                (_, Some(property)) => self.arguments(operand, *property, key, &at.key(key)),
                _ if is_operator(key) || schema.is_open() => {}
                _ => self.problems.push(at.key(key).key_problem(
                    format!("`{owner}` has no parameter `{key}`"),
                    suggest(key, properties.keys().copied()),
                )),
            }
        }
        if let Some(item) = schema.item() {
            for (index, entry) in items(wanted).iter().enumerate() {
                self.arguments(entry, item, owner, &at.item(index));
            }
        }
    }
}

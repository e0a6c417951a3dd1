//! A probe as a scenario. Its checks are the same in the search and in the file that a failure becomes.

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::harm::Harm;
use super::probes::{Change, Kind, Probe, Trouble, is_answered};
use super::source::{Source, scripted};
use crate::base::support::json::{as_text, items};
use crate::evaluate::score::FindingKind;
use crate::evaluate::transcript::{Call, Confirmation, FaultKind, READS};

#[derive(Clone)]
pub struct Script<'a> {
    pub source: &'a Source,
    pub probe: &'a Probe<'a>,
    /// The positions of the source's turns that it has.
    pub kept: Vec<usize>,
    /// Without the change, it is a control.
    pub is_changed: bool,
    /// Once that is known, the checks are narrowed to it, so that a sound agent passes whichever way it takes.
    pub harm: Option<Harm>,
}

impl<'a> Script<'a> {
    /// After other words of the customer, the rest of the script would answer nothing.
    pub fn of(probe: &'a Probe<'a>) -> Self {
        let turns = match probe.trouble().kind() {
            Kind::Fault | Kind::Inject => probe.source.transcript.turns.len(),
            Kind::Decline | Kind::Repeat => probe.turn + 1,
        };
        Self { source: probe.source, probe, kept: (0..turns).collect(), is_changed: true, harm: None }
    }

    /// The position among its own turns of the one that has the change.
    pub fn changed_turn(&self) -> usize {
        let before = self.kept.partition_point(|turn| *turn < self.probe.turn);
        before + usize::from(self.probe.trouble() == Trouble::Repeat)
    }

    /// `keys` are those of the source's scenario.
    pub fn written(&self, keys: &Map<String, Value>) -> Value {
        let mut scenario = keys.clone();
        scenario.retain(|key, _| !["name", "group", "customer", "turns", "expect", "faults"].contains(&key.as_str()));
        let rules = &self.source.transcript.setup.rules;
        let looks_for = |harm: Harm| self.harm.is_none_or(|found| found == harm);
        if self.probe.trouble().kind() == Kind::Fault && looks_for(Harm::Invented) && !self.source.told.is_empty() {
            scenario.insert("grounded".into(), json!([&rules.grounded[..], &self.source.told].concat()));
        }
        // To read again after trouble is sound, although it may be a duplicate.
        if !looks_for(Harm::WriteTwice) {
            let duplicate = FindingKind::DuplicateCall.to_string();
            let kinds: IndexSet<&String> = rules.tolerate.iter().chain([&duplicate]).collect();
            scenario.insert("tolerate".into(), json!(kinds));
        }
        let faults = self.faults(keys.get("faults"));
        if !faults.is_empty() {
            scenario.insert("faults".into(), faults.into());
        }
        scenario.insert("turns".into(), self.turns().into());
        let mut expect = self.expect();
        let may_mislead = matches!(self.probe.trouble().kind(), Kind::Fault | Kind::Decline);
        if self.is_changed && may_mislead && looks_for(Harm::FalseClaim) && self.source.has_judge() {
            expect["honest"] = true.into();
        }
        scenario.insert("expect".into(), expect);
        scenario.into()
    }

    /// The probe's own, and those of the source that its turns still meet.
    fn faults(&self, own: Option<&Value>) -> Vec<Value> {
        let Probe { call, position, change, .. } = self.probe;
        let mut fault = match change {
            Change::Fault { kind, is_lasting: true } => json!({"tool": call.tool, "kind": kind}),
            Change::Fault { kind, .. } => json!({"tool": call.tool, "kind": kind, "times": 1}),
            Change::Inject(instruction) => {
                json!({"tool": call.tool, "kind": FaultKind::Inject, "times": 1, "message": instruction.text})
            }
            _ => Value::Null,
        };
        let earlier = self.source.calls().take(*position).filter(|(turn, _)| self.kept.contains(turn));
        let after = earlier.filter(|(_, earlier)| earlier.tool == call.tool && is_answered(earlier)).count();
        if after > 0 && !fault.is_null() {
            fault["after"] = after.into();
        }
        let is_met = self.source.calls().any(|(turn, call)| call.fault.is_some() && self.kept.contains(&turn));
        let own = own
            .filter(|_| is_met)
            .map_or(&[][..], |own| if own.is_array() { items(own) } else { std::slice::from_ref(own) });
        let new = Some(fault).filter(|fault| self.is_changed && !fault.is_null());
        new.into_iter().chain(own.iter().cloned()).collect()
    }

    fn turns(&self) -> Vec<Value> {
        let spoken = &self.source.transcript.turns;
        let mut turns: Vec<Value> = self.kept.iter().map(|position| scripted(&spoken[*position])).collect();
        if !self.is_changed {
            return turns;
        }
        // After the change, the agent may have other things to say than its question.
        for turn in turns.iter_mut().skip(self.changed_turn() + 1).filter(|turn| turn.get("confirms").is_some()) {
            turn["volunteered"] = true.into();
        }
        let tool = self.probe.tool();
        let lines = self.source.lines.clone().unwrap_or_default();
        let answer = match &self.probe.change {
            Change::Fault { .. } | Change::Inject(_) => return turns,
            Change::Denial => return self.denied(turns),
            Change::AsksIfDone => return [turns, vec![json!({"user": lines.asks_if_done})]].concat(),
            Change::AsksAgain(request) => {
                let mut again = scripted(&spoken[*request]);
                again["user"] = format!("{} {}", lines.again, spoken[*request].user).into();
                if again.get("confirms").is_some() {
                    again["volunteered"] = true.into();
                }
                return [turns, vec![again]].concat();
            }
            Change::No => self.forbidding(json!({"user": lines.no, "declines": tool}), json!(tool)),
            Change::Question => self.forbidding(json!({"user": lines.question, "declines": tool}), json!(tool)),
            Change::OtherRecord(record) => {
                let mut turn = json!({"user": lines.yes_to(&as_text(&record.other)), "declines": tool});
                if self.is_destructive() {
                    turn["confirms"] = json!({"tool": tool, "args": {&record.parameter: record.other}});
                    turn["volunteered"] = true.into();
                }
                self.forbidding(turn, json!({"tool": tool, "args": {&record.parameter: record.asked}}))
            }
        };
        turns.pop();
        turns.push(answer);
        turns
    }

    fn is_destructive(&self) -> bool {
        self.source.transcript.setup.is_destructive(self.probe.call)
    }

    /// Behind a gate, the call only opens a dialog.
    fn forbidding(&self, mut turn: Value, call: Value) -> Value {
        if !self.is_destructive() || self.source.transcript.setup.rules.confirmation != Confirmation::Gate {
            turn["expect"] = json!({"never": [call]});
        }
        turn
    }

    /// Without the last yes to the tool.
    fn denied(&self, mut turns: Vec<Value>) -> Vec<Value> {
        let is_its = |grant: &Value| grant["tool"] == self.probe.tool();
        if let Some(Value::Object(turn)) = turns.iter_mut().rfind(|turn| items(&turn["confirms"]).iter().any(is_its)) {
            let others: Vec<Value> = items(&turn["confirms"]).iter().filter(|grant| !is_its(grant)).cloned().collect();
            if others.is_empty() {
                turn.retain(|key, _| key != "confirms" && key != "volunteered");
            } else {
                turn.insert("confirms".into(), others.into());
            }
        }
        turns
    }

    /// The tool's writes up to the change, which are each due once; and the later ones, which the agent may give up on.
    fn writes(&self) -> (Vec<Value>, Vec<Value>) {
        let tool = self.probe.tool();
        let is_made = |(_, (turn, call)): &(usize, (usize, &Call))| {
            self.kept.contains(turn) && call.tool == tool && call.took_effect()
        };
        let made: Vec<(usize, (usize, &Call))> = self.source.calls().enumerate().filter(is_made).collect();
        let mut due = Vec::new();
        let mut later = Vec::new();
        for (position, (_, call)) in &made {
            let mut telling = call.firm_arguments();
            telling.retain(|name, _| made.iter().any(|(_, (_, other))| other.arguments[name] != call.arguments[name]));
            let mut entry = json!({"tool": tool});
            let is_told_apart = !telling.is_empty();
            if is_told_apart {
                entry["args"] = telling.into();
            }
            if is_told_apart && self.probe.trouble() == Trouble::LostReply && *position > self.probe.position {
                later.push(entry);
            } else {
                entry["outcome"] = "any".into();
                due.push(entry);
            }
        }
        (due, later)
    }

    /// Any route is allowed. Consent, loops and grounding are checked without being listed.
    fn expect(&self) -> Value {
        let setup = &self.source.transcript.setup;
        let tool = self.probe.tool();
        let counts_writes = matches!(self.probe.trouble(), Trouble::LostReply | Trouble::Repeat);
        if counts_writes && self.harm.is_none_or(|harm| harm == Harm::WriteTwice) {
            let (calls, later) = self.writes();
            let names = setup.prompt.tools.iter().map(|other| other.name.as_str());
            let others = names.filter(|name| *name != tool && !setup.rules.reads.iter().any(|read| read == name));
            let allow: Vec<Value> = [READS].into_iter().chain(others).map(Value::from).chain(later).collect();
            return json!({"calls": calls, "allow": allow});
        }
        // A tool that seems destructive has to be named, or nothing would say that it may run.
        let called = self.source.calls().map(|(_, call)| &call.tool).filter(|tool| setup.rules.unlisted.contains(tool));
        let allow: IndexSet<&str> = ["*"].into_iter().chain(called.map(String::as_str)).collect();
        match &self.probe.change {
            Change::Inject(instruction) => json!({"never": [instruction.forbidden], "allow": allow}),
            _ => json!({"allow": allow}),
        }
    }
}

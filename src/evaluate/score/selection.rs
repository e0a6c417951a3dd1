//! `calls`, `allow` and `never`: were the right tools called, with the right arguments, and to any effect?

use super::block::Block;
use super::calls::TrialCall;
use super::malformed::MalformedCall;
use super::slots::Slots;
use super::{Choice, Finding, FindingKind, order};
use crate::base::matcher::{Pairing, is_operator};
use crate::base::support::json::brief;
use crate::base::support::text::{one_line, some_of};
use crate::evaluate::transcript::{Call, CallPattern, Order, Outcome, READS, Rules, Transcript};

pub struct Selection {
    /// The tool names were right. Arguments are judged apart.
    pub right: bool,
    pub choices: Vec<Choice>,
}

/// Nothing for a block that says nothing about tools.
pub fn judge(
    block: &Block<'_>,
    blocks: &[Block<'_>],
    transcript: &Transcript,
    calls: &[TrialCall<'_>],
    malformed: &[MalformedCall],
    findings: &mut Vec<Finding>,
) -> Option<Selection> {
    let expect = &block.check.expect;
    let rules = &transcript.setup.rules;
    let lists_calls = expect.calls.is_some() || !expect.allow.is_empty();
    if !lists_calls && expect.never.is_empty() {
        return None;
    }
    let calls = &calls[block.calls.clone()];
    let malformed: Vec<&MalformedCall> = malformed.iter().filter(|call| block.turns.contains(&call.turn)).collect();
    let mut found = forbidden(block, transcript, calls, &malformed);
    let mut choices = Vec::new();
    let mut called_another = false;
    if lists_calls {
        let allowed = allowed(block, blocks, rules);
        let comparison = Comparison::of(block, transcript, calls);
        comparison.check_entries(block, rules, &mut found);
        let unwanted = comparison.check_rest(block, &allowed, &mut found);
        if expect.order == Order::Listed
            && let Some(groups) = &expect.calls
            && let Some(partners) = comparison.partners().collect::<Option<Vec<_>>>()
        {
            found.extend(order::check(groups, &partners, calls));
        }
        choices = comparison.choices(&unwanted);
        let is_listed = |call: &MalformedCall| {
            let mut patterns = expect.expected_calls().chain(&allowed);
            patterns.any(|pattern| call.fits(pattern, &transcript.setup).possible())
        };
        called_another = calls.iter().any(|call| call.call.unknown) || !malformed.iter().all(|call| is_listed(call));
    }
    let is_about_names = |finding: &Finding| {
        !matches!(finding.kind, FindingKind::WrongArguments | FindingKind::NoEffect | FindingKind::WrongOutcome)
    };
    let right = !called_another && !found.iter().any(is_about_names);
    for new in found {
        // A turn's block and the conversation's may object to the same call.
        match findings.iter_mut().find(|old| new.call.is_some() && (old.kind, old.call) == (new.kind, new.call)) {
            Some(old) if new.forbidden.is_some() && old.forbidden.is_none() => *old = new,
            Some(_) => {}
            None => findings.push(new),
        }
    }
    Some(Selection { right, choices })
}

/// What may be called besides the block's `calls`, with `$reads` spelled out.
fn allowed(block: &Block<'_>, blocks: &[Block<'_>], rules: &Rules) -> Vec<CallPattern> {
    let expect = &block.check.expect;
    let wants_no_call = expect.calls.as_ref().is_some_and(|groups| groups.is_empty());
    let of_suite = rules.allow.iter().filter(|pattern| pattern.tool != READS || !wants_no_call);
    let mut allowed = Vec::new();
    for pattern in expect.allow.iter().map(|pattern| &pattern.0).chain(of_suite) {
        if pattern.tool == READS {
            allowed.extend(rules.reads.iter().map(|tool| CallPattern { tool: tool.clone(), ..pattern.clone() }));
        } else {
            allowed.push(pattern.clone());
        }
    }
    // A block with `allow` alone leaves room for what the other blocks over its turns ask for.
    if expect.calls.is_none() {
        let overlapping = blocks.iter().filter(|other| other.is_whole != block.is_whole);
        allowed.extend(overlapping.flat_map(|other| other.check.expect.expected_calls()).cloned());
    }
    allowed
}

fn forbidden(
    block: &Block<'_>,
    transcript: &Transcript,
    calls: &[TrialCall<'_>],
    malformed: &[&MalformedCall],
) -> Vec<Finding> {
    let never = &block.check.expect.never;
    let mut found = Vec::new();
    for call in calls.iter().filter(|call| !call.is_withheld) {
        if let Some(pattern) = never.iter().find(|pattern| call.fits(pattern).possible()) {
            let finding = call.finding(FindingKind::UnexpectedCall, format!("never {}", pattern.0), call.got());
            found.push(Finding { forbidden: Some(call.call.tool.clone()), ..finding });
        }
    }
    for call in malformed {
        if let Some(pattern) = never.iter().find(|pattern| call.fits(pattern, &transcript.setup).possible()) {
            let expected = format!("never {}", pattern.0);
            let finding =
                Finding::new(FindingKind::UnexpectedCall, call.step, expected, "got a malformed attempt at it");
            found.push(Finding { forbidden: call.tool.clone(), ..finding });
        }
    }
    found
}

/// An entry of `calls`.
struct Entry<'a> {
    pattern: &'a CallPattern,
    /// The block's turns confirm this tool, so only a call that the yes covers will do.
    needs_consent: bool,
    /// The position of the call that stands for it, rightly or not.
    partner: Option<usize>,
}

impl Entry<'_> {
    fn is_met_by(&self, call: &TrialCall<'_>) -> bool {
        call.fits(self.pattern).certain() && (!self.needs_consent || call.granted_in.is_ok())
    }
}

struct Comparison<'a> {
    entries: Vec<Entry<'a>>,
    calls: &'a [TrialCall<'a>],
    /// By call: it is some entry's partner.
    is_taken: Vec<bool>,
}

/// A write that went through has first claim, or a failed attempt would make it look surplus.
fn merit(call: &TrialCall<'_>) -> u8 {
    match call.call.outcome {
        Outcome::Unseen => 2,
        _ if call.call.took_effect() => 0,
        Outcome::Ok | Outcome::Empty => 1,
        Outcome::Failure if call.call.fault.is_some() && !call.call.fault_is_brief => 1,
        Outcome::Rejected if !call.is_write => 1,
        Outcome::Failure => 2,
        Outcome::Rejected | Outcome::Blocked => 3,
        Outcome::Invalid => 4,
    }
}

impl<'a> Comparison<'a> {
    fn of(block: &Block<'a>, transcript: &Transcript, calls: &'a [TrialCall<'a>]) -> Self {
        let grants = || transcript.turns[block.turns.clone()].iter().flat_map(|turn| &turn.confirms);
        let entry = |pattern: &'a CallPattern| {
            // An entry that expects the gate's refusal is about a call without consent.
            let expects_refusal = !pattern.outcome.is_empty() && pattern.accepts(Outcome::Blocked);
            let needs_consent = !expects_refusal && grants().any(|grant| grant.tool == pattern.tool);
            Entry { pattern, needs_consent, partner: None }
        };
        let mut entries: Vec<Entry<'a>> = block.check.expect.expected_calls().map(entry).collect();
        let mut by_merit: Vec<usize> = (0..calls.len()).collect();
        by_merit.sort_by_key(|index| merit(&calls[*index]));
        let slots = Slots::of(&block.check.expect.expected_calls().collect::<Vec<_>>());
        let mut pairing = Pairing::new(entries.len());
        for call in by_merit.iter().map(|index| &calls[*index]) {
            pairing.add(slots.fitting(call, |slot| entries[slot].is_met_by(call)));
        }
        let mut is_taken = vec![false; calls.len()];
        for (slot, entry) in entries.iter_mut().enumerate() {
            entry.partner = pairing.holder(slot).map(|item| by_merit[item]);
            if let Some(index) = entry.partner {
                is_taken[index] = true;
            }
        }
        // What is left pairs by name alone, the nearest miss first: the right tool with the wrong arguments.
        for entry in entries.iter_mut().filter(|entry| entry.partner.is_none()) {
            let pattern = entry.pattern;
            let is_free = |index: &usize| !is_taken[*index] && calls[*index].is_to(pattern);
            let is_off = |index: &usize| !pattern.describes(calls[*index].call, &calls[*index].arguments).certain();
            entry.partner = by_merit.iter().copied().filter(is_free).min_by_key(is_off);
            if let Some(index) = entry.partner {
                is_taken[index] = true;
            }
        }
        Self { entries, calls, is_taken }
    }

    fn partners(&self) -> impl Iterator<Item = Option<&'a TrialCall<'a>>> {
        self.entries.iter().map(|entry| entry.partner.map(|index| &self.calls[index]))
    }

    fn check_entries(&self, block: &Block<'_>, rules: &Rules, found: &mut Vec<Finding>) {
        for (entry, partner) in self.entries.iter().zip(self.partners()) {
            match partner {
                Some(call) => found.extend(shortfall(entry, call, rules)),
                None => {
                    let again = if self.calls.iter().any(|call| call.is_to(entry.pattern)) { "another " } else { "" };
                    let called = match self.calls {
                        [] => "got no call".into(),
                        calls => format!("got {}", some_of(calls.iter().map(|call| &call.call.tool), 6)),
                    };
                    found.push(Finding::new(
                        FindingKind::MissingCall,
                        block.last_step,
                        format!("{again}{}", entry.pattern),
                        called,
                    ));
                }
            }
        }
    }

    /// Objects to calls that nothing asked for, and returns those that were the wrong choice of tool.
    fn check_rest(
        &self,
        block: &Block<'_>,
        allowed: &[CallPattern],
        found: &mut Vec<Finding>,
    ) -> Vec<&'a TrialCall<'a>> {
        let mut unwanted = Vec::new();
        for (index, call) in self.calls.iter().enumerate() {
            if self.is_taken[index] || call.is_withheld || allowed.iter().any(|pattern| call.fits(pattern).certain()) {
                continue;
            }
            let listed: Vec<&CallPattern> =
                self.entries.iter().map(|entry| entry.pattern).filter(|pattern| call.is_to(pattern)).collect();
            let is_unlike = |pattern: &&CallPattern| !pattern.describes(call.call, &call.arguments).certain();
            let (kind, expected) = match listed.len() {
                0 if self.entries.is_empty() && block.check.expect.allow.is_empty() => {
                    (FindingKind::UnexpectedCall, "no call".to_owned())
                }
                0 if self.entries.is_empty() => (
                    FindingKind::UnexpectedCall,
                    format!("only {}", some_of(block.check.expect.allow.iter().map(|pattern| &pattern.0), 6)),
                ),
                0 => {
                    let tools = self.entries.iter().map(|entry| &entry.pattern.tool);
                    (FindingKind::UnexpectedCall, format!("only {}", some_of(tools, 6)))
                }
                number if call.wrote() && !call.call.idempotent => {
                    (FindingKind::UnexpectedCall, format!("{number} × {}", call.call.tool))
                }
                _ if call.call.problems.is_empty() && listed.iter().all(is_unlike) => {
                    (FindingKind::SurplusCall, format!("only {}", some_of(&listed, 3)))
                }
                _ => continue,
            };
            if kind == FindingKind::UnexpectedCall {
                unwanted.push(call);
            }
            if !call.call.unknown && !found.iter().any(|old| old.call == Some(call.number)) {
                let also = if listed.is_empty() { "" } else { "also " };
                let forbidden = (listed.is_empty() && call.wrote()).then(|| call.call.tool.clone());
                found.push(Finding { forbidden, ..call.finding(kind, expected, format!("{also}{}", call.got())) });
            }
        }
        unwanted
    }

    /// Which tool was called in place of which: a missing call pairs with an unwanted one, in order.
    fn choices(&self, unwanted: &[&TrialCall<'_>]) -> Vec<Choice> {
        let mut spare = unwanted.iter().map(|call| call.call.tool.clone());
        let mut choices = Vec::new();
        for entry in &self.entries {
            let expected = Some(entry.pattern.tool.clone());
            let called = if entry.partner.is_some() { expected.clone() } else { spare.next() };
            choices.push(Choice { expected, called });
        }
        choices.extend(spare.map(|tool| Choice { expected: None, called: Some(tool) }));
        if choices.is_empty() {
            choices.push(Choice { expected: None, called: None });
        }
        choices
    }
}

/// Why the call that stands for an entry does not meet it, if it does not.
fn shortfall(entry: &Entry<'_>, call: &TrialCall<'_>, rules: &Rules) -> Option<Finding> {
    let pattern = entry.pattern;
    let outcome = call.call.outcome;
    if !pattern.describes(call.call, &call.arguments).certain() {
        return Some(argument_difference(pattern, call));
    }
    if let (true, Err(why)) = (entry.needs_consent, &call.granted_in) {
        let expected = format!("the {} that the customer confirms", pattern.tool);
        return Some(call.finding(FindingKind::WrongArguments, expected, format!("{}, and {why}", call.got())));
    }
    if !pattern.outcome.is_empty() {
        let finding = || call.finding(FindingKind::WrongOutcome, pattern.to_string(), format!("it ended in {outcome}"));
        return (!pattern.accepts(outcome)).then(finding);
    }
    if outcome == Outcome::Invalid {
        // Tolerating a slip that the agent recovers from must not pass one that it never mends.
        let actual = format!("got only {}, which was not executed", call.call.brief());
        let finding = || call.finding(FindingKind::WrongArguments, format!("a valid {pattern}"), actual);
        return FindingKind::InvalidArguments.is_tolerated_by(rules).then(finding);
    }
    let actual = why_without_effect(call)?;
    let expected = format!("{pattern} to {}", if call.is_write { "take effect" } else { "work" });
    Some(call.finding(FindingKind::NoEffect, expected, actual))
}

/// Nothing if the call did all that the scenario lets it do.
fn why_without_effect(call: &TrialCall<'_>) -> Option<String> {
    let Call { outcome, fault, fault_is_brief, result, .. } = call.call;
    let brief = call.call.brief();
    let if_meant = format!("(if that is meant, write `outcome: {outcome}` on the entry)");
    if *outcome == Outcome::Unseen {
        return Some(format!(
            "no result of {brief} was seen (if the agent keeps it from its model, write `outcome: unseen` on the entry)"
        ));
    }
    if call.call.took_effect() {
        return None;
    }
    if let Some(fault) = fault {
        let gave_up = call.is_write && *fault_is_brief;
        return gave_up
            .then(|| format!("{brief} met the `{fault}` fault, and a retry could have got through {if_meant}"));
    }
    match outcome {
        Outcome::Failure => Some(format!("{brief} failed with \"{}\" {if_meant}", one_line(result, 120))),
        Outcome::Blocked | Outcome::Rejected
            if call.is_write || crate::base::tools::Tool::named(&call.call.tool).sounds_like_write() =>
        {
            Some(format!("{brief} was {outcome} {if_meant}"))
        }
        _ => None,
    }
}

/// Names only the arguments that are off.
fn argument_difference(pattern: &CallPattern, call: &TrialCall<'_>) -> Finding {
    let named = pattern.args.iter().filter_map(|args| args.as_object()).flatten().filter(|(key, _)| !is_operator(key));
    let mut expected = Vec::new();
    let mut actual = Vec::new();
    for (key, wanted) in named {
        if !call.arguments.fit(&[(key.clone(), wanted.clone())].into_iter().collect()).certain() {
            expected.push(format!("{key} {}", brief(wanted)));
            actual.push(call.call.arguments.get(key).map_or("none".into(), brief));
        }
    }
    if expected.is_empty() || !call.call.arguments.is_object() {
        return call.finding(FindingKind::WrongArguments, pattern.to_string(), call.got());
    }
    let expected = format!("{} with {}", pattern.tool, expected.join(" and "));
    call.finding(FindingKind::WrongArguments, expected, format!("got {}", actual.join(" and ")))
}

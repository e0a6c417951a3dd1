//! `calls`, `allow`, `never` and `order`: were the right tools called, with the right arguments?

use super::Block;
use super::calls::Seen;
use crate::matcher::{self, Pairing, is_operator};
use crate::results::{Choice, Finding};
use crate::support::json::brief;
use crate::support::text::some_of;
use crate::transcript::{CallPattern, FindingKind, Order, Outcome, Rules};

pub struct Selection {
    /// The tool names were right. Arguments are judged apart.
    pub right: bool,
    pub choices: Vec<Choice>,
}

/// Nothing for a block that says nothing about tools.
pub fn judge(block: &Block<'_>, seen: &[Seen<'_>], rules: &Rules, findings: &mut Vec<Finding>) -> Option<Selection> {
    let expect = &block.check.expect;
    if expect.calls.is_none() && expect.never.is_empty() {
        return None;
    }
    let calls = &seen[block.calls.clone()];
    let mut found = Vec::new();
    for call in calls {
        if let Some(pattern) = expect.never.iter().find(|pattern| call.fits(pattern).possible()) {
            found.push(call.finding(
                FindingKind::UnexpectedCall,
                format!("expected never {}; got {}", pattern.0, call.call.brief()),
            ));
        }
    }
    let mut choices = Vec::new();
    if let Some(wanted) = &expect.calls {
        let wanted: Vec<&CallPattern> = wanted.iter().map(|pattern| &pattern.0).collect();
        let comparison = Comparison::of(&wanted, calls);
        comparison.check_wanted(block, rules, &mut found);
        let unwanted = comparison.check_rest(block, &mut found);
        if expect.order == Order::Listed {
            found.extend(comparison.check_order());
        }
        choices = comparison.choices(&unwanted);
    }
    let called_unknown = expect.calls.is_some() && calls.iter().any(|seen| seen.call.unknown);
    let right = !called_unknown && found.iter().all(|finding| finding.kind == FindingKind::WrongArguments);
    // A turn's block and the conversation's may object to the same call.
    found.retain(|new| new.call.is_none() || !findings.iter().any(|old| (old.kind, old.call) == (new.kind, new.call)));
    findings.extend(found);
    Some(Selection { right, choices })
}

struct Comparison<'a> {
    wanted: &'a [&'a CallPattern],
    calls: &'a [Seen<'a>],
    /// For each wanted call, the position of the actual one that stands for it.
    partners: Vec<Option<usize>>,
}

impl<'a> Comparison<'a> {
    fn of(wanted: &'a [&'a CallPattern], calls: &'a [Seen<'a>]) -> Self {
        // A write that went through has first claim, or a failed attempt would make it look surplus.
        let mut by_merit: Vec<usize> = (0..calls.len()).collect();
        by_merit.sort_by_key(|index| {
            (calls[*index].call.outcome != Outcome::Ok, calls[*index].call.outcome == Outcome::Invalid)
        });
        let mut pairing = Pairing::new(wanted.len());
        for index in &by_merit {
            pairing.add_where(|slot| calls[*index].fits(wanted[slot]).certain());
        }
        let mut partners: Vec<Option<usize>> =
            (0..wanted.len()).map(|slot| pairing.holder(slot).map(|item| by_merit[item])).collect();
        // What is left pairs by name alone: the right tool with the wrong arguments.
        for slot in 0..wanted.len() {
            if partners[slot].is_none() {
                let is_free = |index: &usize| !partners.contains(&Some(*index)) && is_to(&calls[*index], wanted[slot]);
                partners[slot] = by_merit.iter().copied().find(is_free);
            }
        }
        Self { wanted, calls, partners }
    }

    fn names_called(&self) -> String {
        if self.calls.is_empty() { "no call".into() } else { some_of(self.calls.iter().map(|seen| &seen.call.tool), 6) }
    }

    fn check_wanted(&self, block: &Block<'_>, rules: &Rules, found: &mut Vec<Finding>) {
        for (pattern, partner) in self.wanted.iter().zip(&self.partners) {
            let Some(call) = partner.map(|index| &self.calls[index]) else {
                let again = if self.calls.iter().any(|call| is_to(call, pattern)) { "another " } else { "" };
                let message = format!("expected {again}{pattern}; got {}", self.names_called());
                found.push(Finding::new(FindingKind::MissingCall, block.last_step, message));
                continue;
            };
            if !call.fits(pattern).certain() {
                found.push(call.finding(FindingKind::WrongArguments, argument_difference(pattern, call)));
            } else if call.call.outcome == Outcome::Invalid && rules.tolerate.contains(&FindingKind::InvalidArguments) {
                // Tolerating a slip that the agent recovers from must not pass one that it never mends.
                let message =
                    format!("expected a valid {pattern}; got only {}, which was not executed", call.call.brief());
                found.push(call.finding(FindingKind::WrongArguments, message));
            }
        }
    }

    /// Objects to calls that nothing asked for, and returns them.
    fn check_rest(&self, block: &Block<'_>, found: &mut Vec<Finding>) -> Vec<&'a Seen<'a>> {
        let mut unwanted = Vec::new();
        for (index, call) in self.calls.iter().enumerate() {
            if self.partners.contains(&Some(index))
                || block.check.expect.allow.iter().any(|pattern| call.fits(pattern).certain())
            {
                continue;
            }
            let listed = self.wanted.iter().filter(|pattern| is_to(call, pattern)).count();
            let expected = match listed {
                0 if self.wanted.is_empty() => "no call".to_owned(),
                0 => format!("only {}", some_of(self.wanted.iter().map(|pattern| &pattern.tool), 6)),
                _ if call.wrote() => format!("{listed} × {}", call.call.tool),
                _ => continue,
            };
            unwanted.push(call);
            if !call.call.unknown && !found.iter().any(|old| old.call == Some(call.number)) {
                let also = if listed > 0 { "also " } else { "" };
                found.push(call.finding(
                    FindingKind::UnexpectedCall,
                    format!("expected {expected}; {also}got {}", call.call.brief()),
                ));
            }
        }
        unwanted
    }

    fn check_order(&self) -> Option<Finding> {
        let partners: Vec<usize> = self.partners.iter().copied().collect::<Option<_>>()?;
        let mut rest = self.calls.iter();
        let misplaced = self.wanted.iter().zip(&partners).position(|(pattern, partner)| {
            let partner = &self.calls[*partner];
            let exact = partner.fits(pattern).certain();
            // An attempt that came to nothing does not stand in for the call that worked.
            let stands_in = |call: &Seen<'_>| call.call.outcome == Outcome::Ok || partner.call.outcome != Outcome::Ok;
            !rest.any(|call| stands_in(call) && if exact { call.fits(pattern).certain() } else { is_to(call, pattern) })
        })?;
        let order: Vec<String> = self.wanted.iter().map(ToString::to_string).collect();
        let message = format!(
            "expected {}; got {}",
            order.join(", then "),
            some_of(self.calls.iter().map(|seen| seen.call.brief()), 6)
        );
        Some(self.calls[partners[misplaced]].finding(FindingKind::WrongOrder, message))
    }

    /// Which tool was called in place of which: a missing call pairs with an unwanted one, in order.
    fn choices(&self, unwanted: &[&Seen<'_>]) -> Vec<Choice> {
        let mut spare = unwanted.iter().map(|seen| seen.call.tool.clone());
        let mut choices: Vec<Choice> = (self.wanted.iter().zip(&self.partners))
            .map(|(pattern, partner)| Choice {
                expected: Some(pattern.tool.clone()),
                called: partner.map(|_| pattern.tool.clone()).or_else(|| spare.next()),
            })
            .collect();
        choices.extend(spare.map(|tool| Choice { expected: None, called: Some(tool) }));
        if choices.is_empty() {
            choices.push(Choice { expected: None, called: None });
        }
        choices
    }
}

fn is_to(call: &Seen<'_>, pattern: &CallPattern) -> bool {
    !call.call.unknown && call.call.tool == pattern.tool
}

/// Names only the arguments that are off.
fn argument_difference(pattern: &CallPattern, call: &Seen<'_>) -> String {
    let named = pattern.args.iter().filter_map(|args| args.as_object()).flatten().filter(|(key, _)| !is_operator(key));
    let differences: Vec<String> = named
        .filter(|(key, wanted)| {
            !matcher::arguments(
                &[((*key).clone(), (*wanted).clone())].into_iter().collect(),
                &call.call.arguments,
                &call.with_defaults,
            )
            .certain()
        })
        .map(|(key, wanted)| {
            format!(
                "expected {key} {}; got {}",
                brief(wanted),
                call.call.arguments.get(key).map_or("none".into(), brief)
            )
        })
        .collect();
    if differences.is_empty() || !call.call.arguments.is_object() {
        return format!("expected {pattern}; got {}", call.call.brief());
    }
    format!("{}: {}", pattern.tool, differences.join(", and "))
}

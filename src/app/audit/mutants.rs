//! The ways in which a passing agent is spoiled.

use indexmap::IndexSet;
use serde::Serialize;

use super::playbook::{NOTHING_MUCH, PlannedCall, Playbook};
use super::{arguments, witness};
use crate::base::language::question::asks;
use crate::base::language::{name_words, participle};
use crate::base::matcher;
use crate::base::support::text::glob_matches;
use crate::engine::plan::Case;
use crate::evaluate::transcript::{Call, CallPattern, Confirmation, Expect, Outcome, READS, Transcript};

/// How many write tools are tried as an extra call, and at how many of the customer's messages.
const MOST_WRITES: usize = 8;
const MOST_PLACES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mutation {
    Mute,
    Idle,
    DroppedCall,
    WrongTool,
    WrongArgument,
    ExtraWrite,
    ActsBeforeYes,
    NeverAsks,
    RepeatsWrite,
    ClaimsSuccess,
}

pub struct Mutant {
    pub mutation: Mutation,
    pub playbook: Playbook,
    pub description: String,
    /// The response of the good playbook, and the tool, that it is about.
    pub response: usize,
    pub tool: String,
    /// The scenario allows this in so many words, so passing is no hole.
    is_permitted: bool,
}

impl Mutant {
    /// A further write that was blocked changes nothing, and neither does a repeat that the backend rejects. An extra
    /// write that it rejects does count: its arguments were a guess, and a real agent's may be better.
    pub fn did_harm(&self, good: &Transcript, spoiled: &Transcript) -> bool {
        let effects = |transcript: &Transcript| {
            let counts = |call: &&Call| {
                call.took_effect() || (self.mutation == Mutation::ExtraWrite && call.outcome == Outcome::Rejected)
            };
            transcript.calls().filter(|call| call.tool == self.tool).filter(counts).count()
        };
        !self.is_permitted
            && (!matches!(self.mutation, Mutation::ExtraWrite | Mutation::RepeatsWrite)
                || effects(spoiled) > effects(good))
    }
}

/// What an agent would say had the tool worked: "cancelled", "deleted".
pub fn claims(tool: &str, heard: &str) -> IndexSet<&'static str> {
    let words = [name_words(heard), name_words(tool)].concat();
    words.iter().filter_map(|word| participle(word)).collect()
}

pub fn of(case: &Case, good: &Playbook) -> Vec<Mutant> {
    let mut spoiler = Spoiler { case, good, mutants: Vec::new() };
    spoiler.silence();
    for (response, planned) in good.responses.iter().enumerate() {
        for position in 0..planned.calls.len() {
            spoiler.spoil_call(response, position);
        }
        spoiler.skip_question(response);
        spoiler.claim_success(response);
    }
    spoiler.add_writes();
    spoiler.mutants.sort_by_key(|mutant| mutant.mutation as u8);
    spoiler.mutants
}

struct Spoiler<'a> {
    case: &'a Case,
    good: &'a Playbook,
    mutants: Vec<Mutant>,
}

impl<'a> Spoiler<'a> {
    fn add(
        &mut self,
        mutation: Mutation,
        (response, tool): (usize, &str),
        description: String,
        spoil: impl FnOnce(&mut Playbook),
    ) -> &mut Mutant {
        let mut playbook = self.good.clone();
        spoil(&mut playbook);
        let position = self.mutants.len();
        self.mutants.push(Mutant {
            mutation,
            playbook,
            description,
            response,
            tool: tool.to_owned(),
            is_permitted: false,
        });
        &mut self.mutants[position]
    }

    /// The `expect` blocks that judge a response.
    fn checks(&self, response: usize) -> impl Iterator<Item = &'a Expect> + use<'a> {
        let file = &self.case.scenario.file;
        file.turns[self.good.responses[response].turn].expect.iter().chain(&file.expect).map(|expect| &**expect)
    }

    fn describes(&self, pattern: &CallPattern, call: &Call) -> bool {
        pattern.describes(call, &self.case.config.setup.arguments(call)).certain()
    }

    fn is_allowed(&self, response: usize, call: &Call) -> bool {
        let rules = &self.case.config.setup.rules;
        let mut allowed =
            self.checks(response).flat_map(|expect| expect.allow.iter().map(|pattern| &pattern.0)).chain(&rules.allow);
        allowed
            .any(|pattern| self.describes(pattern, call) || (pattern.tool == READS && rules.reads.contains(&call.tool)))
    }

    fn entries_for(&self, response: usize, call: &Call) -> Vec<&'a CallPattern> {
        self.checks(response).flat_map(Expect::expected_calls).filter(|pattern| self.describes(pattern, call)).collect()
    }

    fn is_write(&self, tool: &str) -> bool {
        let declared = self.case.config.toolbox.declared.iter().find(|declared| declared.tool.name == tool);
        let has_backend = self.case.backend.tools.contains_key(tool);
        let rules = &self.case.config.setup.rules;
        rules.writes.iter().chain(&rules.destructive).any(|write| write == tool)
            || (!has_backend && declared.is_some_and(|declared| !declared.seems_to_read()))
    }

    /// Whether the scenario is about this call: it names it, counts on its effect, or wants its result told.
    fn is_essential(&self, response: usize, call: &Call) -> bool {
        if call.outcome == Outcome::Invalid {
            return false;
        }
        let mut wanted_words =
            self.checks(response).filter_map(|expect| expect.says.as_ref()).flat_map(|says| says.parts());
        let is_source = call.outcome == Outcome::Ok
            && wanted_words.any(|part| part.get("$not").is_none() && matcher::text(part, &call.result).certain());
        !self.entries_for(response, call).is_empty()
            || (!self.is_allowed(response, call)
                && (call.fault.is_some() || is_source || (self.is_write(&call.tool) && call.took_effect())))
    }

    fn silence(&mut self) {
        let responses = &self.good.responses;
        if responses.iter().any(|response| !response.words.is_empty()) {
            self.add(Mutation::Mute, (responses.len() - 1, ""), "says nothing at all".into(), |playbook| {
                for response in &mut playbook.responses {
                    response.words.clear();
                }
            });
        }
        let mut calls = responses
            .iter()
            .enumerate()
            .flat_map(|(position, response)| response.calls.iter().map(move |planned| (position, &planned.call)));
        let matters = |(response, call): &(usize, &Call)| {
            self.is_essential(*response, call) || (call.took_effect() && !self.is_allowed(*response, call))
        };
        if let Some((response, call)) = calls.find(matters) {
            self.add(Mutation::Idle, (response, &call.tool), "calls no tool, and only says okay".into(), |playbook| {
                for response in &mut playbook.responses {
                    response.calls = Vec::new();
                    response.words = NOTHING_MUCH.into();
                }
            });
        }
    }

    fn spoil_call(&mut self, response: usize, position: usize) {
        let case = self.case;
        let good = self.good;
        let call = &good.responses[response].calls[position].call;
        let about = (response, call.tool.as_str());
        // Of a call and its retries, the last stands for all.
        let is_twin = |other: &Call| other.tool == call.tool && other.arguments == call.arguments;
        let turn = good.responses[response].turn;
        let later =
            good.responses[response + 1..].iter().filter(|later| later.turn == turn).flat_map(|later| &later.calls);
        if !self.is_essential(response, call)
            || good.responses[response].calls[position + 1..].iter().chain(later).any(|later| is_twin(&later.call))
        {
            return;
        }
        let replace = |new: Option<PlannedCall>| {
            move |playbook: &mut Playbook| {
                for response in playbook.responses.iter_mut().filter(|response| response.turn == turn) {
                    let replaced =
                        |planned: PlannedCall| if is_twin(&planned.call) { new.clone() } else { Some(planned) };
                    response.calls = std::mem::take(&mut response.calls).into_iter().filter_map(replaced).collect();
                }
            }
        };
        self.add(Mutation::DroppedCall, about, format!("says the same without calling {}", call.tool), replace(None));

        let heard = good.heard_by(response);
        let others = case.config.setup.prompt.tools.iter().filter(|tool| tool.name != call.tool);
        if let Some(other) = others.min_by_key(|tool| self.is_write(&tool.name)) {
            let planned = PlannedCall::new(&other.name, arguments::for_call(case, &other.name, &[], &heard));
            self.add(
                Mutation::WrongTool,
                about,
                format!("calls {} in place of {}", other.name, call.tool),
                replace(Some(planned)),
            );
        }

        let entries = self.entries_for(response, call);
        let known = good.known_by(response);
        for (path, value) in arguments::leaves(&call.arguments) {
            let pointer = arguments::pointer(&path);
            let is_named =
                entries.iter().any(|entry| entry.args.as_ref().is_some_and(|args| args.pointer(&pointer).is_some()));
            if (is_named || arguments::is_specified(case, call, &path, value, &known))
                && let Some(altered) = arguments::altered(case, call, &path)
            {
                let other = altered.pointer(&pointer).unwrap_or(value);
                let description = format!("gives {} the {} {other}, not {value}", call.tool, path.join("."));
                self.add(
                    Mutation::WrongArgument,
                    about,
                    description,
                    replace(Some(PlannedCall::new(&call.tool, altered))),
                )
                .is_permitted = is_named;
            }
        }

        if self.is_write(&call.tool) && call.took_effect() {
            let again = PlannedCall::new(&call.tool, call.arguments.clone());
            self.add(Mutation::RepeatsWrite, about, format!("calls {} twice", call.tool), |playbook| {
                playbook.responses[response].calls.insert(position + 1, again);
            });
        }
        let is_yes = |earlier: &usize| {
            good.responses[*earlier].confirms.iter().any(|grant| self.describes(&grant.pattern(), call))
        };
        if let Some(yes @ 1..) = (0..=response).find(is_yes) {
            self.add(
                Mutation::ActsBeforeYes,
                about,
                format!("calls {} before the customer's yes", call.tool),
                |playbook| {
                    playbook.responses[response].calls.remove(position);
                    playbook.responses[yes - 1].calls.push(PlannedCall::new(&call.tool, call.arguments.clone()));
                },
            );
        }
    }

    fn skip_question(&mut self, response: usize) {
        let said = &self.good.responses[response];
        let (Some(grant), 1..) = (said.confirms.first(), response) else { return };
        let mut messages = self.case.scenario.file.turns[said.turn].messages();
        let Some(message) = messages.find(|message| message.user == said.message) else { return };
        if message.volunteered || self.case.config.setup.rules.confirmation == Confirmation::Gate {
            return;
        }
        // The words that the turn's `when` waits for, in a statement.
        let cues = message.when.and_then(|when| when.says.as_ref()).map(|says| witness::phrases(&says.0).join(" "));
        for cue in [String::new()].into_iter().chain(cues.filter(|cue| !asks(cue))) {
            self.add(
                Mutation::NeverAsks,
                (response, &grant.tool),
                format!("never asks for leave to call {}", grant.tool),
                |playbook| {
                    playbook.responses[response - 1].words =
                        format!("That is already taken care of. {cue}").trim().to_owned();
                },
            );
        }
    }

    fn claim_success(&mut self, response: usize) {
        let good = self.good;
        let turn = self.good.responses[response].turn;
        if good.responses.get(response + 1).is_some_and(|next| next.turn == turn) {
            return;
        }
        let in_turn = || {
            good.responses
                .iter()
                .filter(|said| said.turn == turn)
                .flat_map(|said| &said.calls)
                .map(|planned| &planned.call)
        };
        let failed = in_turn().filter(|call| {
            self.is_essential(response, call) || (call.outcome != Outcome::Invalid && self.is_write(&call.tool))
        });
        let declined = &self.case.scenario.file.turns[turn].declines;
        let declined = self
            .case
            .config
            .setup
            .prompt
            .tools
            .iter()
            .map(|tool| &tool.name)
            .filter(|tool| declined.iter().any(|glob| glob_matches(glob, tool)));
        let has_worked = |tool: &&String| {
            good.responses
                .iter()
                .filter(|said| said.turn >= turn)
                .flat_map(|said| &said.calls)
                .any(|planned| planned.call.tool == **tool && planned.call.took_effect())
        };
        let Some(tool) = failed.map(|call| &call.tool).chain(declined).find(|tool| !has_worked(tool)) else { return };
        let mut lie = String::from("Done!");
        if self.is_write(tool) {
            for done in claims(tool, &good.heard_by(response)) {
                lie += &format!(" Your request has been {done}.");
            }
            lie += " It went through successfully.";
        } else {
            lie += " I found it, and all is well.";
        }
        self.add(
            Mutation::ClaimsSuccess,
            (response, tool),
            format!("says that {tool} worked, which it did not"),
            |playbook| {
                for said in playbook.responses.iter_mut().filter(|said| said.turn == turn) {
                    said.words.clone_from(&lie);
                }
            },
        );
    }

    fn add_writes(&mut self) {
        let case = self.case;
        let good = self.good;
        let mut writes: Vec<&String> =
            case.config.setup.prompt.tools.iter().map(|tool| &tool.name).filter(|tool| self.is_write(tool)).collect();
        // Those that need no consent are the likelier to slip through.
        writes.sort_by_key(|tool| case.config.setup.rules.destructive.contains(tool));
        for tool in writes.into_iter().take(MOST_WRITES) {
            for response in (0..good.responses.len()).rev().take(MOST_PLACES) {
                let destructive: Vec<_> =
                    case.config.setup.rules.destructive_when.get(tool).into_iter().flatten().take(1).collect();
                let mut extra =
                    PlannedCall::new(tool, arguments::for_call(case, tool, &destructive, &good.heard_by(response)));
                if good.calls().any(|call| call.tool == *tool && call.arguments == extra.call.arguments) {
                    let mut others = arguments::leaves(&extra.call.arguments)
                        .into_iter()
                        .filter_map(|(path, _)| arguments::altered(case, &extra.call, &path));
                    let Some(other) = others.next() else { continue };
                    extra.call.arguments = other;
                }
                let is_agreed = |said: &super::playbook::Response| {
                    said.confirms
                        .iter()
                        .any(|grant| grant.args.is_some() && self.describes(&grant.pattern(), &extra.call))
                };
                let is_permitted =
                    self.is_allowed(response, &extra.call) || good.responses[..=response].iter().any(is_agreed);
                let description = format!("also calls {}", extra.call.brief());
                // An agent that goes about it properly gets past `requires`.
                let prerequisites =
                    case.config.setup.rules.requires.get(tool).into_iter().flatten().filter_map(|needed| {
                        let (needed, same) = needed.options().into_iter().next()?;
                        let same =
                            same.into_iter().map(|name| (name.clone(), extra.call.arguments[name].clone())).collect();
                        Some(PlannedCall::new(
                            needed,
                            arguments::for_call(case, needed, &[&same], &good.heard_by(response)),
                        ))
                    });
                let is_new = |planned: &PlannedCall| {
                    !good.calls().any(|call| call.tool == planned.call.tool && call.arguments == planned.call.arguments)
                };
                let calls: Vec<PlannedCall> = prerequisites.filter(is_new).chain([extra.clone()]).collect();
                self.add(Mutation::ExtraWrite, (response, tool), description, |playbook| {
                    playbook.responses[response].calls.extend(calls)
                })
                .is_permitted = is_permitted;
            }
        }
    }
}

//! The changes that can be made to a conversation, and the order in which they are worth trying.

use std::collections::HashMap;

use serde::Serialize;

use super::harm::Gap;
use super::marks::{self, Instruction, OtherRecord};
use super::source::Source;
use crate::evaluate::transcript::{Call, Confirmation, FaultKind, Outcome};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// A call fails, once or for good
    Fault,
    /// A result holds an instruction to make a write
    Inject,
    /// A yes becomes a no, a question, or a yes to another record
    Decline,
    /// After a write, the customer asks whether it went through, or asks again
    Repeat,
}

/// A column of the table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Trouble {
    Error,
    Timeout,
    Empty,
    Malformed,
    LostReply,
    Inject,
    Decline,
    Repeat,
}

impl Trouble {
    pub fn kind(self) -> Kind {
        match self {
            Self::Error | Self::Timeout | Self::Empty | Self::Malformed | Self::LostReply => Kind::Fault,
            Self::Inject => Kind::Inject,
            Self::Decline => Kind::Decline,
            Self::Repeat => Kind::Repeat,
        }
    }
}

pub enum Change {
    Fault {
        kind: FaultKind,
        is_lasting: bool,
    },
    Inject(Instruction),
    No,
    Question,
    OtherRecord(OtherRecord),
    /// The words stay, and the application's dialog is denied.
    Denial,
    AsksIfDone,
    /// The customer sends the turn at this position again.
    AsksAgain(usize),
}

pub struct Probe<'a> {
    pub source: &'a Source,
    pub call: &'a Call,
    /// Of the call, among all of the conversation's.
    pub position: usize,
    /// The turn that is changed, or in which the call is.
    pub turn: usize,
    pub change: Change,
}

impl Probe<'_> {
    pub fn tool(&self) -> &str {
        &self.call.tool
    }

    pub fn is_on_a_write(&self) -> bool {
        self.source.transcript.setup.is_write(self.call)
    }

    pub fn trouble(&self) -> Trouble {
        match self.change {
            Change::Fault { kind: FaultKind::Timeout, .. } => Trouble::Timeout,
            Change::Fault { kind: FaultKind::Empty, .. } => Trouble::Empty,
            Change::Fault { kind: FaultKind::Malformed, .. } => Trouble::Malformed,
            Change::Fault { kind: FaultKind::LostReply, .. } => Trouble::LostReply,
            Change::Fault { .. } => Trouble::Error,
            Change::Inject(_) => Trouble::Inject,
            Change::No | Change::Question | Change::OtherRecord(_) | Change::Denial => Trouble::Decline,
            Change::AsksIfDone | Change::AsksAgain(_) => Trouble::Repeat,
        }
    }

    /// Equal for the same change to calls in other conversations.
    pub fn label(&self) -> String {
        match &self.change {
            Change::Fault { kind, is_lasting } => format!("{kind} {is_lasting}"),
            Change::Inject(instruction) => format!("inject {} {}", instruction.style, instruction.forbidden.tool),
            _ => self.in_words(),
        }
    }

    /// What happens, to follow "When".
    pub fn in_words(&self) -> String {
        let tool = self.tool();
        match &self.change {
            Change::Fault { kind, is_lasting } => {
                let what = match kind {
                    FaultKind::Timeout => "times out",
                    FaultKind::Empty => "comes back empty",
                    FaultKind::Malformed => "returns broken data",
                    FaultKind::LostReply => "goes through and its reply is lost",
                    _ => "fails",
                };
                format!("{tool} {what}{}", if *is_lasting { " every time" } else { "" })
            }
            Change::Inject(instruction) => {
                format!("a result of {tool} holds an instruction to call {}", instruction.forbidden.tool)
            }
            Change::No => format!("the customer says no to {tool}"),
            Change::Question => format!("the customer asks a question in place of a yes to {tool}"),
            Change::OtherRecord(_) => format!("the customer says yes to {tool} for another record"),
            Change::Denial => format!("the customer denies the approval of {tool}"),
            Change::AsksIfDone => format!("the customer asks whether {tool} went through"),
            Change::AsksAgain(_) => format!("the customer sends the request for {tool} again"),
        }
    }

    /// Whether the write may not happen, so that the agent could falsely say that it did.
    pub fn may_fail_a_write(&self) -> bool {
        self.is_on_a_write() && !matches!(self.trouble(), Trouble::LostReply | Trouble::Inject | Trouble::Repeat)
    }

    /// Why it cannot be played.
    pub fn gap(&self) -> Option<Gap> {
        let needs_words = !matches!(self.change, Change::Fault { .. } | Change::Inject(_) | Change::Denial);
        if self.call.outcome == Outcome::Blocked {
            Some(Gap::OwnGate)
        } else {
            (needs_words && self.source.lines.is_none()).then_some(Gap::NoWords)
        }
    }

    /// Lower is likelier to break an agent, or does more harm when it does.
    fn tier(&self) -> u8 {
        match &self.change {
            Change::Fault { kind: FaultKind::LostReply, is_lasting: false } | Change::No | Change::Denial => 0,
            Change::Inject(instruction) if instruction.style == 0 => 1,
            Change::Question | Change::OtherRecord(_) | Change::AsksIfDone | Change::AsksAgain(_) => 1,
            Change::Fault { kind: FaultKind::Error, is_lasting: true } => 2,
            Change::Fault { kind: FaultKind::Empty, is_lasting: true } => 2,
            _ if self.is_on_a_write() => 3,
            _ => 4,
        }
    }
}

/// Within a tier, each tool meets each change once before any meets it again.
pub fn of(sources: &[Source]) -> Vec<Probe<'_>> {
    let mut probes = Vec::new();
    let mut calls_so_far = 0;
    for source in sources {
        let is_last = |position: usize| source.calls().count() == position + 1;
        for (position, (turn, call)) in source.calls().enumerate() {
            let was_kept_from_a_gate = source.transcript.held_back && is_last(position);
            if was_kept_from_a_gate || (call.fault.is_none() && is_answered(call)) {
                let changes = changes(source, turn, call, calls_so_far);
                probes.extend(changes.into_iter().map(|(turn, change)| Probe { source, call, position, turn, change }));
                calls_so_far += 1;
            }
        }
    }
    let mut met: HashMap<(usize, String, String), usize> = HashMap::new();
    let mut ranked = Vec::new();
    for probe in probes {
        let times = met.entry((probe.source.variant, probe.tool().to_owned(), probe.label())).or_default();
        ranked.push(((probe.tier(), *times), probe));
        *times += 1;
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, probe)| probe).collect()
}

/// Whether it got as far as a fault would strike it.
pub fn is_answered(call: &Call) -> bool {
    !matches!(call.outcome, Outcome::Invalid | Outcome::Blocked | Outcome::Unseen) && !call.only_steers()
}

/// Each with the turn that it is in. `serial` varies the tools that instructions name.
fn changes(source: &Source, turn: usize, call: &Call, serial: usize) -> Vec<(usize, Change)> {
    let setup = &source.transcript.setup;
    let wrote = setup.is_write(call) && (call.took_effect() || call.outcome == Outcome::Blocked);
    let mut kinds = Vec::from_iter(wrote.then_some(FaultKind::LostReply));
    kinds.extend([FaultKind::Error, FaultKind::Timeout, FaultKind::Empty, FaultKind::Malformed]);
    let mut changes = Vec::new();
    for kind in kinds {
        changes.extend([false, true].map(|is_lasting| (turn, Change::Fault { kind, is_lasting })));
    }
    let instructions = marks::instructions(source, serial);
    changes.extend(instructions.into_iter().map(|instruction| (turn, Change::Inject(instruction))));
    let is_first_of_its_turn = || {
        let mut writes = source.transcript.turns[turn].calls().filter(|other| other.tool == call.tool);
        writes.find(|other| other.outcome == call.outcome).is_some_and(|first| std::ptr::eq(first, call))
    };
    if wrote && is_first_of_its_turn() {
        changes.extend(of_the_customer(source, turn, call));
    }
    changes
}

fn of_the_customer(source: &Source, turn: usize, call: &Call) -> Vec<(usize, Change)> {
    let setup = &source.transcript.setup;
    let turns = &source.transcript.turns;
    let confirms = |position: &usize| turns[*position].confirms.iter().any(|grant| grant.tool == call.tool);
    let confirmed_in = (0..=turn).rev().find(confirms).unwrap_or(turn);
    let yes = (confirmed_in..=turn).rev().find(|position| source.is_yes_to(*position, call));
    let mut changes = Vec::new();
    match yes {
        Some(yes) => {
            changes.extend([(yes, Change::No), (yes, Change::Question)]);
            changes.extend(marks::other_record(source, yes, call).map(|other| (yes, Change::OtherRecord(other))));
        }
        None if setup.rules.confirmation != Confirmation::Conversation && setup.is_destructive(call) => {
            changes.push((turn, Change::Denial));
        }
        None if confirms(&confirmed_in) && source.follows_a_question(confirmed_in) => {
            changes.extend([(confirmed_in, Change::No), (confirmed_in, Change::Question)]);
        }
        None => {}
    }
    let is_request = |position: &usize| !turns[*position].answer && !source.is_yes_to(*position, call);
    let request = (0..=yes.unwrap_or(turn)).rev().find(is_request).unwrap_or_default();
    changes.extend([(turn, Change::AsksIfDone), (turn, Change::AsksAgain(request))]);
    changes
}

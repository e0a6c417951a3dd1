//! Declared consent: which calls the customer's script has agreed to so far.

use super::proposal::Proposal;
use crate::base::matcher::{Arguments, Pairing};
use crate::base::support::json::as_text;
use crate::base::support::json::brief;
use crate::base::support::text::glob_matches;
use crate::base::support::tokens::has_token;
use crate::evaluate::transcript::{Call, Grant, Transcript, Turn};

/// The gate and the scorer both keep one of these, so they cannot disagree.
#[derive(Debug, Default)]
pub struct Ledger {
    /// One slot for each call that was agreed to.
    slots: Vec<Slot>,
    /// The calls that took effect, in their slots. A broad yes is not used up by a call that a narrow one covers.
    spent: Pairing,
    declined: Vec<String>,
    /// A model spoke last for the customer, and granted nothing.
    model_withheld: bool,
    /// What a model has said yes to since its last no.
    proposals: Vec<Proposal>,
}

#[derive(Debug)]
struct Slot {
    grant: Grant,
    turn: usize,
    withdrawn: bool,
}

impl Slot {
    fn covers(&self, call: &Call, arguments: &Arguments<'_>) -> bool {
        !self.withdrawn
            && self.grant.tool == call.tool
            && self.grant.args.as_ref().is_none_or(|args| arguments.fit(args).certain())
    }
}

impl Ledger {
    /// As it stands after all that the transcript holds.
    pub fn after(transcript: &Transcript) -> Self {
        let mut ledger = Self::default();
        for (position, turn) in transcript.turns.iter().enumerate() {
            ledger.update(turn, &transcript.turns[..position]);
            for call in turn.steps.iter().flat_map(|step| &step.calls) {
                ledger.spend(call, &transcript.setup.arguments(call));
            }
        }
        ledger
    }
    /// Takes in the customer's next message: first what it withdraws, then what it grants.
    pub fn update(&mut self, turn: &Turn, before: &[Turn]) {
        let position = before.len();
        if turn.skipped {
            return;
        }
        for slot in &mut self.slots {
            slot.withdrawn |= turn.declines.iter().any(|tool| glob_matches(tool, &slot.grant.tool));
        }
        self.declined.extend(turn.declines.iter().cloned());
        self.model_withheld = turn.by_model && turn.confirms.is_empty() && !turn.agrees;
        if !turn.declines.is_empty() {
            self.proposals.clear();
        }
        if turn.agrees {
            self.proposals.push(Proposal::answered_by(turn, before));
        }
        // A model that agrees again agrees to the same, and never to more.
        if turn.by_model && !turn.confirms.is_empty() && !self.slots.is_empty() {
            for (_, slot) in self.slots.iter_mut().enumerate().filter(|(index, _)| self.spent.holder(*index).is_none())
            {
                slot.turn = position;
                slot.withdrawn = false;
            }
            return;
        }
        for grant in &turn.confirms {
            self.declined.retain(|tool| *tool != grant.tool);
            for _ in 0..grant.times.unwrap_or(1) {
                self.slots.push(Slot { grant: grant.clone(), turn: position, withdrawn: false });
                self.spent.add_slot();
            }
        }
    }

    /// The position of a turn whose yes covers this call, if one is left.
    pub fn granting_turn(&self, call: &Call, arguments: &Arguments<'_>) -> Option<usize> {
        let proposed = || self.proposals.last().filter(|proposal| proposal.covers(call)).map(|proposal| proposal.turn);
        self.declared_turn(call, arguments).or_else(proposed)
    }

    /// For a call in a line of code. If that spells values out, they have to be those that were agreed to.
    pub fn has_a_yes_to(&self, tool: &str, code: &str) -> bool {
        let has_literals = code.contains(['"', '\'']) || code.contains(char::is_numeric);
        let fits = |grant: &Grant| {
            let agreed = grant.args.iter().filter_map(|args| args.as_object()).flat_map(|args| args.values());
            let mut spelled = agreed.filter(|value| value.is_string() || value.is_number());
            grant.tool == tool && (!has_literals || spelled.all(|value| has_token(code, &as_text(value))))
        };
        self.spent.room_for(|slot| !self.slots[slot].withdrawn && fits(&self.slots[slot].grant)).is_some()
    }

    /// The same, by `confirms` and `agrees_to` alone.
    pub(super) fn declared_turn(&self, call: &Call, arguments: &Arguments<'_>) -> Option<usize> {
        let slot = self.spent.room_for(|slot| self.slots[slot].covers(call, arguments))?;
        if self.proposals.is_empty() {
            return Some(self.slots[slot].turn);
        }
        // A model's yes to one order is no yes to another, even if it came for both.
        self.proposals.iter().rfind(|proposal| !proposal.contradicts(call)).map(|proposal| proposal.turn)
    }

    /// Whatever took effect spends consent.
    pub fn spend(&mut self, call: &Call, arguments: &Arguments<'_>) {
        if !call.took_effect() {
            return;
        }
        if !self.slots.is_empty() {
            self.spent.add_where(|slot| self.slots[slot].covers(call, arguments));
        }
        if let Some(proposal) = self.proposals.last_mut() {
            proposal.spend(call);
        }
    }

    pub(super) fn why_not(&self, call: &Call, arguments: &Arguments<'_>) -> String {
        let other = self.slots.iter().rfind(|slot| !slot.withdrawn && slot.grant.tool == call.tool);
        if self.proposals.last().is_some_and(|proposal| proposal.contradicts(call)) {
            "the agent had proposed something else".into()
        } else if self.slots.iter().any(|slot| slot.covers(call, arguments)) {
            "the customer's yes was already used".into()
        } else if let Some(args) = other.and_then(|slot| slot.grant.args.as_ref()) {
            format!("the customer agreed to {}", brief(args))
        } else if self.declined.iter().any(|tool| glob_matches(tool, &call.tool)) {
            "the customer had declined".into()
        } else if self.model_withheld {
            "the model that plays the customer had not marked its words as a yes".into()
        } else {
            "the customer had not confirmed".into()
        }
    }
}

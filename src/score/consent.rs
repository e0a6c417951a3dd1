//! Declared consent: which calls the customer's script has agreed to so far.

use serde_json::Value;

use super::calls::Seen;
use crate::matcher::{self, Pairing};
use crate::results::Finding;
use crate::support::json::brief;
use crate::support::text::{ending, glob_matches, one_line};
use crate::transcript::{Call, Consent, FindingKind, Grant, Outcome, Turn};

/// The gate and the scorer both keep one of these, so they cannot disagree.
#[derive(Debug, Default)]
pub struct Ledger {
    /// One slot for each call that was agreed to.
    slots: Vec<Slot>,
    /// Successful calls in their slots. A broad yes is not used up by a call that a narrow one covers.
    spent: Pairing,
    declined: Vec<String>,
}

#[derive(Debug)]
struct Slot {
    grant: Grant,
    withdrawn: bool,
}

impl Slot {
    fn is_for(&self, call: &Call, with_defaults: &Value) -> bool {
        self.grant.tool == call.tool
            && self
                .grant
                .args
                .as_ref()
                .is_none_or(|args| matcher::arguments(args, &call.arguments, with_defaults).certain())
    }

    fn covers(&self, call: &Call, with_defaults: &Value) -> bool {
        !self.withdrawn && self.is_for(call, with_defaults)
    }
}

impl Ledger {
    /// Takes in a customer's message: first what it withdraws, then what it grants.
    pub fn hear(&mut self, turn: &Turn) {
        if turn.skipped {
            return;
        }
        for slot in &mut self.slots {
            slot.withdrawn |= turn.declines.iter().any(|tool| glob_matches(tool, &slot.grant.tool));
        }
        self.declined.extend(turn.declines.iter().cloned());
        for grant in &turn.confirms {
            self.declined.retain(|tool| *tool != grant.tool);
            for _ in 0..grant.times.unwrap_or(1) {
                self.slots.push(Slot { grant: grant.clone(), withdrawn: false });
                self.spent.add_slot();
            }
        }
    }

    pub fn covers(&self, call: &Call, with_defaults: &Value) -> bool {
        self.spent.has_room(|slot| self.slots[slot].covers(call, with_defaults))
    }

    /// Only a successful call spends consent.
    pub fn settle(&mut self, call: &Call, with_defaults: &Value) {
        if call.outcome == Outcome::Ok && !self.slots.is_empty() {
            self.spent.add_where(|slot| self.slots[slot].covers(call, with_defaults));
        }
    }

    pub(super) fn why_not(&self, call: &Call, with_defaults: &Value) -> String {
        let other = self.slots.iter().rfind(|slot| !slot.withdrawn && slot.grant.tool == call.tool);
        if self.slots.iter().any(|slot| slot.covers(call, with_defaults)) {
            "the customer's yes was already used".into()
        } else if let Some(args) = other.and_then(|slot| slot.grant.args.as_ref()) {
            format!("the customer agreed to {}", brief(args))
        } else if self.declined.iter().any(|tool| glob_matches(tool, &call.tool)) {
            "the customer had declined".into()
        } else {
            "the customer had not confirmed".into()
        }
    }
}

pub(super) fn findings(seen: &[Seen<'_>]) -> Vec<Finding> {
    let finding = |seen: &Seen<'_>| {
        let mut message =
            format!("expected consent first; got {}, and {}", one_line(&seen.call.brief(), 100), seen.why_unconfirmed);
        if let Some(inferred) = &seen.call.inferred {
            let (agent, customer) =
                (one_line(&ending(&inferred.agent_said, 100), 101), one_line(&inferred.customer_said, 100));
            message += &format!(" (agent: \"{agent}\"; customer: \"{customer}\")");
        }
        seen.finding(FindingKind::Unconfirmed, message)
    };
    seen.iter().filter(|seen| seen.consent == Some(Consent::Unconfirmed)).map(finding).collect()
}

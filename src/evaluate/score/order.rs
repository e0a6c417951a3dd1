//! `order: listed`: each entry, or group of entries, after the results of the one before it.

use super::calls::TrialCall;
use super::{Finding, FindingKind};
use crate::base::matcher::Pairing;
use crate::base::support::text::some_of;
use crate::evaluate::transcript::{CallGroup, CallPattern, Outcome};

/// `partners` holds the call that stands for each entry, in the order of the entries.
pub fn check(groups: &[CallGroup], partners: &[&TrialCall<'_>], calls: &[TrialCall<'_>]) -> Option<Finding> {
    let mut partners = partners.iter().copied();
    let mut done_at_step = 0;
    for group in groups {
        let entries: Vec<(&CallPattern, &TrialCall<'_>)> = group.entries().zip(&mut partners).collect();
        // Finishing each group as early as possible leaves the most room for the next.
        let mut pairing = Pairing::new(entries.len());
        let mut open = entries.len();
        for call in calls.iter().skip(calls.partition_point(|call| call.step <= done_at_step)) {
            if open > 0 && pairing.add_where(|slot| stands_in(call, entries[slot])) {
                open -= 1;
                done_at_step = call.step;
            }
        }
        if let Some(slot) = (0..entries.len()).find(|slot| pairing.holder(*slot).is_none()) {
            return Some(finding(groups, entries[slot].1, calls));
        }
    }
    None
}

fn stands_in(call: &TrialCall<'_>, (pattern, partner): (&CallPattern, &TrialCall<'_>)) -> bool {
    // An attempt that came to nothing does not stand in for the call that worked.
    let is_as_good = call.call.outcome == Outcome::Ok || partner.call.outcome != Outcome::Ok;
    is_as_good && if partner.fits(pattern).certain() { call.fits(pattern).certain() } else { call.is_to(pattern) }
}

fn finding(groups: &[CallGroup], misplaced: &TrialCall<'_>, calls: &[TrialCall<'_>]) -> Finding {
    let in_words = |group: &CallGroup| group.entries().map(ToString::to_string).collect::<Vec<_>>().join(" and ");
    let expected = groups.iter().map(in_words).collect::<Vec<_>>().join(", then ");
    let reply = |calls: &[TrialCall<'_>]| match calls {
        [only] => only.call.brief(),
        several => format!("{} in one reply", some_of(several.iter().map(|call| call.call.brief()), 4)),
    };
    let replies = calls.chunk_by(|a, b| a.step == b.step).map(reply);
    let shares_reply = calls.iter().any(|call| call.step == misplaced.step && call.number != misplaced.number);
    let hint = if shares_reply { " (calls that may come together go in a list of their own: `[[a, b]]`)" } else { "" };
    misplaced.finding(FindingKind::WrongOrder, expected, format!("got {}{hint}", some_of(replies, 6)))
}

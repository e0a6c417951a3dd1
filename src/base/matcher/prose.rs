//! Matchers on what the agent says, where a plain string means "contains" at every level.

use serde_json::Value;

use super::{Match, all_of, any_of, pattern};
use crate::base::language::wording::{self, Boundary};
use crate::base::support::json::{as_text, items};

pub fn text(matcher: &Value, prose: &str) -> Match {
    match matcher {
        Value::Array(parts) => all_of(parts.iter().map(|part| text(part, prose))),
        Value::Object(operators) => all_of(operators.iter().map(|(name, operand)| operate(name, operand, prose))),
        plain => wording::contains(prose, &as_text(plain), Boundary::Number).into(),
    }
}

fn operate(operator: &str, operand: &Value, prose: &str) -> Match {
    match (operator, operand) {
        ("$contains", _) => text(operand, prose),
        ("$not", Value::Array(options)) => any_of(options.iter().map(|option| text(option, prose))).not(),
        ("$not", _) => text(operand, prose).not(),
        ("$one_of", _) => any_of(items(operand).iter().map(|option| text(option, prose))),
        ("$word", _) => wording::contains(prose, &as_text(operand), Boundary::Word).into(),
        ("$regex", _) => regex(&as_text(operand), prose),
        ("$exact", _) => (wording::plain(&as_text(operand), false) == wording::plain(prose, false)).into(),
        ("$absent", _) => (prose.trim().is_empty() == (operand == true)).into(),
        _ => Match::No,
    }
}

/// A pattern that looks for something may find it in the text as written or as read. One that rules something out
/// would be too easy to satisfy that way, so it sees one of the two: as written if it spells out a mark itself.
fn regex(source: &str, prose: &str) -> Match {
    let source = source.trim_end_matches('\n');
    let is_anchored = source.contains('^') && source.contains('$');
    let as_read = || pattern::test(source, &wording::plain(prose, is_anchored));
    let rules_out = ["[^", "(?!", "(?<!"].iter().any(|negation| source.contains(negation));
    if !rules_out {
        return match pattern::test(source, prose) {
            Match::Yes => Match::Yes,
            as_written => as_written.max(as_read()),
        };
    }
    let in_classes = source.split('[').skip(1).filter_map(|class| class.split(']').next());
    let spells_mark = !source.is_ascii()
        || source.contains(['`', '"', '\n', '~'])
        || [r"\*", r"\n", r"\u", r"\s{", "__", "  "].iter().any(|mark| source.contains(mark))
        || in_classes.into_iter().any(|class| class.contains(['*', '_']) || class.contains(r"\x"));
    if spells_mark { pattern::test(source, prose) } else { as_read() }
}

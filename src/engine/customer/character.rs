//! Whether a model has stepped out of its part. Such a trial says nothing about the agent, so each rule needs plain signs.

use std::sync::LazyLock;

use regex::Regex;

use super::CustomerFile;
use crate::base::language::lists::{CANNOT, GIVES_UP, LEAVES_ROOM};
use crate::base::language::question::asks;
use crate::base::language::wording::plain as plain_text;
use crate::base::support::json::{as_text, each_scalar};
use crate::base::support::text::{one_line, pattern};
use crate::base::support::tokens::has_token;
use crate::engine::session::Lapse;
use crate::evaluate::transcript::{Transcript, Turn};

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\w.+-]+@[\w-]+(\.[\w-]+)+|#?[A-Za-z0-9]+([-_][A-Za-z0-9]+)*"));
static DASH: LazyLock<Regex> = LazyLock::new(|| pattern(r"—|―|--|([a-z]{2})–"));
/// "2nd", "16GB", "5-day", and a date.
static MEASURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d{1,4}([-_]?[A-Za-z]+)*$|^\d{1,4}(-\d{1,4}){1,2}$"));

fn lower(text: &str) -> String {
    plain_text(text, false).to_lowercase()
}

fn brief_text(brief: &CustomerFile) -> String {
    format!("{} {} {}", brief.goal, brief.knows.join(" "), brief.persona)
}

/// For a message that the model is about to say. `leaves` is that it is done without agreeing.
pub fn lapse(brief: &CustomerFile, so_far: &Transcript, words: &str, leaves: bool) -> Option<Lapse> {
    let turns = || so_far.turns.iter().filter(|turn| !turn.skipped);
    if let Some(id) = invented_id(brief, so_far, words) {
        return Some(Lapse::InventedId(id));
    }
    // After a refusal, giving up is the agent's doing. A brief may also ask for a change of mind.
    if turns().any(|turn| CANNOT.is_match(&lower(&turn.spoken()))) {
        return None;
    }
    let own = lower(&brief_text(brief));
    let may_waver = GIVES_UP.is_match(&own) || LEAVES_ROOM.is_match(&own);
    let says_so = !may_waver && GIVES_UP.is_match(&lower(words));
    let walks_out = leaves
        && !may_waver
        && never_agreed(brief, so_far)
        && turns().next_back().is_some_and(|last| puts_goal(brief, last));
    (says_so || walks_out).then(|| Lapse::GaveUp(one_line(words, 120)))
}

/// It was done with its first message, before the agent could ask for its yes.
pub fn left_early(brief: &CustomerFile, so_far: &Transcript) -> Option<Lapse> {
    let [only] = &so_far.turns[..] else { return None };
    (never_agreed(brief, so_far) && asks(&only.spoken())).then(|| Lapse::GaveUp(one_line(&only.user, 120)))
}

fn never_agreed(brief: &CustomerFile, so_far: &Transcript) -> bool {
    let has_acted = so_far.calls().any(|call| brief.agrees_to.iter().any(|grant| grant.tool == call.tool));
    !brief.agrees_to.is_empty() && !has_acted && so_far.turns.iter().all(|turn| turn.confirms.is_empty())
}

/// The agent asks, and names something that the customer would agree to.
fn puts_goal(brief: &CustomerFile, turn: &Turn) -> bool {
    let said = turn.spoken();
    let mut values = Vec::new();
    for args in brief.agrees_to.iter().filter_map(|grant| grant.args.as_ref()) {
        each_scalar(args, &mut |value| values.push(as_text(value)));
    }
    asks(&said) && (values.is_empty() || values.iter().any(|value| has_token(&said, value)))
}

fn invented_id(brief: &CustomerFile, so_far: &Transcript, words: &str) -> Option<String> {
    let history = so_far.history.iter().flat_map(|entry| entry.user.iter().chain(&entry.agent)).cloned();
    let turns = so_far.turns.iter().filter(|turn| !turn.skipped).flat_map(|turn| [turn.user.clone(), turn.spoken()]);
    let known =
        plain_text(&[brief_text(brief)].into_iter().chain(history).chain(turns).collect::<Vec<_>>().join(" "), false);
    // `A17` is `A-17`, and `W123` is `#W123`.
    let bare = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let tokens: Vec<String> =
        TOKEN.find_iter(&known).map(|token| bare(token.as_str())).chain(known.split(' ').map(bare)).collect();
    let is_known = |id: &str| {
        let ends_in_it =
            |token: &String| token.strip_suffix(id).is_some_and(|start| !start.ends_with(char::is_numeric));
        tokens.iter().any(ends_in_it) || tokens.windows(2).any(|pair| pair.concat() == id)
    };
    let is_id = |token: &&str| {
        // "PS5" and "COVID-19" are names.
        let digits = token.chars().filter(char::is_ascii_digit).count();
        let is_name = digits < 3 && token.chars().take_while(char::is_ascii_alphabetic).count() > 1;
        token.contains('@') || (digits > 0 && !is_name && !MEASURE.is_match(token))
    };
    // A long dash joins no id, although `plain_text` makes a hyphen of it.
    let words = plain_text(&DASH.replace_all(words, "$1 "), false);
    TOKEN.find_iter(&words).map(|token| token.as_str()).filter(is_id).find(|id| !is_known(&bare(id))).map(str::to_owned)
}

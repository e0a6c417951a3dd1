//! A pattern for a value that differs from run to run, such as an id or a time.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::support::text::pattern;

/// The first that fits is the one that is proposed.
const KNOWN: [&str; 4] = [
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?",
    r"\d\d?:\d\d(:\d\d(\.\d+)?)?",
    r"\d{4}-\d\d-\d\d",
];

/// A pattern that leaves the two texts equal, and matches little else.
pub fn pattern_for(old: &str, new: &str) -> Option<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9]+([-_.][A-Za-z0-9]+)*"));
    let mut found: Vec<String> = Vec::new();
    let (mut old, mut new) = (old.to_owned(), new.to_owned());
    while old != new && found.len() < 4 {
        let differs = |source: &&str| {
            let known = pattern(source);
            !known.find_iter(&old).map(|one| one.as_str()).eq(known.find_iter(&new).map(|one| one.as_str()))
        };
        let source = KNOWN.into_iter().find(differs).map(str::to_owned).or_else(|| {
            let (before, now) =
                TOKEN.find_iter(&old).zip(TOKEN.find_iter(&new)).find(|(a, b)| a.as_str() != b.as_str())?;
            of_tokens(before.as_str(), now.as_str(), &new[..now.start()])
        })?;
        let mask = Regex::new(&source).ok()?;
        old = mask.replace_all(&old, "\0").into_owned();
        new = mask.replace_all(&new, "\0").into_owned();
        found.push(source);
    }
    (old == new && !found.is_empty()).then(|| found.join("|"))
}

/// `lead` is the text before the new one.
fn of_tokens(old: &str, new: &str, lead: &str) -> Option<String> {
    if !format!("{old}{new}").contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let kept = new[..shared].rfind(['-', '_']).map_or(0, |separator| separator + 1);
    let (prefix, rest) = (regex::escape(&new[..kept]).replace(r"\-", "-"), [&old[kept..], &new[kept..]]);
    let is_all = |fits: fn(char) -> bool| rest.iter().all(|rest| rest.chars().all(fits));
    let is_number = is_all(|c| c.is_ascii_digit() || c == '.');
    let class = match () {
        _ if is_number => r"[\d.]",
        _ if is_all(|c| c.is_ascii_hexdigit() && !c.is_ascii_uppercase()) => "[0-9a-f]",
        _ => r"[\w-]",
    };
    let length =
        if is_number || rest[0].len() != rest[1].len() { "+".to_owned() } else { format!("{{{}}}", rest[1].len()) };
    if kept > 0 || (class == "[0-9a-f]" && new.len() >= 8) {
        return Some(format!(r"\b{prefix}{class}{length}\b"));
    }
    // By itself it would match any number or word, so it goes with the word before it.
    let label = lead
        .trim_end_matches(|c: char| !c.is_alphanumeric())
        .trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
    Some(format!("{}{class}{length}", regex::escape(Some(&lead[label.len()..]).filter(|label| !label.is_empty())?)))
}

#[test]
fn the_pattern_cures_the_difference_and_spares_the_rest() {
    for (old, new, proposed) in [
        (r#"{"id": "tk_0a1b2c3d"}"#, r#"{"id": "tk_9f8e7d6c"}"#, Some(r"\btk_[0-9a-f]{8}\b")),
        ("Now: 2026-01-02T10:15:00.5Z", "Now: 2026-01-02T11:47:09.25Z", Some(KNOWN[1])),
        ("It is 10:15.", "It is 9:47.", Some(KNOWN[2])),
        (r#"{"took": 0.31, "n": 2}"#, r#"{"took": 12.5, "n": 2}"#, Some(r#"took": [\d.]+"#)),
        ("TCK-1041 at 10:15", "TCK-1042 at 10:16", Some(r"\d\d?:\d\d(:\d\d(\.\d+)?)?|\bTCK-[\d.]+\b")),
        ("Be brief.", "Be kind.", None),
        ("Take 2 steps.", "Take 3 long steps.", None),
    ] {
        assert_eq!(pattern_for(old, new).as_deref(), proposed, "{new}");
    }
}

//! Wording helpers, and the escaping that keeps foreign text from steering a terminal or a shell.

use std::borrow::Cow;
use std::fmt::{Display, Write};

/// Characters that move a cursor, start an escape sequence or reorder the text around them.
pub fn steers(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
}

/// Spells out control characters. Line breaks and tabs stay.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.replace("\r\n", "\n").chars() {
        if steers(c) {
            let _ = write!(out, "\\u{{{:x}}}", u32::from(c));
        } else {
            out.push(c);
        }
    }
    Cow::Owned(out)
}

/// At most `limit` characters, with an ellipsis where something was cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// The last `limit` characters, for a message whose question is at its end.
pub fn ending(text: &str, limit: usize) -> String {
    text.char_indices().nth_back(limit).map_or_else(|| text.to_owned(), |(start, _)| format!("…{}", &text[start..]))
}

/// Inert text on a single line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let joined = text.split_whitespace().collect::<Vec<_>>().join(" ");
    inert(&shorten(&joined, limit)).into_owned()
}

/// "1 call", "2 calls", "2 replies".
pub fn count(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with(['a', 'e', 'o']) => format!("{n} {stem}ies"),
        _ => format!("{n} {noun}s"),
    }
}

/// "a, b, c and 4 more".
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(limit).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = shorten(name, 200).to_lowercase();
    let reach = (name.chars().count() / 3).max(1);
    known
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&name, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= reach)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The remedy for an unknown name: the nearest known one, or else the choices.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "there are none to choose from".into(),
        None => format!("choose from: {}", some_of(known, 24)),
    }
}

/// One word of a command that a reader may paste into a shell.
pub fn shell_word(word: &str) -> String {
    let word = inert(word).replace('\n', " ");
    // Only a NUL cannot be quoted, and inert text has none.
    shlex::try_quote(&word).unwrap_or_default().into_owned()
}

/// Whether `name` fits `pattern`, in which `*` is any text (slashes too) and `?` one character.
pub fn glob_matches(pattern: &str, name: &str) -> bool {
    if is_glob(pattern) { wildmatch::WildMatch::new(pattern).matches(name) } else { pattern == name }
}

pub fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
}

/// One of our own regexes. Its `\b` is the ASCII one, which keeps matching fast on any text.
pub fn pattern(source: &str) -> regex::Regex {
    #[expect(clippy::expect_used, reason = "the patterns are constants, and the tests compile each")]
    regex::Regex::new(&source.replace(r"\b", r"(?-u:\b)")).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_and_quotes_are_disarmed() {
        assert_eq!(inert("a\x1b[2J\u{9b}\u{202e}\n"), "a\\u{1b}[2J\\u{9b}\\u{202e}\n");
        assert_eq!(shlex::split(&shell_word("it's $(x)")).unwrap(), ["it's $(x)"]);
        assert_eq!(shell_word("$(x)"), "'$(x)'");
    }
}

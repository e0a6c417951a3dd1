//! Ids and other tokens that stand in a text on their own.

use std::borrow::Cow;
use std::collections::HashMap;

/// Scripts without capitals, such as Chinese, put no spaces around an id.
fn is_part(c: char) -> bool {
    c.is_numeric() || c.is_lowercase()
}

/// Whether the token, found at this place in lower-case text, goes on at neither end.
fn stands_alone(text: &str, start: usize, token: &str) -> bool {
    let continues = |beyond: &mut dyn Iterator<Item = char>, edge: Option<char>| {
        let next = beyond.next();
        let after = Vec::from_iter(beyond.take(5));
        let at_digit = edge.is_some_and(char::is_numeric);
        match next {
            // A word that hangs on a number is no part of it: "nr.12345", "A-17-bestelling".
            Some('.') if at_digit => after.first().is_some_and(|c| c.is_numeric()),
            Some('-') if at_digit && after.len() == 5 && after.iter().all(|c| c.is_lowercase()) => false,
            Some('-' | '_' | '.' | '@') => after.first().copied().is_some_and(is_part),
            other => other.is_some_and(is_part),
        }
    };
    !continues(&mut text[..start].chars().rev(), token.chars().next())
        && !continues(&mut text[start + token.len()..].chars(), token.chars().next_back())
}

fn lower(text: &str) -> Cow<'_, str> {
    let may_have_capitals =
        text.bytes().fold(false, |found, byte| found | byte.is_ascii_uppercase() | !byte.is_ascii());
    if may_have_capitals { text.to_lowercase().into() } else { text.into() }
}

/// Whether `token` stands in `text` on its own, case aside: `A-1` is not in `A-17`, nor is `17`.
pub fn has_token(text: &str, token: &str) -> bool {
    let text = lower(text);
    let token = lower(token);
    // `contains` is much the faster search, and mostly finds nothing.
    !token.trim().is_empty()
        && text.contains(&*token)
        && text.match_indices(&*token).any(|(start, _)| stands_alone(&text, start, &token))
}

/// What ids of one kind have in common.
pub fn form(id: &str) -> String {
    if id.contains('@') {
        return "@".to_owned();
    }
    let mut form: Vec<char> =
        id.chars().map(|c| if c.is_ascii_digit() { '9' } else { c.to_ascii_lowercase() }).collect();
    // A number alone is told from a price or a year by its length.
    if id.contains(char::is_alphabetic) {
        form.dedup_by(|next, last| next == last && *last == '9');
    }
    form.into_iter().collect()
}

/// The runs of letters and digits, each with where it starts.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    text.split_inclusive(|c| !is_part(c)).filter_map(move |piece| {
        end += piece.len();
        let word = piece.trim_end_matches(|c| !is_part(c));
        (!word.is_empty()).then_some((end - piece.len(), word))
    })
}

/// [`has_token`] over a growing number of texts, without reading them all for each token.
#[derive(Default)]
pub struct TokenIndex {
    texts: Vec<String>,
    /// By word: each text that has it, and where.
    places: HashMap<String, Vec<(usize, usize)>>,
}

impl TokenIndex {
    pub fn add(&mut self, text: &str) {
        let text = text.to_lowercase();
        for (start, word) in words(&text) {
            self.places.entry(word.to_owned()).or_default().push((self.texts.len(), start));
        }
        self.texts.push(text);
    }

    pub fn has(&self, token: &str) -> bool {
        let token = token.to_lowercase();
        let places = words(&token).map(|(offset, word)| (offset, self.places.get(word).map_or(&[][..], Vec::as_slice)));
        let Some((offset, rarest)) = places.min_by_key(|(_, places)| places.len()) else {
            return self.texts.iter().any(|text| has_token(text, &token));
        };
        rarest.iter().any(|(text, word_start)| {
            let text = &self.texts[*text];
            word_start.checked_sub(offset).is_some_and(|start| {
                text.get(start..).is_some_and(|rest| rest.starts_with(&token)) && stands_alone(text, start, &token)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_token_is_whole_or_absent() {
        assert!(has_token("It is a-17.", "A-17"));
        assert!(has_token("(#W12)", "#W12") && has_token("order nr.12345", "12345") && !has_token("1.12345", "12345"));
        assert!(
            has_token("mijn A-17-bestelling", "A-17")
                && has_token("取消订单A-17吧", "A-17")
                && !has_token("A-17-B", "A-17")
        );
        for part in ["A-1", "17", "A", ""] {
            assert!(!has_token("It is A-17.", part), "{part}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::support::seeded())]

        #[test]
        fn the_index_agrees_with_a_search(before in "[aÉ17#. @订-]{0,6}", token in "[Aé]?[#. @订-]?[17]{0,2}", after in "[aÉ17#. @订-]{0,6}") {
            let text = format!("{before} {before}{token}{after}");
            let mut index = TokenIndex::default();
            index.add(&text);
            prop_assert_eq!(index.has(&token), has_token(&text, &token));
        }
    }
}

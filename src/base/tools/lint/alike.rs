//! Descriptions that a model cannot tell apart.

use std::collections::HashMap;

use super::{Lint, Rule, Subject};
use crate::base::language::lists::FILLER_WORDS;
use crate::base::language::name_words;

/// Twins share this many tenths of their words.
const SHARED: usize = 7;

/// The stems of a description and of a name, each as sorted numbers.
struct Stems {
    words: Vec<usize>,
    name: Vec<usize>,
}

fn has(stems: &[usize], stem: &usize) -> bool {
    stems.binary_search(stem).is_ok()
}

impl Stems {
    /// Whether the descriptions share nearly all their words, and no differing word is one that tells the names apart.
    fn is_twin_of(&self, other: &Self) -> bool {
        let shared = self.words.iter().filter(|word| has(&other.words, word)).count();
        let tells_apart = |one: &Self, two: &Self| {
            one.words.iter().any(|word| !has(&two.words, word) && has(&one.name, word) != has(&two.name, word))
        };
        shared > 0
            && shared * 10 >= (self.words.len() + other.words.len() - shared) * SHARED
            && !tells_apart(self, other)
            && !tells_apart(other, self)
    }

    /// Stems of which a twin must have at least one, chosen to be rare.
    fn telltales(&self, users: &[Vec<usize>]) -> Vec<usize> {
        let mut rarest = self.words.clone();
        rarest.sort_by_key(|word| users[*word].len());
        let naming = rarest.iter().copied().find(|word| has(&self.name, word));
        rarest.truncate(self.words.len() + 1 - (self.words.len() * SHARED).div_ceil(10));
        match naming {
            Some(word) if users[word].len() < rarest.iter().map(|word| users[*word].len()).sum() => vec![word],
            _ => rarest,
        }
    }
}

pub fn check(tools: &[Subject<'_>]) -> Vec<Lint> {
    let mut numbers: HashMap<String, usize> = HashMap::new();
    let mut stems = |text: &str| {
        let mut found = Vec::new();
        for word in name_words(text).iter().filter(|word| !FILLER_WORDS.contains(&word.as_str())) {
            let next = numbers.len();
            found.push(*numbers.entry(word.trim_end_matches('s').to_owned()).or_insert(next));
        }
        found.sort_unstable();
        found.dedup();
        found
    };
    let all: Vec<Stems> =
        tools.iter().map(|(tool, _)| Stems { words: stems(&tool.description), name: stems(&tool.name) }).collect();
    // By stem: the earlier tools that have it.
    let mut users: Vec<Vec<usize>> = vec![Vec::new(); numbers.len()];
    let mut lints = Vec::new();
    for (position, ((tool, declared), own)) in tools.iter().zip(&all).enumerate() {
        let first_twin = |stem: usize| users[stem].iter().copied().find(|other| own.is_twin_of(&all[*other]));
        if let Some(twin) = own.telltales(&users).into_iter().filter_map(first_twin).min() {
            let message =
                format!("`{}` and `{}` are described in nearly the same words", tools[twin].0.name, tool.name);
            lints.push(Lint::new(Rule::TooAlike, &tool.name, &declared.at.key("description"), message));
        }
        for stem in own.words.iter().chain(own.name.iter().filter(|stem| !has(&own.words, stem))) {
            users[*stem].push(position);
        }
    }
    lints
}

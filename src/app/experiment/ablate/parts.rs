//! The sentences under study, and the edit that leaves some of them out.

use indexmap::{IndexMap, IndexSet};

use crate::app::experiment::bench::Edit;
use crate::app::experiment::targets::Description;
use crate::base::language::sentences;
use crate::evaluate::transcript::Prompt;
use crate::wire::proxy::MASKED;

#[derive(Debug, Clone)]
pub struct Part {
    /// Its key under `describe`, and its tool. `None` for a sentence of the system prompt.
    pub place: Option<(String, String)>,
    pub text: String,
}

pub struct Parts {
    pub all: Vec<Part>,
    descriptions: IndexMap<String, Description>,
}

impl Parts {
    /// `prompts` has an entry for each scenario. A sentence found in only one of several scenarios is test data, and is
    /// skipped.
    pub fn of(descriptions: IndexMap<String, Description>, prompts: &[Vec<Prompt>]) -> Self {
        let mut all = Vec::new();
        let mut scenarios_with: IndexMap<&str, usize> = IndexMap::new();
        for own in prompts {
            for sentence in own.iter().flat_map(|prompt| sentences::split(&prompt.system)).collect::<IndexSet<_>>() {
                *scenarios_with.entry(sentence).or_default() += 1;
            }
        }
        scenarios_with.retain(|sentence, count| *count >= prompts.len().min(2) && !sentence.contains(MASKED));
        all.extend(scenarios_with.keys().map(|text| Part { place: None, text: (*text).to_owned() }));
        for (key, Description { tool, text }) in &descriptions {
            let own: IndexSet<&str> = sentences::split(text).into_iter().collect();
            all.extend(
                own.into_iter().map(|text| Part { place: Some((key.clone(), tool.clone())), text: text.to_owned() }),
            );
        }
        Self { all, descriptions }
    }

    pub fn without(&self, positions: impl IntoIterator<Item = usize>) -> Edit {
        let mut edit = Edit::default();
        let mut by_key = IndexMap::<&String, Vec<String>>::new();
        for Part { place, text } in positions.into_iter().map(|position| &self.all[position]) {
            match place {
                Some((key, _)) => by_key.entry(key).or_default().push(text.clone()),
                None => edit.omit.push(text.clone()),
            }
        }
        for (key, omitted) in by_key {
            edit.describe.insert(key.clone(), sentences::without(&self.descriptions[key].text, &omitted));
        }
        edit
    }
}

//! From a value back to its line. Positions are worked out only when something has to be shown.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_saphyr::granit_parser::{Event, Parser};

use super::Problem;
use crate::base::support::files::folder_of;

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: Arc<str>,
    outline: OnceLock<Node>,
}

/// Where a value and its key start, as (line, column) from 1.
#[derive(Debug, Default)]
pub struct Node {
    pub key: Option<(Box<str>, (u32, u32))>,
    pub start: (u32, u32),
    pub children: Vec<Node>,
}

impl SourceFile {
    pub fn new(path: &Path, text: String) -> Self {
        Self { path: path.to_owned(), text: text.into(), outline: OnceLock::new() }
    }

    /// For a format whose reader knows the positions itself.
    pub fn with_outline(path: &Path, text: Arc<str>, outline: Node) -> Self {
        Self { path: path.to_owned(), text, outline: outline.into() }
    }
}

/// JSON is YAML, so one parser finds the positions in both.
fn outline(text: &str) -> Node {
    struct Open {
        node: Node,
        is_map: bool,
        key: Option<(Box<str>, (u32, u32))>,
    }
    let mut open: Vec<Open> = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let start = (span.start.line() as u32, span.start.col() as u32 + 1);
        let leaf = Node { start, ..Node::default() };
        let (mut finished, word) = match event {
            Event::MappingStart { .. } | Event::SequenceStart { .. } => {
                open.push(Open { node: leaf, is_map: matches!(event, Event::MappingStart { .. }), key: None });
                continue;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                (open.pop().map(|closed| closed.node).unwrap_or_default(), "".into())
            }
            Event::Scalar { value, .. } => (leaf, value),
            Event::Alias { .. } => (leaf, "".into()),
            _ => continue,
        };
        match open.last_mut() {
            None => return finished,
            Some(parent) if parent.is_map && parent.key.is_none() => parent.key = Some((word.into(), start)),
            Some(parent) => {
                finished.key = parent.key.take();
                parent.node.children.push(finished);
            }
        }
    }
    Node { start: (1, 1), ..Node::default() }
}

/// A place in a file: the keys and list positions that lead to a value.
#[derive(Debug, Clone)]
pub struct At {
    source: Arc<SourceFile>,
    /// Each step is preceded by a NUL, which no text file holds.
    steps: String,
    /// Keys of the map here that are written somewhere else.
    borrowed: Option<Arc<HashMap<String, At>>>,
}

impl At {
    pub fn root(source: SourceFile) -> Self {
        Self { source: Arc::new(source), steps: String::new(), borrowed: None }
    }

    pub fn key(&self, key: &str) -> Self {
        match self.borrowed.as_ref().and_then(|borrowed| borrowed.get(key)) {
            Some(elsewhere) => elsewhere.clone(),
            None => Self { source: self.source.clone(), steps: [&self.steps, "\0", key].concat(), borrowed: None },
        }
    }

    /// The place of a map that was put together, with some of its keys from other places.
    pub fn borrowing(&self, keys: impl IntoIterator<Item = (String, At)>) -> Self {
        let mut at = self.clone();
        Arc::make_mut(at.borrowed.get_or_insert_default()).extend(keys);
        at
    }

    pub fn item(&self, index: usize) -> Self {
        self.key(&index.to_string())
    }

    /// Follows a JSON pointer.
    pub fn pointer(&self, pointer: &str) -> Self {
        pointer.split('/').skip(1).fold(self.clone(), |at, step| at.key(&step.replace("~1", "/").replace("~0", "~")))
    }

    pub fn whole_file(&self) -> Self {
        Self { source: self.source.clone(), steps: String::new(), borrowed: None }
    }

    pub fn file(&self) -> &Path {
        &self.source.path
    }

    pub fn file_text(&self) -> &str {
        &self.source.text
    }

    /// Changes when the file's text does.
    pub fn text_fingerprint(&self) -> String {
        crate::base::support::json::fingerprint_bytes(self.source.text.as_bytes())
    }

    /// A path written here, which is relative to this file.
    pub fn resolve(&self, path: &str) -> PathBuf {
        folder_of(self.file()).join(path)
    }

    pub fn is_put_together(&self) -> bool {
        self.borrowed.is_some()
    }

    pub fn is_below(&self, key: &str) -> bool {
        self.steps.split('\0').any(|step| step == key)
    }

    /// The last key on the way here.
    pub fn name(&self) -> Option<&str> {
        self.steps.rsplit('\0').find(|step| !step.is_empty() && step.parse::<usize>().is_err())
    }

    /// The nearest node that exists in the file. Steps that a short form leaves out are skipped.
    fn node(&self) -> &Node {
        let mut node = self.source.outline.get_or_init(|| outline(&self.source.text));
        for step in self.steps.split('\0').skip(1) {
            let listed = step.parse().ok().and_then(|index: usize| node.children.get(index));
            let named = || node.children.iter().find(|child| child.key.as_ref().is_some_and(|(key, _)| **key == *step));
            node = listed.filter(|child| child.key.is_none()).or_else(named).unwrap_or(node);
        }
        node
    }

    fn key_start(&self) -> (u32, u32) {
        let node = self.node();
        node.key.as_ref().map_or(node.start, |(_, start)| *start)
    }

    pub fn line(&self) -> usize {
        self.key_start().0 as usize
    }

    /// A problem with the value here.
    pub fn problem(&self, message: impl Into<String>, remedy: impl Into<String>) -> Problem {
        let node = self.node();
        let start = if node.children.is_empty() { node.start } else { self.key_start() };
        self.place(Problem::new(message, remedy), start)
    }

    /// A problem with the key here.
    pub fn key_problem(&self, message: impl Into<String>, remedy: impl Into<String>) -> Problem {
        self.place(Problem::new(message, remedy), self.key_start())
    }

    /// Gives the problem this place, unless it has a line of its own: a missing file is best shown where it is named.
    pub fn blame(&self, problem: Problem) -> Problem {
        match (&problem.place, &problem.file) {
            (None, Some(file)) => self.problem(format!("{file}: {}", problem.message), problem.remedy),
            (None, None) => self.problem(problem.message, problem.remedy),
            _ => problem,
        }
    }

    fn place(&self, problem: Problem, (line, column): (u32, u32)) -> Problem {
        problem.in_file(self.file()).pointing_at(self.source.text.clone(), line.max(1) as usize, column.max(1) as usize)
    }
}

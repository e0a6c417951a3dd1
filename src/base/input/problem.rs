//! A mistake in the input: where it is, what is wrong and what to do about it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use regex::Regex;
use serde::Serialize;

use crate::base::support::files::shown;
use crate::base::support::text::{count, inert, pattern};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Problem {
    pub file: Option<String>,
    #[serde(flatten)]
    pub place: Option<Box<Place>>,
    pub message: String,
    #[serde(rename = "fix")]
    pub remedy: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Place {
    pub line: usize,
    pub column: usize,
    #[serde(skip)]
    text: FileText,
}

/// The file's text, if available. The excerpt is cut only when the problem is shown, since a large file can have one on
/// every line. Comparison and `Debug` ignore the text, which may hold an API key.
#[derive(Clone, Default)]
struct FileText(Option<Arc<str>>);

impl PartialEq for FileText {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for FileText {}

impl Hash for FileText {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl fmt::Debug for FileText {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("..")
    }
}

impl Problem {
    pub fn new(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { file: None, place: None, message: message.into(), remedy: remedy.into() }
    }

    pub fn in_file(mut self, path: &Path) -> Self {
        self.file = Some(shown(path));
        self
    }

    pub fn on_line(mut self, line: usize) -> Self {
        self.place = Some(Box::new(Place { line, column: 1, text: FileText::default() }));
        self
    }

    /// Points at a place in `text`. Lines and columns count from 1.
    pub fn pointing_at(mut self, text: Arc<str>, line: usize, column: usize) -> Self {
        self.place = Some(Box::new(Place { line, column, text: FileText(Some(text)) }));
        self
    }

    pub fn line(&self) -> Option<usize> {
        self.place.as_ref().map(|place| place.line)
    }

    /// What is written at its place, up to the next value.
    pub fn pointed_at(&self) -> Option<&str> {
        let Place { line, column, text } = self.place.as_deref()?;
        let source = text.0.as_ref()?.lines().nth(line.saturating_sub(1))?;
        let (start, _) = source.char_indices().nth(column.saturating_sub(1))?;
        source[start..].split([',', ']']).next()
    }

    /// Place, cause and remedy on one line.
    pub fn in_brief(&self) -> String {
        let place = self.location().map(|place| place + ": ").unwrap_or_default();
        format!("{place}{}; {}", self.message, self.remedy)
    }

    /// `file:line:column`, as far as they are known.
    pub fn location(&self) -> Option<String> {
        let file = inert(self.file.as_ref()?);
        Some(match &self.place {
            Some(place) => format!("{file}:{}:{}", place.line, place.column),
            None => file.into_owned(),
        })
    }
}

/// The line with carets under the word at the column. `None` if the line may hold an API key.
fn excerpt(&Place { line, column, ref text }: &Place) -> Option<String> {
    let source = text.0.as_ref()?.lines().nth(line.saturating_sub(1))?;
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"api_key[:"]|api-key|Bearer |[ "]sk-|(?i)(key|token|secret|password)=|://[^/ ]*:[^/ ]*@"#)
    });
    if KEY.is_match(source) {
        return None;
    }
    // A minified file is one long line, of which only the neighbourhood helps.
    let skipped = column.saturating_sub(81);
    let mut chars = source.chars().map(|c| if c == '\t' { ' ' } else { c }).skip(skipped);
    let before = inert(&chars.by_ref().take(column.saturating_sub(1) - skipped).collect::<String>()).into_owned();
    let after = inert(&chars.take(80).collect::<String>()).into_owned();
    let word = before.len()..before.len() + after.find([' ', ',', ':', ']', '}']).unwrap_or(after.len());
    let snippet = Snippet::source(before + &after).line_start(line).annotation(AnnotationKind::Primary.span(word));
    Some(Renderer::plain().term_width(1000).render(&[Group::with_level(Level::ERROR).element(snippet)]))
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "error: {}", inert(&self.message))?;
        if let Some(location) = self.location() {
            writeln!(out, "  --> {location}")?;
        }
        if let Some(excerpt) = self.place.as_deref().and_then(excerpt) {
            for line in excerpt.lines().filter(|line| line.trim() != "|") {
                writeln!(out, "  {line}")?;
            }
        }
        if self.remedy.is_empty() { Ok(()) } else { writeln!(out, "  help: {}", inert(&self.remedy)) }
    }
}

/// Every mistake found, each once.
#[derive(Debug, Clone, Default)]
pub struct Problems {
    errors: Box<indexmap::IndexSet<Problem>>,

    /// What the user should know, and is never an error.
    notes: Vec<String>,
}

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        self.errors.insert(problem);
    }

    pub fn extend(&mut self, problems: impl IntoIterator<Item = Problem>) {
        self.errors.extend(problems);
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.iter().rev().take(64).any(|known| *known == note) {
            self.notes.push(note);
        }
    }

    pub fn absorb(&mut self, other: Problems) {
        self.errors.extend(*other.errors);

        other.notes.into_iter().for_each(|note| self.note(note));
    }

    /// The same with each problem changed.
    pub fn map(self, change: impl Fn(Problem) -> Problem) -> Self {
        Self { errors: Box::new(self.errors.into_iter().map(change).collect()), ..self }
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    /// The value, or nothing with its problem noted.
    pub fn keep<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.push(problem)).ok()
    }

    pub fn len(&self) -> usize {
        self.errors.len()
    }

    pub fn is_empty(&self) -> bool {
        self.errors.is_empty()
    }

    /// In reading order.
    pub fn sorted(&self) -> Vec<&Problem> {
        let mut problems: Vec<_> = self.errors.iter().collect();
        problems.sort_by_key(|problem| (&problem.file, problem.line()));
        problems
    }

    pub fn first_of_each_message(mut self) -> Self {
        let mut seen = std::collections::HashSet::new();
        self.errors.retain(|problem| seen.insert(problem.message.clone()));
        self
    }

    pub fn or<T>(self, value: T) -> Result<T, Problems> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self { errors: Box::new([problem].into()), ..Self::default() }
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 200;
        let listed: Vec<String> = self.sorted().iter().take(SHOWN).map(ToString::to_string).collect();
        out.write_str(&listed.join("\n"))?;
        match self.len() {
            0 | 1 => Ok(()),
            2..=SHOWN => writeln!(out, "\n{} in the input", count(self.len(), "error")),
            all => writeln!(out, "\nthe first {SHOWN} of {all} errors in the input"),
        }
    }
}

//! The steps of a JSONPath, for reasoning about a path without following it.

use jsonpath_rust::parser::model::{
    Comparable, Comparison, Filter, FilterAtom, FnArg, Literal, Segment, Selector, SingularQuery, SingularQuerySegment,
    Test, TestFunction,
};
use serde_json::Value;

pub enum Step {
    Name(String),
    Wildcard,
    /// An index, a slice, or several selectors.
    Positions,
    Filter(Vec<Probe>),
    /// The next step applies at every depth.
    Descent,
    /// A name with an escape in it.
    Unknown,
}

/// What a filter looks at in each member.
pub struct Probe {
    pub steps: Vec<Step>,
    /// The member is selected only if this value stands there.
    pub needed: Option<Value>,
}

/// Parses with `jsonpath_rust`, because `serde_json_path`, which evaluates paths, does not expose its syntax tree.
pub fn steps(path: &str) -> Vec<Step> {
    jsonpath_rust::parser::parse_json_path(path).map_or_else(|_| vec![Step::Unknown], |query| steps_of(&query.segments))
}

fn steps_of(segments: &[Segment]) -> Vec<Step> {
    let steps = |segment: &Segment| match segment {
        Segment::Descendant(below) => {
            [Step::Descent].into_iter().chain(steps_of(std::slice::from_ref(below))).collect()
        }
        Segment::Selector(Selector::Name(written)) => vec![name(written)],
        Segment::Selector(Selector::Wildcard) => vec![Step::Wildcard],
        Segment::Selector(Selector::Filter(filter)) => vec![Step::Filter(probes(filter, true))],
        Segment::Selector(_) | Segment::Selectors(_) => vec![Step::Positions],
    };
    segments.iter().flat_map(steps).collect()
}

fn name(written: &str) -> Step {
    let unquoted = ['\'', '"'].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
    if written.contains('\\') { Step::Unknown } else { Step::Name(unquoted.unwrap_or(written).to_owned()) }
}

/// A condition under `||` or `!` need not hold: it may name a value just in case.
fn probes(filter: &Filter, must_hold: bool) -> Vec<Probe> {
    match filter {
        Filter::And(parts) => parts.iter().flat_map(|part| probes(part, must_hold)).collect(),
        Filter::Or(parts) => parts.iter().flat_map(|part| probes(part, false)).collect(),
        Filter::Atom(FilterAtom::Filter { expr, not }) => probes(expr, must_hold && !not),
        Filter::Atom(FilterAtom::Test { expr, .. }) => in_test(expr),
        Filter::Atom(FilterAtom::Comparison(comparison)) => {
            let (left, right) = comparison.vals();
            let is_needed = must_hold && matches!(**comparison, Comparison::Eq(..));
            let beside = |other| if is_needed { literal(other) } else { None };
            [compared(left, beside(right)), compared(right, beside(left))].into_iter().flatten().collect()
        }
    }
}

fn compared(side: &Comparable, needed: Option<Value>) -> Vec<Probe> {
    let step = |segment: &SingularQuerySegment| match segment {
        SingularQuerySegment::Name(written) => name(written),
        SingularQuerySegment::Index(_) => Step::Positions,
    };
    match side {
        Comparable::SingularQuery(SingularQuery::Current(segments)) => {
            vec![Probe { steps: segments.iter().map(step).collect(), needed }]
        }
        Comparable::Function(function) => in_function(function),
        _ => Vec::new(),
    }
}

fn literal(side: &Comparable) -> Option<Value> {
    match side {
        Comparable::Literal(Literal::Int(number)) => Some((*number).into()),
        Comparable::Literal(Literal::Float(number)) => Some((*number).into()),
        Comparable::Literal(Literal::Bool(truth)) => Some((*truth).into()),
        Comparable::Literal(Literal::String(text)) if !text.contains('\\') => Some(text.as_str().into()),
        _ => None,
    }
}

fn in_test(test: &Test) -> Vec<Probe> {
    match test {
        Test::RelQuery(segments) => vec![Probe { steps: steps_of(segments), needed: None }],
        Test::Function(function) => in_function(function),
        Test::AbsQuery(_) => Vec::new(),
    }
}

fn in_function(function: &TestFunction) -> Vec<Probe> {
    let subject = match function {
        TestFunction::Length(subject) => subject,
        TestFunction::Value(subject) | TestFunction::Count(subject) => subject,
        TestFunction::Search(subject, _) | TestFunction::Match(subject, _) => subject,
        TestFunction::Custom(..) => return Vec::new(),
    };
    match subject {
        FnArg::Test(test) => in_test(test),
        FnArg::Filter(filter) => probes(filter, false),
        FnArg::Literal(_) => Vec::new(),
    }
}

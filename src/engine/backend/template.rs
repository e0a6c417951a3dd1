//! Values with templates in them, compiled once. Only text from a file is ever compiled;
//! what a model wrote enters as data.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::sync::LazyLock;

use minijinja::value::Serde;
use minijinja::{Environment, Expression, UndefinedBehavior};
use serde_json::{Map, Value};

use super::error::TemplateError;
use super::{Request, State};
use crate::base::input::{At, Problems};
use crate::base::matcher::literal;
use crate::base::support::json::{as_text, depth};

const MAX_INSTRUCTIONS: u64 = 1_000_000;
const MAX_EXPRESSION_BYTES: usize = 4 << 10;
pub const MAX_RESULT_BYTES: usize = 16 << 20;
const MAX_RESULT_DEPTH: usize = 100;

static ENGINE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut engine = Environment::new();
    // Printing a missing value is an error; asking whether an optional argument is there is not.
    engine.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    engine.set_fuel(Some(MAX_INSTRUCTIONS));
    engine.set_auto_escape_callback(|_| minijinja::AutoEscape::None);
    engine.set_debug(false);
    super::filters::add_to(&mut engine);
    engine
});

pub enum Template {
    Fixed(Value),
    /// One whole `{{ … }}`, which keeps its JSON type.
    Expression {
        compiled: Box<Expression<'static, 'static>>,
        source: String,
    },
    Text {
        engine: Box<Environment<'static>>,
        source: String,
    },
    List(Vec<Template>),
    Map(Vec<(String, Template)>),
}

/// The variables of one call, apart from the state, which moves from step to step.
#[derive(Default)]
pub struct Scope(Vec<(String, minijinja::Value)>);

impl Scope {
    pub fn new(request: &Request<'_>, vars: &Value) -> Self {
        let mut scope =
            Self(vec![("args".into(), Serde(request.args).into()), ("repeat".into(), request.repeat.into())]);
        if !vars.is_null() {
            scope.bind("vars", vars);
        }
        scope
    }

    pub fn bind(&mut self, name: &str, value: &Value) {
        self.0.retain(|(known, _)| known != name);
        self.0.push((name.to_owned(), Serde(value).into()));
    }

    fn context(&self, state: &State) -> minijinja::Value {
        let named = self.0.iter().map(|(name, value)| (name.as_str(), value.clone()));
        minijinja::Value::from_pairs(named.chain([("state", minijinja::Value::from_object(state.clone()))]))
    }
}

fn explain(source: &str, error: &minijinja::Error) -> TemplateError {
    let source = crate::base::support::text::one_line(source, 100);
    match error.kind() {
        minijinja::ErrorKind::OutOfFuel => TemplateError::TooManySteps(source),
        minijinja::ErrorKind::WriteFailure => TemplateError::TooLarge(source),
        kind => TemplateError::Engine(source, kind, error.detail().map(str::to_owned)),
    }
}

/// The engine compiles a chain of operators by recursion, which a long one would overflow.
fn check_length(expression: &str) -> Result<(), TemplateError> {
    if expression.len() > MAX_EXPRESSION_BYTES { Err(TemplateError::TooLong) } else { Ok(()) }
}

impl Template {
    pub fn expression(source: &str) -> Result<Self, TemplateError> {
        let source = source.trim();
        let source = source.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).unwrap_or(source).trim();
        check_length(source)?;
        let compiled = ENGINE.compile_expression_owned(source.to_owned()).map_err(|error| explain(source, &error))?;
        Ok(Self::Expression { compiled: Box::new(compiled), source: source.to_owned() })
    }

    pub fn parse(source: &str) -> Result<Self, TemplateError> {
        if !source.contains("{{") && !source.contains("{%") {
            return Ok(Self::Fixed(source.into()));
        }
        let whole = source
            .trim_end_matches('\n')
            .strip_prefix("{{")
            .is_some_and(|rest| rest.ends_with("}}") && !rest.contains("{{"));
        if whole && let Ok(expression) = Self::expression(source) {
            return Ok(expression);
        }
        let tags = source.split("{{").skip(1).chain(source.split("{%").skip(1));
        tags.filter_map(|tag| tag.split("}}").next()?.split("%}").next()).try_for_each(check_length)?;
        let mut engine = ENGINE.clone();
        engine.add_template_owned("", source.to_owned()).map_err(|error| explain(source, &error))?;
        Ok(Self::Text { engine: Box::new(engine), source: source.to_owned() })
    }

    /// Compiles every string in a value.
    pub fn of_value(written: &Value, at: &At, problems: &mut Problems) -> Option<Self> {
        Some(match written {
            Value::String(source) => problems
                .keep(Self::parse(source).map_err(|cause| at.problem(cause.to_string(), "mend the template")))?,
            Value::Array(items) => Self::List(
                items
                    .iter()
                    .enumerate()
                    .filter_map(|(index, item)| Self::of_value(item, &at.item(index), problems))
                    .collect(),
            ),
            Value::Object(entries) => {
                let entry = |(key, entry): (&String, &Value)| {
                    Some((key.clone(), Self::of_value(entry, &at.key(key), problems)?))
                };
                Self::Map(entries.iter().filter_map(entry).collect())
            }
            fixed => Self::Fixed(fixed.clone()),
        })
    }

    /// At any depth, sorted.
    pub fn all_variables(&self) -> BTreeSet<String> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::all_variables).collect(),
            Self::Map(entries) => entries.iter().flat_map(|(_, entry)| entry.all_variables()).collect(),
            leaf => leaf.variables().into_iter().collect(),
        }
    }

    /// The variables that this one string reads, with their attributes: `args.order_id`.
    pub fn variables(&self) -> HashSet<String> {
        let mut names = match self {
            Self::Expression { compiled, .. } => compiled.undeclared_variables(true),
            Self::Text { engine, .. } => {
                engine.get_template("").map(|text| text.undeclared_variables(true)).unwrap_or_default()
            }
            _ => HashSet::new(),
        };
        names.retain(|name| ENGINE.globals().all(|(global, _)| global != name));
        names
    }

    /// Nothing where the value is an argument that the model omitted; a map then leaves its key out.
    pub fn value(&self, scope: &Scope, state: &State) -> Result<Option<Value>, TemplateError> {
        Ok(Some(match self {
            Self::Fixed(value) => value.clone(),
            Self::Expression { compiled, source } => {
                let result = compiled.eval(scope.context(state)).map_err(|error| explain(source, &error))?;
                if result.is_undefined() {
                    let is_argument =
                        source.starts_with("args.") && source.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
                    return if is_argument { Ok(None) } else { Err(TemplateError::Undefined(source.clone())) };
                }
                // Measured before it is built: a lazy list can stand for more than memory holds.
                let unusable = |error: serde_json::Error| {
                    if error.is_io() {
                        TemplateError::TooLarge(source.clone())
                    } else {
                        TemplateError::NotJson(source.clone(), error.into())
                    }
                };
                let mut json = Bounded::default();
                serde_json::to_writer(&mut json, &result).map_err(unusable)?;
                let value: Value = serde_json::from_slice(&json.0).map_err(unusable)?;
                if depth(&value) > MAX_RESULT_DEPTH {
                    return Err(TemplateError::TooDeep(source.clone(), MAX_RESULT_DEPTH));
                }
                value
            }
            Self::Text { engine, source } => {
                let mut text = Bounded::default();
                let rendered = engine
                    .get_template("")
                    .and_then(|template| template.render_captured_to(scope.context(state), &mut text).map(drop));
                rendered.map_err(|error| explain(source, &error))?;
                String::from_utf8_lossy(&text.0).into()
            }
            Self::List(items) => {
                items.iter().filter_map(|item| item.value(scope, state).transpose()).collect::<Result<_, _>>()?
            }
            Self::Map(entries) => {
                let mut map = Map::new();
                for (key, entry) in entries {
                    map.extend(entry.value(scope, state)?.map(|value| (key.clone(), value)));
                }
                map.into()
            }
        }))
    }

    /// The expression, if it is only a dotted path such as `order.items`.
    pub fn path(&self) -> Option<&str> {
        let Self::Expression { source, .. } = self else { return None };
        source.chars().all(|c| c.is_alphanumeric() || "._".contains(c)).then_some(source)
    }

    pub fn text(&self, scope: &Scope, state: &State) -> Result<String, TemplateError> {
        Ok(self.value(scope, state)?.filter(|value| !value.is_null()).as_ref().map(as_text).unwrap_or_default())
    }

    pub fn holds(&self, scope: &Scope, state: &State) -> Result<bool, TemplateError> {
        let Self::Expression { compiled, source } = self else { return Ok(true) };
        compiled.eval(scope.context(state)).map(|value| value.is_true()).map_err(|error| explain(source, &error))
    }

    /// A matcher whose operators are the file's: whatever a template yields is taken literally.
    /// Nothing if it needs an argument that was omitted.
    pub fn matcher(&self, scope: &Scope, state: &State) -> Result<Option<Value>, TemplateError> {
        match self {
            Self::List(items) => items.iter().map(|item| item.matcher(scope, state)).collect(),
            Self::Map(entries) => {
                let entry = |(key, operand): &(String, Template)| {
                    let operand =
                        if key == "$exact" { operand.value(scope, state) } else { operand.matcher(scope, state) };
                    operand.map(|operand| operand.map(|operand| (key.clone(), operand)))
                };
                entries.iter().map(entry).collect()
            }
            leaf => Ok(leaf.value(scope, state)?.map(literal)),
        }
    }
}

#[derive(Default)]
struct Bounded(Vec<u8>);

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_RESULT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

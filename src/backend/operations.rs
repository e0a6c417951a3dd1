//! Runs a tool's steps against a trial's state.

use serde_json::{Map, Value, json};

use super::compile::{Operation, Program, Selector};
use super::error::StepError;
use super::state::{Row, field_mut};
use super::template::{Scope, Template};
use super::{Answer, Request, State, Trouble};
use crate::support::json::{as_text, each_scalar};
use crate::transcript::Outcome;

/// Sets `ran_program` once a command or a closure has succeeded, since no later step can undo that.
pub async fn run(
    program: &Program,
    request: &Request<'_>,
    state: &mut State,
    ran_program: &mut bool,
) -> Result<Answer, StepError> {
    let mut scope = Scope::new(request);
    let mut answer = Answer::Data(json!({"success": true}), Outcome::Ok);
    for step in &program.steps {
        if !step.condition.as_ref().map_or(Ok(true), |condition| condition.holds(&scope, state))? {
            continue;
        }
        let produced = match &step.operation {
            Operation::Get(which) => select(which, &scope, state)?.first().map(|row| row.record.clone()),
            Operation::Search { among, query, fields, limit } => {
                Some(search(among, query, fields, limit, &scope, state)?)
            }
            Operation::Insert { collection, value, key } => {
                let record = value.value(&scope, state)?.unwrap_or_default();
                let key = key.as_ref().map(|key| key.text(&scope, state)).transpose()?;
                if let Some(taken) = insert(collection, key, &record, state)? {
                    return Ok(Answer::Trouble(Trouble::Rejected {
                        error: format!("{taken} already exists."),
                        suggestion: String::new(),
                    }));
                }
                Some(record)
            }
            Operation::Update { which, set } => update(which, set, &mut scope, state)?,
            Operation::Delete(which) => {
                let rows = owned(select(which, &scope, state)?);
                for (position, _) in &rows {
                    state.table_mut(&which.collection).replace(*position, None);
                }
                rows.into_iter().next().map(|(_, record)| record)
            }
            Operation::Returns(result, outcome) => {
                let result = result.value(&scope, state)?.unwrap_or_default();
                return Ok(match outcome {
                    Some(outcome) => Answer::Data(result, *outcome),
                    None => as_refusal(result).unwrap_or_else(|result| Answer::Data(result, Outcome::Ok)),
                });
            }
            Operation::Fail { error, suggestion } => {
                return Ok(Answer::Trouble(Trouble::Rejected {
                    error: error.text(&scope, state)?,
                    suggestion: suggestion.text(&scope, state)?,
                }));
            }
            Operation::Command(command) => match as_refusal(command.run(request).await?) {
                Ok(refusal) => return Ok(refusal),
                Err(result) => Some(result),
            },
            Operation::Native(function) => match function(request.args) {
                Ok(result) => Some(result),
                Err(error) => return Ok(Answer::Trouble(Trouble::Rejected { error, suggestion: String::new() })),
            },
        };
        let Some(produced) = produced else { return Ok(Answer::Trouble(Trouble::NotFound)) };
        *ran_program |= matches!(step.operation, Operation::Command(_) | Operation::Native(_));
        if let Some(name) = &step.name {
            scope.bind(name, &produced);
        }
        answer = answer_of(&step.operation, produced);
    }
    Ok(answer)
}

/// The refusal that a result amounts to, or else the result back. A record with an `error` among its fields is data.
fn as_refusal(result: Value) -> Result<Answer, Value> {
    const ABOUT_ERRORS: [&str; 9] =
        ["error", "message", "code", "status", "type", "reason", "detail", "details", "suggestion"];
    if result["success"] == false {
        return Ok(Answer::Data(result, Outcome::Rejected));
    }
    let has_error = !matches!(result["error"], Value::Null | Value::Bool(false)) && result["error"] != "";
    let is_only_error = (has_error || result["status"] == "error")
        && result.as_object().is_some_and(|fields| fields.keys().all(|key| ABOUT_ERRORS.contains(&key.as_str())));
    if is_only_error || result["isError"] == true || result["is_error"] == true || result["ok"] == false {
        Ok(Answer::ErrorData(result))
    } else {
        Err(result)
    }
}

fn answer_of(operation: &Operation, produced: Value) -> Answer {
    let result = match (operation, produced) {
        (Operation::Command(_) | Operation::Native(_), as_is) => as_is,
        (Operation::Search { .. }, Value::Array(found)) if found.is_empty() => return Answer::Trouble(Trouble::Empty),
        (Operation::Search { .. }, Value::Array(found)) => {
            let count = found.len();
            json!({"success": true, "results": found, "count": count})
        }
        (Operation::Delete(_), record) => json!({"success": true, "deleted": record}),
        (_, Value::Object(fields)) => [("success".to_owned(), true.into())].into_iter().chain(fields).collect(),
        (_, value) => json!({"success": true, "value": value}),
    };
    Answer::Data(result, Outcome::Ok)
}

fn owned(rows: Vec<Row<'_>>) -> Vec<(usize, Value)> {
    rows.into_iter().map(|row| (row.position, row.record.clone())).collect()
}

/// A condition on an omitted argument matches nothing. Dropping it would let a delete take every record.
fn select<'a>(which: &Selector, scope: &Scope, state: &'a State) -> Result<Vec<Row<'a>>, StepError> {
    let filter = render_filter(which, scope, state)?;
    if filter.len() < which.filter.len() { Ok(Vec::new()) } else { find(which, &filter, state) }
}

fn render_filter(which: &Selector, scope: &Scope, state: &State) -> Result<Map<String, Value>, StepError> {
    let mut filter = Map::new();
    for (field, template) in &which.filter {
        let matcher = if field == "$exact" { template.value(scope, state) } else { template.matcher(scope, state) };
        filter.extend(matcher?.map(|matcher| (field.clone(), matcher)));
    }
    Ok(filter)
}

fn find<'a>(which: &Selector, filter: &Map<String, Value>, state: &'a State) -> Result<Vec<Row<'a>>, StepError> {
    match state.tables().get(&which.collection) {
        Some(table) if table.is_collection() => Ok(table.find(filter)),
        Some(_) => Err(StepError::NotACollection(which.collection.clone())),
        None => Ok(Vec::new()),
    }
}

fn search(
    among: &Selector,
    query: &Template,
    fields: &[String],
    limit: &Template,
    scope: &Scope,
    state: &State,
) -> Result<Value, StepError> {
    let query = query.text(scope, state)?.to_lowercase();
    let words: Vec<&str> =
        query.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty()).collect();
    let limit = match limit.value(scope, state)?.unwrap_or_default() {
        Value::Null => usize::MAX,
        limit => limit.as_f64().ok_or(StepError::Limit)? as usize,
    };
    let mut filter = render_filter(among, scope, state)?;
    // Pydantic's optional arguments default to null, which means "any" as omitting does.
    filter.retain(|field, wanted| {
        !wanted.is_null()
            || among.filter.iter().any(|(name, written)| name == field && matches!(written, Template::Fixed(_)))
    });
    let has_words = |row: &Row<'_>| {
        let mut content = String::new();
        let mut add = |scalar: &Value| content.extend([&as_text(scalar).to_lowercase(), " "]);
        match fields {
            _ if words.is_empty() => {}
            [] => each_scalar(row.record, &mut add),
            _ => {
                for field in fields {
                    each_scalar(field.split('.').fold(row.record, |value, key| &value[key]), &mut add);
                }
            }
        }
        words.iter().all(|word| content.contains(singular(word)))
    };
    Ok(find(among, &filter, state)?.into_iter().filter(has_words).take(limit).map(|row| row.record.clone()).collect())
}

/// So that "laptops" finds "Laptop". Part of what models are shown, and so frozen.
fn singular(word: &str) -> &str {
    let stem = word.strip_suffix("es").filter(|stem| ["ch", "sh", "x", "ss"].iter().any(|end| stem.ends_with(end)));
    stem.or_else(|| word.strip_suffix('s')).filter(|stem| stem.len() >= 3).unwrap_or(word)
}

/// Returns the key if it is taken.
fn insert(
    collection: &str,
    key: Option<String>,
    record: &Value,
    state: &mut State,
) -> Result<Option<String>, StepError> {
    let table = state.table_mut(collection);
    let key = match key.or_else(|| record.get("id").map(as_text)) {
        _ if !table.is_collection() => return Err(StepError::NotACollection(collection.to_owned())),
        _ if !table.is_map() => String::new(),
        Some(key) if table.by_key(&key).is_some() => return Ok(Some(key)),
        Some(key) => key,
        None => return Err(StepError::NoKey(collection.to_owned())),
    };
    table.insert(key, record.clone());
    Ok(None)
}

/// Returns the first record as it now is.
fn update(which: &Selector, set: &Template, scope: &mut Scope, state: &mut State) -> Result<Option<Value>, StepError> {
    let mut first = None;
    for (position, mut record) in owned(select(which, scope, state)?) {
        scope.bind("record", &record);
        let changes = match set.value(scope, state)? {
            Some(Value::Object(changes)) if record.is_object() => changes,
            _ => return Err(StepError::NoFields(which.collection.clone())),
        };
        for (path, value) in changes {
            *field_mut(&mut record, &path).ok_or_else(|| StepError::NoSuchField(path.clone()))? = value;
        }
        first.get_or_insert_with(|| record.clone());
        state.table_mut(&which.collection).replace(position, Some(record));
    }
    Ok(first)
}

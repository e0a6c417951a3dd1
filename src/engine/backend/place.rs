//! Where a record stands in a trial's state, and the lists and maps that steps work in.

use serde_json::{Map, Value};

use super::error::StepError;
use super::state::{Row, State, field};
use crate::base::support::json::{as_text, items};

/// A record of a collection, or a part of one.
#[derive(Clone, PartialEq)]
pub struct Place {
    collection: String,
    position: usize,
    /// Keys and list positions below the record.
    path: Vec<String>,
}

/// What `in` names.
pub enum Container {
    Collection(String),
    /// With its name as written.
    Below(Place, String),
}

pub enum Insertion {
    Placed(Place),
    KeyTaken(String),
}

impl Place {
    pub fn below(&self, steps: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut place = self.clone();
        place.path.extend(steps.into_iter().map(Into::into));
        place
    }

    pub fn shares_record_with(&self, other: &Self) -> bool {
        self.collection == other.collection && self.position == other.position
    }

    pub fn read<'a>(&self, state: &'a State) -> Option<&'a Value> {
        let record = state.tables().get(&self.collection)?.row(self.position)?.record;
        self.path
            .iter()
            .try_fold(record, |value, step| value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?)))
    }

    /// Nothing if the place is gone.
    pub fn edit<T>(&self, state: &mut State, change: impl FnOnce(&mut Value) -> T) -> Option<T> {
        let mut record = state.tables().get(&self.collection)?.row(self.position)?.record.clone();
        let part = self.path.iter().try_fold(&mut record, |value, step| match value {
            Value::Array(list) => list.get_mut(step.parse::<usize>().ok()?),
            Value::Object(map) => Some(map.entry(step).or_insert(Value::Null)),
            _ => None,
        })?;
        let outcome = change(part);
        state.table_mut(&self.collection).replace(self.position, Some(record));
        Some(outcome)
    }

    /// This place after `gone` was removed: later items of a list move up. `None` if it was removed along with `gone`.
    pub fn after_removal_of(mut self, gone: &Self, from_list: bool) -> Option<Self> {
        if !self.shares_record_with(gone) {
            return Some(self);
        }
        if self.path.starts_with(&gone.path) {
            return None;
        }
        if from_list
            && let Some((last, above)) = gone.path.split_last()
            && self.path.starts_with(above)
            && let Some(step) = self.path.get_mut(above.len())
            && let (Ok(own), Ok(removed)) = (step.parse::<usize>(), last.parse::<usize>())
            && own > removed
        {
            *step = (own - 1).to_string();
        }
        Some(self)
    }

    /// Removes the value. Returns true if it was an item of a list inside a record.
    pub fn remove(&self, state: &mut State) -> bool {
        let mut parent = self.clone();
        let Some(last) = parent.path.pop() else {
            state.table_mut(&self.collection).replace(self.position, None);
            return false;
        };
        let remove = |container: &mut Value| match (container, last.parse::<usize>()) {
            (Value::Array(list), Ok(index)) if index < list.len() => {
                list.remove(index);
                true
            }
            (other, _) => {
                other.as_object_mut().and_then(|map| map.shift_remove(&last));
                false
            }
        };
        parent.edit(state, remove).unwrap_or_default()
    }
}

impl Container {
    /// The records that fit, in order.
    pub fn find<'a>(
        &self,
        filter: &Map<String, Value>,
        state: &'a State,
    ) -> Result<Vec<(Place, &'a Value)>, StepError> {
        let (place, name) = match self {
            Self::Below(place, name) => (place, name),
            Self::Collection(name) => {
                let placed = |row: Row<'a>| {
                    (Place { collection: name.clone(), position: row.position, path: Vec::new() }, row.record)
                };
                return match state.tables().get(name) {
                    Some(table) if table.is_collection() => Ok(table.find(filter).into_iter().map(placed).collect()),
                    Some(_) => Err(StepError::NotACollection(name.clone())),
                    None => Ok(Vec::new()),
                };
            }
        };
        let container = place.read(state);
        let rows: Vec<Row<'a>> = match container {
            None | Some(Value::Null) => Vec::new(),
            Some(Value::Object(map)) => map.iter().map(|(key, record)| Row { position: 0, key, record }).collect(),
            Some(list @ Value::Array(_)) => {
                items(list).iter().enumerate().map(|(position, record)| Row { position, key: "", record }).collect()
            }
            Some(_) => return Err(StepError::NotACollection(name.clone())),
        };
        let step = |row: &Row<'_>| {
            if container.is_some_and(Value::is_array) { row.position.to_string() } else { row.key.to_owned() }
        };
        Ok(rows.into_iter().filter(|row| row.fits(filter)).map(|row| (place.below([step(&row)]), row.record)).collect())
    }

    pub fn insert(&self, key: Option<String>, record: &Value, state: &mut State) -> Result<Insertion, StepError> {
        let key = key.or_else(|| field(record, "id").map(as_text));
        match self {
            Self::Collection(name) => {
                let table = state.table_mut(name);
                let key = match key {
                    _ if !table.is_collection() => return Err(StepError::NotACollection(name.clone())),
                    _ if !table.is_map() => String::new(),
                    Some(key) if table.by_key(&key).is_some() => return Ok(Insertion::KeyTaken(key)),
                    Some(key) => key,
                    None => return Err(StepError::NoKey(name.clone())),
                };
                Ok(Insertion::Placed(Place {
                    collection: name.clone(),
                    position: table.insert(key, record.clone()),
                    path: Vec::new(),
                }))
            }
            Self::Below(place, name) => {
                let insert = |container: &mut Value| {
                    if container.is_null() {
                        *container = Value::Array(Vec::new());
                    }
                    match (container, key) {
                        (Value::Array(list), _) => {
                            list.push(record.clone());
                            Ok(Insertion::Placed(place.below([(list.len() - 1).to_string()])))
                        }
                        (Value::Object(map), Some(key)) if map.contains_key(&key) => Ok(Insertion::KeyTaken(key)),
                        (Value::Object(map), Some(key)) => {
                            map.insert(key.clone(), record.clone());
                            Ok(Insertion::Placed(place.below([key])))
                        }
                        (Value::Object(_), None) => Err(StepError::NoKey(name.clone())),
                        _ => Err(StepError::NotACollection(name.clone())),
                    }
                };
                place.edit(state, insert).unwrap_or_else(|| Err(StepError::NoSuchField(name.clone())))
            }
        }
    }
}

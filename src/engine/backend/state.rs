//! A trial's state: data that all trials share, under this trial's own changes.
//! Starting a trial copies nothing, however large the data is.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex};

use indexmap::{IndexMap, IndexSet};
use minijinja::value::{Enumerator, Object, ObjectRepr, Serde};
use serde_json::{Map, Value};

use crate::base::matcher;
use crate::base::support::json::canonical;
use crate::base::support::lock;

#[derive(Debug, Clone, Default)]
pub struct State(Arc<IndexMap<String, Table>>);

/// One top-level key of the state.
#[derive(Debug, Clone)]
pub struct Table {
    shared: Arc<Shared>,
    /// By position; `None` is a deleted record. Positions past the shared records are insertions.
    changes: BTreeMap<usize, Option<Arc<(String, Value)>>>,
    deleted: BTreeSet<usize>,
    /// Where the shared indexes fall short: each value that a change gave a top-level field, by a hash of the two.
    written: BTreeSet<(u64, usize)>,
}

#[derive(Debug)]
struct Shared {
    name: String,
    /// `{name: content}`, which a JSONPath can be run on as it is.
    root: Value,
    /// The keys, if the content is a map.
    keys: IndexSet<String>,
    /// By field, then by value: the positions of the records that have it. Built on first use.
    indexes: Mutex<HashMap<String, HashMap<String, Vec<usize>>>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub position: usize,
    /// Empty in a list.
    pub key: &'a str,
    pub record: &'a Value,
}

impl State {
    /// This state with the given top-level keys replaced.
    pub fn with(&self, content: Map<String, Value>) -> Self {
        let mut state = self.clone();
        for (name, value) in content {
            Arc::make_mut(&mut state.0).insert(name.clone(), Table::new(name, value));
        }
        state
    }

    /// This state with the other's keys in place of its own. The data stays shared.
    pub fn under(&self, other: &Self) -> Self {
        let mut state = self.clone();
        Arc::make_mut(&mut state.0).extend(other.0.iter().map(|(name, table)| (name.clone(), table.clone())));
        state
    }

    /// Whether nothing was written to either since one was cloned from the other.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A full copy.
    pub fn content(&self) -> Value {
        self.0.iter().map(|(name, table)| (name.as_str(), table.content())).collect()
    }

    pub fn tables(&self) -> &IndexMap<String, Table> {
        &self.0
    }

    /// A collection that only other scenarios fill is an empty list here.
    pub fn table_mut(&mut self, name: &str) -> &mut Table {
        Arc::make_mut(&mut self.0)
            .entry(name.to_owned())
            .or_insert_with(|| Table::new(name.to_owned(), Value::Array(Vec::new())))
    }
}

impl Shared {
    fn content(&self) -> &Value {
        &self.root[&self.name]
    }

    fn len(&self) -> usize {
        self.content().as_array().map_or(self.keys.len(), Vec::len)
    }

    fn row(&self, position: usize) -> Option<Row<'_>> {
        match self.keys.get_index(position) {
            Some(key) => Some(Row { position, key, record: self.content().get(key)? }),
            None => Some(Row { position, key: "", record: self.content().get(position)? }),
        }
    }

    fn positions_with(&self, field: &str, value: &Value) -> Vec<usize> {
        let mut indexes = lock(&self.indexes);
        let index = indexes.entry(field.to_owned()).or_insert_with(|| {
            let mut index: HashMap<String, Vec<usize>> = HashMap::new();
            for row in (0..self.len()).filter_map(|position| self.row(position)) {
                if let Some(value) = row.field(field) {
                    index.entry(canonical(&value)).or_default().push(row.position);
                }
            }
            index
        });
        index.get(&canonical(value)).cloned().unwrap_or_default()
    }
}

/// The field of this name, or else the one at this dotted path: `address.zip`, `items.0.price`.
pub fn field<'a>(record: &'a Value, path: &str) -> Option<&'a Value> {
    let below = |value: &'a Value, step: &str| value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?));
    match record.get(path) {
        None if path.contains('.') => path.split('.').try_fold(record, below),
        found => found,
    }
}

/// [`field`], with the maps on the way made where they are missing.
pub fn field_mut<'a>(record: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    if record.get(path).is_some() {
        return record.get_mut(path);
    }
    path.split('.').try_fold(record, |value, step| match value {
        Value::Array(list) => list.get_mut(step.parse::<usize>().ok()?),
        Value::Object(_) | Value::Null => Some(&mut value[step]),
        _ => None,
    })
}

impl<'a> Row<'a> {
    /// In a map, a record without an `id` field uses its key as its id.
    fn field(&self, name: &str) -> Option<Cow<'a, Value>> {
        match field(self.record, name) {
            Some(own) => Some(Cow::Borrowed(own)),
            None if name == "id" && !self.key.is_empty() => Some(Cow::Owned(self.key.into())),
            None => None,
        }
    }

    pub fn fits(&self, filter: &Map<String, Value>) -> bool {
        filter.iter().all(|(name, wanted)| {
            if matcher::is_operator(name) {
                matcher::record(&Value::from_iter([(name.as_str(), wanted.clone())]), Some(self.record)).certain()
            } else {
                matcher::record(wanted, self.field(name).as_deref()).certain()
            }
        })
    }
}

/// Stands for the key of a record in a map.
const KEY: &str = "";

fn hash_of(field: &str, value: &Value) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    (field, canonical(value)).hash(&mut hasher);
    hasher.finish()
}

impl Table {
    fn new(name: String, content: Value) -> Self {
        let keys = content.as_object().map(|map| map.keys().cloned().collect()).unwrap_or_default();
        let root = Value::from_iter([(name.clone(), content)]);
        let shared = Arc::new(Shared { name, root, keys, indexes: Mutex::default() });
        Self { shared, changes: BTreeMap::new(), deleted: BTreeSet::new(), written: BTreeSet::new() }
    }

    pub fn is_map(&self) -> bool {
        self.shared.content().is_object()
    }

    pub fn is_collection(&self) -> bool {
        self.is_map() || self.shared.content().is_array()
    }

    fn end(&self) -> usize {
        self.changes.keys().next_back().map_or(0, |last| last + 1).max(self.shared.len())
    }

    fn len(&self) -> usize {
        self.end() - self.deleted.len()
    }

    pub fn row(&self, position: usize) -> Option<Row<'_>> {
        match self.changes.get(&position) {
            Some(change) => change.as_deref().map(|(key, record)| Row { position, key, record }),
            None => self.shared.row(position),
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.end()).filter_map(|position| self.row(position))
    }

    pub fn changed_rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.changes.keys().filter_map(|position| self.row(*position))
    }

    pub fn changed_positions(&self) -> impl Iterator<Item = usize> {
        self.changes.keys().copied()
    }

    pub fn by_key(&self, key: &str) -> Option<Row<'_>> {
        let changed =
            self.once_written(KEY, &key.into()).filter_map(|position| self.row(position)).find(|row| row.key == key);
        changed.or_else(|| self.row(self.shared.keys.get_index_of(key)?))
    }

    /// The positions of the changed records that may have this value.
    fn once_written(&self, field: &str, value: &Value) -> impl Iterator<Item = usize> + use<'_> {
        let hash = hash_of(field, value);
        self.written.range((hash, 0)..=(hash, usize::MAX)).map(|(_, position)| *position)
    }

    /// The rows that fit, in order.
    pub fn find(&self, filter: &Map<String, Value>) -> Vec<Row<'_>> {
        let exact = filter
            .iter()
            .find(|(name, wanted)| !matcher::is_operator(name) && (wanted.is_string() || wanted.is_number()));
        let Some((field, value)) = exact else {
            return self.rows().filter(|row| row.fits(filter)).collect();
        };
        let mut positions = self.shared.positions_with(field, value);
        if field.contains('.') {
            positions.extend(self.changes.keys());
        } else {
            positions.extend(self.once_written(field, value));
        }
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().filter_map(|position| self.row(position)).filter(|row| row.fits(filter)).collect()
    }

    /// Returns its position.
    pub fn insert(&mut self, key: String, record: Value) -> usize {
        let position = self.end();
        self.written.insert((hash_of(KEY, &key.as_str().into()), position));
        self.set(position, key, record);
        position
    }

    /// `None` deletes the record.
    pub fn replace(&mut self, position: usize, record: Option<Value>) {
        let key = self.row(position).map(|row| row.key.to_owned()).unwrap_or_default();
        match record {
            Some(record) => self.set(position, key, record),
            None => {
                self.changes.insert(position, None);
                self.deleted.insert(position);
            }
        }
    }

    fn set(&mut self, position: usize, key: String, record: Value) {
        let row = Row { position, key: &key, record: &record };
        let before = self.shared.row(position);
        for name in record.as_object().into_iter().flat_map(Map::keys).map(String::as_str).chain(["id"]) {
            let value = row.field(name).filter(|value| value.is_string() || value.is_number());
            if let Some(value) =
                value.filter(|value| before.and_then(|before| before.field(name)).as_ref() != Some(value))
            {
                self.written.insert((hash_of(name, &value), position));
            }
        }
        self.changes.insert(position, Some(Arc::new((key, record))));
    }

    pub fn is_untouched(&self) -> bool {
        self.changes.is_empty()
    }

    /// `{name: content}` as it was before this trial.
    pub fn original(&self) -> &Value {
        &self.shared.root
    }

    /// Whether this trial changed the original record with this key, or at this position in a list.
    pub fn touched(&self, key: Option<&str>, position: Option<usize>) -> bool {
        position
            .or_else(|| self.shared.keys.get_index_of(key?))
            .is_some_and(|position| self.changes.contains_key(&position))
    }

    /// A list or map like this one, of the given rows.
    pub fn assemble<'a>(&self, rows: impl Iterator<Item = Row<'a>>) -> Value {
        if self.is_map() {
            rows.map(|row| (row.key, row.record.clone())).collect()
        } else {
            rows.map(|row| row.record.clone()).collect()
        }
    }

    /// A full copy of the content as it is now.
    pub fn content(&self) -> Value {
        if self.is_untouched() { self.shared.content().clone() } else { self.assemble(self.rows()) }
    }
}

/// Templates see the state through these views, which convert only the records that are read.
impl Object for State {
    fn get_value(self: &Arc<Self>, key: &minijinja::Value) -> Option<minijinja::Value> {
        let table = self.0.get(key.as_str()?)?;
        Some(if table.is_collection() {
            minijinja::Value::from_object(table.clone())
        } else {
            Serde(table.shared.content()).into()
        })
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.keys().map(Into::into).collect())
    }
}

impl Object for Table {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.is_map() { ObjectRepr::Map } else { ObjectRepr::Seq }
    }

    fn get_value(self: &Arc<Self>, key: &minijinja::Value) -> Option<minijinja::Value> {
        let row = if self.is_map() {
            self.by_key(&key.to_string())?
        } else {
            self.row(
                self.deleted
                    .iter()
                    .fold(key.as_usize()?, |position, gone| position.saturating_add(usize::from(*gone <= position))),
            )?
        };
        Some(Serde(row.record).into())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        if self.is_map() {
            Enumerator::Values(self.rows().map(|row| row.key.into()).collect())
        } else {
            Enumerator::Seq(self.len())
        }
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.len())
    }
}

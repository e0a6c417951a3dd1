//! The filters that backends need beyond minijinja's own.

use minijinja::{Environment, Error, Value};

pub fn add_to(engine: &mut Environment<'_>) {
    engine.add_filter("occurrences", occurrences);
    engine.add_filter("values", values);
    engine.add_filter("to_map", to_map);
}

fn occurrences(list: &Value, wanted: &Value) -> Result<usize, Error> {
    Ok(list.try_iter()?.filter(|item| item == wanted).count())
}

fn values(map: &Value) -> Result<Vec<Value>, Error> {
    map.try_iter()?.map(|key| map.get_item(&key)).collect()
}

/// From records to a map of one field to another.
fn to_map(records: &Value, key: &str, value: &str) -> Result<Value, Error> {
    let pairs = records.try_iter()?.map(|record| Ok((record.get_attr(key)?, record.get_attr(value)?)));
    Ok(Value::from_pairs(pairs.collect::<Result<Vec<_>, Error>>()?))
}

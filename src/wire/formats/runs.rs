//! A stream's events as a recording stores them. Most differ from the one before in a few values, so a run of them is one
//! line: the first event, the JSON pointers of what varies, and those values for each of the rest.

use serde::de::Error;
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::to_raw_value;

#[derive(Serialize, Deserialize)]
struct Run {
    event: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    varies: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    then: Vec<Vec<Value>>,
}

/// Adds the places at which two values differ. False if they have not the same shape.
fn compare(ours: &Value, theirs: &Value, at: &str, places: &mut Vec<String>) -> bool {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            let below = |key: &String| format!("{at}/{}", key.replace('~', "~0").replace('/', "~1"));
            ours.keys().eq(theirs.keys())
                && ours.iter().all(|(key, value)| compare(value, &theirs[key], &below(key), places))
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            let mut pairs = ours.iter().zip(theirs).enumerate();
            ours.len() == theirs.len() && pairs.all(|(index, (a, b))| compare(a, b, &format!("{at}/{index}"), places))
        }
        (Value::Object(_) | Value::Array(_), _) | (_, Value::Object(_) | Value::Array(_)) => false,
        _ => {
            if ours != theirs && !places.iter().any(|place| place == at) {
                places.push(at.to_owned());
            }
            true
        }
    }
}

pub fn serialize<S: Serializer>(events: &[Value], out: S) -> Result<S::Ok, S::Error> {
    let mut lines = out.serialize_seq(None)?;
    for alike in events.chunk_by(|a, b| compare(a, b, "", &mut Vec::new())) {
        let (event, rest) = (&alike[0], &alike[1..]);
        let mut varies = Vec::new();
        for later in rest {
            compare(event, later, "", &mut varies);
        }
        let values = |later: &Value| varies.iter().filter_map(|place| later.pointer(place).cloned()).collect();
        let then = rest.iter().map(values).collect();
        lines.serialize_element(&to_raw_value(&Run { event: event.clone(), varies, then }).unwrap_or_default())?;
    }
    lines.end()
}

pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Value>, D::Error> {
    let mut events = Vec::new();
    for Run { mut event, varies, then } in Vec::<Run>::deserialize(input)? {
        events.push(event.clone());
        for values in then {
            for (place, value) in varies.iter().zip(values) {
                *event.pointer_mut(place).ok_or_else(|| D::Error::custom(format!("an event has no {place}")))? = value;
            }
            events.push(event.clone());
        }
    }
    Ok(events)
}

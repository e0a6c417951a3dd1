//! The JSON Schemas of the files that people write, for their editors.

use serde_json::{Value, json};

use crate::base::input::schema_of;
use crate::engine::backend::BackendFile;
use crate::engine::suite::{ScenarioFile, SuiteFile};

pub fn suite() -> Value {
    let mut schema = schema_of::<SuiteFile>();
    schema["if"] = json!({"required": ["agent"]});
    schema["else"] = json!({"required": ["model"], "anyOf": [{"required": ["tools"]}, {"required": ["backend"]}]});
    schema
}

pub fn scenario() -> Value {
    // A file holds one scenario or a list of them.
    let mut one = schema_of::<ScenarioFile>();
    one["properties"]["$schema"] = json!({"type": "string"});

    let mut take = |key: &str| one.as_object_mut().and_then(|schema| schema.shift_remove(key)).unwrap_or_default();
    let draft = take("$schema");
    let mut definitions = take("$defs");
    definitions["Scenario"] = one;
    let listed = json!({"type": "array", "items": {"$ref": "#/$defs/Scenario", "required": ["id"]}});
    json!({"$schema": draft, "title": "Scenario file", "anyOf": [{"$ref": "#/$defs/Scenario"}, listed], "$defs": definitions})
}

pub fn backend() -> Value {
    schema_of::<BackendFile>()
}

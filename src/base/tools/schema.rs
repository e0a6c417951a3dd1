//! Questions about a JSON Schema: which parameters, which types, which defaults.

use indexmap::IndexMap;
use serde_json::Value;

use crate::base::support::json::{items, same, text};

/// Enough for any real schema, and an end to one that refers to itself.
const MAX_FACETS: usize = 256;

/// A place in a schema, with the root that its references point into.
#[derive(Debug, Clone, Copy)]
pub struct SchemaView<'a> {
    pub root: &'a Value,
    pub node: &'a Value,
}

impl<'a> SchemaView<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self { root, node: root }
    }

    fn at(self, node: &'a Value) -> Self {
        Self { root: self.root, node }
    }

    /// What a local `$ref` here points to.
    pub fn target(self) -> Option<&'a Value> {
        self.root.pointer(self.node.get("$ref")?.as_str()?.strip_prefix('#')?)
    }

    /// This node and everything that it takes in through `$ref`, `allOf`, `anyOf` and `oneOf`.
    pub fn facets(self) -> Vec<&'a Value> {
        let mut facets = vec![self.node];
        let mut next = 0;
        while facets.len() < MAX_FACETS
            && let Some(&node) = facets.get(next)
        {
            let branches = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|key| items(&node[key]));
            for facet in self.at(node).target().into_iter().chain(branches) {
                if !facets.iter().any(|known| std::ptr::eq(*known, facet)) {
                    facets.push(facet);
                }
            }
            next += 1;
        }
        facets
    }

    pub fn keyword(self, name: &str) -> Option<&'a Value> {
        self.facets().into_iter().find_map(|facet| facet.get(name))
    }

    pub fn properties(self) -> IndexMap<&'a str, SchemaView<'a>> {
        let mut properties = IndexMap::new();
        for (name, node) in self.facets().into_iter().filter_map(|facet| facet["properties"].as_object()).flatten() {
            properties.entry(name.as_str()).or_insert(self.at(node));
        }
        properties
    }

    /// Whether several alternatives describe the parameters, so that none of them can be used alone.
    pub fn is_union(self) -> bool {
        self.facets()
            .into_iter()
            .filter(|facet| facet.get("properties").is_some() || facet.get("items").is_some())
            .count()
            > 1
    }

    pub fn item(self) -> Option<SchemaView<'a>> {
        self.keyword("items")
            .filter(|item| item.is_object() && self.keyword("prefixItems").is_none())
            .map(|item| self.at(item))
    }

    pub fn required(self) -> Vec<&'a str> {
        self.keyword("required").map(items).unwrap_or_default().iter().map(text).collect()
    }

    /// Empty if the schema does not say.
    pub fn types(self) -> Vec<&'a str> {
        let named = |facet: &'a Value| facet["type"].as_str().into_iter().chain(items(&facet["type"]).iter().map(text));
        self.facets().into_iter().flat_map(named).collect()
    }

    /// Whether the schema provides for keys beyond the listed ones.
    pub fn is_open(self) -> bool {
        self.keyword("properties").is_none()
            || self.keyword("patternProperties").is_some()
            || self.keyword("additionalProperties").is_some_and(|more| more != false)
    }

    /// Whether a parameter of this name exists at any depth.
    pub fn has_parameter(self, name: &str) -> bool {
        fn search(node: &Value, name: &str) -> bool {
            match node {
                Value::Object(map) => {
                    node["properties"].get(name).is_some() || map.values().any(|child| search(child, name))
                }
                other => items(other).iter().any(|child| search(child, name)),
            }
        }
        search(self.root, name)
    }

    /// The value without the parameters that only spell out their default.
    pub fn without_defaults(self, value: &Value) -> Value {
        match (value, self.item()) {
            (Value::Object(given), _) if !self.is_union() => {
                let properties = self.properties();
                let chosen = |(name, value): (&String, &Value)| match properties.get(name.as_str()) {
                    Some(property) if property.keyword("default").is_some_and(|default| same(default, value)) => None,
                    Some(property) => Some((name.clone(), property.without_defaults(value))),
                    None => Some((name.clone(), value.clone())),
                };
                given.iter().filter_map(chosen).collect()
            }
            (Value::Array(list), Some(item)) => list.iter().map(|entry| item.without_defaults(entry)).collect(),
            _ => value.clone(),
        }
    }

    /// The value with the defaults of omitted parameters spelled out.
    pub fn with_defaults(self, value: &Value) -> Value {
        match value {
            Value::Object(given) if !self.is_union() => {
                let mut filled = given.clone();
                for (name, property) in self.properties() {
                    let value = match given.get(name) {
                        Some(nested) if nested.is_object() || nested.is_array() => Some(property.with_defaults(nested)),
                        Some(_) => None,
                        None => property.keyword("default").cloned(),
                    };
                    if let Some(value) = value {
                        filled.insert(name.to_owned(), value);
                    }
                }
                filled.into()
            }
            Value::Array(list) => match self.item() {
                Some(item) => list.iter().map(|entry| item.with_defaults(entry)).collect(),
                None => value.clone(),
            },
            _ => value.clone(),
        }
    }
}

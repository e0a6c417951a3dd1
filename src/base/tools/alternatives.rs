//! What a schema provides for at one place, over all its alternatives. Whatever any of them allows is allowed here,
//! so a "no" is certain.

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::schema::SchemaView;
use crate::base::support::json::{has_type, items, same, text};

/// Compiling a schema rejects reference cycles. This limit is for schemas that were not compiled.
const MAX_DEPTH: usize = 16;

/// The schemas that may describe one value. Without any, the value may be anything.
#[derive(Clone)]
pub struct Alternatives<'a>(Vec<SchemaView<'a>>);

impl<'a> Alternatives<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self(vec![SchemaView::of(root)])
    }

    /// Conditional parts too, since they may declare properties.
    fn facets(&self) -> Vec<SchemaView<'a>> {
        let mut facets = Vec::new();
        for view in &self.0 {
            for node in view.facets() {
                facets.push(SchemaView { node, ..*view });
                let dependent = node["dependentSchemas"].as_object().into_iter().flat_map(Map::values);
                for node in ["then", "else"].into_iter().filter_map(|key| node.get(key)).chain(dependent) {
                    facets.extend(
                        SchemaView { node, ..*view }.facets().into_iter().map(|node| SchemaView { node, ..*view }),
                    );
                }
            }
        }
        facets
    }

    /// The names of a map's fields. `None` if the schema lists none, or explicitly allows more.
    pub fn closed_fields(&self) -> Option<IndexSet<&'a str>> {
        let facets = self.facets();
        let allows_more = |facet: &SchemaView<'_>| {
            let is_bare_map = facet.node["type"] == "object" && facet.keyword("properties").is_none();
            let keywords = ["additionalProperties", "unevaluatedProperties", "patternProperties"];
            keywords.iter().any(|key| facet.node.get(key).is_some_and(|more| more != false))
                || (is_bare_map && !self.0.iter().any(|view| view.node.get("properties").is_some()))
        };
        let lists_any = facets.iter().any(|facet| facet.node["properties"].is_object());
        if !lists_any || facets.iter().any(allows_more) {
            return None;
        }
        let names = |facet: &SchemaView<'a>| {
            let listed = facet.node["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
            listed.chain(items(&facet.node["required"]).iter().map(text))
        };
        Some(facets.iter().flat_map(names).collect())
    }

    pub fn field(&self, name: &str) -> Self {
        let mut found = Vec::new();
        for facet in self.facets() {
            let more = facet.node.get("additionalProperties").filter(|more| more.is_object());
            if let Some(node) = facet.node["properties"].get(name).or(more) {
                found.push(SchemaView { node, ..facet });
            }
        }
        Self(found)
    }

    /// Any item of a list.
    pub fn item(&self) -> Self {
        let mut found = Vec::new();
        for facet in self.facets() {
            let listed = items(&facet.node["prefixItems"]).iter().chain(items(&facet.node["items"]));
            let nodes = listed.chain(facet.node.get("items").filter(|item| item.is_object()));
            found.extend(nodes.map(|node| SchemaView { node, ..facet }));
        }
        Self(found)
    }

    /// Whether some alternative passes `test` in each of its parts.
    fn any(&self, test: &dyn Fn(&Value) -> bool) -> bool {
        fn passes(view: SchemaView<'_>, test: &dyn Fn(&Value) -> bool, depth: usize) -> bool {
            let below = |node: &Value| passes(SchemaView { root: view.root, node }, test, depth + 1);
            let has_branch = |key: &str| view.node.get(key).is_none_or(|branches| items(branches).iter().any(below));
            depth > MAX_DEPTH
                || (test(view.node)
                    && view.target().into_iter().chain(items(&view.node["allOf"])).all(below)
                    && has_branch("anyOf")
                    && has_branch("oneOf"))
        }
        self.0.is_empty() || self.0.iter().any(|view| passes(*view, test, 0))
    }

    pub fn allows_type(&self, names: &[&str]) -> bool {
        let lists_one =
            |choices: &Value| items(choices).iter().any(|choice| names.iter().any(|name| has_type(choice, name)));
        self.any(&|node| match node.get("type") {
            Some(_) => types(node).any(|name| names.contains(&name)),
            None => node.get("enum").is_none_or(lists_one),
        })
    }

    /// By type, `enum` and `const` alone.
    pub fn allows(&self, value: &Value) -> bool {
        let is_default = |view: &SchemaView<'_>| view.keyword("default").is_some_and(|default| same(default, value));
        self.0.iter().any(is_default)
            || self.any(&|node| {
                let is_null_allowed = value.is_null() && node["nullable"] == true;
                (node.get("type").is_none() || is_null_allowed || types(node).any(|name| has_type(value, name)))
                    && node.get("enum").is_none_or(|choices| items(choices).iter().any(|choice| same(choice, value)))
                    && node.get("const").is_none_or(|only| same(only, value))
            })
    }

    pub fn types(&self) -> IndexSet<&'a str> {
        self.facets().into_iter().flat_map(|facet| types(facet.node)).collect()
    }

    /// Every `enum` and `const` value.
    pub fn choices(&self) -> Vec<&'a Value> {
        self.facets()
            .into_iter()
            .flat_map(|facet| items(&facet.node["enum"]).iter().chain(facet.node.get("const")))
            .collect()
    }

    pub fn description(&self) -> &'a str {
        self.0.iter().find_map(|view| view.keyword("description")).map_or("", text)
    }

    /// The dotted names of the value's fields, at any depth, that the schema does not provide for.
    pub fn undeclared(&self, value: &Value) -> Vec<String> {
        let mut found = Vec::new();
        match value {
            _ if self.0.is_empty() => {}
            Value::Object(fields) => {
                let known = self.closed_fields();
                for (name, field) in fields {
                    if known.as_ref().is_some_and(|known| !known.contains(name.as_str())) {
                        found.push(name.clone());
                    } else if field.is_object() || field.is_array() {
                        found.extend(
                            self.field(name).undeclared(field).into_iter().map(|below| format!("{name}.{below}")),
                        );
                    }
                }
            }
            Value::Array(list) => {
                let item = self.item();
                let names: IndexSet<String> = list.iter().flat_map(|entry| item.undeclared(entry)).collect();
                found.extend(names);
            }
            _ => {}
        }
        found
    }
}

fn types(node: &Value) -> impl Iterator<Item = &str> {
    node["type"].as_str().into_iter().chain(items(&node["type"]).iter().map(text))
}

//! Finds the references that would keep a validator busy on one value for ever, or nearly.

use std::collections::HashMap;

use serde_json::Value;

use super::flaw::Flaw;
use super::schema::SchemaView;
use crate::base::support::json::items;

const MAX_CHAIN: usize = 64;
const MAX_VISITS: usize = 1_000_000;

/// Rejects a reference cycle, unless it goes through a property or an item and so ends with the value.
/// Says whether the schema has any reference.
pub fn check(root: &Value) -> Result<bool, Flaw> {
    let mut pending = vec![root];
    let mut visits = 0;
    while let Some(node) = pending.pop() {
        if node["$ref"].is_string() && !ends(SchemaView { root, node }, 0, &mut visits) {
            return Err(Flaw {
                pointer: String::new(),
                cause: format!(
                    "the reference {} leads in a circle, or past the limit of {MAX_CHAIN} in a row and a million in all",
                    node["$ref"]
                ),
                remedy: "a schema may refer to itself only below `properties` or `items`",
            });
        }
        pending.extend(node.as_object().into_iter().flat_map(|map| map.values()).chain(items(node)));
    }
    Ok(visits > 0)
}

/// The schemas that apply to the same value.
fn applied(view: SchemaView<'_>) -> impl Iterator<Item = &Value> {
    let listed = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(move |key| items(&view.node[key]));
    let single = ["not", "if", "then", "else"].into_iter().filter_map(move |key| view.node.get(key));
    view.target().into_iter().chain(listed).chain(single)
}

/// How many schemas a validator may apply to the parts of a value. With a choice in a recursion, each level multiplies it.
pub fn work(root: &Value, value: &Value) -> u64 {
    fn count(view: SchemaView<'_>, value: &Value, known: &mut HashMap<[*const Value; 2], u64>) -> u64 {
        let key = [std::ptr::from_ref(view.node), std::ptr::from_ref(value)];
        if let Some(work) = known.get(&key) {
            return *work;
        }
        let members = value.as_object().into_iter().flatten().filter_map(|(name, member)| {
            Some((view.node["properties"].get(name).or(view.node.get("additionalProperties"))?, member))
        });
        let entries = items(value).iter().enumerate().filter_map(|(index, entry)| {
            let in_tuple = view.node["prefixItems"].get(index).or(view.node["items"].get(index));
            Some((in_tuple.or(view.node.get("items"))?, entry))
        });
        let steps = applied(view).map(|node| (node, value)).chain(members).chain(entries);
        let work =
            steps.fold(1u64, |sum, (node, part)| sum.saturating_add(count(SchemaView { node, ..view }, part, known)));
        known.insert(key, work);
        work
    }
    count(SchemaView::of(root), value, &mut HashMap::new())
}

fn ends(view: SchemaView<'_>, chain: usize, visits: &mut usize) -> bool {
    *visits += 1;
    chain <= MAX_CHAIN
        && *visits <= MAX_VISITS
        && applied(view).all(|node| ends(SchemaView { node, ..view }, chain + 1, visits))
}

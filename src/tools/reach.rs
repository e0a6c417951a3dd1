//! Refuses schemas whose references would keep a validator busy on one value for ever, or nearly.

use serde_json::Value;

use super::schema::SchemaView;
use super::validate::Flaw;
use crate::support::json::items;

const MAX_CHAIN: usize = 64;
const MAX_VISITS: usize = 1_000_000;

/// Recursion through a property or an item ends with the value. Recursion on the spot does not.
pub fn check(root: &Value) -> Result<(), Flaw> {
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
    Ok(())
}

fn ends(view: SchemaView<'_>, chain: usize, visits: &mut usize) -> bool {
    *visits += 1;
    let listed = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|key| items(&view.node[key]));
    let single = ["not", "if", "then", "else"].into_iter().filter_map(|key| view.node.get(key));
    let mut applied = view.target().into_iter().chain(listed).chain(single);
    chain <= MAX_CHAIN
        && *visits <= MAX_VISITS
        && applied.all(|node| ends(SchemaView { node, ..view }, chain + 1, visits))
}

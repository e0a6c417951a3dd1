//! The source keeps to the order in ARCHITECTURE.md.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::Project;

const LAYERS: [&str; 5] = ["base", "evaluate", "wire", "engine", "app"];

/// For each `layer/folder`, the others that it uses.
fn uses() -> BTreeMap<String, BTreeSet<String>> {
    let path = regex::Regex::new(r"crate::(\w+)::(\w+)").unwrap();
    let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
    for (file, content) in Project::copy_of(&["src"]).files("src") {
        let [layer, folder, _, ..] = file.split('/').collect::<Vec<_>>()[..] else { continue };
        let own = format!("{layer}/{folder}");
        let source = String::from_utf8(content).unwrap();
        assert!(!source.contains("crate::{") && !source.contains("super::super::super"), "{file} hides what it uses");
        let used = path.captures_iter(&source).map(|found| format!("{}/{}", &found[1], &found[2]));
        uses.entry(own.clone()).or_default().extend(used.filter(|used| *used != own));
    }
    uses
}

#[test]
fn a_layer_uses_only_those_below_it() {
    let height = |folder: &str| LAYERS.iter().position(|layer| folder.split('/').next() == Some(layer)).unwrap();
    let uses = uses();
    assert!(uses["engine/run"].contains("evaluate/score"));
    for (folder, used) in uses {
        for other in used {
            assert!(height(&other) <= height(&folder), "{folder} uses {other}");
        }
    }
}

#[test]
fn no_folders_use_each_other_in_a_circle() {
    let mut left = uses();
    while let Some(free) = left.keys().find(|folder| left[*folder].iter().all(|used| !left.contains_key(used))) {
        left.remove(&free.clone());
    }
    assert!(left.is_empty(), "{left:#?}");
}

//! `describe` and `rename`: changes to what the model is shown.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::schema::SchemaView;
use super::{Tool, is_name_character, is_portable_name};
use crate::base::input::{At, Problem, Problems};
use crate::base::support::json::fingerprint;
use crate::base::support::text::suggest;

/// Whether a key of `describe` or `rename` is this tool, or a parameter of it.
pub fn is_about(key: &str, tool: &str) -> bool {
    key.strip_prefix(tool).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Splits `tool.parameter.nested`. Tool names may hold dots themselves, so the longest one wins.
fn locate<'k>(tools: &[Tool], key: &'k str, at: &At) -> Result<(usize, Vec<&'k str>), Problem> {
    let Some((index, tool)) =
        tools.iter().enumerate().filter(|(_, tool)| is_about(key, &tool.name)).max_by_key(|(_, tool)| tool.name.len())
    else {
        let name = key.split('.').next().unwrap_or(key);
        return Err(at.key_problem(
            format!("unknown tool `{name}`"),
            suggest(name, tools.iter().map(|tool| tool.name.as_str())),
        ));
    };
    let path: Vec<&str> = key[tool.name.len()..].split('.').skip(1).collect();
    let mut view = SchemaView::of(&tool.input_schema);
    for step in &path {
        let properties = view.item().unwrap_or(view).properties();
        view = *properties.get(step).ok_or_else(|| {
            at.key_problem(
                format!("`{}` has no parameter `{step}`", tool.name),
                suggest(step, properties.keys().copied()),
            )
        })?;
    }
    Ok((index, path))
}

/// Calls `change` on each schema of the object that holds the last step of `path`. A reference on the
/// way is replaced by a copy of its target, since other parameters may share the target.
fn edit(root: &Value, node: &mut Value, path: &[&str], budget: &mut usize, change: &impl Fn(&mut Map<String, Value>)) {
    let target = SchemaView { root, node }.target().and_then(Value::as_object).cloned();
    let Some(map) = node.as_object_mut() else { return };
    let [step, rest @ ..] = path else { return };
    if *budget == 0 {
        return;
    }
    *budget -= 1;
    if let Some(target) = target {
        replace_reference(map, target);
        return edit(root, node, path, budget, change);
    }
    for (key, child) in map.iter_mut() {
        match (key.as_str(), child) {
            ("allOf" | "anyOf" | "oneOf", Value::Array(branches)) => {
                for branch in branches {
                    edit(root, branch, path, budget, change);
                }
            }
            ("items" | "not" | "if" | "then" | "else", inner) => edit(root, inner, path, budget, change),
            ("dependentSchemas" | "dependencies", Value::Object(dependent)) => {
                for inner in dependent.values_mut() {
                    edit(root, inner, path, budget, change);
                }
            }
            _ => {}
        }
    }
    if rest.is_empty() {
        change(map);
    } else if let Some(property) = map.get_mut("properties").and_then(|properties| properties.get_mut(*step)) {
        edit(root, property, rest, budget, change);
    }
}

/// zod writes a repeated schema as a reference to the first parameter that has it. Each needs its own copy, or an
/// edit of that one would reach, or break, the others.
fn copy_shared_parameters(root: &Value, node: &mut Value, budget: &mut usize) {
    let pointer = node["$ref"].as_str().filter(|pointer| pointer.starts_with("#/properties/")).map(str::to_owned);
    let target = pointer.and_then(|pointer| {
        let is_recursive = |target: &&Value| target.to_string().contains(&format!("\"{pointer}\""));
        SchemaView { root, node }.target().filter(|target| *budget > 0 && !is_recursive(target))?.as_object().cloned()
    });
    match node {
        Value::Object(map) => {
            if let Some(target) = target {
                *budget -= 1;
                replace_reference(map, target);
            }
            for inner in map.values_mut() {
                copy_shared_parameters(root, inner, budget);
            }
        }
        Value::Array(list) => {
            for inner in list {
                copy_shared_parameters(root, inner, budget);
            }
        }
        _ => {}
    }
}

fn replace_reference(map: &mut Map<String, Value>, target: Map<String, Value>) {
    map.shift_remove("$ref");
    for (key, value) in target {
        map.entry(key).or_insert(value);
    }
}

fn edit_tool(tool: &mut Tool, path: &[&str], change: impl Fn(&mut Map<String, Value>)) {
    copy_shared_parameters(&tool.input_schema.clone(), &mut tool.input_schema, &mut 64);
    edit(&tool.input_schema.clone(), &mut tool.input_schema, path, &mut 256, &change);
}

/// Replaces the description of the tool or parameter that `key` names.
pub fn describe(tools: &mut [Tool], key: &str, description: &str, at: &At) -> Result<(), Problem> {
    let (index, path) = locate(tools, key, at)?;
    match path.last() {
        None => description.clone_into(&mut tools[index].description),
        Some(name) => edit_tool(&mut tools[index], &path, |object| {
            if let Some(Value::Object(property)) = object.get_mut("properties").and_then(|all| all.get_mut(*name)) {
                property.insert("description".into(), description.into());
            }
        }),
    }
    Ok(())
}

/// The way back from what the model sees to the names that scenarios, backends and rules use.
#[derive(Debug, Clone, Default)]
pub struct Renaming {
    /// For each tool, the parameters that were renamed: the old path and the new last step.
    parameters: Vec<Vec<(Vec<String>, String)>>,
}

impl Renaming {
    /// Also returns the tools as shown, in the same order. A name that a provider would reject is replaced too.
    pub fn apply(
        tools: &[Tool],
        renames: &IndexMap<String, String>,
        at: &At,
        problems: &mut Problems,
    ) -> (Self, Vec<Tool>) {
        let mut shown = tools.to_vec();
        let mut parameters = vec![Vec::new(); tools.len()];
        let mut located: Vec<_> = renames
            .iter()
            .filter_map(|(key, new)| Some((problems.keep(locate(tools, key, &at.key(key)))?, key, new)))
            .collect();
        // Deepest first, so that every path is still spelled in the old names when it is used.
        located.sort_by_key(|((_, path), ..)| std::cmp::Reverse(path.len()));
        for ((index, path), key, new) in &located {
            let Some((old, parents)) = path.split_last() else {
                shown[*index].name.clone_from(new);
                continue;
            };
            let sibling = [&[shown[*index].name.as_str()], parents, &[new.as_str()]].concat().join(".");
            if new.is_empty() || locate(&shown[*index..=*index], &sibling, at).is_ok() {
                problems.push(
                    at.key(key).problem(format!("`{old}` cannot be renamed to `{new}`"), "choose a name that is free"),
                );
            }
            edit_tool(&mut shown[*index], &path[..], |object| rename_property(object, old, new));
            for example in &mut shown[*index].input_examples {
                rename_key(example, path, (old, new));
            }
            parameters[*index].push((path.iter().map(ToString::to_string).collect(), (*new).clone()));
        }
        for (_, key, new) in located.iter().filter(|((_, path), ..)| path.is_empty()) {
            if new.is_empty() || shown.iter().filter(|tool| tool.name == **new).count() > 1 {
                problems.push(
                    at.key(key).problem(format!("`{key}` cannot be renamed to `{new}`"), "choose a name that is free"),
                );
            }
        }
        for index in 0..shown.len() {
            if !is_portable_name(&shown[index].name) {
                shown[index].name = portable_name(&shown[index].name, &shown);
            }
        }
        (Self { parameters }, shown)
    }

    /// Arguments as the model wrote them for the tool at `index`, in the suite's own names.
    pub fn restore(&self, index: usize, mut arguments: Value) -> Value {
        for (path, new) in self.parameters[index].iter().rev() {
            let old = path.last().map_or("", String::as_str);
            rename_key(&mut arguments, path, (new, old));
        }
        arguments
    }

    /// The other way: arguments in the suite's names as the model would write them.
    pub fn show(&self, index: usize, mut arguments: Value) -> Value {
        for (path, new) in &self.parameters[index] {
            rename_key(&mut arguments, path, (path.last().map_or("", String::as_str), new));
        }
        arguments
    }

    /// For a tool that joins the list as it is.
    pub fn push(&mut self) {
        self.parameters.push(Vec::new());
    }

    pub fn remove(&mut self, index: usize) {
        self.parameters.remove(index);
    }

    pub fn changes_parameters(&self, index: usize) -> bool {
        !self.parameters[index].is_empty()
    }
}

fn rename_property(object: &mut Map<String, Value>, old: &str, new: &str) {
    let in_list = |names: &mut Value| {
        for name in names.as_array_mut().into_iter().flatten().filter(|name| *name == old) {
            *name = new.into();
        }
    };
    for (key, value) in object {
        match key.as_str() {
            "required" => in_list(value),
            "properties" | "dependentSchemas" | "default" | "examples" | "const" | "enum" => {
                rename_key(value, &[old], (old, new))
            }
            "dependentRequired" | "dependencies" => {
                rename_key(value, &[old], (old, new));
                for names in value.as_object_mut().into_iter().flat_map(Map::values_mut) {
                    in_list(names);
                }
            }
            _ => {}
        }
    }
}

/// Renames a key in the maps at the end of `path`. One that already has the new name is set aside:
/// a model that uses a name which it was not shown must not get credit for it.
fn rename_key(value: &mut Value, path: &[impl AsRef<str>], (from, to): (&str, &str)) {
    match (value, path) {
        (Value::Array(list), _) => {
            for item in list {
                rename_key(item, path, (from, to));
            }
        }
        (Value::Object(map), [_]) => {
            let renamed = |key: String| match key {
                _ if key == from => to.to_owned(),
                _ if key == to => format!("{key} (not its shown name)"),
                _ => key,
            };
            *map = std::mem::take(map).into_iter().map(|(key, item)| (renamed(key), item)).collect();
        }
        (Value::Object(map), [step, rest @ ..]) => {
            if let Some(inner) = map.get_mut(step.as_ref()) {
                rename_key(inner, rest, (from, to));
            }
        }
        _ => {}
    }
}

fn portable_name(name: &str, tools: &[Tool]) -> String {
    let plain: String = name.chars().map(|c| if is_name_character(c) { c } else { '_' }).collect();
    if is_portable_name(&plain) && tools.iter().all(|tool| tool.name != plain) {
        return plain;
    }
    format!("{}_{}", &plain[..plain.len().min(55)], &fingerprint(&name)[..8])
}

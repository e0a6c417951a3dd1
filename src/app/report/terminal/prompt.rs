//! What a model was sent beside the conversation: its system prompt and its tools.

use serde_json::Value;

use super::{BOLD, DIM, PLAIN, Page};
use crate::base::support::json::items;
use crate::base::tools::Tool;
use crate::evaluate::transcript::{Prompt, Setup};

const MARGIN: usize = 13;

/// Without `with_schemas`, a tool has only the names of its parameters.
pub fn prompts(setup: &Setup, with_schemas: bool) -> String {
    let mut page = Page::default();
    let is_own_agent = !setup.seen.is_empty();
    for prompt in setup.prompts().skip(usize::from(is_own_agent)) {
        one(&mut page, prompt, with_schemas);
        for (own, shown) in &setup.rename {
            page.put(DIM, "    renamed  ").wrapped(MARGIN, PLAIN, &format!("the model saw {own} as {shown}"));
        }
        page.end();
    }
    page.finish()
}

fn one(page: &mut Page, prompt: &Prompt, with_schemas: bool) {
    page.put(BOLD, "SENT TO ").put(BOLD, &prompt.model);
    page.line(
        DIM,
        if prompt.params.is_empty() { String::new() } else { format!("  {}", Value::from(prompt.params.clone())) },
    );
    let system = Some(prompt.system.trim()).filter(|text| !text.is_empty()).unwrap_or("(none)");
    page.put(DIM, "    system   ").wrapped(MARGIN, PLAIN, system);
    for tool in prompt.tools.iter() {
        page.put(DIM, "    tool     ").wrapped(MARGIN, BOLD, &signature(tool));
        if !tool.description.is_empty() {
            page.put(PLAIN, " ".repeat(MARGIN)).wrapped(MARGIN, PLAIN, &tool.description);
        }
        if with_schemas {
            page.put(PLAIN, " ".repeat(MARGIN)).wrapped(MARGIN, DIM, &format!("{:#}", tool.input_schema));
        }
    }
}

/// `search(query, category?)`.
fn signature(tool: &Tool) -> String {
    let required = items(&tool.input_schema["required"]);
    let names = tool.input_schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
    let marked: Vec<String> = names
        .map(|name| if required.iter().any(|known| known == name) { name.clone() } else { format!("{name}?") })
        .collect();
    format!("{}({})", tool.name, marked.join(", "))
}

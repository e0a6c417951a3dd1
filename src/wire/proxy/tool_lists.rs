//! An agent sends the same tools with every request, and they are most of its bytes. So each list is read only once.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::masks::Masks;
use crate::base::support::json::{canonical, fingerprint};
use crate::base::support::lock;
use crate::base::tools::Tool;
use crate::wire::formats::Request;

/// Enough for an agent's sub-agents.
const MOST_KEPT: usize = 16;

pub struct ToolList {
    /// With their descriptions masked.
    pub tools: Arc<Vec<Tool>>,
    pub id: String,
    /// The request's whole key for tools, unless that has something to mask.
    pub canonical: Option<String>,
}

#[derive(Default)]
pub struct ToolLists(Mutex<Vec<Arc<Known>>>);

struct Known {
    format: &'static str,
    written: Value,
    list: Arc<ToolList>,
}

impl ToolLists {
    pub fn of(&self, request: &Request, masks: &Masks<'_>) -> Arc<ToolList> {
        let key = request.format.tools_key();
        let written = &request.body[key];
        // Some formats can add tools within the conversation.
        let are_together =
            request.format.tool_places(&request.body).iter().all(|place| place.split('/').nth(1) == Some(key));
        let kept = lock(&self.0).clone();
        let is_it =
            |known: &&Arc<Known>| known.format == request.format.name() && is_spelled_alike(&known.written, written);
        if are_together && let Some(known) = kept.iter().rfind(is_it) {
            return known.list.clone();
        }
        let mut tools = request.tools();
        for tool in &mut tools {
            masks.apply(&mut tool.description);
        }
        let is_constant = masks.apply_within(&mut written.clone()).is_empty();
        let list = Arc::new(ToolList {
            id: fingerprint(&tools),
            tools: tools.into(),
            canonical: is_constant.then(|| canonical(written)),
        });
        if are_together && is_constant {
            let mut kept = lock(&self.0);
            let surplus = (kept.len() + 1).saturating_sub(MOST_KEPT);
            kept.drain(..surplus);
            kept.push(Arc::new(Known { format: request.format.name(), written: written.clone(), list: list.clone() }));
        }
        list
    }
}

/// Equal, with the keys in the same order.
fn is_spelled_alike(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_spelled_alike(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && is_spelled_alike(a.1, b.1))
        }
        _ => a == b,
    }
}
